/* The C library's calls that need a daemon, for the system tests.
 *
 *     feed_frames RUNTIME_DIR         feeds wrong frames, then one with a pose, and prints each result
 *     feed_frames world RUNTIME_DIR   prints the world's frame and labels */
#include <kinectd.h>
#include <math.h>
#include <stdio.h>

enum { DEADLINE_MS = 60000 };

static void print(int result)
{
    puts(result < 0 ? kinectd_error() : "ok");
}

static int print_world(const struct kinectd_address *address)
{
    static struct kinectd_message world;
    int result = kinectd_world(address, DEADLINE_MS, &world);
    print(result);
    for (int i = 0; i < world.count; i++)
        printf("%s %s\n", world.world.frame_id, world.detections[i].label);
    return result < 0;
}

int main(int argc, char **argv)
{
    struct kinectd_address address = {.runtime_dir = argv[argc - 1]};
    if (argc > 2)
        return print_world(&address);
    struct kinectd_feeder *feeder;
    int result = kinectd_feeder_open(&address, "tiny", &feeder);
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
