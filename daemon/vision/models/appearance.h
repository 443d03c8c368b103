/* A global descriptor of one region: its metric size, its colours and how they are laid out. Unlike a
 * template it needs no depth on the object, since the plane under it gives the scale. */
#pragma once

#include "vision/models/histogram.h"
#include "vision/models/region_samples.h"

/* Which of them stay the same from view to view depends on the object, so all are kept. */
enum extent {
    EXTENT_PLAN_LENGTH, /* of its outline as cast on the plane: true of what lies flat */
    EXTENT_PLAN_WIDTH,
    EXTENT_PLAN_SIDE,    /* the root of the area */
    EXTENT_FRONT_LENGTH, /* of its outline across the line of sight: true of what is round */
    EXTENT_FRONT_WIDTH,
    EXTENT_FRONT_SIDE,
    EXTENT_ACROSS, /* level, across the line of sight: true of what stands upright */
    EXTENT_UPWARD,
    EXTENT_STATURE,      /* the height of a cylinder with those two */
    EXTENT_HEIGHT,       /* as measured, over the plane */
    EXTENT_SOLID_LENGTH, /* of its measured points */
    EXTENT_SOLID_WIDTH,
    EXTENT_COUNT,
};

/* Colours as seen hold on any table under one light. Relative to the table's, they hold under any light. */
enum illuminant { AS_SEEN, RELATIVE_TO_PLANE, ILLUMINANT_COUNT };

struct colour_summary {
    struct histogram histogram;
    struct vec3 mean, spread; /* of opponent colours */
    struct vec3 shading; /* the skew of the shade, and how far each chroma moves with a deviation of it */
};

enum { PROFILE_BINS = 6 };

/* Slices across one axis. */
struct profile {
    float shares[PROFILE_BINS];
    float offsets[PROFILE_BINS];       /* sideways, in lengths */
    struct vec3 colours[PROFILE_BINS]; /* less the mean */
};

struct appearance {
    float log_extents[EXTENT_COUNT];
    float hole_share, raised_share; /* of its cells */
    float mean_height_m, rim_m;     /* the second is how much higher its outer cells lie */
    float levelness;                /* the mean cosine between its normals and the plane's */
    float border_share;             /* of its length, that lies along the edge of the image */
    float detail;                   /* how much neighbouring pixels differ, from 0 to 1 */
    float print;                    /* the same for neighbouring cells, away from the outline */
    struct colour_summary colours[ILLUMINANT_COUNT];
    struct vec3 plane_colour;
    struct profile lengthwise, upward;

    bool has_plane;
    bool has_heading;       /* it is long enough for `heading` to repeat */
    struct vec3 centre, up; /* without a plane, up is towards the camera */
    struct vec3 heading;    /* level, along its length */
    float cell_count;
    struct kinectd_box2d box2d;
};

/* Added to an extent before its logarithm is taken, for blur and noise. */
#define EXTENT_SLACK_M 0.012F

static inline float appearance_extent_m(const struct appearance *appearance, enum extent extent)
{
    return expf(appearance->log_extents[extent]) - EXTENT_SLACK_M;
}

/* With less of it measured over the plane, its place rests on the plane. */
#define LEAST_RAISED_SHARE 0.2F

static inline bool has_relief(const struct appearance *appearance)
{
    return appearance->raised_share > LEAST_RAISED_SHARE;
}

/* The plane that most of the cells stand on, or NULL. */
const struct plane *plane_under_cells(const struct scene *scene, struct cell_list list);

/* A mesh is compared on less: not on its profiles, nor on its colours relative to the plane. */
enum description { DESCRIBE_BRIEFLY, DESCRIBE_FULLY };

/* `plane` may be NULL. False if too few pixels are left to describe. */
bool appearance_describe(const struct scene *scene, struct cell_list list, const struct plane *plane,
                         enum description description, struct appearance *appearance);

/* Level, and to the right of the line of sight. Seen from straight above, the image's own right. */
static inline struct vec3 across_sight(struct vec3 centre, struct vec3 up)
{
    const float least_sine = 0.1F;
    struct vec3 across = vec3_cross(vec3_unit(centre), up);
    return vec3_unit(vec3_length(across) > least_sine ? across
                                                      : vec3_sub(vec3(1, 0, 0), vec3_scale(up, up.x)));
}
