#include "vision/teach/summary.h"

#include "base/memory.h"

/* A view shows less than the whole, and a poor mask more: a high quantile is robust to both, and of two views
 * it takes the smaller. */
static void estimate_size(struct object_model *model, struct ranked *values)
{
    const float high = 0.66F;
    for (int rank = 0; rank < 3; rank++) {
        for (int i = 0; i < model->view_count; i++)
            values[i] = (struct ranked){box_rank_sides(model->views[i].box).size_m[rank], i};
        model->ranked_size_m[rank] = ranked_quantile(values, model->view_count, high);
    }
    const float *size_m = model->ranked_size_m;
    model->diameter_m = vec3_length(vec3(size_m[0], size_m[1], size_m[2]));
}

static void sum_up_appearances(struct object_model *model, struct ranked *values)
{
    for (enum extent extent = 0; extent < EXTENT_COUNT; extent++) {
        for (int i = 0; i < model->view_count; i++)
            values[i] = (struct ranked){model->views[i].appearance.log_extents[extent], i};
        model->usual_log_extents[extent] = ranked_quantile(values, model->view_count, 0.5F);
        if (extent == EXTENT_FRONT_LENGTH) {
            model->least_log_length = values[0].cost;
            model->most_log_length = values[model->view_count - 1].cost;
        }
    }
    for (enum illuminant light = 0; light < ILLUMINANT_COUNT; light++)
        histogram_pool(&model->colours[light], &model->views[0].appearance.colours[light].histogram,
                       model->view_count, sizeof(struct view));
}

static void sum_up_outlines(struct object_model *model)
{
    struct traits *traits = NEW(struct traits, model->view_count);
    int count = 0;
    for (int i = 0; i < model->view_count; i++)
        if (view_has_outline(model, i))
            traits[count++] = traits_of(&model->views[i].appearance);
    model->has_outlines = count > 0;
    if (model->has_outlines)
        trait_model_fit(&model->traits, traits, count);
    free(traits);
}

void model_sum_up(struct object_model *model)
{
    struct ranked *values = NEW(struct ranked, model->view_count);
    estimate_size(model, values);
    sum_up_appearances(model, values);
    free(values);
    sum_up_outlines(model);
    model->least_area_m2 = INFINITY;
    for (struct view *view = model->views; view < model->views + model->view_count; view++) {
        if (!model->from_mesh)
            view->box = box_complete(view->box, model->ranked_size_m);
        view->box.pose.position = vec3_add(view->box.pose.position, view->eye);
        model->least_area_m2 = min_float(model->least_area_m2, view->area_m2);
        model->most_area_m2 = max_float(model->most_area_m2, view->area_m2);
        model->hole_share += view->appearance.hole_share / (float)model->view_count;
    }
}
