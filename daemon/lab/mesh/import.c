#include "lab/mesh/import.h"

#include <assimp/postprocess.h>
#include <errno.h>

#include "base/memory.h"
#include "lab/mesh/input.h"
#include "lab/mesh/paint.h"

#define FARTHEST_COORDINATE 1e12F /* its square is still a float */

struct import {
    const struct aiScene *scene;
    struct mesh *mesh;
    struct mesh_painter *painter;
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

static int add_node(struct import *import, const struct aiNode *node, struct pose parent, struct error *error)
{
    struct pose pose = pose_compose(parent, node_pose(node));
    int status = 0;
    for (unsigned i = 0; i < node->mNumMeshes && status == 0; i++)
        status = add_part(import, import->scene->mMeshes[node->mMeshes[i]], pose, error);
    for (unsigned i = 0; i < node->mNumChildren && status == 0; i++)
        status = add_node(import, node->mChildren[i], pose, error);
    return status;
}

int mesh_import(const char *path, struct mesh *mesh, struct error *error)
{
    const struct aiScene *scene;
    int status =
        mesh_input_read(path, aiProcess_ValidateDataStructure | aiProcess_Triangulate, &scene, error);
    if (status < 0)
        return status;
    struct import import = {scene, mesh, mesh_painter_create(scene, path)};
    status = add_node(&import, scene->mRootNode, POSE_IDENTITY, error);
    if (status == 0 && mesh->triangle_count == 0)
        status = FAIL(error, EINVAL, MESH_HAS_NO_FACES);
    if (status == 0)
        mesh_painter_paint(import.painter, mesh);
    else
        error_prefix(error, "%s", path);
    mesh_painter_destroy(import.painter);
    aiReleaseImport(scene);
    return status;
}
