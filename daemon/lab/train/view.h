/* One view to learn from: a room, real or made up, as the detector would see it,
 * with the truth of each cell. */
#pragma once

#include "lab/train/background.h"
#include "lab/train/furnish.h"

enum { NO_THING = -1 };

struct cell_truth {
    float shares[OUTPUT_CLASSES]; /* of its points */
    int class_id;                 /* of most of them */
    int thing;                    /* the index of the one that it is part of */
};

/* For one thread at a time. */
struct view {
    struct room room;
    struct thin_depth depth;
    struct cells *cells;
    struct cell_truth truths[CELLS_MOST];
    int thing_cells[ROOM_MOST_THINGS]; /* how many each has */
    bool is_made_up;
    struct furnisher *furnisher;
};

struct view *view_create(const struct catalogue *catalogue);
void view_destroy(struct view *view);

/* The room as it is. */
void view_show(struct view *view, const struct room *room);

/* A studied room or a made-up one, perhaps with more furniture, and with holes, stretched and mirrored. */
void view_draw_lesson(struct view *view, const struct background *background, struct random *random);

/* A held-out room, perhaps mirrored. It gets furniture unless the background has its own labelled. */
void view_draw_test(struct view *view, const struct background *background, int number,
                    struct random *random);
