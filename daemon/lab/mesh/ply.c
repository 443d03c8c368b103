#include "lab/mesh/ply.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>

#include "lab/mesh/input.h"
#include "lab/mesh_file.h"

enum { MAX_ELEMENTS = 32, MAX_PROPERTIES = 128, LINE_BYTES = 512 };

struct element {
    uint64_t count;
    int property_count;
    struct property {
        uint8_t length_bytes; /* of a list's length; 0 for a single value */
        uint8_t value_bytes;
    } properties[MAX_PROPERTIES];
};

struct header {
    enum { FORMAT_UNKNOWN, FORMAT_TEXT, FORMAT_LITTLE_ENDIAN, FORMAT_BIG_ENDIAN } format;
    uint64_t face_count;
    int element_count;
    struct element elements[MAX_ELEMENTS];
};

/* With its ending: LF, CR LF or CR. */
static size_t line_length(struct span text)
{
    for (size_t i = 0; i + 1 < text.size; i++)
        if (text.bytes[i] == '\n' || (text.bytes[i] == '\r' && text.bytes[i + 1] != '\n'))
            return i + 1;
    return text.size;
}

/* The next line that is not blank, without blanks at its ends. Empty at the end of the file. */
static struct span take_line(struct byte_cursor *cursor)
{
    struct span line = {0};
    while (line.size == 0 && cursor->left.size > 0) {
        line = take_span(cursor, line_length(cursor->left));
        while (line.size > 0 && isspace(line.bytes[line.size - 1]))
            line.size--;
        while (line.size > 0 && isspace(line.bytes[0]))
            line = (struct span){line.bytes + 1, line.size - 1};
    }
    return line;
}

static void put_line(struct byte_buffer *file, struct span line)
{
    buffer_put(file, line.bytes, line.size);
    buffer_put(file, "\n", 1);
}

/* 0 for an unknown type. */
static uint8_t type_bytes(const char *name)
{
    static const struct {
        const char *name;
        uint8_t bytes;
    } types[] = {{"char", 1},  {"uchar", 1},   {"int8", 1},   {"uint8", 1},  {"short", 2}, {"ushort", 2},
                 {"int16", 2}, {"uint16", 2},  {"int", 4},    {"uint", 4},   {"int32", 4}, {"uint32", 4},
                 {"float", 4}, {"float32", 4}, {"double", 8}, {"float64", 8}};
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (strcmp(name, types[i].name) == 0)
            return types[i].bytes;
    return 0;
}

static bool add_property(struct header *header, char words[][LINE_BYTES])
{
    if (header->element_count == 0)
        return false;
    struct element *element = &header->elements[header->element_count - 1];
    bool is_list = strcmp(words[1], "list") == 0;
    struct property property = {is_list ? type_bytes(words[2]) : 0, type_bytes(words[is_list ? 3 : 1])};
    if (element->property_count == MAX_PROPERTIES || !property.value_bytes ||
        (is_list && !property.length_bytes))
        return false;
    element->properties[element->property_count++] = property;
    return true;
}

static bool add_element(struct header *header, const char *name, const char *count)
{
    if (header->element_count == MAX_ELEMENTS || !isdigit((unsigned char)count[0]))
        return false;
    struct element *element = &header->elements[header->element_count++];
    element->count = strtoull(count, NULL, 10);
    if (strcmp(name, "face") == 0)
        header->face_count = element->count;
    return true;
}

static bool set_format(struct header *header, const char *name)
{
    header->format = strcmp(name, "ascii") == 0                  ? FORMAT_TEXT
                     : strcmp(name, "binary_little_endian") == 0 ? FORMAT_LITTLE_ENDIAN
                     : strcmp(name, "binary_big_endian") == 0    ? FORMAT_BIG_ENDIAN
                                                                 : FORMAT_UNKNOWN;
    return header->format != FORMAT_UNKNOWN;
}

