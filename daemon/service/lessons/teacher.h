/* The work of a lesson by showing: gathers views from the stream, stores the model, and puts it to use. */
#pragma once

#include "base/frame_slot.h"
#include "pipeline/models.h"
#include "service/configuration.h"
#include "service/jobs.h"

/* The protocol's words, by enum lesson_mode. */
extern const char *const LESSON_MODE_WORDS[LESSON_REPLACE + 1];

struct lesson_order {
    char label[KINECTD_LABEL_BYTES];
    enum lesson_mode mode;
    bool has_box;
    struct kinectd_box2d box;

    struct frame_slot *frames; /* closing it abandons the lesson */
    struct player *player;
    struct configuration *configuration;
};

/* Its context is a lesson_order, which it frees. While it gathers views, it takes the job's interrupts. */
job_work teacher_give_lesson;
