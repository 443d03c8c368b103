#include "lab/mesh/paint.h"

#include <assimp/material.h>
#include <errno.h>

#include "base/files.h"
#include "base/log.h"
#include "formats/bytes.h"
#include "protocol/image_codec.h"

enum {
    EDGES_ACROSS = 96, /* the mesh's diagonal, where it is textured */
    MOST_SPLITS = 400 * 1000,
    GREY_SPREAD = 8, /* between the channels of what still counts as grey */
};

#define DISPLAY_GAMMA 2.2F

struct material {
    bool studied;
    struct vec3 colour;
    int uv_set;
    struct image_shape shape;
    uint8_t *texels; /* NULL without a texture */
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
    return painter;
}

void mesh_painter_destroy(struct mesh_painter *painter)
{
    for (unsigned i = 0; i < painter->scene->mNumMaterials; i++)
        free(painter->materials[i].texels);
    free(painter->materials);
    free(painter->coats.bytes);
    free(painter);
}

static int decode_texture(const void *bytes, size_t size, struct material *material, struct error *error)
{
    int status = image_measure(bytes, size, &material->shape, error);
    if (status < 0)
        return status;
    material->shape.format = IMAGE_RGB8;
    uint8_t *texels = NEW(uint8_t, image_bytes(material->shape));
    status = image_decode(bytes, size, material->shape, texels, error);
    if (status == 0)
        material->texels = texels;
    else
        free(texels);
    return status;
}

/* Exporters leave backslashes in the name, or a folder on the machine that made the file. */
static char *find_texture(const char *mesh_path, char *name)
{
    for (char *slash = strchr(name, '\\'); slash; slash = strchr(slash, '\\'))
        *slash = '/';
    const char *mesh_slash = strrchr(mesh_path, '/'), *name_slash = strrchr(name, '/');
    int folder_length = mesh_slash ? (int)(mesh_slash + 1 - mesh_path) : 0;
    char *path = memory_format("%.*s%s", name[0] == '/' ? 0 : folder_length, mesh_path, name);
    if (file_exists(path) || !name_slash)
        return path;
    free(path);
    return memory_format("%.*s%s", folder_length, mesh_path, name_slash + 1);
}

/* "*N" names the Nth image within the scene's own file. */
static int load_texture(const struct mesh_painter *painter, char *name, struct material *material,
                        struct error *error)
{
    if (name[0] == '*') {
        unsigned long index = strtoul(name + 1, NULL, 10);
        if (index >= painter->scene->mNumTextures)
            return FAIL(error, EINVAL, "the file does not hold it");
        const struct aiTexture *image = painter->scene->mTextures[index];
        return decode_texture(image->pcData, image->mWidth, material, error);
    }
    char *path = find_texture(painter->path, name), *bytes = NULL;
    size_t size;
    int status = file_read(path, IMAGE_MAX_FILE_BYTES, &bytes, &size, error);
    if (status == 0)
        status = decode_texture(bytes, size, material, error);
    free(bytes);
    free(path);
    return status;
}

/* glTF's colours are linear in light; the others' are as displayed. */
static struct vec3 as_displayed(const struct mesh_painter *painter, struct aiColor4D colour)
{
    if (!painter->is_gltf)
        return vec3(colour.r, colour.g, colour.b);
    const float power = 1 / DISPLAY_GAMMA;
    return vec3(powf(colour.r, power), powf(colour.g, power), powf(colour.b, power));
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
    if (aiGetMaterialTexture(source, aiTextureType_DIFFUSE, 0, &name, NULL, &uv_set, NULL, NULL, NULL,
                             NULL) == aiReturn_SUCCESS &&
        load_texture(painter, name.data, material, &error) < 0)
        log_line(LOG_WARNING, "%s: going on without the texture %.200s: %s", painter->path, name.data,
                 error.text);
    material->studied = true;
    material->uv_set = uv_set < AI_MAX_NUMBER_OF_TEXTURECOORDS ? (int)uv_set : 0;
    material->colour = as_displayed(painter, colour);
    return material;
}

/* glTF multiplies the material's colour in. Elsewhere it is what to show for want of anything better. */
void mesh_painter_note(struct mesh_painter *painter, const struct aiMesh *part, unsigned vertex)
{
    static const struct material bare = {0};
    const struct material *material = find_material(painter, part->mMaterialIndex);
    const struct aiVector3D *uvs = material->texels ? part->mTextureCoords[material->uv_set] : NULL;
    bool tinted = part->mColors[0] && (painter->is_gltf || !uvs);
    struct vec3 base = painter->is_gltf || !(uvs || tinted) ? material->colour : vec3(1, 1, 1);
    struct vec3 own = tinted ? as_displayed(painter, part->mColors[0][vertex]) : vec3(1, 1, 1);
    *BUFFER_APPEND(&painter->coats, struct coat) =
        (struct coat){uvs ? material : &bare, vec3(base.x * own.x, base.y * own.y, base.z * own.z),
                      uvs ? uvs[vertex].x : 0, uvs ? uvs[vertex].y : 0};
}

/* The corner at which a textured triangle's longest edge starts, or -1 if it needs no split. */
static int edge_to_split(const struct mesh_painter *painter, const struct mesh *mesh, int triangle,
                         float longest)
{
    const uint32_t *corners = mesh->triangles[triangle];
    int edge = -1;
    for (int i = 0; i < 3 && BUFFER_ITEMS(&painter->coats, struct coat)[corners[0]].material->texels; i++) {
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

/* Textures repeat, but a coordinate of exactly 1 is the far edge. */
static int texel_index(float coordinate, int size)
{
    float share = coordinate == 1 ? 1 : coordinate - floorf(coordinate);
    return min_int((int)(clamp_float(share, 0, 1) * (float)size), size - 1);
}

static void paint_vertex(const struct coat *coat, uint8_t colour[3])
{
    const struct material *material = coat->material;
    const uint8_t white[3] = {UINT8_MAX, UINT8_MAX, UINT8_MAX}, *texel = white;
    if (material->texels) {
        int row = material->shape.height - 1 - texel_index(coat->v, material->shape.height);
        texel = material->texels +
                3 * (row * material->shape.width + texel_index(coat->u, material->shape.width));
    }
    const float tint[3] = {coat->tint.x, coat->tint.y, coat->tint.z};
    for (int channel = 0; channel < 3; channel++)
        colour[channel] = (uint8_t)round_int(clamp_float(tint[channel], 0, 1) * (float)texel[channel]);
}

/* One grey all over is what exporters and assimp write for no colour. */
static bool is_plain(const struct mesh *mesh)
{
    const uint8_t *first = mesh->colours[0];
    return abs(first[0] - first[1]) <= GREY_SPREAD && abs(first[1] - first[2]) <= GREY_SPREAD &&
           memcmp(mesh->colours, mesh->colours + 1, (mesh->vertex_count - 1) * sizeof *mesh->colours) == 0;
}

void mesh_painter_paint(struct mesh_painter *painter, struct mesh *mesh)
{
    split_textured(painter, mesh);
    RESIZE(mesh->colours, mesh->vertex_count);
    for (int i = 0; i < mesh->vertex_count; i++)
        paint_vertex(&BUFFER_ITEMS(&painter->coats, struct coat)[i], mesh->colours[i]);
    if (is_plain(mesh)) {
        free(mesh->colours);
        mesh->colours = NULL;
    }
}
