#include "clients/library/daemon.h"

#include <errno.h>
#include <grp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "protocol/control.h"
#include "protocol/message_codec.h"
#include "protocol/places.h"
#include "protocol/text.h"

enum { GROUP_ENTRY_BYTES = 16384 };

static const struct kinectd_address usual_address;

struct error *daemon_last_error(void)
{
    static _Thread_local struct error error;
    return &error;
}

const char *kinectd_error(void)
{
    text_make_printable(daemon_last_error()->text);
    return daemon_last_error()->text;
}

static int set_endpoint(struct daemon_route *route, const char *endpoint, struct error *error)
{
    if (snprintf(route->endpoint, sizeof route->endpoint, "%s", endpoint) >= DAEMON_ENDPOINT_BYTES)
        return FAIL(error, EINVAL, "the endpoint is longer than %d bytes", DAEMON_ENDPOINT_BYTES - 1);
    return 0;
}

/* The group of the socket or, if that is hidden, of the folder that hides it. */
static int explain_denial(const char *path, struct error *error)
{
    char visible[DAEMON_ENDPOINT_BYTES], entry[GROUP_ENTRY_BYTES], *slash;
    snprintf(visible, sizeof visible, "%s", path);
    struct stat facts = {0};
    while (stat(visible, &facts) != 0 && (slash = strrchr(visible, '/')))
        *slash = '\0';
    struct group storage, *group = NULL;
    if (facts.st_mode & S_IXGRP || facts.st_mode & S_IWGRP)
        getgrgid_r(facts.st_gid, &storage, entry, sizeof entry, &group);
    if (!group)
        return FAIL(error, EACCES, "no access to %s: it is open to the daemon's user alone", path);
    return FAIL(error, EACCES,
                "no access to %s: join the group %s (sudo usermod -aG %s $USER) and log in again", path,
                group->gr_name, group->gr_name);
}

/* ZeroMQ would retry in silence; a plain connection tells at once why an ipc socket does not answer. */
static int probe(const char *endpoint, struct error *error)
{
    const char *path = places_socket_path(endpoint);
    struct sockaddr_un name = {.sun_family = AF_UNIX};
    if (!path || path[0] == '@')
        return 0;
    if (snprintf(name.sun_path, sizeof name.sun_path, "%s", path) >= (int)sizeof name.sun_path)
        return FAIL(error, EINVAL, "%s is too long for a socket's path", path);
    int descriptor = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (descriptor < 0)
        return FAIL(error, EIO, "cannot open a socket: %m");
    int cause = connect(descriptor, (struct sockaddr *)&name, sizeof name) == 0 ? 0 : errno;
    close(descriptor);
    if (cause == EACCES)
        return explain_denial(path, error);
    return cause == 0 || cause == EAGAIN ? 0 : FAIL(error, ECONNREFUSED, "no daemon answers at %s", path);
}

static int probe_folder(const char *folder, const char *socket_name, struct daemon_route *route,
                        struct error *error)
{
    char *endpoint = folder ? places_socket_endpoint(folder, socket_name) : NULL;
    int result = endpoint ? set_endpoint(route, endpoint, error) : FAIL(error, ENOMEM, "out of memory");
    free(endpoint);
    return result < 0 ? result : probe(route->endpoint, error);
}

static int find_local(const struct kinectd_address *address, const char *socket_name,
                      struct daemon_route *route, struct error *error)
{
    if (address->runtime_dir)
        return probe_folder(address->runtime_dir, socket_name, route, error);
    if (address->instance && text_check_name("instance", address->instance, error) < 0)
        return -EINVAL;
    char *own = places_user_runtime_dir(address->instance),
         *service = places_service_runtime_dir(address->instance);
    int result = probe_folder(own, socket_name, route, error);
    if (result < 0)
        result = probe_folder(service, socket_name, route, error);
    if (result == -ECONNREFUSED)
        error_write(error, "no daemon answers in %s or %s; start one with `kinectd%s%s`", own, service,
                    address->instance ? " --instance " : "", address->instance ? address->instance : "");
    free(own);
    free(service);
    return result;
}

/* A daemon reports the address that it bound, such as 0.0.0.0. From afar,
 * its host is the control socket's. */
static int follow(const char *control, const char *bound, struct daemon_route *route, struct error *error)
{
    if (!control || places_socket_path(control))
        return set_endpoint(route, bound, error);
    const char *control_port = strrchr(control, ':'), *port = strrchr(bound, ':');
    if (places_socket_path(bound) || !control_port || !port)
        return FAIL(error, ECONNREFUSED, "the daemon at %s offers that only on its own machine, at %s",
                    control, bound);
    snprintf(route->endpoint, sizeof route->endpoint, "%.*s%s", (int)(control_port - control), control, port);
    return 0;
}

static int ask_for_endpoint(const struct kinectd_address *address, enum daemon_socket socket,
                            struct daemon_route *route, struct error *error)
{
    cJSON *status;
    const char *bound;
    int result = daemon_ask(address, DAEMON_STATUS_REQUEST, DAEMON_TIMEOUT_MS, &status, error);
    const cJSON *endpoints = json_member(status, "endpoints");
    if (result == 0)
        result = json_get_string(endpoints, socket == DAEMON_PUBLISH ? "publish" : "frames", &bound, error);
    if (result == 0)
        result = follow(address->control, bound, route, error);
    if (socket == DAEMON_PUBLISH && !cJSON_IsTrue(json_member(endpoints, "secure_publish")))
        route->keys.given = false;
    else if (result == 0)
        result = link_require_keys(route->endpoint, &route->keys, error);
    cJSON_Delete(status);
    return result;
}

