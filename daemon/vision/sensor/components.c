/* Run-based labelling: each row is cut into runs of one class, and a union-find forest with path halving
 * joins the runs that overlap in neighbouring rows. The time goes with the number of runs, not of cells. */
#include "vision/sensor/components.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "vision/sensor/marks.h"

/* Leaves out the runs of class 0. The grid begins and ends with one. */
static int list_runs(const struct components *components, const uint8_t *classes, int cell_count)
{
    uint8_t *restrict marks = components->marks;
    const int32_t *starts = components->starts;
    int count = 0;
    marks[0] = 0;
    for (int cell = 1; cell < cell_count; cell++)
        marks[cell] = classes[cell] != classes[cell - 1];
    for (int i = 0, listed = list_marked(marks, cell_count, components->starts); i + 1 < listed; i++) {
        components->runs[count] = (struct run){starts[i], starts[i + 1] - starts[i], count};
        count += classes[starts[i]] != 0;
    }
    return count;
}

static int find_root(struct run *runs, int run)
{
    while (runs[run].component != run)
        run = runs[run].component = runs[runs[run].component].component;
    return run;
}

/* The lower number becomes the root, so that a parent always comes before its children. */
static void join_runs(struct run *runs, int count, const uint8_t *classes, int width)
{
    for (int run = 0, above = 0; run < count; run++) {
        int first = runs[run].first, end = first + runs[run].length, root = run;
        while (runs[above].first + runs[above].length <= first - width)
            above++;
        for (int other = above; runs[other].first < end - width; other++) {
            if (classes[runs[other].first] != classes[first])
                continue;
            int other_root = find_root(runs, other);
            runs[max_int(root, other_root)].component = min_int(root, other_root);
            root = min_int(root, other_root);
        }
    }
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
        RESIZE(components->marks, components->capacity);
        RESIZE(components->starts, components->capacity);
    }
    components->run_count = list_runs(components, classes, width * height);
    join_runs(components->runs, components->run_count, classes, width);
    number_components(components, least_cells);
}

void components_clear(struct components *components)
{
    free(components->runs);
    free(components->sizes);
    free(components->marks);
    free(components->starts);
    *components = (struct components){0};
}
