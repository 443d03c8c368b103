#include "lab/mesh/input.h"

#include <assimp/cfileio.h>
#include <assimp/config.h>
#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <strings.h>

#include "base/files.h"
#include "base/log.h"
#include "lab/mesh/units.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* assimp opens the main file several times, so that is read once. */
struct file_system {
    struct aiFileIO functions;
    const char *path, *name; /* assimp goes by the name's ending */
    struct span contents;
    char *missing_materials; /* the first MTL file that was not found */
    bool has_materials;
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
    buffer_put(text, "\n", sizeof "\n");
    text->size--;
}

static bool is_text(const char *path, struct span contents)
{
    if (path_has_suffix(path, ".stl"))
        return !memchr(contents.bytes, 0, contents.size);
    return path_has_suffix(path, ".obj") || path_has_suffix(path, ".mtl") || path_has_suffix(path, ".gltf") ||
           path_has_suffix(path, ".xyz") || path_has_suffix(path, ".pts");
}

/* Follows `name` from `folder`, taking each step in any letter case. NULL if it leads to nothing. */
static char *follow_in_any_case(const char *folder, const char *name)
{
    char *path = memory_format("%s", name[0] == '/' ? "/" : folder);
    for (size_t length; *(name += strspn(name, "/")); name += length) {
        length = strcspn(name, "/");
        char *next = memory_format("%s/%.*s", path, (int)length, name);
        struct folder_listing listing = {0};
        if (!file_exists(next))
            folder_list(path, "", &listing, &(struct error){""});
        for (int i = 0; i < listing.count; i++)
            if (strlen(listing.names[i]) == length && strncasecmp(listing.names[i], name, length) == 0)
                memcpy(next + strlen(next) - length, listing.names[i], length);
        folder_listing_clear(&listing);
        free(path);
        path = next;
    }
    if (file_exists(path))
        return path;
    free(path);
    return NULL;
}

/* Undoes Windows' backslashes and, if asked, a URI's escapes. Release with free(). */
static char *plain_name(const char *name, bool is_uri)
{
    char *plain = memory_format("%s", name), *to = plain;
    for (; *name; name++) {
        bool is_escape =
            is_uri && name[0] == '%' && isxdigit((unsigned char)name[1]) && isxdigit((unsigned char)name[2]);
        *to++ = (char)(is_escape       ? strtol((char[]){name[1], name[2], '\0'}, NULL, 16)
                       : *name == '\\' ? '/'
                                       : *name);
        name += is_escape ? 2 : 0;
    }
    *to = '\0';
    return plain;
}

/* Exporters leave the folders of the machine that made the file, and Gazebo keeps textures apart from meshes.
 */
char *mesh_input_find(const char *mesh_path, const char *name)
{
    static const char *const others[] = {".", "textures", "../textures", "../materials/textures"};
    const char *slash = strrchr(mesh_path, '/');
    char *folder = slash ? memory_format("%.*s", (int)(slash - mesh_path) + (slash == mesh_path), mesh_path)
                         : memory_format("."),
         *path = NULL;
    for (int is_uri = 0; is_uri < 2 && !path; is_uri++) {
        char *plain = plain_name(name, is_uri);
        path = follow_in_any_case(folder, plain);
        for (size_t i = 0; i < COUNT_OF(others) && !path; i++) {
            char *moved = memory_format("%s/%s", others[i], basename(plain));
            path = follow_in_any_case(folder, moved);
            free(moved);
        }
        free(plain);
    }
    path = path ? path : memory_format("%s/%s", folder, name);
    free(folder);
    return path;
}

/* The contents end with a NUL beyond their size. */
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
    return 0;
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

/* assimp asks for a name both as the mesh gives it and after the mesh's folder. */
static bool load_companion(struct file_system *system, const char *name, struct byte_buffer *contents)
{
    size_t folder_length = basename(system->path) - system->path;
    char *path = mesh_input_find(
        system->path, strncmp(name, system->path, folder_length) == 0 ? name + folder_length : name);
    bool loaded = load(path, contents, &(struct error){""}) == 0;
    if (path_has_suffix(name, ".mtl")) {
        system->has_materials |= loaded;
        if (!loaded && !system->missing_materials)
            system->missing_materials = memory_format("%s", basename(name));
    }
    free(path);
    return loaded;
}

