/* The tracker on made-up detections, in frames that show nothing. test_scenes.c has pictures. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "base/geometry.h"
#include "base/random.h"
#include "vision/world/tracker.h"

enum { HZ = 30, FIRST_ID = KINECTD_OBJECTS + 1, ID_STEP = KINECTD_DETECTOR_COUNT };

#define LEAST_SCORE 0.25 /* that is given an id */

static struct tracker *tracker;
static struct random noise;
static struct findings findings;
static struct kinectd_detection *const seen = findings.detections;
static struct viewpoint viewpoint;
static int seen_count;

static int start(void **state __attribute__((unused)))
{
    tracker = tracker_create(KINECTD_OBJECTS);
    viewpoint =
        (struct viewpoint){.has_world = true, .is_continuous = true, .camera_to_world = POSE_IDENTITY};
    noise = (struct random){1};
    return 0;
}

static int finish(void **state __attribute__((unused)))
{
    tracker_destroy(tracker);
    return 0;
}

static struct vec3 jitter(float deviation)
{
    float x = random_normal(&noise), y = random_normal(&noise), z = random_normal(&noise);
    return vec3_scale(vec3(x, y, z), deviation);
}

static struct pose at(float x_m, float yaw_rad)
{
    return (struct pose){mat3_rotation(vec3(0, yaw_rad, 0)), {x_m, 0, 1}};
}

static struct kinectd_detection *see(const char *label, struct pose pose)
{
    struct kinectd_detection *detection = &seen[seen_count++];
    *detection = (struct kinectd_detection){.score = 0.9,
                                            .box3d = box3d_at(pose, vec3(0.08F, 0.1F, 0.06F)),
                                            .has_pose = true,
                                            .pose = pose_to_message(pose)};
    snprintf(detection->label, sizeof detection->label, "%s", label);
    return detection;
}

static void see_roughly(struct pose pose)
{
    struct mat3 wobble = mat3_rotation(jitter(RAD_PER_DEG));
    see("mug", (struct pose){mat3_multiply(wobble, pose.rotation), vec3_add(pose.position, jitter(0.001F))});
}

static void end_frame(int number, uint32_t epoch)
{
    static uint16_t no_depth_mm[64 * 48];
    struct frame frame = {.camera = {64, 48, 52, 52, 32, 24},
                          .depth_mm = no_depth_mm,
                          .stamp_ns = NS_PER_S + number * NS_PER_S / HZ};
    viewpoint.epoch = epoch;
    findings.count = seen_count;
    tracker_begin(tracker, &frame, &viewpoint);
    tracker_end(tracker, &findings, true, LEAST_SCORE);
    seen_count = 0;
}

static uint64_t id_of_mug(int frame, uint32_t epoch)
{
    see("mug", at(0, 0));
    end_frame(frame, epoch);
    return seen[0].track;
}

static void assert_smoothed_near(struct pose truth, float most_mm, float most_deg)
{
    struct pose smoothed = pose_from_message(&seen[0].smoothed);
    assert_float_equal(MM_PER_M * vec3_length(vec3_sub(smoothed.position, truth.position)), 0, most_mm);
    assert_float_equal(mat3_angle_between_rad(smoothed.rotation, truth.rotation) / RAD_PER_DEG, 0, most_deg);
}

static void test_a_still_pose_is_steadied(void **state __attribute__((unused)))
{
    float squares_m2 = 0, squares_rad2 = 0;
    const int frames = 10 * HZ;
    for (int frame = -HZ; frame < frames; frame++) {
        see_roughly(at(0, 1));
        end_frame(HZ + frame, 0);
        assert_int_equal(seen[0].track, FIRST_ID);
        assert_float_equal(seen[0].age_s, 1 + (float)frame / HZ, 1e-4);
        struct pose smoothed = pose_from_message(&seen[0].smoothed);
        squares_m2 += frame < 0 ? 0 : square(vec3_length(vec3_sub(smoothed.position, at(0, 1).position)));
        squares_rad2 += frame < 0 ? 0 : square(mat3_angle_between_rad(smoothed.rotation, at(0, 1).rotation));
    }
    assert_float_equal(MM_PER_M * sqrtf(squares_m2 / frames), 0, 0.7);
    assert_float_equal(sqrtf(squares_rad2 / frames) / RAD_PER_DEG, 0, 0.7);
}

static void test_the_smoothed_pose_keeps_up_when_motion_starts_and_stops(void **state __attribute__((unused)))
{
    for (int frame = 0; frame < 7 * HZ; frame++) {
        float moving_s = clamp_float((float)frame / HZ - 3, 0, 2);
        struct pose truth = at(0.2F * moving_s, moving_s);
        see_roughly(truth);
        end_frame(frame, 0);
        assert_int_equal(seen[0].track, FIRST_ID);
        bool settled = frame % HZ == HZ - 1;
        assert_smoothed_near(truth, settled ? 3 : 12, settled ? 3 : 7);
    }
}

