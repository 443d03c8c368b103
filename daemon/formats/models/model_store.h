/* A folder of the user's models, in which no lesson is lost by accident.
 *
 * A label's model is whichever file holds that label, as for a model set; new ones are called LABEL.kdm. What
 * is replaced or forgotten joins the label's history. Every function checks the label, and a kill at any
 * moment leaves the earlier model whole. */
#pragma once

#include <time.h>

#include "formats/models/model_set.h"

struct model_store;

enum lesson_mode {
    LESSON_NEW,     /* refuses a label that has a model */
    LESSON_ADD,     /* adds views to the label's model */
    LESSON_REPLACE, /* takes the place of the label's model, if it has one */
};

/* `known` is all the models in use. It says which labels are taken elsewhere, and saves reading the files
 * that it has seen. The store takes its own hold. The cache folder may be NULL. */
struct model_store *model_store_create(const char *folder, const char *cache_folder, struct model_set *known);

/* Accepts NULL. */
void model_store_destroy(struct model_store *store);

/* Where the label's model is, or would go. For the caller to free. */
char *model_store_path(const struct model_store *store, const char *label);

/* Says at once whether a model of this kind would be refused, before the work of making it. */
int model_store_check(const struct model_store *store, const char *label, enum model_kind kind,
                      enum lesson_mode mode, struct error *error);

/* Builds the lesson's templates into the cache and, if they find the object in its own frames, stores it.
 * With LESSON_ADD the lesson gains the earlier views. `warning` is empty unless it looks nothing like those,
 * or is found only weakly. `model`, if not NULL, receives the templates. Makes the folder if need be. */
int model_store_teach(const struct model_store *store, struct lesson *lesson, enum lesson_mode mode,
                      struct workers *workers, struct object_model **model, struct error *warning,
                      struct error *error);

/* Moves a finished model file, on the folder's file system, into place. */
int model_store_install(const struct model_store *store, const char *label, enum model_kind kind,
                        const char *draft, enum lesson_mode mode, struct error *error);

/* With `purge`, deletes for good the model, its history, its templates and what killed lessons left. */
int model_store_forget(const struct model_store *store, const char *label, bool purge, struct error *error);

/* Gives an object, with its history, a label that is free. */
int model_store_rename(const struct model_store *store, const char *label, const char *new_label,
                       struct error *error);

/* The labels that have a history and no present model. */
void model_store_list_forgotten(const struct model_store *store, struct folder_listing *labels);

struct stored_version {
    int number;
    time_t modified;
    bool in_use;
};

/* Oldest first, for the caller to free. Returns how many there are. */
int model_store_list_versions(const struct model_store *store, const char *label,
                              struct stored_version **versions, struct error *error);

/* Puts the version with this number to use, and the present model in the history. Given 0, it takes the one
 * before the present model or, from the oldest, the newest. Returns the number. */
int model_store_restore(const struct model_store *store, const char *label, int number, struct error *error);