static struct aiFile *open_file(struct aiFileIO *functions, const char *path,
                                const char *mode __attribute__((unused)))
{
    struct file_system *system = (struct file_system *)functions;
    bool is_main = strcmp(path, system->name) == 0;
    struct byte_buffer own = {0};
    if (!is_main && !load_companion(system, path, &own)) {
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

static int import(struct file_system *system, unsigned steps, const struct aiScene **scene,
                  struct error *error)
{
    /* As ROS and Gazebo take a mesh: in its own axes, and without the bones of an empty one. */
    struct aiPropertyStore *settings = aiCreatePropertyStore();
    aiSetImportPropertyInteger(settings, AI_CONFIG_IMPORT_COLLADA_IGNORE_UP_DIRECTION, true);
    aiSetImportPropertyInteger(settings, AI_CONFIG_IMPORT_NO_SKELETON_MESHES, true);
    *scene = aiImportFileExWithProperties(system->name, steps, &system->functions, settings);
    aiReleasePropertyStore(settings);
    if (*scene && system->missing_materials && !system->has_materials)
        log_line(LOG_WARNING, "%s: going on without the colours of %.200s, which is missing or empty",
                 system->path, system->missing_materials);
    free(system->missing_materials);
    return *scene ? 0
                  : FAIL(error, EINVAL, "%s is not a valid mesh: %.300s", system->path, aiGetErrorString());
}

static bool has_obj_faces(struct span text)
{
    for (size_t i = 0; i + 1 < text.size; i++)
        if (text.bytes[i] == 'f' && isspace(text.bytes[i + 1]) && (i == 0 || isspace(text.bytes[i - 1])))
            return true;
    return false;
}

/* NULL if the file is left to assimp. */
static polygon_reader *find_own_reader(const char *path, struct span contents)
{
    if (path_has_suffix(path, ".ply"))
        return ply_read;
    if (path_has_suffix(path, ".pcd"))
        return pcd_read;
    if (path_has_suffix(path, ".stl"))
        return stl_has_colours(contents) ? stl_read : NULL;
    bool is_list = path_has_suffix(path, ".xyz") || path_has_suffix(path, ".pts") ||
                   (path_has_suffix(path, ".obj") && !has_obj_faces(contents));
    return is_list ? point_list_read : NULL;
}

static int read_contents(const char *path, struct byte_buffer *contents, unsigned steps,
                         struct mesh_input *input, struct error *error)
{
    input->unit_m = unit_take_declared(path, contents);
    polygon_reader *own_reader = find_own_reader(path, buffer_span(contents));
    if (own_reader && own_reader(buffer_span(contents), &input->cloud, error) < 0) {
        error_prefix(error, "%s", path);
        return -EINVAL;
    }
    if (own_reader && input->cloud.face_count == 0)
        return 0;
    if (own_reader) {
        polygons_encode(&input->cloud, contents);
        polygons_clear(&input->cloud);
        input->cloud = (struct polygons){0};
    }
    char *name = memory_format("%s%s", path, own_reader ? ".ply" : "");
    struct file_system system = {
        {.OpenProc = open_file, .CloseProc = close_file}, path, name, .contents = buffer_span(contents)};
    int status = import(&system, steps, &input->scene, error);
    free(name);
    if (status == 0 && path_has_suffix(path, ".fbx"))
        input->unit_m = unit_of_scene(input->scene);
    return status;
}

int mesh_input_read(const char *path, unsigned steps, struct mesh_input *input, struct error *error)
{
    struct byte_buffer contents = {0};
    int status = load(path, &contents, error);
    if (status == 0)
        status = read_contents(path, &contents, steps, input, error);
    free(contents.bytes);
    return status;
}

void mesh_input_clear(struct mesh_input *input)
{
    if (input->scene)
        aiReleaseImport(input->scene);
    polygons_clear(&input->cloud);
}
