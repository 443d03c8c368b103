#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <assimp/cexport.h>
#include <assimp/cimport.h>
#include <cmocka.h>
#include <errno.h>
#include <png.h>
#include <stdio.h>
#include <unistd.h>
#include <zip.h>

#include "base/files.h"
#include "lab/mesh/ply.h"
#include "lab/mesh/teaching.h"
#include "mesh_folder.h"
#include "protocol/image_codec.h"
#include "vision/render/shapes.h"

#define PLY_HEADER(vertices, faces)                                                                          \
    "ply\nformat ascii 1.0\nelement vertex " #vertices "\nproperty float x\nproperty float y\n"              \
    "property float z\nelement face " #faces "\nproperty list uchar int vertex_indices\nend_header\n"
#define PLY_CORNERS "0 0 0\n2 0 0\n2 3 0\n0 3 0\n"
#define OBJ_CORNERS "v 0 0 0\nv 2 0 0\nv 2 3 0\nv 0 3 0\n"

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
        {"part.STEP", "ISO-10303-21;", "export it as STL"},
        {"commas.xyz", "1,5 2,5 3,5\n", "is not a point"},
        {"short.xyz", "1 2 3\n1 2\n", "'1 2' is not a point"},
        {"words.pcd", "hello\n", "not a PCD"},
        {"rows.pcd", "FIELDS x y z\nPOINTS 2\nDATA ascii\n1 2 3\n", "cut short"},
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

static void test_colours_read_the_same_however_they_are_typed_and_named(void **state __attribute__((unused)))
{
    static const char *const ways[][3] = {
        {"int", "", "255 51 0"},           {"uint", "", "255 51 0"},        {"float", "", "255 51 0"},
        {"double", "", "1 0.2 0"},         {"ushort", "", "65535 13107 0"}, {"char", "", "-1 51 0"},
        {"uchar", "diffuse_", "255 51 0"},
    };
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        const char *type = ways[i][0], *prefix = ways[i][1], *rgb = ways[i][2];
        char *text = memory_format(
            "ply\nformat ascii 1.0\nelement vertex 3\nproperty float x\nproperty float y\nproperty float z\n"
            "property %s %sred\nproperty %s %sgreen\nproperty %s %sblue\nelement face 1\n"
            "property list uchar int vertex_index\nend_header\n0 0 0 %s\n1 0 0 %s\n0 1 0 %s\n3 0 1 2\n",
            type, prefix, type, prefix, type, prefix, rgb, rgb, rgb);
        assert_all_coloured(read_text("typed.ply", text), "\xff\x33\x00");
        free(text);
    }
    assert_all_coloured(
        read_text("bytes.obj", "v 0 0 0 255 51 0\nv 1 0 0 255 51 0\nv 0 1 0 255 51 0\nf 1 2 3\n"),
        "\xff\x33\x00");
    put_file("Paint Pot.MTL", span_of_text("newmtl red\nKd 1 0.2 0\n"));
    assert_all_coloured(
        read_text("case.obj", "mtllib C:\\work\\paint pot.mtl\nusemtl red\n" OBJ_CORNERS "f 1 2 3\n"),
        "\xff\x33\x00");
}

static void test_stl_facets_keep_their_colours_in_both_conventions(void **state __attribute__((unused)))
{
    const struct {
        char header[80];
        uint16_t bits;
        const char *rgb;
    } ways[] = {{"VisCAM", 0x8000 | 31 << 10 | 6 << 5, "\xff\x31\x00"},
                {"COLOR=\x10\x20\x80\xff", 31 | 6 << 5, "\xff\x31\x00"},
                {"COLOR=\x10\x20\x80\xff", 0x8000, "\x10\x20\x80"}};
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        struct byte_buffer file = {0};
        struct mesh mesh;
        buffer_put(&file, ways[i].header, sizeof ways[i].header);
        put_u32(&file, 1);
        buffer_put(&file, (float[]){0, 0, 1, 0, 0, 0, 2, 0, 0, 0, 3, 0}, sizeof(float[12]));
        put_u16(&file, ways[i].bits);
        assert_int_equal(read_bytes("facets.stl", buffer_span(&file), &mesh), 0);
        assert_bounds(&mesh, vec3(0, 0, 0), vec3(2, 3, 0));
        assert_all_coloured(mesh, ways[i].rgb);
        free(file.bytes);
    }
}

