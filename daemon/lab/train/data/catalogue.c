#include "lab/train/data/catalogue.h"

#include <errno.h>
#include <strings.h>

#include "base/files.h"
#include "lab/mesh/ply.h"
#include "lab/mesh_file.h"
#include "lab/progress.h"
#include "protocol/text.h"

#define SMALLEST_M 0.25F /* an instance must span a few cells */
#define LARGEST_M 4.0F
#define THINNEST_M 0.1F
#define FINEST_DETAIL_M 0.018F
#define DETAIL_SHARE 0.013F /* of the diagonal */
#define FOOT_SHARE 0.06F    /* of the height: what is lower bears the weight */
#define RESTING_SHARE 0.01F

static const struct {
    const char *name;
    float metres;
} UNITS[] = {{"m", 1}, {"cm", 0.01F}, {"mm", 0.001F}, {"in", 0.0254F}};

/* With y up the front is +z, as in glTF. With z up it is -y, as in Blender. */
static const struct mat3 FROM_Y_UP = {{{0, 0, 1}, {1, 0, 0}, {0, 1, 0}}};
static const struct mat3 FROM_Z_UP = {{{0, -1, 0}, {1, 0, 0}, {0, 0, 1}}};

struct reading {
    const struct catalogue_options *options;
    float unit_m;
    bool z_up;
    int toppling, resting_on_z; /* meshes of the class at hand */
};

static int check_size(const struct reading *reading, struct vec3 size, struct error *error)
{
    float longest = max_float(size.x, max_float(size.y, size.z)), longest_m = longest * reading->unit_m;
    if (longest_m >= SMALLEST_M && longest_m <= LARGEST_M) {
        if (min_float(size.x, min_float(size.y, size.z)) * reading->unit_m < THINNEST_M)
            return FAIL(error, EINVAL, "it is under %g m thick, too flat to tell from a wall or the floor",
                        THINNEST_M);
        return 0;
    }
    for (size_t i = 0; i < COUNT_OF(UNITS); i++)
        if (longest * UNITS[i].metres >= SMALLEST_M && longest * UNITS[i].metres <= LARGEST_M)
            return FAIL(error, EINVAL, "it is %g m long, and furniture is %g to %g m; try --units %s",
                        longest_m, SMALLEST_M, LARGEST_M, UNITS[i].name);
    return FAIL(error, EINVAL,
                "it is %g m long, and furniture is %g to %g m; for small things use kinectlab learn",
                longest_m, SMALLEST_M, LARGEST_M);
}

/* Modellers stand things on the origin, so a mesh that starts at z = 0 and straddles y = 0 has z up. */
static bool rests_on_z(struct bounds bounds)
{
    struct vec3 size = bounds_size(bounds);
    return fabsf(bounds.low.z) < RESTING_SHARE * size.z && fabsf(bounds.low.y) > RESTING_SHARE * size.y;
}

/* True if the middle of its surface is not above its feet. */
static bool would_topple(const struct mesh *mesh, float height_m)
{
    struct vec3 middle = {0};
    float total = 0;
    for (int i = 0; i < mesh->triangle_count; i++) {
        const uint32_t *corners = mesh->triangles[i];
        struct vec3 a = mesh->vertices[corners[0]], b = mesh->vertices[corners[1]],
                    c = mesh->vertices[corners[2]];
        float area = vec3_length(vec3_cross(vec3_sub(b, a), vec3_sub(c, a)));
        middle = vec3_add(middle, vec3_scale(vec3_add(a, vec3_add(b, c)), area / 3));
        total += area;
    }
    middle = vec3_scale(middle, 1 / total);
    struct bounds feet = {{INFINITY, INFINITY, 0}, {-INFINITY, -INFINITY, 0}};
    for (int i = 0; i < mesh->vertex_count; i++)
        if (mesh->vertices[i].z < FOOT_SHARE * height_m)
            feet = (struct bounds){vec3_min(feet.low, mesh->vertices[i]),
                                   vec3_max(feet.high, mesh->vertices[i])};
    return middle.x < feet.low.x || middle.x > feet.high.x || middle.y < feet.low.y || middle.y > feet.high.y;
}

static int stand_up(struct reading *reading, struct mesh *raw, struct mesh *mesh, struct error *error)
{
    int status = check_size(reading, bounds_size(mesh_bounds(raw)), error);
    if (status < 0)
        return status;
    reading->resting_on_z += rests_on_z(mesh_bounds(raw));
    free(raw->colours);
    raw->colours = NULL;
    mesh_scale(raw, vec3(reading->unit_m, reading->unit_m, reading->unit_m));
    mesh_transform(raw, (struct pose){.rotation = reading->z_up ? FROM_Z_UP : FROM_Y_UP});
    struct bounds bounds = mesh_bounds(raw);
    struct vec3 centre = bounds_centre(bounds), size_m = bounds_size(bounds);
    mesh_transform(raw, (struct pose){MAT3_IDENTITY, vec3(-centre.x, -centre.y, -bounds.low.z)});
    reading->toppling += would_topple(raw, size_m.z);
    *mesh = mesh_decimate(raw, max_float(FINEST_DETAIL_M, DETAIL_SHARE * vec3_length(size_m)));
    if (mesh->triangle_count == 0)
        return FAIL(error, EINVAL, "its parts are all too thin for a Kinect to see");
    return 0;
}

