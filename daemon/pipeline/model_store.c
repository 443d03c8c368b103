#include "pipeline/model_store.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "formats/models/model_archive.h"
#include "formats/models/object_file.h"
#include "protocol/text.h"

#define DRAFT_SUFFIX ".draft"

enum { DRAFT_LIFE_S = 3600 };

/* Where one label's files are. */
struct shelf {
    char *path, *trash;
    struct folder_listing versions; /* in the trash, oldest first */
};

char *model_store_path(const char *folder, const char *label)
{
    return memory_format("%s/%s" MODEL_SUFFIX, folder, label);
}

static int open_shelf(const char *folder, const char *label, struct shelf *shelf, struct error *error)
{
    *shelf = (struct shelf){.path = model_store_path(folder, label),
                            .trash = memory_format("%s/trash/%s", folder, label)};
    int status = text_check_name("label", label, error);
    if (status == 0 && folder_exists(shelf->trash))
        status = folder_list(shelf->trash, MODEL_SUFFIX, &shelf->versions, error);
    return status;
}

static void close_shelf(struct shelf *shelf)
{
    folder_listing_clear(&shelf->versions);
    free(shelf->path);
    free(shelf->trash);
}

static int delete_file(const char *path, struct error *error)
{
    return unlink(path) == 0 ? 0 : FAIL(error, EIO, "cannot delete %s: %s", path, strerror(errno));
}

/* A copy, so that the label has its model until the next one takes the name. */
static int copy_to_trash(const struct shelf *shelf, struct error *error)
{
    int count = shelf->versions.count;
    unsigned long last = count ? strtoul(shelf->versions.names[count - 1], NULL, 10) : 0;
    char *copy = memory_format("%s/%06lu" MODEL_SUFFIX, shelf->trash, last + 1), *bytes = NULL;
    size_t size;
    int status = folder_make(shelf->trash, error);
    if (status == 0 && (status = file_read(shelf->path, MODEL_MAX_BYTES, &bytes, &size, error)) == 0)
        status = file_write_atomic(copy, bytes, size, FILE_KEEP_EXISTING, error);
    free(bytes);
    free(copy);
    return status;
}

static int put_in_place(const struct shelf *shelf, const char *from, struct error *error)
{
    if (!file_exists(shelf->path))
        return file_move(from, shelf->path, FILE_KEEP_EXISTING, error);
    int status = copy_to_trash(shelf, error);
    return status < 0 ? status : file_move(from, shelf->path, FILE_REPLACE_EXISTING, error);
}

int model_store_check(const char *folder, const char *label, enum lesson_mode mode, struct error *error)
{
    int status = text_check_name("label", label, error);
    if (status < 0)
        return status;
    char *path = model_store_path(folder, label);
    bool taken = file_exists(path);
    free(path);
    if (taken && mode == LESSON_NEW)
        return FAIL(error, EEXIST, "'%s' already has a model; use --add or --replace", label);
    if (!taken && mode == LESSON_ADD)
        return FAIL(error, ENOENT, "'%s' has no model in %s to add to; leave out --add", label, folder);
    return 0;
}

int model_store_install(const char *folder, const char *label, const char *draft, enum lesson_mode mode,
                        struct error *error)
{
    struct shelf shelf;
    int status = open_shelf(folder, label, &shelf, error);
    if (status == 0 && (status = model_store_check(folder, label, mode, error)) == 0)
        status = put_in_place(&shelf, draft, error);
    close_shelf(&shelf);
    return status;
}

