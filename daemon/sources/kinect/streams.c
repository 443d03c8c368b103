#include "sources/kinect/streams.h"

#include <libfreenect.h>
#include <libfreenect_registration.h>
#include <string.h>

#include "base/memory.h"
#include "sources/kinect/decode.h"

enum { PUMP_WAIT_US = 50000, BROKEN = -1 };

/* The streams are not in step: the nearest image of the other one is up to half a period away. */
enum { PAIRING_TICKS = KINECT_TICKS_PER_FRAME / 2 + KINECT_TICKS_PER_S / 1000 };

/* Callbacks also run inside calls to the motor, and their pairs wait for the next pump. These last while a
 * mute motor lets its time run out. */
enum { MOST_WAITING_PAIRS = 16 };

static const struct {
    int packet_bytes, image_bytes;
} wire[KINECT_STREAM_COUNT] = {
    [KINECT_DEPTH] = {1748, KINECT_PACKED_DEPTH_BYTES}, [KINECT_COLOUR] = {1908, KINECT_PIXELS}};

struct stream {
    struct kinect_stream_counts counts;
    uint8_t *arriving;
    int received_bytes; /* of `arriving`, with no gap from its start; or BROKEN */
    uint8_t *whole;     /* the newest such image, taken at `ticks` */
    uint32_t ticks;
    bool wants_partner;
};

struct pair {
    uint8_t *images[KINECT_STREAM_COUNT];
    uint32_t ticks;
    struct host_time arrival;
};

struct kinect_streams {
    freenect_context *library;
    freenect_device *device;
    struct registration *registration;
    struct kinect_receiver receiver;
    struct stream streams[KINECT_STREAM_COUNT];
    struct pair pairs[MOST_WAITING_PAIRS];
    int pair_count;
    uint8_t *images; /* one block, of which all the images above are parts */
};

static void allocate_images(struct kinect_streams *kinect)
{
    const size_t each_bytes = KINECT_PACKED_DEPTH_BYTES;
    uint8_t *next = kinect->images =
        NEW(uint8_t, (2 + MOST_WAITING_PAIRS) * KINECT_STREAM_COUNT * each_bytes);
    for (int kind = 0; kind < KINECT_STREAM_COUNT; kind++) {
        kinect->streams[kind].arriving = next;
        kinect->streams[kind].whole = next + each_bytes;
        next += 2 * each_bytes;
        for (int i = 0; i < MOST_WAITING_PAIRS; i++, next += each_bytes)
            kinect->pairs[i].images[kind] = next;
    }
}

static void swap_images(uint8_t **a, uint8_t **b)
{
    uint8_t *kept = *a;
    *a = *b;
    *b = kept;
}

/* libfreenect passes off an image with a few packets missing as whole. Only counting them shows it. */
static void take_packet(struct kinect_streams *kinect, enum kinect_stream kind, const void *payload,
                        int number, int bytes)
{
    struct stream *stream = &kinect->streams[kind];
    int offset = number * wire[kind].packet_bytes;
    stream->counts.packets++;
    stream->received_bytes = number == 0 || stream->received_bytes == offset ? offset + bytes : BROKEN;
    memcpy(stream->arriving + offset, payload, (size_t)bytes);
}

static void pair_images(struct kinect_streams *kinect)
{
    const struct stream *depth = &kinect->streams[KINECT_DEPTH], *colour = &kinect->streams[KINECT_COLOUR];
    if (!depth->wants_partner || !colour->wants_partner || kinect->pair_count == MOST_WAITING_PAIRS ||
        llabs(kinect_ticks_between(depth->ticks, colour->ticks)) > PAIRING_TICKS)
        return;
    struct pair *pair = &kinect->pairs[kinect->pair_count++];
    pair->ticks = depth->ticks;
    pair->arrival = host_time_now();
    for (int kind = 0; kind < KINECT_STREAM_COUNT; kind++) {
        swap_images(&pair->images[kind], &kinect->streams[kind].whole);
        kinect->streams[kind].wants_partner = false;
    }
}

/* An image that finds no partner gives way to the next of its stream. */
static void take_image(struct kinect_streams *kinect, enum kinect_stream kind, uint32_t ticks)
{
    struct stream *stream = &kinect->streams[kind];
    if (stream->received_bytes != wire[kind].image_bytes)
        return;
    swap_images(&stream->whole, &stream->arriving);
    stream->received_bytes = BROKEN;
    stream->ticks = ticks;
    stream->wants_partner = true;
    stream->counts.whole_images++;
    pair_images(kinect);
}

