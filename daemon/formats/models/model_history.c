#include "formats/models/model_history.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "formats/models/model_archive.h"
#include "protocol/label.h"

#define RESTORED_SUFFIX ".restored"

static char *numbered_path(const struct model_history *history, int number, const char *suffix)
{
    return memory_format("%s/%06d%s", history->folder, number, suffix);
}

void model_history_list_labels(const char *models_folder, struct folder_listing *labels)
{
    char *trash = memory_format("%s/trash", models_folder);
    folder_list(trash, "", labels, &(struct error){""}); /* absent until first used */
    free(trash);
}

/* Release 0.1.0 named the folder as the label was typed. */
static char *find_folder(const char *models_folder, const char *label)
{
    char *folder = memory_format("%s/trash/%s", models_folder, label), spelling[KINECTD_LABEL_BYTES];
    struct folder_listing labels = {0};
    if (!folder_exists(folder))
        model_history_list_labels(models_folder, &labels);
    for (int i = 0; i < labels.count; i++)
        if (label_from_text(labels.names[i], spelling, &(struct error){""}) == 0 &&
            strcmp(spelling, label) == 0) {
            free(folder);
            folder = memory_format("%s/trash/%s", models_folder, labels.names[i]);
        }
    folder_listing_clear(&labels);
    return folder;
}

/* Takes the path. */
static void insert(struct model_history *history, int number, char *path)
{
    RESIZE(history->versions, history->count + 1);
    int place = history->count++;
    for (; place > 0 && history->versions[place - 1].number > number; place--)
        history->versions[place] = history->versions[place - 1];
    history->versions[place] = (struct model_version){number, path};
}

int model_history_read(const char *models_folder, const char *label, struct model_history *history,
                       struct error *error)
{
    *history = (struct model_history){.folder = find_folder(models_folder, label)};
    struct folder_listing listing = {0};
    int status = folder_exists(history->folder) ? folder_list(history->folder, "", &listing, error) : 0;
    for (int i = 0; i < listing.count; i++) {
        char *suffix;
        long number = strtol(listing.names[i], &suffix, 10);
        if (number < 1 || number > INT_MAX / 2)
            continue;
        if (strcmp(suffix, MODEL_SUFFIX) == 0)
            insert(history, (int)number, memory_format("%s/%s", history->folder, listing.names[i]));
        else if (strcmp(suffix, RESTORED_SUFFIX) == 0)
            history->restored_number = (int)number;
    }
    folder_listing_clear(&listing);
    /* A restore that was killed may leave a mark beside its version. */
    for (int i = 0; i < history->count; i++)
        if (history->versions[i].number == history->restored_number)
            model_history_mark_restored(history, 0);
    return status;
}

void model_history_clear(struct model_history *history)
{
    for (int i = 0; i < history->count; i++)
        free(history->versions[i].path);
    free(history->versions);
    free(history->folder);
    *history = (struct model_history){0};
}

int model_history_next_number(const struct model_history *history)
{
    return 1 + (history->count > 0 ? history->versions[history->count - 1].number : 0);
}

int model_history_add(struct model_history *history, const char *path, int number, struct error *error)
{
    if (number == 0)
        number = model_history_next_number(history);
    char *copy = numbered_path(history, number, MODEL_SUFFIX);
    int status = folder_make(history->folder, error);
    if (status == 0)
        status = file_copy(path, copy, MODEL_MAX_BYTES, error);
    if (status == 0)
        insert(history, number, copy);
    else
        free(copy);
    return status;
}

/* A lost mark costs only the order of the versions, so failures pass. */
void model_history_mark_restored(struct model_history *history, int number)
{
    char *old_mark = numbered_path(history, history->restored_number, RESTORED_SUFFIX);
    char *new_mark = numbered_path(history, number, RESTORED_SUFFIX);
    unlink(old_mark);
    if (number > 0)
        file_write_atomic(new_mark, "", 0, FILE_REPLACE_EXISTING, &(struct error){""});
    history->restored_number = number;
    free(old_mark);
    free(new_mark);
}

int model_history_delete(const struct model_history *history, struct error *error)
{
    int deleted = folder_delete_matching(history->folder, "*", error);
    rmdir(history->folder);
    return deleted < 0 ? deleted : 0;
}
