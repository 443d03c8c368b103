/* The measurements of `kinectlab doctor --report`: numbers alone, with nothing that shows the room or the
 * owner. */
#pragma once

#include "sources/kinect.h"

struct doctor_report;

struct doctor_report *doctor_report_create(int frame_count);

/* For kinect_examine, with the report as context. It only notes times and keeps a few frames, so that none is
 * missed. */
void doctor_report_look(void *context, struct frame *frame);

void doctor_report_print(struct doctor_report *report, const struct kinect_examination *examination);

void doctor_report_destroy(struct doctor_report *report);
