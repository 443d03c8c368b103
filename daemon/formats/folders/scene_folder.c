#include "formats/folders/scene_folder.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/files.h"
#include "base/log.h"
#include "base/memory.h"
#include "formats/folders/listed_reader.h"
#include "formats/images/frame_parts.h"
#include "formats/timeline.h"
#include "protocol/json.h"

enum { MAX_JSON_BYTES = 256 << 20, MAX_NUMBER_DIGITS = 15, MAX_LISTED_IDS = 40 };

static const double LEAST_DEPTH_SCALE = 1e-3, MOST_DEPTH_SCALE = 1e3;
static const float ROTATION_TOLERANCE = 0.05F;

struct scene_entry {
    int64_t number, stamp_ns;
    struct camera intrinsics;
    double mm_per_unit;
    bool has_stamp, has_up, has_pose, lacks_colour;
    struct vec3 up;
    struct pose camera_to_world;
    char *depth_path, *colour_path;
    int *object_ids; /* in the order of scene_gt.json, which numbers the masks */
    int object_count;
};

struct scene_folder {
    char *path;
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

/* A rotation alone gives up, and with a translation it gives the camera's pose. */
static int parse_world(const cJSON *json, struct scene_entry *entry, struct error *error)
{
    double r[9], t_mm[3];
    if (json_get_numbers(json, "cam_R_w2c", r, COUNT_OF(r), error) < 0)
        return -EINVAL;
    entry->up = vec3_from_array((double[]){r[2], r[5], r[8]});
    entry->has_up = fabsf(vec3_length(entry->up) - 1) < ROTATION_TOLERANCE;
    if (!entry->has_up)
        return FAIL(error, EINVAL, "\"cam_R_w2c\" is not a rotation");
    if (!json_member(json, "cam_t_w2c"))
        return 0;
    if (json_get_numbers(json, "cam_t_w2c", t_mm, COUNT_OF(t_mm), error) < 0)
        return -EINVAL;
    struct mat3 rotation = {{vec3_from_array(r), vec3_from_array(r + 3), vec3_from_array(r + 6)}};
    entry->camera_to_world = pose_invert((struct pose){rotation, vec3_scale(vec3_from_array(t_mm), 1e-3F)});
    entry->has_pose = true;
    return 0;
}

static int parse_stamp(const cJSON *stamp, struct scene_entry *entry, struct error *error)
{
    int64_t seconds, nanoseconds;
    if (json_get_int64(stamp, "sec", 0, LATEST_STAMP_S, &seconds, error) < 0 ||
        json_get_int64(stamp, "nanosec", 0, NS_PER_S - 1, &nanoseconds, error) < 0)
        return -EINVAL;
    entry->stamp_ns = seconds * NS_PER_S + nanoseconds;
    entry->has_stamp = true;
    return 0;
}

static int parse_entry(const cJSON *json, struct scene_entry *entry, struct error *error)
{
    entry->number = parse_frame_number(json->string, '\0');
    if (entry->number < 0)
        return FAIL(error, EINVAL, "the key is not a frame number");
    double k[9];
    if (json_get_numbers(json, "cam_K", k, COUNT_OF(k), error) < 0 ||
        json_get_number(json, "depth_scale", LEAST_DEPTH_SCALE, MOST_DEPTH_SCALE, &entry->mm_per_unit,
                        error) < 0)
        return -EINVAL;
    if (k[6] != 0 || k[7] != 0 || k[8] != 1)
        return FAIL(error, EINVAL, "the intrinsics in \"cam_K\" must be fx, 0, cx, 0, fy, cy, 0, 0, 1");
    entry->intrinsics = (struct camera){.fx = k[0], .fy = k[4], .cx = k[2], .cy = k[5]};
    entry->lacks_colour = cJSON_IsFalse(json_member(json, "has_colour"));
    if (json_member(json, "cam_R_w2c") && parse_world(json, entry, error) < 0)
        return -EINVAL;
    const cJSON *stamp = json_member(json, "stamp");
    return stamp ? parse_stamp(stamp, entry, error) : 0;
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
        if (!entry->has_stamp)
            entry->stamp_ns = i * NS_PER_S / SCENE_FOLDER_HZ;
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

/* Both index files are an object with a member for each frame. */
static int read_index(struct scene_folder *scene, const char *name,
                      int (*parse)(struct scene_folder *, const cJSON *, struct error *), struct error *error)
{
    char *path = folder_find(scene->path, name), *text = NULL;
    if (!path)
        return FAIL(error, ENOENT, "%s has no %s", scene->path, name);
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
    return path_has_suffix(name, ".png") || path_has_suffix(name, ".jpg") || path_has_suffix(name, ".jpeg");
}

/* Returns how many images the subfolder holds. Of two for one frame, PNG sorts last and wins. */
static int find_images(struct scene_folder *scene, bool colour, struct error *error)
{
    char *folder = folder_find(scene->path, colour ? "rgb" : "depth");
    struct folder_listing listing = {0};
    int status = folder ? folder_list(folder, "", &listing, error) : 0, found = 0;
    for (int i = 0; i < listing.count; i++) {
        int64_t number = is_image_name(listing.names[i]) ? parse_frame_number(listing.names[i], '.') : -1;
        struct scene_entry *entry = find_entry(scene, number);
        found += number >= 0;
        if (entry) {
            char **path = colour ? &entry->colour_path : &entry->depth_path;
            free(*path);
            *path = memory_format("%s/%s", folder, listing.names[i]);
        }
    }
    folder_listing_clear(&listing);
    free(folder);
    return status < 0 ? status : found;
}

static int match_images(struct scene_folder *scene, struct error *error)
{
    int depth_count = find_images(scene, false, error);
    int colour_count = depth_count < 0 ? depth_count : find_images(scene, true, error);
    if (colour_count < 0)
        return colour_count;
    for (const struct scene_entry *entry = scene->entries; entry < scene->entries + scene->count; entry++) {
        if (!entry->depth_path)
            return FAIL(error, ENOENT,
                        "%s/depth/%06" PRId64 ".png is missing, though scene_camera.json lists it",
                        scene->path, entry->number);
        if (!entry->colour_path && colour_count > 0 && !entry->lacks_colour)
            return FAIL(error, ENOENT,
                        "%s/rgb/%06" PRId64 ".png or .jpg is missing, though other frames have colour",
                        scene->path, entry->number);
    }
    if (depth_count > scene->count)
        log_line(LOG_WARNING, "%s: skipping %d depth images that scene_camera.json does not list",
                 scene->path, depth_count - scene->count);
    return 0;
}

int scene_folder_open(const char *path, const struct camera *intrinsics, struct scene_folder **scene,
                      struct error *error)
{
    struct scene_folder *opened = NEW(struct scene_folder, 1);
    opened->path = memory_format("%s", path);
    int status = read_index(opened, "scene_camera.json", parse_cameras, error);
    if (status == 0)
        status = match_images(opened, error);
    if (status < 0) {
        scene_folder_close(opened);
        return status;
    }
    for (int i = 0; i < opened->count; i++)
        opened->entries[i].intrinsics = camera_overridden(opened->entries[i].intrinsics, intrinsics);
    *scene = opened;
    return 0;
}

void scene_folder_close(struct scene_folder *scene)
{
    if (!scene)
        return;
    for (int i = 0; i < scene->count; i++) {
        free(scene->entries[i].depth_path);
        free(scene->entries[i].colour_path);
        free(scene->entries[i].object_ids);
    }
    free(scene->entries);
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
    int status =
        frame_from_depth_file(entry->depth_path, entry->intrinsics, entry->mm_per_unit, pool, frame, error);
    if (status < 0)
        return status;
    (*frame)->number = entry->number;
    (*frame)->stamp_ns = entry->stamp_ns;
    (*frame)->has_pose = entry->has_pose;
    (*frame)->camera_to_world = entry->camera_to_world;
    if (entry->has_up)
        frame_set_up(*frame, entry->up);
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
    int status = scene->has_objects ? 0 : read_index(scene, "scene_gt.json", parse_objects, error);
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
    char *path = memory_format("%s/mask_visib/%06" PRId64 "_%06d.png", scene->path, entry->number, place);
    int status =
        image_read_file(path, (struct image_shape){camera->width, camera->height, IMAGE_GREY8}, mask, error);
    free(path);
    for (size_t i = 0, count = status < 0 ? 0 : camera_pixels(camera); i < count; i++)
        mask[i] = mask[i] ? UINT8_MAX : 0;
    return status;
}

static int64_t listed_stamp_ns(const void *scene, int index)
{
    return ((const struct scene_folder *)scene)->entries[index].stamp_ns;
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
    int status = scene_folder_open(path, &options->intrinsics, &scene, error);
    if (status < 0)
        return status;
    for (int i = 0; i < scene->count && !reader_wants_colour(options); i++) {
        free(scene->entries[i].colour_path);
        scene->entries[i].colour_path = NULL;
    }
    *reader = listed_reader_create(&(struct frame_list){"scene folder", scene, scene->count, listed_stamp_ns,
                                                        read_listed, close_listed});
    return 0;
}
