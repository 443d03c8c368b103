#include "formats/models/model_store.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "formats/models/model_history.h"
#include "formats/models/object_file.h"
#include "formats/models/template_cache.h"
#include "protocol/label.h"
#include "vision/teach/lesson_check.h"

struct model_store {
    char *folder, *cache_folder;
    struct model_set *known;
};

/* All that the folder has under one label. */
struct label_files {
    char label[KINECTD_LABEL_BYTES];
    int count;
    char **paths; /* the one in use, then any duplicates */
    struct model_history history;
};

struct model_store *model_store_create(const char *folder, const char *cache_folder, struct model_set *known)
{
    struct model_store store = {memory_format("%s", folder),
                                cache_folder ? memory_format("%s", cache_folder) : NULL,
                                model_set_hold(known)};
    return memory_copy(&store, 1, sizeof store);
}

void model_store_destroy(struct model_store *store)
{
    if (!store)
        return;
    model_set_release(store->known);
    free(store->folder);
    free(store->cache_folder);
    free(store);
}

/* A damaged file counts for the label that it is named after, so that it can be replaced or forgotten. */
static bool holds_label(const struct model_store *store, const char *path, const char *label)
{
    char held[KINECTD_LABEL_BYTES];
    return model_set_identify(store->known, path, held) ? strcmp(held, label) == 0
                                                        : model_path_is_named(path, label);
}

/* Clear the files afterwards, even after a failure. */
static int find_files(const struct model_store *store, const char *label, struct label_files *files,
                      struct error *error)
{
    *files = (struct label_files){0};
    struct folder_listing listing = {0};
    int status = label_from_text(label, files->label, error);
    if (status == 0 && folder_exists(store->folder))
        status = folder_list(store->folder, MODEL_SUFFIX, &listing, error);
    files->paths = NEW(char *, listing.count);
    for (int i = 0; i < listing.count; i++) {
        char *path = memory_format("%s/%s", store->folder, listing.names[i]);
        if (!holds_label(store, path, files->label)) {
            free(path);
            continue;
        }
        int place = model_path_is_named(path, files->label) ? 0 : files->count;
        files->paths[files->count++] = files->paths[place];
        files->paths[place] = path;
    }
    folder_listing_clear(&listing);
    return status < 0 ? status : model_history_read(store->folder, files->label, &files->history, error);
}

static void clear_files(struct label_files *files)
{
    for (int i = 0; i < files->count; i++)
        free(files->paths[i]);
    free(files->paths);
    model_history_clear(&files->history);
}

/* A file that was renamed by hand keeps its name, and may have taken that of another label. */
static char *choose_path(const struct model_store *store, const struct label_files *files)
{
    if (files->count > 0)
        return memory_format("%s", files->paths[0]);
    char *path = memory_format("%s/%s" MODEL_SUFFIX, store->folder, files->label);
    for (int copy = 2; file_exists(path) && !holds_label(store, path, files->label); copy++) {
        free(path);
        path = memory_format("%s/%s (%d)" MODEL_SUFFIX, store->folder, files->label, copy);
    }
    return path;
}

char *model_store_path(const struct model_store *store, const char *label)
{
    struct label_files files;
    find_files(store, label, &files, &(struct error){""});
    char *path = choose_path(store, &files);
    clear_files(&files);
    return path;
}

static int delete_from(const struct label_files *files, int first, struct error *error)
{
    int status = 0;
    for (int i = first; status == 0 && i < files->count; i++)
        status = file_delete(files->paths[i], error);
    return status;
}

/* Copies, so that the label has its model until the next one takes the name. The one in use goes last. */
static int set_aside(struct label_files *files, struct error *error)
{
    int status = 0;
    for (int i = files->count - 1; status == 0 && i >= 0; i--)
        status = model_history_add(&files->history, files->paths[i], 0, error);
    if (status == 0)
        model_history_mark_restored(&files->history, 0);
    return status;
}

static int put_in_place(const struct model_store *store, const struct label_files *files, const char *from,
                        struct error *error)
{
    char *path = choose_path(store, files);
    int status = file_move(from, path, files->count > 0 ? FILE_REPLACE_EXISTING : FILE_KEEP_EXISTING, error);
    free(path);
    return status < 0 ? status : delete_from(files, 1, error);
}

