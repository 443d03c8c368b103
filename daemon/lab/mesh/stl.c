/* Binary STL keeps a facet's colour in its last 16 bits, five to a channel, in one of two ways. VisCAM and
 * SolidView put blue lowest, and set the top bit where there is a colour. Materialise, which writes "COLOR="
 * and the part's own colour in the header, puts red lowest, and sets the top bit where the part's colour
 * holds. */
#include <errno.h>

#include "lab/mesh/polygons.h"
#include "lab/mesh_file.h"

#define PART_COLOUR "COLOR="

enum { HEADER_BYTES = 80, FACET_BYTES = 50, CHANNEL_BITS = 5, CHANNEL_MOST = 31, TOP_BIT = 0x8000 };

static struct span take_facets(struct span file)
{
    struct byte_cursor cursor = {.left = file};
    take_span(&cursor, HEADER_BYTES);
    return take_span(&cursor, (uint64_t)take_u32(&cursor) * FACET_BYTES);
}

/* NULL unless the file is Materialise's. */
static const uint8_t *find_part_colour(struct span file)
{
    const uint8_t *mark = memmem(file.bytes, HEADER_BYTES - 3, PART_COLOUR, strlen(PART_COLOUR));
    return mark ? mark + strlen(PART_COLOUR) : NULL;
}

bool stl_has_colours(struct span file)
{
    struct span facets = take_facets(file);
    for (size_t end = FACET_BYTES; end <= facets.size; end += FACET_BYTES)
        if (facets.bytes[end - 1] & TOP_BIT >> 8)
            return true;
    return facets.size > 0 && find_part_colour(file);
}

static struct vec3 facet_colour(uint16_t bits, const uint8_t *part_colour)
{
    struct vec3 own = vec3_scale(vec3(bits & CHANNEL_MOST, bits >> CHANNEL_BITS & CHANNEL_MOST,
                                      bits >> 2 * CHANNEL_BITS & CHANNEL_MOST),
                                 1.0F / CHANNEL_MOST);
    if (part_colour)
        return bits & TOP_BIT
                   ? vec3_scale(vec3(part_colour[0], part_colour[1], part_colour[2]), 1.0F / UINT8_MAX)
                   : own;
    const float grey = (float)MESH_PLAIN_GREY / UINT8_MAX;
    return bits & TOP_BIT ? vec3(own.z, own.y, own.x) : vec3(grey, grey, grey);
}

int stl_read(struct span file, struct polygons *polygons, struct error *error)
{
    struct byte_cursor facets = {.left = take_facets(file)};
    if (facets.left.size / FACET_BYTES > MESH_FILE_MAX_TRIANGLES)
        return FAIL(error, E2BIG, "it has over %d faces; simplify it", MESH_FILE_MAX_TRIANGLES);
    const uint8_t *part_colour = find_part_colour(file);
    polygons->has_colours = true;
    for (; facets.left.size > 0; polygons->face_count++) {
        struct vec3 normal_and_corners[4];
        memcpy(normal_and_corners, take_span(&facets, sizeof normal_and_corners).bytes,
               sizeof normal_and_corners);
        struct vec3 colour = facet_colour(take_u16(&facets), part_colour);
        put_u32(&polygons->faces, 3);
        for (int corner = 0; corner < 3; corner++) {
            *BUFFER_APPEND(&polygons->vertices, struct polygon_vertex) =
                (struct polygon_vertex){normal_and_corners[1 + corner], colour, 0, 0};
            put_u32(&polygons->faces, 3 * polygons->face_count + corner);
        }
    }
    return 0;
}
