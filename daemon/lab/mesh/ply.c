/* Left to itself, assimp makes up the rest of a PLY file that is cut short, misreads colours of most types,
 * ignores those of faces, and smears a face's texture coordinates over its neighbours. */
#include "lab/mesh/ply.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <strings.h>

#include "base/log.h"
#include "lab/mesh/polygons.h"
#include "lab/mesh_file.h"

enum { MAX_ELEMENTS = 32, MAX_PROPERTIES = 128, LINE_BYTES = 512 };

enum role { IGNORED, X, Y, Z, RED, GREEN, BLUE, U, V, INDICES, CORNER_UVS, ROLE_COUNT };

struct property {
    struct number_type length, value; /* a list's length has bytes, and a single value's none */
    enum role role;
};

struct element {
    enum { OTHER, VERTICES, FACES, STRIPS } kind;
    uint64_t count;
    bool has[ROLE_COUNT];
    int property_count;
    struct property properties[MAX_PROPERTIES];
};

struct ply {
    enum { FORMAT_UNKNOWN, FORMAT_TEXT, FORMAT_LITTLE_ENDIAN, FORMAT_BIG_ENDIAN } format;
    int element_count, texture_count;
    struct element elements[MAX_ELEMENTS];
    struct polygons *polygons;
    struct byte_buffer indices, uvs;             /* of the item in hand, as doubles */
    struct byte_buffer face_colours, corner_uvs; /* for each face and each corner, if the faces have them */
};

/* It has no bytes if the name is unknown. */
static struct number_type find_type(const char *name)
{
    static const struct {
        const char *name, *alias;
        struct number_type type;
    } types[] = {{"char", "int8", {NUMBER_SIGNED, 1}},    {"uchar", "uint8", {NUMBER_UNSIGNED, 1}},
                 {"short", "int16", {NUMBER_SIGNED, 2}},  {"ushort", "uint16", {NUMBER_UNSIGNED, 2}},
                 {"int", "int32", {NUMBER_SIGNED, 4}},    {"uint", "uint32", {NUMBER_UNSIGNED, 4}},
                 {"float", "float32", {NUMBER_FLOAT, 4}}, {"double", "float64", {NUMBER_FLOAT, 8}}};
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (strcmp(name, types[i].name) == 0 || strcmp(name, types[i].alias) == 0)
            return types[i].type;
    return (struct number_type){0};
}

static enum role find_role(const char *name, bool is_list)
{
    static const char *const names[ROLE_COUNT][4] = {
        [X] = {"x"},
        [Y] = {"y"},
        [Z] = {"z"},
        [RED] = {"red", "r", "diffuse_red"},
        [GREEN] = {"green", "g", "diffuse_green"},
        [BLUE] = {"blue", "b", "diffuse_blue"},
        [U] = {"u", "s", "texture_u", "tx"},
        [V] = {"v", "t", "texture_v", "ty"},
        [INDICES] = {"vertex_indices", "vertex_index"},
        [CORNER_UVS] = {"texcoord"},
    };
    for (enum role role = X; role < ROLE_COUNT; role++)
        for (size_t i = 0; i < COUNT_OF(names[role]) && names[role][i]; i++)
            if (strcasecmp(name, names[role][i]) == 0 && is_list == (role >= INDICES))
                return role;
    return IGNORED;
}

static bool add_property(struct ply *ply, char words[][LINE_BYTES])
{
    if (ply->element_count == 0)
        return false;
    struct element *element = &ply->elements[ply->element_count - 1];
    bool is_list = strcmp(words[1], "list") == 0;
    struct property property = {find_type(is_list ? words[2] : ""), find_type(words[is_list ? 3 : 1]),
                                find_role(words[is_list ? 4 : 2], is_list)};
    if (element->property_count == MAX_PROPERTIES || !property.value.bytes ||
        (is_list && !property.length.bytes))
        return false;
    property.role = element->has[property.role] ? IGNORED : property.role;
    element->has[property.role] = true;
    element->properties[element->property_count++] = property;
    return true;
}

