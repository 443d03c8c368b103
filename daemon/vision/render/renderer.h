/* Draws meshes as a pinhole camera sees them, on the CPU. Both sides of a triangle are drawn, and the result
 * is the same on every machine. A renderer holds its images: one thread uses it at a time. */
#pragma once

#include "base/camera.h"
#include "vision/render/mesh.h"

/* What is nearer than this is cut away. */
#define RENDER_NEAR_M 0.02F

struct placed_mesh {
    const struct mesh *mesh;
    struct pose pose; /* from the mesh's frame to the camera's */
};

/* A triangle's colour is scaled by ambient + (1 - ambient) * cos(angle to the light). */
struct lighting {
    struct vec3 towards_light; /* length 1, in the camera's frame */
    float ambient;
};

#define LIGHTING_FROM_CAMERA ((struct lighting){{0, 0, -1}, 0.6F})

/* Images are row after row with no gaps, and all are 0 where nothing is seen. */
struct rendering {
    struct camera camera;
    float *depth_m;
    uint16_t *ids;       /* 1 + the index of the placed mesh */
    uint32_t *triangles; /* 1 + the index of the triangle, counting through the meshes in order */
    uint8_t *rgb;        /* three bytes a pixel; NULL if there was no lighting */
};

struct renderer;

struct renderer *renderer_create(void);
void renderer_destroy(struct renderer *renderer);

/* The result is valid until the next call, and the caller may change its pixels. Time goes with the
 * camera's size: for a small object, pass a small camera with its centre moved. `lighting` may be NULL. */
struct rendering *render(struct renderer *renderer, const struct camera *camera,
                         const struct placed_mesh *meshes, int count, const struct lighting *lighting);

/* Takes world points to the frame of a camera at `eye` that faces `target`, with `up` towards the top. */
struct pose camera_looking_at(struct vec3 eye, struct vec3 target, struct vec3 up);
