#include "lab/mesh/paint.h"

#include <assimp/material.h>

#include "base/files.h"
#include "base/log.h"
#include "lab/mesh/polygons.h"
#include "lab/mesh/texture.h"

enum {
    EDGES_ACROSS = 96, /* the mesh's diagonal, where it is textured */
    MOST_SPLITS = 400 * 1000,
};

#define DISPLAY_GAMMA 2.2F

struct material {
    bool studied;
    struct vec3 colour;
    int uv_set;
    struct texture texture; /* without texels if there is none */
    enum aiTextureMapMode wrapping[3];
    struct mat3 uv_transform; /* of (u, v, 1) */
};

/* A vertex's colour is its tint times its material's texture at (u, v). */
struct coat {
    const struct material *material;
    struct vec3 tint;
    float u, v;
};

struct mesh_painter {
    const struct aiScene *scene;
    const char *path;
    bool is_gltf;
    float colour_range; /* of the vertices */
    struct material *materials;
    struct byte_buffer coats; /* one for each vertex */
};

struct mesh_painter *mesh_painter_create(const struct aiScene *scene, const char *path)
{
    struct mesh_painter *painter = NEW(struct mesh_painter, 1);
    painter->scene = scene;
    painter->path = path;
    painter->is_gltf = path_has_suffix(path, ".gltf") || path_has_suffix(path, ".glb");
    painter->materials = NEW(struct material, scene->mNumMaterials);
    float largest = 0;
    for (unsigned part = 0; part < scene->mNumMeshes; part++) {
        const struct aiColor4D *colours = scene->mMeshes[part]->mColors[0];
        for (unsigned i = 0; colours && i < scene->mMeshes[part]->mNumVertices; i++)
            largest = fmaxf(largest, fmaxf(colours[i].r, fmaxf(colours[i].g, colours[i].b)));
    }
    painter->colour_range = colour_range(largest);
    return painter;
}

void mesh_painter_destroy(struct mesh_painter *painter)
{
    for (unsigned i = 0; i < painter->scene->mNumMaterials; i++)
        free(painter->materials[i].texture.texels);
    free(painter->materials);
    free(painter->coats.bytes);
    free(painter);
}

/* glTF's colours are linear in light; the others' are as displayed. */
static struct vec3 as_displayed(const struct mesh_painter *painter, struct aiColor4D stored, float range)
{
    struct vec3 colour = vec3(stored.r / range, stored.g / range, stored.b / range);
    const float power = 1 / DISPLAY_GAMMA;
    return painter->is_gltf ? vec3(powf(colour.x, power), powf(colour.y, power), powf(colour.z, power))
                            : colour;
}

/* KHR_texture_transform scales, turns and then shifts, with v counted downwards. assimp counts v upwards, and
 * restates the shift for a turn about the image's centre in a way that holds only for an even scale. So the
 * file's own numbers are recovered from it. */
static struct mat3 find_uv_transform(const struct mesh_painter *painter, const struct aiMaterial *source)
{
    enum { SHIFT_U, SHIFT_V, SCALE_U, SCALE_V, TURN, TERMS };
    ai_real terms[TERMS];
    unsigned count = TERMS;
    if (!painter->is_gltf ||
        aiGetMaterialFloatArray(source, _AI_MATKEY_UVTRANSFORM_BASE, aiTextureType_DIFFUSE, 0, terms,
                                &count) != aiReturn_SUCCESS ||
        count != TERMS)
        return MAT3_IDENTITY;
    float cosine = cosf(-terms[TURN]), sine = sinf(-terms[TURN]), across = terms[SCALE_U],
          down = terms[SCALE_V];
    float shift_u = terms[SHIFT_U] - across / 2 * (sine - cosine + 1);
    float shift_v = down / 2 * (sine + cosine - 1) + 1 - down - terms[SHIFT_V];
    const struct mat3 flip = {{{1, 0, 0}, {0, -1, 1}, {0, 0, 1}}};
    struct mat3 stated = {
        {{across * cosine, down * sine, shift_u}, {-across * sine, down * cosine, shift_v}, {0, 0, 1}}};
    return mat3_multiply(flip, mat3_multiply(stated, flip));
}

static const struct material *find_material(struct mesh_painter *painter, unsigned index)
{
    struct material *material = &painter->materials[index];
    if (material->studied)
        return material;
    const struct aiMaterial *source = painter->scene->mMaterials[index];
    struct aiColor4D colour = {1, 1, 1, 1};
    struct aiString name;
    struct error error;
    unsigned uv_set = 0;
    aiGetMaterialColor(source, AI_MATKEY_COLOR_DIFFUSE, &colour);
    if (aiGetMaterialTexture(source, aiTextureType_DIFFUSE, 0, &name, NULL, &uv_set, NULL, NULL,
                             material->wrapping, NULL) == aiReturn_SUCCESS &&
        texture_load(painter->scene, painter->path, name.data, &material->texture, &error) < 0)
        log_line(LOG_WARNING, "%s: going on without the texture %.200s: %s", painter->path, name.data,
                 error.text);
    material->studied = true;
    material->uv_set = uv_set < AI_MAX_NUMBER_OF_TEXTURECOORDS ? (int)uv_set : 0;
    material->colour =
        as_displayed(painter, colour, colour_range(fmaxf(colour.r, fmaxf(colour.g, colour.b))));
    material->uv_transform = find_uv_transform(painter, source);
    return material;
}

