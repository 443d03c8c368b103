/* A folder of the user's models, in which no lesson is lost by accident.
 *
 * The model of a label is FOLDER/LABEL.kdm. What is replaced or forgotten moves to FOLDER/trash/LABEL/N.kdm.
 * Every function checks the label, and a kill at any moment leaves the earlier model whole. */
#pragma once

#include "base/files.h"
#include "vision/objects/objects.h"

enum lesson_mode {
    LESSON_NEW,     /* refuses a label that has a model */
    LESSON_ADD,     /* adds views to the label's model */
    LESSON_REPLACE, /* takes the place of the label's model, if it has one */
};

/* For the caller to free. */
char *model_store_path(const char *folder, const char *label);

/* Says at once whether a lesson would be refused, before the work of gathering it. */
int model_store_check(const char *folder, const char *label, enum lesson_mode mode, struct error *error);

/* Builds the lesson's templates into the cache and, if that works, stores it. With LESSON_ADD the lesson
 * gains the earlier views. `model`, if not NULL, receives the templates. Makes the folder if need be. */
int model_store_teach(const char *folder, const char *cache_folder, struct lesson *lesson,
                      enum lesson_mode mode, struct workers *workers, struct object_model **model,
                      struct error *error);

/* Moves a finished model file of either kind, on the folder's file system, into place. */
int model_store_install(const char *folder, const char *label, const char *draft, enum lesson_mode mode,
                        struct error *error);

/* With `purge`, deletes the model and its earlier versions for good. */
int model_store_forget(const char *folder, const char *label, bool purge, struct error *error);

/* The labels that have an earlier version and no present model. */
void model_store_list_forgotten(const char *folder, struct folder_listing *labels);

/* Brings back the version that was put aside last. A present model takes its place in the trash. */
int model_store_restore(const char *folder, const char *label, struct error *error);
