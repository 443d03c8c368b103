/* The earlier versions of one label's model: FOLDER/trash/LABEL/N.kdm, where N rises with time.
 *
 * While a version is back in use, an empty N.restored keeps its place, so that a further restore goes
 * further back. */
#pragma once

#include "base/files.h"

struct model_history {
    char *folder;
    int count;
    struct model_version {
        int number;
        char *path;
    } * versions;        /* oldest first */
    int restored_number; /* of the model in use; 0 if that is newer than every version */
};

/* Clear it afterwards, even after a failure. */
int model_history_read(const char *models_folder, const char *label, struct model_history *history,
                       struct error *error);
void model_history_clear(struct model_history *history);

/* The labels that have a history, as their folders spell them. */
void model_history_list_labels(const char *models_folder, struct folder_listing *labels);

int model_history_next_number(const struct model_history *history);

/* Copies a model file in, as this version or, given 0, as the newest. */
int model_history_add(struct model_history *history, const char *path, int number, struct error *error);

/* Notes which version is in use; 0 for none. */
void model_history_mark_restored(struct model_history *history, int number);

/* Deletes the folder, with whatever is in it. */
int model_history_delete(const struct model_history *history, struct error *error);
