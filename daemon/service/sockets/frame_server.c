#include "service/sockets/frame_server.h"

#include <string.h>

#include "base/frame_slot.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/thread.h"
#include "protocol/frame_codec.h"
#include "service/sockets/outlet.h"
#include "vision/sensor/inpaint.h"

struct frame_server {
    const struct pipeline *pipeline;
    struct outlet *outlet;
    struct frame_slot *slot;
    pthread_t thread;
    atomic_int reach_px;
    atomic_uint repeated_forms; /* a bit for each in which a paused frame is to be sent again */

    /* The thread's own. It inpaints for itself, because the object lane may skip a frame or have no model. */
    struct inpainter *inpainter;
    uint16_t *filled_mm;
    uint64_t next_seq[FRAME_FORM_COUNT];
    int64_t seen_arrival_ns;
};

static void send_form(struct frame_server *server, const struct frame *frame, enum frame_form form)
{
    struct kinectd_frame outgoing = {.capture = report_capture(&server->pipeline->provenance, frame),
                                     .seq = server->next_seq[form]++,
                                     .depth_mm = frame->depth_mm,
                                     .rgb = frame->has_colour ? frame->rgb : NULL,
                                     .has_pose = frame->has_pose,
                                     .camera_to_world = pose_to_message(frame->camera_to_world),
                                     .is_grey = frame->is_grey};
    memcpy(outgoing.world_frame_id, frame->world_frame_id, sizeof outgoing.world_frame_id);
    if (form == FRAME_FILLED) {
        outgoing.filled_mm = RESIZE(server->filled_mm, camera_pixels(&frame->camera));
        inpainter_fill(server->inpainter, &frame->camera, &frame->sensor, frame->depth_mm, server->reach_px,
                       server->filled_mm);
    }
    void *bytes = NULL;
    size_t size;
    struct error error;
    if (frame_encode(&outgoing, form, &bytes, &size, &error) == 0)
        outlet_send(server->outlet, form, bytes, size);
    else
        log_line(LOG_WARNING, "cannot send a frame: %s", error.text);
    free(bytes);
}

static void *run(void *context)
{
    struct frame_server *server = context;
    for (struct frame_delivery delivery; frame_slot_take(server->slot, NO_DEADLINE, &delivery) == 0;) {
        unsigned forms = atomic_exchange(&server->repeated_forms, 0);
        bool repeated = delivery.frame->arrival_ns == server->seen_arrival_ns;
        server->seen_arrival_ns = delivery.frame->arrival_ns;
        for (enum frame_form form = 0; form < FRAME_FORM_COUNT; form++)
            if (repeated ? forms >> form & 1 : outlet_has_subscriber(server->outlet, form))
                send_form(server, delivery.frame, form);
        frame_release(&delivery.frame);
    }
    return NULL;
}

static void repeat_if_paused(struct frame_server *server, enum frame_form form)
{
    if (!player_describe(server->pipeline->player).paused)
        return;
    server->repeated_forms |= 1U << form;
    frame_slot_repeat(server->slot);
}

/* Whoever joins a paused replay is shown the frame at which it stands. */
static bool on_subscriber(void *context, int form)
{
    struct frame_server *server = context;
    player_release(server->pipeline->player);
    repeat_if_paused(server, form);
    return false;
}

struct frame_server *frame_server_create(const struct settings *settings, const struct pipeline *pipeline,
                                         const struct sockets *sockets)
{
    struct frame_server *server = NEW(struct frame_server, 1);
    server->pipeline = pipeline;
    server->slot = frame_slot_create();
    server->inpainter = inpainter_create(settings->kernels);
    struct outlet_options options = {
        "frames",          sockets->context,      sockets->of_role[SOCKET_FRAMES],
        FRAME_FORM_COUNT,  .gate = sockets->gate, .on_subscriber = on_subscriber,
        .listener = server};
    for (enum frame_form form = 0; form < FRAME_FORM_COUNT; form++)
        options.topics[form] = frame_topics[form];
    server->outlet = outlet_create(&options);
    server->thread = thread_start("frame encoder", run, server);
    return server;
}

void frame_server_destroy(struct frame_server *server)
{
    if (!server)
        return;
    frame_slot_close(server->slot);
    pthread_join(server->thread, NULL);
    outlet_destroy(server->outlet);
    frame_slot_destroy(server->slot);
    inpainter_destroy(server->inpainter);
    free(server->filled_mm);
    free(server);
}

void frame_server_offer(struct frame_server *server, struct frame *frame, bool patient)
{
    frame_slot_put(server->slot, frame, patient);
}

void frame_server_set_reach(struct frame_server *server, int inpaint_reach_px)
{
    if (atomic_exchange(&server->reach_px, inpaint_reach_px) != inpaint_reach_px)
        repeat_if_paused(server, FRAME_FILLED);
}
