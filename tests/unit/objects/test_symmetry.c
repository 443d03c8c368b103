/* The symmetry of meshes, and the poses that it makes equal. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/memory.h"
#include "base/random.h"
#include "vision/models/model.h"
#include "vision/render/shapes.h"
#include "vision/teach/teach.h"

enum { SLATE = 0x405060, RED = 0xe02020, ROUND = SYMMETRY_ROUND };

static struct pose askew(void)
{
    return (struct pose){mat3_rotation(vec3(0.3F, 0.5F, 0.2F)), {1, 2, 3}};
}

static struct mesh prism(int sides, float top_radius_m)
{
    const struct lathe_ring rings[] = {
        {0, 0, SLATE}, {0.07F, 0, SLATE}, {top_radius_m, 0.04F, SLATE}, {0, 0.04F, SLATE}};
    struct mesh mesh = {0};
    shape_add_lathe(&mesh, askew(), rings, COUNT_OF(rings), sides);
    return mesh;
}

static void paint(struct mesh *mesh, struct vec3 corner, struct vec3 u, struct vec3 v)
{
    struct mesh panel = {0};
    shape_add_panel(&panel, corner, u, v, RED);
    mesh_append(mesh, &panel, askew());
    mesh_clear(&panel);
}

/* The orders may belong to any of the box's axes. The caller frees the model. */
static struct object_model *assert_orders(struct mesh mesh, int least, int middle, int most)
{
    struct object_model *model;
    assert_int_equal(object_model_build(&(struct lesson){.mesh = mesh}, cpu_best_level(), NULL, &model,
                                        &(struct error){""}),
                     0);
    const int *order = model->symmetry.order;
    assert_int_equal(min_int(order[0], min_int(order[1], order[2])), least);
    assert_int_equal(max_int(order[0], max_int(order[1], order[2])), most);
    assert_int_equal(order[0] + order[1] + order[2], least + middle + most);
    mesh_clear(&mesh);
    return model;
}

static void any_order_is_found_about_any_axis(void **state __attribute__((unused)))
{
    struct object_model *triangle = assert_orders(prism(3, 0.07F), 1, 2, 3);
    struct pose placed = askew();
    struct vec3 middle = pose_apply(&placed, vec3(0, 0, 0.02F));
    assert_true(vec3_length(pose_apply(&triangle->from_mesh_frame, middle)) < 0.001F);
    assert_int_equal(triangle->near_symmetry_count, 0);
    free(triangle);
    free(assert_orders(prism(5, 0.03F), 1, 1, 5));
    free(assert_orders(prism(6, 0.07F), 2, 2, 6));
}

static void a_painted_face_leaves_near_symmetries(void **state __attribute__((unused)))
{
    struct mesh cube = {0};
    shape_add_box(&cube, askew(), vec3(0.1F, 0.1F, 0.1F), SLATE);
    paint(&cube, vec3(-0.05F, -0.05F, 0.0505F), vec3(0.1F, 0, 0), vec3(0, 0.1F, 0));
    struct object_model *model = assert_orders(cube, 1, 1, 4);
    assert_int_equal(model->near_symmetry_count, 5); /* the other faces */
    free(model);

    struct mesh triangle = prism(3, 0.07F);
    paint(&triangle, vec3(0.005F, 0, 0.0405F), vec3(0.035F, 0, 0), vec3(-0.03F, 0.028F, 0));
    model = assert_orders(triangle, 1, 1, 1);
    assert_int_equal(model->near_symmetry_count, 5);
    free(model);
}

static void a_bent_thing_is_tried_end_for_end(void **state __attribute__((unused)))
{
    struct mesh bent = {0};
    shape_add_cylinder(&bent, vec3(0, 0, 0), vec3(0.1F, 0.02F, 0.03F), 0.018F, 24, SLATE);
    shape_add_cylinder(&bent, vec3(0, 0, 0), vec3(-0.05F, 0.07F, 0.02F), 0.018F, 24, SLATE);
    struct object_model *model = assert_orders(bent, 1, 1, 1);
    assert_true(model->near_symmetry_count > 0);
    free(model);
}

static void a_shaded_bowl_with_a_stamp_is_round(void **state __attribute__((unused)))
{
    const struct lathe_ring rings[] = {
        {0, 0, SLATE}, {0.04F, 0, SLATE}, {0.08F, 0.05F, SLATE}, {0.035F, 0.005F, SLATE}, {0, 0.005F, SLATE}};
    struct mesh bowl = {0};
    shape_add_lathe(&bowl, askew(), rings, COUNT_OF(rings), 64);
    for (int i = 0; i < bowl.vertex_count; i++)
        for (int channel = 0; channel < 3; channel++)
            bowl.colours[i][channel] = round_int(190 + 600 * (bowl.vertices[i].x - 1));
    paint(&bowl, vec3(0.005F, -0.012F, 0.0055F), vec3(0.025F, 0, 0), vec3(0, 0.025F, 0));
    free(assert_orders(bowl, ROUND, 1, 1));
}

static void two_axes_imply_the_third(void **state __attribute__((unused)))
{
    const int cases[][2][3] = {{{2, 2, 1}, {2, 2, 2}}, {{1, ROUND, 2}, {2, ROUND, 2}},
                               {{4, 1, 4}, {4, 4, 4}}, {{2, 1, 3}, {2, 1, 3}},
                               {{1, 1, 4}, {1, 1, 4}}, {{ROUND, ROUND, 1}, {ROUND, ROUND, ROUND}}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct symmetry symmetry = {.order = {cases[i][0][0], cases[i][0][1], cases[i][0][2]}};
        symmetry_close(&symmetry);
        assert_memory_equal(symmetry.order, cases[i][1], sizeof symmetry.order);
    }
}

static void equal_poses_have_one_canonical_form(void **state __attribute__((unused)))
{
    const struct symmetry groups[] = {{.order = {2, 1, 3}}, {.order = {5, 1, 2}},     {.order = {2, 2, 2}},
                                      {.order = {4, 4, 4}}, {.order = {2, ROUND, 2}}, {.order = {2, 2, 6}}};
    struct random random = {1};
    for (size_t trial = 0; trial < 100 * COUNT_OF(groups); trial++) {
        const struct symmetry *group = &groups[trial % COUNT_OF(groups)];
        struct mat3 pose = mat3_rotation(vec3(random_between(&random, -2, 2), random_between(&random, -2, 2),
                                              random_between(&random, -2, 2))),
                    twin = pose;
        for (int step = 0; step < 5; step++) {
            int axis = (int)random_below(&random, 3), order = group->order[axis];
            twin =
                mat3_multiply(twin, mat3_rotation(vec3_scale(MAT3_IDENTITY.row[axis],
                                                             order == ROUND ? 1 : 2 * PI_F / (float)order)));
        }
        assert_true(mat3_angle_between_rad(symmetry_canonical(group, pose), symmetry_canonical(group, twin)) <
                    0.01F);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_order_is_found_about_any_axis),
        cmocka_unit_test(a_painted_face_leaves_near_symmetries),
        cmocka_unit_test(a_bent_thing_is_tried_end_for_end),
        cmocka_unit_test(a_shaded_bowl_with_a_stamp_is_round),
        cmocka_unit_test(two_axes_imply_the_third),
        cmocka_unit_test(equal_poses_have_one_canonical_form),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
