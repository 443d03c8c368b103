#include "formats/folders/scene_folder.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/files.h"
#include "base/log.h"
#include "base/memory.h"
#include "formats/folders/listed_reader.h"
#include "formats/folders/scene_camera.h"
#include "formats/images/frame_parts.h"
#include "formats/images/tiff.h"
#include "formats/images/world_up.h"
#include "formats/timeline.h"
#include "protocol/json.h"

enum { MAX_JSON_BYTES = 256 << 20, MAX_NUMBER_DIGITS = 15, MAX_LISTED_IDS = 40 };

#define CAMERAS_STEM "scene_camera"
#define JSON_SUFFIX ".json"

struct scene_entry {
    int64_t number;
    struct scene_camera camera;
    double mm_per_unit;
    char *depth_path, *colour_path;
    int *object_ids; /* in the order of scene_gt.json, which numbers the masks */
    int object_count;
};

struct scene_folder {
    char *path;
    char *sensor; /* "_NAME" where the names of files and folders end so, or empty */
    struct scene_entry *entries;
    int count;
    bool has_objects;
};

/* The number that `text` holds before `suffix` begins, or -1. */
static int64_t parse_frame_number(const char *text, char suffix)
{
    size_t digits = strspn(text, "0123456789");
    return digits > 0 && digits <= MAX_NUMBER_DIGITS && text[digits] == suffix ? strtoll(text, NULL, 10) : -1;
}

static int compare_entries(const void *a, const void *b)
{
    int64_t first = ((const struct scene_entry *)a)->number, second = ((const struct scene_entry *)b)->number;
    return (first > second) - (first < second);
}

static struct scene_entry *find_entry(const struct scene_folder *scene, int64_t number)
{
    struct scene_entry key = {.number = number};
    return bsearch(&key, scene->entries, scene->count, sizeof key, compare_entries);
}

static int parse_entry(const cJSON *json, struct scene_entry *entry, struct error *error)
{
    entry->number = parse_frame_number(json->string, '\0');
    return entry->number < 0 ? FAIL(error, EINVAL, "the key is not a frame number")
                             : scene_camera_parse(json, &entry->camera, error);
}

static int parse_cameras(struct scene_folder *scene, const cJSON *root, struct error *error)
{
    scene->entries = NEW(struct scene_entry, cJSON_GetArraySize(root));
    for (const cJSON *json = root->child; json; json = json->next)
        if (parse_entry(json, &scene->entries[scene->count++], error) < 0) {
            error_prefix(error, "frame \"%.32s\"", json->string);
            return -EINVAL;
        }
    qsort(scene->entries, scene->count, sizeof *scene->entries, compare_entries);
    for (int i = 0; i < scene->count; i++) {
        struct scene_entry *entry = &scene->entries[i];
        if (i > 0 && entry->number == entry[-1].number)
            return FAIL(error, EINVAL, "frame %" PRId64 " appears twice", entry->number);
        if (!entry->camera.has_stamp)
            entry->camera.stamp_ns = i * NS_PER_S / SCENE_FOLDER_HZ;
    }
    return scene->count > 0 ? 0 : FAIL(error, EINVAL, "it lists no frames");
}

static int parse_objects(struct scene_folder *scene, const cJSON *root, struct error *error)
{
    for (const cJSON *list = root->child; list; list = list->next) {
        struct scene_entry *entry = find_entry(scene, parse_frame_number(list->string, '\0'));
        if (!entry)
            continue;
        if (!cJSON_IsArray(list))
            return FAIL(error, EINVAL, "frame \"%.32s\" must hold a list of objects", list->string);
        RESIZE(entry->object_ids, cJSON_GetArraySize(list));
        entry->object_count = 0;
        for (const cJSON *item = list->child; item; item = item->next)
            if (json_get_int(item, "obj_id", 0, INT32_MAX, &entry->object_ids[entry->object_count++], error) <
                0) {
                error_prefix(error, "frame \"%.32s\"", list->string);
                return -EINVAL;
            }
    }
    scene->has_objects = true;
    return 0;
}

/* The path of the sensor's file or folder, or NULL. Release with free(). */
static char *find_part(const struct scene_folder *scene, const char *stem, const char *suffix)
{
    char *name = memory_format("%s%s%s", stem, scene->sensor, suffix), *path = folder_find(scene->path, name);
    free(name);
    return path;
}

