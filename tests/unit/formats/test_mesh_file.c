#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "base/files.h"
#include "lab/mesh/ply.h"
#include "lab/mesh_file.h"
#include "protocol/image_codec.h"
#include "vision/render/shapes.h"

#define PLY_HEADER(vertices, faces)                                                                          \
    "ply\nformat ascii 1.0\nelement vertex " #vertices "\nproperty float x\nproperty float y\n"              \
    "property float z\nelement face " #faces "\nproperty list uchar int vertex_indices\nend_header\n"
#define PLY_CORNERS "0 0 0\n2 0 0\n2 3 0\n0 3 0\n"
#define OBJ_CORNERS "v 0 0 0\nv 2 0 0\nv 2 3 0\nv 0 3 0\n"

static char folder[] = "/tmp/kinectd-m\xc3\xa9sh XXXXXX";
static struct error error;

static int enter_folder(void **state __attribute__((unused)))
{
    return mkdtemp(folder) ? chdir(folder) : -1;
}

static int remove_folder(void **state __attribute__((unused)))
{
    struct folder_listing listing = {0};
    folder_list(folder, "", &listing, &error);
    for (int i = 0; i < listing.count; i++)
        unlink(listing.names[i]);
    folder_listing_clear(&listing);
    return rmdir(folder);
}

static void put_file(const char *name, struct span contents)
{
    FILE *file = fopen(name, "wb");
    fwrite(contents.bytes, 1, contents.size, file);
    assert_int_equal(fclose(file), 0);
}

static int read_bytes(const char *name, struct span contents, struct mesh *mesh)
{
    put_file(name, contents);
    char *path = memory_format("%s/%s", folder, name);
    int status = mesh_file_read(path, mesh, &error);
    free(path);
    return status;
}

static struct mesh read_text(const char *name, const char *text)
{
    struct mesh mesh;
    if (read_bytes(name, span_of_text(text), &mesh) < 0)
        fail_msg("%s", error.text);
    return mesh;
}

static void assert_bounds(const struct mesh *mesh, struct vec3 low, struct vec3 high)
{
    struct bounds bounds = mesh_bounds(mesh);
    assert_true(vec3_length(vec3_sub(bounds.low, low)) + vec3_length(vec3_sub(bounds.high, high)) < 1e-3F);
}

static void test_a_rectangle_reads_the_same_however_it_was_saved(void **state __attribute__((unused)))
{
    static const char *const files[][2] = {
        {"plain.ply", PLY_HEADER(4, 1) PLY_CORNERS "4 0 1 2 3\n"},
        {"UNENDED.PLY", PLY_HEADER(4, 1) PLY_CORNERS "4 0 1 2 3"},
        {"mac.ply", PLY_HEADER(4, 1) "0 0 0\r2 0 0\r2 3 0\r0 3 0\r4 0 1 2 3\r"},
        {"unused.ply", PLY_HEADER(5, 1) PLY_CORNERS "90 90 90\n4 0 1 2 3\n"},
        {"windows.ply",
         "\xef\xbb\xbfply\r\ncomment\r\nformat ascii 1.0 \r\nMade by hand\r\nelement vertex 4\r\n"
         "property float x\r\nproperty float y\r\nproperty float z\r\n\r\nelement face 1\r\n"
         "property list uchar int vertex_indices\r\nend_header\r\n\r\n0 0 0\r\n 2 0 0\r\n\r\n2\t3 0 \r\n"
         "0 3 0\r\n4 0 1 2 3\r\n"},
        {"plain.obj", OBJ_CORNERS "f 1 2 3 4\n"},
        {"lines.obj", OBJ_CORNERS "v 9 9 9\nl 1 5\nf 1 2 3 4\n"},
        {"windows.obj", "\xef\xbb\xbfv 0 0 0\r\n  v 2 0 0\r\n\r\n\tv 2 3 0\r\nv 0 3 0 \r\nf 1 2 3 4"},
        {"marked.stl", "\xef\xbb\xbfsolid a\r\nfacet normal 0 0 1\r\nouter loop\r\nvertex 0 0 0\r\nvertex 2 "
                       "0 0\r\nvertex 2 3 0\r\n"
                       "endloop\r\nendfacet\r\nfacet normal 0 0 1\r\nouter loop\r\nvertex 0 0 0\r\nvertex 2 "
                       "3 0\r\nvertex 0 3 0\r\n"
                       "endloop\r\nendfacet\r\nendsolid a"},
    };
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        struct mesh mesh = read_text(files[i][0], files[i][1]);
        assert_int_equal(mesh.triangle_count, 2);
        assert_null(mesh.colours);
        assert_bounds(&mesh, vec3(0, 0, 0), vec3(2, 3, 0));
        mesh_clear(&mesh);
    }
}

