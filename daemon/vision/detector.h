/* The one entry to vision: a frame in, a list from each detector out.
 *
 *     struct detector *detector = detector_create(cpu_best_level(), NULL);
 *     struct detector_options options = detector_default_options();
 *     unsigned written = detector_run(detector, frame, &models, &options, messages);
 *
 * Models, options and the frame's size may change from call to call. With `stills` the lists are a function
 * of the frame, the models and the options; otherwise, of those of all calls so far. */
#pragma once

#include "vision/furniture/furniture.h"
#include "vision/objects/objects.h"
#include "vision/world/viewpoint.h"

#define DEFAULT_OBJECTS_RANGE_M 0.3, 2.5
#define DEFAULT_FURNITURE_RANGE_M 0.4, 8

/* Sets of detectors have a bit for each enum kinectd_detector. */
enum {
    DETECTORS_OF_OBJECTS = 1 << KINECTD_OBJECTS | 1 << KINECTD_UNKNOWN,
    DETECTORS_OF_FURNITURE = 1 << KINECTD_FURNITURE,
    DETECTORS_OF_WORLD = 1 << KINECTD_WORLD,
};

/* They need last only for the call. */
struct detector_models {
    const struct object_set *objects; /* or NULL */
    const struct furniture_choice *furniture;
    int furniture_count;
};

struct detector_options {
    unsigned detectors;
    double min_score;
    bool stills; /* every frame is taken alone */
    enum odometry_choice odometry;
    int inpaint_reach_px;
    struct object_options objects;
    struct search_options furniture_range;
    struct vec3 mount_up; /* roughly up, in the optical frame, for frames without gravity; zero if unknown */
};

struct detector_options detector_default_options(void);

struct detector;

/* The workers, which may be NULL, share the search for objects, and must outlive the detector. */
struct detector *detector_create(enum cpu_level level, struct workers *workers);
void detector_destroy(struct detector *detector);

/* Those of the options' detectors that can run: objects and furniture need a model, and the world needs
 * memory. */
unsigned detector_able(const struct detector_models *models, const struct detector_options *options);

/* Writes a message for each detector that can run, at its own index, and returns the set of them. The fields
 * that say who is speaking (run, sensor, source, frame ids, base, latency) are left to the caller. The search
 * for objects may write the frame's filled depth. */
unsigned detector_run(struct detector *detector, struct frame *frame, const struct detector_models *models,
                      const struct detector_options *options,
                      struct kinectd_message messages[KINECTD_DETECTOR_COUNT]);

/* detector_run in two halves, for callers with threads. One thread locates every frame, in order. One thread
 * for each of the three sets above may meanwhile search any of the located frames, in order. */
struct viewpoint detector_locate(struct detector *detector, const struct frame *frame,
                                 const struct detector_options *options);
unsigned detector_search(struct detector *detector, struct frame *frame, const struct viewpoint *viewpoint,
                         const struct detector_models *models, const struct detector_options *options,
                         struct kinectd_message messages[KINECTD_DETECTOR_COUNT]);

/* Makes the options' detectors forget what they have seen, and writes an empty message for each. */
void detector_stop(struct detector *detector, struct frame *frame, const struct viewpoint *viewpoint,
                   const struct detector_options *options,
                   struct kinectd_message messages[KINECTD_DETECTOR_COUNT]);

/* What a frame says of itself. `up` is the source's own reading. */
struct kinectd_capture frame_capture(const struct frame *frame);

/* The last search for objects, to explain or paint while its frame is held. NULL before the first. */
const struct object_detector *detector_last_search(const struct detector *detector);
