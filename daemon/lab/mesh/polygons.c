#include "lab/mesh/polygons.h"

#include <ctype.h>

void polygons_clear(struct polygons *polygons)
{
    free(polygons->vertices.bytes);
    free(polygons->faces.bytes);
    free(polygons->texture);
}

void polygons_encode(const struct polygons *polygons, struct byte_buffer *file)
{
    size_t count = BUFFER_COUNT(&polygons->vertices, struct polygon_vertex);
    /* assimp drops a line feed that follows the header's last byte, even if it is the first byte of data. */
    char *header = memory_format(
        "ply\nformat binary_little_endian 1.0\n%s%s%selement vertex %zu\n"
        "property float x\nproperty float y\nproperty float z\n%s%s"
        "element face %zu\nproperty list uint uint vertex_indices\nend_header\r\n",
        polygons->texture ? "comment TextureFile " : "", polygons->texture ? polygons->texture : "",
        polygons->texture ? "\n" : "", count,
        polygons->has_colours ? "property float red\nproperty float green\nproperty float blue\n" : "",
        polygons->has_uvs ? "property float s\nproperty float t\n" : "", polygons->face_count);
    file->size = 0;
    buffer_put(file, header, strlen(header));
    free(header);
    for (size_t i = 0; i < count; i++) {
        const struct polygon_vertex *vertex = BUFFER_ITEMS(&polygons->vertices, struct polygon_vertex) + i;
        buffer_put(file, &vertex->point, sizeof vertex->point);
        buffer_put(file, &vertex->colour, polygons->has_colours * sizeof vertex->colour);
        buffer_put(file, (float[]){vertex->u, vertex->v}, polygons->has_uvs * sizeof(float[2]));
    }
    buffer_put(file, polygons->faces.bytes, polygons->faces.size);
}

/* With its ending: LF, CR LF or CR. */
static size_t line_length(struct span text)
{
    for (size_t i = 0; i + 1 < text.size; i++)
        if (text.bytes[i] == '\n' || (text.bytes[i] == '\r' && text.bytes[i + 1] != '\n'))
            return i + 1;
    return text.size;
}

struct span take_line(struct byte_cursor *cursor)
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

static bool is_separator(uint8_t byte)
{
    return isspace(byte) || byte == ',' || byte == ';';
}

double take_text_number(struct byte_cursor *line)
{
    char *start = (char *)line->left.bytes, *end = start;
    double number = line->left.size > 0 ? strtod(start, &end) : 0;
    line->overrun |= end == start;
    take_span(line, end - start);
    while (line->left.size > 0 && is_separator(line->left.bytes[0]))
        take_span(line, 1);
    return number;
}

double take_binary_number(struct byte_cursor *cursor, struct number_type type, bool big_endian)
{
    struct span stored = take_span(cursor, type.bytes);
    union {
        uint64_t bits;
        float narrow;
        double wide;
    } number = {0};
    for (size_t i = 0; i < stored.size; i++)
        number.bits = number.bits << 8 | stored.bytes[big_endian ? i : stored.size - 1 - i];
    if (type.kind == NUMBER_FLOAT)
        return type.bytes == sizeof number.narrow ? number.narrow : number.wide;
    bool is_negative = type.kind == NUMBER_SIGNED && number.bits >> (8 * type.bytes - 1);
    return (double)number.bits - (is_negative ? ldexp(1, 8 * type.bytes) : 0);
}
