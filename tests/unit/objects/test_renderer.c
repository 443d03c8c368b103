#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/frame.h"
#include "base/memory.h"
#include "base/random.h"
#include "vision/render/sensor_noise.h"
#include "vision/render/shapes.h"

static const struct camera camera = {83, 61, 70, 72, 40.3F, 31.1F};

static struct vec3 random_vector(struct random *random, float most)
{
    float x = random_between(random, -most, most), y = random_between(random, -most, most);
    return vec3(x, y, random_between(random, -most, most));
}

/* Where a ray from inside a box about the origin leaves it, in units of the ray. */
static float exit_depth_m(struct vec3 eye, struct vec3 ray, struct vec3 half_m)
{
    return min_float((copysignf(half_m.x, ray.x) - eye.x) / ray.x,
                     min_float((copysignf(half_m.y, ray.y) - eye.y) / ray.y,
                               (copysignf(half_m.z, ray.z) - eye.z) / ray.z));
}

/* Every wall crosses the near plane or the image's border, and a crack would leave a pixel empty. */
static void test_a_room_seen_from_inside_has_exact_depth_and_no_cracks(void **state __attribute__((unused)))
{
    const struct vec3 half_m = {1, 1.5F, 2};
    struct mesh room = {0};
    struct renderer *renderer = renderer_create();
    struct random random = {1};
    shape_add_box(&room, POSE_IDENTITY, vec3_scale(half_m, 2), 0x4080c0);
    for (int round = 0; round < 100; round++) {
        struct pose viewer = {.rotation = mat3_rotation(random_vector(&random, PI_F))};
        viewer.position = random_vector(&random, 0.9F);
        const struct rendering *seen =
            render(renderer, &camera, &(struct placed_mesh){&room, pose_invert(viewer)}, 1,
                   &(struct lighting){{0, 0, -1}, 1});
        for (int y = 0, pixel = 0; y < camera.height; y++)
            for (int x = 0; x < camera.width; x++, pixel++) {
                struct vec3 ray = mat3_apply(&viewer.rotation, camera_lift(&camera, x, y, 1));
                assert_float_equal(seen->depth_m[pixel], exit_depth_m(viewer.position, ray, half_m), 1e-3);
                assert_memory_equal(seen->rgb + 3 * pixel, "\x40\x80\xc0", 3);
            }
    }
    renderer_destroy(renderer);
    mesh_clear(&room);
}

static void test_the_sensor_casts_a_shadow_to_the_left_and_keeps_the_mean_depth(void **state
                                                                                __attribute__((unused)))
{
    const struct camera kinect = CAMERA_KINECT;
    const int row = kinect.height / 2 * kinect.width, edge_px = kinect.width / 2, shadow_px = 19;
    struct mesh wall = {0}, board = {0};
    shape_add_panel(&wall, vec3(-3, -3, 2), vec3(6, 0, 0), vec3(0, 6, 0), 0);
    shape_add_panel(&board, vec3(0, -3, 1), vec3(0.2F, 0, 0), vec3(0, 6, 0), 0);
    struct renderer *renderer = renderer_create();
    const struct rendering *seen = render(
        renderer, &kinect, (struct placed_mesh[]){{&board, POSE_IDENTITY}, {&wall, POSE_IDENTITY}}, 2, NULL);
    assert_int_equal(seen->ids[row + edge_px - 1], 2);
    assert_int_equal(seen->ids[row + edge_px], 1);

    uint16_t *depth_mm = NEW(uint16_t, camera_pixels(&kinect));
    sensor_measure_depth(&SENSOR_KINECT, seen, 1, depth_mm);
    for (int x = edge_px - shadow_px + 2; x < edge_px - 2; x++)
        assert_int_equal(depth_mm[row + x], NO_DEPTH);
    float mean_mm = 0, variance_mm2 = 0;
    const int wall_px = edge_px - shadow_px - 4;
    for (int x = 0; x < wall_px; x++) {
        mean_mm += (float)depth_mm[row + x] / wall_px;
        variance_mm2 += square(depth_mm[row + x] - 2000.0F) / wall_px;
    }
    assert_float_equal(mean_mm, 2000, 2);
    assert_float_equal(sqrtf(variance_mm2), 5, 2.5);
    free(depth_mm);
    renderer_destroy(renderer);
    mesh_clear(&wall);
    mesh_clear(&board);
}

static void test_decimation_keeps_the_shape(void **state __attribute__((unused)))
{
    const float radius_m = 0.1F, cell_m = 0.01F;
    struct mesh fine = {0};
    shape_add_cylinder(&fine, vec3(0, 0, 0), vec3(0, 0, 0.2F), radius_m, 2000, 0x102030);
    struct mesh coarse = mesh_decimate(&fine, cell_m);
    assert_in_range(coarse.triangle_count, 100, fine.triangle_count / 10);
    assert_true(vec3_length(vec3_sub(bounds_size(mesh_bounds(&coarse)), bounds_size(mesh_bounds(&fine)))) <
                cell_m / 4);
    assert_memory_equal(coarse.colours[0], "\x10\x20\x30", 3);
    mesh_clear(&fine);
    mesh_clear(&coarse);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_room_seen_from_inside_has_exact_depth_and_no_cracks),
        cmocka_unit_test(test_the_sensor_casts_a_shadow_to_the_left_and_keeps_the_mean_depth),
        cmocka_unit_test(test_decimation_keeps_the_shape),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
