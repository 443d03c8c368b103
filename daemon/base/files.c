#include "base/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"

static int fail_on(const char *verb, const char *path, struct error *error)
{
    int code = errno > 0 ? errno : EIO;
    return FAIL(error, code, "cannot %s %s: %s", verb, path, strerror(code));
}

int file_open(const char *path, size_t limit_bytes, size_t *size, struct error *error)
{
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); /* a FIFO must not block the open */
    struct stat facts;
    int status = 0;
    if (file < 0 || fstat(file, &facts) < 0)
        status = fail_on("read", path, error);
    else if (!S_ISREG(facts.st_mode))
        status = FAIL(error, EINVAL, "%s is not a regular file", path);
    else if ((*size = (size_t)facts.st_size) > limit_bytes)
        status = FAIL(error, EFBIG, "%s has %zu bytes, past the limit of %zu", path, *size, limit_bytes);
    if (status < 0 && file >= 0)
        close(file);
    return status < 0 ? status : file;
}

int file_read(const char *path, size_t limit_bytes, char **bytes, size_t *size, struct error *error)
{
    size_t wanted = 0, have = 0;
    int file = file_open(path, limit_bytes, &wanted, error);
    if (file < 0)
        return file;
    char *block = memory_resize(NULL, wanted + 1, 1);
    ssize_t got = 0;
    while (have < wanted && (got = read(file, block + have, wanted - have)) > 0)
        have += got;
    int status = got < 0 ? fail_on("read", path, error) : 0;
    close(file);
    if (status < 0) {
        free(block);
        return status;
    }
    block[have] = '\0';
    *bytes = block;
    if (size)
        *size = have;
    return 0;
}

static bool write_durably(int file, const char *bytes, size_t size)
{
    for (ssize_t written; size > 0; bytes += written, size -= written)
        if ((written = write(file, bytes, size)) < 0)
            return false;
    return fsync(file) == 0;
}

void file_sync_folder(const char *path)
{
    char *copy = memory_format("%s", path);
    int folder = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder >= 0) {
        fsync(folder);
        close(folder);
    }
    free(copy);
}

static bool rename_durably(const char *from, const char *to, enum file_existing existing)
{
    if (existing == FILE_REPLACE_EXISTING) {
        if (rename(from, to) < 0)
            return false;
    } else if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) < 0) {
        /* NFS lacks the flag, and FAT lacks links. */
        if (errno != EINVAL || link(from, to) < 0 || unlink(from) < 0)
            return false;
    }
    file_sync_folder(to);
    return true;
}

int file_write_atomic(const char *path, const void *bytes, size_t size, enum file_existing existing,
                      struct error *error)
{
    char *draft = memory_format("%s.%x-%llx" FILE_PART_SUFFIX, path, gettid(), (long long)clock_wall_ns());
    int file = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666), status = 0;
    if (file < 0 || !write_durably(file, bytes, size) || !rename_durably(draft, path, existing)) {
        status = fail_on("write", path, error);
        unlink(draft);
    }
    if (file >= 0)
        close(file);
    free(draft);
    return status;
}

int file_copy(const char *from, const char *to, size_t limit_bytes, struct error *error)
{
    char *bytes = NULL;
    size_t size = 0;
    int status = file_read(from, limit_bytes, &bytes, &size, error);
    if (status == 0)
        status = file_write_atomic(to, bytes, size, FILE_KEEP_EXISTING, error);
    free(bytes);
    return status;
}

int file_move(const char *from, const char *to, enum file_existing existing, struct error *error)
{
    return rename_durably(from, to, existing) ? 0 : fail_on("move", from, error);
}

int file_delete(const char *path, struct error *error)
{
    return unlink(path) == 0 ? 0 : fail_on("delete", path, error);
}

ino_t file_inode(int descriptor)
{
    struct stat facts;
    return fstat(descriptor, &facts) == 0 ? facts.st_ino : 0;
}

bool file_exists(const char *path)
{
    return access(path, F_OK) == 0;
}

bool folder_exists(const char *path)
{
    struct stat facts;
    return stat(path, &facts) == 0 && S_ISDIR(facts.st_mode);
}

bool path_is_within(const char *path, const char *other)
{
    struct stat wanted, facts;
    char *real = stat(other, &wanted) == 0 ? realpath(path, NULL) : NULL;
    bool within = false;
    for (char *end = real ? real + strlen(real) : NULL; end && !within; end = strrchr(real, '/')) {
        *end = '\0';
        within = stat(*real ? real : "/", &facts) == 0 && facts.st_dev == wanted.st_dev &&
                 facts.st_ino == wanted.st_ino;
    }
    free(real);
    return within;
}

int folder_make(const char *path, struct error *error)
{
    char *part = memory_format("%s/", path);
    int status = 0;
    for (char *slash = part; status == 0 && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        if (!folder_exists(part) && mkdir(part, 0770) < 0 && (errno != EEXIST || !folder_exists(part)))
            status = fail_on("make the folder", part, error);
        *slash = '/';
    }
    free(part);
    return status;
}

bool path_has_suffix(const char *path, const char *suffix)
{
    size_t length = strlen(path), tail = strlen(suffix);
    return length >= tail && strcasecmp(path + length - tail, suffix) == 0;
}

static int compare_names(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

int folder_list(const char *path, const char *suffix, struct folder_listing *listing, struct error *error)
{
    *listing = (struct folder_listing){0};
    struct dirent **entries;
    int count = scandir(path, &entries, NULL, compare_names);
    if (count < 0)
        return fail_on("read the folder", path, error);
    listing->names = NEW(char *, count);
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        if (name[0] != '.' && path_has_suffix(name, suffix))
            listing->names[listing->count++] = memory_format("%s", name);
        free(entries[i]);
    }
    free(entries);
    return 0;
}

void folder_listing_clear(struct folder_listing *listing)
{
    for (int i = 0; i < listing->count; i++)
        free(listing->names[i]);
    free(listing->names);
    *listing = (struct folder_listing){0};
}

int folder_delete_matching(const char *path, const char *pattern, struct error *error)
{
    DIR *folder = opendir(path);
    if (!folder)
        return errno == ENOENT ? 0 : fail_on("read the folder", path, error);
    int count = 0;
    for (const struct dirent *entry; count >= 0 && (entry = readdir(folder));) {
        if (fnmatch(pattern, entry->d_name, 0) != 0)
            continue;
        if (unlinkat(dirfd(folder), entry->d_name, 0) == 0)
            count++;
        else if (errno != EISDIR && errno != ENOENT)
            count = fail_on("delete a file in", path, error);
    }
    closedir(folder);
    return count;
}
