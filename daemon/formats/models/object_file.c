/* A mesh is stored as little-endian arrays under mesh/, and each view as PNG files under views/. The manifest
 * has the declared symmetry, or each view's intrinsics and supporting plane. */
#include "formats/models/object_file.h"

#include <errno.h>
#include <string.h>

#include "base/memory.h"
#include "formats/models/model_archive.h"
#include "formats/models/template_cache.h"
#include "protocol/image_codec.h"
#include "protocol/json.h"

#define VERTICES_MEMBER "mesh/vertices_m.f32"
#define TRIANGLES_MEMBER "mesh/triangles.u32"
#define COLOURS_MEMBER "mesh/colours.rgb"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "meshes are stored as they lie in memory");

enum { DECIMALS = 9, MOST_VIEW_PIXELS = 150 * 1000 * 1000 };
static const double LEAST_FOCAL_PX = 16, MOST_FOCAL_PX = 1e5, MOST_COORDINATE_M = 1e4;

enum view_image { IMAGE_DEPTH, IMAGE_MASK, IMAGE_COLOUR, VIEW_IMAGE_COUNT };

static const struct {
    const char *name;
    enum image_format format;
} VIEW_IMAGES[VIEW_IMAGE_COUNT] = {{"depth", IMAGE_GREY16}, {"mask", IMAGE_GREY8}, {"colour", IMAGE_RGB8}};

static char *image_member(int view, enum view_image image)
{
    return memory_format("views/%03d-%s.png", view, VIEW_IMAGES[image].name);
}

static struct image_shape image_shape(const struct taught_view *view, enum view_image image)
{
    return (struct image_shape){view->camera.width, view->camera.height, VIEW_IMAGES[image].format};
}

static int write_mesh(const char *path, const struct lesson *lesson, cJSON *fields, struct error *error)
{
    const struct mesh *mesh = &lesson->mesh;
    const struct model_member members[] = {
        {VERTICES_MEMBER, mesh->vertices, mesh->vertex_count * sizeof *mesh->vertices, false},
        {TRIANGLES_MEMBER, mesh->triangles, mesh->triangle_count * sizeof *mesh->triangles, false},
        {COLOURS_MEMBER, mesh->colours, mesh->vertex_count * sizeof *mesh->colours, false},
    };
    const int *order = lesson->symmetry.order;
    if (lesson->symmetry.declared)
        json_add_numbers(fields, "symmetry", (double[]){order[0], order[1], order[2]}, 3, 0);
    struct model_contents contents = {MODEL_OBJECT, lesson->label, fields, members, mesh->colours ? 3 : 2};
    return model_archive_write(path, &contents, FILE_REPLACE_EXISTING, error);
}

static cJSON *describe_view(const struct taught_view *view)
{
    const struct camera *camera = &view->camera;
    const struct plane *plane = &view->support;
    cJSON *facts = cJSON_CreateObject();
    json_add_integer(facts, "width", camera->width);
    json_add_integer(facts, "height", camera->height);
    json_add_numbers(facts, "intrinsics", (double[]){camera->fx, camera->fy, camera->cx, camera->cy}, 4,
                     DECIMALS);
    if (view->has_support)
        json_add_numbers(facts, "support",
                         (double[]){plane->normal.x, plane->normal.y, plane->normal.z, plane->offset_m}, 4,
                         DECIMALS);
    return facts;
}

static int write_views(const char *path, const struct lesson *lesson, cJSON *fields, struct error *error)
{
    struct model_member *members = NEW(struct model_member, (size_t)lesson->view_count * VIEW_IMAGE_COUNT);
    cJSON *list = cJSON_AddArrayToObject(fields, "views");
    int count = 0, status = 0;
    for (int i = 0; i < lesson->view_count; i++) {
        const struct taught_view *view = &lesson->views[i];
        const void *pixels[VIEW_IMAGE_COUNT] = {view->depth_mm, view->mask, view->rgb};
        cJSON_AddItemToArray(list, describe_view(view));
        for (int image = 0; image < VIEW_IMAGE_COUNT && pixels[image] && status == 0; image++) {
            struct image_file file;
            if ((status = image_encode_png(image_shape(view, image), pixels[image], &file, error)) == 0)
                members[count++] = (struct model_member){image_member(i, image), file.bytes, file.size, true};
        }
    }
    struct model_contents contents = {MODEL_OBJECT, lesson->label, fields, members, count};
    if (status == 0)
        status = model_archive_write(path, &contents, FILE_REPLACE_EXISTING, error);
    for (int i = 0; i < count; i++) {
        free((void *)members[i].name);
        free((void *)members[i].bytes);
    }
    free(members);
    return status;
}

