/* Poses as robot controllers print them, one to a line. docs/calibration.md lists the forms. */
#pragma once

#include <stdio.h>

#include "clients/kinectctl/calibrate/hand_eye.h"

enum rotation_form {
    FORM_XYZW,
    FORM_WXYZ,
    FORM_RPY_DEG,
    FORM_RPY_RAD,
    FORM_YPR_DEG,
    FORM_ROTVEC,
    FORM_COUNT
};

struct pose_format {
    double unit_m;
    enum rotation_form form;
};

/* From the words of --pose-format, or NULL. */
int pose_format_parse(const char *words, struct pose_format *format, struct error *error);

enum line_kind {
    LINE_EMPTY,
    LINE_HEADING, /* words, and no pose */
    LINE_ARM,     /* sets the sample's arm alone */
    LINE_SAMPLE,  /* as pose_text_write_sample gives it */
};

/* Returns the line's kind, or a failure. It may overwrite the line. */
int pose_text_parse(char *line, const struct pose_format *format, struct sample *sample, struct error *error);

/* Numbers with commas between them. */
void pose_text_write(FILE *file, struct rigid pose);

void pose_text_write_sample(FILE *file, const struct sample *sample);
