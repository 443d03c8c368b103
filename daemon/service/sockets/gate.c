#include "service/sockets/gate.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/log.h"
#include "base/memory.h"
#include "protocol/keys.h"

#define ZAP_ENDPOINT "inproc://zeromq.zap.01"
#define ZAP_DOMAIN "kinectd"
/* A refused client tries again several times a second. */
#define WARNING_INTERVAL_NS (60 * NS_PER_S)

enum zap_part {
    ZAP_VERSION,
    ZAP_REQUEST_ID,
    ZAP_DOMAIN_NAME,
    ZAP_ADDRESS,
    ZAP_IDENTITY,
    ZAP_MECHANISM,
    ZAP_KEY,
    ZAP_PARTS
};
enum { ZAP_PART_BYTES = 256 };

/* ZeroMQ cannot drop one peer, so the gate shuts the peer's socket down beneath it. */
struct keyed_link {
    int descriptor;
    ino_t inode; /* tells whether the descriptor is still this connection */
    uint8_t key[KEY_BYTES];
};

struct gate {
    void *socket;
    char *list_path; /* NULL if no endpoint needs keys */
    struct key_pair own;
    int64_t next_warning_ns;

    pthread_mutex_t lock; /* guards the links, and changes to the list */
    struct key_list *clients;
    int link_count;
    struct keyed_link *links;
};

bool gate_guards(const char *endpoint)
{
    return strncmp(endpoint, "tcp://", strlen("tcp://")) == 0;
}

static const char *guarded_socket(const struct settings *settings)
{
    if (gate_guards(settings->frames))
        return "frames";
    if (gate_guards(settings->control))
        return "control";
    return settings->secure_publish && gate_guards(settings->publish) ? "secure-publish" : NULL;
}

static int load_keys(struct gate *gate, const struct settings *settings, struct error *error)
{
    const char *guarded = guarded_socket(settings);
    if (!guarded)
        return 0;
    if (!*settings->key || !*settings->client_keys)
        return FAIL(error, EINVAL, "%s over TCP needs --key and --client-keys; 'kinectctl keygen' makes keys",
                    guarded);
    gate->list_path = memory_format("%s", settings->client_keys);
    int status = keys_load_pair(settings->key, &gate->own, error);
    return status < 0 ? status : gate_reload(gate, error);
}

int gate_open(void *context, const struct settings *settings, struct gate **gate, struct error *error)
{
    struct gate *made = NEW(struct gate, 1);
    made->clients = NEW(struct key_list, 1);
    pthread_mutex_init(&made->lock, NULL);
    made->socket = zmq_socket(context, ZMQ_REP);
    int status = load_keys(made, settings, error);
    if (status == 0 && zmq_bind(made->socket, ZAP_ENDPOINT) < 0)
        status = FAIL(error, EIO, "cannot start the check of keys: %s", zmq_strerror(errno));
    if (status < 0)
        gate_close(made);
    else
        *gate = made;
    return status;
}

void gate_close(struct gate *gate)
{
    if (!gate)
        return;
    zmq_close(gate->socket);
    pthread_mutex_destroy(&gate->lock);
    free(gate->links);
    free(gate->clients);
    free(gate->list_path);
    explicit_bzero(&gate->own, sizeof gate->own);
    free(gate);
}

void gate_secure(const struct gate *gate, void *socket)
{
    const int yes = 1;
    if (zmq_setsockopt(socket, ZMQ_CURVE_SECRETKEY, gate->own.secret_key, KEY_BYTES) < 0 ||
        zmq_setsockopt(socket, ZMQ_CURVE_SERVER, &yes, sizeof yes) < 0 ||
        zmq_setsockopt(socket, ZMQ_ZAP_DOMAIN, ZAP_DOMAIN, strlen(ZAP_DOMAIN)) < 0) {
        log_line(LOG_ERR, "this ZeroMQ has no CURVE: %s", zmq_strerror(errno));
        abort();
    }
}

/* Through a copy of the descriptor, which ZeroMQ cannot close and reuse meanwhile. */
static void cut(const struct keyed_link *link)
{
    int copy = dup(link->descriptor);
    if (copy < 0)
        return;
    if (file_inode(copy) == link->inode)
        shutdown(copy, SHUT_RDWR);
    close(copy);
}