int object_file_write(const char *path, const struct lesson *lesson, struct error *error)
{
    cJSON *fields = cJSON_CreateObject();
    int status = (lesson->mesh.triangle_count > 0 ? write_mesh : write_views)(path, lesson, fields, error);
    cJSON_Delete(fields);
    return status;
}

/* Where the archive itself is sound, but what it holds is not. */
static int damaged(const struct model_archive *archive, struct error *error)
{
    error_prefix(error, "%s is damaged", model_archive_path(archive));
    return -EINVAL;
}

static int check_mesh(const struct mesh *mesh, struct error *error)
{
    if (mesh->triangle_count == 0)
        return FAIL(error, EINVAL, "its mesh has no triangle");
    for (const struct vec3 *vertex = mesh->vertices; vertex < mesh->vertices + mesh->vertex_count; vertex++)
        if (!(vec3_length(*vertex) < MOST_COORDINATE_M))
            return FAIL(error, EINVAL, "a vertex is not within %g m of the mesh's origin", MOST_COORDINATE_M);
    for (int i = 0; i < mesh->triangle_count; i++)
        for (int corner = 0; corner < 3; corner++)
            if (mesh->triangles[i][corner] >= (uint32_t)mesh->vertex_count)
                return FAIL(error, EINVAL, "a triangle names a vertex that the mesh lacks");
    return 0;
}

static int read_symmetry(const cJSON *manifest, struct symmetry *symmetry, struct error *error)
{
    double orders[3];
    if (!json_member(manifest, "symmetry"))
        return 0;
    int status = json_get_numbers(manifest, "symmetry", orders, 3, error);
    return status < 0 ? status : lesson_declare_symmetry(symmetry, orders, error);
}

static int read_mesh(struct model_archive *archive, struct lesson *lesson, struct error *error)
{
    void *vertices = NULL, *triangles = NULL, *colours = NULL;
    size_t vertex_bytes = 0, triangle_bytes = 0, colour_bytes = 0;
    struct mesh *mesh = &lesson->mesh;
    int status = model_archive_read(archive, VERTICES_MEMBER, &vertices, &vertex_bytes, error);
    if (status == 0)
        status = model_archive_read(archive, TRIANGLES_MEMBER, &triangles, &triangle_bytes, error);
    if (status == 0 && model_archive_has(archive, COLOURS_MEMBER))
        status = model_archive_read(archive, COLOURS_MEMBER, &colours, &colour_bytes, error);
    *mesh = (struct mesh){(int)(vertex_bytes / sizeof *mesh->vertices),
                          (int)(triangle_bytes / sizeof *mesh->triangles), vertices, colours, triangles};
    if (status < 0)
        return status;
    if (colours && colour_bytes != mesh->vertex_count * sizeof *mesh->colours)
        status = FAIL(error, EINVAL, "its mesh has not as many colours as vertices");
    if (status < 0 || check_mesh(mesh, error) < 0 ||
        read_symmetry(model_archive_manifest(archive), &lesson->symmetry, error) < 0)
        return damaged(archive, error);
    return 0;
}

/* A crop's centre of projection may lie outside it, so this is looser than camera_check. */
static int read_view_camera(const cJSON *facts, struct camera *camera, struct error *error)
{
    double k[4];
    int status;
    if ((status = json_get_int(facts, "width", 1, CAMERA_MAX_SIDE_PX, &camera->width, error)) < 0 ||
        (status = json_get_int(facts, "height", 1, CAMERA_MAX_SIDE_PX, &camera->height, error)) < 0 ||
        (status = json_get_numbers(facts, "intrinsics", k, 4, error)) < 0)
        return status;
    if (fmin(k[0], k[1]) < LEAST_FOCAL_PX || fmax(k[0], k[1]) > MOST_FOCAL_PX ||
        fmax(fabs(k[2]), fabs(k[3])) > 2 * CAMERA_MAX_SIDE_PX)
        return FAIL(error, EINVAL, "a view's intrinsics are those of no camera");
    *camera =
        (struct camera){camera->width, camera->height, (float)k[0], (float)k[1], (float)k[2], (float)k[3]};
    return 0;
}

