#include "service/sockets/publisher.h"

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
    publisher->player = player;
    publisher->recorder = recorder;
    struct outlet_options options = {"publisher",
                                     sockets->context,
                                     sockets->of_role[SOCKET_PUBLISH],
                                     TOPIC_COUNT,
                                     .on_subscriber = on_subscriber,
                                     .listener = publisher};
    for (int topic = 0; topic < TOPIC_COUNT; topic++)
        options.topics[topic] = topic == TOPIC_STATUS ? STATUS_TOPIC : message_topics[topic];
    publisher->outlet = outlet_create(&options);
    return publisher;
}

void publisher_destroy(struct publisher *publisher)
{
    if (publisher)
        outlet_destroy(publisher->outlet);
    free(publisher);
}

void publisher_send_detections(struct publisher *publisher, struct kinectd_message *message)
{
    message->sent_ns = clock_wall_ns();
    char *json = message_encode(message), *wire = message_wrap(message_topics[message->detector], json);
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
