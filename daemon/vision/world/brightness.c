#include "vision/world/brightness.h"

#include "vision/sensor/thinning.h"

enum { SAMPLES_ACROSS = 4 /* of a block */, LEAST_SIDE_PX = 4 };

#define FOCAL_PX 70.0F
#define LEAST_SLOPE                                                                                          \
    6.0F /* levels a pixel: above the noise of a block's mean, and the shading of a plain wall */

bool brightness_measure(const struct frame *frame, struct brightness *image)
{
    int step = thinning_step(&frame->camera, FOCAL_PX, BRIGHTNESS_MOST_PIXELS);
    if (!frame->has_colour || min_int(frame->camera.width, frame->camera.height) < LEAST_SIDE_PX * step)
        return false;
    image->camera = thinning_camera(&frame->camera, step);
    size_t stride = 3 * (size_t)frame->camera.width, offsets[SAMPLES_ACROSS];
    for (int i = 0; i < SAMPLES_ACROSS; i++)
        offsets[i] = (2 * i + 1) * step / (2 * SAMPLES_ACROSS);
    uint8_t *out = image->pixels;
    for (int y = 0; y < image->camera.height; y++)
        for (int x = 0; x < image->camera.width; x++) {
            /* Green stands for brightness: it is the channel that the sensor measures at most pixels. */
            const uint8_t *green = frame->rgb + step * (y * stride + 3 * (size_t)x) + 1;
            int sum = 0;
            for (int row = 0; row < SAMPLES_ACROSS; row++)
                for (int column = 0; column < SAMPLES_ACROSS; column++)
                    sum += green[offsets[row] * stride + 3 * offsets[column]];
            *out++ = sum / (SAMPLES_ACROSS * SAMPLES_ACROSS);
        }
    return true;
}

static float interpolate(const struct brightness *image, float x, float y)
{
    int width = image->camera.width, height = image->camera.height;
    x = clamp_float(x, 0, (float)width - 1);
    y = clamp_float(y, 0, (float)height - 1);
    int left = min_int((int)x, width - 2), top = min_int((int)y, height - 2);
    const uint8_t *pixel = &image->pixels[top * width + left];
    float right_share = x - (float)left;
    float upper = pixel[0] + right_share * (float)(pixel[1] - pixel[0]),
          lower = pixel[width] + right_share * (float)(pixel[width + 1] - pixel[width]);
    return upper + (y - (float)top) * (lower - upper);
}

float brightness_at(const struct brightness *image, struct vec3 point)
{
    struct vec3 pixel = camera_project(&image->camera, point);
    return interpolate(image, pixel.x, pixel.y);
}

struct vec3 brightness_gradient(const struct brightness *image, struct vec3 point)
{
    struct vec3 pixel = camera_project(&image->camera, point);
    float across = interpolate(image, pixel.x + 0.5F, pixel.y) - interpolate(image, pixel.x - 0.5F, pixel.y),
          down = interpolate(image, pixel.x, pixel.y + 0.5F) - interpolate(image, pixel.x, pixel.y - 0.5F);
    if (square(across) + square(down) < square(LEAST_SLOPE))
        return vec3(0, 0, 0);
    float x = across * image->camera.fx / point.z, y = down * image->camera.fy / point.z;
    return vec3(x, y, -(x * point.x + y * point.y) / point.z);
}