/* Both index files are an object with a member for each frame. */
static int read_index(struct scene_folder *scene, const char *stem,
                      int (*parse)(struct scene_folder *, const cJSON *, struct error *), struct error *error)
{
    char *path = find_part(scene, stem, JSON_SUFFIX), *text = NULL;
    if (!path)
        return FAIL(error, ENOENT, "%s has no %s%s" JSON_SUFFIX, scene->path, stem, scene->sensor);
    size_t size;
    int status = file_read(path, MAX_JSON_BYTES, &text, &size, error);
    if (status == 0) {
        cJSON *root;
        status = json_parse(text, size, &root, error);
        if (status == 0)
            status = cJSON_IsObject(root)
                         ? parse(scene, root, error)
                         : FAIL(error, EINVAL, "it must be an object with a member for each frame");
        if (status < 0)
            error_prefix(error, "%s", path);
        cJSON_Delete(root);
    }
    free(text);
    free(path);
    return status;
}

static bool is_image_name(const char *name)
{
    return path_has_suffix(name, ".png") || path_has_suffix(name, ".jpg") || path_has_suffix(name, ".jpeg") ||
           is_tiff_name(name);
}

/* Returns how many frames the subfolder has images of, listed or not. Of several for one frame, PNG wins. */
static int find_images(struct scene_folder *scene, const char *stem, bool colour, struct error *error)
{
    char *folder = find_part(scene, stem, "");
    struct folder_listing listing = {0};
    int status = folder ? folder_list(folder, "", &listing, error) : 0, found = 0;
    for (int i = 0; i < listing.count; i++) {
        int64_t number = is_image_name(listing.names[i]) ? parse_frame_number(listing.names[i], '.') : -1;
        struct scene_entry *entry = find_entry(scene, number);
        char **path = !entry ? NULL : colour ? &entry->colour_path : &entry->depth_path;
        found += number >= 0 && !(path && *path);
        if (path && !(*path && path_has_suffix(*path, ".png"))) {
            free(*path);
            *path = memory_format("%s/%s", folder, listing.names[i]);
        }
    }
    folder_listing_clear(&listing);
    free(folder);
    return status < 0 ? status : found;
}

static int match_images(struct scene_folder *scene, bool wants_colour, struct error *error)
{
    static const char *const picture_stems[] = {"rgb", "color", "colour", "gray", "grey"};
    int depth_count = find_images(scene, "depth", false, error), colour_count = min_int(depth_count, 0);
    const char *stem = NULL;
    for (size_t i = 0; wants_colour && colour_count == 0 && i < COUNT_OF(picture_stems); i++)
        colour_count = find_images(scene, stem = picture_stems[i], true, error);
    if (colour_count < 0)
        return colour_count;
    for (const struct scene_entry *entry = scene->entries; entry < scene->entries + scene->count; entry++) {
        if (!entry->depth_path)
            return FAIL(error, ENOENT,
                        "%s/depth%s/%06" PRId64 ".png is missing, though scene_camera%s.json lists it",
                        scene->path, scene->sensor, entry->number, scene->sensor);
        if (!entry->colour_path && colour_count > 0 && !entry->camera.lacks_colour)
            return FAIL(error, ENOENT,
                        "%s/%s%s/%06" PRId64 ".png or .jpg is missing, though other frames have colour",
                        scene->path, stem, scene->sensor, entry->number);
    }
    if (depth_count > scene->count)
        log_line(LOG_WARNING, "%s: skipping %d depth images that scene_camera%s.json does not list",
                 scene->path, depth_count - scene->count, scene->sensor);
    return 0;
}

bool scene_reader_takes_name(const char *name)
{
    size_t length = strlen(CAMERAS_STEM);
    return strncasecmp(name, CAMERAS_STEM, length) == 0 && path_has_suffix(name, JSON_SUFFIX) &&
           (name[length] == '_' || strlen(name) == length + strlen(JSON_SUFFIX));
}

static bool has_part(const struct scene_folder *scene, const char *stem, const char *suffix)
{
    char *path = find_part(scene, stem, suffix);
    bool found = path != NULL;
    free(path);
    return found;
}

/* Sets the sensor of which this is the scene_camera file. False if it has no depth. */
static bool try_sensor(struct scene_folder *scene, const char *name)
{
    if (!scene_reader_takes_name(name))
        return false;
    free(scene->sensor);
    scene->sensor = memory_format("%.*s", (int)(strlen(name) - strlen(CAMERAS_STEM JSON_SUFFIX)),
                                  name + strlen(CAMERAS_STEM));
    return has_part(scene, "depth", "");
}

/* A scene of several sensors has scene_camera_NAME.json, depth_NAME and so on. `wanted` is NAME, depth_NAME
 * or NULL. */
