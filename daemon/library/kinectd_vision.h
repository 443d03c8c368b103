/* kinectd's detectors as a library. Link with `pkg-config --cflags --libs kinectd-vision`.
 *
 *     struct kinectd_vision *vision;
 *     struct kinectd_result found;
 *     if (kinectd_vision_create(NULL, &vision) < 0 || kinectd_vision_add(vision, "models") < 0 ||
 *         kinectd_vision_detect(vision, &image, &found) < 0)
 *         puts(kinectd_vision_error());
 *     kinectd_vision_destroy(vision);
 *
 * A function that can fail returns 0 or a negative errno, and then has changed nothing. One thread at a time
 * may use each handle; handles share nothing. */
#pragma once

#include <stddef.h>

#include "protocol/message.h"

#ifdef __cplusplus
extern "C" {
#endif

#define KINECTD_API __attribute__((visibility("default")))

/* One line on the cause of this thread's last failure; empty before the first. */
KINECTD_API const char *kinectd_vision_error(void);

/* Creating */

/* Where the camera's motion comes from. AUTO takes an image's camera_to_world, or else estimates it. */
enum kinectd_motion { KINECTD_MOTION_AUTO, KINECTD_MOTION_SOURCE, KINECTD_MOTION_DEPTH, KINECTD_MOTION_NONE };

/* Start from kinectd_vision_defaults(). Each is the daemon's setting of the same name. */
struct kinectd_vision_options {
    unsigned detectors; /* 1 << KINECTD_OBJECTS and so on; KINECTD_WORLD may be among them */
    double min_score;
    bool stills; /* every image is taken alone; otherwise they are the frames of one video */
    enum kinectd_motion odometry;
    int threads; /* with 1, the default, none is started */
    double objects_range_m[2], furniture_range_m[2];
    const char *cache_folder; /* for built templates: NULL for the user's own, or "" for none */
    uint64_t reserved[16];
};

KINECTD_API struct kinectd_vision_options kinectd_vision_defaults(void);

struct kinectd_vision;

/* It starts with the shipped furniture. `options` may be NULL. On failure *vision is NULL. */
KINECTD_API int kinectd_vision_create(const struct kinectd_vision_options *options,
                                      struct kinectd_vision **vision);

/* Accepts NULL. */
KINECTD_API void kinectd_vision_destroy(struct kinectd_vision *vision);

/* Images */

enum kinectd_format {
    KINECTD_USUAL_FORMAT, /* UINT16 for depth, RGB for colour and GREY for a mask */
    KINECTD_UINT16,
    KINECTD_FLOAT32,
    KINECTD_RGB,
    KINECTD_BGR,
    KINECTD_GREY,
};

/* Strides are bytes, and may be negative. 0 stands for no gaps. RGBA is RGB with a pixel_stride of 4. */
struct kinectd_array {
    const void *data; /* the top left pixel */
    enum kinectd_format format;
    ptrdiff_t stride, pixel_stride, channel_stride;
};

/* A Kinect v1 is {0.0018, 0.0012, 0.075, -1, 0.016}. */
struct kinectd_sensor {
    double noise_m, noise_m_per_m2; /* the depth error at a distance z is noise_m + noise_m_per_m2 * z^2 */
    double baseline_m;              /* from the projector to the camera; 0 for time of flight */
    int shadow_side;                /* where an object's shadow falls: -1 to its left, 1 right, 0 neither */
    double blind_share;             /* of the image's width, at each side, that never has depth */
};

/* Depth and colour share one pixel grid, without lens distortion. All but the first two may be left zero. */
struct kinectd_image {
    struct kinectd_camera intrinsics;
    struct kinectd_array depth_mm; /* along the optical axis; 0, NaN and infinity are no data */
    struct kinectd_array rgb;
    double depth_scale;                  /* millimetres a step of depth_mm, if not 1: 1000 for metres */
    const struct kinectd_sensor *sensor; /* a Kinect v1 if NULL */
    const double *up;                    /* 3 numbers: against gravity, in the optical frame */
    const double *camera_to_world;       /* 4 by 4, row after row, in metres */
    int64_t stamp_ns;                    /* on any clock; if 0, a thirtieth of a second after the last */
    uint64_t reserved[16];
};

/* Detecting */

/* What it points to lasts until the next call on the handle. */
struct kinectd_result {
    int count;
    /* Objects, furniture, then unknown things, each best first. Rounded as the daemon publishes them. */
    const struct kinectd_detection *detections;

    /* Each detector's own list with its `quality`, the floor and the times; NULL if it did not run. */
    const struct kinectd_message *messages[KINECTD_DETECTOR_COUNT];
    uint64_t reserved[8];
};

/* Keeps nothing of the caller's memory. */
KINECTD_API int kinectd_vision_detect(struct kinectd_vision *vision, const struct kinectd_image *image,
                                      struct kinectd_result *result);

/* The last result's messages as one JSON array, for bindings. It lasts until the next call on the handle. */
KINECTD_API const char *kinectd_vision_json(struct kinectd_vision *vision);

/* The next image begins another video. A stamp that goes back in time does the same. */
KINECTD_API void kinectd_vision_reset(struct kinectd_vision *vision);

/* Models */

/* A folder of model files, or one such file. Its labels take the place of any that are already there. */
KINECTD_API int kinectd_vision_add(struct kinectd_vision *vision, const char *path);

/* Stops searching for the label. No file is touched. */
KINECTD_API int kinectd_vision_remove(struct kinectd_vision *vision, const char *label);

/* Those that are searched for, in order; NULL past the last. */
KINECTD_API const char *kinectd_vision_label(const struct kinectd_vision *vision, int index);

/* One view of an object. With neither mask nor box, it is the one that stands on the surface ahead. */
struct kinectd_lesson {
    const char *label;
    const char *folder;              /* where LABEL.kdm is saved; made if need be */
    struct kinectd_array mask;       /* not 0 on the object */
    const struct kinectd_box2d *box; /* around the object */
    bool add;                        /* to the folder's model of this label, which is otherwise an error */
    uint64_t reserved[8];
};

/* Saves the model, and searches for it from now on. Fails if it is not found again in this image. Returns 1,
 * with a warning in kinectd_vision_error(), if it is found only weakly, or an added view looks nothing like
 * the model. */
KINECTD_API int kinectd_vision_learn(struct kinectd_vision *vision, const struct kinectd_image *image,
                                     const struct kinectd_lesson *lesson);

#ifdef __cplusplus
}
#endif
