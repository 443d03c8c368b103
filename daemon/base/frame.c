#include "base/frame.h"

#include <pthread.h>

#include "base/memory.h"

enum { MOST_IDLE_FRAMES = 6 };

static const float UNIT_TOLERANCE = 1e-6F;

struct frame_pool {
    pthread_mutex_t lock;
    struct frame *idle;
    int idle_count;
    int users; /* the owner, and each frame that is out */
};

struct frame_pool *frame_pool_create(void)
{
    struct frame_pool *pool = NEW(struct frame_pool, 1);
    pthread_mutex_init(&pool->lock, NULL);
    pool->users = 1;
    return pool;
}

static void free_frame(struct frame *frame)
{
    free(frame->depth_mm);
    free(frame->filled_mm);
    free(frame->rgb);
    free(frame);
}

/* The last user to leave frees the pool. */
static void leave_pool(struct frame_pool *pool, struct frame *returned)
{
    pthread_mutex_lock(&pool->lock);
    bool kept = returned && pool->idle_count < MOST_IDLE_FRAMES;
    if (kept) {
        returned->next_idle = pool->idle;
        pool->idle = returned;
        pool->idle_count++;
    }
    bool last = --pool->users == 0;
    pthread_mutex_unlock(&pool->lock);
    if (returned && !kept)
        free_frame(returned);
    if (!last)
        return;
    for (struct frame *frame = pool->idle, *next; frame; frame = next) {
        next = frame->next_idle;
        free_frame(frame);
    }
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}

void frame_pool_destroy(struct frame_pool *pool)
{
    if (pool)
        leave_pool(pool, NULL);
}

struct frame *frame_pool_take(struct frame_pool *pool, const struct camera *camera)
{
    pthread_mutex_lock(&pool->lock);
    struct frame *frame = pool->idle;
    if (frame) {
        pool->idle = frame->next_idle;
        pool->idle_count--;
    }
    pool->users++;
    pthread_mutex_unlock(&pool->lock);

    if (!frame)
        frame = NEW(struct frame, 1);
    size_t pixels = camera_pixels(camera);
    if (pixels != camera_pixels(&frame->camera)) {
        RESIZE(frame->depth_mm, pixels);
        RESIZE(frame->filled_mm, pixels);
        RESIZE(frame->rgb, 3 * pixels);
    }
    *frame = (struct frame){.camera = *camera,
                            .sensor = SENSOR_KINECT,
                            .depth_mm = frame->depth_mm,
                            .filled_mm = frame->filled_mm,
                            .rgb = frame->rgb,
                            .holders = 1,
                            .pool = pool};
    return frame;
}

struct frame *frame_hold(struct frame *frame)
{
    atomic_fetch_add(&frame->holders, 1);
    return frame;
}

void frame_release(struct frame **frame)
{
    if (*frame && atomic_fetch_sub(&(*frame)->holders, 1) == 1)
        leave_pool((*frame)->pool, *frame);
    *frame = NULL;
}

void frame_set_up(struct frame *frame, struct vec3 up)
{
    float length = vec3_length(up);
    frame->has_up = isnormal(length);
    if (frame->has_up)
        frame->up = fabsf(length - 1) < UNIT_TOLERANCE ? up : vec3_unit(up);
}
