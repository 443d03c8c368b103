#include "formats/folders/scene_writer.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/memory.h"
#include "base/workers.h"
#include "formats/folders/scene_camera.h"
#include "protocol/image_codec.h"
#include "protocol/json.h"

#define INDEX_ENDING "\n}\n"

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
    off_t index_bytes; /* before its ending */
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

/* The entry takes the place of the index's ending in one write, so the folder can be read whenever the
 * program is killed. */
static int extend_index(struct scene_writer *writer, const char *path, const char *line, struct error *error)
{
    size_t length = strlen(line);
    int descriptor = open(path, O_WRONLY | O_CLOEXEC);
    errno = descriptor < 0 ? errno : ENOSPC; /* which is why a write falls short */
    int status = pwrite(descriptor, line, length, writer->index_bytes) == (ssize_t)length
                     ? 0
                     : FAIL(error, EIO, "cannot write %s: %s", path, strerror(errno));
    if (status < 0 && (pwrite(descriptor, INDEX_ENDING, strlen(INDEX_ENDING), writer->index_bytes) < 0 ||
                       ftruncate(descriptor, writer->index_bytes + (off_t)strlen(INDEX_ENDING)) < 0))
        error_write(error, "%s; it may be damaged", error->text);
    if (descriptor >= 0)
        close(descriptor);
    return status;
}

static int add_to_index(struct scene_writer *writer, const struct pending_frame *pending, struct error *error)
{
    char *json = json_finish(scene_camera_describe(pending->frame));
    char *line = memory_format("%s\n \"%" PRId64 "\": %s" INDEX_ENDING, writer->index_bytes ? "," : "{",
                               pending->number, json);
    char *path = memory_format("%s/scene_camera.json", writer->path);
    int status = writer->index_bytes ? extend_index(writer, path, line, error)
                                     : file_write_atomic(path, line, strlen(line), FILE_KEEP_EXISTING, error);
    if (status == 0)
        writer->index_bytes += (off_t)(strlen(line) - strlen(INDEX_ENDING));
    free(path);
    free(line);
    free(json);
    return status;
}

static int write_pending(struct scene_writer *writer, struct error *error)
{
    workers_run(writer->workers, writer->pending_count, write_images, writer);
    int status = 0;
    for (int i = 0; i < writer->pending_count; i++) {
        struct pending_frame *pending = &writer->pending[i];
        if (pending->status == 0)
            pending->status = add_to_index(writer, pending, &pending->error);
        if (pending->status < 0 && status == 0)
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
    bool is_first = writer->index_bytes == 0; /* the folder cannot be read before it has a frame */
    return is_first || writer->pending_count == workers_count(writer->workers) ? write_pending(writer, error)
                                                                               : 0;
}

int scene_writer_finish(struct scene_writer *writer, struct error *error)
{
    int status = write_pending(writer, error);
    workers_destroy(writer->workers);
    free(writer->pending);
    free(writer->path);
    free(writer);
    return status;
}
