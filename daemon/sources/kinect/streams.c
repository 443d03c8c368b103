#include "sources/kinect/streams.h"

#include <libfreenect.h>
#include <libfreenect_registration.h>
#include <string.h>

#include "base/memory.h"
#include "sources/kinect/timing.h"

enum { PUMP_WAIT_US = 50000, BROKEN = -1 };

/* The streams are not in step: the nearest image of the other one is up to half a period away. */
enum { PAIRING_TICKS = KINECT_TICKS_PER_FRAME / 2 + KINECT_TICKS_PER_S / 1000 };

static const struct {
    int packet_bytes, image_bytes;
} wire[KINECT_STREAM_COUNT] = {
    [KINECT_DEPTH] = {1748, 640 * 480 * 11 / 8}, [KINECT_COLOUR] = {1908, 640 * 480}};

struct stream {
    struct kinect_stream_counts counts;
    int received_bytes; /* of the image on the wire, with no gap from its start; or BROKEN */
    bool in_frame;      /* the frame holds a whole image of this stream, taken at `ticks` */
    uint32_t ticks;
};

struct kinect_streams {
    freenect_context *library;
    freenect_device *device;
    struct kinect_receiver receiver;
    struct stream streams[KINECT_STREAM_COUNT];
    struct frame *frame; /* libfreenect converts each image straight into it, just before the callback */
};

static void begin_frame(struct kinect_streams *self)
{
    self->frame = frame_pool_take(self->receiver.pool, &self->receiver.camera);
    self->streams[KINECT_DEPTH].in_frame = self->streams[KINECT_COLOUR].in_frame = false;
    freenect_set_depth_buffer(self->device, self->frame->depth_mm);
    freenect_set_video_buffer(self->device, self->frame->rgb);
}

/* libfreenect passes off an image with a few packets missing as whole. Only counting them shows it. */
static void take_packet(struct kinect_streams *self, enum kinect_stream kind, uint8_t *image,
                        const void *payload, int number, int bytes)
{
    struct stream *stream = &self->streams[kind];
    int offset = number * wire[kind].packet_bytes;
    stream->counts.packets++;
    stream->received_bytes = number == 0 || stream->received_bytes == offset ? offset + bytes : BROKEN;
    memcpy(image + offset, payload, (size_t)bytes);
}

/* An image that finds no partner is overwritten by the next of its stream. */
static void take_image(struct kinect_streams *self, enum kinect_stream kind, uint32_t ticks)
{
    struct stream *stream = &self->streams[kind];
    stream->in_frame = stream->received_bytes == wire[kind].image_bytes;
    stream->counts.whole_images += stream->in_frame;
    stream->ticks = ticks;

    const struct stream *depth = &self->streams[KINECT_DEPTH], *colour = &self->streams[KINECT_COLOUR];
    if (!depth->in_frame || !colour->in_frame ||
        llabs(kinect_ticks_between(depth->ticks, colour->ticks)) > PAIRING_TICKS)
        return;
    self->frame->has_colour = true;
    self->receiver.receive(self->receiver.context, self->frame, depth->ticks);
    begin_frame(self);
}

static void on_depth_packet(void *image, void *payload, int number, int bytes, void *self)
{
    take_packet(self, KINECT_DEPTH, image, payload, number, bytes);
}

static void on_colour_packet(void *image, void *payload, int number, int bytes, void *self)
{
    take_packet(self, KINECT_COLOUR, image, payload, number, bytes);
}

static void on_depth(freenect_device *device, void *pixels, uint32_t ticks)
{
    (void)pixels;
    take_image(freenect_get_user(device), KINECT_DEPTH, ticks);
}

static void on_colour(freenect_device *device, void *pixels, uint32_t ticks)
{
    (void)pixels;
    take_image(freenect_get_user(device), KINECT_COLOUR, ticks);
}

