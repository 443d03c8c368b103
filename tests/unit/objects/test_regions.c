/* Things that are known by their outline on a plane: their appearance, their proposer, and `unknown`. */
#include "base/memory.h"
#include "bench.h"
#include "vision/models/appearance_match.h"

static const struct vec3 SHEET_M = {0.2F, 0.1F, 0.001F};

/* Blue, with a red end towards +x. */
static const struct mesh *make_sheet(struct bench *bench)
{
    struct mesh *sheet = bench_block(bench, SHEET_M, BLUE);
    shape_add_panel(sheet, vec3(0.04F, -0.05F, 0.0015F), vec3(0.06F, 0, 0), vec3(0, 0.1F, 0), 0xd02030);
    return sheet;
}

static int lay(struct bench *bench, const struct mesh *mesh, float distance_m, float x_m, float yaw_rad)
{
    bench_clear_table(bench, distance_m, 0);
    int thing = bench_place(bench, mesh, x_m, 0, yaw_rad);
    bench_look(bench);
    return thing;
}

static struct appearance describe(const struct bench *bench, int thing)
{
    const struct scene *scene = &bench->detector->scene;
    const struct segments *blobs = &scene->foreground.blobs;
    const struct segment *blob = &blobs->list[blobs->ids[bench_cell(bench, thing, vec3(0, 0, 0))]];
    struct cell_list cells = {blobs->cells + blob->first, blob->count, true, 1};
    struct appearance appearance;
    assert_true(blob->count > 0);
    assert_true(
        appearance_describe(scene, cells, plane_under_cells(scene, cells), DESCRIBE_FULLY, &appearance));
    return appearance;
}

static float distance_from_m(const struct bench *bench, const struct kinectd_detection *found, int thing,
                             float height_m)
{
    return vec3_length(vec3_sub(vec3_from_array(found->box3d.center),
                                pose_apply(&bench->things[thing].pose, vec3(0, 0, height_m))));
}

static void an_appearance_has_the_same_metric_size_near_and_far(void **state)
{
    struct bench *bench = *state;
    const struct mesh *sheet = make_sheet(bench);
    struct appearance near = describe(bench, lay(bench, sheet, 0.7F, 0, 0));
    struct appearance far = describe(bench, lay(bench, sheet, 1.4F, 0.2F, 1));
    struct appearance other = describe(bench, lay(bench, bench_block(bench, SHEET_M, 0x20a040), 0.7F, 0, 0));
    assert_float_equal(appearance_extent_m(&near, EXTENT_PLAN_LENGTH), SHEET_M.x, 0.015);
    assert_float_equal(appearance_extent_m(&near, EXTENT_PLAN_WIDTH), SHEET_M.y, 0.015);
    assert_float_equal(appearance_extent_m(&far, EXTENT_PLAN_LENGTH), SHEET_M.x, 0.015);
    assert_float_equal(appearance_extent_m(&far, EXTENT_PLAN_WIDTH), SHEET_M.y, 0.015);
    assert_true(appearance_distance(&far, &near, true, INFINITY, CPU_REFERENCE) <
                appearance_distance(&other, &near, true, INFINITY, CPU_REFERENCE));
}

static float size_cost(const struct trait_model *model, struct appearance appearance)
{
    struct traits traits = traits_of(&appearance);
    float costs[TRAIT_COUNT];
    trait_model_judge(model, &traits, costs);
    return costs[TRAIT_PLAN];
}

static void one_wrong_view_does_not_make_a_look_alike_usual(void **state)
{
    enum { VIEWS = 7 };
    struct bench *bench = *state;
    const struct mesh *sheet = bench_block(bench, SHEET_M, BLUE),
                      *larger = bench_block(bench, vec3_scale(SHEET_M, 1.3F), BLUE);
    struct traits views[VIEWS];
    struct trait_model model;
    for (int i = 0; i < VIEWS; i++) {
        struct appearance view =
            describe(bench, lay(bench, i ? sheet : larger, 0.8F + 0.05F * (float)i, 0, (float)i));
        views[i] = traits_of(&view);
    }
    trait_model_fit(&model, views, VIEWS);
    assert_true(size_cost(&model, describe(bench, lay(bench, sheet, 0.9F, 0.1F, 0.5F))) < 0);
    assert_true(size_cost(&model, describe(bench, lay(bench, larger, 0.8F, 0, 0))) > 1);
}

static void alignment_lays_one_appearance_on_another_end_to_end(void **state)
{
    struct bench *bench = *state;
    const struct mesh *sheet = make_sheet(bench);
    int thing = lay(bench, sheet, 0.8F, 0, 0.3F);
    struct pose taught_pose = bench->things[thing].pose;
    struct appearance taught = describe(bench, thing);
    for (int step = 1; step <= 4; step++) {
        struct appearance seen = describe(bench, lay(bench, sheet, 1, 0.15F, 1.3F * (float)step));
        assert_true(poses_are_near(pose_compose(appearance_align(&seen, &taught, true), taught_pose),
                                   bench->things[thing].pose, 0.015F, 8 * RAD_PER_DEG));
    }
}

