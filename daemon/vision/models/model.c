#include "vision/models/model.h"

#include <assert.h>

#include "base/memory.h"

_Static_assert(sizeof(struct anchored_template) % sizeof(struct key_row) == 0, "rows start on cache lines");

static size_t templates_offset(const struct object_model *model)
{
    const size_t line = sizeof(struct key_row);
    return (sizeof *model + model->view_count * sizeof(struct view) + line - 1) / line * line;
}

static size_t index_offset(const struct object_model *model, enum index_kind kind)
{
    size_t offset = templates_offset(model) + model->template_count * sizeof(struct anchored_template);
    for (enum index_kind earlier = 0; earlier < kind; earlier++)
        offset +=
            key_index_row_count(model->template_count, index_key_bytes(earlier)) * sizeof(struct key_row);
    return offset;
}

size_t object_model_bytes(const struct object_model *model)
{
    return index_offset(model, model->has_colour ? INDEX_KIND_COUNT : INDEX_COLOURED);
}

const struct anchored_template *object_model_templates(const struct object_model *model)
{
    return (const void *)((const char *)model + templates_offset(model));
}

struct key_index object_model_index(const struct object_model *model, enum index_kind kind)
{
    assert(model->has_colour || kind == INDEX_SHAPE);
    const struct key_row *rows = (const void *)((const char *)model + index_offset(model, kind));
    return (struct key_index){model->template_count, index_key_bytes(kind), rows, rows};
}

/* The templates take the order of the fullest index, so that those that are tried together share pages. */
struct object_model *object_model_create(int view_count, bool has_colour,
                                         const struct anchored_template *templates,
                                         const struct patch_key *keys, int template_count)
{
    assert(template_count <= KEY_MOST_SLOTS);
    const struct object_model counts = {
        .has_colour = has_colour, .view_count = view_count, .template_count = template_count};
    struct object_model *model = memory_allocate_aligned(object_model_bytes(&counts));
    model->has_colour = has_colour;
    model->view_count = view_count;
    model->template_count = template_count;
    struct anchored_template *placed = (struct anchored_template *)object_model_templates(model);
    int *order = NEW(int, template_count), *places = NEW(int, template_count),
        *names = NEW(int, template_count);
    const int fullest = has_colour ? INDEX_COLOURED : INDEX_SHAPE;
    for (int kind = fullest; kind >= 0; kind--) {
        keys_cluster(keys, template_count, index_key_bytes(kind), order);
        for (int i = 0; i < template_count; i++) {
            if (kind == fullest) {
                places[order[i]] = i;
                placed[i] = templates[order[i]];
            }
            names[i] = places[order[i]];
        }
        key_index_fill(keys, order, names, template_count, index_key_bytes(kind),
                       (struct key_row *)object_model_index(model, kind).rows);
    }
    free(order);
    free(places);
    free(names);
    return model;
}

void object_model_destroy(struct object_model *model)
{
    free(model);
}

struct object_summary object_model_summary(const struct object_model *model)
{
    const float *size_m = model->from_mesh ? model->views[0].box.size_m : model->ranked_size_m;
    return (struct object_summary){.label = model->label,
                                   .from_mesh = model->from_mesh,
                                   .has_colour = model->has_colour,
                                   .view_count = model->view_count,
                                   .template_count = model->template_count,
                                   .size_m = vec3(size_m[0], size_m[1], size_m[2]),
                                   .symmetry = model->symmetry};
}
