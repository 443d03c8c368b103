/* The whole object detector, on rendered tables whose truth is known. */
#include <string.h>

#include "base/memory.h"
#include "base/random.h"
#include "bench.h"

static const struct kinectd_detection *found_at(const struct bench *bench, int thing, enum prop prop,
                                                float most_rad)
{
    struct pose truth = bench->things[thing].pose;
    for (const struct kinectd_detection *found = bench->findings.detections;
         found < bench->findings.detections + bench_count_published(bench); found++)
        if (strcmp(found->label, prop_label(prop)) == 0 &&
            poses_are_near(pose_from_message(&found->pose), truth, 0.012F, most_rad))
            return found;
    return NULL;
}

static void a_pose_is_right_at_any_distance_and_roll(void **state)
{
    struct bench *bench = *state;
    for (int step = 0; step < 4; step++) {
        bench_clear_table(bench, 0.7F + 0.2F * (float)step, 1.3F * (float)step);
        bench_place(bench, &bench->props[PROP_TEAPOT], -0.15F, 0, 0.4F - 0.3F * (float)step);
        bench_place(bench, &bench->props[PROP_CARTON], 0.15F, 0, -1);
        bench_look(bench);
        assert_int_equal(bench_count_published(bench), 2);
        assert_non_null(found_at(bench, 1, PROP_TEAPOT, 6 * RAD_PER_DEG));
        assert_non_null(found_at(bench, 2, PROP_CARTON, 6 * RAD_PER_DEG));
    }
}

static void a_mug_faces_the_way_that_its_handle_says(void **state)
{
    struct bench *bench = *state;
    for (int step = 0; step < 4; step++) {
        bench_clear_table(bench, 0.75F, 0);
        bench_place(bench, &bench->props[PROP_MUG], 0, 0, -PI_F * (float)(step + 1) / 3);
        bench_look(bench);
        assert_non_null(found_at(bench, 1, PROP_MUG, 10 * RAD_PER_DEG));
    }
}

static void every_copy_is_found_once(void **state)
{
    enum { COLUMNS = 5, COPIES = 3 * COLUMNS };
    struct bench *bench = *state;
    bench_clear_table(bench, 1, 0);
    for (int row = 0; row < COPIES / COLUMNS; row++)
        for (int column = 0; column < COLUMNS; column++)
            bench_place(bench, &bench->props[PROP_MUG], 0.16F * (float)(column - 2), 0.2F * (float)(row - 1),
                        0);
    bench_look(bench);
    assert_int_equal(bench_count_published(bench), COPIES);
    for (int i = 0; i < COPIES; i++)
        assert_non_null(found_at(bench, 1 + i, PROP_MUG, INFINITY));
}

static void a_half_hidden_object_is_found(void **state)
{
    struct bench *bench = *state;
    bench_clear_table(bench, 0.8F, 0);
    bench_place(bench, &bench->props[PROP_CARTON], 0, 0, -1.2F);
    bench_place(bench, bench_block(bench, vec3(0.045F, 0.02F, 0.3F), SLATE), 0, -0.15F, 0);
    bench_look(bench);
    const struct kinectd_detection *found = found_at(bench, 1, PROP_CARTON, 10 * RAD_PER_DEG);
    assert_true(found && found->visible > 0.3 && found->visible < 0.75);
    assert_int_equal(bench_count_published(bench), 1);
}

static void a_larger_twin_is_rejected_with_a_reason(void **state)
{
    struct bench *bench = *state;
    struct mesh giant = prop_build(PROP_CARTON);
    struct explanation explanation;
    mesh_scale(&giant, vec3(1.5F, 1.5F, 1.5F));
    bench_clear_table(bench, 1, 0);
    bench_place(bench, &giant, 0, 0, -1);
    bench_look(bench);
    object_detector_explain(bench->detector, "carton", DEFAULT_MIN_SCORE, &explanation);
    assert_int_equal(bench_count_published(bench), 0);
    assert_string_equal(explanation.stage, "verify");
    mesh_clear(&giant);
}

