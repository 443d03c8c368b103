/* What a user gave to teach one object: a mesh, or RGB-D views with masks. Templates derive from it. */
#pragma once

#include "base/cpu.h"
#include "base/frame.h"
#include "vision/models/symmetry.h"
#include "vision/render/mesh.h"

enum { LESSON_MAX_VIEWS = 400, LESSON_MAX_FRAMES = 8 };

#define LESSON_LEAST_SIZE_M 0.03F
#define LESSON_MOST_SIZE_M 1.0F

/* A crop around the object, with a margin. */
struct taught_view {
    struct camera camera;
    uint16_t *depth_mm; /* as measured */
    uint8_t *rgb;       /* NULL without colour */
    uint8_t *mask;      /* not 0 on the object */
    bool has_support;
    struct plane support; /* what the object stood on */
};

/* A copy of a whole frame that a view was cut from. */
struct lesson_frame {
    struct frame *frame;
    struct kinectd_box2d box; /* of the mask */
};

/* Start from zero. It holds a mesh or views, never both. */
struct lesson {
    char label[KINECTD_LABEL_BYTES];
    struct mesh mesh;
    struct symmetry symmetry;
    int view_count;
    struct taught_view *views;

    /* Spread over the views that were added, to check the model with. They are not stored. */
    int frame_count, frame_halvings;
    struct lesson_frame frames[LESSON_MAX_FRAMES];
};

/* Crops a view from the frame. The mask has the frame's size. Refuses a mask that shows no usable object. */
int lesson_add_view(struct lesson *lesson, const struct frame *frame, const uint8_t *mask,
                    enum cpu_level level, struct error *error);

/* What the search for objects reads of a frame, but for filled depth. For the caller to release. */
struct frame *lesson_copy_frame(const struct frame *frame);

/* Moves the views of `more` to the end of `lesson`, which takes its frames in place of its own. On failure
 * neither changes. */
int lesson_extend(struct lesson *lesson, struct lesson *more, struct error *error);

/* Refuses a mesh whose bounds are too small or too large to be found. */
int lesson_check_size(struct vec3 size_m, struct error *error);

/* Checks the three orders, as `struct symmetry` has them. */
int lesson_declare_symmetry(struct symmetry *symmetry, const double orders[3], struct error *error);

void lesson_clear(struct lesson *lesson);
