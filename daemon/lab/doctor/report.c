#include "lab/doctor/report.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/memory.h"
#include "lab/doctor/measures.h"
#include "lab/eval/scores.h"
#include "vision/sensor/ground.h"

enum { KEPT_FRAMES = 15 };

struct doctor_report {
    int frame_count, seen;
    struct frame *kept[KEPT_FRAMES]; /* spread over the run; NULL where none came */

    /* Of the frames since the last reconnection or step of the wall clock. */
    uint32_t stretch;
    int64_t first_stamp_ns;
    int timed;
    double *numbers, *stamps_ms, *delays_ms;
};

struct doctor_report *doctor_report_create(int frame_count)
{
    struct doctor_report *report = NEW(struct doctor_report, 1);
    report->frame_count = frame_count;
    report->numbers = NEW(double, frame_count);
    report->stamps_ms = NEW(double, frame_count);
    report->delays_ms = NEW(double, frame_count);
    return report;
}

void doctor_report_destroy(struct doctor_report *report)
{
    for (int i = 0; i < KEPT_FRAMES; i++)
        frame_release(&report->kept[i]);
    free(report->numbers);
    free(report->stamps_ms);
    free(report->delays_ms);
    free(report);
}

void doctor_report_look(void *context, struct frame *frame)
{
    struct doctor_report *report = context;
    /* The last of each part of the run, by when the accelerometer is likeliest to be there. */
    struct frame **kept =
        &report->kept[min_int(report->seen++ * KEPT_FRAMES / report->frame_count, KEPT_FRAMES - 1)];
    frame_release(kept);
    *kept = frame_hold(frame);

    if (report->timed == 0 || frame->stretch != report->stretch) {
        report->stretch = frame->stretch;
        report->first_stamp_ns = frame->stamp_ns;
        report->timed = 0;
    }
    if (report->timed == report->frame_count)
        return;
    int64_t arrival_wall_ns = frame->arrival_ns + clock_wall_ns() - clock_steady_ns();
    report->numbers[report->timed] = (double)frame->number;
    report->stamps_ms[report->timed] = (double)(frame->stamp_ns - report->first_stamp_ns) / NS_PER_MS;
    report->delays_ms[report->timed++] = (double)(arrival_wall_ns - frame->stamp_ns) / NS_PER_MS;
}

static void print_stream(const char *name, struct kinect_stream_counts counts)
{
    uint64_t packets = counts.packets + counts.missing_packets;
    printf("  %s: %" PRIu64 " images, %" PRId64 " ticks apart; %" PRIu64
           " damaged, by the loss of %.3f%% of packets\n",
           name, counts.images, counts.period_ticks, counts.damaged_images,
           packets ? 100.0 * (double)counts.missing_packets / (double)packets : 0);
}

/* Against the least-squares line of stamp over frame number. */
static void print_stamps(struct doctor_report *report)
{
    const int count = report->timed;
    if (count < 3)
        return;
    double mean_number = 0, mean_ms = 0, spread = 0, covariance = 0, squares = 0, worst_ms = 0;
    for (int i = 0; i < count; i++) {
        mean_number += report->numbers[i] / count;
        mean_ms += report->stamps_ms[i] / count;
    }
    for (int i = 0; i < count; i++) {
        spread += pow(report->numbers[i] - mean_number, 2);
        covariance += (report->numbers[i] - mean_number) * (report->stamps_ms[i] - mean_ms);
    }
    double period_ms = covariance / spread, longest_ms = 0;
    for (int i = 0; i < count; i++) {
        double off_ms = report->stamps_ms[i] - mean_ms - period_ms * (report->numbers[i] - mean_number);
        squares += off_ms * off_ms;
        worst_ms = fmax(worst_ms, fabs(off_ms));
        longest_ms = fmax(longest_ms, report->delays_ms[i]);
    }
    printf("  stamps: %.4f ms apart; off a straight line by %.2f ms rms, %.2f ms at most\n", period_ms,
           sqrt(squares / count), worst_ms);
    printf("  from exposure to frame: %.1f ms median, %.1f ms at most\n", median_of(report->delays_ms, count),
           longest_ms);
}

/* In the frame where the plane is largest. */
static void print_noise(struct frame *const *frames, int count)
{
    struct plane_noise best = {0}, noise;
    for (int i = 0; i < count; i++)
        if (measure_plane_noise(frames[i], &noise) && noise.share > best.share)
            best = noise;
    if (best.share > 0)
        printf("  noise: %.1f mm rms on a plane at %.2f m that fills %.0f%% of the image; about %.1f mm is "
               "usual\n",
               best.noise_m * MM_PER_M, best.distance_m, 100 * best.share,
               sensor_noise_m(&frames[0]->sensor, best.distance_m) * MM_PER_M);
    else
        puts("  noise: not measured, as no wall, floor or table fills enough of the view");
}

static void print_alignment(struct frame *const *frames, int count, bool downwards)
{
    double shifts_px[KEPT_FRAMES];
    int measured = 0;
    for (int i = 0; i < count; i++) {
        float shift_px;
        if (measure_misalignment(frames[i], downwards, &shift_px))
            shifts_px[measured++] = shift_px;
    }
    printf("  alignment %s: ", downwards ? "downwards" : "rightwards");
    if (2 * measured > count)
        printf("colour lies %+.1f px from depth\n", median_of(shifts_px, measured));
    else
        puts("not measured, as no object stands out in both depth and colour");
}

/* In the last frame that has both. The floor is sought without gravity, whose signs this is to check. */
static void print_gravity(struct frame *const *frames, int count)
{
    const char *lacking = "the accelerometer gave no reading";
    for (int i = count - 1; i >= 0; i--) {
        if (!frames[i]->has_up)
            continue;
        lacking = "no floor is in view";
        struct ground ground = ground_find(&(struct frame){.camera = frames[i]->camera,
                                                           .sensor = frames[i]->sensor,
                                                           .depth_mm = frames[i]->depth_mm},
                                           cpu_best_level());
        if (!ground.has_floor)
            continue;
        struct vec3 up = frames[i]->up, normal = ground.floor.normal;
        printf("  gravity: %.1f degrees from the floor's normal; up is %.3f,%.3f,%.3f and the normal "
               "%.3f,%.3f,%.3f\n",
               arc_tangent(vec3_length(vec3_cross(up, normal)), vec3_dot(up, normal)) / RAD_PER_DEG, up.x,
               up.y, up.z, normal.x, normal.y, normal.z);
        return;
    }
    printf("  gravity: not compared with the floor, as %s\n", lacking);
}

void doctor_report_print(struct doctor_report *report, const struct kinect_examination *examination)
{
    struct frame *frames[KEPT_FRAMES];
    int count = 0;
    for (int i = 0; i < KEPT_FRAMES; i++)
        if (report->kept[i])
            frames[count++] = report->kept[i];
    if (count == 0)
        return;
    const struct kinect_stream_facts *facts = &examination->facts;
    printf("  open: %.1f s to the first frame\n", examination->open_s);
    printf("  padding: %d start, %d end and %d cropping lines\n", facts->start_lines, facts->end_lines,
           facts->cropping_lines);
    print_stream("depth", facts->counts[KINECT_DEPTH]);
    print_stream("colour", facts->counts[KINECT_COLOUR]);
    print_stamps(report);
    print_noise(frames, count);
    print_alignment(frames, count, false);
    print_alignment(frames, count, true);
    print_gravity(frames, count);
}
