/* The data that the verifier is trained on, and the search whose hypotheses are written down. */
#pragma once

#include <stdio.h>

#include "formats/folders/scene_folder.h"
#include "tools/verifier/staging.h"
#include "vision/teach/point_grid.h"
#include "vision/teach/teach.h"

enum { TABLE_COUNT = 2, MOST_TAUGHT = 64, IDENTITIES_A_SOURCE = 100 };

/* What a row was staged as. */
enum trial { TRIAL_REAL, TRIAL_REAL_DEGRADED, TRIAL_STAGED_VIEWS, TRIAL_MESH, TRIAL_ROOM };

struct table_scene {
    int count;
    struct shot *shots;
};

struct corpus {
    struct table_scene tables[TABLE_COUNT];
    struct scene_folder *rooms;
    int mesh_count;
    struct mesh *meshes; /* centred */

    struct frame_pool *pool;
    struct inpainter *inpainter;
    struct object_detector *detector;
    struct random random;
    int shots_searched;
};

/* Exits with a message if the data is not there. */
void corpus_load(struct corpus *corpus, const char *folder);

/* A room with no labels. Rooms have no colour, so it borrows a table's: the objects' own, on other shapes. */
struct shot corpus_room(struct corpus *corpus);

struct taught {
    int count, identities[MOST_TAUGHT];
    struct object_model *models[MOST_TAUGHT];
    struct point_grid grids[MOST_TAUGHT]; /* of meshes */
    struct object_set *set;
};

void taught_add(struct taught *taught, const struct lesson *lesson, int identity);
void taught_clear(struct taught *taught);

/* Searches the shot, and writes a row of floats to standard output for each hypothesis, and for each instance
 * that should have been found. scripts/train-verifier names the columns. Clears the shot. */
void record_search(struct corpus *corpus, struct taught *taught, struct shot *shot, enum trial trial);
