#include "vision/models/set.h"

#include <string.h>

#include "base/memory.h"

static void add_member(struct object_set *set, int number)
{
    const struct object_model *model = set->models[number];
    struct members *members = &set->members[model_family(model)];
    struct member *member = &members->list[members->count++];
    *member = (struct member){.model = number,
                              .log_area = logf(model->most_area_m2),
                              .templates = object_model_templates(model),
                              .indexes[INDEX_SHAPE] = object_model_index(model, INDEX_SHAPE)};
    if (model->has_colour)
        member->indexes[INDEX_COLOURED] = object_model_index(model, INDEX_COLOURED);
}

static uint8_t *tabulate_colours(const struct object_set *set)
{
    const struct members *members = &set->members[FAMILY_COLOURED];
    uint8_t *roots = NEW(uint8_t, (size_t)HISTOGRAM_BINS * members->count);
    for (int i = 0; i < members->count; i++)
        for (int bin = 0; bin < HISTOGRAM_BINS; bin++)
            roots[bin * members->count + i] =
                set->models[members->list[i].model]->colours[AS_SEEN].roots[bin];
    return roots;
}

/* Returns how many rows they take. With no room, it only counts. */
static size_t gather_centres(struct object_set *set, struct key_row *room)
{
    size_t count = 0;
    for (enum index_kind kind = 0; kind < INDEX_KIND_COUNT; kind++) {
        for (enum family family = 0; family < FAMILY_COUNT; family++) {
            for (int i = 0; i < set->members[family].count; i++) {
                struct key_index *index = &set->members[family].list[i].indexes[kind];
                size_t rows = key_index_centre_row_count(index->key_count, index->key_bytes);
                if (room && rows > 0)
                    index->centres = memcpy(room + count, index->rows, rows * sizeof *room);
                count += rows;
            }
        }
    }
    return count;
}

struct object_set *object_set_create(const struct object_model *const *models, int count)
{
    struct object_set *set = NEW(struct object_set, 1);
    set->model_count = count;
    set->models = memory_copy(models, count, sizeof(const struct object_model *));
    set->least_area_m2 = INFINITY;
    for (enum family family = 0; family < FAMILY_COUNT; family++)
        set->members[family].list = NEW(struct member, count);
    for (int i = 0; i < count; i++) {
        set->family_counts[model_family(models[i])]++;
        set->has_outlines |= models[i]->has_outlines;
        set->has_meshes |= models[i]->from_mesh;
        set->most_diameter_m = max_float(set->most_diameter_m, models[i]->diameter_m);
        set->least_area_m2 = min_float(set->least_area_m2, models[i]->least_area_m2);
        if (models[i]->template_count > 0)
            add_member(set, i);
    }
    set->colour_roots = tabulate_colours(set);
    set->centres = memory_allocate_aligned(gather_centres(set, NULL) * sizeof *set->centres);
    gather_centres(set, set->centres);
    return set;
}

void object_set_destroy(struct object_set *set)
{
    if (!set)
        return;
    for (enum family family = 0; family < FAMILY_COUNT; family++)
        free(set->members[family].list);
    free(set->colour_roots);
    free(set->centres);
    free(set->models);
    free(set);
}

int object_set_find(const struct object_set *set, const char *label)
{
    for (int model = 0; model < set->model_count; model++)
        if (strcmp(set->models[model]->label, label) == 0)
            return model;
    return NO_MODEL;
}

bool object_set_has_meshes(const struct object_set *set)
{
    return set && set->has_meshes;
}

bool object_set_has(const struct object_set *set, const char *label)
{
    return set && object_set_find(set, label) != NO_MODEL;
}
