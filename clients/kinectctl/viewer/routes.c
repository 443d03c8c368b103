#include "clients/kinectctl/viewer/routes.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "clients/kinectctl/viewer/assets.h"
#include "protocol/control.h"

#define INDEX_NAME "index.html"

/* A request for each scene costs a browser as much as drawing it, and an endless reply would lag without
 * bound on a slow link. So a reply streams a few. */
enum { STREAM_SCENES = 10 };

struct stream {
    struct viewer *viewer;
    struct scene_wish wish;
    enum picture_view view;
    int scenes_begun;
    char *bytes;
    size_t length, sent;
};

struct body {
    size_t length; /* all that was sent, of which `text` keeps what fits */
    char text[CONTROL_MAX_REQUEST_BYTES + 1];
};

static const char *const headers[][2] = {
    {"Content-Security-Policy",
     "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"X-Content-Type-Options", "nosniff"},
    {"Referrer-Policy", "same-origin"},
    {"Cache-Control", "no-store"},
};

static enum MHD_Result queue(struct MHD_Connection *connection, unsigned code, const char *type,
                             struct MHD_Response *response)
{
    if (!response)
        return MHD_NO;
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, type);
    for (size_t i = 0; i < sizeof headers / sizeof headers[0]; i++)
        MHD_add_response_header(response, headers[i][0], headers[i][1]);
    enum MHD_Result result = MHD_queue_response(connection, code, response);
    MHD_destroy_response(response);
    return result;
}

static enum MHD_Result respond(struct MHD_Connection *connection, unsigned code, const char *type,
                               const char *bytes, size_t length)
{
    return queue(connection, code, type,
                 MHD_create_response_from_buffer(length, (void *)bytes, MHD_RESPMEM_MUST_COPY));
}

static enum MHD_Result say(struct MHD_Connection *connection, unsigned code, const char *text)
{
    return respond(connection, code, "text/plain; charset=utf-8", text, strlen(text));
}

static enum MHD_Result serve_asset(struct MHD_Connection *connection, const char *name)
{
    for (const struct asset *asset = assets; asset->name; asset++)
        if (strcmp(asset->name, name[0] ? name : INDEX_NAME) == 0)
            return respond(connection, MHD_HTTP_OK, asset->type, asset->bytes, asset->length);
    return say(connection, MHD_HTTP_NOT_FOUND, "the viewer has no such file");
}

static const char *argument(struct MHD_Connection *connection, const char *key)
{
    const char *value = MHD_lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, key);
    return value ? value : "";
}

/* 0, or how the stream ends. */
static ssize_t paint_next(struct stream *stream)
{
    free(stream->bytes);
    stream->bytes = NULL;
    stream->sent = 0;
    struct scene scene;
    if (stream->scenes_begun++ == STREAM_SCENES || !feed_next(stream->viewer->feed, &stream->wish, &scene))
        return MHD_CONTENT_READER_END_OF_STREAM;
    stream->wish.after_tag = scene.tag;
    struct error error;
    int result = painter_paint(&stream->viewer->painter, &scene, stream->view, &stream->bytes,
                               &stream->length, &error);
    scene_release(&scene);
    if (result < 0)
        fprintf(stderr, "kinectctl: cannot show a frame: %s\n", error.text);
    return result < 0 ? MHD_CONTENT_READER_END_WITH_ERROR : 0;
}

static ssize_t read_stream(void *context, uint64_t position, char *buffer, size_t room)
{
    (void)position;
    struct stream *stream = context;
    ssize_t ending = stream->sent == stream->length ? paint_next(stream) : 0;
    if (ending)
        return ending;
    size_t length = stream->length - stream->sent < room ? stream->length - stream->sent : room;
    memcpy(buffer, stream->bytes + stream->sent, length);
    stream->sent += length;
    return (ssize_t)length;
}

static void end_stream(void *context)
{
    struct stream *stream = context;
    free(stream->bytes);
    free(stream);
}

