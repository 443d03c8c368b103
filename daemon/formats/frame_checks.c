#include "formats/frame_checks.h"

#include <errno.h>
#include <limits.h>

#include "base/log.h"
#include "base/memory.h"
#include "formats/images/frame_parts.h"
#include "formats/images/world_up.h"

#define SCALE_HINT "--depth-scale MM gives the millimetres of one step"
#define FINER_STEPS "(0.25 for an L515, 0.2 for TUM's files, 0.1 for a D405)"

/* No depth camera's scene is all nearer than the first, or all beyond the last. Indoors, the nearest
 * hundredth of the depth is within 2 m in some frame of nearly any recording. */
enum { IMPOSSIBLY_NEAR_MM = 70, UNLIKELY_NEAR_MM = 280, UNLIKELY_FAR_MM = 2000, IMPOSSIBLY_FAR_MM = 9000 };

enum { LEAST_PIXELS = 256 }; /* of a frame that can be judged */

static const float NEAREST_SHARE = 0.01F;
/* Calibrations put the centre within a few hundredths of a side from the middle. */
static const float MOST_CENTRE_OFFSET = 0.12F, SAME_SIZE_TOLERANCE = 0.06F;

struct samples {
    struct camera camera;
    int count;
    int nearest_mm, farthest_median_mm; /* 0 while no frame has depth */
    struct up_evidence up;
};

static void add_sample(struct samples *samples, const struct frame *frame)
{
    if (samples->count++ == 0)
        samples->camera = frame->camera;
    size_t pixels = camera_pixels(&frame->camera);
    int near_mm = depth_quantile(frame->depth_mm, pixels, NEAREST_SHARE);
    if (near_mm != NO_DEPTH && (samples->nearest_mm == 0 || near_mm < samples->nearest_mm))
        samples->nearest_mm = near_mm;
    samples->farthest_median_mm =
        max_int(samples->farthest_median_mm, depth_quantile(frame->depth_mm, pixels, 0.5F));
    if (frame->has_pose)
        up_evidence_add(&samples->up, frame, &frame->camera_to_world.rotation);
}

static bool has_usual_depth(const struct samples *samples)
{
    return samples->farthest_median_mm >= UNLIKELY_NEAR_MM && samples->nearest_mm <= UNLIKELY_FAR_MM;
}

/* The first frame is usually enough. What cannot be read is left for the replay to report. */
static void take_samples(struct frame_reader *reader, struct samples *samples)
{
    struct frame_pool *pool = frame_pool_create();
    int count = reader->frame_count < WORLD_UP_SAMPLES ? (int)reader->frame_count : WORLD_UP_SAMPLES;
    reader->is_quiet = true;
    for (int i = 0; i < count; i++) {
        if (has_usual_depth(samples) &&
            (!reader->world_z_is_up || up_evidence_finding(&samples->up) == UP_PLAIN))
            break;
        struct frame *frame = NULL;
        reader->functions->seek(reader, reader->duration_ns / max_int(count - 1, 1) * i);
        if (reader->functions->next(reader, pool, INT64_MAX, &frame, &(int64_t){0}, &(struct error){""}) == 0)
            add_sample(samples, frame);
        frame_release(&frame);
    }
    reader->is_quiet = false;
    reader->functions->seek(reader, 0);
    frame_pool_destroy(pool);
}

/* The message is in `error` already. */
static int complain(const char *path, bool is_certain, struct error *error)
{
    error_prefix(error, "%s", path);
    if (!is_certain)
        log_line(LOG_WARNING, "%s", error->text);
    return is_certain ? -EINVAL : 0;
}

static int check_depth(const struct samples *samples, const char *path, bool is_given, struct error *error)
{
    int near_mm = samples->nearest_mm, median_mm = samples->farthest_median_mm;
    if (has_usual_depth(samples))
        return 0;
    if (median_mm == NO_DEPTH)
        error_write(
            error, "none of the %d frames that were sampled has any depth; if its unit is wrong, " SCALE_HINT,
            samples->count);
    else if (median_mm < UNLIKELY_NEAR_MM)
        error_write(error, "its depth is only about %.3f m, so its unit seems wrong; " SCALE_HINT,
                    (float)median_mm / MM_PER_M);
    else
        error_write(error,
                    "nothing in its depth is nearer than %.1f m, so its unit may be wrong; " SCALE_HINT
                    " " FINER_STEPS,
                    (float)near_mm / MM_PER_M);
    bool is_impossible =
        median_mm != NO_DEPTH && (median_mm < IMPOSSIBLY_NEAR_MM || near_mm > IMPOSSIBLY_FAR_MM);
    return is_given && !is_impossible ? 0 : complain(path, is_impossible && !is_given, error);
}

