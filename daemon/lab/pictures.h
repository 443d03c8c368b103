/* Pictures of frames with their detections drawn in. */
#pragma once

#include "base/frame.h"

/* RGB. Start from zero, and free `rgb` at the end. */
struct picture {
    struct camera camera;
    uint8_t *rgb;
};

/* Shows the frame's colour or, if it has none, its depth. */
void picture_begin(struct picture *picture, const struct frame *frame);

/* The 2D box, the 3D box, and a caption with label and score. */
void picture_draw_detection(struct picture *picture, const struct kinectd_detection *detection);

/* Writes FOLDER/NUMBER-SUBJECT.png. */
int picture_save(const struct picture *picture, const char *folder, int64_t number, const char *subject,
                 struct error *error);
