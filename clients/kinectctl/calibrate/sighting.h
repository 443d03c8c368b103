/* One steady pose of an object, from the detections of the frames that follow the arm's coming to rest. */
#pragma once

#include "clients/kinectctl/calibrate/hand_eye.h"
#include "protocol/message.h"

enum { SIGHTING_FRAMES = 10 };

/* Start from zero at each pose of the arm. */
struct sighting {
    int messages, count;
    struct rigid poses[SIGHTING_FRAMES]; /* the latest, in a ring */
    const char *trouble;                 /* static: why the last message did not finish it */
};

/* Takes a message that holds the object's label alone. Returns 1 once it has set the sample's object and
 * symmetry, and 0 until then. Fails if the object is of no use. */
int sighting_add(struct sighting *sighting, const struct kinectd_message *message, struct sample *sample,
                 struct error *error);
