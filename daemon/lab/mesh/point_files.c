/* Files that hold points alone: PCL's PCD (pointclouds.org, "The PCD file format"), and plain lists. */
#include <ctype.h>
#include <errno.h>

#include "lab/mesh/polygons.h"

enum { MAX_FIELDS = 64, MAX_COLUMNS = 10, MOST_QUOTED_BYTES = 60, MOST_UNPACKED_BYTES = 1 << 30 };

struct pcd {
    int field_count;
    struct pcd_field {
        struct span name;
        struct number_type type;
        uint32_t count;
    } fields[MAX_FIELDS];
    uint32_t point_count;
    struct span storage;
};

static struct span take_word(struct byte_cursor *line)
{
    size_t length = 0;
    while (length < line->left.size && !isspace(line->left.bytes[length]))
        length++;
    struct span word = take_span(line, length);
    while (line->left.size > 0 && isspace(line->left.bytes[0]))
        take_span(line, 1);
    return word;
}

static uint32_t to_count(double number)
{
    return number >= 0 && number <= UINT32_MAX ? (uint32_t)number : 0;
}

static void take_header_line(struct pcd *pcd, struct byte_cursor line)
{
    struct span key = take_word(&line);
    for (int i = 0; i < MAX_FIELDS && line.left.size > 0; i++) {
        struct span word = take_word(&line);
        uint32_t number = to_count(take_text_number(&(struct byte_cursor){.left = word}));
        struct pcd_field *field = &pcd->fields[i];
        if (span_is(key, "FIELDS")) {
            *field = (struct pcd_field){word, {NUMBER_FLOAT, sizeof(float)}, 1};
            pcd->field_count = i + 1;
        } else if (span_is(key, "SIZE")) {
            field->type.bytes = number <= sizeof(double) ? (int)number : 0;
        } else if (span_is(key, "TYPE")) {
            field->type.kind = span_is(word, "F")   ? NUMBER_FLOAT
                               : span_is(word, "I") ? NUMBER_SIGNED
                                                    : NUMBER_UNSIGNED;
        } else if (span_is(key, "COUNT")) {
            field->count = number;
        } else if (span_is(key, "POINTS")) {
            pcd->point_count = number;
        } else if (span_is(key, "DATA")) {
            pcd->storage = word;
        }
    }
}

/* LZF: a byte below 32 counts literals, less one; any other has a length in its top three bits and the start
 * of a distance back in the rest. */
static bool unpack_lzf(struct byte_cursor *file, struct byte_buffer *raw)
{
    enum { LITERALS = 32, LENGTH_SHIFT = 5, LONG_LENGTH = 7, LEAST_MATCH = 2 };
    uint32_t stored_bytes = take_u32(file), raw_bytes = take_u32(file);
    struct byte_cursor code = {.left = take_span(file, stored_bytes)};
    while (code.left.size > 0 && raw->size < MOST_UNPACKED_BYTES) {
        size_t first = take_u8(&code), length = first >> LENGTH_SHIFT;
        if (first < LITERALS) {
            struct span literals = take_span(&code, first + 1);
            buffer_put(raw, literals.bytes, literals.size);
            continue;
        }
        length += (length == LONG_LENGTH ? take_u8(&code) : 0) + LEAST_MATCH;
        size_t distance = (first % LITERALS << 8 | take_u8(&code)) + 1;
        if (distance > raw->size)
            return false;
        for (uint8_t *to = buffer_extend(raw, length); length > 0; length--, to++)
            *to = *(to - distance);
    }
    return !file->overrun && !code.overrun && raw->size == raw_bytes;
}

/* A colour is 0xRRGGBB in the bits of its field, even if that is a float. */
static void take_field(const struct pcd_field *field, bool is_text, struct byte_cursor *cursor,
                       struct polygon_vertex *vertex)
{
    bool is_colour = span_is(field->name, "rgb") || span_is(field->name, "rgba");
    struct number_type type = {is_colour && !is_text ? NUMBER_UNSIGNED : field->type.kind, field->type.bytes};
    double value = 0;
    for (uint32_t i = 0; i < field->count && !cursor->overrun; i++)
        value = is_text ? take_text_number(cursor) : take_binary_number(cursor, type, false);
    vertex->point.x = span_is(field->name, "x") ? (float)value : vertex->point.x;
    vertex->point.y = span_is(field->name, "y") ? (float)value : vertex->point.y;
    vertex->point.z = span_is(field->name, "z") ? (float)value : vertex->point.z;
    if (!is_colour)
        return;
    uint32_t bits = to_count(value);
    if ((double)bits != value) /* older writers print the float, and newer ones its bits */
        memcpy(&bits, &(float){(float)value}, sizeof bits);
    vertex->colour =
        vec3_scale(vec3((uint8_t)(bits >> 16), (uint8_t)(bits >> 8), (uint8_t)bits), 1.0F / UINT8_MAX);
}