/* With the lock held. Cuts the links whose keys are not listed, and forgets them and those that have closed.
 */
static void review_links(struct gate *gate)
{
    int kept = 0;
    for (int i = 0; i < gate->link_count; i++) {
        const struct keyed_link *link = &gate->links[i];
        if (!keys_list_holds(gate->clients, link->key, KEY_BYTES))
            cut(link);
        else if (file_inode(link->descriptor) == link->inode)
            gate->links[kept++] = *link;
    }
    gate->link_count = kept;
}

/* With the lock held. */
static void remember(struct gate *gate, const struct keyed_link *link)
{
    for (int i = 0; i < gate->link_count; i++)
        if (gate->links[i].inode == link->inode && memcmp(gate->links[i].key, link->key, KEY_BYTES) == 0)
            return;
    review_links(gate);
    RESIZE(gate->links, gate->link_count + 1);
    gate->links[gate->link_count++] = *link;
}

bool gate_check_sender(struct gate *gate, const zmq_msg_t *message)
{
    const char *user = zmq_msg_gets(message, "User-Id");
    struct keyed_link link = {.descriptor = zmq_msg_get(message, ZMQ_SRCFD)};
    if (!user || strlen(user) != KEY_TEXT_BYTES - 1 || !zmq_z85_decode(link.key, user))
        return true; /* it came by a socket that needs no key */
    link.inode = file_inode(link.descriptor);
    pthread_mutex_lock(&gate->lock);
    bool listed = keys_list_holds(gate->clients, link.key, KEY_BYTES);
    if (listed)
        remember(gate, &link);
    else
        cut(&link);
    pthread_mutex_unlock(&gate->lock);
    return listed;
}

int gate_reload(struct gate *gate, struct error *error)
{
    if (!gate->list_path)
        return 0;
    struct key_list *list = NEW(struct key_list, 1);
    int status = keys_load_list(gate->list_path, list, error);
    if (status == 0) {
        pthread_mutex_lock(&gate->lock);
        *gate->clients = *list;
        review_links(gate);
        pthread_mutex_unlock(&gate->lock);
    }
    free(list);
    return status;
}

void *gate_socket(const struct gate *gate)
{
    return gate->socket;
}

void gate_answer(struct gate *gate)
{
    char parts[ZAP_PARTS][ZAP_PART_BYTES + 1] = {0};
    int sizes[ZAP_PARTS] = {0}, more = 1;
    for (int i = 0; more; i++) {
        int part = min_int(i, ZAP_PARTS - 1);
        sizes[part] =
            min_int(zmq_recv(gate->socket, parts[part], ZAP_PART_BYTES, ZMQ_DONTWAIT), ZAP_PART_BYTES);
        if (sizes[part] < 0)
            return;
        zmq_getsockopt(gate->socket, ZMQ_RCVMORE, &more, &(size_t){sizeof more});
    }
    bool listed = strcmp(parts[ZAP_MECHANISM], "CURVE") == 0 &&
                  keys_list_holds(gate->clients, parts[ZAP_KEY], sizes[ZAP_KEY]);
    if (!listed && clock_steady_ns() >= gate->next_warning_ns) {
        log_line(LOG_WARNING, "refused a client at %s: its key is not in %s", parts[ZAP_ADDRESS],
                 gate->list_path);
        gate->next_warning_ns = clock_steady_ns() + WARNING_INTERVAL_NS;
    }
    char user[KEY_TEXT_BYTES] = ""; /* comes back with each of the client's messages */
    zmq_z85_encode(user, (const uint8_t *)parts[ZAP_KEY], KEY_BYTES);
    zmq_send(gate->socket, parts[ZAP_VERSION], sizes[ZAP_VERSION], ZMQ_SNDMORE);
    zmq_send(gate->socket, parts[ZAP_REQUEST_ID], sizes[ZAP_REQUEST_ID], ZMQ_SNDMORE);
    zmq_send(gate->socket, listed ? "200" : "400", strlen("200"), ZMQ_SNDMORE);
    zmq_send(gate->socket, "", 0, ZMQ_SNDMORE); /* no reason */
    zmq_send(gate->socket, user, strlen(user), ZMQ_SNDMORE);
    zmq_send(gate->socket, "", 0, 0); /* no metadata */
}