static int check_files(const struct model_store *store, const struct label_files *files, enum model_kind kind,
                       enum lesson_mode mode, struct error *error)
{
    const struct model_entry *entry = model_set_find(store->known, files->label);
    if (entry && entry->kind != kind)
        return FAIL(error, EEXIST, "'%s' is %s; choose another name", files->label,
                    entry->kind == MODEL_FURNITURE ? "a class of furniture" : "a taught object");
    if (files->count > 0 && mode == LESSON_NEW)
        return FAIL(error, EEXIST, "'%s' already has a model; use --add or --replace", files->label);
    if (files->count == 0 && mode == LESSON_ADD)
        return FAIL(error, ENOENT, "'%s' has no model in %s to add to; leave out --add", files->label,
                    store->folder);
    return 0;
}

int model_store_check(const struct model_store *store, const char *label, enum model_kind kind,
                      enum lesson_mode mode, struct error *error)
{
    struct label_files files;
    int status = find_files(store, label, &files, error);
    if (status == 0)
        status = check_files(store, &files, kind, mode, error);
    clear_files(&files);
    return status;
}

int model_store_install(const struct model_store *store, const char *label, enum model_kind kind,
                        const char *draft, enum lesson_mode mode, struct error *error)
{
    struct label_files files;
    int status = find_files(store, label, &files, error);
    if (status == 0 && (status = check_files(store, &files, kind, mode, error)) == 0 &&
        (status = set_aside(&files, error)) == 0)
        status = put_in_place(store, &files, draft, error);
    clear_files(&files);
    return status;
}

/* A model file in the making. Whoever has one holds a shared lock on the folder. */
struct draft {
    char *path;
    int lock;
};

/* The start of the names of a label's drafts, in characters that are not special in a pattern. */
static char *draft_prefix(const char *label)
{
    char hex[2 * KINECTD_LABEL_BYTES] = "";
    for (size_t i = 0; label[i]; i++)
        sprintf(hex + 2 * i, "%02x", (unsigned char)label[i]);
    return memory_format(".%s-", hex);
}

