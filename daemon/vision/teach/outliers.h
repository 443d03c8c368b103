/* Keeps a bad mask from spoiling a model. */
#pragma once

#include "vision/models/lesson.h"
#include "vision/teach/view_templates.h"

/* The view's mask, without the pixels that strayed onto what is far behind or before the object. For the
 * caller to free. */
uint8_t *outliers_trim_mask(const struct taught_view *view);

/* Marks as unusable, and takes the templates from, the views whose size the rest contradict. */
void outliers_drop_views(struct view_templates *views, int count);
