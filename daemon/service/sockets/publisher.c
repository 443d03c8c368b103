#include "service/sockets/publisher.h"

#include <pthread.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "protocol/message_codec.h"
#include "service/sockets/outlet.h"

/* The other topics are numbered as their detectors are. */
enum { TOPIC_STATUS = KINECTD_DETECTOR_COUNT, TOPIC_COUNT };

/* A repeat goes to every subscriber, so a crowd that joins at once must not cause one each. */
#define STATUS_REPEAT_NS (50 * NS_PER_MS)

struct publisher {
    struct outlet *outlet;
    struct player *player;
    struct recorder *recorder;
    int64_t status_repeated_ns;

    pthread_mutex_t lock;
    char *world_json; /* the last; guarded by the lock */
};

/* Whoever joins is sent the last status and, in a paused replay, what was found in the standing frame. */
static bool on_subscriber(void *context, int topic)
{
    struct publisher *publisher = context;
    if (topic == TOPIC_STATUS) {
        bool is_due = clock_steady_ns() - publisher->status_repeated_ns > STATUS_REPEAT_NS;
        if (is_due)
            publisher->status_repeated_ns = clock_steady_ns();
        return is_due;
    }
    player_release(publisher->player);
    return player_describe(publisher->player).paused;
}

struct publisher *publisher_create(const struct sockets *sockets, struct player *player,
                                   struct recorder *recorder)
{
    struct publisher *publisher = NEW(struct publisher, 1);
    pthread_mutex_init(&publisher->lock, NULL);
    publisher->player = player;
    publisher->recorder = recorder;
    struct outlet_options options = {
        "publisher",          sockets->context,      sockets->of_role[SOCKET_PUBLISH],
        TOPIC_COUNT,          .gate = sockets->gate, .on_subscriber = on_subscriber,
        .listener = publisher};
    for (int topic = 0; topic < TOPIC_COUNT; topic++)
        options.topics[topic] = topic == TOPIC_STATUS ? STATUS_TOPIC : message_topics[topic];
    publisher->outlet = outlet_create(&options);
    return publisher;
}

void publisher_destroy(struct publisher *publisher)
{
    if (!publisher)
        return;
    outlet_destroy(publisher->outlet);
    pthread_mutex_destroy(&publisher->lock);
    free(publisher->world_json);
    free(publisher);
}

void publisher_send_detections(struct publisher *publisher, struct kinectd_message *message)
{
    message->sent_ns = clock_wall_ns();
    char *json = message_encode(message), *wire = message_wrap(message_topics[message->detector], json);
    if (message->detector == KINECTD_WORLD) {
        pthread_mutex_lock(&publisher->lock);
        free(publisher->world_json);
        publisher->world_json = memory_format("%s", json);
        pthread_mutex_unlock(&publisher->lock);
    }
    outlet_send(publisher->outlet, message->detector, wire, strlen(wire));
    recorder_offer_message(publisher->recorder, wire, strlen(wire));
    free(wire);
    free(json);
}

void publisher_send_status(struct publisher *publisher, cJSON *status)
{
    char *json = json_finish(status), *wire = message_wrap(STATUS_TOPIC, json);
    outlet_send(publisher->outlet, TOPIC_STATUS, wire, strlen(wire));
    free(wire);
    free(json);
}

cJSON *publisher_last_world(struct publisher *publisher)
{
    pthread_mutex_lock(&publisher->lock);
    cJSON *world = cJSON_Parse(publisher->world_json);
    pthread_mutex_unlock(&publisher->lock);
    return world;
}