static enum MHD_Result serve_scenes(struct viewer *viewer, struct MHD_Connection *connection)
{
    struct stream *stream = calloc(1, sizeof *stream);
    if (!stream)
        return MHD_NO;
    const char *view = argument(connection, "view");
    stream->viewer = viewer;
    stream->wish = (struct scene_wish){.after_tag = strtoull(argument(connection, "after"), NULL, 10),
                                       .filled = strcmp(view, "filled") == 0,
                                       .exact = strcmp(argument(connection, "exact"), "true") == 0};
    stream->view = stream->wish.filled          ? PICTURE_FILLED
                   : strcmp(view, "depth") == 0 ? PICTURE_DEPTH
                                                : PICTURE_COLOUR;
    struct MHD_Response *response = MHD_create_response_from_callback(
        MHD_SIZE_UNKNOWN, ROUTES_CONNECTION_BYTES, read_stream, stream, end_stream);
    if (!response)
        end_stream(stream);
    return queue(connection, MHD_HTTP_OK, "application/octet-stream", response);
}

static enum MHD_Result serve_depth(struct viewer *viewer, struct MHD_Connection *connection)
{
    zmq_msg_t frame;
    if (!feed_recall(viewer->feed, strtoull(argument(connection, "tag"), NULL, 10), &frame))
        return say(connection, MHD_HTTP_NOT_FOUND, "there is no frame");
    char *json = NULL;
    struct error error;
    int status = painter_probe(&viewer->painter, &frame, strtol(argument(connection, "x"), NULL, 10),
                               strtol(argument(connection, "y"), NULL, 10), &json, &error);
    zmq_msg_close(&frame);
    enum MHD_Result result = status < 0
                                 ? say(connection, MHD_HTTP_BAD_REQUEST, error.text)
                                 : respond(connection, MHD_HTTP_OK, "application/json", json, strlen(json));
    free(json);
    return result;
}

static enum MHD_Result serve_request(struct viewer *viewer, struct MHD_Connection *connection,
                                     const struct body *body)
{
    if (body->length > CONTROL_MAX_REQUEST_BYTES || strlen(body->text) != body->length)
        return say(connection, MHD_HTTP_BAD_REQUEST, "the request is too long, or is not text");
    char *reply;
    kinectd_request(viewer->invocation->daemons, body->text, viewer->invocation->timeout_ms, &reply);
    enum MHD_Result result = reply
                                 ? respond(connection, MHD_HTTP_OK, "application/json", reply, strlen(reply))
                                 : say(connection, MHD_HTTP_BAD_GATEWAY, kinectd_error());
    free(reply);
    return result;
}

static void append(struct body *body, const char *bytes, size_t length)
{
    if (body->length + length <= CONTROL_MAX_REQUEST_BYTES)
        memcpy(body->text + body->length, bytes, length);
    body->length += length;
}

enum MHD_Result routes_answer(void *context, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *upload,
                              size_t *upload_length, void **state)
{
    (void)version;
    struct viewer *viewer = context;
    struct error error;
    const char *name;
    if (guard_admit(&viewer->guard,
                    MHD_lookup_connection_value(connection, MHD_HEADER_KIND, MHD_HTTP_HEADER_HOST),
                    MHD_lookup_connection_value(connection, MHD_HEADER_KIND, MHD_HTTP_HEADER_ORIGIN), path,
                    &name, &error) < 0)
        return say(connection, MHD_HTTP_FORBIDDEN, error.text);
    /* The first call has only the headers. To answer it would end the connection. */
    if (!*state) {
        *state = calloc(1, sizeof(struct body));
        return *state ? MHD_YES : MHD_NO;
    }
    if (*upload_length > 0) {
        append(*state, upload, *upload_length);
        *upload_length = 0;
        return MHD_YES;
    }
    bool is_request = strcmp(name, "request") == 0;
    if (strcmp(method, is_request ? MHD_HTTP_METHOD_POST : MHD_HTTP_METHOD_GET) != 0)
        return say(connection, MHD_HTTP_METHOD_NOT_ALLOWED, "requests are posted, and all else is got");
    if (is_request)
        return serve_request(viewer, connection, *state);
    if (strcmp(name, "depth") == 0)
        return serve_depth(viewer, connection);
    return strcmp(name, "scenes") == 0 ? serve_scenes(viewer, connection) : serve_asset(connection, name);
}

void routes_finish(void *context, struct MHD_Connection *connection, void **state,
                   enum MHD_RequestTerminationCode reason)
{
    (void)context;
    (void)connection;
    (void)reason;
    free(*state);
    *state = NULL;
}
