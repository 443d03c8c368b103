/* What libfreenect's fakenect-record writes: INDEX.txt lists files named KIND-SECONDS-TICKS.SUFFIX, which
 * hold raw disparities (d), colour (r) or the accelerometer's state (a). Newer versions add the calibration
 * as device.json. */
#include <errno.h>

#include "base/files.h"
#include "base/log.h"
#include "formats/folders/disparity.h"
#include "formats/folders/listed_reader.h"
#include "formats/folders/timed_list.h"
#include "formats/images/frame_parts.h"
#include "formats/timeline.h"

#define DEPTH_HEADER "P5 640 480 65535\n"
#define COLOUR_HEADER "P6 640 480 255\n"

enum { TICKS_PER_S = 60000000, COUNTS_PER_G = 819, STATE_BYTES = 12 };

static const float REST_TOLERANCE_G = 0.2F;

struct fakenect_dump {
    struct timed_list depth, colour, states;
    struct disparity_model *model;
    bool is_registered;
    struct camera camera;

    /* While the index is read. */
    const char *folder;
    int64_t host_ns, stamp_ns;
    uint32_t ticks;
};

/* The host's times carry the disk's delays. The Kinect's clock is even, but wraps and may begin again. */
static int64_t place_in_time(struct fakenect_dump *dump, int64_t host_ns, uint32_t ticks)
{
    int64_t device_step_ns = (int32_t)(ticks - dump->ticks) * NS_PER_S / TICKS_PER_S;
    bool agrees = dump->stamp_ns > NS_PER_S && llabs(host_ns - dump->host_ns - device_step_ns) < NS_PER_S;
    dump->stamp_ns =
        agrees && dump->stamp_ns + device_step_ns > 0 ? dump->stamp_ns + device_step_ns : host_ns;
    dump->host_ns = host_ns;
    dump->ticks = ticks;
    return dump->stamp_ns;
}

static int add_line(void *context, char *line, bool is_unfinished, struct error *error)
{
    struct fakenect_dump *dump = context;
    struct timed_list *list = line[0] == 'd' ? &dump->depth : line[0] == 'r' ? &dump->colour : &dump->states;
    char *at = line + 1;
    int64_t host_ns;
    if (strchr("dra", line[0]) && *at++ == '-' && text_take_seconds(&at, &host_ns) && *at++ == '-') {
        uint32_t ticks = strtoul(at, &at, 10);
        if (*at == '.') {
            timed_list_add(list, place_in_time(dump, host_ns, ticks), dump->folder, line);
            return 0;
        }
    }
    return is_unfinished
               ? 0
               : FAIL(error, EINVAL, "'%.60s' is not a name such as d-1300000000.500000-2002155.pgm", line);
}

/* A file of this header and so many more bytes, for the caller to free. NULL if it is anything else. */
static char *read_whole(const char *path, const char *header, size_t bytes, struct error *error)
{
    char *contents;
    size_t size, expected = strlen(header) + bytes;
    if (file_read(path, IMAGE_MAX_FILE_BYTES, &contents, &size, error) < 0)
        return NULL;
    if (size == expected && strncmp(contents, header, strlen(header)) == 0)
        return contents;
    error_write(error, size < expected ? "%s is cut short" : "%s is not a Kinect's image of 640x480 pixels",
                path);
    free(contents);
    return NULL;
}

/* The accelerometer's axes point left, up and forward. A unit without a motor reports zeros. */
static void read_up(const char *path, struct frame *frame)
{
    char *state = path ? read_whole(path, "", STATE_BYTES, &(struct error){""}) : NULL;
    int16_t counts[3] = {0};
    if (state)
        memcpy(counts, state, sizeof counts);
    free(state);
    struct vec3 up = vec3_scale(vec3(-counts[0], -counts[1], counts[2]), 1.0F / COUNTS_PER_G);
    if (fabsf(vec3_length(up) - 1) < REST_TOLERANCE_G)
        frame_set_up(frame, up);
}

