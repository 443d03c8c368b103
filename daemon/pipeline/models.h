/* The models that the settings choose, and the folder where lessons go. */
#pragma once

#include "formats/models/model_store.h"
#include "pipeline/settings.h"

/* Reads the shipped, taught and given folders, as model_set_load does. */
int models_load(const struct settings *settings, const struct model_set *earlier, struct workers *workers,
                struct model_set **set, struct error *error);

/* The same, and tells the listener how far it is. */
int models_load_with_progress(const struct settings *settings, const struct model_set *earlier,
                              struct workers *workers, model_progress *on_progress, void *listener,
                              struct model_set **set, struct error *error);

/* The store of taught models, in the state folder. */
struct model_store *models_create_taught_store(const struct settings *settings, struct model_set *known);

/* The store in settings_lesson_folder, for a program that has loaded no models. */
int models_open_store(const struct settings *settings, struct model_store **store, struct error *error);

/* Fails, with advice, if a label has no model or there is nothing to search for. */
int models_check(const struct model_set *set, const struct settings *settings, struct error *error);

/* Fails on the first of a list of labels that has no model. */
int models_check_labels(const struct model_set *set, const char *labels, struct error *error);

/* Which models there are now, without their templates. */
int models_survey(const struct settings *settings, const struct model_set *earlier, struct model_set **set,
                  struct error *error);
