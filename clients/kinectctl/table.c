#include "clients/kinectctl/table.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "clients/kinectctl/terminal.h"
#include "protocol/message_codec.h"

enum { LABEL_COLUMNS = 20, DETECTOR_COLUMNS = 10, USUAL_ROWS = 24, SPARE_ROWS = 3, CM_PER_M = 100 };

static const struct kinectd_box3d *box_of(const struct kinectd_message *message, int index)
{
    return message->has_base ? &message->detections[index].base.box3d : &message->detections[index].box3d;
}

static void print_detection(const struct kinectd_message *message, int index)
{
    const struct kinectd_detection *detection = &message->detections[index];
    const struct kinectd_box3d *box = box_of(message, index);
    print_column(detection->label, LABEL_COLUMNS);
    printf("%5.2f %6" PRIu64 " %7.3f %7.3f %7.3f   %3.0f x %3.0f x %3.0f", detection->score, detection->track,
           box->center[0], box->center[1], box->center[2], CM_PER_M * box->size[0], CM_PER_M * box->size[1],
           CM_PER_M * box->size[2]);
}

static void print_column_names(const char *last)
{
    printf("%-*sSCORE  TRACK   X (m)   Y (m)   Z (m)   SIZE (cm)         %s", LABEL_COLUMNS, "LABEL", last);
}

static const char *frame_of(const struct kinectd_message *message)
{
    if (message->detector == KINECTD_WORLD)
        return message->world.frame_id;
    return message->has_base ? message->base.frame_id : "camera";
}

static void print_origin(const struct kinectd_message *message)
{
    print_column(message->capture.sensor, 0);
    printf("frame %-6" PRId64 " ", message->capture.frame);
    print_column(message_detectors[message->detector], DETECTOR_COLUMNS);
}

void table_print_lines(const struct kinectd_message *message)
{
    for (int i = 0; i < message->count; i++) {
        print_origin(message);
        print_detection(message, i);
        puts(" cm");
    }
    if (message->count == 0) {
        print_origin(message);
        puts(message->quality == KINECTD_OK ? "nothing" : message_qualities[message->quality]);
    }
}

static void end_line(struct table *table)
{
    puts(TERMINAL_PLAIN TERMINAL_CLEAR_LINE);
    table->lines_drawn++;
}

static void draw_headings(struct table *table, const struct kinectd_update *const *updates, int count)
{
    const struct kinectd_message *first = &updates[0]->message;
    fputs(TERMINAL_BOLD, stdout);
    print_column(first->capture.sensor, 0);
    printf(TERMINAL_PLAIN "(%s) frame %" PRId64, message_sources[first->capture.source],
           first->capture.frame);
    for (int i = 0; i < count; i++) {
        const struct kinectd_message *message = &updates[i]->message;
        printf("   %s %.1f ms", message_detectors[message->detector], message->latency_ms);
        if (message->quality != KINECTD_OK)
            printf(" (%s)", message_qualities[message->quality]);
    }
    end_line(table);
    fputs(TERMINAL_BOLD, stdout);
    print_column_names("FRAME");
    end_line(table);
}

/* By track, so that rows keep their places while scores waver. */
static int next_in_order(const struct kinectd_message *message, const bool *drawn)
{
    int next = -1;
    for (int i = 0; i < message->count; i++)
        if (!drawn[i] && (next < 0 || message->detections[i].track < message->detections[next].track))
            next = i;
    return next;
}

void table_print_world(const struct kinectd_message *world)
{
    const double *camera = world->world.camera.position;
    fputs("In the frame ", stdout);
    print_column(frame_of(world), 0);
    printf("the camera is at %.3f, %.3f, %.3f; odometry: %s\n", camera[0], camera[1], camera[2],
           message_odometries[world->world.odometry]);
    if (world->count == 0) {
        puts("Nothing is remembered.");
        return;
    }
    print_column_names("LAST SEEN\n");
    bool drawn[KINECTD_MAX_DETECTIONS] = {0};
    for (int index; (index = next_in_order(world, drawn)) >= 0; drawn[index] = true) {
        double ago_s =
            1e-9 * ((double)world->capture.stamp_ns - (double)world->detections[index].last_seen_ns);
        print_detection(world, index);
        if (ago_s > 0)
            printf("   %.1f s ago\n", ago_s);
        else
            puts("   now");
    }
}

/* Returns how many did not fit. */
static int draw_rows(struct table *table, const struct kinectd_message *message, int most_lines)
{
    bool drawn[KINECTD_MAX_DETECTIONS] = {0};
    int left = message->count;
    for (; left > 0 && table->lines_drawn < most_lines; left--) {
        int index = next_in_order(message, drawn);
        drawn[index] = true;
        print_detection(message, index);
        fputs("   ", stdout);
        print_column(frame_of(message), 0);
        end_line(table);
    }
    return left;
}

static int count_same_sensor(const struct kinectd_update *const *updates, int count)
{
    int same = 1;
    while (same < count &&
           strcmp(updates[same]->message.capture.sensor, updates[0]->message.capture.sensor) == 0)
        same++;
    return same;
}

void table_draw(struct table *table, struct kinectd_subscriber *subscriber, const char *notice)
{
    struct winsize window = {0};
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &window);
    int most_lines = (window.ws_row ? window.ws_row : USUAL_ROWS) - SPARE_ROWS, hidden = 0;
    if (table->lines_drawn > 0)
        printf("\r\033[%dA", table->lines_drawn);
    fputs(TERMINAL_NO_WRAP, stdout);
    table->lines_drawn = 0;

    const struct kinectd_update *updates[KINECTD_MAX_PRESENT];
    int count = kinectd_present(subscriber, updates);
    for (int first = 0, same; first < count; first += same) {
        same = count_same_sensor(updates + first, count - first);
        if (table->lines_drawn + 2 <= most_lines)
            draw_headings(table, updates + first, same);
        for (int i = first; i < first + same; i++)
            hidden += draw_rows(table, &updates[i]->message, most_lines);
    }
    if (hidden > 0) {
        printf("and %d more", hidden);
        end_line(table);
    }
    if (notice[0] || count == 0) {
        print_column(notice[0] ? notice : "no fresh detections", 0);
        end_line(table);
    }
    fputs(TERMINAL_CLEAR_BELOW TERMINAL_WRAP, stdout);
}
