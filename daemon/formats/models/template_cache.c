#include "formats/models/template_cache.h"

#include <fcntl.h>
#include <libdeflate.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/memory.h"
#include "vision/models/model.h"

enum { MOST_FILE_BYTES = 64 << 20 };

/* It follows the model, so that the block that was read can serve as the model. */
struct seal {
    uint64_t lesson_hash;
    uint32_t feature_version, checksum;
};

static char *cache_path(const char *folder, const char *label)
{
    return memory_format("%s/%s.templates", folder, label);
}

static struct seal seal_of(uint64_t lesson_hash, const void *model, size_t size)
{
    return (struct seal){lesson_hash, OBJECT_FEATURE_VERSION, libdeflate_crc32(0, model, size)};
}

static bool is_sealed(const char *bytes, size_t size, uint64_t lesson_hash)
{
    if (size < sizeof(struct object_model) + sizeof(struct seal))
        return false;
    size -= sizeof(struct seal);
    struct seal seal = seal_of(lesson_hash, bytes, size);
    return memcmp(&seal, bytes + size, sizeof seal) == 0 && object_model_bytes((const void *)bytes) == size;
}

/* Negative if there is no file that could hold a model. */
static int open_cached(const char *folder, const char *label, size_t *size)
{
    char *path = cache_path(folder, label);
    int file = file_open(path, MOST_FILE_BYTES, size, &(struct error){""});
    free(path);
    return file;
}

static struct object_model *read_sealed(int file, size_t size, uint64_t lesson_hash)
{
    char *bytes = memory_allocate_aligned(size);
    if (read(file, bytes, size) == (ssize_t)size && is_sealed(bytes, size, lesson_hash))
        return (struct object_model *)bytes;
    free(bytes);
    return NULL;
}

struct object_model *template_cache_read(const char *folder, const char *label, uint64_t lesson_hash)
{
    size_t size;
    int file = open_cached(folder, label, &size);
    if (file < 0)
        return NULL;
    struct object_model *model = read_sealed(file, size, lesson_hash);
    close(file);
    return model;
}

/* Linux caches what is read ahead, or written at once, in runs of up to 2 MB, and a touch of a mapping makes
 * a whole run resident. So the file is read without read-ahead, and dropped from memory once written. */
bool template_cache_map(const char *folder, const char *label, uint64_t lesson_hash,
                        struct mapped_model *mapped)
{
    size_t size;
    int file = open_cached(folder, label, &size);
    if (file < 0)
        return false;
    posix_fadvise(file, 0, 0, POSIX_FADV_RANDOM);
    struct object_model *checked = read_sealed(file, size, lesson_hash);
    void *bytes = checked ? mmap(NULL, size, PROT_READ, MAP_SHARED, file, 0) : MAP_FAILED;
    free(checked);
    close(file);
    if (bytes == MAP_FAILED)
        return false;
    madvise(bytes, size, MADV_RANDOM);
    *mapped = (struct mapped_model){bytes, size};
    return true;
}

void mapped_model_evict(const struct mapped_model *mapped)
{
    madvise((void *)mapped->model, mapped->size, MADV_DONTNEED);
}

void mapped_model_close(const struct mapped_model *mapped)
{
    munmap((void *)mapped->model, mapped->size);
}

/* Read-only, because cutting short a file that is mapped would end the process that maps it. Replacing or
 * deleting it does no harm. */
static void settle_written(const char *folder, const char *label)
{
    size_t size;
    struct stat facts;
    int file = open_cached(folder, label, &size);
    if (file < 0)
        return;
    if (fstat(file, &facts) == 0)
        fchmod(file, facts.st_mode & (S_IRUSR | S_IRGRP | S_IROTH));
    posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED);
    close(file);
}

void template_cache_write(const char *folder, uint64_t lesson_hash, const struct object_model *model)
{
    size_t size = object_model_bytes(model);
    struct seal seal = seal_of(lesson_hash, model, size);
    char *path = cache_path(folder, model->label), *bytes = NEW(char, size + sizeof seal);
    struct error ignored;
    memcpy(bytes, model, size);
    memcpy(bytes + size, &seal, sizeof seal);
    if (folder_make(folder, &ignored) == 0 &&
        file_write_atomic(path, bytes, size + sizeof seal, FILE_REPLACE_EXISTING, &ignored) == 0)
        settle_written(folder, model->label);
    free(bytes);
    free(path);
}

void template_cache_forget(const char *folder, const char *label)
{
    char *path = cache_path(folder, label);
    unlink(path);
    free(path);
}