static int read_frame(void *context, int index, struct frame_pool *pool, struct frame **frame,
                      struct error *error)
{
    const struct fakenect_dump *dump = context;
    const struct timed_file *file = timed_list_at(&dump->depth, index);
    const char *colour_path =
        dump->is_registered ? timed_list_nearest(&dump->colour, file->stamp_ns, PAIRING_NS) : NULL;
    size_t pixels = camera_pixels(&dump->camera);
    char *depth = read_whole(file->path, DEPTH_HEADER, pixels * IMAGE_GREY16, error);
    char *colour =
        depth && colour_path ? read_whole(colour_path, COLOUR_HEADER, pixels * IMAGE_RGB8, error) : NULL;
    if (!depth || (colour_path && !colour)) {
        free(depth);
        return -EBADMSG;
    }
    *frame = frame_pool_take(pool, &dump->camera);
    (*frame)->number = index;
    (*frame)->stamp_ns = file->stamp_ns;
    (dump->is_registered ? disparity_to_registered_depth
                         : disparity_to_depth)(dump->model, depth + strlen(DEPTH_HEADER), (*frame)->depth_mm);
    (*frame)->has_colour = colour != NULL;
    if (colour)
        memcpy((*frame)->rgb, colour + strlen(COLOUR_HEADER), pixels * IMAGE_RGB8);
    read_up(timed_list_nearest(&dump->states, file->stamp_ns, NS_PER_S), *frame);
    free(colour);
    free(depth);
    return 0;
}

static int64_t stamp_ns(const void *dump, int index)
{
    return timed_list_at(&((const struct fakenect_dump *)dump)->depth, index)->stamp_ns;
}

static void close_dump(void *context)
{
    struct fakenect_dump *dump = context;
    timed_list_clear(&dump->depth);
    timed_list_clear(&dump->colour);
    timed_list_clear(&dump->states);
    disparity_model_destroy(dump->model);
    free(dump);
}

static int calibrate(struct fakenect_dump *dump, const struct reader_options *options, struct error *error)
{
    char *path = folder_find(dump->folder, "device.json");
    bool is_calibrated = path != NULL, wants_colour = reader_wants_colour(options) && dump->colour.count > 0;
    int status = disparity_model_create(path, &dump->model, error);
    free(path);
    if (status < 0)
        return status;
    dump->is_registered = is_calibrated && wants_colour;
    dump->camera = camera_overridden(dump->is_registered ? CAMERA_KINECT : disparity_camera(dump->model),
                                     &options->intrinsics);
    status = camera_check(&dump->camera, error);
    if (status == 0 && wants_colour && !is_calibrated)
        log_line(LOG_WARNING,
                 "%s: playing depth alone: it is not registered to colour, and there is no device.json "
                 "to register it by (fakenect-record writes one since libfreenect 0.6)",
                 dump->folder);
    return status;
}

int fakenect_reader_open(const char *path, const struct reader_options *options, struct frame_reader **reader,
                         struct error *error)
{
    if (options->depth_scale_mm != 0)
        return FAIL(error, EINVAL, "%s holds raw disparities, to which --depth-scale cannot apply", path);
    struct fakenect_dump *dump = NEW(struct fakenect_dump, 1);
    dump->folder = path;
    char *index = folder_find(path, "INDEX.txt");
    int status = index ? text_lines_read(index, add_line, dump, error) : 0;
    free(index);
    if (status == 0)
        status = dump->depth.count > 0 ? calibrate(dump, options, error)
                                       : FAIL(error, EINVAL, "%s/INDEX.txt lists no depth images", path);
    if (status < 0) {
        close_dump(dump);
        return status;
    }
    timed_list_sort(&dump->colour);
    timed_list_sort(&dump->states);
    *reader = listed_reader_create(
        &(struct frame_list){"fakenect dump", dump, dump->depth.count, stamp_ns, read_frame, close_dump});
    return 0;
}