static void test_a_pose_that_flips_between_twins_is_held(void **state __attribute__((unused)))
{
    for (int frame = 0; frame < 4 * HZ; frame++) {
        struct pose truth = at(0, 0.2F * frame / HZ);
        see("box", at(0, 0.2F * frame / HZ + (frame / 20 % 2 ? PI_F : 0)));
        seen[0].has_symmetry = true;
        memcpy(seen[0].symmetry, (int[]){2, 2, 2}, sizeof seen[0].symmetry);
        end_frame(frame, 0);
        assert_smoothed_near(truth, 0.1F, 1);
        assert_true(poses_are_near(pose_from_message(&seen[0].pose), truth, 1e-4F, RAD_PER_DEG));
    }
}

static void test_wrong_poses_are_passed_over_but_a_lasting_one_is_believed(void **state
                                                                           __attribute__((unused)))
{
    for (int frame = 0; frame < 2 * HZ; frame++) {
        see("mug", at(0, frame % 4 == 3 || frame >= HZ ? 2 : 0));
        end_frame(frame, 0);
        if (frame < HZ || frame > HZ + HZ / 2)
            assert_smoothed_near(at(0, frame < HZ ? 0 : 2), 0.1F, 0.2F);
    }
}

static void test_of_the_boxes_of_rival_views_one_is_held_while_it_recurs(void **state __attribute__((unused)))
{
    for (int frame = 0; frame < 6 * HZ; frame++) {
        bool recurs = frame < 4 * HZ;
        see("teapot", at(0, recurs && frame % 5 == 0 ? 0 : 1));
        seen[0].has_pose = false;
        seen[0].has_fit = true;
        end_frame(frame, 0);
        if (recurs || frame == 6 * HZ - 1)
            assert_smoothed_near(at(0, recurs ? 0 : 1), 0.1F, 0.2F);
    }
}

static void test_an_unconfirmed_track_outlives_only_a_short_gap(void **state __attribute__((unused)))
{
    for (int frame = 0; frame <= 5 * HZ; frame++)
        if (frame == 0 || frame == HZ)
            assert_int_equal(id_of_mug(frame, 0), FIRST_ID);
        else if (frame == 5 * HZ)
            assert_int_equal(id_of_mug(frame, 0), FIRST_ID + ID_STEP);
        else
            end_frame(frame, 0);
}

static void test_a_new_epoch_ends_tracks_and_no_id_returns(void **state __attribute__((unused)))
{
    assert_int_equal(id_of_mug(10, 0), FIRST_ID);
    assert_int_equal(id_of_mug(11, 1), FIRST_ID + ID_STEP);
    assert_true(seen[0].age_s == 0);
}

static void test_twins_that_pass_each_other_keep_their_ids(void **state __attribute__((unused)))
{
    for (int frame = 0; frame < 2 * HZ; frame++) {
        float x_m = 0.3F * ((float)frame / HZ - 1);
        struct pose behind = at(-x_m, 0);
        behind.position.z += 0.09F;
        see("mug", at(x_m, 0));
        if (fabsf(x_m) > 0.04F)
            see("mug", behind);
        end_frame(frame, 0);
        assert_int_equal(seen[0].track, FIRST_ID);
        assert_int_equal(seen[1].track, FIRST_ID + ID_STEP);
    }
}

static void test_ids_survive_a_jerk_of_the_camera(void **state __attribute__((unused)))
{
    for (int frame = 0; frame < HZ; frame++) {
        struct pose turn = {.rotation = mat3_rotation(vec3(0, frame < HZ / 2 ? 0 : 0.09F, 0))};
        viewpoint.camera_to_world = pose_invert(turn);
        for (int i = 0; i < 3; i++)
            see(i ? "mug" : "cup", pose_compose(turn, (struct pose){MAT3_IDENTITY, {0.25F * i, 0, 2}}));
        end_frame(frame, 0);
        for (int i = 0; i < 3; i++)
            assert_int_equal(seen[i].track, FIRST_ID + i * ID_STEP);
    }
}

static void test_a_flood_of_strays_never_shares_or_revives_an_id(void **state __attribute__((unused)))
{
    uint64_t newest = 0;
    for (int frame = 0; frame < HZ; frame++) {
        see("cup", at(0, 0));
        while (seen_count < KINECTD_MAX_DETECTIONS)
            see("mug", (struct pose){MAT3_IDENTITY, jitter(3)})->score = 0.5;
        end_frame(frame, 0);
        assert_int_equal(seen[0].track, FIRST_ID);
        for (int i = 0; i < KINECTD_MAX_DETECTIONS; i++) {
            assert_true(seen[i].age_s > 0 ? seen[i].track <= newest : seen[i].track > newest);
            newest = seen[i].track > newest ? seen[i].track : newest;
            for (int k = 0; k < i; k++)
                assert_int_not_equal(seen[i].track, seen[k].track);
        }
    }
}