/* Lessons that were killed leave drafts, which hold pictures. If none is at work, all drafts are such. */
static void delete_stale_drafts(const struct model_store *store)
{
    int lock = open(store->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (lock < 0)
        return;
    if (flock(lock, LOCK_EX | LOCK_NB) == 0)
        folder_delete_matching(store->folder, ".*.draft*", &(struct error){""});
    close(lock);
}

/* End the draft afterwards, even after a failure. */
static int begin_draft(const struct model_store *store, const char *label, struct draft *draft,
                       struct error *error)
{
    int status = folder_make(store->folder, error);
    delete_stale_drafts(store);
    char *prefix = draft_prefix(label);
    draft->path =
        memory_format("%s/%s%llx-%x.draft", store->folder, prefix, (long long)clock_wall_ns(), gettid());
    free(prefix);
    draft->lock = open(store->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (draft->lock >= 0)
        flock(draft->lock, LOCK_SH);
    return status;
}

static void end_draft(struct draft *draft)
{
    unlink(draft->path);
    free(draft->path);
    if (draft->lock >= 0)
        close(draft->lock);
}

/* Takes a lock that lasts until `*lock` is closed, so that two additions never start from the same views. */
static int take_earlier_views(const struct model_store *store, struct lesson *lesson, int *lock,
                              struct error *error)
{
    char *path = model_store_path(store, lesson->label);
    struct lesson earlier = {0};
    int status = 0;
    *lock = open(path, O_RDONLY | O_CLOEXEC);
    if (*lock >= 0 && flock(*lock, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK)
        status = FAIL(error, EBUSY, "another lesson is adding to '%s'; try again", lesson->label);
    if (status == 0 && (status = object_file_read(path, &earlier, error)) == 0 &&
        (status = lesson_extend(&earlier, lesson, error)) == 0) {
        lesson_clear(lesson);
        *lesson = earlier;
    } else {
        lesson_clear(&earlier);
    }
    free(path);
    return status;
}

static void compare_with_earlier(const struct model_store *store, const struct lesson *lesson,
                                 struct workers *workers, struct error *warning)
{
    char *path = model_store_path(store, lesson->label);
    struct object_model *earlier = NULL;
    if (lesson->view_count > 0 && object_file_load(path, store->cache_folder, store->known->level, workers,
                                                   &earlier, &(struct error){""}) == 0)
        lesson_compare(lesson, earlier, store->known->level, workers, warning);
    object_model_destroy(earlier);
    free(path);
}

/* Views that look nothing like the rest may have been left out of the model. The warning has told of them. */
static int check_new_views(const struct model_store *store, const struct lesson *lesson,
                           const struct object_model *built, struct workers *workers, struct error *warning,
                           struct error *error)
{
    return *warning->text
               ? 0
               : lesson_check_detection(lesson, built, store->known->level, workers, warning, error);
}

int model_store_teach(const struct model_store *store, struct lesson *lesson, enum lesson_mode mode,
                      struct workers *workers, struct object_model **model, struct error *warning,
                      struct error *error)
{
    *warning = (struct error){""};
    int lock = -1, status = label_from_text(lesson->label, lesson->label, error);
    if (status < 0 || (status = model_store_check(store, lesson->label, MODEL_OBJECT, mode, error)) < 0)
        return status;
    struct draft draft;
    struct object_model *built = NULL;
    status = begin_draft(store, lesson->label, &draft, error);
    if (status == 0 && mode == LESSON_ADD) {
        compare_with_earlier(store, lesson, workers, warning);
        status = take_earlier_views(store, lesson, &lock, error);
    }
    if (status == 0 && (status = object_file_write(draft.path, lesson, error)) == 0 &&
        (status = object_file_load(draft.path, store->cache_folder, store->known->level, workers, &built,
                                   error)) == 0 &&
        (status = check_new_views(store, lesson, built, workers, warning, error)) == 0)
        status = model_store_install(store, lesson->label, MODEL_OBJECT, draft.path, mode, error);
    end_draft(&draft);
    if (status == 0 && model)
        *model = built;
    else if (built)
        object_model_destroy(built);
    if (lock >= 0)
        close(lock);
    return status;
}

static void delete_templates(const struct model_store *store, const struct label_files *files)
{
    template_cache_forget(store->cache_folder, files->label);
    for (int i = 0; i < files->count; i++) { /* release 0.1.0 spelled both names as the label was typed */
        char *stem = model_path_stem(files->paths[i]);
        template_cache_forget(store->cache_folder, stem);
        free(stem);
    }
    /* Whoever is writing one of these loses only time. */
    folder_delete_matching(store->cache_folder, "*" FILE_PART_SUFFIX, &(struct error){""});
}

/* Returns how many drafts the label had. */
static int delete_traces(const struct model_store *store, const struct label_files *files,
                         struct error *error)
{
    char *prefix = draft_prefix(files->label), *pattern = memory_format("%s*.draft*", prefix);
    int draft_count = folder_delete_matching(store->folder, pattern, error);
    free(pattern);
    free(prefix);
    delete_stale_drafts(store);
    if (store->cache_folder)
        delete_templates(store, files);
    int status = draft_count < 0 ? draft_count : model_history_delete(&files->history, error);
    return status < 0 ? status : draft_count;
}

int model_store_forget(const struct model_store *store, const char *label, bool purge, struct error *error)
{
    struct label_files files;
    int status = find_files(store, label, &files, error), trace_count = 0;
    if (status == 0 && purge && (status = delete_traces(store, &files, error)) >= 0)
        trace_count = status + files.history.count;
    if (status >= 0 && files.count + trace_count == 0)
        status = FAIL(error, ENOENT, "'%s' has no model in %s", label, store->folder);
    if (status >= 0 && !purge)
        status = set_aside(&files, error);
    if (status >= 0)
        status = delete_from(&files, 0, error);
    clear_files(&files);
    return status;
}

/* Copies a model file into place, with the label of its new home. */
static int put_relabelled(const struct model_store *store, const struct label_files *files, const char *from,
                          struct error *error)
{
    struct draft draft;
    int status = begin_draft(store, files->label, &draft, error);
    char held[KINECTD_LABEL_BYTES];
    if (status == 0)
        status = model_set_identify(store->known, from, held) && strcmp(held, files->label) != 0
                     ? model_archive_copy(from, draft.path, files->label, error)
                     : file_copy(from, draft.path, MODEL_MAX_BYTES, error);
    if (status == 0)
        status = put_in_place(store, files, draft.path, error);
    end_draft(&draft);
    return status;
}

/* The old label's files go last, so a kill leaves the model under one label or both. */
static int move_label(const struct model_store *store, const struct label_files *from, struct label_files *to,
                      struct error *error)
{
    int status = put_relabelled(store, to, from->paths[0], error);
    for (int i = 0; status == 0 && i < from->history.count; i++)
        status = model_history_add(&to->history, from->history.versions[i].path, 0, error);
    for (int i = 1; status == 0 && i < from->count; i++)
        status = model_history_add(&to->history, from->paths[i], 0, error);
    if (status == 0 && (status = delete_from(from, 0, error)) == 0)
        status = delete_traces(store, from, error);
    return status < 0 ? status : 0;
}

int model_store_rename(const struct model_store *store, const char *label, const char *new_label,
                       struct error *error)
{
    struct label_files from, to = {0};
    int status = find_files(store, label, &from, error);
    const struct model_entry *entry = model_set_find(store->known, label);
    if (status == 0 && entry && entry->kind == MODEL_FURNITURE)
        status = FAIL(error, EINVAL, "'%s' is a class of furniture, which keeps its name", label);
    if (status == 0 && from.count == 0)
        status = FAIL(error, ENOENT, "'%s' has no model in %s", label, store->folder);
    if (status == 0)
        status = find_files(store, new_label, &to, error);
    if (status == 0 && (to.count > 0 || model_set_find(store->known, new_label)))
        status = FAIL(error, EEXIST, "'%s' already has a model; choose another name", new_label);
    if (status == 0)
        status = move_label(store, &from, &to, error);
    clear_files(&from);
    clear_files(&to);
    return status;
}

void model_store_list_forgotten(const struct model_store *store, struct folder_listing *labels)
{
    model_history_list_labels(store->folder, labels);
    int kept = 0;
    for (int i = 0; i < labels->count; i++) {
        const struct model_entry *entry = model_set_find(store->known, labels->names[i]);
        struct model_history history;
        model_history_read(store->folder, labels->names[i], &history, &(struct error){""});
        if (history.count > 0 && (!entry || entry->origin == MODEL_SHIPPED))
            labels->names[kept++] = labels->names[i];
        else
            free(labels->names[i]);
        model_history_clear(&history);
    }
    labels->count = kept;
}

static struct stored_version describe_version(int number, const char *path, bool in_use)
{
    struct stat facts = {0};
    stat(path, &facts);
    return (struct stored_version){number, facts.st_mtime, in_use};
}

int model_store_list_versions(const struct model_store *store, const char *label,
                              struct stored_version **versions, struct error *error)
{
    struct label_files files;
    int status = find_files(store, label, &files, error), count = 0;
    const struct model_history *history = &files.history;
    int present = history->restored_number ? history->restored_number : model_history_next_number(history);
    *versions = NEW(struct stored_version, history->count + 1);
    const struct model_version *version = history->versions;
    for (; count < history->count && version[count].number < present; count++)
        (*versions)[count] = describe_version(version[count].number, version[count].path, false);
    int next = count;
    if (files.count > 0)
        (*versions)[count++] = describe_version(present, files.paths[0], true);
    for (; next < history->count; next++)
        (*versions)[count++] = describe_version(version[next].number, version[next].path, false);
    if (status == 0 && count == 0)
        status = FAIL(error, ENOENT, "'%s' has no model in %s", label, store->folder);
    clear_files(&files);
    return status < 0 ? status : count;
}

static const struct model_version *choose_version(const struct model_history *history, int number)
{
    for (int i = history->count - 1; i >= 0; i--)
        if (number ? history->versions[i].number == number
                   : history->versions[i].number < history->restored_number)
            return &history->versions[i];
    return number == 0 && history->count > 0 ? &history->versions[history->count - 1] : NULL;
}

static int bring_back(const struct model_store *store, struct label_files *files,
                      struct model_version version, struct error *error)
{
    int status = 0;
    for (int i = 0; status == 0 && i < files->count; i++)
        status = model_history_add(&files->history, files->paths[i],
                                   i == 0 ? files->history.restored_number : 0, error);
    if (status < 0 || (status = put_relabelled(store, files, version.path, error)) < 0 ||
        (status = file_delete(version.path, error)) < 0)
        return status;
    model_history_mark_restored(&files->history, version.number);
    return version.number;
}

int model_store_restore(const struct model_store *store, const char *label, int number, struct error *error)
{
    struct label_files files;
    int status = find_files(store, label, &files, error);
    const struct model_version *version = choose_version(&files.history, number);
    if (status == 0 && version)
        status = bring_back(store, &files, *version, error);
    else if (status == 0 && number == 0)
        status = FAIL(error, ENOENT, "'%s' has no earlier model to restore", label);
    else if (status == 0)
        status = FAIL(error, ENOENT, "'%s' has no version %d to restore; 'kinectctl versions' lists them",
                      label, number);
    clear_files(&files);
    return status;
}
