/* Prints what a daemon finds, until it falls silent.
 *
 *     cc print_detections.c $(pkg-config --cflags --libs kinectd) -o print_detections
 *     ./print_detections [PUBLISH_ENDPOINT]
 */
#include <kinectd.h>
#include <stdio.h>

enum { SILENCE_MS = 5000 };

int main(int argc, char **argv)
{
    struct kinectd_address address = {.publish = argc > 1 ? argv[1] : NULL};
    struct kinectd_subscriber *subscriber;
    const struct kinectd_update *update;
    int result = kinectd_subscribe(&address, NULL, &subscriber);
    while (result == 0 && (result = kinectd_receive(subscriber, SILENCE_MS, &update)) == 0) {
        for (int i = 0; i < update->message.count; i++) {
            const struct kinectd_detection *found = &update->message.detections[i];
            const double *center = found->box3d.center;
            printf("%s %.2f at %.3f %.3f %.3f\n", found->label, found->score, center[0], center[1],
                   center[2]);
        }
        fflush(stdout);
    }
    fprintf(stderr, "%s\n", kinectd_error());
    kinectd_unsubscribe(subscriber);
    return 1;
}
