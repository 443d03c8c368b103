#include "lab/train/data/background.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "base/files.h"
#include "base/memory.h"
#include "lab/progress.h"
#include "protocol/image_codec.h"
#include "protocol/json.h"

enum {
    LIVE_ROOMS = 100,
    LIVE_SPACING_FRAMES = 6,
    LONGEST_SILENCE_MS = 10000,
    LEAST_ROOMS = 2,
    LEAST_MEASURED_SHARE = 8, /* one pixel in this many */
    /* Neighbouring frames show the same room, so whole runs of them are held out. */
    HELD_OUT_ONE_IN = 8,
    RUNS = 80,
    MOST_NAMES_BYTES = 1 << 20,
};

struct labelling {
    const char *folder;
    bool is_used;
    uint8_t class_ids[UINT8_MAX + 1];
};

static int read_names(const struct catalogue *catalogue, struct labelling *labelling, struct error *error)
{
    char *path = memory_format("%s/classes.json", labelling->folder), *text = NULL;
    cJSON *names = NULL;
    size_t size;
    int status = file_exists(path) ? file_read(path, MOST_NAMES_BYTES, &text, &size, error) : 0;
    if (text && (status = json_parse(text, size, &names, error)) < 0)
        error_prefix(error, "%s", path);
    for (const cJSON *name = names ? names->child : NULL; name && status == 0; name = name->next) {
        char *end = NULL;
        long value = name->string ? strtol(name->string, &end, 10) : -1;
        if (value < 0 || value > UINT8_MAX || *end || !cJSON_IsString(name)) {
            status =
                FAIL(error, EINVAL, "%s must give a name to pixel values, as in {\"1\": \"chair\"}", path);
            break;
        }
        labelling->class_ids[value] = catalogue_class_id(catalogue, name->valuestring);
        labelling->is_used |= labelling->class_ids[value] != NO_CLASS;
    }
    cJSON_Delete(names);
    free(text);
    free(path);
    return status;
}

static int label_pixels(const struct labelling *labelling, const struct frame *frame, int step,
                        struct room *room, struct error *error)
{
    char *path = memory_format("%s/classes/%06" PRId64 ".png", labelling->folder, frame->number),
         *bytes = NULL;
    struct image_shape shape = {frame->camera.width, frame->camera.height, IMAGE_GREY8};
    uint8_t *values = NEW(uint8_t, image_bytes(shape));
    size_t size;
    int status = file_read(path, IMAGE_MAX_FILE_BYTES, &bytes, &size, error);
    if (status == 0 && (status = image_decode(bytes, size, shape, values, error)) < 0)
        error_prefix(error, "%s", path);
    for (int y = 0, pixel = 0; y < room->camera.height; y++)
        for (int x = 0; x < room->camera.width; x++)
            room->class_ids[pixel++] =
                labelling->class_ids[values[(y * step + step / 2) * shape.width + x * step + step / 2]];
    free(values);
    free(bytes);
    free(path);
    return status;
}

/* Passes over a frame that has little depth or no up. */
static int add_room(struct background *background, const struct labelling *labelling,
                    const struct frame *frame, struct error *error)
{
    size_t measured = 0, pixels = camera_pixels(&frame->camera);
    for (size_t pixel = 0; pixel < pixels; pixel++)
        measured += frame->depth_mm[pixel] != NO_DEPTH;
    struct ground ground = ground_find(frame, cpu_best_level());
    if (!ground.has_up || measured * LEAST_MEASURED_SHARE < pixels)
        return 0;
    struct room *room = background->rooms[background->count++] = NEW(struct room, 1);
    struct thin_depth thin = {.depth_mm = room->depth_mm};
    int step = thinning_step(&frame->camera, CELLS_FOCAL_PX, CELLS_MOST_PIXELS);
    thinning_apply(frame, step, cpu_best_level(), &thin);
    room->camera = thin.camera;
    room->frame = room_frame_on(&ground);
    return labelling->is_used ? label_pixels(labelling, frame, step, room, error) : 0;
}

static int next_frame(struct source *source, struct frame **frame, struct error *error)
{
    for (int waited_ms = 0; waited_ms < LONGEST_SILENCE_MS; waited_ms += SOURCE_WAIT_MS) {
        int status = source->functions->next(source, frame, error);
        if (status != -EAGAIN)
            return status;
    }
    struct source_status state;
    source->functions->describe(source, &state);
    return FAIL(error, ETIMEDOUT, "the background gives no frames: %.600s",
                *state.reason ? state.reason : state.state);
}

static int read_rooms(struct source *source, const struct labelling *labelling, struct background *background,
                      struct error *error)
{
    struct source_status state;
    source->functions->describe(source, &state);
    int64_t total = state.frame_count > 0 ? state.frame_count : LIVE_ROOMS * LIVE_SPACING_FRAMES;
    int64_t spacing = state.frame_count > 0 ? (total - 1) / BACKGROUND_MOST_ROOMS + 1 : LIVE_SPACING_FRAMES;
    struct progress progress = progress_start("Reading the background", total);
    int status = 0;
    for (int64_t index = 0; index < total && status == 0; index++) {
        struct frame *frame = NULL;
        status = next_frame(source, &frame, error);
        if (status == 0 && index % spacing == 0)
            status = add_room(background, labelling, frame, error);
        frame_release(&frame);
        progress_update(&progress, index + 1);
    }
    progress_clear(&progress);
    return status == -ENODATA ? 0 : status;
}

static void hold_out(struct background *background)
{
    struct room *held[BACKGROUND_MOST_ROOMS];
    int held_count = 0, run = background->count / RUNS + 1;
    for (int i = 0; i < background->count; i++)
        if (i / run % HELD_OUT_ONE_IN == 1)
            held[held_count++] = background->rooms[i];
        else
            background->rooms[background->training_count++] = background->rooms[i];
    for (int i = 0; i < held_count; i++)
        background->rooms[background->training_count + i] = held[i];
}

int background_read(const char *source_name, const struct source_options *options,
                    const struct catalogue *catalogue, struct background **background, struct error *error)
{
    struct labelling labelling = {.folder = source_name};
    struct source *source;
    int status = read_names(catalogue, &labelling, error);
    if (status < 0 || (status = source_open(source_name, options, &source, error)) < 0)
        return status;
    struct background *read = NEW(struct background, 1);
    read->is_labelled = labelling.is_used;
    status = read_rooms(source, &labelling, read, error);
    source_close(source);
    if (status == 0 && read->count < LEAST_ROOMS)
        status =
            FAIL(error, EINVAL,
                 "%s: the background needs %d frames of a room, with depth and a way to tell up, and has %d",
                 source_name, LEAST_ROOMS, read->count);
    if (status < 0) {
        background_destroy(read);
        return status;
    }
    hold_out(read);
    *background = read;
    return 0;
}

void background_destroy(struct background *background)
{
    for (int i = 0; background && i < background->count; i++)
        free(background->rooms[i]);
    free(background);
}
