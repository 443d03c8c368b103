/* What is made of a frame before any model is tried: planes, background, foreground and seams. */
#include "../objects/bench.h"

static const struct vec3 ORIGIN = {0, 0, 0};

static int cues_at(const struct bench *bench, int thing, struct vec3 point)
{
    return bench->detector->scene.foreground.cues[bench_cell(bench, thing, point)];
}

static int count_foreground(const struct bench *bench)
{
    const struct scene *scene = &bench->detector->scene;
    int count = 0;
    for (size_t cell = 0; cell < camera_pixels(&scene->surface.grid); cell++)
        count += scene->foreground.cues[cell] != 0;
    return count;
}

static void a_plane_is_fitted_at_any_roll_and_covers_what_stands_on_it(void **state)
{
    struct bench *bench = *state;
    const struct planes *planes = &bench->detector->scene.planes;
    for (int step = 0; step < 3; step++) {
        bench_clear_table(bench, 1, 1.4F * (float)step);
        int carton = bench_place(bench, &bench->props[PROP_CARTON], 0, 0, -1);
        bench_look(bench);
        int id = planes->ids[bench_cell(bench, TABLE, vec3(0.2F, 0, 0))];
        assert_int_not_equal(id, NO_PLANE);
        assert_int_equal(planes->ids[bench_cell(bench, carton, vec3(0, 0, 0.1F))], id);
        for (int corner = 0; corner < 4; corner++) {
            struct vec3 point = vec3(corner % 2 ? 0.3F : -0.3F, corner / 2 ? 0.3F : -0.3F, 0.1F);
            assert_float_equal(plane_height_m(&planes->list[id], pose_apply(&bench->viewer, point)), 0.1,
                               0.004);
        }
    }
}

static void the_background_is_carried_under_a_thing(void **state)
{
    struct bench *bench = *state;
    const struct scene *scene = &bench->detector->scene;
    bench_clear_table(bench, 1, 0);
    bench_look(bench);
    int cell = bench_cell(bench, TABLE, ORIGIN), width = scene->surface.grid.width;
    struct cell_colour bare = scene->surface.colours[cell];
    bench_place(bench, bench_block(bench, vec3(0.15F, 0.15F, 0.03F), BLUE), 0, 0, 0);
    bench_look(bench);
    backdrop behind = background_at(&scene->background, cell % width, cell / width);
    assert_true(scene->surface.colours[cell].red < bare.red / 2);
    assert_float_equal(behind[0], bare.red, 10);
    assert_float_equal(behind[2], bare.blue, 10);
    assert_float_equal(behind[BACKDROP_HEIGHT], 0, 0.003);
}

static void height_colour_and_a_hole_are_each_foreground(void **state)
{
    struct bench *bench = *state;
    bench_clear_table(bench, 1, 0);
    int block = bench_place(bench, bench_block(bench, vec3(0.1F, 0.1F, 0.05F), WOOD), -0.25F, 0, 0);
    int mark = bench_place(bench, bench_block(bench, vec3(0.1F, 0.1F, 0.001F), BLUE), 0, 0, 0);
    int glass = bench_place(bench, bench_block(bench, vec3(0.1F, 0.15F, 0.001F), WOOD), 0.25F, 0, 0);
    bench_photograph(bench);
    bench_cut_hole(bench, glass);
    bench_search(bench);
    assert_int_equal(cues_at(bench, block, vec3(0, 0, 0.05F)), CUE_RAISED);
    assert_int_equal(cues_at(bench, mark, ORIGIN), CUE_COLOUR);
    assert_int_equal(cues_at(bench, glass, ORIGIN), CUE_HOLE);
    assert_int_equal(cues_at(bench, TABLE, vec3(0, -0.2F, 0)), 0);
    const int32_t *blobs = bench->detector->scene.foreground.blobs.ids;
    for (int thing = block; thing <= glass; thing++)
        for (int other = TABLE; other < thing; other++)
            assert_int_not_equal(blobs[bench_cell(bench, thing, ORIGIN)],
                                 other == TABLE ? NO_SEGMENT : blobs[bench_cell(bench, other, ORIGIN)]);
}

static void a_soft_shadow_is_not_foreground(void **state)
{
    const float radius_px = 50, darkest = 0.3F;
    struct bench *bench = *state;
    const struct camera *camera = &bench->frame->camera;
    bench_clear_table(bench, 1, 0);
    bench_look(bench);
    int bare_count = count_foreground(bench);
    uint8_t *channel = bench->frame->rgb;
    for (int y = 0; y < camera->height; y++)
        for (int x = 0; x < camera->width; x++) {
            float gap_px2 = square((float)x - camera->cx) + square((float)y - camera->cy);
            for (int i = 0; i < 3; i++, channel++)
                *channel = (uint8_t)((float)*channel * (1 - darkest * expf(-gap_px2 / square(radius_px))));
        }
    bench_search(bench);
    assert_int_equal(count_foreground(bench), bare_count);
}

/* Whether the fronts of two boxes, 4 mm apart with this colour between them, are one segment. */
static bool boxes_merge(struct bench *bench, uint32_t gap_colour)
{
    const struct vec3 front = {0, -0.03F, 0.08F};
    const struct mesh *box = bench_block(bench, vec3(0.1F, 0.06F, 0.16F), 0xe0c040);
    bench_clear_table(bench, 0.8F, 0);
    int left = bench_place(bench, box, -0.052F, 0, 0), right = bench_place(bench, box, 0.052F, 0, 0);
    bench_place(bench, bench_block(bench, vec3(0.004F, 0.06F, 0.16F), gap_colour), 0, 0, 0);
    bench_look(bench);
    const int32_t *ids = bench->detector->scene.segments.ids;
    assert_int_not_equal(ids[bench_cell(bench, left, front)], NO_SEGMENT);
    assert_int_not_equal(ids[bench_cell(bench, right, front)], NO_SEGMENT);
    return ids[bench_cell(bench, left, front)] == ids[bench_cell(bench, right, front)];
}

static void a_dark_seam_parts_packed_boxes(void **state)
{
    assert_true(boxes_merge(*state, 0xe0c040));
    assert_false(boxes_merge(*state, 0x201810));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_plane_is_fitted_at_any_roll_and_covers_what_stands_on_it),
        cmocka_unit_test(the_background_is_carried_under_a_thing),
        cmocka_unit_test(height_colour_and_a_hole_are_each_foreground),
        cmocka_unit_test(a_soft_shadow_is_not_foreground),
        cmocka_unit_test(a_dark_seam_parts_packed_boxes),
    };
    return cmocka_run_group_tests(tests, bench_set_up, bench_tear_down);
}
