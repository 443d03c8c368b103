/* Vertex clustering (Rossignac and Borrel, "Multi-resolution 3D approximations for rendering complex
 * scenes", 1993): the vertices in each cell of a grid become their mean. Linear time, and indifferent to
 * holes, winding and stray parts. No point moves by more than a cell's diagonal. */
#include <string.h>

#include "base/memory.h"
#include "base/random.h"
#include "vision/render/mesh.h"

/* Numbers distinct triples in the order in which they first come. Open addressing, at most half full. */
struct numbering {
    uint32_t (*triples)[3];
    uint32_t *slots; /* 1 + an index into triples, or 0 */
    uint32_t slot_count, count;
};

static struct numbering numbering_create(int most)
{
    uint32_t slot_count = 2 * most + 1;
    return (struct numbering){memory_allocate(most, sizeof(uint32_t[3])), NEW(uint32_t, slot_count),
                              slot_count, 0};
}

static uint32_t number_of(struct numbering *numbering, const uint32_t triple[3])
{
    struct random hash = {((uint64_t)triple[0] << 42) + ((uint64_t)triple[1] << 21) + triple[2]};
    uint32_t slot = random_below(&hash, numbering->slot_count);
    for (; numbering->slots[slot]; slot = (slot + 1) % numbering->slot_count)
        if (memcmp(numbering->triples[numbering->slots[slot] - 1], triple, sizeof(uint32_t[3])) == 0)
            return numbering->slots[slot] - 1;
    memcpy(numbering->triples[numbering->count], triple, sizeof(uint32_t[3]));
    numbering->slots[slot] = numbering->count + 1;
    return numbering->count++;
}

/* Sets each vertex's cluster, and returns how many clusters there are. */
static int find_clusters(const struct mesh *mesh, float cell_m, uint32_t *clusters)
{
    const float last_cell = 0x1p31F;
    struct vec3 low = mesh_bounds(mesh).low;
    struct numbering cells = numbering_create(mesh->vertex_count);
    for (int i = 0; i < mesh->vertex_count; i++) {
        struct vec3 cell = vec3_scale(vec3_sub(mesh->vertices[i], low), 1 / cell_m);
        cell = vec3_min(cell, vec3(last_cell, last_cell, last_cell));
        clusters[i] = number_of(&cells, (uint32_t[]){cell.x, cell.y, cell.z});
    }
    free(cells.triples);
    free(cells.slots);
    return cells.count;
}

static void average_vertices(const struct mesh *mesh, const uint32_t *clusters, struct mesh *coarse)
{
    struct sums {
        double count, position[3], colour[3];
    } *sums = NEW(struct sums, coarse->vertex_count);
    for (int i = 0; i < mesh->vertex_count; i++) {
        struct sums *sum = &sums[clusters[i]];
        double position[3];
        vec3_to_array(mesh->vertices[i], position);
        sum->count++;
        for (int k = 0; k < 3; k++) {
            sum->position[k] += position[k];
            sum->colour[k] += mesh->colours ? mesh->colours[i][k] : 0;
        }
    }
    coarse->vertices = NEW(struct vec3, coarse->vertex_count);
    if (mesh->colours)
        RESIZE(coarse->colours, coarse->vertex_count);
    for (int i = 0; i < coarse->vertex_count; i++) {
        coarse->vertices[i] = vec3_scale(vec3_from_array(sums[i].position), 1 / sums[i].count);
        for (int k = 0; coarse->colours && k < 3; k++)
            coarse->colours[i][k] = round_int(sums[i].colour[k] / sums[i].count);
    }
    free(sums);
}

static void keep_triangles(const struct mesh *mesh, const uint32_t *clusters, struct mesh *coarse)
{
    struct numbering seen = numbering_create(mesh->triangle_count);
    RESIZE(coarse->triangles, mesh->triangle_count);
    for (int i = 0; i < mesh->triangle_count; i++) {
        const uint32_t *corners = mesh->triangles[i];
        int a = clusters[corners[0]], b = clusters[corners[1]], c = clusters[corners[2]];
        if (a == b || b == c || c == a)
            continue;
        int least = min_int(a, min_int(b, c)), most = max_int(a, max_int(b, c));
        if (number_of(&seen, (uint32_t[]){least, a + b + c - least - most, most}) ==
            (uint32_t)coarse->triangle_count)
            memcpy(coarse->triangles[coarse->triangle_count++], (uint32_t[]){a, b, c}, sizeof(uint32_t[3]));
    }
    RESIZE(coarse->triangles, coarse->triangle_count);
    free(seen.triples);
    free(seen.slots);
}

struct mesh mesh_decimate(const struct mesh *mesh, float cell_m)
{
    uint32_t *clusters = NEW(uint32_t, mesh->vertex_count);
    struct mesh coarse = {.vertex_count = find_clusters(mesh, cell_m, clusters)};
    average_vertices(mesh, clusters, &coarse);
    keep_triangles(mesh, clusters, &coarse);
    free(clusters);
    return coarse;
}
