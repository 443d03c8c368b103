#include "pipeline/lane.h"

unsigned lane_detectors(enum lane_kind kind)
{
    return kind == LANE_OBJECTS ? DETECTORS_OF_OBJECTS : DETECTORS_OF_FURNITURE;
}

static struct search_options search_range(const struct setting_numbers *range_m)
{
    return (struct search_options){(float)range_m->values[0], (float)range_m->values[1]};
}

struct detector_options lane_options(const struct tuning *tuning, const struct model_set *models)
{
    struct detector_options options = {.detectors = tuning->detectors,
                                       .min_score = tuning->min_score,
                                       .stills = tuning->stills,
                                       .odometry = tuning->odometry,
                                       .inpaint_reach_px = tuning->inpaint_reach_px,
                                       .objects = {.range = search_range(&tuning->objects_range_m),
                                                   .modalities = tuning->modalities,
                                                   .exhaustive = tuning->exhaustive},
                                       .furniture_range = search_range(&tuning->furniture_range_m)};
    if (tuning->mount.count > 0)
        options.mount_up = settings_mount(tuning).rotation.row[2]; /* the robot's z is up */
    struct detector_models searched = lane_models(models);
    options.detectors = detector_able(&searched, &options);
    return options;
}

struct detector_models lane_models(const struct model_set *models)
{
    return (struct detector_models){models->objects, models->furniture, models->furniture_count};
}