/* Its messages come in floods and name no cause that the diagnosis does not. */
static freenect_context *start_library(const struct kinect_unit *unit, freenect_device_flags parts)
{
    freenect_context *library;
    if (freenect_init(&library, unit->usb) < 0)
        abort(); /* given a libusb context, it fails only for lack of memory */
    freenect_set_log_level(library, FREENECT_LOG_FATAL);
    freenect_select_subdevices(library, parts);
    return library;
}

/* libfreenect ignores a failure to read this block, and would then misalign depth and colour. */
static bool has_registration(freenect_device *device)
{
    freenect_registration registration = freenect_copy_registration(device);
    bool has = memcmp(&registration.reg_info, &(freenect_reg_info){0}, sizeof registration.reg_info) != 0;
    freenect_destroy_registration(&registration);
    return has;
}

static bool open_camera(struct kinect_streams *self, const struct kinect_unit *unit,
                        struct kinect_diagnosis *diagnosis)
{
    int result = freenect_open_device(self->library, &self->device, unit->index);
    /* If a Kinect came or went since the survey, the index may have named another one. */
    if (!self->device || kinect_unit_find_part(unit, KINECT_CAMERA, NULL) != unit->index) {
        kinect_diagnose(diagnosis, KINECT_FAILED, "libfreenect cannot open the Kinect at %s", unit->place);
        return false;
    }
    if (result < 0 || !has_registration(self->device)) {
        kinect_diagnose(diagnosis, KINECT_UNCALIBRATED, "the Kinect at %s does not give its calibration",
                        unit->place);
        return false;
    }
    return true;
}

struct kinect_streams *kinect_streams_start(const struct kinect_unit *unit,
                                            const struct kinect_receiver *receiver,
                                            struct kinect_diagnosis *diagnosis)
{
    struct kinect_streams *self = NEW(struct kinect_streams, 1);
    self->receiver = *receiver;
    self->library = start_library(unit, FREENECT_DEVICE_CAMERA);
    if (!open_camera(self, unit, diagnosis)) {
        kinect_streams_stop(self);
        return NULL;
    }
    freenect_device *device = self->device;
    freenect_set_video_mode(device, freenect_find_video_mode(FREENECT_RESOLUTION_MEDIUM, FREENECT_VIDEO_RGB));
    freenect_set_depth_mode(device,
                            freenect_find_depth_mode(FREENECT_RESOLUTION_MEDIUM, FREENECT_DEPTH_REGISTERED));
    freenect_set_user(device, self);
    freenect_set_depth_chunk_callback(device, on_depth_packet);
    freenect_set_video_chunk_callback(device, on_colour_packet);
    freenect_set_depth_callback(device, on_depth);
    freenect_set_video_callback(device, on_colour);
    begin_frame(self);
    freenect_start_depth(device);
    freenect_start_video(device);
    return self;
}

bool kinect_streams_pump(struct kinect_streams *self)
{
    int result = freenect_process_events_timeout(self->library, &(struct timeval){.tv_usec = PUMP_WAIT_US});
    return result >= 0 || result == LIBUSB_ERROR_INTERRUPTED;
}

struct kinect_stream_counts kinect_streams_count(const struct kinect_streams *self, enum kinect_stream stream)
{
    return self->streams[stream].counts;
}

void kinect_streams_stop(struct kinect_streams *self)
{
    /* Closing alone would stop only one of the streams, and leak the other. */
    if (self->device) {
        freenect_stop_depth(self->device);
        freenect_stop_video(self->device);
    }
    freenect_shutdown(self->library);
    frame_release(&self->frame);
    free(self);
}

void kinect_streams_upload_firmware(const struct kinect_unit *unit)
{
    /* libfreenect takes the audio device that has the camera's index, which must not be another unit's. */
    if (kinect_unit_find_part(unit, KINECT_AUDIO, NULL) != unit->index)
        return;
    freenect_context *library = start_library(unit, FREENECT_DEVICE_CAMERA | FREENECT_DEVICE_AUDIO);
    freenect_device *device;
    freenect_open_device(library, &device, unit->index);
    freenect_shutdown(library);
}