/* glTF multiplies the material's colour in. Elsewhere it is what to show for want of anything better. */
void mesh_painter_note(struct mesh_painter *painter, const struct aiMesh *part, unsigned vertex)
{
    static const struct material bare = {0};
    const struct material *material = find_material(painter, part->mMaterialIndex);
    const struct aiVector3D *uvs = material->texture.texels ? part->mTextureCoords[material->uv_set] : NULL;
    bool tinted = part->mColors[0] && (painter->is_gltf || !uvs);
    struct vec3 base = painter->is_gltf || !(uvs || tinted) ? material->colour : vec3(1, 1, 1);
    struct vec3 own =
        tinted ? as_displayed(painter, part->mColors[0][vertex], painter->colour_range) : vec3(1, 1, 1);
    struct vec3 uv =
        mat3_apply(&material->uv_transform, uvs ? vec3(uvs[vertex].x, uvs[vertex].y, 1) : vec3(0, 0, 1));
    *BUFFER_APPEND(&painter->coats, struct coat) = (struct coat){
        uvs ? material : &bare, vec3(base.x * own.x, base.y * own.y, base.z * own.z), uv.x, uv.y};
}

/* The corner at which a textured triangle's longest edge starts, or -1 if it needs no split. */
static int edge_to_split(const struct mesh_painter *painter, const struct mesh *mesh, int triangle,
                         float longest)
{
    const uint32_t *corners = mesh->triangles[triangle];
    int edge = -1;
    for (int i = 0; i < 3 && BUFFER_ITEMS(&painter->coats, struct coat)[corners[0]].material->texture.texels;
         i++) {
        float length =
            vec3_length(vec3_sub(mesh->vertices[corners[i]], mesh->vertices[corners[(i + 1) % 3]]));
        if (length > longest) {
            longest = length;
            edge = i;
        }
    }
    return edge;
}

/* The mesh has room for one more vertex and triangle. */
static void split(struct mesh_painter *painter, struct mesh *mesh, int triangle, int edge)
{
    uint32_t *corners = mesh->triangles[triangle], *other = mesh->triangles[mesh->triangle_count++];
    uint32_t from = corners[edge], to = corners[(edge + 1) % 3], middle = mesh->vertex_count++;
    struct coat a = BUFFER_ITEMS(&painter->coats, struct coat)[from],
                b = BUFFER_ITEMS(&painter->coats, struct coat)[to];
    *BUFFER_APPEND(&painter->coats, struct coat) = (struct coat){
        a.material, vec3_scale(vec3_add(a.tint, b.tint), 0.5F), (a.u + b.u) / 2, (a.v + b.v) / 2};
    mesh->vertices[middle] = vec3_scale(vec3_add(mesh->vertices[from], mesh->vertices[to]), 0.5F);
    memcpy(other, corners, sizeof *mesh->triangles);
    other[edge] = corners[(edge + 1) % 3] = middle;
}

/* It goes in rounds, so that if the budget runs out the detail is still even. */
static void split_textured(struct mesh_painter *painter, struct mesh *mesh)
{
    float longest = vec3_length(bounds_size(mesh_bounds(mesh))) / EDGES_ACROSS;
    int most_triangles = mesh->triangle_count + MOST_SPLITS;
    RESIZE(mesh->vertices, mesh->vertex_count + MOST_SPLITS);
    RESIZE(mesh->triangles, most_triangles);
    for (int before = 0; before < mesh->triangle_count;) {
        before = mesh->triangle_count;
        for (int i = 0; i < before && mesh->triangle_count < most_triangles; i++) {
            int edge = edge_to_split(painter, mesh, i, longest);
            if (edge >= 0)
                split(painter, mesh, i, edge);
        }
    }
}

/* Where a texture repeats, a coordinate of exactly 1 is still the far edge. */
static int texel_index(float coordinate, int size, enum aiTextureMapMode wrapping)
{
    float share = coordinate == 1 || wrapping == aiTextureMapMode_Clamp ? coordinate
                  : wrapping == aiTextureMapMode_Mirror                 ? fabsf(remainderf(coordinate, 2))
                                                                        : coordinate - floorf(coordinate);
    return min_int((int)(clamp_float(share, 0, 1) * (float)size), size - 1);
}

static void paint_vertex(const struct coat *coat, uint8_t colour[3])
{
    const struct material *material = coat->material;
    const uint8_t white[3] = {UINT8_MAX, UINT8_MAX, UINT8_MAX}, *texel = white;
    if (material->texture.texels) {
        int row = material->texture.shape.height - 1 -
                  texel_index(coat->v, material->texture.shape.height, material->wrapping[1]);
        texel = material->texture.texels +
                3 * (row * material->texture.shape.width +
                     texel_index(coat->u, material->texture.shape.width, material->wrapping[0]));
    }
    const float tint[3] = {coat->tint.x, coat->tint.y, coat->tint.z};
    for (int channel = 0; channel < 3; channel++)
        colour[channel] = (uint8_t)round_int(clamp_float(tint[channel], 0, 1) * (float)texel[channel]);
}

bool mesh_has_one_colour(const struct mesh *mesh)
{
    for (int i = 1; i < mesh->vertex_count; i++)
        for (int channel = 0; channel < 3; channel++)
            if (abs(mesh->colours[i][channel] - mesh->colours[0][channel]) > COLOUR_TOLERANCE)
                return false;
    return true;
}

void mesh_painter_paint(struct mesh_painter *painter, struct mesh *mesh)
{
    split_textured(painter, mesh);
    RESIZE(mesh->colours, mesh->vertex_count);
    for (int i = 0; i < mesh->vertex_count; i++)
        paint_vertex(&BUFFER_ITEMS(&painter->coats, struct coat)[i], mesh->colours[i]);
}