static int choose_sensor(struct scene_folder *scene, const char *wanted, struct error *error)
{
    if (!wanted && has_part(scene, CAMERAS_STEM, JSON_SUFFIX))
        return 0;
    struct folder_listing listing = {0};
    int status = folder_list(scene->path, JSON_SUFFIX, &listing, error), chosen = -1, count = 0;
    struct error names = {""};
    for (int i = 0; i < listing.count; i++) {
        if (!try_sensor(scene, listing.names[i]))
            continue;
        char *folder = memory_format("depth%s", scene->sensor);
        error_write(&names, "%s %s", names.text, folder);
        if (!wanted || !scene->sensor[0] || strcmp(wanted, folder) == 0 ||
            strcmp(wanted, scene->sensor + 1) == 0)
            chosen = i;
        count++;
        free(folder);
    }
    if (count > 0 && (chosen < 0 || (!wanted && count > 1)))
        status = FAIL(error, EINVAL, "%s has the depth of %d sensors; choose one with --depth-topic:%s",
                      scene->path, count, names.text);
    else if (chosen >= 0)
        try_sensor(scene, listing.names[chosen]);
    folder_listing_clear(&listing);
    return status;
}

static int settle_cameras(struct scene_folder *scene, const struct reader_options *options,
                          struct error *error)
{
    for (struct scene_entry *entry = scene->entries; entry < scene->entries + scene->count; entry++) {
        entry->camera.intrinsics = camera_overridden(entry->camera.intrinsics, &options->intrinsics);
        entry->mm_per_unit =
            options->depth_scale_mm != 0 ? options->depth_scale_mm : scene_camera_mm_per_unit(&entry->camera);
        if (entry->mm_per_unit == 0)
            return FAIL(error, EINVAL,
                        "%s/scene_camera%s.json: frame \"%" PRId64
                        "\": \"depth_scale\" is missing; add it, or give --depth-scale MM",
                        scene->path, scene->sensor, entry->number);
    }
    const struct scene_entry *first = scene->entries;
    if (options->depth_scale_mm == 0 && first->mm_per_unit != first->camera.depth_scale)
        log_line(LOG_WARNING,
                 "%s: a depth_scale of %g cannot be the millimetres of one step, so it is read as %g; "
                 "--depth-scale MM gives another",
                 scene->path, first->camera.depth_scale, first->mm_per_unit);
    return 0;
}

/* Where the depth shows nothing flat, a rotation that comes with no position can only have been meant as
 * gravity. A frame that cannot be read is left for the replay to report. */
static void test_world_up(struct scene_folder *scene)
{
    struct up_evidence evidence = {0};
    struct frame_pool *pool = frame_pool_create();
    for (int i = 0, count = min_int(scene->count, WORLD_UP_SAMPLES);
         i < count && up_evidence_finding(&evidence) != UP_PLAIN; i++) {
        int index = (int)((int64_t)scene->count * i / count);
        const struct scene_camera *camera = &scene->entries[index].camera;
        struct frame *frame = NULL;
        if (camera->up_kind == SCENE_UP_CLAIMED &&
            scene_folder_read_depth(scene, index, pool, &frame, &(struct error){""}) == 0)
            up_evidence_add(&evidence, frame, &camera->camera_to_world.rotation);
        frame_release(&frame);
    }
    frame_pool_destroy(pool);
    enum up_finding finding = up_evidence_finding(&evidence);
    if (finding == UP_CONTRADICTED)
        log_line(LOG_WARNING, "%s: " WORLD_IS_NOT_UPRIGHT, scene->path);
    for (struct scene_entry *entry = scene->entries; entry < scene->entries + scene->count; entry++)
        if (entry->camera.up_kind == SCENE_UP_CLAIMED &&
            (finding == UP_CONTRADICTED || (finding == UP_UNTESTED && entry->camera.has_pose)))
            entry->camera.up_kind = SCENE_UP_NONE;
}

static int open_scene(const char *path, const struct reader_options *options, struct scene_folder **scene,
                      struct error *error)
{
    struct scene_folder *opened = NEW(struct scene_folder, 1);
    opened->path = memory_format("%s", path);
    opened->sensor = NEW(char, 1);
    int status = choose_sensor(opened, options->depth_topic, error);
    if (status == 0)
        status = read_index(opened, CAMERAS_STEM, parse_cameras, error);
    if (status == 0)
        status = settle_cameras(opened, options, error);
    if (status == 0)
        status = match_images(opened, reader_wants_colour(options), error);
    if (status < 0) {
        scene_folder_close(opened);
        return status;
    }
    test_world_up(opened);
    *scene = opened;
    return 0;
}

int scene_folder_open(const char *path, const struct camera *intrinsics, struct scene_folder **scene,
                      struct error *error)
{
    return open_scene(
        path, &(struct reader_options){.intrinsics = camera_overridden((struct camera){0}, intrinsics)},
        scene, error);
}