static const uint8_t QUARTERS[2][2][3] = {{{255, 0, 0}, {0, 255, 0}}, {{0, 0, 255}, {255, 255, 0}}};

/* Of the four colours, each so many texels wide and one high. */
static void put_quarters(const char *name, int width)
{
    uint8_t *texels = NEW(uint8_t, 4 * width * 3);
    for (int i = 0; i < 4 * width; i++)
        memcpy(texels + 3 * i, QUARTERS[i / width / 2][i / width % 2], 3);
    png_image png = {.version = PNG_IMAGE_VERSION, .width = 2 * width, .height = 2, .format = PNG_FORMAT_RGB};
    assert_true(png_image_write_to_file(&png, name, false, texels, 0, NULL));
    free(texels);
}

#define PLY_FACES_WITH(comment, properties, first, second)                                                   \
    "ply\nformat ascii 1.0\n" comment "element vertex 4\nproperty float x\nproperty float y\n"               \
    "property float z\nelement face 2\nproperty list uchar int vertex_indices\n" properties                  \
    "property uchar red\nproperty uchar green\nproperty uchar blue\nend_header\n" PLY_CORNERS                \
    "3 0 1 2 " first "\n3 0 2 3 " second "\n"

static void test_ply_faces_keep_their_own_colours_and_textures(void **state __attribute__((unused)))
{
    put_quarters("atlas.png", 1);
    const char *const files[] = {
        PLY_FACES_WITH("", "", "255 0 0", "255 255 0"),
        PLY_FACES_WITH("comment TextureFile atlas.png\n", "property list uchar float texcoord\n",
                       "6 .2 .7 .2 .7 .2 .7 255 255 255", "6 .7 .2 .7 .2 .7 .2 255 255 255")};
    for (size_t file = 0; file < COUNT_OF(files); file++) {
        struct mesh mesh = read_text("faces.ply", files[file]);
        for (int i = 0; i < mesh.triangle_count; i++) {
            const uint32_t *corners = mesh.triangles[i];
            struct vec3 sum = vec3_add(mesh.vertices[corners[0]],
                                       vec3_add(mesh.vertices[corners[1]], mesh.vertices[corners[2]]));
            bool is_second = sum.y / 3 > sum.x / 2;
            for (int corner = 0; corner < 3; corner++)
                assert_memory_equal(mesh.colours[corners[corner]], QUARTERS[is_second][is_second], 3);
        }
        mesh_clear(&mesh);
    }
}

static void test_a_texture_past_the_limit_of_images_is_shrunk(void **state __attribute__((unused)))
{
    put_quarters("wide.png", 4096);
    put_file("wide.mtl", span_of_text("newmtl print\nmap_Kd WIDE.png\n"));
    assert_all_coloured(
        read_text("wide.obj", "mtllib wide.mtl\n" OBJ_CORNERS "vt 0.2 0.5\nusemtl print\nf 1/1 2/1 3/1\n"),
        "\x80\x00\x80");
}

