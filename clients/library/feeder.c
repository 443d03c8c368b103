#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "clients/library/daemon.h"
#include "clients/library/seconds.h"
#include "protocol/control.h"
#include "protocol/frame_codec.h"
#include "protocol/message_codec.h"

struct kinectd_feeder {
    struct daemon_route route;
    void *context, *socket;
    char run[KINECTD_NAME_BYTES], sensor[KINECTD_NAME_BYTES];
    int64_t frame_count;
};

int kinectd_feeder_open(const struct kinectd_address *address, const char *sensor,
                        struct kinectd_feeder **feeder)
{
    struct error *error = daemon_last_error();
    *feeder = NULL;
    if (!sensor || !sensor[0] || strlen(sensor) >= KINECTD_NAME_BYTES)
        return FAIL(error, EINVAL, "sensor must be a name of 1 to %d bytes", KINECTD_NAME_BYTES - 1);
    struct daemon_route route;
    int result = daemon_find_feed(address, &route, error);
    if (result < 0)
        return result;
    struct kinectd_feeder *opened = calloc(1, sizeof *opened);
    if (!opened)
        return FAIL(error, ENOMEM, "out of memory");
    *opened = (struct kinectd_feeder){.route = route, .context = zmq_ctx_new()};
    snprintf(opened->run, sizeof opened->run, "%x-%.6f", getpid(), seconds_on(CLOCK_MONOTONIC));
    snprintf(opened->sensor, sizeof opened->sensor, "%s", sensor);
    *feeder = opened;
    return 0;
}

static void release_bytes(void *bytes, void *unused)
{
    (void)unused;
    free(bytes);
}

/* Takes the bytes. A socket whose request had no answer is closed, so that the frame is not delivered late.
 */
static int deliver(struct kinectd_feeder *feeder, void *bytes, size_t length, int timeout_ms,
                   struct error *error)
{
    zmq_msg_t message;
    zmq_msg_init_data(&message, bytes, length, release_bytes, NULL);
    int result = feeder->socket ? 0
                                : daemon_connect(feeder->context, &feeder->route,
                                                 (struct link){.type = ZMQ_REQ}, &feeder->socket, error);
    if (result == 0 && zmq_msg_send(&message, feeder->socket, ZMQ_DONTWAIT) < 0)
        result = FAIL(error, EIO, "cannot send to %s: %s", feeder->route.endpoint, zmq_strerror(errno));
    if (result == 0)
        result = link_receive(feeder->socket, timeout_ms, &message, error);
    if (result == -ETIMEDOUT)
        error_write(error, "no answer from %s within %g s", feeder->route.endpoint, timeout_ms / 1000.0);
    if (result < 0) {
        zmq_close(feeder->socket);
        feeder->socket = NULL;
    }
    cJSON *reply = NULL;
    if (result == 0)
        result = json_parse(zmq_msg_data(&message), zmq_msg_size(&message), &reply, error);
    if (result == 0)
        result = control_check_reply(reply, error);
    cJSON_Delete(reply);
    zmq_msg_close(&message);
    return result;
}

int kinectd_feed(struct kinectd_feeder *feeder, const struct kinectd_frame *frame, int timeout_ms)
{
    struct error *error = daemon_last_error();
    struct kinectd_frame sent = *frame;
    struct kinectd_capture *capture = &sent.capture;
    sent.seq = (uint64_t)(capture->frame = feeder->frame_count++);
    memcpy(capture->run, feeder->run, sizeof capture->run);
    memcpy(capture->sensor, feeder->sensor, sizeof capture->sensor);
    if (capture->stamp_ns == 0)
        capture->stamp_ns = (int64_t)(1e9 * seconds_on(CLOCK_REALTIME));
    void *bytes = NULL;
    size_t length = 0;
    int result = frame_check(&sent, error);
    if (result == 0)
        result = frame_encode(&sent, FRAME_RAW, &bytes, &length, error);
    return result < 0 ? result : deliver(feeder, bytes, length, timeout_ms, error);
}

int kinectd_feed_fault(struct kinectd_feeder *feeder, const char *reason, int timeout_ms)
{
    cJSON *root = message_begin();
    json_add_text(root, "reason", reason);
    char *json = json_finish(root), *text = message_wrap(FEED_FAULT_TOPIC, json);
    free(json);
    return text ? deliver(feeder, text, strlen(text), timeout_ms, daemon_last_error())
                : FAIL(daemon_last_error(), ENOMEM, "out of memory");
}

void kinectd_feeder_close(struct kinectd_feeder *feeder)
{
    if (!feeder)
        return;
    zmq_close(feeder->socket);
    link_end_context(feeder->context);
    free(feeder);
}
