#include "formats/models/template_cache.h"

#include <libdeflate.h>
#include <string.h>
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

struct object_model *template_cache_read(const char *folder, const char *label, uint64_t lesson_hash)
{
    char *path = cache_path(folder, label), *bytes = NULL;
    size_t size;
    bool sound = file_read(path, MOST_FILE_BYTES, &bytes, &size, &(struct error){""}) == 0 &&
                 is_sealed(bytes, size, lesson_hash);
    free(path);
    if (sound)
        return (struct object_model *)bytes;
    free(bytes);
    return NULL;
}

void template_cache_write(const char *folder, uint64_t lesson_hash, const struct object_model *model)
{
    size_t size = object_model_bytes(model);
    struct seal seal = seal_of(lesson_hash, model, size);
    char *path = cache_path(folder, model->label), *bytes = NEW(char, size + sizeof seal);
    struct error ignored;
    memcpy(bytes, model, size);
    memcpy(bytes + size, &seal, sizeof seal);
    if (folder_make(folder, &ignored) == 0)
        file_write_atomic(path, bytes, size + sizeof seal, FILE_REPLACE_EXISTING, &ignored);
    free(bytes);
    free(path);
}

void template_cache_forget(const char *folder, const char *label)
{
    char *path = cache_path(folder, label);
    unlink(path);
    free(path);
}
