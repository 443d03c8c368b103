#include "lab/eval/sightings.h"

#include <ctype.h>
#include <errno.h>
#include <float.h>
#include <math.h>

#include "base/files.h"
#include "protocol/json.h"
#include "protocol/label.h"

#define LARGEST_COORDINATE 1e9

static bool get_box2d(const cJSON *box, double values[4], struct error *error)
{
    static const char *const keys[] = {"x", "y", "width", "height"};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (json_get_number(box, keys[i], i < 2 ? -LARGEST_COORDINATE : 0, LARGEST_COORDINATE, &values[i],
                            error))
            return false;
    return true;
}

/* People round quaternions, so each is scaled to length 1. */
static bool get_orientation(const cJSON *parent, double quaternion[4], struct error *error)
{
    if (json_get_numbers(parent, "orientation", quaternion, 4, error))
        return false;
    double length = hypot(hypot(quaternion[0], quaternion[1]), hypot(quaternion[2], quaternion[3]));
    if (!isnormal(length)) {
        error_write(error, "\"orientation\" is no rotation");
        return false;
    }
    for (int i = 0; i < 4; i++)
        quaternion[i] /= length;
    return true;
}

static bool get_place(const cJSON *item, struct sighting *sighting, struct error *error)
{
    const cJSON *flat = json_member(item, "box2d"), *solid = json_member(item, "box3d"),
                *pose = json_member(item, "pose"), *spot = json_member(item, "spot");
    sighting->has_box2d = flat;
    sighting->has_box3d = solid;
    sighting->has_pose = pose;
    sighting->has_spot = spot;
    if (!flat && !solid && !pose && !spot) {
        error_write(error, "a detection has no box2d, box3d, pose or spot");
        return false;
    }
    return (!flat || get_box2d(flat, sighting->box2d, error)) &&
           (!solid || (!json_get_numbers(solid, "center", sighting->box3d.center, 3, error) &&
                       !json_get_numbers(solid, "size", sighting->box3d.size, 3, error) &&
                       get_orientation(solid, sighting->box3d.orientation, error))) &&
           (!pose || (!json_get_numbers(pose, "position", sighting->pose.position, 3, error) &&
                      get_orientation(pose, sighting->pose.orientation, error))) &&
           (!spot ||
            (!json_get_numbers(spot, "center", sighting->spot.center, 3, error) &&
             !json_get_number(spot, "radius", 0, LARGEST_COORDINATE, &sighting->spot.radius_m, error)));
}

static bool get_name(const cJSON *item, const char *key, char name[KINECTD_LABEL_BYTES], struct error *error)
{
    const char *text;
    return !json_get_string(item, key, &text, error) && !label_from_text(text, name, error);
}

static bool get_optional_id(const cJSON *item, const char *key, int64_t *id, struct error *error)
{
    return !json_member(item, key) || !json_get_int64(item, key, 0, JSON_MAX_INTEGER, id, error);
}

static bool get_sighting(const cJSON *item, struct sighting *sighting, struct error *error)
{
    if (json_member(item, "ignore") && json_get_bool(item, "ignore", &sighting->ignore, error))
        return false;
    bool needs_label = !sighting->ignore || json_member(item, "label");
    return (!needs_label || get_name(item, "label", sighting->label, error)) &&
           (!json_member(item, "only") || get_name(item, "only", sighting->only, error)) &&
           (!json_member(item, "score") ||
            !json_get_number(item, "score", -DBL_MAX, DBL_MAX, &sighting->score, error)) &&
           get_optional_id(item, "instance", &sighting->instance, error) &&
           get_optional_id(item, "track", &sighting->track, error) && get_place(item, sighting, error);
}