/* Copies all of it but the last line, and the remarks that say nothing to assimp. */
static int read_header(struct byte_cursor *cursor, struct header *header, struct byte_buffer *tidy,
                       struct error *error)
{
    struct span line = take_line(cursor);
    if (!span_is(line, "ply") && !span_is(line, "PLY") && !span_is(line, "\xef\xbb\xbfply"))
        return FAIL(error, EINVAL, "it is not a PLY file: its first line must be 'ply'");
    put_line(tidy, span_of_text("ply"));
    while (line = take_line(cursor), !span_is(line, "end_header")) {
        if (line.size == 0)
            return FAIL(error, EINVAL, "it is cut short within its header");
        char text[LINE_BYTES], words[4][LINE_BYTES] = {""};
        snprintf(text, sizeof text, "%.*s", (int)line.size, (const char *)line.bytes);
        sscanf(text, "%s %s %s %s", words[0], words[1], words[2], words[3]);
        bool understood = true;
        if (strcmp(words[0], "format") == 0)
            understood = set_format(header, words[1]);
        else if (strcmp(words[0], "element") == 0)
            understood = add_element(header, words[1], words[2]);
        else if (strcmp(words[0], "property") == 0)
            understood = add_property(header, words);
        else if (strcmp(words[1], "TextureFile") != 0)
            continue;
        if (!understood)
            return FAIL(error, EINVAL, "cannot make sense of '%.80s' in its header", text);
        put_line(tidy, line);
    }
    if (header->format == FORMAT_UNKNOWN)
        return FAIL(error, EINVAL, "its header names no format");
    if (header->face_count > MESH_FILE_MAX_TRIANGLES)
        return FAIL(error, E2BIG, "it has over %d faces; simplify it", MESH_FILE_MAX_TRIANGLES);
    return header->face_count == 0 ? FAIL(error, EINVAL, MESH_HAS_NO_FACES) : 0;
}

static void skip_binary_item(struct byte_cursor *cursor, const struct element *element, bool big_endian)
{
    for (int i = 0; i < element->property_count; i++) {
        struct span length = take_span(cursor, element->properties[i].length_bytes);
        uint32_t count = length.size == 0;
        for (size_t k = 0; k < length.size; k++)
            count = count << 8 | length.bytes[big_endian ? k : length.size - 1 - k];
        take_span(cursor, (uint64_t)count * element->properties[i].value_bytes);
    }
}

/* The line must have a word for every value. */
static void copy_text_item(struct byte_cursor *cursor, const struct element *element,
                           struct byte_buffer *tidy)
{
    struct span line = take_line(cursor);
    size_t at = 0;
    for (int i = 0; i < element->property_count; i++) {
        bool is_length = element->properties[i].length_bytes > 0;
        for (uint64_t words = 1; words > 0 && !cursor->overrun; words--, is_length = false) {
            uint32_t number = 0;
            cursor->overrun = at == line.size;
            for (; at < line.size && !isspace(line.bytes[at]); at++)
                number = 10 * number + (line.bytes[at] - '0');
            while (at < line.size && isspace(line.bytes[at]))
                at++;
            words += is_length ? number : 0;
        }
    }
    put_line(tidy, line);
}

static int copy_body(struct byte_cursor *cursor, const struct header *header, struct byte_buffer *tidy,
                     struct error *error)
{
    /* assimp drops a line feed that follows the header's last byte, even if it is the first byte of data. */
    bool is_text = header->format == FORMAT_TEXT;
    put_line(tidy, span_of_text(is_text ? "end_header" : "end_header\r"));
    if (!is_text)
        buffer_put(tidy, cursor->left.bytes, cursor->left.size);
    for (const struct element *element = header->elements; element < header->elements + header->element_count;
         element++) {
        if (element->count > 0 && element->property_count == 0)
            return FAIL(error, EINVAL, "its header has an element without properties");
        for (uint64_t item = 0; item < element->count && !cursor->overrun; item++)
            if (is_text)
                copy_text_item(cursor, element, tidy);
            else
                skip_binary_item(cursor, element, header->format == FORMAT_BIG_ENDIAN);
    }
    return cursor->overrun ? FAIL(error, EINVAL, "it is cut short: it holds less than its header says") : 0;
}

int ply_tidy(struct byte_buffer *file, struct error *error)
{
    struct byte_cursor cursor = {.left = buffer_span(file)};
    struct header header = {0};
    struct byte_buffer tidy = {0};
    int status = read_header(&cursor, &header, &tidy, error);
    if (status == 0)
        status = copy_body(&cursor, &header, &tidy, error);
    free(file->bytes);
    *file = tidy;
    return status;
}

void ply_encode(const struct mesh *mesh, struct byte_buffer *file)
{
    char *header = memory_format("ply\nformat binary_little_endian 1.0\nelement vertex %d\n"
                                 "property float x\nproperty float y\nproperty float z\n"
                                 "property uchar red\nproperty uchar green\nproperty uchar blue\n"
                                 "element face %d\nproperty list uchar int vertex_indices\nend_header",
                                 mesh->vertex_count, mesh->triangle_count);
    put_line(file, span_of_text(header));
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