static void test_gltf_texture_transforms_follow_the_extension(void **state __attribute__((unused)))
{
    const float corners_and_uvs[] = {0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 1};
    const float turn = 0.7F, across = 0.6F, down = 1.7F, shift_u = 0.15F, shift_v = 0.4F;
    put_file("uvs.bin", (struct span){(const uint8_t *)corners_and_uvs, sizeof corners_and_uvs});
    put_quarters("four colours.png", 1);
    char *text = memory_format(
        "{\"asset\":{\"version\":\"2.0\"},\"scene\":0,\"scenes\":[{\"nodes\":[0]}],\"nodes\":[{\"mesh\":0}],"
        "\"extensionsUsed\":[\"KHR_texture_transform\"],"
        "\"meshes\":[{\"primitives\":[{\"attributes\":{\"POSITION\":0,\"TEXCOORD_0\":1},\"material\":0}]}],"
        "\"materials\":[{\"pbrMetallicRoughness\":{\"baseColorTexture\":{\"index\":0,\"extensions\":"
        "{\"KHR_texture_transform\":{\"offset\":[%g,%g],\"rotation\":%g,\"scale\":[%g,%g]}}}}}],"
        "\"textures\":[{\"source\":0}],\"images\":[{\"uri\":\"four%%20colours.png\"}],"
        "\"accessors\":[{\"bufferView\":0,\"componentType\":5126,\"count\":3,\"type\":\"VEC3\"},"
        "{\"bufferView\":0,\"byteOffset\":36,\"componentType\":5126,\"count\":3,\"type\":\"VEC2\"}],"
        "\"bufferViews\":[{\"buffer\":0,\"byteLength\":60}],\"buffers\":[{\"uri\":\"uvs.bin\",\"byteLength\":"
        "60}]}",
        shift_u, shift_v, turn, across, down);
    struct mesh mesh = read_text("turned.gltf", text);
    int right = 0;
    for (int i = 0; i < mesh.vertex_count; i++) {
        float x = mesh.vertices[i].x * across, y = mesh.vertices[i].y * down;
        float u = shift_u + x * cosf(turn) + y * sinf(turn), v = shift_v - x * sinf(turn) + y * cosf(turn);
        right += memcmp(mesh.colours[i], QUARTERS[v - floorf(v) >= 0.5F][u - floorf(u) >= 0.5F], 3) == 0;
    }
    assert_true(mesh.vertex_count > 1000 && right > 0.99 * mesh.vertex_count);
    mesh_clear(&mesh);
    free(text);
}

static struct mesh read_to_teach(const char *name, const char *units)
{
    struct mesh mesh;
    if (mesh_read_for_teaching(name, units, false, &mesh, &error) < 0)
        fail_msg("%s", error.text);
    return mesh;
}

static void put_mesh(const char *name, const struct mesh *mesh)
{
    struct byte_buffer file = {0};
    ply_encode(mesh, &file);
    put_file(name, buffer_span(&file));
    free(file.bytes);
}

static void test_each_format_keeps_its_axes(void **state __attribute__((unused)))
{
    static const char *const formats[][2] = {{"collada", "box.dae"}, {"fbxa", "box.fbx"},
                                             {"3ds", "box.3ds"},     {"x3d", "box.x3d"},
                                             {"glb2", "box.glb"},    {"stlb", "box.stl"}};
    struct mesh box = {0};
    shape_add_box(&box, (struct pose){MAT3_IDENTITY, {0.05F, 0.1F, 0.15F}}, vec3(0.1F, 0.2F, 0.3F), 0x204080);
    put_mesh("box.ply", &box);
    const struct aiScene *scene = aiImportFile("box.ply", 0);
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        assert_int_equal(aiExportScene(scene, formats[i][0], formats[i][1], 0), aiReturn_SUCCESS);
        struct mesh mesh = read_to_teach(formats[i][1], NULL);
        assert_bounds(&mesh, vec3(0, 0, 0), vec3(0.1F, 0.2F, 0.3F));
        mesh_clear(&mesh);
    }
    aiReleaseImport(scene);
    mesh_clear(&box);
}