static bool add_element(struct ply *ply, const char *name, const char *count)
{
    if (ply->element_count == MAX_ELEMENTS || !isdigit((unsigned char)count[0]))
        return false;
    struct element *element = &ply->elements[ply->element_count++];
    element->count = strtoull(count, NULL, 10);
    element->kind = strcmp(name, "vertex") == 0      ? VERTICES
                    : strcmp(name, "face") == 0      ? FACES
                    : strcmp(name, "tristrips") == 0 ? STRIPS
                                                     : OTHER;
    return true;
}

static bool set_format(struct ply *ply, const char *name)
{
    ply->format = strcmp(name, "ascii") == 0                  ? FORMAT_TEXT
                  : strcmp(name, "binary_little_endian") == 0 ? FORMAT_LITTLE_ENDIAN
                  : strcmp(name, "binary_big_endian") == 0    ? FORMAT_BIG_ENDIAN
                                                              : FORMAT_UNKNOWN;
    return ply->format != FORMAT_UNKNOWN;
}

static bool take_header_line(struct ply *ply, const char *text)
{
    char words[5][LINE_BYTES] = {""};
    int rest = 0;
    sscanf(text, "%s %s %n%s %s %s", words[0], words[1], &rest, words[2], words[3], words[4]);
    if (strcmp(words[0], "format") == 0)
        return set_format(ply, words[1]);
    if (strcmp(words[0], "element") == 0)
        return add_element(ply, words[1], words[2]);
    if (strcmp(words[0], "property") == 0)
        return add_property(ply, words);
    if (strcmp(words[1], "TextureFile") == 0 && words[2][0] && ply->texture_count++ == 0)
        ply->polygons->texture = memory_format("%s", text + rest);
    return true;
}

static int read_header(struct byte_cursor *cursor, struct ply *ply, struct error *error)
{
    struct span line = take_line(cursor);
    if (!span_is(line, "ply") && !span_is(line, "PLY") && !span_is(line, "\xef\xbb\xbfply"))
        return FAIL(error, EINVAL, "it is not a PLY file: its first line must be 'ply'");
    while (line = take_line(cursor), !span_is(line, "end_header")) {
        if (line.size == 0)
            return FAIL(error, EINVAL, "it is cut short within its header");
        char text[LINE_BYTES];
        snprintf(text, sizeof text, "%.*s", (int)line.size, (const char *)line.bytes);
        if (!take_header_line(ply, text))
            return FAIL(error, EINVAL, "cannot make sense of '%.80s' in its header", text);
    }
    for (const struct element *element = ply->elements; element < ply->elements + ply->element_count;
         element++) {
        if (element->count > 0 && element->property_count == 0)
            return FAIL(error, EINVAL, "its header has an element without properties");
        if (element->kind == FACES && element->count > MESH_FILE_MAX_TRIANGLES)
            return FAIL(error, E2BIG, "it has over %d faces; simplify it", MESH_FILE_MAX_TRIANGLES);
    }
    return ply->format == FORMAT_UNKNOWN ? FAIL(error, EINVAL, "its header names no format") : 0;
}

static double take_number(const struct ply *ply, struct byte_cursor *cursor, struct number_type type)
{
    return ply->format == FORMAT_TEXT ? take_text_number(cursor)
                                      : take_binary_number(cursor, type, ply->format == FORMAT_BIG_ENDIAN);
}

