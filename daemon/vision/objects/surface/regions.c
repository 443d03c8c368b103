#include "vision/objects/surface/regions.h"

#include <string.h>

#include "base/memory.h"
#include "base/numbers.h"

/* Eight cells at a time. It may read into the slack that follows every block. */
static int run_end(const uint8_t *classes, int cell, int end)
{
    const uint64_t same = classes[cell] * UINT64_C(0x0101010101010101);
    for (uint64_t eight; cell < end; cell += sizeof eight) {
        memcpy(&eight, classes + cell, sizeof eight);
        if (eight != same)
            return min_int(cell + __builtin_ctzll(eight ^ same) / 8, end);
    }
    return end;
}

static int find_root(struct run *runs, int run)
{
    while (runs[run].region != run)
        run = runs[run].region = runs[runs[run].region].region;
    return run;
}

/* The lower number becomes the root, so that a parent always comes before its children. */
static void join(struct run *runs, int a, int b)
{
    a = find_root(runs, a);
    b = find_root(runs, b);
    runs[max_int(a, b)].region = min_int(a, b);
}

static int join_runs(struct run *runs, const uint8_t *classes, int width, int cell_count)
{
    int count = 0, above = 0;
    for (int first = 0, end; first < cell_count; first = end) {
        end = run_end(classes, first, cell_count);
        if (classes[first] == 0)
            continue;
        runs[count] = (struct run){first, end - first, count};
        while (runs[above].first + runs[above].length <= first - width)
            above++;
        for (int other = above; runs[other].first < end - width; other++)
            if (classes[runs[other].first] == classes[first])
                join(runs, count, other);
        count++;
    }
    return count;
}

/* A root's size is read before its place in `sizes` can be taken by a region's. */
static void number_regions(struct regions *regions)
{
    struct run *runs = regions->runs;
    int *run_sizes = regions->sizes + 1;
    for (int i = 0; i < regions->run_count; i++)
        run_sizes[i] = runs[i].length;
    for (int i = regions->run_count - 1; i > 0; i--)
        if (runs[i].region != i)
            run_sizes[runs[i].region] += run_sizes[i];
    regions->count = 1;
    for (int i = 0; i < regions->run_count; i++) {
        if (runs[i].region != i) {
            runs[i].region = runs[runs[i].region].region;
        } else if (run_sizes[i] < LEAST_REGION_CELLS) {
            runs[i].region = NO_REGION;
        } else {
            regions->sizes[regions->count] = run_sizes[i];
            runs[i].region = regions->count++;
        }
    }
}

void regions_find(struct regions *regions, const uint8_t *classes, int width, int height)
{
    if (width * height > regions->capacity) {
        regions->capacity = width * height;
        RESIZE(regions->runs, regions->capacity);
        RESIZE(regions->sizes, regions->capacity);
    }
    regions->run_count = join_runs(regions->runs, classes, width, width * height);
    number_regions(regions);
}

void regions_clear(struct regions *regions)
{
    free(regions->runs);
    free(regions->sizes);
    *regions = (struct regions){0};
}
