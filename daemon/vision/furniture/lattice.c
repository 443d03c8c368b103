#include "vision/furniture/lattice.h"

#include <string.h>

#include "base/memory.h"

enum {
    AROUND_TAPS = 27,
    CENTRE_TAP = AROUND_TAPS / 2,
    OCTANTS = 8,
    /* The grid has a rim of empty cells, so that every cell has all its neighbours. */
    GRID_Z_STEP = 1,
    GRID_X_STEP = CELLS_HIGH + 2,
    GRID_Y_STEP = GRID_X_STEP * (CELLS_ACROSS + 2),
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

struct lattice {
    struct level levels[LATTICE_LEVELS];
    uint16_t grid[GRID_Y_STEP * (CELLS_ACROSS + 2)]; /* 1 + a row of the level at hand; else zero */
};

struct lattice *lattice_create(void)
{
    return NEW(struct lattice, 1);
}

void lattice_destroy(struct lattice *lattice)
{
    free(lattice);
}

static uint16_t *grid_at(struct lattice *lattice, struct cell_place place)
{
    return &lattice->grid[(place.y + 1) * GRID_Y_STEP + (place.x + 1) * GRID_X_STEP +
                          (place.z + 1) * GRID_Z_STEP];
}

static void find_neighbours(struct lattice *lattice, struct level *level)
{
    for (int row = 0; row < level->count; row++)
        *grid_at(lattice, level->places[row]) = (uint16_t)(row + 1);
    for (int tap = 0; tap <= CENTRE_TAP; tap++) {
        int offset =
            (tap / 9 - 1) * GRID_Y_STEP + (tap / 3 % 3 - 1) * GRID_X_STEP + (tap % 3 - 1) * GRID_Z_STEP;
        struct pair_list *pairs = &level->around[tap];
        int count = 0;
        for (int row = 0; row < level->count; row++) {
            int neighbour = grid_at(lattice, level->places[row])[offset];
            pairs->from[count] = (uint16_t)(neighbour - 1);
            pairs->to[count] = (uint16_t)row;
            count += neighbour > 0;
        }
        pairs->count = count;
    }
    for (int row = 0; row < level->count; row++)
        *grid_at(lattice, level->places[row]) = 0;
}

/* Leaves the parents in the grid, for find_neighbours to clear. */
static void find_parents(struct lattice *lattice, struct level *fine, struct level *coarse)
{
    coarse->count = 0;
    for (int octant = 0; octant < OCTANTS; octant++)
        fine->to_parent[octant].count = 0;
    for (int row = 0; row < fine->count; row++) {
        struct cell_place child = fine->places[row], parent = {child.x / 2, child.y / 2, child.z / 2};
        uint16_t *slot = grid_at(lattice, parent);
        if (*slot == 0) {
            coarse->places[coarse->count++] = parent;
            *slot = (uint16_t)coarse->count;
        }
        struct pair_list *pairs = &fine->to_parent[child.y % 2 * 4 + child.x % 2 * 2 + child.z % 2];
        pairs->from[pairs->count] = (uint16_t)row;
        pairs->to[pairs->count++] = *slot - 1;
    }
}

void lattice_build(struct lattice *lattice, const struct cell_place *places, int count)
{
    lattice->levels[0].count = count;
    memcpy(lattice->levels[0].places, places, count * sizeof *places);
    for (int level = 0; level < LATTICE_LEVELS; level++) {
        if (level > 0)
            find_parents(lattice, &lattice->levels[level - 1], &lattice->levels[level]);
        find_neighbours(lattice, &lattice->levels[level]);
    }
}

int lattice_count(const struct lattice *lattice, int level)
{
    return lattice->levels[level].count;
}

int reach_taps(enum reach reach)
{
    return reach == REACH_SELF ? 1 : reach == REACH_AROUND ? AROUND_TAPS : OCTANTS;
}

static struct row_pairs pairs_of(const struct pair_list *list, bool reversed)
{
    return (struct row_pairs){list->count, reversed ? list->to : list->from,
                              reversed ? list->from : list->to};
}

struct row_pairs lattice_pairs(const struct lattice *lattice, int level, enum reach reach, int tap)
{
    if (reach == REACH_CHILDREN)
        return pairs_of(&lattice->levels[level - 1].to_parent[tap], false);
    if (reach == REACH_PARENT)
        return pairs_of(&lattice->levels[level].to_parent[tap], true);
    if (reach == REACH_SELF)
        tap = CENTRE_TAP;
    return pairs_of(&lattice->levels[level].around[min_int(tap, AROUND_TAPS - 1 - tap)], tap > CENTRE_TAP);
}