static int add_message(struct sightings *sightings, const cJSON *root, struct error *error)
{
    const cJSON *list;
    int64_t frame;
    int status = json_get_int64(root, "frame", 0, JSON_MAX_INTEGER, &frame, error);
    if (status < 0 || (status = json_get_array(root, "detections", &list, error)) < 0)
        return status;
    *BUFFER_APPEND(&sightings->frames, int64_t) = frame;
    for (const cJSON *item = list->child; item; item = item->next) {
        struct sighting sighting = {.frame = frame,
                                    .instance = SIGHTING_NO_INSTANCE,
                                    .order = BUFFER_COUNT(&sightings->items, struct sighting)};
        if (!get_sighting(item, &sighting, error))
            return -EINVAL;
        *BUFFER_APPEND(&sightings->items, struct sighting) = sighting;
    }
    return 0;
}

int sightings_add(struct sightings *sightings, struct span json, struct error *error)
{
    cJSON *root = NULL;
    int status = json_parse(json.bytes, json.size, &root, error);
    const char *detector = cJSON_GetStringValue(json_member(root, "detector"));
    bool is_memory = detector && strcmp(detector, "world") == 0;
    if (status == 0 && !is_memory && (json_member(root, "detections") || json_member(root, "frame")))
        status = add_message(sightings, root, error);
    cJSON_Delete(root);
    return status;
}

int sightings_read(struct sightings *sightings, const char *path, struct error *error)
{
    char *text = NULL;
    size_t size = 0;
    int status = file_read(path, (size_t)SIGHTINGS_MAX_FILE_MB << 20, &text, &size, error);
    for (size_t start = 0, end, line = 1; status == 0 && start < size; start = end + 1, line++) {
        bool is_blank = true;
        for (end = start; end < size && text[end] != '\n' && (text[end] != '\r' || text[end + 1] == '\n');
             end++)
            is_blank &= isspace((unsigned char)text[end]) != 0;
        if (!is_blank && (status = sightings_add(
                              sightings, (struct span){(uint8_t *)text + start, end - start}, error)) < 0)
            error_prefix(error, "%s, line %zu", path, line);
    }
    free(text);
    return status;
}

static int compare_frames(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) - (*(const int64_t *)a < *(const int64_t *)b);
}

static int compare_sightings(const void *first, const void *second)
{
    const struct sighting *a = first, *b = second;
    if (a->frame != b->frame)
        return compare_frames(&a->frame, &b->frame);
    if (a->score != b->score)
        return a->score > b->score ? -1 : 1;
    return (a->order > b->order) - (a->order < b->order);
}

void sightings_sort(struct sightings *sightings)
{
    int64_t *frames = BUFFER_ITEMS(&sightings->frames, int64_t);
    size_t count = BUFFER_COUNT(&sightings->frames, int64_t), kept = 0;
    if (count > 0)
        qsort(frames, count, sizeof *frames, compare_frames);
    for (size_t i = 0; i < count; i++)
        if (kept == 0 || frames[i] != frames[kept - 1])
            frames[kept++] = frames[i];
    sightings->frames.size = kept * sizeof *frames;
    if (sightings->items.size > 0)
        qsort(sightings->items.bytes, BUFFER_COUNT(&sightings->items, struct sighting),
              sizeof(struct sighting), compare_sightings);
}

bool sightings_cover(const struct sightings *sightings, int64_t frame)
{
    return sightings->frames.size > 0 &&
           bsearch(&frame, sightings->frames.bytes, BUFFER_COUNT(&sightings->frames, int64_t), sizeof frame,
                   compare_frames);
}

struct sighting_run sightings_in(const struct sightings *sightings, int64_t frame)
{
    const struct sighting *items = BUFFER_ITEMS(&sightings->items, struct sighting);
    size_t total = BUFFER_COUNT(&sightings->items, struct sighting), low = 0, high = total;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (items[middle].frame < frame)
            low = middle + 1;
        else
            high = middle;
    }
    while (high < total && items[high].frame == frame)
        high++;
    return (struct sighting_run){high > low ? items + low : NULL, high - low};
}

void sightings_clear(struct sightings *sightings)
{
    free(sightings->items.bytes);
    free(sightings->frames.bytes);
    *sightings = (struct sightings){0};
}
