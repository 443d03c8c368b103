/* A rendered table whose truth is known, and an object detector that looks at it. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "sources/simulator/props.h"
#include "vision/models/lesson.h"
#include "vision/objects/detector.h"
#include "vision/render/renderer.h"
#include "vision/render/shapes.h"

enum {
    MOST_THINGS = 32,
    TABLE = 0 /* among the things */,
    WOOD = 0xb08860,
    SLATE = 0x405060,
    BLUE = 0x2040c0
};

struct bench {
    struct mesh props[PROP_OBJECT_COUNT], table;
    struct mesh shapes[MOST_THINGS];
    int shape_count;

    struct object_model *models[MOST_THINGS];
    int model_count;
    struct object_set *set;

    struct pose viewer;                     /* from the table's frame to the camera's */
    struct placed_mesh things[MOST_THINGS]; /* in the camera's frame */
    int thing_count;

    struct renderer *renderer;
    const struct rendering *rendering;
    struct frame_pool *pool;
    struct frame *frame;
    struct object_detector *detector;
    struct findings findings;
};

/* Fixtures for cmocka. The first teaches nothing; the second teaches each prop's mesh, in their order. */
int bench_set_up(void **state);
int bench_set_up_taught(void **state);
int bench_tear_down(void **state);

void bench_teach_mesh(struct bench *bench, const char *label, struct mesh mesh);

/* From the present frame, as one view. */
void bench_teach_view(struct bench *bench, const char *label, int thing);

/* A bare table, seen from the -y side. */
void bench_clear_table(struct bench *bench, float distance_m, float roll_rad);

/* Shapes that stand on z = 0, and that the bench frees. */
struct mesh *bench_block(struct bench *bench, struct vec3 size_m, uint32_t colour);
struct mesh *bench_can(struct bench *bench, float radius_m, float height_m, uint32_t colour);

/* Returns the thing's number. */
int bench_place(struct bench *bench, const struct mesh *mesh, float x_m, float y_m, float yaw_rad);

/* Renders the things into the frame, with a Kinect's noise. */
void bench_photograph(struct bench *bench);

/* Takes a thing's depth out of the frame, as if it were shiny. */
void bench_cut_hole(struct bench *bench, int thing);

/* Searches the frame. The detector then holds its scene and its query. */
void bench_search(struct bench *bench);

/* The last two steps, for a frame that is left as it was rendered. */
void bench_look(struct bench *bench);

/* How many of the findings would be published. */
int bench_count_published(const struct bench *bench);

/* The cell that sees a point of a thing, given in the thing's own frame. */
int bench_cell(const struct bench *bench, int thing, struct vec3 point);

/* The thing that a cell shows. */
int bench_thing_at(const struct bench *bench, int cell);

/* That a mesh's model lies at a pose, on the segment that is seen at its middle. */
struct hypothesis bench_hypothesis(const struct bench *bench, int model, struct pose mesh_pose);

/* Whether a hypothesis has a mesh's model at a thing's pose. */
bool bench_is_near(const struct bench *bench, const struct hypothesis *hypothesis, int thing, float most_m,
                   float most_rad);
