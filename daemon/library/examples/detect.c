/* detect MODELS <FRAMES: a frame is 640x480 of 16-bit depth in millimetres, and then of RGB. */
#include <kinectd_vision.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    static uint8_t depth_mm[480][640][2], rgb[480][640][3];
    struct kinectd_camera camera = {640, 480, 525, 525, 319.5, 239.5};
    struct kinectd_image image = {.intrinsics = camera, .depth_mm = {.data = depth_mm}, .rgb = {.data = rgb}};
    struct kinectd_vision *vision;
    struct kinectd_result found;
    int failed = kinectd_vision_create(NULL, &vision) || (argc > 1 && kinectd_vision_add(vision, argv[1]));
    while (!failed && fread(depth_mm, sizeof depth_mm, 1, stdin) && fread(rgb, sizeof rgb, 1, stdin)) {
        failed = kinectd_vision_detect(vision, &image, &found);
        for (const struct kinectd_detection *it = found.detections; it < found.detections + found.count; it++)
            printf("%s, score %.4f, %.3f m ahead\n", it->label, it->score, it->box3d.center[2]);
    }
    kinectd_vision_destroy(vision);
    return failed && fprintf(stderr, "%s\n", kinectd_vision_error());
}