int daemon_find(const struct kinectd_address *address, enum daemon_socket socket, struct daemon_route *route,
                struct error *error)
{
    address = address ? address : &usual_address;
    const char *given[] = {address->publish, address->frames, address->control};
    if (link_load_keys(address->server_key, address->key_file, &route->keys, error) < 0)
        return -EINVAL;
    if (!given[socket] && (socket == DAEMON_PUBLISH || address->control))
        return ask_for_endpoint(address, socket, route, error);
    if (!given[socket])
        return find_local(address, socket == DAEMON_FRAMES ? FRAMES_SOCKET_NAME : CONTROL_SOCKET_NAME, route,
                          error);
    int result = set_endpoint(route, given[socket], error);
    if (result == 0 && socket != DAEMON_PUBLISH)
        result = link_require_keys(route->endpoint, &route->keys, error);
    return result == 0 && socket == DAEMON_CONTROL ? probe(route->endpoint, error) : result;
}

int daemon_find_feed(const struct kinectd_address *address, struct daemon_route *route, struct error *error)
{
    cJSON *status;
    int result = daemon_ask(address, DAEMON_STATUS_REQUEST, DAEMON_TIMEOUT_MS, &status, error);
    const char *bound = cJSON_GetStringValue(json_member(json_member(status, "endpoints"), "feed"));
    *route = (struct daemon_route){0};
    if (result == 0)
        result = bound ? follow(address ? address->control : NULL, bound, route, error)
                       : FAIL(error, ENOTSUP, "the daemon takes no frames; start it with --source feed");
    cJSON_Delete(status);
    return result;
}

int daemon_connect(void *context, const struct daemon_route *route, struct link link, void **socket,
                   struct error *error)
{
    link.endpoint = route->endpoint;
    link.keys = &route->keys;
    return link_open(context, &link, socket, error);
}

/* Each request has a socket of its own, so that one that timed out is not delivered, or answered, later. */
static int exchange(const struct daemon_route *route, const char *request, int timeout_ms, zmq_msg_t *answer,
                    struct error *error)
{
    void *context = zmq_ctx_new(), *socket;
    int result = daemon_connect(context, route, (struct link){.type = ZMQ_REQ}, &socket, error);
    if (result == 0 && zmq_send(socket, request, strlen(request), ZMQ_DONTWAIT) < 0)
        result = FAIL(error, EIO, "cannot send to %s: %s", route->endpoint, zmq_strerror(errno));
    if (result == 0)
        result = link_receive(socket, timeout_ms, answer, error);
    if (result == -ETIMEDOUT)
        error_write(
            error, "no answer from %s within %g s%s", route->endpoint, timeout_ms / 1000.0,
            link_is_keyed(route->endpoint, &route->keys)
                ? "; check that the daemon runs, that the server key is its own, and that it lists yours"
                : "");
    zmq_close(socket);
    link_end_context(context);
    return result;
}

int daemon_ask(const struct kinectd_address *address, const char *request, int timeout_ms, cJSON **reply,
               struct error *error)
{
    *reply = NULL;
    if (strlen(request) > CONTROL_MAX_REQUEST_BYTES)
        return FAIL(error, EINVAL, "the request is longer than %d bytes", CONTROL_MAX_REQUEST_BYTES);
    struct daemon_route route;
    zmq_msg_t answer;
    zmq_msg_init(&answer);
    int result = daemon_find(address, DAEMON_CONTROL, &route, error);
    if (result == 0)
        result = exchange(&route, request, timeout_ms, &answer, error);
    if (result == 0)
        result = json_parse(zmq_msg_data(&answer), zmq_msg_size(&answer), reply, error);
    zmq_msg_close(&answer);
    return result < 0 ? result : control_check_reply(*reply, error);
}

int kinectd_request(const struct kinectd_address *address, const char *request, int timeout_ms, char **reply)
{
    cJSON *answer;
    int result = daemon_ask(address, request, timeout_ms, &answer, daemon_last_error());
    if (reply)
        *reply = answer ? cJSON_PrintUnformatted(answer) : NULL;
    cJSON_Delete(answer);
    return result;
}

int kinectd_send_pose(const struct kinectd_address *address, int64_t stamp_ns,
                      const struct kinectd_pose *camera_to_world, const char *frame_id, int timeout_ms)
{
    if (!message_pose_is_finite(camera_to_world))
        return FAIL(daemon_last_error(), EINVAL, "camera_to_world is not finite");
    cJSON *root = control_begin_request("pose");
    message_add_time(root, "stamp", stamp_ns);
    message_add_pose(root, "pose", camera_to_world);
    if (frame_id)
        json_add_text(root, "frame_id", frame_id);
    char *request = json_finish(root);
    int result = request ? kinectd_request(address, request, timeout_ms, NULL)
                         : FAIL(daemon_last_error(), ENOMEM, "out of memory");
    free(request);
    return result;
}

int kinectd_world(const struct kinectd_address *address, int timeout_ms, struct kinectd_message *world)
{
    char *reply;
    int result = kinectd_request(address, "{\"command\":\"world\"}", timeout_ms, &reply);
    if (result == 0)
        result = reply ? message_decode(reply, strlen(reply), world, daemon_last_error())
                       : FAIL(daemon_last_error(), ENOMEM, "out of memory");
    free(reply);
    return result;
}
