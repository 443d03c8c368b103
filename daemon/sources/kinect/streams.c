#include "sources/kinect/streams.h"

#include <libfreenect.h>
#include <libfreenect_registration.h>
#include <string.h>

#include "base/memory.h"
#include "formats/images/bayer.h"
#include "sources/kinect/decode.h"

enum { PUMP_WAIT_US = 50000 };

/* Images arrive in transfers of 2 ms. These first ones only set the clock, to a third of that. */
enum { WARM_UP_IMAGES = 5 };

struct kinect_streams {
    freenect_context *library;
    freenect_device *device;
    freenect_reg_pad_info padding;
    struct registration *registration;
    struct kinect_assembly *assembly;
    struct kinect_timing timing;
    struct kinect_receiver receiver;
};

static struct kinect_assembly *assembly_of(void *kinect)
{
    return ((struct kinect_streams *)kinect)->assembly;
}

static void on_depth_packet(void *image, void *payload, int number, int bytes, void *kinect)
{
    (void)image;
    kinect_assembly_add_packet(assembly_of(kinect), KINECT_DEPTH, number, payload, bytes);
}

static void on_colour_packet(void *image, void *payload, int number, int bytes, void *kinect)
{
    (void)image;
    kinect_assembly_add_packet(assembly_of(kinect), KINECT_COLOUR, number, payload, bytes);
}

static void on_depth(freenect_device *device, void *pixels, uint32_t ticks)
{
    (void)pixels;
    kinect_assembly_end_image(assembly_of(freenect_get_user(device)), KINECT_DEPTH, ticks, host_time_now());
}

static void on_colour(freenect_device *device, void *pixels, uint32_t ticks)
{
    (void)pixels;
    kinect_assembly_end_image(assembly_of(freenect_get_user(device)), KINECT_COLOUR, ticks, host_time_now());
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

/* False if the camera did not give its calibration, which libfreenect ignores. */
static bool read_registration(struct kinect_streams *kinect)
{
    freenect_registration given = freenect_copy_registration(kinect->device);
    kinect->padding = given.reg_pad_info;
    if (memcmp(&given.reg_info, &(freenect_reg_info){0}, sizeof given.reg_info) != 0)
        kinect->registration = registration_create(
            &(struct registration_tables){given.raw_to_mm_shift, given.depth_to_rgb_shift,
                                          given.registration_table, given.reg_pad_info.start_lines});
    freenect_destroy_registration(&given);
    return kinect->registration != NULL;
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
    if (result < 0 || !read_registration(kinect)) {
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
    kinect->assembly = kinect_assembly_create();
    freenect_start_depth(device);
    freenect_start_video(device);
    return kinect;
}

/* A camera that sends no colour at all is at fault, and gives no frames. */
static bool is_warm(const struct kinect_streams *kinect)
{
    return kinect->timing.count > WARM_UP_IMAGES &&
           kinect_assembly_count(kinect->assembly, KINECT_COLOUR).packets > 0;
}

static void hand_on(struct kinect_streams *kinect, const struct kinect_pair *pair)
{
    struct kinect_moment moment = kinect_timing_place(&kinect->timing, pair->ticks, pair->arrival);
    if (!is_warm(kinect))
        return;
    struct frame *frame = frame_pool_take(kinect->receiver.pool, &kinect->receiver.camera);
    kinect_decode_depth(kinect->registration, pair->depth, frame->depth_mm);
    frame->has_colour = pair->colour != NULL;
    if (pair->colour)
        bayer_to_rgb(
            &(struct bayer_mosaic){pair->colour, KINECT_WIDTH, KINECT_HEIGHT, KINECT_WIDTH, BAYER_GRBG},
            frame->rgb);
    kinect->receiver.receive(kinect->receiver.context, frame, moment, pair->damaged);
}

bool kinect_streams_pump(struct kinect_streams *kinect)
{
    int result = freenect_process_events_timeout(kinect->library, &(struct timeval){.tv_usec = PUMP_WAIT_US});
    for (struct kinect_pair pair; kinect_assembly_take(kinect->assembly, &pair);)
        hand_on(kinect, &pair);
    return result >= 0 || result == LIBUSB_ERROR_INTERRUPTED;
}

struct kinect_stream_facts kinect_streams_facts(const struct kinect_streams *kinect)
{
    return (struct kinect_stream_facts){{kinect_assembly_count(kinect->assembly, KINECT_DEPTH),
                                         kinect_assembly_count(kinect->assembly, KINECT_COLOUR)},
                                        kinect->padding.start_lines,
                                        kinect->padding.end_lines,
                                        kinect->padding.cropping_lines};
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
    free(kinect->assembly);
    free(kinect);
}
