/* The work of a lesson by showing: gathers views from the stream, stores the model, and puts it to use. */
#pragma once

#include "base/frame_slot.h"
#include "pipeline/models.h"
#include "service/configuration.h"
#include "service/jobs.h"

struct lesson_order {
    char label[KINECTD_LABEL_BYTES];
    enum lesson_mode mode;
    bool has_box;
    struct kinectd_box2d box;

    struct frame_slot *frames; /* closing it abandons the lesson */
    struct configuration *configuration;
};

/* Its context is a lesson_order, which it frees. */
job_work teacher_give_lesson;
