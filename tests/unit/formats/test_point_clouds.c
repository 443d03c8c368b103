#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/memory.h"
#include "base/random.h"
#include "lab/mesh/reconstruction.h"
#include "mesh_folder.h"

enum { BALL_POINTS = 3000, BALL_RADIUS = 50 };

/* Evenly over a ball, with a missed point and a stray one first. */
static struct vec3 ball_point(int index)
{
    const float golden_turn_rad = 2.399963F;
    float z = 1 - 2 * ((float)index + 0.5F) / BALL_POINTS, ring = sqrtf(1 - z * z),
          turn_rad = golden_turn_rad * (float)index;
    return index == 0   ? vec3(NAN, NAN, NAN)
           : index == 1 ? vec3(400, 0, 0)
                        : vec3_scale(vec3(ring * cosf(turn_rad), ring * sinf(turn_rad), z), BALL_RADIUS);
}

static void assert_is_orange_ball(const char *name, struct byte_buffer *file)
{
    struct mesh mesh;
    if (read_bytes(name, buffer_span(file), &mesh) < 0)
        fail_msg("%s", error.text);
    float area = 0;
    for (int i = 0; i < mesh.triangle_count; i++) {
        struct vec3 a = mesh.vertices[mesh.triangles[i][0]], b = mesh.vertices[mesh.triangles[i][1]],
                    c = mesh.vertices[mesh.triangles[i][2]];
        area += vec3_length(vec3_cross(vec3_sub(b, a), vec3_sub(c, a))) / 2;
        assert_float_equal(vec3_length(vec3_add(a, vec3_add(b, c))) / 3, BALL_RADIUS, 0.3F);
    }
    assert_float_equal(area / (4 * PI_F * BALL_RADIUS * BALL_RADIUS), 1.02F, 0.03F);
    assert_all_coloured(mesh, "\xff\x33\x00");
    free(file->bytes);
    *file = (struct byte_buffer){0};
}

static void put_text(struct byte_buffer *file, const char *text)
{
    buffer_put(file, text, strlen(text));
}

#define PCD_HEADER                                                                                           \
    "# .PCD v0.7\nFIELDS x y z rgb\nSIZE 4 4 4 4\nTYPE F F F F\nCOUNT 1 1 1 1\nPOINTS 3000\nDATA "

static void test_points_alone_become_a_surface(void **state __attribute__((unused)))
{
    static const char *const lists[][4] = {
        {"ball.xyz", "x,y,z\r\n", "", ",255,51,0\r\n"},
        {"ball.obj", "# a scan\n", "v ", " 1 0.2 0\nvn 0 0 1\n"},
        {"ball.pcd", PCD_HEADER "ascii\n", "", " 16724736\n"},
        {"ball.ply",
         "ply\nformat ascii 1.0\nelement vertex 3000\nproperty float x\nproperty float y\nproperty float z\n"
         "property uchar red\nproperty uchar green\nproperty uchar blue\nend_header\n",
         "", " 255 51 0\n"}};
    struct byte_buffer file = {0};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        put_text(&file, lists[i][1]);
        for (int n = 0; n < BALL_POINTS; n++) {
            char *line = memory_format("%s%f %f %f%s", lists[i][2], ball_point(n).x, ball_point(n).y,
                                       ball_point(n).z, lists[i][3]);
            put_text(&file, line);
            free(line);
        }
        assert_is_orange_ball(lists[i][0], &file);
    }
    put_text(&file, PCD_HEADER "binary\n");
    for (int n = 0; n < BALL_POINTS; n++) {
        buffer_put(&file, (struct vec3[]){ball_point(n)}, sizeof(struct vec3));
        put_u32(&file, 0xff3300);
    }
    assert_is_orange_ball("binary.pcd", &file);

    /* Each coordinate as four literals, and each colour after the first as a copy of the one before. */
    put_text(&file, PCD_HEADER "binary_compressed\n");
    put_u32(&file, 3 * BALL_POINTS * 5 + 5 + 2 * (BALL_POINTS - 1));
    put_u32(&file, 4 * BALL_POINTS * 4);
    for (int i = 0; i < 3 * BALL_POINTS; i++) {
        struct vec3 point = ball_point(i % BALL_POINTS);
        put_u8(&file, 3);
        buffer_put(&file, &(float[]){point.x, point.y, point.z}[i / BALL_POINTS], sizeof(float));
    }
    buffer_put(&file, "\3\x00\x33\xff\x00", 5);
    for (int n = 1; n < BALL_POINTS; n++)
        buffer_put(&file, "\x40\3", 2);
    assert_is_orange_ball("compressed.pcd", &file);
}

static void test_noise_round_a_dense_scan_is_left_out(void **state __attribute__((unused)))
{
    enum { REPEATS = 30, NOISE_EVERY = 40, STEPS = 1000 };
    struct random random = {1};
    struct mesh cloud = {0};
    mesh_grow(&cloud, REPEATS * BALL_POINTS, 0);
    for (int i = 0; i < cloud.vertex_count; i++) {
        double noise[3];
        for (int axis = 0; axis < 3; axis++)
            noise[axis] = BALL_RADIUS * (4.0 * random_below(&random, STEPS) / STEPS - 2);
        cloud.vertices[i] =
            i % NOISE_EVERY ? ball_point(2 + i / REPEATS % (BALL_POINTS - 2)) : vec3_from_array(noise);
    }
    assert_int_equal(mesh_reconstruct(&cloud, &error), 0);
    assert_true(cloud.vertex_count > 0.9 * BALL_POINTS);
    for (int i = 0; i < cloud.vertex_count; i++)
        assert_float_equal(vec3_length(cloud.vertices[i]), BALL_RADIUS, 2);
    mesh_clear(&cloud);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_points_alone_become_a_surface),
        cmocka_unit_test(test_noise_round_a_dense_scan_is_left_out),
    };
    return cmocka_run_group_tests(tests, enter_folder, remove_folder);
}
