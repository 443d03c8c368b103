/* Lanes are the parts of vision that run side by side. This joins them to settings, models and messages. */
#pragma once

#include "pipeline/models.h"
#include "pipeline/report.h"
#include "vision/detector.h"

enum lane_kind { LANE_OBJECTS, LANE_FURNITURE, LANE_COUNT };

struct lane_result {
    struct kinectd_message *message;
};

/* The result lasts for the call. */
typedef void lane_callback(void *context, const struct lane_result *result);

/* A bit for each detector that the lane runs. */
unsigned lane_detectors(enum lane_kind kind);

/* Its detectors are those that the settings name and that can run. */
struct detector_options lane_options(const struct tuning *tuning, const struct model_set *models);

/* It points into the set. */
struct detector_models lane_models(const struct model_set *models);
