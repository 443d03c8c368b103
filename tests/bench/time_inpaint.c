/* time_inpaint WIDTH HEIGHT REACH <RAW >RAW: inpaints raw 16-bit frames for bench_inpaint.py, and prints the
 * milliseconds that each took on standard error. */
#include <stdio.h>

#include "base/clock.h"
#include "base/memory.h"
#include "vision/sensor/inpaint.h"

int main(int argc, char **argv)
{
    if (argc != 4)
        return EXIT_FAILURE;
    int width = (int)strtol(argv[1], NULL, 10), height = (int)strtol(argv[2], NULL, 10);
    int reach_px = (int)strtol(argv[3], NULL, 10);
    struct camera camera = {
        .width = width, .height = height, .fx = CAMERA_KINECT.fx * width / CAMERA_KINECT.width};
    size_t pixels = camera_pixels(&camera);
    uint16_t *depth_mm = NEW(uint16_t, pixels), *filled_mm = NEW(uint16_t, pixels);
    struct inpainter *inpainter = inpainter_create(cpu_best_level());
    while (fread(depth_mm, sizeof *depth_mm, pixels, stdin) == pixels) {
        int64_t mark_ns = clock_steady_ns();
        inpainter_fill(inpainter, &camera, &SENSOR_KINECT, depth_mm, reach_px, filled_mm);
        fprintf(stderr, "%f\n", clock_lap_ms(&mark_ns));
        fwrite(filled_mm, sizeof *filled_mm, pixels, stdout);
    }
    inpainter_destroy(inpainter);
    free(depth_mm);
    free(filled_mm);
    return EXIT_SUCCESS;
}
