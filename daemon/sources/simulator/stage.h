/* Where the props and the camera are at each moment. The world's z axis is up, and the camera faces +y. */
#pragma once

#include "base/camera.h"
#include "sources/simulator.h"
#include "sources/simulator/props.h"
#include "vision/render/renderer.h"

enum stage_scene {
    SCENE_ROOM,
    SCENE_STILL,
    SCENE_TURNTABLE,
    SCENE_CLUTTER,
    SCENE_WALL,
    SCENE_ARM,
    SCENE_WRIST,
    SCENE_COUNT
};

/* Every motion repeats after this many frames. */
enum { STAGE_PERIOD_FRAMES = 12 * SIMULATOR_HZ };

struct stage_choice {
    enum stage_scene scene;
    enum prop turning; /* the object of the turntable, arm and wrist scenes */
    struct camera camera;
};

struct stage {
    struct pose world_to_camera;
    int count;
    struct {
        enum prop prop;
        struct pose to_world;
    } placed[SIMULATOR_MAX_THINGS];
};

int stage_parse(const char *variant, struct stage_choice *choice, struct error *error);

void stage_set(const struct stage_choice *choice, int64_t frame_number, struct stage *stage);

/* One of the stage's props, in the optical frame. */
struct placed_mesh stage_placed_mesh(const struct stage *stage, const struct mesh meshes[PROP_COUNT],
                                     int index);

/* Sets the frame's pixels, gravity and pose. Its number seeds the noise. */
const struct rendering *stage_draw(const struct stage *stage, const struct mesh meshes[PROP_COUNT],
                                   struct renderer *renderer, struct frame *frame);
