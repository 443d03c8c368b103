#include "vision/world/world.h"

#include <pthread.h>

#include "base/memory.h"
#include "base/ranking.h"

enum { PART_OF_OBJECTS, PART_OF_FURNITURE, PART_COUNT };

struct world {
    pthread_mutex_t lock;
    uint32_t epochs[PART_COUNT];
    int counts[PART_COUNT];
    struct kinectd_detection entries[PART_COUNT * KINECTD_MAX_DETECTIONS];
};

struct world *world_create(void)
{
    struct world *world = NEW(struct world, 1);
    pthread_mutex_init(&world->lock, NULL);
    return world;
}

void world_destroy(struct world *world)
{
    pthread_mutex_destroy(&world->lock);
    free(world);
}

void world_update(struct world *world, enum kinectd_detector detector, const struct tracker *tracker,
                  uint32_t epoch)
{
    if (detector != KINECTD_OBJECTS && detector != KINECTD_FURNITURE)
        return;
    int part = detector == KINECTD_OBJECTS ? PART_OF_OBJECTS : PART_OF_FURNITURE;
    pthread_mutex_lock(&world->lock);
    world->epochs[part] = epoch;
    world->counts[part] = tracker_recall(tracker, &world->entries[part * KINECTD_MAX_DETECTIONS]);
    pthread_mutex_unlock(&world->lock);
}

int world_list(struct world *world, uint32_t epoch, double min_score,
               struct kinectd_detection entries[KINECTD_MAX_DETECTIONS])
{
    struct ranked listed[KINECTD_MAX_DETECTIONS];
    int count = 0;
    pthread_mutex_lock(&world->lock);
    int64_t some_ns =
        world->entries[world->counts[PART_OF_OBJECTS] ? 0 : KINECTD_MAX_DETECTIONS].last_seen_ns;
    for (int part = 0; part < PART_COUNT; part++)
        for (int i = 0; world->epochs[part] == epoch && i < world->counts[part]; i++) {
            int index = part * KINECTD_MAX_DETECTIONS + i;
            float earlier_s = (float)clock_seconds_between(world->entries[index].last_seen_ns, some_ns);
            if (world->entries[index].score >= min_score)
                count =
                    ranking_insert(listed, count, KINECTD_MAX_DETECTIONS, (struct ranked){earlier_s, index});
        }
    for (int i = 0; i < count; i++)
        listed[i].cost = (float)-world->entries[listed[i].item].score;
    qsort(listed, count, sizeof *listed, ranked_compare);
    for (int i = 0; i < count; i++)
        entries[i] = world->entries[listed[i].item];
    pthread_mutex_unlock(&world->lock);
    return count;
}
