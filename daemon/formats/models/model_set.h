/* The models that a run searches for. A set is immutable and counted, so any thread may hold one.
 *
 * A model is known by the label inside its file, whatever the file is called, and a label has one model. */
#pragma once

#include <stdatomic.h>

#include "formats/models/model_archive.h"
#include "vision/furniture/furniture.h"
#include "vision/teach/teach.h"

enum model_origin { MODEL_SHIPPED, MODEL_TAUGHT, MODEL_GIVEN };

/* A folder of model files, or one such file. It may be missing, unless it is MODEL_GIVEN. */
struct model_place {
    const char *path;
    enum model_origin origin;
};

/* From any worker, as each object's templates are ready. */
typedef void model_progress(void *listener, int done, int total);

struct model_request {
    /* Where two have one label, the later place wins; within a folder, the file that is named after it. */
    const struct model_place *places;
    int place_count;
    const char *cache_folder; /* of templates; may be NULL */
    enum cpu_level level;

    unsigned detectors; /* with none, the models are listed and no templates are loaded */
    bool (*wanted)(const void *context, const char *label); /* NULL wants all */
    const void *context;

    model_progress *on_progress; /* may be NULL */
    void *listener;
};

struct model_entry {
    char label[KINECTD_LABEL_BYTES];
    enum model_kind kind;
    enum model_origin origin;
    const char *path;
    uint64_t hash;
    bool active; /* the request selects it */

    struct model_file *file;
    int class_index;
};

/* A file that is not in use, and why. */
struct model_damage {
    char *name; /* the file's, without folder or suffix */
    struct error reason;
};

struct model_set {
    int entry_count, damage_count, duplicate_count;
    struct model_entry *entries; /* by label */
    struct model_damage *damaged;
    struct model_damage *duplicates; /* sound, but their label is taken, and hardly on purpose */

    unsigned detectors;         /* those of the request, without any that lacks the models it needs */
    struct object_set *objects; /* NULL if none is active */
    int furniture_count;
    struct furniture_choice *furniture;

    enum cpu_level level;
    int file_count;
    struct model_file *files; /* by path */
    struct model_content *index;
    atomic_int holders;
};

/* Whatever has not changed since `earlier`, which may be NULL, is shared with it and not read again. A file
 * that cannot be used is listed as damaged; only a missing given place fails, or too many files. */
int model_set_load(const struct model_request *request, const struct model_set *earlier,
                   struct workers *workers, struct model_set **set, struct error *error);

/* Both accept NULL. */
struct model_set *model_set_hold(struct model_set *set);
void model_set_release(struct model_set *set);

/* To be called before each search: it bounds the memory of a large catalogue, and changes no result. */
void model_set_trim(const struct model_set *set);

/* Takes any spelling of the label. */
const struct model_entry *model_set_find(const struct model_set *set, const char *label);

/* The label that the file at `path` holds now, read only if the set does not know. False if it is damaged. */
bool model_set_identify(const struct model_set *set, const char *path, char label[KINECTD_LABEL_BYTES]);
