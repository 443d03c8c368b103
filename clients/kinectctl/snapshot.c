#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "clients/kinectctl/commands.h"
#include "protocol/image_codec.h"

enum { JPEG_QUALITY = 95 };

static bool ends_in(const char *path, const char *extension)
{
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, extension) == 0;
}

static int encode(const struct call *call, const struct kinectd_frame *frame, struct image_file *file,
                  struct error *error)
{
    const char *const *options = call->invocation->options;
    struct image_shape shape = {frame->capture.camera.width, frame->capture.camera.height, IMAGE_RGB8};
    if (options[OPTION_DEPTH] || options[OPTION_FILLED]) {
        const uint16_t *depth_mm = options[OPTION_FILLED] ? frame->filled_mm : frame->depth_mm;
        shape.format = IMAGE_GREY16;
        return depth_mm ? image_encode_png(shape, depth_mm, file, error)
                        : FAIL(error, ENOTSUP, "the daemon sent no inpainted depth");
    }
    if (!frame->rgb)
        return FAIL(error, ENOTSUP, "the source has no colour; try --depth");
    return ends_in(call->operands[0], ".png")
               ? image_encode_png(shape, frame->rgb, file, error)
               : image_encode_jpeg(shape, frame->rgb, JPEG_QUALITY, file, error);
}

static int save(const char *path, bool overwrite, const struct image_file *image, struct error *error)
{
    FILE *file = fopen(path, overwrite ? "we" : "wxe");
    if (!file && errno == EEXIST)
        return FAIL(error, EEXIST, "%s exists; --overwrite replaces it", path);
    if (!file)
        return FAIL(error, EIO, "cannot create %s: %m", path);
    bool written = fwrite(image->bytes, 1, image->size, file) == image->size;
    return fclose(file) == 0 && written ? 0 : FAIL(error, EIO, "cannot write %s: %m", path);
}

int run_snapshot(const struct call *call, struct error *error)
{
    const char *const *options = call->invocation->options, *path = call->operands[0];
    bool is_depth = options[OPTION_DEPTH] || options[OPTION_FILLED];
    if (options[OPTION_DEPTH] && options[OPTION_FILLED])
        return FAIL(error, MISUSE, "give --depth or --filled, not both");
    if (!ends_in(path, ".png") && (is_depth || !(ends_in(path, ".jpg") || ends_in(path, ".jpeg"))))
        return FAIL(error, MISUSE, "the name %s must end in %s", path, is_depth ? ".png" : ".png or .jpg");

    struct kinectd_frames *frames;
    const struct kinectd_frame *frame = NULL;
    struct image_file image = {0};
    int result = kinectd_frames_open(call->invocation->daemons,
                                     options[OPTION_FILLED] ? KINECTD_FRAMES_FILLED : 0, &frames);
    if (result == 0)
        result = kinectd_frames_receive(frames, call->invocation->timeout_ms, &frame);
    if (result == -ETIMEDOUT)
        error_write(error, "no frame came within %g s; `kinectctl status` says why",
                    1e-3 * call->invocation->timeout_ms);
    if (result == 0)
        result = encode(call, frame, &image, error);
    if (result == 0)
        result = save(path, options[OPTION_OVERWRITE], &image, error);
    free(image.bytes);
    kinectd_frames_close(frames);
    return result;
}