#define COLLADA(asset)                                                                                       \
    "<?xml version=\"1.0\"?><COLLADA xmlns=\"http://www.collada.org/2005/11/COLLADASchema\" "                \
    "version=\"1.4.1\"><asset>" asset                                                                        \
    "<up_axis>Z_UP</up_axis></asset><library_geometries><geometry id=\"g\">"                                 \
    "<mesh><source id=\"s\"><float_array id=\"a\" count=\"9\">0 0 0 4 0 0 0 6 8</float_array>"               \
    "<technique_common><accessor source=\"#a\" count=\"3\" stride=\"3\"><param name=\"X\" type=\"float\"/>"  \
    "<param name=\"Y\" type=\"float\"/><param name=\"Z\" type=\"float\"/></accessor></technique_common>"     \
    "</source><vertices id=\"v\"><input semantic=\"POSITION\" source=\"#s\"/></vertices>"                    \
    "<triangles count=\"1\"><input semantic=\"VERTEX\" source=\"#v\" offset=\"0\"/><p>0 1 2</p></triangles>" \
    "</mesh></geometry></library_geometries><library_visual_scenes><visual_scene id=\"w\"><node>"            \
    "<instance_geometry url=\"#g\"/></node></visual_scene></library_visual_scenes><scene>"                   \
    "<instance_visual_scene url=\"#w\"/></scene></COLLADA>"

static void test_units_are_given_or_declared_or_the_only_plausible_ones(void **state __attribute__((unused)))
{
    static const struct {
        const char *name, *text, *units;
        float length_m;
    } files[] = {
        {"inch.dae", COLLADA("<unit name=\"inch\" meter=\"0.0254\"/>"), NULL, 0.2032F},
        {"comma.dae", COLLADA("<unit meter = '0,01' name='centimeter'/>"), NULL, 0.08F},
        {"given.dae", COLLADA("<unit meter=\"0.0254\"/>"), "cm", 0.08F},
        {"metres.obj", "v 0 0 0\nv 0.4 0 0\nv 0 0.6 0.8\nf 1 2 3\n", NULL, 0.8F},
        {"plain.off", "OFF\n3 1 0\n0 0 0\n40 0 0\n0 60 80\n3 0 1 2\n", NULL, 0.08F},
        {"inch.amf",
         "<?xml version=\"1.0\"?><amf unit=\"inch\"><object id=\"1\"><mesh><vertices>"
         "<vertex><coordinates><x>0</x><y>0</y><z>0</z></coordinates></vertex>"
         "<vertex><coordinates><x>4</x><y>0</y><z>0</z></coordinates></vertex>"
         "<vertex><coordinates><x>0</x><y>6</y><z>8</z></coordinates></vertex></vertices>"
         "<volume><triangle><v1>0</v1><v2>1</v2><v3>2</v3></triangle></volume></mesh></object></amf>",
         NULL, 0.2032F},
    };
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        put_file(files[i].name, span_of_text(files[i].text));
        struct mesh mesh = read_to_teach(files[i].name, files[i].units);
        assert_bounds(&mesh, vec3(0, 0, 0), vec3_scale(vec3(0.5F, 0.75F, 1), files[i].length_m));
        mesh_clear(&mesh);
    }
    struct mesh mesh;
    put_file("either.dae", span_of_text(COLLADA("")));
    assert_int_equal(mesh_read_for_teaching("either.dae", NULL, false, &mesh, &error), -ERANGE);
    assert_non_null(strstr(error.text, "try --units cm or in"));
    assert_int_equal(mesh_read_for_teaching("metres.obj", "mm", false, &mesh, &error), -ERANGE);
}