static double score_after(int frames, float step_m, double score)
{
    for (int frame = 0; frame < frames; frame++) {
        viewpoint.camera_to_world.position.x = step_m * (float)frame;
        see("mug", at(-step_m * (float)frame, 0))->score = score;
        end_frame(frame, (uint32_t)frames);
    }
    return seen[0].score;
}

static void test_evidence_adds_up_over_viewpoints_but_not_over_repeats(void **state __attribute__((unused)))
{
    assert_true(score_after(100, 0, 0.6) <= 0.6);
    assert_true(score_after(30, 0.02F, 0.6) > 0.75);
    assert_true(score_after(29, 0.02F, 0.35) <= 0.35);
}

static void
test_a_marginal_detection_needs_more_frames_in_a_video_but_not_after_a_cut(void **state
                                                                           __attribute__((unused)))
{
    assert_true(score_after(1, 0, 0.65) < 0.5);
    assert_true(score_after(2, 0, 0.65) >= 0.5);
    assert_true(score_after(1, 0, 0.95) == 0.95);
    viewpoint.is_continuous = false;
    assert_true(score_after(30, 0.02F, 0.6) == 0.6);
    assert_true(score_after(1, 0, 0.65) == 0.65);
}

static void test_a_doubtful_second_box_on_a_tracked_thing_is_not_listed(void **state __attribute__((unused)))
{
    for (int frame = 0; frame < 10; frame++) {
        see("mug", at(0, 0));
        see("mug", at(0.085F, 0));
        if (frame >= 5)
            see("mug", at(-0.03F, 0))->score = 0.8;
        end_frame(frame, 0);
        assert_int_equal(findings.count, 2);
    }
}

static void test_a_step_of_the_camera_that_odometry_missed_leaves_no_ghost(void **state
                                                                           __attribute__((unused)))
{
    for (int frame = 0; frame < 10; frame++) {
        see("mug", at(frame < 5 ? 0 : 0.13F, 0));
        end_frame(frame, 0);
    }
    assert_int_equal(tracker_recall(tracker, seen), 1);
    assert_int_equal(seen[0].track, FIRST_ID);
    assert_float_equal(seen[0].box3d.center[0], 0.13, 1e-3);
}

static void test_memory_is_bounded_and_keeps_the_newest(void **state __attribute__((unused)))
{
    const int things = 1000, frames_each = 3;
    for (int frame = 0; frame < things * frames_each; frame++) {
        int thing = frame / frames_each;
        viewpoint.camera_to_world.position.x = (float)thing;
        id_of_mug(frame, 0);
    }
    assert_int_equal(tracker_recall(tracker, seen), KINECTD_MAX_DETECTIONS);
    for (int i = 0; i < KINECTD_MAX_DETECTIONS; i++)
        assert_float_equal(seen[i].box3d.center[0], things - 1 - i, 1e-3);
}

#define TRACKER_TEST(name) cmocka_unit_test_setup_teardown(name, start, finish)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TRACKER_TEST(test_a_still_pose_is_steadied),
        TRACKER_TEST(test_the_smoothed_pose_keeps_up_when_motion_starts_and_stops),
        TRACKER_TEST(test_a_pose_that_flips_between_twins_is_held),
        TRACKER_TEST(test_wrong_poses_are_passed_over_but_a_lasting_one_is_believed),
        TRACKER_TEST(test_of_the_boxes_of_rival_views_one_is_held_while_it_recurs),
        TRACKER_TEST(test_an_unconfirmed_track_outlives_only_a_short_gap),
        TRACKER_TEST(test_a_new_epoch_ends_tracks_and_no_id_returns),
        TRACKER_TEST(test_twins_that_pass_each_other_keep_their_ids),
        TRACKER_TEST(test_ids_survive_a_jerk_of_the_camera),
        TRACKER_TEST(test_evidence_adds_up_over_viewpoints_but_not_over_repeats),
        TRACKER_TEST(test_a_marginal_detection_needs_more_frames_in_a_video_but_not_after_a_cut),
        TRACKER_TEST(test_a_doubtful_second_box_on_a_tracked_thing_is_not_listed),
        TRACKER_TEST(test_a_step_of_the_camera_that_odometry_missed_leaves_no_ghost),
        TRACKER_TEST(test_memory_is_bounded_and_keeps_the_newest),
        TRACKER_TEST(test_a_flood_of_strays_never_shares_or_revives_an_id),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