static void a_region_proposes_the_model_that_looks_like_it_until_it_is_explained(void **state)
{
    struct bench *bench = *state;
    struct object_detector *detector = bench->detector;
    const struct mesh *sheet = make_sheet(bench);
    bench_teach_view(bench, "card", lay(bench, bench_block(bench, SHEET_M, 0x20a040), 0.8F, 0, 0));
    bench_teach_view(bench, "sheet", lay(bench, sheet, 0.8F, 0, 0));
    int thing = lay(bench, sheet, 1, 0.1F, 2);
    size_t cells = camera_pixels(&detector->scene.surface.grid);
    uint8_t *explained = NEW(uint8_t, cells);

    regions_describe(&detector->query, explained, &detector->regions);
    propose_from_regions(&detector->query, &detector->regions, &detector->proposed);
    assert_true(detector->proposed.count > 0);
    const struct hypothesis *first = detector->proposed.list;
    assert_string_equal(hypothesis_model(&detector->query, first)->label, "sheet");
    assert_true(poses_are_near(hypothesis_box_pose(&detector->query, first), bench->things[thing].pose, 0.02F,
                               INFINITY));

    for (size_t cell = 0; cell < cells; cell++)
        explained[cell] = 1;
    regions_describe(&detector->query, explained, &detector->regions);
    assert_int_equal(detector->regions.count, 0);
    free(explained);
}

static void a_flat_sheet_is_taught_and_found(void **state)
{
    struct bench *bench = *state;
    const struct mesh *sheet = make_sheet(bench);
    const struct kinectd_detection *found = bench->findings.detections;
    bench_teach_view(bench, "sheet", lay(bench, sheet, 0.8F, 0, 0));
    int thing = lay(bench, sheet, 1, -0.15F, 2);
    assert_int_equal(bench_count_published(bench), 1);
    assert_true(found->position_from_plane && found->has_support);
    assert_true(distance_from_m(bench, found, thing, 0) < 0.02F);
}

static void a_can_that_gives_no_depth_is_taught_and_found(void **state)
{
    struct bench *bench = *state;
    const struct mesh *can = bench_can(bench, 0.035F, 0.12F, 0xc02020);
    const struct kinectd_detection *found = bench->findings.detections;
    int thing = lay(bench, can, 0.8F, 0, 0);
    bench_cut_hole(bench, thing);
    bench_teach_view(bench, "can", thing);
    lay(bench, can, 0.95F, 0.15F, 0);
    bench_cut_hole(bench, thing);
    bench_search(bench);
    assert_int_equal(bench_count_published(bench), 1);
    assert_true(found->position_from_plane);
    assert_true(distance_from_m(bench, found, thing, 0.06F) < 0.1F);
}

static void look_for_unknown(struct bench *bench)
{
    bench_look(bench);
    object_find_unknown(bench->detector, mat3_apply(&bench->viewer.rotation, vec3(0, 0, 1)),
                        &bench->findings);
}

static void a_thing_is_unknown_until_it_is_taught(void **state)
{
    struct bench *bench = *state;
    bench_clear_table(bench, 0.9F, 0);
    look_for_unknown(bench);
    assert_int_equal(bench_count_published(bench), 0);

    bench_place(bench, &bench->props[PROP_CARTON], -0.15F, 0, -1);
    int can = bench_place(bench, bench_can(bench, 0.04F, 0.1F, BLUE), 0.15F, 0, 0);
    look_for_unknown(bench);
    assert_int_equal(bench_count_published(bench), 2);

    bench_teach_mesh(bench, "carton", bench->props[PROP_CARTON]);
    look_for_unknown(bench);
    assert_int_equal(bench_count_published(bench), 1);
    assert_true(distance_from_m(bench, bench->findings.detections, can, 0.05F) < 0.02F);
}

#define ON_ITS_OWN_BENCH(test) cmocka_unit_test_setup_teardown(test, bench_set_up, bench_tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_ITS_OWN_BENCH(an_appearance_has_the_same_metric_size_near_and_far),
        ON_ITS_OWN_BENCH(one_wrong_view_does_not_make_a_look_alike_usual),
        ON_ITS_OWN_BENCH(alignment_lays_one_appearance_on_another_end_to_end),
        ON_ITS_OWN_BENCH(a_region_proposes_the_model_that_looks_like_it_until_it_is_explained),
        ON_ITS_OWN_BENCH(a_flat_sheet_is_taught_and_found),
        ON_ITS_OWN_BENCH(a_can_that_gives_no_depth_is_taught_and_found),
        ON_ITS_OWN_BENCH(a_thing_is_unknown_until_it_is_taught),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
