#include "service/sockets/outlet.h"

#include <stdatomic.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>
#include <zmq.h>

#include "base/memory.h"
#include "base/thread.h"
#include "service/sockets/sockets.h"

enum { PIPE_LENGTH = 8, SUBSCRIPTION_BYTES = 64 };

struct channel {
    void *entrance, *exit;
    zmq_msg_t last;
    _Atomic uint64_t prefixes; /* a bit for each length of prefix by which someone subscribes to the topic */
};

struct outlet {
    struct outlet_options options;
    struct channel channels[OUTLET_MAX_TOPICS];
    int stop_signal;
    pthread_t thread;
};

static void send_last(struct outlet *outlet, struct channel *channel)
{
    zmq_msg_t shared;
    zmq_msg_init(&shared);
    zmq_msg_copy(&shared, &channel->last);
    if (zmq_msg_size(&shared) > 0)
        zmq_msg_send(&shared, outlet->options.socket, ZMQ_DONTWAIT);
    zmq_msg_close(&shared);
}

static void pass_on(struct outlet *outlet, struct channel *channel)
{
    for (zmq_msg_t next; zmq_msg_init(&next), zmq_msg_recv(&next, channel->exit, ZMQ_DONTWAIT) >= 0;) {
        zmq_msg_move(&channel->last, &next);
        send_last(outlet, channel);
    }
}

/* A message begins with its topic, a space and a brace. */
static bool selects(const char *prefix, size_t length, const char *topic)
{
    size_t topic_length = strlen(topic);
    if (length <= topic_length)
        return memcmp(prefix, topic, length) == 0;
    return memcmp(prefix, topic, topic_length) == 0 && prefix[topic_length] == ' ';
}

/* XPUB tells of every subscription, as a byte 1 and the prefix; and with a byte 0, of a prefix's last end. */
static void note_subscription(struct outlet *outlet, const char *notice, size_t size)
{
    const struct outlet_options *options = &outlet->options;
    if (size < 1 || size > SUBSCRIPTION_BYTES || (notice[0] != 0 && notice[0] != 1))
        return;
    uint64_t bit = UINT64_C(1) << (size - 1);
    for (int topic = 0; topic < options->topic_count; topic++) {
        struct channel *channel = &outlet->channels[topic];
        if (!selects(notice + 1, size - 1, options->topics[topic]))
            continue;
        channel->prefixes = notice[0] ? channel->prefixes | bit : channel->prefixes & ~bit;
        if (notice[0] && options->on_subscriber(options->listener, topic))
            send_last(outlet, channel);
    }
}

static void read_subscription(struct outlet *outlet)
{
    zmq_msg_t notice;
    zmq_msg_init(&notice);
    if (zmq_msg_recv(&notice, outlet->options.socket, ZMQ_DONTWAIT) >= 0) {
        gate_check_sender(outlet->options.gate, &notice);
        note_subscription(outlet, zmq_msg_data(&notice), zmq_msg_size(&notice));
    }
    zmq_msg_close(&notice);
}

static void *run(void *context)
{
    struct outlet *outlet = context;
    int count = outlet->options.topic_count;
    zmq_pollitem_t items[OUTLET_MAX_TOPICS + 2], *subscriptions = &items[count], *stop = &items[count + 1];
    for (int topic = 0; topic < count; topic++)
        items[topic] = (zmq_pollitem_t){.socket = outlet->channels[topic].exit, .events = ZMQ_POLLIN};
    *subscriptions = (zmq_pollitem_t){.socket = outlet->options.socket, .events = ZMQ_POLLIN};
    *stop = (zmq_pollitem_t){.fd = outlet->stop_signal, .events = ZMQ_POLLIN};
    do {
        zmq_poll(items, count + 2, -1);
        for (int topic = 0; topic < count; topic++)
            if (items[topic].revents || stop->revents)
                pass_on(outlet, &outlet->channels[topic]);
        if (subscriptions->revents)
            read_subscription(outlet);
    } while (!stop->revents);
    return NULL;
}

static void open_channel(struct channel *channel, void *context, const char *topic)
{
    char *endpoint = memory_format("inproc://%s", topic);
    channel->exit = zmq_socket(context, ZMQ_PAIR);
    channel->entrance = zmq_socket(context, ZMQ_PAIR);
    socket_set_option(channel->exit, ZMQ_RCVHWM, PIPE_LENGTH);
    socket_set_option(channel->entrance, ZMQ_SNDHWM, PIPE_LENGTH);
    if (zmq_bind(channel->exit, endpoint) < 0 || zmq_connect(channel->entrance, endpoint) < 0)
        abort(); /* as for lack of memory */
    zmq_msg_init(&channel->last);
    free(endpoint);
}

struct outlet *outlet_create(const struct outlet_options *options)
{
    struct outlet *outlet = NEW(struct outlet, 1);
    outlet->options = *options;
    for (int topic = 0; topic < options->topic_count; topic++)
        open_channel(&outlet->channels[topic], options->context, options->topics[topic]);
    outlet->stop_signal = eventfd(0, EFD_CLOEXEC);
    outlet->thread = thread_start(options->name, run, outlet);
    return outlet;
}

void outlet_destroy(struct outlet *outlet)
{
    eventfd_write(outlet->stop_signal, 1);
    pthread_join(outlet->thread, NULL);
    for (int topic = 0; topic < outlet->options.topic_count; topic++) {
        struct channel *channel = &outlet->channels[topic];
        zmq_msg_close(&channel->last);
        zmq_close(channel->entrance);
        zmq_close(channel->exit);
    }
    close(outlet->stop_signal);
    free(outlet);
}

void outlet_send(struct outlet *outlet, int topic, const void *message, size_t size)
{
    zmq_send(outlet->channels[topic].entrance, message, size, 0);
}

bool outlet_has_subscriber(const struct outlet *outlet, int topic)
{
    return outlet->channels[topic].prefixes != 0;
}
