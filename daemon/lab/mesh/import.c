#include "lab/mesh/import.h"

#include <assimp/postprocess.h>
#include <errno.h>

#include "base/files.h"
#include "lab/mesh/input.h"
#include "lab/mesh/paint.h"
#include "lab/mesh/reconstruction.h"

#define FARTHEST_COORDINATE 1e12F /* its square is still a float */

struct import {
    const struct aiScene *scene;
    struct mesh *mesh;
    struct mesh_painter *painter;
    bool takes_points; /* the scene has no triangle */
};

static struct pose node_pose(const struct aiNode *node)
{
    const struct aiMatrix4x4 *m = &node->mTransformation;
    return (struct pose){{{{m->a1, m->a2, m->a3}, {m->b1, m->b2, m->b3}, {m->c1, m->c2, m->c3}}},
                         {m->a4, m->b4, m->c4}};
}

static int count_triangles(const struct aiMesh *part)
{
    int count = 0;
    for (unsigned i = 0; i < part->mNumFaces; i++)
        count += part->mFaces[i].mNumIndices == 3;
    return count;
}

static bool is_sane(struct vec3 point)
{
    return fabsf(point.x) + fabsf(point.y) + fabsf(point.z) < FARTHEST_COORDINATE;
}

/* Leaves out points, lines, and vertices that no triangle uses, which would spoil the bounds. */
static int add_part(struct import *import, const struct aiMesh *part, struct pose pose, struct error *error)
{
    struct mesh *mesh = import->mesh;
    int triangle = mesh->triangle_count, vertex = mesh->vertex_count, count = count_triangles(part);
    if (count > MESH_FILE_MAX_TRIANGLES - triangle)
        return FAIL(error, E2BIG, "it has over %d triangles; simplify it", MESH_FILE_MAX_TRIANGLES);
    mesh_grow(mesh, min_int((int)part->mNumVertices, 3 * count), count);
    int *kept_as = NEW(int, part->mNumVertices); /* 1 + the vertex's index in the mesh */
    bool sane = true;
    for (const struct aiFace *face = part->mFaces; face < part->mFaces + part->mNumFaces; face++) {
        if (face->mNumIndices != 3)
            continue;
        for (int corner = 0; corner < 3; corner++) {
            unsigned index = face->mIndices[corner];
            if (!kept_as[index]) {
                struct aiVector3D point = part->mVertices[index];
                mesh->vertices[vertex] = pose_apply(&pose, vec3(point.x, point.y, point.z));
                sane &= is_sane(mesh->vertices[vertex]);
                mesh_painter_note(import->painter, part, index);
                kept_as[index] = ++vertex;
            }
            mesh->triangles[triangle][corner] = kept_as[index] - 1;
        }
        triangle++;
    }
    mesh->vertex_count = vertex;
    free(kept_as);
    return sane ? 0 : FAIL(error, EINVAL, "it has a coordinate that is huge or not a number");
}

/* Scanners mark the points that they missed with NaN. */
static void add_points(struct import *import, const struct aiMesh *part, struct pose pose)
{
    struct mesh *mesh = import->mesh;
    int kept = mesh->vertex_count;
    mesh_grow(mesh, (int)part->mNumVertices, 0);
    for (unsigned i = 0; i < part->mNumVertices; i++) {
        struct aiVector3D point = part->mVertices[i];
        mesh->vertices[kept] = pose_apply(&pose, vec3(point.x, point.y, point.z));
        if (is_sane(mesh->vertices[kept])) {
            mesh_painter_note(import->painter, part, i);
            kept++;
        }
    }
    mesh->vertex_count = kept;
}

static int add_node(struct import *import, const struct aiNode *node, struct pose parent, struct error *error)
{
    struct pose pose = pose_compose(parent, node_pose(node));
    int status = 0;
    for (unsigned i = 0; i < node->mNumMeshes && status == 0; i++)
        if (import->takes_points)
            add_points(import, import->scene->mMeshes[node->mMeshes[i]], pose);
        else
            status = add_part(import, import->scene->mMeshes[node->mMeshes[i]], pose, error);
    for (unsigned i = 0; i < node->mNumChildren && status == 0; i++)
        status = add_node(import, node->mChildren[i], pose, error);
    return status;
}

static int take_scene(const struct aiScene *scene, const char *path, struct mesh *mesh, struct error *error)
{
    /* assimp turns a 3DS file so that y is up, and has no setting against that. */
    const struct pose z_up_again = {.rotation = {{{1, 0, 0}, {0, 0, -1}, {0, 1, 0}}}};
    struct import import = {scene, mesh, mesh_painter_create(scene, path), true};
    for (unsigned i = 0; i < scene->mNumMeshes; i++)
        import.takes_points &= count_triangles(scene->mMeshes[i]) == 0;
    int status = add_node(&import, scene->mRootNode,
                          path_has_suffix(path, ".3ds") ? z_up_again : POSE_IDENTITY, error);
    if (status == 0 && mesh->vertex_count > 0)
        mesh_painter_paint(import.painter, mesh);
    mesh_painter_destroy(import.painter);
    return status;
}

static void take_cloud(const struct polygons *cloud, struct mesh *mesh)
{
    const struct polygon_vertex *points = BUFFER_ITEMS(&cloud->vertices, struct polygon_vertex);
    size_t count = BUFFER_COUNT(&cloud->vertices, struct polygon_vertex);
    float largest = 0;
    for (size_t i = 0; i < count; i++)
        largest = fmaxf(largest, fmaxf(points[i].colour.x, fmaxf(points[i].colour.y, points[i].colour.z)));
    RESIZE(mesh->vertices, count);
    RESIZE(mesh->colours, count);
    for (size_t i = 0; i < count; i++) {
        double colour[3];
        vec3_to_array(vec3_scale(points[i].colour, (float)cloud->has_colours / colour_range(largest)),
                      colour);
        for (int channel = 0; channel < 3; channel++)
            mesh->colours[mesh->vertex_count][channel] =
                (uint8_t)round_int(clamp_float((float)colour[channel], 0, 1) * UINT8_MAX);
        mesh->vertices[mesh->vertex_count] = points[i].point;
        mesh->vertex_count += is_sane(points[i].point);
    }
}

/* One grey all over is what exporters and assimp write for no colour. */
static void drop_plain_grey(struct mesh *mesh)
{
    const uint8_t *first = mesh->colours[0];
    if (abs(first[0] - first[1]) > COLOUR_TOLERANCE || abs(first[1] - first[2]) > COLOUR_TOLERANCE ||
        !mesh_has_one_colour(mesh))
        return;
    free(mesh->colours);
    mesh->colours = NULL;
}

int mesh_import(const char *path, struct mesh *mesh, float *unit_m, struct error *error)
{
    struct mesh_input input = {0};
    int status =
        mesh_input_read(path, aiProcess_ValidateDataStructure | aiProcess_Triangulate, &input, error);
    if (status < 0) {
        mesh_input_clear(&input);
        return status;
    }
    *unit_m = input.unit_m;
    if (input.scene)
        status = take_scene(input.scene, path, mesh, error);
    else
        take_cloud(&input.cloud, mesh);
    mesh_input_clear(&input);
    if (status == 0 && mesh->triangle_count == 0)
        status = mesh_reconstruct(mesh, error);
    if (status == 0)
        drop_plain_grey(mesh);
    else
        error_prefix(error, "%s", path);
    return status;
}
