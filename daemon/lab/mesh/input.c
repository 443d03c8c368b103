#include "lab/mesh/input.h"

#include <assimp/cfileio.h>
#include <errno.h>

#include "base/files.h"
#include "lab/mesh/ply.h"
#include "lab/mesh_file.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* assimp opens the main file several times, so that is read once. */
struct file_system {
    struct aiFileIO functions;
    const char *path;
    struct span contents;
};

struct open_file {
    struct aiFile functions;
    struct span contents;
    size_t position;
    uint8_t *owned;
};

/* assimp's OBJ reader drops a line that starts with a mark or a blank. */
static void tidy_text(struct byte_buffer *text)
{
    size_t mark = strlen(BYTE_ORDER_MARK), kept = 0;
    bool marked = text->size >= mark && memcmp(text->bytes, BYTE_ORDER_MARK, mark) == 0, starts_line = true;
    for (size_t i = marked ? mark : 0; i < text->size; i++) {
        uint8_t byte = text->bytes[i];
        if (starts_line && (byte == ' ' || byte == '\t'))
            continue;
        starts_line = byte == '\n' || byte == '\r';
        text->bytes[kept++] = byte;
    }
    text->size = kept;
    buffer_put(text, "\n", 1);
}

static bool is_text(const char *path, struct span contents)
{
    if (path_has_suffix(path, ".stl"))
        return !memchr(contents.bytes, 0, contents.size);
    return path_has_suffix(path, ".obj") || path_has_suffix(path, ".mtl") || path_has_suffix(path, ".gltf");
}

static int load(const char *path, struct byte_buffer *contents, struct error *error)
{
    char *bytes;
    size_t size;
    int status = file_read(path, (size_t)MESH_FILE_MAX_MB << 20, &bytes, &size, error);
    if (status < 0)
        return status;
    *contents = (struct byte_buffer){(uint8_t *)bytes, size, size};
    if (size == 0)
        return FAIL(error, EINVAL, "%s is empty", path);
    if (is_text(path, buffer_span(contents)))
        tidy_text(contents);
    else if (path_has_suffix(path, ".ply") && (status = ply_tidy(contents, error)) < 0)
        error_prefix(error, "%s", path);
    return status;
}

static size_t read_items(struct aiFile *handle, char *items, size_t size, size_t count)
{
    struct open_file *file = (struct open_file *)handle;
    size_t left = size ? (file->contents.size - file->position) / size : 0;
    count = count < left ? count : left;
    memcpy(items, file->contents.bytes + file->position, size * count);
    file->position += size * count;
    return count;
}

static size_t tell(struct aiFile *handle)
{
    return ((struct open_file *)handle)->position;
}

static size_t measure(struct aiFile *handle)
{
    return ((struct open_file *)handle)->contents.size;
}

static enum aiReturn seek(struct aiFile *handle, size_t offset, enum aiOrigin origin)
{
    struct open_file *file = (struct open_file *)handle;
    size_t target = offset + (origin == aiOrigin_SET   ? 0
                              : origin == aiOrigin_CUR ? tell(handle)
                                                       : measure(handle));
    if (target > file->contents.size)
        return aiReturn_FAILURE;
    file->position = target;
    return aiReturn_SUCCESS;
}

static struct aiFile *open_file(struct aiFileIO *functions, const char *path,
                                const char *mode __attribute__((unused)))
{
    const struct file_system *system = (struct file_system *)functions;
    bool is_main = strcmp(path, system->path) == 0;
    struct byte_buffer own = {0};
    if (!is_main && load(path, &own, &(struct error){""}) < 0) {
        free(own.bytes);
        return NULL;
    }
    struct open_file *file = NEW(struct open_file, 1);
    *file = (struct open_file){
        .functions = {.ReadProc = read_items, .TellProc = tell, .FileSizeProc = measure, .SeekProc = seek},
        .contents = is_main ? system->contents : buffer_span(&own),
        .owned = own.bytes};
    return &file->functions;
}

static void close_file(struct aiFileIO *functions __attribute__((unused)), struct aiFile *handle)
{
    free(((struct open_file *)handle)->owned);
    free(handle);
}

int mesh_input_read(const char *path, unsigned steps, const struct aiScene **scene, struct error *error)
{
    struct byte_buffer contents = {0};
    int status = load(path, &contents, error);
    if (status == 0) {
        struct file_system system = {
            {.OpenProc = open_file, .CloseProc = close_file}, path, buffer_span(&contents)};
        *scene = aiImportFileEx(path, steps, &system.functions);
        if (!*scene && strstr(aiGetErrorString(), "no faces"))
            status = FAIL(error, EINVAL, "%s: " MESH_HAS_NO_FACES, path);
        else if (!*scene)
            status = FAIL(error, EINVAL, "%s is not a valid mesh: %.300s", path, aiGetErrorString());
    }
    free(contents.bytes);
    return status;
}