static bool is_about(float value, float wanted)
{
    return fabsf(value - wanted) <= SAME_SIZE_TOLERANCE * wanted;
}

/* Replaces a size with the nearest that cameras usually have, if there is one near it. */
static bool round_to_usual_size(int size[2])
{
    static const int usual[][2] = {{160, 120},  {320, 180},  {320, 240},   {424, 240},  {512, 424},
                                   {640, 360},  {640, 480},  {640, 576},   {848, 480},  {960, 540},
                                   {1280, 720}, {1280, 960}, {1280, 1024}, {1920, 1080}};
    const int width = size[0], height = size[1];
    int least_gap = INT_MAX;
    for (size_t i = 0; i < COUNT_OF(usual); i++) {
        int gap = abs(width - usual[i][0]) + abs(height - usual[i][1]);
        if (is_about((float)width, (float)usual[i][0]) && is_about((float)height, (float)usual[i][1]) &&
            gap < least_gap) {
            least_gap = gap;
            memcpy(size, usual[i], sizeof usual[i]);
        }
    }
    return least_gap < INT_MAX;
}

/* The size of image whose middle the centre is. True if it has this image's shape, or if both sizes are usual
 * ones, which those of a crop seldom are. */
static bool find_calibrated_size(const struct camera *camera, int size[2])
{
    size[0] = round_int(2 * camera->cx + 1);
    size[1] = round_int(2 * camera->cy + 1);
    bool are_usual = round_to_usual_size(size) && round_to_usual_size((int[]){camera->width, camera->height});
    return are_usual || (min_int(size[0], size[1]) > 1 && is_about((float)size[0] / (float)camera->width,
                                                                   (float)size[1] / (float)camera->height));
}

static int check_intrinsics(const struct camera *camera, const char *path, bool is_given, struct error *error)
{
    float width = (float)camera->width, height = (float)camera->height;
    if (fabsf(camera->cx - (width - 1) / 2) <= MOST_CENTRE_OFFSET * width + 1 &&
        fabsf(camera->cy - (height - 1) / 2) <= MOST_CENTRE_OFFSET * height + 1)
        return 0;
    int size[2];
    if (!find_calibrated_size(camera, size)) {
        error_write(error,
                    "the intrinsics put the centre of its %dx%d images at (%g, %g); unless they were "
                    "cropped, give --intrinsics FX,FY,CX,CY",
                    camera->width, camera->height, camera->cx, camera->cy);
        return is_given ? 0 : complain(path, false, error);
    }
    float across = width / (float)size[0], down = height / (float)size[1];
    error_write(error,
                "its images are %dx%d, but the intrinsics are for %dx%d; if they were resized, give "
                "--intrinsics %g,%g,%g,%g, and if they were cropped, --intrinsics %g,%g,%g,%g",
                camera->width, camera->height, size[0], size[1], camera->fx * across, camera->fy * down,
                camera->cx * across + (across - 1) / 2, camera->cy * down + (down - 1) / 2, camera->fx,
                camera->fy, camera->cx, camera->cy);
    return complain(path, !is_given, error);
}

int frame_checks_run(struct frame_reader *reader, const char *path, const struct reader_options *options,
                     struct error *error)
{
    struct samples samples = {0};
    take_samples(reader, &samples);
    if (reader->world_z_is_up && up_evidence_finding(&samples.up) == UP_CONTRADICTED) {
        reader->world_z_is_up = false;
        log_line(LOG_WARNING, "%s: " WORLD_IS_NOT_UPRIGHT, path);
    }
    if (camera_pixels(&samples.camera) < LEAST_PIXELS)
        return 0;
    int status =
        reader->is_cropped ? 0 : check_intrinsics(&samples.camera, path, options->intrinsics.fx != 0, error);
    return status < 0 ? status : check_depth(&samples, path, options->depth_scale_mm != 0, error);
}
