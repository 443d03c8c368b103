/* The pieces under the object detector, each against a slow and plain way of doing the same. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/memory.h"
#include "base/random.h"
#include "vision/models/model.h"
#include "vision/sensor/components.h"

enum { WIDTH = 40, HEIGHT = 30, CELLS = WIDTH * HEIGHT, LEAST_COMPONENT_CELLS = 10 };

static int flood(const uint8_t *classes, int start, int mark, int *marks)
{
    int queue[CELLS] = {start}, count = 1;
    marks[start] = mark;
    for (int i = 0; i < count; i++) {
        const int neighbours[] = {queue[i] - 1, queue[i] + 1, queue[i] - WIDTH, queue[i] + WIDTH};
        for (size_t k = 0; k < COUNT_OF(neighbours); k++) {
            int other = neighbours[k];
            if (other >= 0 && other < CELLS && !marks[other] && classes[other] == classes[start]) {
                marks[other] = mark;
                queue[count++] = other;
            }
        }
    }
    return count;
}

static void components_are_those_of_a_flood_fill(void **state)
{
    (void)state;
    struct random random = {1};
    struct components components = {0};
    uint8_t *classes = NEW(uint8_t, CELLS);
    for (int trial = 0; trial < 100; trial++) {
        for (int cell = 0; cell < CELLS; cell++)
            classes[cell] = cell % WIDTH == 0 || cell % WIDTH == WIDTH - 1 ? 0
                            : random_below(&random, 5) > 1                 ? 1U + trial % 2
                                                                           : random_below(&random, 3);
        components_find(&components, classes, WIDTH, HEIGHT, LEAST_COMPONENT_CELLS);
        int found[CELLS] = {0}, marks[CELLS] = {0}, names[CELLS + 1] = {0}, count = 1;
        for (const struct run *run = components.runs; run < components.runs + components.run_count; run++)
            for (int i = 0; i < run->length; i++)
                found[run->first + i] = run->component;
        for (int cell = 0; cell < CELLS; cell++) {
            int size = classes[cell] && !marks[cell] ? flood(classes, cell, cell + 1, marks) : 0;
            if (size >= LEAST_COMPONENT_CELLS) {
                assert_int_equal(components.sizes[count], size);
                names[cell + 1] = count++;
            }
            assert_int_equal(found[cell], names[marks[cell]]);
        }
        assert_int_equal(components.count, count);
    }
    components_clear(&components);
    free(classes);
}

/* Keys come in tight groups of any size, and each template carries its key's number as its view. */
static void the_index_finds_each_key_that_it_holds(void **state)
{
    (void)state;
    enum { GROUP_COUNT = 40, SPREAD = 24, FEW_CLUSTERS = 3 };
    const int counts[] = {1, 5, 33, 500};
    struct random random = {2};
    for (size_t trial = 0; trial < COUNT_OF(counts); trial++) {
        int count = counts[trial], early = 0;
        struct patch_key *keys = NEW(struct patch_key, count);
        struct anchored_template *templates = NEW(struct anchored_template, count);
        for (int i = 0; i < count; i++) {
            struct random group = {random_below(&random, GROUP_COUNT)};
            templates[i].view = i;
            for (int k = 0; k < KEY_BYTES; k++)
                keys[i].bytes[k] = random_below(&group, INT8_MAX - SPREAD) + random_below(&random, SPREAD);
        }
        struct object_model *model = object_model_create(1, true, templates, keys, count);
        for (int i = 0; i < INDEX_KIND_COUNT * count; i++) {
            struct key_index index = object_model_index(model, i / count);
            struct key_query query =
                key_query_of(match_kernels_for(cpu_best_level()), keys[i % count], index.key_bytes);
            struct ranked near[KEY_LANES];
            struct key_cluster clusters[KEY_LANES];
            struct near_key found[KEY_LANES];
            int cluster_count = key_index_near_clusters(&index, &query, KEY_LANES, near);
            for (int k = 0; k < cluster_count; k++)
                clusters[k] = (struct key_cluster){&index, near[k].item};
            assert_int_equal(key_clusters_search(clusters, cluster_count, &query, KEY_LANES, found),
                             min_int(count, KEY_LANES));
            assert_int_equal(object_model_templates(model)[found[0].name].view, i % count);
            assert_true(found[0].distance < 5); /* not 0, as the ranks are rounded */
            early += found[0].cluster < FEW_CLUSTERS;
        }
        assert_true(early > 0.9 * INDEX_KIND_COUNT * count);
        object_model_destroy(model);
        free(templates);
        free(keys);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(components_are_those_of_a_flood_fill),
                                       cmocka_unit_test(the_index_finds_each_key_that_it_holds)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
