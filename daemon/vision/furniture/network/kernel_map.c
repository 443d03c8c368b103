/* Each level's cells are written into a dense grid, in which a tap's neighbour is one look-up away. Half of a
 * 3 x 3 x 3 kernel's taps are the other half's pairs reversed. */
#include "vision/furniture/network/kernel_map.h"

#include <string.h>

#include "base/memory.h"

enum {
    AROUND_TAPS = 27,
    CENTRE_TAP = AROUND_TAPS / 2,
    OCTANTS = 8,
    /* The grid has a rim of empty cells, so that every cell has all its neighbours. */
    GRID_Z_STEP = 1,
    GRID_X_STEP = CELLS_HIGH + 2,
    GRID_Y_STEP = GRID_X_STEP * (KERNEL_MAP_ACROSS + 2),
};

struct pair_list {
    int count;
    uint16_t from[CELLS_MOST], to[CELLS_MOST];
};

struct level {
    int count;
    struct cell_place places[CELLS_MOST];
    struct pair_list around[CENTRE_TAP + 1]; /* the other taps are these, reversed */
    struct pair_list to_parent[OCTANTS];
};

struct kernel_map {
    struct level levels[KERNEL_MAP_LEVELS];
    uint16_t grid[GRID_Y_STEP * (KERNEL_MAP_ACROSS + 2)]; /* 1 + a row of the level at hand; else zero */
};

struct kernel_map *kernel_map_create(void)
{
    return NEW(struct kernel_map, 1);
}

void kernel_map_destroy(struct kernel_map *kernel_map)
{
    free(kernel_map);
}

static uint16_t *grid_at(struct kernel_map *kernel_map, struct cell_place place)
{
    return &kernel_map->grid[(place.y + 1) * GRID_Y_STEP + (place.x + 1) * GRID_X_STEP +
                             (place.z + 1) * GRID_Z_STEP];
}

static void find_neighbours(struct kernel_map *kernel_map, struct level *level)
{
    for (int row = 0; row < level->count; row++)
        *grid_at(kernel_map, level->places[row]) = (uint16_t)(row + 1);
    for (int tap = 0; tap <= CENTRE_TAP; tap++) {
        int offset =
            (tap / 9 - 1) * GRID_Y_STEP + (tap / 3 % 3 - 1) * GRID_X_STEP + (tap % 3 - 1) * GRID_Z_STEP;
        struct pair_list *pairs = &level->around[tap];
        int count = 0;
        for (int row = 0; row < level->count; row++) {
            int neighbour = grid_at(kernel_map, level->places[row])[offset];
            pairs->from[count] = (uint16_t)(neighbour - 1);
            pairs->to[count] = (uint16_t)row;
            count += neighbour > 0;
        }
        pairs->count = count;
    }
    for (int row = 0; row < level->count; row++)
        *grid_at(kernel_map, level->places[row]) = 0;
}

/* Leaves the parents in the grid, for find_neighbours to clear. */
static void find_parents(struct kernel_map *kernel_map, struct level *fine, struct level *coarse)
{
    coarse->count = 0;
    for (int octant = 0; octant < OCTANTS; octant++)
        fine->to_parent[octant].count = 0;
    for (int row = 0; row < fine->count; row++) {
        struct cell_place child = fine->places[row], parent = {child.x / 2, child.y / 2, child.z / 2};
        uint16_t *slot = grid_at(kernel_map, parent);
        if (*slot == 0) {
            coarse->places[coarse->count++] = parent;
            *slot = (uint16_t)coarse->count;
        }
        struct pair_list *pairs = &fine->to_parent[child.y % 2 * 4 + child.x % 2 * 2 + child.z % 2];
        pairs->from[pairs->count] = (uint16_t)row;
        pairs->to[pairs->count++] = *slot - 1;
    }
}

void kernel_map_build(struct kernel_map *kernel_map, const struct cell_place *places, int count)
{
    kernel_map->levels[0].count = count;
    memcpy(kernel_map->levels[0].places, places, count * sizeof *places);
    for (int level = 0; level < KERNEL_MAP_LEVELS; level++) {
        if (level > 0)
            find_parents(kernel_map, &kernel_map->levels[level - 1], &kernel_map->levels[level]);
        find_neighbours(kernel_map, &kernel_map->levels[level]);
    }
}

int kernel_map_count(const struct kernel_map *kernel_map, int level)
{
    return kernel_map->levels[level].count;
}

int conv_taps(enum conv_kind kind)
{
    return kind == CONV_POINTWISE ? 1 : kind == CONV_SUBMANIFOLD ? AROUND_TAPS : OCTANTS;
}

static struct row_pairs pairs_of(const struct pair_list *list, bool reversed)
{
    return (struct row_pairs){list->count, reversed ? list->to : list->from,
                              reversed ? list->from : list->to};
}

struct row_pairs kernel_map_pairs(const struct kernel_map *kernel_map, int level, enum conv_kind kind,
                                  int tap)
{
    if (kind == CONV_DOWN)
        return pairs_of(&kernel_map->levels[level - 1].to_parent[tap], false);
    if (kind == CONV_UP)
        return pairs_of(&kernel_map->levels[level].to_parent[tap], true);
    if (kind == CONV_POINTWISE)
        tap = CENTRE_TAP;
    return pairs_of(&kernel_map->levels[level].around[min_int(tap, AROUND_TAPS - 1 - tap)], tap > CENTRE_TAP);
}