void scene_folder_close(struct scene_folder *scene)
{
    if (!scene)
        return;
    for (int i = 0; i < scene->count; i++) {
        scene_camera_clear(&scene->entries[i].camera);
        free(scene->entries[i].depth_path);
        free(scene->entries[i].colour_path);
        free(scene->entries[i].object_ids);
    }
    free(scene->entries);
    free(scene->sensor);
    free(scene->path);
    free(scene);
}

int scene_folder_count(const struct scene_folder *scene)
{
    return scene->count;
}

int scene_folder_read_depth(const struct scene_folder *scene, int index, struct frame_pool *pool,
                            struct frame **frame, struct error *error)
{
    const struct scene_entry *entry = &scene->entries[index];
    int status = frame_from_depth_file(entry->depth_path, entry->camera.intrinsics, entry->mm_per_unit, pool,
                                       frame, error);
    if (status < 0)
        return status;
    (*frame)->number = entry->number;
    scene_camera_apply(&entry->camera, *frame);
    return 0;
}

int scene_folder_read(const struct scene_folder *scene, int index, struct frame_pool *pool,
                      struct frame **frame, struct error *error)
{
    int status = scene_folder_read_depth(scene, index, pool, frame, error);
    if (status < 0 || !scene->entries[index].colour_path)
        return status;
    status = frame_read_colour_file(*frame, scene->entries[index].colour_path, error);
    if (status < 0)
        frame_release(frame);
    return status;
}

/* The least id above `after` that any frame shows, or -1. */
static int next_object_id(const struct scene_folder *scene, int after)
{
    int least = -1;
    for (const struct scene_entry *entry = scene->entries; entry < scene->entries + scene->count; entry++)
        for (int i = 0; i < entry->object_count; i++)
            if (entry->object_ids[i] > after && (least < 0 || entry->object_ids[i] < least))
                least = entry->object_ids[i];
    return least;
}

int scene_folder_find_object(struct scene_folder *scene, int object_id, struct error *error)
{
    int status = scene->has_objects ? 0 : read_index(scene, "scene_gt", parse_objects, error);
    if (status < 0 || (object_id >= 0 && next_object_id(scene, object_id - 1) == object_id))
        return status;
    char ids[MAX_LISTED_IDS * sizeof ", 2147483647"] = "none";
    for (int id = -1, listed = 0, length = 0;
         listed < MAX_LISTED_IDS && (id = next_object_id(scene, id)) >= 0; listed++)
        length += snprintf(ids + length, sizeof ids - length, "%s%d", listed ? ", " : "", id);
    return FAIL(error, ENOENT, "no frame of %s shows object %d; scene_gt.json has the ids: %s", scene->path,
                object_id, ids);
}

int scene_folder_mask_count(const struct scene_folder *scene, int index, int object_id)
{
    int count = 0;
    for (int i = 0; i < scene->entries[index].object_count; i++)
        count += scene->entries[index].object_ids[i] == object_id;
    return count;
}

int scene_folder_read_mask(const struct scene_folder *scene, int index, int object_id, int copy,
                           const struct camera *camera, uint8_t *mask, struct error *error)
{
    const struct scene_entry *entry = &scene->entries[index];
    int place = 0;
    while (place < entry->object_count && (entry->object_ids[place] != object_id || copy-- > 0))
        place++;
    char *path = memory_format("%s/mask_visib%s/%06" PRId64 "_%06d.png", scene->path, scene->sensor,
                               entry->number, place);
    int status =
        image_read_file(path, (struct image_shape){camera->width, camera->height, IMAGE_GREY8}, mask, error);
    free(path);
    for (size_t i = 0, count = status < 0 ? 0 : camera_pixels(camera); i < count; i++)
        mask[i] = mask[i] ? UINT8_MAX : 0;
    return status;
}

static int64_t listed_stamp_ns(const void *scene, int index)
{
    return ((const struct scene_folder *)scene)->entries[index].camera.stamp_ns;
}

static int read_listed(void *scene, int index, struct frame_pool *pool, struct frame **frame,
                       struct error *error)
{
    return scene_folder_read(scene, index, pool, frame, error);
}

static void close_listed(void *scene)
{
    scene_folder_close(scene);
}

int scene_reader_open(const char *path, const struct reader_options *options, struct frame_reader **reader,
                      struct error *error)
{
    struct scene_folder *scene;
    int status = open_scene(path, options, &scene, error);
    if (status < 0)
        return status;
    *reader = listed_reader_create(&(struct frame_list){"scene folder", scene, scene->count, listed_stamp_ns,
                                                        read_listed, close_listed});
    (*reader)->needs_checks = true;
    return 0;
}
