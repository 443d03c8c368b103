#include "clients/kinectctl/calibrate/sighting.h"

#include <errno.h>
#include <stddef.h>

/* These may have been captured before the arm came to rest. */
enum { STALE_MESSAGES = 3 };

/* A Kinect's detections of a still object at 1 m agree to well within these. Its noise grows with the square
 * of depth. */
#define AGREEMENT_M (4 * MILLIMETRE_M)
#define AGREEMENT_RAD (5 * DEGREE_RAD)
enum { LEAST_AGREEING = 7 };

/* The mean of the poses that agree with one of them. Returns their number. */
static int average_around(const struct rigid *poses, struct rigid centre, const int symmetry[3],
                          struct rigid *mean)
{
    struct vector shifts = {0}, turns = {0};
    int count = 0;
    for (int i = 0; i < SIGHTING_FRAMES; i++) {
        struct vector shift = vector_step(poses[i].position, -1, centre.position);
        struct vector turn = rotation_error(centre.rotation, poses[i].rotation, symmetry);
        if (vector_length(shift) > AGREEMENT_M * fmax(1, pow(centre.position.z, 2)) ||
            vector_length(turn) > AGREEMENT_RAD)
            continue;
        shifts = vector_step(shifts, 1, shift);
        turns = vector_step(turns, 1, turn);
        count++;
    }
    *mean = (struct rigid){
        rotation_compose(centre.rotation, rotation_from_vector(vector_times(1.0 / count, turns))),
        vector_step(centre.position, 1.0 / count, shifts)};
    return count;
}

static const char *find_trouble(const struct kinectd_message *message)
{
    if (message->count != 1)
        return message->count ? "more than one of the object is in view" : "the object is not found";
    return message->detections->position_from_plane ? "the object gives no depth" : NULL;
}

int sighting_add(struct sighting *sighting, const struct kinectd_message *message, struct sample *sample,
                 struct error *error)
{
    sighting->trouble = find_trouble(message);
    if (sighting->trouble)
        return 0;
    const struct kinectd_detection *found = message->detections;
    if (!found->has_pose)
        return FAIL(error, ENOTSUP,
                    "this object has no pose of its own; calibrate with one that was taught from a mesh");
    sighting->trouble = "too few frames showed the object";
    if (sighting->messages++ < STALE_MESSAGES)
        return 0;
    /* The box, and not the pose, since symmetries turn about its centre and axes. */
    const double *turn = found->box3d.orientation;
    sighting->poses[sighting->count++ % SIGHTING_FRAMES] =
        (struct rigid){rotation_of(turn[0], turn[1], turn[2], turn[3]), vector_of(found->box3d.center)};
    if (sighting->count < SIGHTING_FRAMES)
        return 0;

    for (int axis = 0; axis < 3; axis++) {
        int folds = found->has_symmetry ? found->symmetry[axis] : 1;
        sample->symmetry[axis] = folds < 0 || folds > RIGID_MOST_FOLDS ? 0 : folds;
    }
    int most = 0;
    for (int i = 0; i < SIGHTING_FRAMES; i++) {
        struct rigid mean;
        int agreeing = average_around(sighting->poses, sighting->poses[i], sample->symmetry, &mean);
        sample->object = agreeing > most ? mean : sample->object;
        most = agreeing > most ? agreeing : most;
    }
    sighting->trouble = "the object's pose is not steady";
    return most >= LEAST_AGREEING;
}
