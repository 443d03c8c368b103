/* Each triangle covers an interval of each axis. Where the intervals leave a gap, and what lies beyond it is
 * a tiny share of the area, that is debris. This needs no connectivity, which STL files and scans lack. */
#include "lab/mesh/strays.h"

#include <string.h>

#include "base/memory.h"

/* A real part that stands a twentieth of the object's length clear of all the rest is not fixed to it. */
static const float LEAST_GAP_SHARE = 0.05F;
static const double MOST_STRAY_SHARE = 0.02;

enum { ROUNDS = 2 }; /* debris that is dropped on one axis may have bridged a gap on another */

struct piece {
    struct bounds bounds;
    float low, high; /* along the axis in hand */
    float weight;
    int index;
};

static float along(struct vec3 point, int axis)
{
    return axis == 0 ? point.x : axis == 1 ? point.y : point.z;
}

static int compare_lows(const void *a, const void *b)
{
    const struct piece *first = a, *second = b;
    return first->low != second->low ? (first->low > second->low) - (first->low < second->low)
                                     : first->index - second->index;
}

static int compare_indexes(const void *a, const void *b)
{
    return ((const struct piece *)a)->index - ((const struct piece *)b)->index;
}

/* Sorts the pieces, and finds the run of them that is left without the stray share at either end. */
static void find_core(struct piece *pieces, int count, int axis, int *first, int *last)
{
    double total = 0;
    for (int i = 0; i < count; i++) {
        pieces[i].low = along(pieces[i].bounds.low, axis);
        pieces[i].high = along(pieces[i].bounds.high, axis);
        total += pieces[i].weight;
    }
    qsort(pieces, count, sizeof *pieces, compare_lows);
    *first = 0;
    *last = count - 1;
    for (double passed = 0; *first < *last && (passed += pieces[*first].weight) < MOST_STRAY_SHARE * total;)
        ++*first;
    for (double passed = 0; *last > *first && (passed += pieces[*last].weight) < MOST_STRAY_SHARE * total;)
        --*last;
}

static float core_length(struct piece *pieces, int count)
{
    float longest = 0;
    for (int axis = 0, first, last; axis < 3; axis++) {
        find_core(pieces, count, axis, &first, &last);
        for (int i = first; i <= last; i++)
            longest = max_float(longest, pieces[i].high - pieces[first].low);
    }
    return longest;
}

/* Keeps the pieces that no gap parts from the core, and returns how many they are. */
static int keep_core(struct piece *pieces, int count, int axis, float least_gap)
{
    int first, last, start = 0, end = 1;
    find_core(pieces, count, axis, &first, &last);
    for (float reach = pieces[0].high; end < count; reach = max_float(reach, pieces[end++].high)) {
        bool is_gap = pieces[end].low - reach > least_gap;
        if (is_gap && end > last)
            break;
        start = is_gap && end <= first ? end : start;
    }
    memmove(pieces, pieces + start, (end - start) * sizeof *pieces);
    return end - start;
}

static struct piece piece_of(const struct mesh *mesh, int index)
{
    if (mesh->triangle_count == 0)
        return (struct piece){{mesh->vertices[index], mesh->vertices[index]}, .weight = 1, .index = index};
    const uint32_t *corners = mesh->triangles[index];
    struct vec3 a = mesh->vertices[corners[0]], b = mesh->vertices[corners[1]],
                c = mesh->vertices[corners[2]];
    return (struct piece){{vec3_min(a, vec3_min(b, c)), vec3_max(a, vec3_max(b, c))},
                          .weight = vec3_length(vec3_cross(vec3_sub(b, a), vec3_sub(c, a))),
                          .index = index};
}

void mesh_move_vertex(struct mesh *mesh, int from, int to)
{
    mesh->vertices[to] = mesh->vertices[from];
    if (mesh->colours)
        memmove(mesh->colours[to], mesh->colours[from], sizeof *mesh->colours);
}

void mesh_drop_unused(struct mesh *mesh)
{
    uint32_t *places = NEW(uint32_t, mesh->vertex_count); /* first whether it is used, then where it goes */
    for (int i = 0; i < mesh->triangle_count; i++)
        for (int corner = 0; corner < 3; corner++)
            places[mesh->triangles[i][corner]] = true;
    int kept = 0;
    for (int i = 0; i < mesh->vertex_count; i++)
        if (places[i]) {
            mesh_move_vertex(mesh, i, kept);
            places[i] = kept++;
        }
    mesh->vertex_count = kept;
    for (int i = 0; i < mesh->triangle_count; i++)
        for (int corner = 0; corner < 3; corner++)
            mesh->triangles[i][corner] = places[mesh->triangles[i][corner]];
    free(places);
}

/* Triangles without area show nothing, and would bridge a gap. They go only along with real debris. */
int mesh_drop_strays(struct mesh *mesh)
{
    bool is_cloud = mesh->triangle_count == 0;
    int given = is_cloud ? mesh->vertex_count : mesh->triangle_count, count = 0;
    struct piece *pieces = NEW(struct piece, given);
    for (int i = 0; i < given; i++)
        count += (pieces[count] = piece_of(mesh, i)).weight > 0;
    float least_gap = count > 0 ? LEAST_GAP_SHARE * core_length(pieces, count) : 0;
    for (int step = 0, unchanged = 0; count > 0 && unchanged < 3 && step < 3 * ROUNDS; step++) {
        int kept = keep_core(pieces, count, step % 3, least_gap);
        unchanged = kept == count ? unchanged + 1 : 0;
        count = kept;
    }
    struct bounds kept = pieces[0].bounds;
    for (int i = 0; i < count; i++)
        kept = (struct bounds){vec3_min(kept.low, pieces[i].bounds.low),
                               vec3_max(kept.high, pieces[i].bounds.high)};
    bool shrinks =
        count > 0 && vec3_length(vec3_sub(bounds_size(mesh_bounds(mesh)), bounds_size(kept))) > least_gap;
    qsort(pieces, shrinks ? count : 0, sizeof *pieces, compare_indexes);
    for (int i = 0; shrinks && i < count; i++)
        if (is_cloud)
            mesh_move_vertex(mesh, pieces[i].index, i);
        else
            memmove(mesh->triangles[i], mesh->triangles[pieces[i].index], sizeof *mesh->triangles);
    free(pieces);
    if (!shrinks)
        return 0;
    *(is_cloud ? &mesh->vertex_count : &mesh->triangle_count) = count;
    if (!is_cloud)
        mesh_drop_unused(mesh);
    return given - count;
}
