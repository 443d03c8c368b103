#include "formats/folders/scene_writer.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/memory.h"
#include "base/workers.h"
#include "formats/bytes.h"
#include "protocol/image_codec.h"
#include "protocol/json.h"

/* Compressing PNG is the slow part, so frames gather until every thread has one. */
struct scene_writer {
    char *path;
    struct workers *workers;
    struct pending_frame {
        struct frame *frame;
        int64_t number;
        int status;
        struct error error;
    } * pending;
    int pending_count;
    int64_t free_number;
    struct byte_buffer index;
};

int scene_writer_create(const char *path, int threads, struct scene_writer **writer, struct error *error)
{
    struct folder_listing listing = {0};
    int status = file_exists(path) && !folder_exists(path) ? FAIL(error, EEXIST, "%s already exists", path)
                                                           : folder_make(path, error);
    if (status == 0)
        status = folder_list(path, "", &listing, error);
    if (status == 0 && listing.count > 0)
        status = FAIL(error, EEXIST, "%s already exists and is not empty", path);
    folder_listing_clear(&listing);
    if (status < 0)
        return status;
    *writer = NEW(struct scene_writer, 1);
    (*writer)->path = memory_format("%s", path);
    (*writer)->workers = workers_create(threads);
    (*writer)->pending = NEW(struct pending_frame, threads);
    return 0;
}

static int write_new_file(const char *path, struct image_file image, struct error *error)
{
    FILE *file = fopen(path, "wbxe");
    bool written = file && fwrite(image.bytes, image.size, 1, file) == 1;
    if (file && fclose(file) == 0 && written)
        return 0;
    int status = FAIL(error, EIO, "cannot write %s: %s", path, strerror(errno));
    if (file)
        unlink(path);
    return status;
}

static int write_image(const struct scene_writer *writer, struct pending_frame *pending,
                       enum image_format format)
{
    const struct frame *frame = pending->frame;
    char *folder = memory_format("%s/%s", writer->path, format == IMAGE_RGB8 ? "rgb" : "depth");
    char *path = memory_format("%s/%06" PRId64 ".png", folder, pending->number);
    const void *pixels = format == IMAGE_RGB8 ? (const void *)frame->rgb : frame->depth_mm;
    struct image_file image;
    int status = image_encode_png((struct image_shape){frame->camera.width, frame->camera.height, format},
                                  pixels, &image, &pending->error);
    if (status == 0)
        status = folder_make(folder, &pending->error);
    if (status == 0)
        status = write_new_file(path, image, &pending->error);
    free(image.bytes);
    free(path);
    free(folder);
    return status;
}

static void write_images(void *context, int task, int worker __attribute__((unused)))
{
    const struct scene_writer *writer = context;
    struct pending_frame *pending = &writer->pending[task];
    pending->status = write_image(writer, pending, IMAGE_GREY16);
    if (pending->status == 0 && pending->frame->has_colour)
        pending->status = write_image(writer, pending, IMAGE_RGB8);
}

/* Only up is known, so the world's heading is the one that needs the shortest turn. */
static cJSON *describe_up(struct vec3 up)
{
    struct mat3 turn = mat3_rotation_between(vec3(0, 0, 1), up);
    double rotation[9] = {turn.row[0].x, turn.row[0].y, up.x,          turn.row[1].x, turn.row[1].y,
                          up.y,          turn.row[2].x, turn.row[2].y, up.z};
    return cJSON_CreateDoubleArray(rotation, COUNT_OF(rotation));
}

static void add_to_index(struct byte_buffer *index, const struct frame *frame, int64_t number)
{
    const struct camera *camera = &frame->camera;
    double k[9] = {camera->fx, 0, camera->cx, 0, camera->fy, camera->cy, 0, 0, 1};
    cJSON *entry = cJSON_CreateObject();
    cJSON_AddItemToObject(entry, "cam_K", cJSON_CreateDoubleArray(k, COUNT_OF(k)));
    json_add_integer(entry, "depth_scale", 1);
    if (frame->has_up)
        cJSON_AddItemToObject(entry, "cam_R_w2c", describe_up(frame->up));
    cJSON *stamp = cJSON_AddObjectToObject(entry, "stamp");
    json_add_integer(stamp, "sec", frame->stamp_ns / NS_PER_S);
    json_add_integer(stamp, "nanosec", frame->stamp_ns % NS_PER_S);
    if (!frame->has_colour)
        cJSON_AddFalseToObject(entry, "has_colour");
    char *json = json_finish(entry);
    char *line = memory_format("%s\n \"%" PRId64 "\": %s", index->size ? "," : "{", number, json);
    buffer_put(index, line, strlen(line));
    free(line);
    free(json);
}

static int write_pending(struct scene_writer *writer, struct error *error)
{
    workers_run(writer->workers, writer->pending_count, write_images, writer);
    int status = 0;
    for (int i = 0; i < writer->pending_count; i++) {
        struct pending_frame *pending = &writer->pending[i];
        if (pending->status == 0)
            add_to_index(&writer->index, pending->frame, pending->number);
        else if (status == 0)
            status = FAIL(error, -pending->status, "%s", pending->error.text);
        frame_release(&pending->frame);
    }
    writer->pending_count = 0;
    return status;
}

int scene_writer_add(struct scene_writer *writer, struct frame *frame, int64_t *file_number,
                     struct error *error)
{
    *file_number = frame->number > writer->free_number ? frame->number : writer->free_number;
    writer->free_number = *file_number + 1;
    writer->pending[writer->pending_count++] =
        (struct pending_frame){.frame = frame_hold(frame), .number = *file_number};
    return writer->pending_count == workers_count(writer->workers) ? write_pending(writer, error) : 0;
}

int scene_writer_finish(struct scene_writer *writer, struct error *error)
{
    int status = write_pending(writer, error);
    if (writer->index.size > 0) {
        buffer_put(&writer->index, "\n}\n", strlen("\n}\n"));
        char *path = memory_format("%s/scene_camera.json", writer->path);
        int indexed =
            file_write_atomic(path, writer->index.bytes, writer->index.size, FILE_KEEP_EXISTING, error);
        status = indexed < 0 ? indexed : status;
        free(path);
    }
    workers_destroy(writer->workers);
    free(writer->index.bytes);
    free(writer->pending);
    free(writer->path);
    free(writer);
    return status;
}
