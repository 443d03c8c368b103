#include "vision/furniture/model.h"

#include "base/memory.h"

struct furniture_model *furniture_model_create(void)
{
    struct furniture_model *model = NEW(struct furniture_model, 1);
    model->networks[model->network_count++] = network_create();
    return model;
}

void furniture_class_clear_exemplars(struct furniture_class *class)
{
    for (int i = 0; i < class->exemplar_count; i++) {
        free(class->exemplars[i].blocks);
        free(class->exemplars[i].weights);
    }
    class->exemplar_count = 0;
}

void furniture_model_destroy(struct furniture_model *model)
{
    if (!model)
        return;
    for (int index = 0; index < model->class_count; index++)
        furniture_class_clear_exemplars(&model->classes[index]);
    for (int i = 0; i < model->network_count; i++)
        network_destroy(model->networks[i]);
    free(model);
}

int furniture_class_count(const struct furniture_model *model)
{
    return model->class_count;
}

const char *furniture_class_label(const struct furniture_model *model, int index)
{
    return model->classes[index].label;
}
