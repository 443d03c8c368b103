/* From a Kinect's raw disparities to millimetres, with the results that libfreenect gives for a live one. */
#pragma once

#include "base/frame.h"

struct disparity_model;

/* `path` names the device.json of a fakenect dump. With NULL the model has a typical unit's constants, and
 * cannot register. */
int disparity_model_create(const char *path, struct disparity_model **model, struct error *error);

/* Accepts NULL. */
void disparity_model_destroy(struct disparity_model *model);

/* The infrared camera, on whose grid depth lies until it is registered. */
struct camera disparity_camera(const struct disparity_model *model);

/* `raw` is a Kinect's whole image of 16-bit values, at any alignment. */
void disparity_to_depth(const struct disparity_model *model, const void *raw, uint16_t *depth_mm);
void disparity_to_registered_depth(const struct disparity_model *model, const void *raw, uint16_t *depth_mm);