static bool take_points(const struct pcd *pcd, struct byte_cursor *file, struct polygons *polygons)
{
    bool is_text = span_is(pcd->storage, "ascii");
    for (uint32_t i = 0; i < pcd->point_count && !file->overrun; i++) {
        struct byte_cursor line = {.left = is_text ? take_line(file) : (struct span){0}};
        struct polygon_vertex vertex = {0};
        for (int field = 0; field < pcd->field_count; field++)
            take_field(&pcd->fields[field], is_text, is_text ? &line : file, &vertex);
        *BUFFER_APPEND(&polygons->vertices, struct polygon_vertex) = vertex;
        file->overrun |= line.overrun;
    }
    return !file->overrun;
}

/* Compressed points are stored field by field. */
static bool take_columns(const struct pcd *pcd, struct byte_cursor *file, struct polygons *polygons)
{
    struct byte_buffer raw = {0};
    bool whole = unpack_lzf(file, &raw);
    struct byte_cursor columns = {.left = buffer_span(&raw), .overrun = !whole};
    for (int field = 0; field < pcd->field_count; field++)
        for (uint32_t i = 0; i < pcd->point_count && !columns.overrun; i++) {
            if (field == 0)
                *BUFFER_APPEND(&polygons->vertices, struct polygon_vertex) = (struct polygon_vertex){0};
            take_field(&pcd->fields[field], false, &columns,
                       BUFFER_ITEMS(&polygons->vertices, struct polygon_vertex) + i);
        }
    free(raw.bytes);
    return !columns.overrun;
}

int pcd_read(struct span file, struct polygons *polygons, struct error *error)
{
    struct byte_cursor cursor = {.left = file};
    struct pcd pcd = {0};
    while (pcd.storage.size == 0 && cursor.left.size > 0)
        take_header_line(&pcd, (struct byte_cursor){.left = take_line(&cursor)});
    bool is_sound = pcd.storage.size > 0 && pcd.field_count >= 3;
    for (const struct pcd_field *field = pcd.fields; field < pcd.fields + pcd.field_count; field++) {
        is_sound &= field->type.bytes > 0 && field->count > 0;
        polygons->has_colours |= span_is(field->name, "rgb") || span_is(field->name, "rgba");
    }
    if (!is_sound)
        return FAIL(error, EINVAL, "it is not a PCD file: its header must give FIELDS, their SIZE, and DATA");
    bool whole =
        (span_is(pcd.storage, "binary_compressed") ? take_columns : take_points)(&pcd, &cursor, polygons);
    return whole ? 0
                 : FAIL(error, EINVAL,
                        "it is damaged or cut short: it holds fewer points than its header says");
}

/* As in "1,5 2,5 3,5", where the commas cannot be what parts the numbers. */
static bool has_decimal_commas(struct span line)
{
    bool has_bare_comma = false, has_other_gap = false;
    for (size_t i = 1; i + 1 < line.size; i++) {
        bool follows_digit = isdigit(line.bytes[i - 1]);
        has_bare_comma |= follows_digit && line.bytes[i] == ',' && isdigit(line.bytes[i + 1]);
        has_other_gap |= follows_digit && (isspace(line.bytes[i]) || line.bytes[i] == ';');
    }
    return has_bare_comma && has_other_gap && !span_has(line, ".");
}

/* Lines of words are headings or OBJ's other statements, and a lone number is a count of points. Further
 * columns may be a normal, an intensity or a colour. A colour is whole numbers at the end, or in OBJ any
 * three. */
int point_list_read(struct span file, struct polygons *polygons, struct error *error)
{
    bool all_coloured = true, any_bright = false;
    for (struct byte_cursor cursor = {.left = file}; cursor.left.size > 0;) {
        struct byte_cursor line = {.left = take_line(&cursor)};
        const struct span text = line.left;
        bool is_obj = line.left.size > 1 && line.left.bytes[0] == 'v' && isspace(line.left.bytes[1]);
        if (is_obj)
            take_word(&line);
        double numbers[MAX_COLUMNS];
        int count = 0;
        while (count < MAX_COLUMNS && (numbers[count] = take_text_number(&line), !line.overrun))
            count++;
        bool is_remark = !is_obj && count == 0 &&
                         (text.size == 0 || isalpha(text.bytes[0]) || strchr("#/,;", text.bytes[0]));
        if (is_remark || (count == 1 && take_word(&(struct byte_cursor){.left = text}).size == text.size &&
                          !span_has(text, ",")))
            continue;
        if (count < 3 || has_decimal_commas(text))
            return FAIL(error, EINVAL, "'%.*s' is not a point: three numbers, with '.' for their decimals",
                        min_int((int)text.size, MOST_QUOTED_BYTES), text.bytes);
        const double *rgb = numbers + count - 3;
        all_coloured &= count >= 6;
        for (int i = 0; i < 3; i++) {
            all_coloured &= is_obj || (rgb[i] >= 0 && rgb[i] == floor(rgb[i]));
            any_bright |= is_obj || rgb[i] > 1;
        }
        *BUFFER_APPEND(&polygons->vertices, struct polygon_vertex) =
            (struct polygon_vertex){vec3_from_array(numbers), vec3_from_array(rgb), 0, 0};
    }
    polygons->has_colours = all_coloured && any_bright;
    return 0;
}
