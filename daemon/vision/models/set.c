#include "vision/models/set.h"

#include <string.h>

#include "base/memory.h"

static void make_index(void *context, int task, int worker)
{
    (void)worker;
    struct object_set *set = context;
    enum index_kind kind = task;
    enum family family = kind == INDEX_PLAIN ? FAMILY_PLAIN : FAMILY_COLOURED;
    struct patch_key *keys = NEW(struct patch_key, set->entry_count);
    int *names = NEW(int, set->entry_count), count = 0;
    for (int name = 0; name < set->entry_count; name++) {
        if (model_family(set->models[set->entries[name].model]) == family) {
            keys[count] = set->entries[name].template->key;
            names[count++] = name;
        }
    }
    if (count > 0)
        set->indexes[kind] = key_index_create(match_kernels_for(set->level), keys, names, count,
                                              kind == INDEX_COLOURED ? KEY_BYTES : KEY_SHAPE_BYTES);
    free(keys);
    free(names);
}

struct object_set *object_set_create(const struct object_model *const *models, int count,
                                     enum cpu_level level, struct workers *workers)
{
    struct object_set *set = NEW(struct object_set, 1);
    int template_count = 0;
    set->level = level;
    set->model_count = count;
    set->models = memory_copy(models, count, sizeof(const struct object_model *));
    set->least_area_m2 = INFINITY;
    for (int i = 0; i < count; i++) {
        template_count += models[i]->template_count;
        set->family_counts[model_family(models[i])]++;
        set->has_outlines |= models[i]->has_outlines;
        set->most_diameter_m = max_float(set->most_diameter_m, models[i]->diameter_m);
        set->least_area_m2 = min_float(set->least_area_m2, models[i]->least_area_m2);
    }
    set->entries = NEW(struct set_entry, template_count);
    for (int i = 0; i < count; i++)
        for (int k = 0; k < models[i]->template_count; k++)
            set->entries[set->entry_count++] = (struct set_entry){object_model_templates(models[i]) + k, i};
    workers_run(workers, INDEX_KIND_COUNT, make_index, set);
    return set;
}

void object_set_destroy(struct object_set *set)
{
    if (!set)
        return;
    for (int i = 0; i < INDEX_KIND_COUNT; i++)
        key_index_destroy(set->indexes[i]);
    free(set->entries);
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

bool object_set_has(const struct object_set *set, const char *label)
{
    return set && object_set_find(set, label) != NO_MODEL;
}
