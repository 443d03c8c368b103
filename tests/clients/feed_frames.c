/* feed_frames RUNTIME_DIR: feeds the C library's refusals, then one frame with a pose, and prints each
 * result. */
#include <kinectd.h>
#include <math.h>
#include <stdio.h>

enum { DEADLINE_MS = 60000 };

static void print(int result)
{
    puts(result < 0 ? kinectd_error() : "ok");
}

int main(int argc, char **argv)
{
    struct kinectd_feeder *feeder;
    int result =
        kinectd_feeder_open(&(struct kinectd_address){.runtime_dir = argv[argc - 1]}, "tiny", &feeder);
    print(result);
    if (result < 0)
        return 1;
    const uint16_t depth_mm[] = {1, 2, 3, 4, 5, 6};
    struct kinectd_frame frame = {.capture.camera = {3, 2, 0, 0, 1, 0.5}};
    print(kinectd_feed(feeder, &frame, DEADLINE_MS));
    frame.depth_mm = depth_mm;
    print(kinectd_feed(feeder, &frame, DEADLINE_MS));
    frame.capture.camera.fx = frame.capture.camera.fy = 3;
    frame.has_pose = true;
    frame.camera_to_world = (struct kinectd_pose){{NAN, 2, 3}, {0, 0, 0, 1}};
    print(kinectd_feed(feeder, &frame, DEADLINE_MS));
    frame.camera_to_world.position[0] = 1;
    print(kinectd_feed(feeder, &frame, DEADLINE_MS));
    print(kinectd_feed_fault(feeder, "the lens is cracked", DEADLINE_MS));
    kinectd_feeder_close(feeder);
    return 0;
}
