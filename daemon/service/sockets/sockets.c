#include "service/sockets/sockets.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/files.h"
#include "base/memory.h"
#include "protocol/control.h"
#include "protocol/link.h"
#include "protocol/places.h"

enum {
    USER_AND_GROUP = 0660,
    SUBSCRIPTION_MAX_BYTES = 4096,
    KEEPALIVE_IDLE_S = 10,
    KEEPALIVE_INTERVAL_S = 5,
    BACKLOG = 512
};

static const struct role {
    const char *name;
    const char *local_name; /* in the runtime folder */
    int type;
    int queue_length; /* for each peer; what a stalled one can cost */
    int64_t most_received_bytes;
} ROLES[SOCKET_COUNT] = {
    [SOCKET_PUBLISH] = {"publish", NULL, ZMQ_XPUB, 256, SUBSCRIPTION_MAX_BYTES},
    [SOCKET_FRAMES] = {"frames", FRAMES_SOCKET_NAME, ZMQ_XPUB, 4, SUBSCRIPTION_MAX_BYTES},
    [SOCKET_CONTROL] = {"control", CONTROL_SOCKET_NAME, ZMQ_ROUTER, 64, CONTROL_MAX_MESSAGE_BYTES},
};

void socket_set_option(void *socket, int option, int value)
{
    zmq_setsockopt(socket, option, &value, sizeof value);
}

static int take_lock(struct sockets *sockets, const char *folder, struct error *error)
{
    int status = folder_make(folder, error);
    if (status < 0)
        return status;
    char *path = memory_format("%s/lock", folder);
    sockets->lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, USER_AND_GROUP);
    if (sockets->lock < 0)
        status = FAIL(error, EIO, "cannot open %s: %s", path, strerror(errno));
    else if (flock(sockets->lock, LOCK_EX | LOCK_NB) < 0)
        status = FAIL(error, EBUSY,
                      "another kinectd is already running in %s; stop it, or give this one an "
                      "--instance and a --publish endpoint of its own",
                      folder);
    free(path);
    return status;
}

static bool is_answered(const struct sockaddr_un *address)
{
    int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (probe < 0)
        return false;
    bool answered = connect(probe, (const struct sockaddr *)address, sizeof *address) == 0 || errno == EAGAIN;
    close(probe);
    return answered;
}

/* ZeroMQ would replace whatever is at the path: a running program's socket, or any file. */
static int check_socket_path(const char *path, struct error *error)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (*path == '@' || *path == '*')
        return FAIL(error, EINVAL, "a local socket must be a file, so that its permissions guard it");
    if (strlen(path) >= sizeof address.sun_path)
        return FAIL(error, EINVAL, "a socket's path may have %zu bytes at most", sizeof address.sun_path - 1);
    memcpy(address.sun_path, path, strlen(path) + 1);
    struct stat facts;
    if (lstat(path, &facts) < 0)
        return 0;
    if (!S_ISSOCK(facts.st_mode))
        return FAIL(error, EEXIST, "a file that is not a socket is in the way");
    return is_answered(&address) ? FAIL(error, EADDRINUSE, "the socket is in use") : 0;
}

static int explain_bind_failure(int code, struct error *error)
{
    if (code == EADDRINUSE)
        return FAIL(error, EADDRINUSE, "the port is in use, perhaps by another kinectd; choose another");
    if (code == ENODEV || code == EINVAL)
        return FAIL(error, EINVAL, "give an address of this machine in numbers, and a port, as in %s",
                    DEFAULT_PUBLISH_ENDPOINT);
    return FAIL(error, EIO, "%s", zmq_strerror(code));
}

