#include "vision/objects/set.h"

#include "base/memory.h"

static void make_index(void *context, int task, int worker)
{
    (void)worker;
    struct object_set *set = context;
    enum key_kind key_kind = task % KEY_KIND_COUNT;
    enum index_kind kind = task / KEY_KIND_COUNT;
    enum family family = kind == INDEX_PLAIN ? FAMILY_PLAIN : FAMILY_COLOURED;
    if (!(set->detectors >> (key_kind == KEY_OF_RINGS ? KINECTD_OBJECTS : KINECTD_PARTS) & 1))
        return;
    struct patch_key *keys = NEW(struct patch_key, set->entry_count);
    int *names = NEW(int, set->entry_count), count = 0;
    for (int name = 0; name < set->entry_count; name++) {
        if (model_family(set->models[set->entries[name].model]) == family) {
            keys[count] = set->entries[name].template->keys[key_kind];
            names[count++] = name;
        }
    }
    if (count > 0)
        set->indexes[key_kind][kind] =
            key_index_create(keys, names, count, kind == INDEX_COLOURED ? KEY_BYTES : KEY_SHAPE_BYTES);
    free(keys);
    free(names);
}

struct object_set *object_set_create(const struct object_model *const *models, int count, unsigned detectors,
                                     struct workers *workers)
{
    struct object_set *set = NEW(struct object_set, 1);
    int template_count = 0;
    set->detectors = detectors;
    set->model_count = count;
    set->models = memory_copy(models, count, sizeof(const struct object_model *));
    set->least_area_m2 = INFINITY;
    for (int i = 0; i < count; i++) {
        template_count += models[i]->template_count;
        set->family_counts[model_family(models[i])]++;
        set->most_diameter_m = max_float(set->most_diameter_m, models[i]->diameter_m);
        set->least_area_m2 = min_float(set->least_area_m2, models[i]->least_area_m2);
    }
    set->entries = NEW(struct set_entry, template_count);
    for (int i = 0; i < count; i++)
        for (int k = 0; k < models[i]->template_count; k++)
            set->entries[set->entry_count++] = (struct set_entry){object_model_templates(models[i]) + k, i};
    workers_run(workers, KEY_KIND_COUNT * INDEX_KIND_COUNT, make_index, set);
    dictionary_fill(&set->dictionary);
    return set;
}

void object_set_destroy(struct object_set *set)
{
    if (!set)
        return;
    for (int kind = 0; kind < KEY_KIND_COUNT; kind++)
        for (int i = 0; i < INDEX_KIND_COUNT; i++)
            key_index_destroy(set->indexes[kind][i]);
    free(set->entries);
    free(set->models);
    free(set);
}