static void noise_and_holes_show_nothing(void **state)
{
    struct bench *bench = *state;
    struct random random = {3};
    const int spreads_mm[] = {0, 1, 20, 2000, UINT16_MAX};
    for (size_t trial = 0; trial < COUNT_OF(spreads_mm); trial++) {
        for (size_t i = 0; i < camera_pixels(&bench->frame->camera); i++) {
            bench->frame->depth_mm[i] =
                trial == 0 ? NO_DEPTH : 800 + random_below(&random, spreads_mm[trial]);
            memset(bench->frame->rgb + 3 * i, (int)random_below(&random, UINT8_MAX), 2);
        }
        bench_search(bench);
        assert_int_equal(bench_count_published(bench), 0);
    }
}

static int turns_of(struct mesh mesh, int *round_axes)
{
    struct bench *bench;
    bench_set_up((void **)&bench);
    bench_teach_mesh(bench, "shape", mesh);
    struct symmetry symmetry = object_model_summary(bench->models[0]).symmetry;
    int turns = 0;
    *round_axes = 0;
    for (int axis = 0; axis < 3; axis++) {
        turns += symmetry.order[axis];
        *round_axes += symmetry.order[axis] == SYMMETRY_ROUND;
    }
    bench_tear_down((void **)&bench);
    mesh_clear(&mesh);
    return turns;
}

static void symmetries_are_found_however_the_mesh_lies(void **state)
{
    struct bench *bench = *state;
    struct mesh brick = {0}, can = {0};
    int round_axes;
    shape_add_box(&brick, (struct pose){mat3_rotation(vec3(0.3F, 0.5F, 0.2F)), {1, 2, 3}},
                  vec3(0.15F, 0.1F, 0.05F), SLATE);
    shape_add_cylinder(&can, vec3(0, 0, 0), vec3(0.08F, 0.05F, 0.1F), 0.035F, 48, SLATE);
    assert_int_equal(turns_of(brick, &round_axes), 2 + 2 + 2);
    assert_int_equal(turns_of(can, &round_axes), 2 + 2);
    assert_int_equal(round_axes, 1);
    assert_int_equal(object_model_summary(bench->models[PROP_BOTTLE]).symmetry.order[2], SYMMETRY_ROUND);
    assert_int_equal(object_model_summary(bench->models[PROP_MUG]).symmetry.order[2], SYMMETRY_NONE);
}

static void moving_the_origin_of_a_mesh_changes_no_detection(void **state)
{
    struct bench *bench = *state, *moved;
    const struct pose shift = {MAT3_IDENTITY, {0.7F, -1.3F, 0.4F}};
    bench_set_up((void **)&moved);
    bench_clear_table(bench, 0.9F, 0);
    bench_clear_table(moved, 0.9F, 0);
    for (int prop = 0; prop < PROP_OBJECT_COUNT; prop++) {
        struct mesh mesh = {0};
        mesh_append(&mesh, &bench->props[prop], shift);
        bench_teach_mesh(moved, prop_label(prop), mesh);
        mesh_clear(&mesh);
        bench_place(bench, &bench->props[prop], 0.2F * (float)prop - 0.3F, 0, (float)prop);
        bench_place(moved, &bench->props[prop], 0.2F * (float)prop - 0.3F, 0, (float)prop);
    }
    bench_look(bench);
    bench_look(moved);
    int count = bench_count_published(bench);
    assert_true(count > 0);
    assert_int_equal(bench_count_published(moved), count);
    for (int i = 0; i < count; i++) {
        const struct kinectd_detection *was = &bench->findings.detections[i],
                                       *is = moved->findings.detections;
        while (is < moved->findings.detections + count - 1 && strcmp(is->label, was->label) != 0)
            is++;
        /* Rounding may pick other templates, and ICP then ends elsewhere within the noise. */
        assert_float_equal(is->score, was->score, 0.02);
        assert_true(poses_are_near(pose_compose(pose_from_message(&is->pose), shift),
                                   pose_from_message(&was->pose), 0.003F, 0.04F));
    }
    bench_tear_down((void **)&moved);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pose_is_right_at_any_distance_and_roll),
        cmocka_unit_test(a_mug_faces_the_way_that_its_handle_says),
        cmocka_unit_test(every_copy_is_found_once),
        cmocka_unit_test(a_half_hidden_object_is_found),
        cmocka_unit_test(a_larger_twin_is_rejected_with_a_reason),
        cmocka_unit_test(noise_and_holes_show_nothing),
        cmocka_unit_test(moving_the_origin_of_a_mesh_changes_no_detection),
        cmocka_unit_test(symmetries_are_found_however_the_mesh_lies),
    };
    return cmocka_run_group_tests(tests, bench_set_up_taught, bench_tear_down);
}
