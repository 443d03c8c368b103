#include "vision/sensor/components.h"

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
    while (runs[run].component != run)
        run = runs[run].component = runs[runs[run].component].component;
    return run;
}

/* The lower number becomes the root, so that a parent always comes before its children. */
static void join(struct run *runs, int a, int b)
{
    a = find_root(runs, a);
    b = find_root(runs, b);
    runs[max_int(a, b)].component = min_int(a, b);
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

/* A root's size is read before its place in `sizes` can be taken by a component's. */
static void number_components(struct components *components, int least_cells)
{
    struct run *runs = components->runs;
    int *run_sizes = components->sizes + 1;
    for (int i = 0; i < components->run_count; i++)
        run_sizes[i] = runs[i].length;
    for (int i = components->run_count - 1; i > 0; i--)
        if (runs[i].component != i)
            run_sizes[runs[i].component] += run_sizes[i];
    components->count = 1;
    for (int i = 0; i < components->run_count; i++) {
        if (runs[i].component != i) {
            runs[i].component = runs[runs[i].component].component;
        } else if (run_sizes[i] < least_cells) {
            runs[i].component = NO_COMPONENT;
        } else {
            components->sizes[components->count] = run_sizes[i];
            runs[i].component = components->count++;
        }
    }
}

void components_find(struct components *components, const uint8_t *classes, int width, int height,
                     int least_cells)
{
    if (width * height > components->capacity) {
        components->capacity = width * height;
        RESIZE(components->runs, components->capacity);
        RESIZE(components->sizes, components->capacity);
    }
    components->run_count = join_runs(components->runs, classes, width, width * height);
    number_components(components, least_cells);
}

void components_clear(struct components *components)
{
    free(components->runs);
    free(components->sizes);
    *components = (struct components){0};
}