static void test_a_3mf_file_has_its_declared_unit(void **state __attribute__((unused)))
{
    static const char *const members[][2] = {
        {"_rels/.rels", "<Relationships><Relationship Target=\"/3D/3dmodel.model\" Id=\"r\" Type="
                        "\"http://schemas.microsoft.com/3dmanufacturing/2013/01/3dmodel\"/></Relationships>"},
        {"3D/3dmodel.model",
         "<model unit=\"centimeter\"><resources><object id=\"1\" type=\"model\"><mesh><vertices>"
         "<vertex x=\"0\" y=\"0\" z=\"0\"/><vertex x=\"40\" y=\"0\" z=\"0\"/><vertex x=\"0\" y=\"60\" "
         "z=\"80\"/>"
         "</vertices><triangles><triangle v1=\"0\" v2=\"1\" "
         "v3=\"2\"/></triangles></mesh></object></resources>"
         "<build><item objectid=\"1\"/></build></model>"}};
    zip_t *archive = zip_open("part.3mf", ZIP_CREATE, NULL);
    for (size_t i = 0; i < COUNT_OF(members); i++)
        zip_file_add(archive, members[i][0],
                     zip_source_buffer(archive, members[i][1], strlen(members[i][1]), 0), 0);
    assert_int_equal(zip_close(archive), 0);
    struct mesh mesh = read_to_teach("part.3mf", NULL);
    assert_bounds(&mesh, vec3(0, 0, 0), vec3(0.4F, 0.6F, 0.8F));
    mesh_clear(&mesh);
}

static void test_debris_goes_and_real_parts_stay(void **state __attribute__((unused)))
{
    struct mesh parts = {0};
    shape_add_box(&parts, POSE_IDENTITY, vec3(0.1F, 0.1F, 0.1F), 0xcad1ee);
    shape_add_box(&parts, (struct pose){MAT3_IDENTITY, {0.2F, 0, 0}}, vec3(0.04F, 0.04F, 0.04F), 0xcad1ee);
    shape_add_box(&parts, (struct pose){MAT3_IDENTITY, {0, 0.1F, 0}}, vec3(0.001F, 0.1F, 0.001F), 0xcad1ee);
    int triangle_count = parts.triangle_count;
    const struct vec3 places[] = {{0.6F, 0, 0}, {0, -0.1F, 0}, {-900, 0.3F, 40}};
    for (size_t i = 0; i < COUNT_OF(places); i++)
        shape_add_panel(&parts, places[i], vec3(0.001F, 0, 0), vec3(0, 0.001F, 0), 0xcad1ee);
    put_mesh("debris.ply", &parts);
    struct mesh mesh = read_to_teach("debris.ply", NULL);
    assert_int_equal(mesh.triangle_count, triangle_count);
    assert_bounds(&mesh, vec3(-0.05F, -0.05F, -0.05F), vec3(0.22F, 0.15F, 0.05F));
    assert_null(mesh.colours); /* a CAD program's pale blue */
    mesh_clear(&mesh);
    mesh_clear(&parts);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_rectangle_reads_the_same_however_it_was_saved),
        cmocka_unit_test(test_bad_files_are_refused_with_the_cause),
        cmocka_unit_test(test_binary_ply_survives_a_line_feed_as_first_byte_but_no_cut),
        cmocka_unit_test(test_a_texture_lands_the_right_way_up),
        cmocka_unit_test(test_gltf_nodes_are_placed_and_coloured),
        cmocka_unit_test(test_colours_read_the_same_however_they_are_typed_and_named),
        cmocka_unit_test(test_stl_facets_keep_their_colours_in_both_conventions),
        cmocka_unit_test(test_ply_faces_keep_their_own_colours_and_textures),
        cmocka_unit_test(test_a_texture_past_the_limit_of_images_is_shrunk),
        cmocka_unit_test(test_gltf_texture_transforms_follow_the_extension),
        cmocka_unit_test(test_each_format_keeps_its_axes),
        cmocka_unit_test(test_units_are_given_or_declared_or_the_only_plausible_ones),
        cmocka_unit_test(test_a_3mf_file_has_its_declared_unit),
        cmocka_unit_test(test_debris_goes_and_real_parts_stay),
    };
    return cmocka_run_group_tests(tests, enter_folder, remove_folder);
}