static void on_depth_packet(void *image, void *payload, int number, int bytes, void *kinect)
{
    (void)image;
    take_packet(kinect, KINECT_DEPTH, payload, number, bytes);
}

static void on_colour_packet(void *image, void *payload, int number, int bytes, void *kinect)
{
    (void)image;
    take_packet(kinect, KINECT_COLOUR, payload, number, bytes);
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
static freenect_context *start_library(const struct kinect_unit *unit)
{
    freenect_context *library;
    if (freenect_init(&library, unit->usb) < 0)
        abort(); /* given a libusb context, it fails only for lack of memory */
    freenect_set_log_level(library, FREENECT_LOG_FATAL);
    freenect_select_subdevices(library, FREENECT_DEVICE_CAMERA);
    return library;
}

/* NULL if the camera did not give its calibration, which libfreenect ignores. */
static struct registration *read_registration(freenect_device *device)
{
    freenect_registration given = freenect_copy_registration(device);
    struct registration *registration = NULL;
    if (memcmp(&given.reg_info, &(freenect_reg_info){0}, sizeof given.reg_info) != 0)
        registration = registration_create(&(struct registration_tables){
            given.raw_to_mm_shift, given.depth_to_rgb_shift, given.registration_table});
    freenect_destroy_registration(&given);
    return registration;
}

static bool open_camera(struct kinect_streams *kinect, const struct kinect_unit *unit,
                        struct kinect_diagnosis *diagnosis)
{
    int result = freenect_open_device(kinect->library, &kinect->device, unit->index);
    /* If a Kinect came or went since the survey, the index may have named another one. */
    if (!kinect->device || kinect_unit_find_part(unit, KINECT_CAMERA, NULL) != unit->index) {
        kinect_diagnose(diagnosis, KINECT_FAILED, "libfreenect cannot open the Kinect at %s", unit->place);
        return false;
    }
    kinect->registration = result < 0 ? NULL : read_registration(kinect->device);
    if (!kinect->registration) {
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
    struct kinect_streams *kinect = NEW(struct kinect_streams, 1);
    kinect->receiver = *receiver;
    kinect->library = start_library(unit);
    if (!open_camera(kinect, unit, diagnosis)) {
        kinect_streams_stop(kinect);
        return NULL;
    }
    freenect_device *device = kinect->device;
    freenect_set_video_mode(device,
                            freenect_find_video_mode(FREENECT_RESOLUTION_MEDIUM, FREENECT_VIDEO_BAYER));
    freenect_set_depth_mode(
        device, freenect_find_depth_mode(FREENECT_RESOLUTION_MEDIUM, FREENECT_DEPTH_11BIT_PACKED));
    freenect_set_user(device, kinect);
    freenect_set_depth_chunk_callback(device, on_depth_packet);
    freenect_set_video_chunk_callback(device, on_colour_packet);
    freenect_set_depth_callback(device, on_depth);
    freenect_set_video_callback(device, on_colour);
    allocate_images(kinect);
    freenect_start_depth(device);
    freenect_start_video(device);
    return kinect;
}

bool kinect_streams_pump(struct kinect_streams *kinect)
{
    int result = freenect_process_events_timeout(kinect->library, &(struct timeval){.tv_usec = PUMP_WAIT_US});
    for (const struct pair *pair = kinect->pairs; pair < kinect->pairs + kinect->pair_count; pair++) {
        struct frame *frame = frame_pool_take(kinect->receiver.pool, &kinect->receiver.camera);
        kinect_decode_depth(kinect->registration, pair->images[KINECT_DEPTH], frame->depth_mm);
        kinect_decode_colour(pair->images[KINECT_COLOUR], frame->rgb);
        frame->has_colour = true;
        kinect->receiver.receive(kinect->receiver.context, frame, pair->ticks, pair->arrival);
    }
    kinect->pair_count = 0;
    return result >= 0 || result == LIBUSB_ERROR_INTERRUPTED;
}

struct kinect_stream_counts kinect_streams_count(const struct kinect_streams *kinect,
                                                 enum kinect_stream stream)
{
    return kinect->streams[stream].counts;
}

void kinect_streams_stop(struct kinect_streams *kinect)
{
    /* Closing alone would stop only one of the streams, and leak the other. */
    if (kinect->device) {
        freenect_stop_depth(kinect->device);
        freenect_stop_video(kinect->device);
    }
    freenect_shutdown(kinect->library);
    free(kinect->registration);
    free(kinect->images);
    free(kinect);
}
