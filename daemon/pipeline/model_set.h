/* The models that a run searches for. A set is immutable and counted, so any thread may hold one. */
#pragma once

#include <stdatomic.h>

#include "formats/models/model_archive.h"
#include "pipeline/settings.h"
#include "vision/furniture/furniture.h"
#include "vision/objects/objects.h"

/* Where two files have one label, the later origin wins. */
enum model_origin { MODEL_SHIPPED, MODEL_TAUGHT, MODEL_GIVEN };

struct model_entry {
    char label[KINECTD_LABEL_BYTES];
    enum model_kind kind;
    enum model_origin origin;
    const char *path;
    uint64_t hash;
    bool active; /* --detectors and --labels select it */

    struct model_file *file;
    int class_index;
};

struct model_damage {
    char *name; /* the file's, without folder or suffix */
    struct error reason;
};

struct model_set {
    int entry_count, damage_count;
    struct model_entry *entries; /* by label */
    struct model_damage *damaged;

    unsigned detectors;         /* a bit for each that was asked for and has a model */
    struct object_set *objects; /* NULL if none is active */
    int furniture_count;
    struct furniture_choice *furniture;

    atomic_int holders;
};

/* Reads the shipped, taught and given folders. Files that have not changed since `earlier`, which may be
 * NULL, are shared with it. A file that cannot be used is listed as damaged; only a missing given folder
 * fails, or too many files. */
int model_set_load(const struct settings *settings, const struct model_set *earlier, struct workers *workers,
                   struct model_set **set, struct error *error);

/* Both accept NULL. */
struct model_set *model_set_hold(struct model_set *set);
void model_set_release(struct model_set *set);

const struct model_entry *model_set_find(const struct model_set *set, const char *label);

/* Fails, with advice, if a label has no model or there is nothing to search for. */
int model_set_check(const struct model_set *set, const struct settings *settings, struct error *error);

/* Fails on the first of a list of labels that has no model. */
int model_set_check_labels(const struct model_set *set, const char *labels, struct error *error);
