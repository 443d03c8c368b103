/* Draws recall against false detections, and right poses against the error allowed, as SVG. */
#pragma once

#include "lab/eval/scores.h"

/* -EEXIST if the file exists. */
int plot_scores(const struct scores *scores, const char *path, struct error *error);