/* Fills the single values by their roles, and the lists in `ply`. */
static void take_item(struct ply *ply, struct byte_cursor *file, const struct element *element,
                      float values[ROLE_COUNT])
{
    struct byte_cursor line = {0}, *cursor = ply->format == FORMAT_TEXT ? &line : file;
    if (ply->format == FORMAT_TEXT)
        line.left = take_line(file);
    ply->indices.size = ply->uvs.size = 0;
    for (const struct property *property = element->properties;
         property < element->properties + element->property_count; property++) {
        if (property->length.bytes == 0) {
            double value = take_number(ply, cursor, property->value);
            bool is_byte_colour =
                property->role >= RED && property->role <= BLUE && property->value.bytes == 1;
            values[property->role] =
                (float)(is_byte_colour ? (value < 0 ? value + UINT8_MAX + 1 : value) / UINT8_MAX : value);
            continue;
        }
        double length = take_number(ply, cursor, property->length);
        for (uint32_t i = 0; i < length && !cursor->overrun; i++) {
            double value = take_number(ply, cursor, property->value);
            if (property->role != IGNORED)
                *BUFFER_APPEND(property->role == INDICES ? &ply->indices : &ply->uvs, double) = value;
        }
    }
    file->overrun |= line.overrun;
}

/* What is no index becomes one that is out of range. */
static void put_face(struct polygons *polygons, const double *indices, size_t count)
{
    put_u32(&polygons->faces, count);
    for (size_t i = 0; i < count; i++)
        put_u32(&polygons->faces,
                indices[i] >= 0 && indices[i] < UINT32_MAX ? (uint32_t)indices[i] : UINT32_MAX);
    polygons->face_count++;
}

static void add_face(struct ply *ply, const struct element *element, struct vec3 colour)
{
    size_t count = BUFFER_COUNT(&ply->indices, double);
    const double *indices = BUFFER_ITEMS(&ply->indices, double), *uvs = BUFFER_ITEMS(&ply->uvs, double);
    for (size_t i = 2; element->kind == STRIPS && i < count; i++)
        if (indices[i - 2] >= 0 && indices[i - 1] >= 0 && indices[i] >= 0) /* -1 begins another strip */
            put_face(ply->polygons, indices + i - 2, 3);
    if (element->kind == STRIPS || count < 3)
        return;
    put_face(ply->polygons, indices, count);
    if (element->has[RED])
        *BUFFER_APPEND(&ply->face_colours, struct vec3) = colour;
    for (size_t i = 0; element->has[CORNER_UVS] && i < 2 * count; i++)
        *BUFFER_APPEND(&ply->corner_uvs, float) = i < BUFFER_COUNT(&ply->uvs, double) ? (float)uvs[i] : 0;
}

static int read_body(struct byte_cursor *cursor, struct ply *ply, struct error *error)
{
    struct polygons *polygons = ply->polygons;
    for (const struct element *element = ply->elements; element < ply->elements + ply->element_count;
         element++) {
        polygons->has_colours |= element->kind == VERTICES && element->has[RED];
        polygons->has_uvs |= element->kind == VERTICES && element->has[U];
        for (uint64_t item = 0; item < element->count && !cursor->overrun; item++) {
            float values[ROLE_COUNT] = {0};
            take_item(ply, cursor, element, values);
            struct vec3 colour = vec3(values[RED], values[GREEN], values[BLUE]);
            if (element->kind == VERTICES)
                *BUFFER_APPEND(&polygons->vertices, struct polygon_vertex) = (struct polygon_vertex){
                    vec3(values[X], values[Y], values[Z]), colour, values[U], values[V]};
            else if (element->kind != OTHER)
                add_face(ply, element, colour);
        }
    }
    if (cursor->overrun)
        return FAIL(error, EINVAL, "it is cut short: it holds fewer numbers than its header says");
    for (struct byte_cursor faces = {.left = buffer_span(&polygons->faces)}; faces.left.size > 0;)
        for (uint32_t count = take_u32(&faces); count > 0; count--)
            if (take_u32(&faces) >= BUFFER_COUNT(&polygons->vertices, struct polygon_vertex))
                return FAIL(error, EINVAL, "a face has a vertex index that is out of range");
    return 0;
}

