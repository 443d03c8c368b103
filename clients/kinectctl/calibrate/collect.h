/* Gathers the samples for a calibration: the arm's poses from lines of text, and the object's from the
 * daemon. */
#pragma once

#include "clients/kinectctl/calibrate/pose_text.h"
#include "clients/kinectctl/invocation.h"

struct samples {
    struct sample items[HAND_EYE_MOST_SAMPLES];
    int count;
    int overtaken; /* poses that the next one followed before the object was measured */
};

/* Until the input ends or the user interrupts. Answers each pose with a line on standard output. Needs the
 * daemon only for poses that come without the object's. */
int collect_samples(const struct invocation *invocation, const char *label, struct samples *samples,
                    struct error *error);
