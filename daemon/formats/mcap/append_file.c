#include "formats/mcap/append_file.h"

#include <errno.h>
#include <fcntl.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/thread.h"

enum { USER_AND_GROUP = 0660 };

struct append_file {
    char *path;
    int descriptor;
    uint64_t size;
    int64_t reserve_bytes;
    pthread_t syncer;
    sem_t closing;
    atomic_int sync_errno;
};

static int fail_to_write(const struct append_file *file, int code, struct error *error)
{
    return FAIL(error, code, "cannot write %s: %s", file->path,
                code == ENOSPC ? "the disk is full" : strerror(code));
}

static void *sync_each_second(void *context)
{
    struct append_file *file = context;
    file_sync_folder(file->path);
    for (;;) {
        struct timespec deadline = clock_timespec(clock_steady_ns() + NS_PER_S);
        if (sem_clockwait(&file->closing, CLOCK_MONOTONIC, &deadline) == 0)
            return NULL;
        if (fdatasync(file->descriptor) < 0)
            file->sync_errno = errno;
    }
}

int append_file_create(const char *path, const struct append_options *options, struct append_file **file,
                       struct error *error)
{
    struct stat facts;
    if (options->overwrite && lstat(path, &facts) == 0 && S_ISREG(facts.st_mode))
        unlink(path); /* whoever is reading the old file can finish */
    int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, USER_AND_GROUP);
    if (descriptor < 0 && errno == EEXIST)
        return FAIL(error, EEXIST, "%s already exists; choose another name", path);
    if (descriptor < 0)
        return FAIL(error, EIO, "cannot create %s: %s", path, strerror(errno));
    *file = NEW(struct append_file, 1);
    (*file)->path = memory_format("%s", path);
    (*file)->descriptor = descriptor;
    (*file)->reserve_bytes = options->reserve_bytes;
    sem_init(&(*file)->closing, 0, 0);
    (*file)->syncer = thread_start("syncer", sync_each_second, *file);
    return 0;
}

int append_file_claim(struct append_file *file, size_t bytes, struct error *error)
{
    struct statvfs disk;
    if (file->reserve_bytes > 0 && fstatvfs(file->descriptor, &disk) == 0 && disk.f_blocks > 0 &&
        (uint64_t)disk.f_bavail * disk.f_frsize < bytes + file->reserve_bytes)
        return FAIL(error, ENOSPC,
                    "cannot write %s: the disk is down to its reserve of %.0f MB of free space", file->path,
                    (double)file->reserve_bytes / BYTES_PER_MB);
    struct rlimit limit; /* a write past it would end the process */
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && file->size + bytes > limit.rlim_cur)
        return fail_to_write(file, EFBIG, error);
    if (fallocate(file->descriptor, FALLOC_FL_KEEP_SIZE, (off_t)file->size, (off_t)bytes) < 0 &&
        (errno == ENOSPC || errno == EDQUOT || errno == EFBIG))
        return fail_to_write(file, errno, error);
    return file->sync_errno ? fail_to_write(file, file->sync_errno, error) : 0;
}

int append_file_write(struct append_file *file, struct span bytes, struct error *error)
{
    for (size_t done = 0; done < bytes.size;) {
        ssize_t written =
            pwrite(file->descriptor, bytes.bytes + done, bytes.size - done, (off_t)(file->size + done));
        if (written < 0 && errno != EINTR)
            return fail_to_write(file, errno, error);
        done += written > 0 ? written : 0;
    }
    file->size += bytes.size;
    return 0;
}

uint64_t append_file_size(const struct append_file *file)
{
    return file->size;
}

int append_file_close(struct append_file *file, struct error *error)
{
    sem_post(&file->closing);
    pthread_join(file->syncer, NULL);
    sem_destroy(&file->closing);
    int status = 0;
    if (file->size == 0)
        unlink(file->path);
    else if (ftruncate(file->descriptor, (off_t)file->size) < 0 || fdatasync(file->descriptor) < 0)
        status = fail_to_write(file, errno, error);
    close(file->descriptor);
    free(file->path);
    free(file);
    return status;
}