static int add_mesh(struct reading *reading, const char *path, struct catalogue_class *class,
                    struct error *error)
{
    if (class->mesh_count == CATALOGUE_MOST_MESHES)
        return FAIL(error, E2BIG, "%s: a class has at most %d meshes", path, CATALOGUE_MOST_MESHES);
    struct mesh raw;
    int status = mesh_file_read(path, &raw, error);
    if (status < 0)
        return status;
    status = stand_up(reading, &raw, &class->meshes[class->mesh_count++], error);
    if (status < 0)
        error_prefix(error, "%s", path);
    mesh_clear(&raw);
    return status;
}

static int check_up(const struct reading *reading, const char *folder, int mesh_count, struct error *error)
{
    if (!reading->options->up && 2 * reading->resting_on_z > mesh_count)
        return FAIL(error, EINVAL, "%s: the meshes stand on z = 0, so z seems to be up; say --up z or --up y",
                    folder);
    if (!reading->options->up && 2 * reading->toppling > mesh_count)
        return FAIL(error, EINVAL, "%s: with y up the meshes would fall over; say --up z or --up y", folder);
    return 0;
}

/* Adds the class if the folder holds any mesh. */
static int add_class(struct reading *reading, const char *folder, const char *label,
                     struct catalogue *catalogue, struct error *error)
{
    if (catalogue->class_count == FURNITURE_MOST_CLASSES)
        return FAIL(error, E2BIG, "%s: a model has at most %d classes", folder, FURNITURE_MOST_CLASSES);
    struct folder_listing listing;
    int status = text_check_name("class", label, error);
    if (status < 0 || (status = folder_list(folder, "", &listing, error)) < 0)
        return status;
    struct catalogue_class *class = &catalogue->classes[catalogue->class_count];
    memcpy(class->label, label, strlen(label) + 1);
    reading->toppling = reading->resting_on_z = 0;
    struct progress progress = progress_start("Reading meshes", listing.count);
    for (int i = 0; i < listing.count && status == 0; i++) {
        char *path = memory_format("%s/%s", folder, listing.names[i]);
        if (mesh_file_is_named(path))
            status = add_mesh(reading, path, class, error);
        free(path);
        progress_update(&progress, i + 1);
    }
    progress_clear(&progress);
    folder_listing_clear(&listing);
    catalogue->class_count += class->mesh_count > 0;
    return status < 0 ? status : check_up(reading, folder, class->mesh_count, error);
}

static int add_subfolder(struct reading *reading, const char *name, struct catalogue *catalogue,
                         struct error *error)
{
    char *path = memory_format("%s/%s", reading->options->folder, name);
    int status = folder_exists(path) ? add_class(reading, path, name, catalogue, error) : 0;
    free(path);
    return status;
}

static int add_classes(struct reading *reading, struct catalogue *catalogue, struct error *error)
{
    const struct catalogue_options *options = reading->options;
    struct folder_listing listing;
    int status = add_class(reading, options->folder, options->label, catalogue, error);
    if (status < 0 || (status = folder_list(options->folder, "", &listing, error)) < 0)
        return status;
    bool has_own_meshes = catalogue->class_count > 0;
    for (int i = 0; i < listing.count && status == 0 && !has_own_meshes; i++)
        if (!options->rival || strcmp(listing.names[i], options->rival) != 0)
            status = add_subfolder(reading, listing.names[i], catalogue, error);
    folder_listing_clear(&listing);
    catalogue->reported_count = catalogue->class_count;
    if (status == 0 && catalogue->class_count == 0)
        return FAIL(error, ENOENT, "%s holds no PLY, OBJ, STL or glTF file", options->folder);
    if (status < 0 || !options->rival)
        return status;
    status = add_subfolder(reading, options->rival, catalogue, error);
    if (status == 0 && catalogue->class_count == catalogue->reported_count)
        return FAIL(error, ENOENT, "--rival: %s has no folder '%s' with meshes", options->folder,
                    options->rival);
    return status;
}

int catalogue_read(const struct catalogue_options *options, struct catalogue **catalogue, struct error *error)
{
    struct reading reading = {.options = options, .z_up = options->up && strcasecmp(options->up, "z") == 0};
    for (size_t i = 0; i < COUNT_OF(UNITS); i++)
        if (strcasecmp(options->units, UNITS[i].name) == 0)
            reading.unit_m = UNITS[i].metres;
    if (reading.unit_m == 0)
        return FAIL(error, EINVAL, "--units is m, cm, mm or in, not '%.40s'", options->units);
    if (options->up && !reading.z_up && strcasecmp(options->up, "y") != 0)
        return FAIL(error, EINVAL, "--up is y or z, not '%.40s'", options->up);
    *catalogue = NEW(struct catalogue, 1);
    int status = add_classes(&reading, *catalogue, error);
    if (status < 0) {
        catalogue_destroy(*catalogue);
        *catalogue = NULL;
    }
    return status;
}

void catalogue_destroy(struct catalogue *catalogue)
{
    for (int index = 0; catalogue && index < catalogue->class_count; index++)
        for (int i = 0; i < catalogue->classes[index].mesh_count; i++)
            mesh_clear(&catalogue->classes[index].meshes[i]);
    free(catalogue);
}

int catalogue_class_id(const struct catalogue *catalogue, const char *label)
{
    for (int index = 0; index < catalogue->class_count; index++)
        if (strcasecmp(catalogue->classes[index].label, label) == 0)
            return index + 1;
    return NO_CLASS;
}

struct byte_buffer catalogue_export(const struct mesh *mesh)
{
    struct mesh turned = {0};
    mesh_append(&turned, mesh, (struct pose){.rotation = mat3_transpose(FROM_Y_UP)});
    mesh_paint(&turned, MESH_PLAIN_GREY * 0x010101);
    struct byte_buffer file = {0};
    ply_encode(&turned, &file);
    mesh_clear(&turned);
    return file;
}