/* Takes a lock that lasts until `*lock` is closed, so that two additions never start from the same views. */
static int take_earlier_views(const char *folder, struct lesson *lesson, int *lock, struct error *error)
{
    char *path = model_store_path(folder, lesson->label);
    struct lesson earlier = {0};
    int status = 0;
    *lock = open(path, O_RDONLY | O_CLOEXEC);
    if (*lock >= 0 && flock(*lock, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK)
        status = FAIL(error, EBUSY, "another lesson is adding to '%s'; try again", lesson->label);
    if (status == 0 && (status = object_file_read(path, &earlier, error)) == 0 &&
        (status = lesson_extend(&earlier, lesson, error)) == 0) {
        memcpy(earlier.label, lesson->label, sizeof earlier.label);
        lesson_clear(lesson);
        *lesson = earlier;
    } else {
        lesson_clear(&earlier);
    }
    free(path);
    return status;
}

/* A lesson that is killed leaves its draft, which holds pictures. A recent one may still be at work. */
static void delete_old_drafts(const char *folder)
{
    DIR *listing = opendir(folder);
    if (!listing)
        return;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        struct stat facts;
        if (entry->d_name[0] == '.' && path_has_suffix(entry->d_name, DRAFT_SUFFIX) &&
            fstatat(dirfd(listing), entry->d_name, &facts, AT_SYMLINK_NOFOLLOW) == 0 &&
            time(NULL) - facts.st_mtime > DRAFT_LIFE_S)
            unlinkat(dirfd(listing), entry->d_name, 0);
    }
    closedir(listing);
}

int model_store_teach(const char *folder, const char *cache_folder, struct lesson *lesson,
                      enum lesson_mode mode, struct workers *workers, struct object_model **model,
                      struct error *error)
{
    int lock = -1, status = model_store_check(folder, lesson->label, mode, error);
    if (status == 0 && mode == LESSON_ADD)
        status = take_earlier_views(folder, lesson, &lock, error);
    delete_old_drafts(folder);
    char *draft = memory_format("%s/.%llx-%x" DRAFT_SUFFIX, folder, (long long)clock_wall_ns(), gettid());
    struct object_model *built = NULL;
    if (status == 0 && (status = folder_make(folder, error)) == 0 &&
        (status = object_file_write(draft, lesson, error)) == 0 &&
        (status = object_file_load(draft, cache_folder, workers, &built, error)) == 0)
        status = model_store_install(folder, lesson->label, draft, mode, error);
    if (status < 0)
        unlink(draft);
    if (status == 0 && model)
        *model = built;
    else if (built)
        object_model_destroy(built);
    if (lock >= 0)
        close(lock);
    free(draft);
    return status;
}

static int empty_trash(const struct shelf *shelf, struct error *error)
{
    int status = 0;
    for (int i = 0; status == 0 && i < shelf->versions.count; i++) {
        char *path = memory_format("%s/%s", shelf->trash, shelf->versions.names[i]);
        status = delete_file(path, error);
        free(path);
    }
    rmdir(shelf->trash);
    return status;
}

int model_store_forget(const char *folder, const char *label, bool purge, struct error *error)
{
    struct shelf shelf;
    int status = open_shelf(folder, label, &shelf, error);
    bool present = status == 0 && file_exists(shelf.path);
    if (status == 0 && !present && !(purge && shelf.versions.count > 0))
        status = FAIL(error, ENOENT, "'%s' has no model in %s", label, folder);
    if (status == 0)
        status = purge ? empty_trash(&shelf, error) : copy_to_trash(&shelf, error);
    if (status == 0 && present)
        status = delete_file(shelf.path, error);
    close_shelf(&shelf);
    return status;
}

void model_store_list_forgotten(const char *folder, struct folder_listing *labels)
{
    char *trash = memory_format("%s/trash", folder);
    struct error ignored;
    folder_list(trash, "", labels, &ignored);
    free(trash);
    int kept = 0;
    for (int i = 0; i < labels->count; i++) {
        struct shelf shelf;
        if (open_shelf(folder, labels->names[i], &shelf, &ignored) == 0 && shelf.versions.count > 0 &&
            !file_exists(shelf.path))
            labels->names[kept++] = labels->names[i];
        else
            free(labels->names[i]);
        close_shelf(&shelf);
    }
    labels->count = kept;
}

int model_store_restore(const char *folder, const char *label, struct error *error)
{
    struct shelf shelf;
    int status = open_shelf(folder, label, &shelf, error);
    if (status == 0 && shelf.versions.count == 0)
        status = FAIL(error, ENOENT, "'%s' has no earlier model to restore", label);
    if (status == 0) {
        char *newest = memory_format("%s/%s", shelf.trash, shelf.versions.names[shelf.versions.count - 1]);
        status = put_in_place(&shelf, newest, error);
        free(newest);
    }
    close_shelf(&shelf);
    return status;
}