static int bind_to(struct sockets *sockets, enum socket_role role, const char *endpoint, struct error *error)
{
    void *socket = sockets->of_role[role];
    const char *path = places_socket_path(endpoint);
    socket_set_option(socket, ZMQ_IPV6, strchr(endpoint, '[') != NULL);
    int status = path ? check_socket_path(path, error) : 0;
    if (status == 0 && zmq_bind(socket, endpoint) < 0)
        status = explain_bind_failure(errno, error);
    if (status < 0) {
        error_prefix(error, "cannot open the %s socket at %.300s", ROLES[role].name, endpoint);
        return status;
    }
    if (path) {
        chmod(path, USER_AND_GROUP);
        sockets->files[sockets->file_count++] = memory_format("%s", path);
    }
    char bound[PATH_MAX] = "";
    zmq_getsockopt(socket, ZMQ_LAST_ENDPOINT, bound, &(size_t){sizeof bound});
    free(sockets->endpoints[role]);
    sockets->endpoints[role] = memory_format("%s", bound);
    return 0;
}

static void *create_socket(void *context, const struct role *role)
{
    void *socket = zmq_socket(context, role->type);
    socket_set_option(socket, ZMQ_SNDHWM, role->queue_length);
    socket_set_option(socket, ZMQ_BACKLOG, BACKLOG);
    socket_set_option(socket, ZMQ_TCP_KEEPALIVE, true);
    socket_set_option(socket, ZMQ_TCP_KEEPALIVE_IDLE, KEEPALIVE_IDLE_S);
    socket_set_option(socket, ZMQ_TCP_KEEPALIVE_INTVL, KEEPALIVE_INTERVAL_S);
    zmq_setsockopt(socket, ZMQ_MAXMSGSIZE, &role->most_received_bytes, sizeof role->most_received_bytes);
    if (role->type == ZMQ_XPUB)
        socket_set_option(socket, ZMQ_XPUB_VERBOSE, true);
    else
        socket_set_option(socket, ZMQ_RCVHWM, role->queue_length);
    return socket;
}

/* Each bind keeps the options that were set at the time, so the local one needs no keys. */
static int open_role(struct sockets *sockets, enum socket_role role, const struct settings *settings,
                     struct error *error)
{
    const char *endpoint = (const char *[]){settings->publish, settings->frames, settings->control}[role];
    sockets->of_role[role] = create_socket(sockets->context, &ROLES[role]);
    int status = 0;
    if (ROLES[role].local_name) {
        char *local = places_socket_endpoint(settings->runtime_dir, ROLES[role].local_name);
        status = strcmp(local, endpoint) == 0 ? 0 : bind_to(sockets, role, local, error);
        free(local);
    }
    if (gate_guards(endpoint) && (role != SOCKET_PUBLISH || settings->secure_publish))
        gate_secure(sockets->gate, sockets->of_role[role]);
    return status < 0 ? status : bind_to(sockets, role, endpoint, error);
}

int sockets_open(const struct settings *settings, struct sockets **sockets, struct error *error)
{
    struct sockets *made = NEW(struct sockets, 1);
    made->lock = -1;
    made->context = zmq_ctx_new();
    zmq_ctx_set(made->context, ZMQ_BLOCKY, false);
    int status = take_lock(made, settings->runtime_dir, error);
    if (status == 0)
        status = gate_open(made->context, settings, &made->gate, error);
    for (enum socket_role role = 0; status == 0 && role < SOCKET_COUNT; role++)
        status = open_role(made, role, settings, error);
    if (status < 0)
        sockets_close(made, 0);
    else
        *sockets = made;
    return status;
}

void sockets_close(struct sockets *sockets, int flush_ms)
{
    if (!sockets)
        return;
    for (enum socket_role role = 0; role < SOCKET_COUNT; role++) {
        if (sockets->of_role[role]) {
            socket_set_option(sockets->of_role[role], ZMQ_LINGER, flush_ms);
            zmq_close(sockets->of_role[role]);
        }
        free(sockets->endpoints[role]);
    }
    gate_close(sockets->gate);
    link_end_context(sockets->context);
    for (int i = 0; i < sockets->file_count; i++) {
        unlink(sockets->files[i]);
        free(sockets->files[i]);
    }
    if (sockets->lock >= 0)
        close(sockets->lock);
    free(sockets);
}
