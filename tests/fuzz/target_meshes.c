/* The mesh and point files that are read without assimp, and what is then made of their points. */
#include "fuzz.h"
#include "lab/mesh/ply.h"
#include "lab/mesh/polygons.h"
#include "lab/mesh/reconstruction.h"
#include "lab/mesh/units.h"
#include "vision/render/shapes.h"

enum { GRID_SIDE = 11, STL_HEADER_BYTES = 80 };

static void make_meshes(seed_taker *take)
{
    struct mesh mesh = {0};
    struct byte_buffer file = {0};
    shape_add_panel(&mesh, vec3(0, 0, 0), vec3(1, 0, 0), vec3(0, 1, 0), 0);
    ply_encode(&mesh, &file);
    take(buffer_span(&file));
    take(span_of_text("ply\nformat ascii 1.0\ncomment TextureFile a.png\nelement vertex 3\nproperty float x\n"
                      "property double y\nelement face 1\nproperty list uchar int vertex_indices\n"
                      "property list uchar float texcoord\nproperty int red\nend_header\n"
                      "0 0\n1 0\n0 1\n3 0 1 2 6 0 0 1 0 0 1 255\n"));
    static const char pcd[] = "FIELDS x y z rgb\nSIZE 4 4 4 4\nTYPE F F F U\nCOUNT 1 1 1 1\nPOINTS 1\n"
                              "DATA binary_compressed\n\x08\0\0\0\x10\0\0\0\3abcd\xe0\3\3";
    take((struct span){(const uint8_t *)pcd, sizeof pcd - 1});
    file.size = 0;
    buffer_put(&file, (char[STL_HEADER_BYTES]){"COLOR=abcd <unit meter='0,01'/>"}, STL_HEADER_BYTES);
    put_u32(&file, 1);
    buffer_put(&file, (float[]){0, 0, 1, 0, 0, 0, 2, 0, 0, 0, 3, 0}, sizeof(float[12]));
    put_u16(&file, 1);
    take(buffer_span(&file));
    file.size = 0;
    for (int i = 0; i < GRID_SIDE * GRID_SIDE; i++)
        buffer_put(&file, (char[]){'1' + i % 9, ' ', '1' + i / 9 % 9, ' ', '1' + i / 81, '\n'}, 6);
    take(buffer_span(&file));
    free(file.bytes);
    mesh_clear(&mesh);
}

static void reconstruct(const struct polygons *cloud)
{
    struct mesh mesh = {0};
    size_t count = BUFFER_COUNT(&cloud->vertices, struct polygon_vertex);
    RESIZE(mesh.vertices, count);
    for (size_t i = 0; i < count; i++) {
        mesh.vertices[mesh.vertex_count] = BUFFER_ITEMS(&cloud->vertices, struct polygon_vertex)[i].point;
        mesh.vertex_count += isfinite(vec3_length(mesh.vertices[mesh.vertex_count]));
    }
    if (fuzz_accepts(mesh_reconstruct(&mesh, &fuzz_error)))
        for (int i = 0; i < 3 * mesh.triangle_count; i++)
            REQUIRE(mesh.triangles[i / 3][i % 3] < (uint32_t)mesh.vertex_count);
    mesh_clear(&mesh);
}

/* What was read survives being written for assimp. */
static bool run_reader(polygon_reader *read, struct span file)
{
    struct polygons polygons = {0}, again = {0};
    struct byte_buffer written = {0};
    bool accepted = fuzz_accepts(read(file, &polygons, &fuzz_error)) && polygons.vertices.size > 0;
    if (accepted && polygons.face_count == 0)
        reconstruct(&polygons);
    if (accepted) {
        polygons_encode(&polygons, &written);
        REQUIRE(ply_read(buffer_span(&written), &again, &fuzz_error) == 0);
        REQUIRE(again.face_count == polygons.face_count && again.vertices.size == polygons.vertices.size);
    }
    polygons_clear(&polygons);
    polygons_clear(&again);
    free(written.bytes);
    return accepted;
}

static bool run_mesh(struct span input)
{
    struct byte_buffer file = {(uint8_t *)span_to_text(input), input.size, input.size};
    bool accepted = run_reader(ply_read, buffer_span(&file));
    accepted |= run_reader(pcd_read, buffer_span(&file));
    accepted |= run_reader(point_list_read, buffer_span(&file));
    accepted |= stl_has_colours(buffer_span(&file)) && run_reader(stl_read, buffer_span(&file));
    REQUIRE(unit_take_declared("case.dae", &file) >= 0);
    free(file.bytes);
    return accepted;
}

const struct fuzz_target fuzz_mesh = {"mesh", make_meshes, run_mesh, 1500, NULL};
