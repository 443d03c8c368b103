#include "service/sockets/gate.h"

#include <errno.h>
#include <string.h>
#include <zmq.h>

#include "base/clock.h"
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

struct gate {
    void *socket;
    char *list_path; /* NULL if no endpoint needs keys */
    struct key_pair own;
    struct key_list *clients;
    int64_t next_warning_ns;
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

int gate_reload(struct gate *gate, struct error *error)
{
    if (!gate->list_path)
        return 0;
    struct key_list *list = NEW(struct key_list, 1);
    int status = keys_load_list(gate->list_path, list, error);
    if (status == 0)
        *gate->clients = *list;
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
    zmq_send(gate->socket, parts[ZAP_VERSION], sizes[ZAP_VERSION], ZMQ_SNDMORE);
    zmq_send(gate->socket, parts[ZAP_REQUEST_ID], sizes[ZAP_REQUEST_ID], ZMQ_SNDMORE);
    zmq_send(gate->socket, listed ? "200" : "400", strlen("200"), ZMQ_SNDMORE);
    zmq_send(gate->socket, "", 0, ZMQ_SNDMORE); /* the reason, */
    zmq_send(gate->socket, "", 0, ZMQ_SNDMORE); /* the user */
    zmq_send(gate->socket, "", 0, 0);           /* and the metadata */
}