static int read_view_support(const cJSON *facts, struct taught_view *view, struct error *error)
{
    const double slack = 0.01;
    double plane[4];
    view->has_support = json_member(facts, "support");
    if (!view->has_support)
        return 0;
    int status = json_get_numbers(facts, "support", plane, 4, error);
    if (status < 0)
        return status;
    if (fabs(hypot(hypot(plane[0], plane[1]), plane[2]) - 1) > slack || fabs(plane[3]) > MOST_COORDINATE_M)
        return FAIL(error, EINVAL, "a view's support is no plane");
    view->support = (struct plane){vec3_from_array(plane), (float)plane[3]};
    return 0;
}

static int read_view_images(struct model_archive *archive, int index, struct taught_view *view,
                            struct error *error)
{
    void *pixels[VIEW_IMAGE_COUNT] = {0};
    int status = 0;
    for (int image = 0; image < VIEW_IMAGE_COUNT && status == 0; image++) {
        char *name = image_member(index, image);
        void *bytes = NULL;
        size_t size;
        if ((image != IMAGE_COLOUR || model_archive_has(archive, name)) &&
            (status = model_archive_read(archive, name, &bytes, &size, error)) == 0) {
            pixels[image] = memory_allocate(image_bytes(image_shape(view, image)), 1);
            if (image_decode(bytes, size, image_shape(view, image), pixels[image], error) < 0)
                status = damaged(archive, error);
        }
        free(bytes);
        free(name);
    }
    view->depth_mm = pixels[IMAGE_DEPTH];
    view->mask = pixels[IMAGE_MASK];
    view->rgb = pixels[IMAGE_COLOUR];
    return status;
}

static int read_view_facts(const cJSON *manifest, struct lesson *lesson, struct error *error)
{
    const cJSON *list, *facts;
    int status = json_get_array(manifest, "views", &list, error);
    if (status < 0)
        return status;
    int count = cJSON_GetArraySize(list);
    if (count < 1 || count > LESSON_MAX_VIEWS)
        return FAIL(error, EINVAL, "it has %d views, and may have from 1 to %d", count, LESSON_MAX_VIEWS);
    size_t pixels = 0;
    lesson->views = NEW(struct taught_view, count);
    cJSON_ArrayForEach(facts, list)
    {
        struct taught_view *view = &lesson->views[lesson->view_count++];
        if ((status = read_view_camera(facts, &view->camera, error)) < 0 ||
            (status = read_view_support(facts, view, error)) < 0)
            return status;
        pixels += camera_pixels(&view->camera);
    }
    return pixels > MOST_VIEW_PIXELS
               ? FAIL(error, EINVAL, "its views have more than %d pixels in all", MOST_VIEW_PIXELS)
               : 0;
}

static int read_views(struct model_archive *archive, struct lesson *lesson, struct error *error)
{
    int status =
        read_view_facts(model_archive_manifest(archive), lesson, error) < 0 ? damaged(archive, error) : 0;
    for (int i = 0; i < lesson->view_count && status == 0; i++)
        status = read_view_images(archive, i, &lesson->views[i], error);
    return status;
}

static int read_lesson(struct model_archive *archive, struct lesson *lesson, struct error *error)
{
    *lesson = (struct lesson){0};
    if (model_archive_kind(archive) != MODEL_OBJECT)
        return FAIL(error, EINVAL, "%s is a class of furniture, not a taught object",
                    model_archive_path(archive));
    memccpy(lesson->label, model_archive_label(archive), 0, sizeof lesson->label - 1);
    int status =
        (model_archive_has(archive, VERTICES_MEMBER) ? read_mesh : read_views)(archive, lesson, error);
    if (status < 0)
        lesson_clear(lesson);
    return status;
}

int object_file_read(const char *path, struct lesson *lesson, struct error *error)
{
    struct model_archive *archive = NULL;
    int status = model_archive_open(path, &archive, error);
    if (status == 0)
        status = read_lesson(archive, lesson, error);
    model_archive_close(archive);
    return status;
}

int object_file_load(const char *path, const char *cache_folder, enum cpu_level level,
                     struct workers *workers, struct object_model **model, struct error *error)
{
    struct model_archive *archive = NULL;
    int status = model_archive_open(path, &archive, error);
    if (status < 0)
        return status;
    uint64_t hash = model_archive_hash(archive);
    *model = cache_folder ? template_cache_read(cache_folder, model_archive_label(archive), hash) : NULL;
    struct lesson lesson;
    if (!*model && (status = read_lesson(archive, &lesson, error)) == 0) {
        status = object_model_build(&lesson, level, workers, model, error);
        if (status == 0 && cache_folder)
            template_cache_write(cache_folder, hash, *model);
        lesson_clear(&lesson);
    }
    model_archive_close(archive);
    return status;
}
