#include "formats/images/frame_parts.h"

#include <errno.h>
#include <string.h>

#include "base/files.h"
#include "base/memory.h"

static const float UNIT_TOLERANCE = 1e-6F;

char *folder_find(const char *folder, const char *name)
{
    struct folder_listing listing = {0};
    folder_list(folder, name, &listing, &(struct error){""});
    char *path = NULL;
    for (int i = 0; i < listing.count && !path; i++)
        if (name[0] == '.' || strlen(listing.names[i]) == strlen(name))
            path = memory_format("%s/%s", folder, listing.names[i]);
    folder_listing_clear(&listing);
    return path;
}

struct camera camera_overridden(struct camera stored, const struct camera *override)
{
    if (!override || override->fx == 0)
        return stored;
    return (struct camera){stored.width, stored.height, override->fx,
                           override->fy, override->cx,  override->cy};
}

static int decode_depth(const char *bytes, size_t size, struct camera camera, struct frame_pool *pool,
                        struct frame **frame, struct error *error)
{
    struct image_shape shape;
    int status = image_measure(bytes, size, &shape, error);
    if (status < 0)
        return status;
    camera.width = shape.width;
    camera.height = shape.height;
    if (camera_check(&camera, error) < 0)
        return -EDOM;
    *frame = frame_pool_take(pool, &camera);
    shape.format = IMAGE_GREY16;
    status = image_decode(bytes, size, shape, (*frame)->depth_mm, error);
    if (status < 0)
        frame_release(frame);
    return status;
}

int frame_from_depth_file(const char *path, struct camera intrinsics, double mm_per_unit,
                          struct frame_pool *pool, struct frame **frame, struct error *error)
{
    char *bytes;
    size_t size;
    int status = file_read(path, IMAGE_MAX_FILE_BYTES, &bytes, &size, error);
    if (status < 0)
        return status;
    status = decode_depth(bytes, size, intrinsics, pool, frame, error);
    free(bytes);
    if (status < 0) {
        error_prefix(error, "%s", path);
        return status;
    }
    uint16_t *depth = (*frame)->depth_mm;
    if (mm_per_unit != 1)
        for (size_t i = 0, count = camera_pixels(&(*frame)->camera); i < count; i++)
            depth[i] = depth_from_mm((float)(depth[i] * mm_per_unit));
    return 0;
}

int image_read_file(const char *path, struct image_shape shape, void *pixels, struct error *error)
{
    char *bytes;
    size_t size;
    int status = file_read(path, IMAGE_MAX_FILE_BYTES, &bytes, &size, error);
    if (status < 0)
        return status;
    status = image_decode(bytes, size, shape, pixels, error);
    free(bytes);
    if (status < 0)
        error_prefix(error, "%s", path);
    return status;
}

int frame_read_colour_file(struct frame *frame, const char *path, struct error *error)
{
    struct image_shape shape = {frame->camera.width, frame->camera.height, IMAGE_RGB8};
    int status = image_read_file(path, shape, frame->rgb, error);
    frame->has_colour = status == 0;
    return status;
}

void frame_set_up(struct frame *frame, struct vec3 up)
{
    float length = vec3_length(up);
    frame->has_up = isnormal(length);
    if (frame->has_up)
        frame->up = fabsf(length - 1) < UNIT_TOLERANCE ? up : vec3_unit(up);
}
