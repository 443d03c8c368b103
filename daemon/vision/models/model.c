#include "vision/models/model.h"

#include <stdlib.h>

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