static bool vertex_colours_vary(const struct polygons *polygons)
{
    const struct polygon_vertex *vertices = BUFFER_ITEMS(&polygons->vertices, struct polygon_vertex);
    for (size_t i = 1; i < BUFFER_COUNT(&polygons->vertices, struct polygon_vertex); i++)
        if (vec3_length(vec3_sub(vertices[i].colour, vertices[0].colour)) > 0)
            return true;
    return false;
}

/* Gives each corner a vertex of its own, which takes what its face says. Exporters write white for colours
 * that they do not have, on the vertices or on the faces. */
static void move_to_corners(struct ply *ply)
{
    struct polygons *polygons = ply->polygons;
    bool takes_colours = ply->face_colours.size == polygons->face_count * sizeof(struct vec3) &&
                         !vertex_colours_vary(polygons);
    struct byte_cursor uvs = {.left = buffer_span(&ply->corner_uvs)};
    if (polygons->face_count == 0 || (!takes_colours && uvs.left.size == 0))
        return;
    struct byte_buffer corners = {0};
    uint32_t *words = BUFFER_ITEMS(&polygons->faces, uint32_t), corner_count = 0;
    for (size_t face = 0; face < polygons->face_count; face++)
        for (uint32_t count = *words++; count > 0; count--) {
            struct polygon_vertex vertex = BUFFER_ITEMS(&polygons->vertices, struct polygon_vertex)[*words];
            struct span uv = take_span(&uvs, sizeof(float[2]));
            if (uv.size > 0) {
                memcpy(&vertex.u, uv.bytes, sizeof vertex.u);
                memcpy(&vertex.v, uv.bytes + sizeof vertex.u, sizeof vertex.v);
            }
            if (takes_colours)
                vertex.colour = BUFFER_ITEMS(&ply->face_colours, struct vec3)[face];
            *BUFFER_APPEND(&corners, struct polygon_vertex) = vertex;
            *words++ = corner_count++;
        }
    free(polygons->vertices.bytes);
    polygons->vertices = corners;
    polygons->has_colours |= takes_colours;
    polygons->has_uvs |= ply->corner_uvs.size > 0;
}

int ply_read(struct span file, struct polygons *polygons, struct error *error)
{
    struct byte_cursor cursor = {.left = file};
    struct ply *ply = NEW(struct ply, 1);
    ply->polygons = polygons;
    int status = read_header(&cursor, ply, error);
    if (status == 0)
        status = read_body(&cursor, ply, error);
    if (status == 0)
        move_to_corners(ply);
    if (status == 0 && ply->texture_count > 1) {
        log_line(LOG_WARNING,
                 "going on without the %d textures of a PLY file, as only one can be read; save it as OBJ",
                 ply->texture_count);
        free(polygons->texture);
        polygons->texture = NULL;
    }
    free(ply->indices.bytes);
    free(ply->uvs.bytes);
    free(ply->face_colours.bytes);
    free(ply->corner_uvs.bytes);
    free(ply);
    return status;
}

void ply_encode(const struct mesh *mesh, struct byte_buffer *file)
{
    char *header = memory_format("ply\nformat binary_little_endian 1.0\nelement vertex %d\n"
                                 "property float x\nproperty float y\nproperty float z\n"
                                 "property uchar red\nproperty uchar green\nproperty uchar blue\n"
                                 "element face %d\nproperty list uchar int vertex_indices\nend_header\n",
                                 mesh->vertex_count, mesh->triangle_count);
    buffer_put(file, header, strlen(header));
    free(header);
    for (int i = 0; i < mesh->vertex_count; i++) {
        struct vec3 point_mm = vec3_scale(mesh->vertices[i], MM_PER_M);
        buffer_put(file, &point_mm, sizeof point_mm);
        buffer_put(file, mesh->colours[i], sizeof *mesh->colours);
    }
    for (int i = 0; i < mesh->triangle_count; i++) {
        put_u8(file, 3);
        buffer_put(file, mesh->triangles[i], sizeof *mesh->triangles);
    }
}
