/* A mesh or a cloud of points as read from a file that assimp would misread, or does not know. */
#pragma once

#include "base/geometry.h"
#include "formats/bytes.h"
#include "protocol/error.h"

struct polygon_vertex {
    struct vec3 point, colour; /* colours run to 1, 255 or 65535: see colour_range */
    float u, v;
};

/* Start from zero. */
struct polygons {
    struct byte_buffer vertices;
    struct byte_buffer faces; /* each a 32-bit count and so many indices of vertices */
    size_t face_count;
    bool has_colours, has_uvs;
    char *texture; /* its file's name, or NULL */
};

void polygons_clear(struct polygons *polygons);

/* Replaces `file` with a PLY file that assimp reads rightly. */
void polygons_encode(const struct polygons *polygons, struct byte_buffer *file);

/* The value that stands for full brightness, in a file whose largest colour value is this. */
static inline float colour_range(float largest)
{
    return largest < 1.5F ? 1 : largest < UINT8_MAX + 1 ? UINT8_MAX : UINT16_MAX;
}

/* Each reads a file that ends with a NUL beyond its size. Clear the polygons even after a failure. */
typedef int polygon_reader(struct span file, struct polygons *polygons, struct error *error);

polygon_reader ply_read, pcd_read;

/* Lines of "X Y Z" or "X Y Z R G B", as .xyz and .pts files have, and OBJ files after "v". */
polygon_reader point_list_read;

/* A binary STL file, if stl_has_colours. */
polygon_reader stl_read;
bool stl_has_colours(struct span file);

/* For those readers: the next line that is not blank, without blanks at its ends. Empty at the file's end. */
struct span take_line(struct byte_cursor *cursor);

/* Moves past a number and the blanks, comma or semicolon after it. Sets `overrun` if there is none. */
double take_text_number(struct byte_cursor *line);

struct number_type {
    enum { NUMBER_SIGNED, NUMBER_UNSIGNED, NUMBER_FLOAT } kind;
    int bytes; /* 1, 2, 4 or 8; a float's are 4 or 8 */
};

double take_binary_number(struct byte_cursor *cursor, struct number_type type, bool big_endian);
