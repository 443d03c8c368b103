#include "formats/images/frame_parts.h"

#include <errno.h>
#include <string.h>

#include "base/files.h"
#include "formats/images/depth_png.h"
#include "formats/images/tiff.h"
#include "protocol/text.h"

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

void depth_rescale(uint16_t *depth, size_t count, double mm_per_unit)
{
    for (size_t i = 0; mm_per_unit != 1 && i < count; i++)
        depth[i] = depth[i] == UINT16_MAX ? NO_DEPTH : depth_from_mm((float)(depth[i] * mm_per_unit));
}

int depth_quantile(const uint16_t *depth, size_t count, float share)
{
    uint32_t *histogram = NEW(uint32_t, UINT16_MAX + 1);
    for (size_t i = 0; i < count; i++)
        histogram[depth[i]]++;
    size_t measured = count - histogram[NO_DEPTH] - histogram[UINT16_MAX];
    int value = NO_DEPTH;
    for (size_t below = 0; below < measured && (float)below <= share * (float)measured;)
        below += histogram[++value];
    free(histogram);
    return value;
}

static int take_frame(struct image_shape shape, struct camera camera, struct frame_pool *pool,
                      struct frame **frame, struct error *error)
{
    camera.width = shape.width;
    camera.height = shape.height;
    if (camera_check(&camera, error) < 0)
        return -EDOM;
    *frame = frame_pool_take(pool, &camera);
    return 0;
}

static int frame_from_tiff(const char *path, struct camera intrinsics, double mm_per_unit,
                           struct frame_pool *pool, struct frame **frame, struct error *error)
{
    struct image_shape shape = {.format = IMAGE_GREY16};
    int status = tiff_measure(path, &shape, error);
    if (status < 0)
        return status;
    status = take_frame(shape, intrinsics, pool, frame, error);
    if (status < 0)
        error_prefix(error, "%s", path);
    return status < 0 ? status : tiff_read_depth(path, shape, mm_per_unit, (*frame)->depth_mm, error);
}

static int frame_from_png(const char *path, struct camera intrinsics, double mm_per_unit,
                          struct frame_pool *pool, struct frame **frame, struct error *error)
{
    char *bytes;
    size_t size;
    int status = file_read(path, IMAGE_MAX_FILE_BYTES, &bytes, &size, error);
    if (status < 0)
        return status;
    struct image_shape shape;
    status = image_measure(bytes, size, &shape, error);
    if (status == 0)
        status = take_frame(shape, intrinsics, pool, frame, error);
    if (status == 0)
        status = depth_png_decode((struct span){(const uint8_t *)bytes, size}, shape.width, shape.height,
                                  (*frame)->depth_mm, error);
    if (status == 0)
        depth_rescale((*frame)->depth_mm, camera_pixels(&(*frame)->camera), mm_per_unit);
    else
        error_prefix(error, "%s", path);
    free(bytes);
    return status;
}

int frame_from_depth_file(const char *path, struct camera intrinsics, double mm_per_unit,
                          struct frame_pool *pool, struct frame **frame, struct error *error)
{
    *frame = NULL;
    int status = (is_tiff_name(path) ? frame_from_tiff : frame_from_png)(path, intrinsics, mm_per_unit, pool,
                                                                         frame, error);
    if (status < 0)
        frame_release(frame);
    return status;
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

void frame_note_colour(struct frame *frame)
{
    const uint8_t *rgb = frame->rgb, *end = rgb + IMAGE_RGB8 * camera_pixels(&frame->camera);
    while (rgb < end && rgb[0] == rgb[1] && rgb[1] == rgb[2])
        rgb += IMAGE_RGB8;
    frame->has_colour = true;
    frame->is_grey = rgb == end;
}

void frame_copy_id(char id[FRAME_ID_BYTES], struct span name)
{
    memset(id, 0, FRAME_ID_BYTES);
    if (name.size > 0 && name.size < FRAME_ID_BYTES)
        text_make_printable(memcpy(id, name.bytes, name.size));
}

int frame_read_colour_file(struct frame *frame, const char *path, struct error *error)
{
    struct image_shape shape = {frame->camera.width, frame->camera.height, IMAGE_RGB8};
    int status = is_tiff_name(path) ? tiff_read_rgb(path, shape, frame->rgb, error)
                                    : image_read_file(path, shape, frame->rgb, error);
    if (status == 0)
        frame_note_colour(frame);
    return status;
}