static void test_bad_files_are_refused_with_the_cause(void **state __attribute__((unused)))
{
    static const char *const files[][3] = {
        {"a.txt", OBJ_CORNERS, "must end in"},
        {"empty.stl", "", "is empty"},
        {"words.ply", "hello\n", "not a PLY"},
        {"words.glb", "hello\n", "not a valid mesh"},
        {"header.ply", "ply\nformat ascii 1.0\nelement vertex 4\n", "cut short"},
        {"rows.ply", PLY_HEADER(4, 2) PLY_CORNERS "3 0 1 2\n", "cut short"},
        {"list.ply", PLY_HEADER(4, 1) PLY_CORNERS "4 0 1", "cut short"},
        {"boast.ply", PLY_HEADER(4000000000, 1) PLY_CORNERS, "cut short"},
        {"huge.ply", PLY_HEADER(4, 10000001) PLY_CORNERS, "over 10000000 faces"},
        {"cloud.ply", PLY_HEADER(4, 0) PLY_CORNERS, "point cloud"},
        {"cloud.obj", OBJ_CORNERS, "point cloud"},
        {"index.ply", PLY_HEADER(4, 1) PLY_CORNERS "4 0 1 2 400000\n", "out of range"},
        {"index.obj", OBJ_CORNERS "f 1 2 9\n", "out of range"},
        {"nan.obj", "v 0 0 0\nv nan 0 0\nv 0 1 0\nf 1 2 3\n", "not a number"},
    };
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        struct mesh mesh;
        assert_true(read_bytes(files[i][0], span_of_text(files[i][1]), &mesh) < 0);
        if (!strstr(error.text, files[i][0]) || !strstr(error.text, files[i][2]))
            fail_msg("%s: %s", files[i][0], error.text);
        assert_null(mesh.vertices);
    }
}

static void test_binary_ply_survives_a_line_feed_as_first_byte_but_no_cut(void **state
                                                                          __attribute__((unused)))
{
    struct mesh box = {0}, mesh;
    struct byte_buffer file = {0};
    shape_add_box(&box, POSE_IDENTITY, vec3(0.1F, 0.2F, 0.3F), 0x204080);
    ply_encode(&box, &file);
    ((uint8_t *)memmem(file.bytes, file.size, "end_header\n", 11))[11] = '\n';
    assert_int_equal(read_bytes("box.ply", buffer_span(&file), &mesh), 0);
    assert_int_equal(mesh.triangle_count, box.triangle_count);
    assert_bounds(&mesh, vec3(-50, -100, -150), vec3(50, 100, 150));
    assert_memory_equal(mesh.colours[0], "\x20\x40\x80", 3);
    mesh_clear(&mesh);
    for (size_t size = 1; size < file.size; size += 37)
        assert_true(read_bytes("cut.ply", (struct span){file.bytes, size}, &mesh) < 0);
    mesh_clear(&box);
    free(file.bytes);
}

static void test_a_texture_lands_the_right_way_up(void **state __attribute__((unused)))
{
    const uint8_t texels[2][2][3] = {{{255, 0, 0}, {0, 255, 0}}, {{0, 0, 255}, {255, 255, 0}}};
    struct image_file image;
    assert_int_equal(image_encode_png((struct image_shape){2, 2, IMAGE_RGB8}, texels, &image, &error), 0);
    put_file("print.png", (struct span){image.bytes, image.size});
    free(image.bytes);
    put_file("paint.mtl", span_of_text("newmtl print\nKd 0.5 0.5 0.5\nmap_Kd C:\\art\\print.png\n"));
    struct mesh mesh =
        read_text("print.obj", "mtllib paint.mtl\n" OBJ_CORNERS "vt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\n"
                               "usemtl print\nf 1/1 2/2 3/3 4/4\n");
    assert_true(mesh.vertex_count > 1000);
    assert_bounds(&mesh, vec3(0, 0, 0), vec3(2, 3, 0));
    for (int i = 0; i < mesh.vertex_count; i++)
        assert_memory_equal(mesh.colours[i], texels[mesh.vertices[i].y < 1.5F][mesh.vertices[i].x >= 1], 3);
    mesh_clear(&mesh);
}

static void test_gltf_nodes_are_placed_and_coloured(void **state __attribute__((unused)))
{
    const float corners[] = {0, 0, 0, 1, 0, 0, 0, 1, 0};
    put_file("corners.bin", (struct span){(const uint8_t *)corners, sizeof corners});
    struct mesh mesh =
        read_text("nested.gltf",
                  "{\"asset\":{\"version\":\"2.0\"},\"scene\":0,\"scenes\":[{\"nodes\":[0]}],"
                  "\"nodes\":[{\"translation\":[0,0,5],\"scale\":[2,2,2],\"mesh\":0,\"children\":[1]},"
                  "{\"translation\":[3,0,0],\"rotation\":[0,0,1,0],\"mesh\":0}],"
                  "\"meshes\":[{\"primitives\":[{\"attributes\":{\"POSITION\":0},\"material\":0}]}],"
                  "\"materials\":[{\"pbrMetallicRoughness\":{\"baseColorFactor\":[1,0.2195,0,1]}}],"
                  "\"accessors\":[{\"bufferView\":0,\"componentType\":5126,\"count\":3,\"type\":\"VEC3\"}],"
                  "\"bufferViews\":[{\"buffer\":0,\"byteLength\":36}],\"buffers\":[{\"uri\":\"corners.bin\","
                  "\"byteLength\":36}]}");
    assert_int_equal(mesh.triangle_count, 2);
    assert_bounds(&mesh, vec3(0, -2, 5), vec3(6, 2, 5));
    assert_memory_equal(mesh.colours[0], "\xff\x80\x00", 3);
    mesh_clear(&mesh);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_rectangle_reads_the_same_however_it_was_saved),
        cmocka_unit_test(test_bad_files_are_refused_with_the_cause),
        cmocka_unit_test(test_binary_ply_survives_a_line_feed_as_first_byte_but_no_cut),
        cmocka_unit_test(test_a_texture_lands_the_right_way_up),
        cmocka_unit_test(test_gltf_nodes_are_placed_and_coloured),
    };
    return cmocka_run_group_tests(tests, enter_folder, remove_folder);
}
