/* Folders laid out as the TUM RGB-D benchmark's: depth.txt and rgb.txt list a time and an image on each line.
 * Depth is registered, at 5000 units a metre. They hold no calibration; a Kinect's usual one is assumed.
 * groundtruth.txt, if it is there, has the colour camera's path. */
#include <errno.h>

#include "base/log.h"
#include "formats/folders/listed_reader.h"
#include "formats/folders/timed_list.h"
#include "formats/folders/trajectory.h"
#include "formats/images/frame_parts.h"
#include "formats/timeline.h"

static const double MM_PER_UNIT = 0.2;

/* A Kinect sees nothing nearer than 0.4 m, and few other cameras see much within half of that. */
enum { KINECT_BLIND_MM = 350, ANY_BLIND_MM = 200, UNIT_SAMPLES = 4 };
static const float NEAR_SHARE = 0.05F;

struct tum_folder {
    struct camera intrinsics;
    bool assumes_kinect;
    double mm_per_unit;
    struct timed_list depth, colour;
    struct pose_history path;
};

struct tum_listing {
    const char *folder;
    struct timed_list *list;
};

static int add_line(void *context, char *line, bool is_unfinished, struct error *error)
{
    const struct tum_listing *listing = context;
    char *name = line;
    int64_t stamp_ns;
    size_t gap = text_take_seconds(&name, &stamp_ns) ? strspn(name, " \t") : 0;
    if (gap > 0)
        timed_list_add(listing->list, stamp_ns, listing->folder, name + gap);
    else if (!is_unfinished || listing->list->count == 0)
        return FAIL(error, EINVAL, "'%.60s' is not a time in seconds, a blank and an image's name", line);
    return 0;
}

/* A list that is absent stays empty. */
static int read_list(const char *folder, const char *name, struct timed_list *list, struct error *error)
{
    char *path = folder_find(folder, name);
    int status = path ? text_lines_read(path, add_line, &(struct tum_listing){folder, list}, error) : 0;
    free(path);
    return status;
}

static int64_t stamp_ns(const void *tum, int index)
{
    return timed_list_at(&((const struct tum_folder *)tum)->depth, index)->stamp_ns;
}

static int read_frame(void *context, int index, struct frame_pool *pool, struct frame **frame,
                      struct error *error)
{
    const struct tum_folder *tum = context;
    const struct timed_file *depth = timed_list_at(&tum->depth, index);
    int status = frame_from_depth_file(depth->path, tum->intrinsics, tum->mm_per_unit, pool, frame, error);
    if (status == 0 && tum->assumes_kinect &&
        camera_pixels(&(*frame)->camera) != camera_pixels(&CAMERA_KINECT)) {
        frame_release(frame);
        status = -EDOM;
    }
    if (status == -EDOM && tum->assumes_kinect)
        return FAIL(error, EINVAL, "%s has not a Kinect's 640x480 pixels; give --intrinsics FX,FY,CX,CY",
                    depth->path);
    if (status < 0)
        return -EBADMSG;
    (*frame)->number = index;
    (*frame)->stamp_ns = depth->stamp_ns;
    (*frame)->has_pose = depth->stamp_ns != 0 && pose_history_at(&tum->path, depth->stamp_ns, PAIRING_NS,
                                                                 &(*frame)->camera_to_world) == POSE_FOUND;
    const char *colour_path = timed_list_nearest(&tum->colour, depth->stamp_ns, PAIRING_NS);
    if (!colour_path || frame_read_colour_file(*frame, colour_path, error) == 0)
        return 0;
    frame_release(frame);
    return -EBADMSG;
}

static void close_folder(void *context)
{
    struct tum_folder *tum = context;
    timed_list_clear(&tum->depth);
    timed_list_clear(&tum->colour);
    free(tum->path.samples.bytes);
    free(tum);
}

/* People save their own frames in this layout, and leave them in millimetres. */
static double find_unit(const struct tum_folder *tum, const char *path)
{
    struct frame_pool *pool = frame_pool_create();
    int near = UINT16_MAX;
    for (int i = 0, count = min_int(tum->depth.count, UNIT_SAMPLES); i < count; i++) {
        struct frame *frame;
        const char *file = timed_list_at(&tum->depth, tum->depth.count / count * i)->path;
        if (frame_from_depth_file(file, tum->intrinsics, 1, pool, &frame, &(struct error){""}) < 0)
            continue;
        int value = depth_quantile(frame->depth_mm, camera_pixels(&frame->camera), NEAR_SHARE);
        near = value == NO_DEPTH ? near : min_int(near, value);
        frame_release(&frame);
    }
    frame_pool_destroy(pool);
    if (near * MM_PER_UNIT >= (tum->assumes_kinect ? KINECT_BLIND_MM : ANY_BLIND_MM))
        return MM_PER_UNIT;
    log_line(
        LOG_WARNING,
        "%s: at TUM's 5000 steps a metre its depth would begin at %.2f m, nearer than the camera can see, "
        "so it is read as millimetres; --depth-scale MM gives the millimetres of one step",
        path, near * MM_PER_UNIT / MM_PER_M);
    return 1;
}

/* The frames are worth playing without it. */
static void read_path(struct tum_folder *tum, const char *folder)
{
    char *path = folder_find(folder, "groundtruth.txt");
    struct error error;
    if (path && trajectory_read(path, &tum->path, &error) < 0)
        log_line(LOG_WARNING, "playing without camera poses: %s", error.text);
    free(path);
}

int tum_reader_open(const char *path, const struct reader_options *options, struct frame_reader **reader,
                    struct error *error)
{
    struct tum_folder *tum = NEW(struct tum_folder, 1);
    tum->intrinsics = camera_overridden(CAMERA_KINECT, &options->intrinsics);
    tum->assumes_kinect = options->intrinsics.fx == 0;
    int status = read_list(path, "depth.txt", &tum->depth, error);
    if (status == 0 && reader_wants_colour(options))
        status = read_list(path, "rgb.txt", &tum->colour, error);
    if (status == 0 && tum->depth.count == 0)
        status = FAIL(error, EINVAL, "%s/depth.txt lists no images", path);
    if (status < 0) {
        close_folder(tum);
        return status;
    }
    timed_list_sort(&tum->colour);
    tum->mm_per_unit = options->depth_scale_mm != 0 ? options->depth_scale_mm : find_unit(tum, path);
    read_path(tum, path);
    *reader = listed_reader_create(
        &(struct frame_list){"TUM RGB-D folder", tum, tum->depth.count, stamp_ns, read_frame, close_folder});
    (*reader)->needs_checks = true;
    (*reader)->world_z_is_up = tum->path.samples.size > 0;
    return 0;
}
