/* A labelled view of a room, as training makes, alters and learns from them. */
#pragma once

#include "base/random.h"
#include "vision/furniture/network/votes.h"

enum { ROOM_MOST_INSTANCES = 48 };

struct instance {
    struct upright_box box;
    int class_id;
    bool is_pseudo_label; /* to labelled pixels, so its box is a guess and its front unknown */
    bool is_truncated;    /* a pseudo-label whose pixels reach a side or the bottom of the view */
};

struct instances {
    int count;
    struct instance items[ROOM_MOST_INSTANCES];
};

struct room {
    struct camera camera; /* thinned */
    struct room_frame frame;
    struct instances
        instances; /* in that frame; an instance whose pixels are labelled may still lack a box */
    uint16_t depth_mm[CELLS_MOST_PIXELS];
    uint8_t class_ids[CELLS_MOST_PIXELS];
};

static inline struct vec3 room_point(const struct room *room, int x, int y)
{
    float depth_m = room->depth_mm[y * room->camera.width + x] / MM_PER_M;
    return pose_apply(&room->frame.from_camera, camera_lift(&room->camera, x, y, depth_m));
}

static inline float room_clearance_m(const struct room *room, struct vec3 point)
{
    return sight_clearance_m(&(struct thin_depth){room->camera, (uint16_t *)room->depth_mm}, &room->frame,
                             point);
}

static inline bool room_shows_a_class(const struct room *room)
{
    for (size_t pixel = 0; pixel < camera_pixels(&room->camera); pixel++)
        if (room->class_ids[pixel] != NO_CLASS)
            return true;
    return false;
}

static inline bool random_chance(struct random *random, float share)
{
    return random_between(random, 0, 1) < share;
}

static inline float random_within(struct random *random, float reach)
{
    return random_between(random, -reach, reach);
}

/* From x towards y: anywhere in view. */
static inline float room_random_bearing_rad(const struct room *room, struct random *random)
{
    struct vec3 forward = mat3_apply(&room->frame.from_camera.rotation, vec3(0, 0, 1));
    return atan2f(forward.y, forward.x) +
           random_within(random, atanf(room->camera.width / (2 * room->camera.fx)));
}

/* Independent numbers for each item of each use, so that work can be split, stopped and resumed. */
static inline struct random random_for(uint64_t seed, uint32_t use, uint32_t item)
{
    struct random mixer = {seed};
    mixer.state = random_bits(&mixer) ^ ((uint64_t)use << 32 | item);
    return (struct random){random_bits(&mixer)};
}
