#include "lab/train/checkpoint.h"

#include <zlib.h>

#include "base/files.h"
#include "base/log.h"
#include "formats/bytes.h"

static size_t weights_size(void)
{
    return network_offset(NETWORK_LAYERS) * sizeof(float);
}

/* Only labelled rooms have boxes to keep, so training on a live background can resume with new frames. */
static int boxed_rooms(const struct course *course)
{
    return course->background->is_labelled ? course->background->count : 0;
}

uint32_t checkpoint_key(const struct course *course, const float *weights)
{
    const int settings[] = {course->seed, course->views, boxed_rooms(course)};
    uint32_t key = crc32_z(0, (const Bytef *)KINECTD_VERSION, sizeof KINECTD_VERSION);
    key = crc32_z(key, (const Bytef *)settings, sizeof settings);
    key = crc32_z(key, (const Bytef *)weights, weights_size());
    for (int index = 0; index < course->catalogue->class_count; index++) {
        const struct catalogue_class *class = &course->catalogue->classes[index];
        for (const struct mesh *mesh = class->meshes; mesh < class->meshes + class->mesh_count; mesh++)
            key = crc32_z(key, (const Bytef *)mesh->vertices, mesh->vertex_count * sizeof *mesh->vertices);
    }
    return key;
}

int checkpoint_save(const struct course *course, uint32_t key, int steps_done, const struct descent *descent,
                    struct error *error)
{
    struct byte_buffer buffer = {0};
    put_u32(&buffer, steps_done);
    buffer_put(&buffer, descent->weights, weights_size());
    buffer_put(&buffer, descent->momentum, weights_size());
    for (int i = 0; i < boxed_rooms(course); i++)
        buffer_put(&buffer, &course->background->rooms[i]->things, sizeof(struct things));
    put_u32(&buffer, crc32_z(key, buffer.bytes, buffer.size));
    int status =
        file_write_atomic(course->checkpoint_path, buffer.bytes, buffer.size, FILE_REPLACE_EXISTING, error);
    free(buffer.bytes);
    return status;
}

int checkpoint_load(const struct course *course, uint32_t key, struct descent *descent)
{
    if (!file_exists(course->checkpoint_path))
        return 0;
    size_t body_size = sizeof(uint32_t) + 2 * weights_size() + boxed_rooms(course) * sizeof(struct things),
           size = 0;
    char *bytes = NULL;
    struct error error;
    if (file_read(course->checkpoint_path, body_size + sizeof key, &bytes, &size, &error) < 0)
        size = 0;
    struct byte_cursor file = {.left = {(const uint8_t *)bytes, size}},
                       body = {.left = take_span(&file, body_size)};
    int steps_done = 0;
    if (take_u32(&file) == crc32_z(key, body.left.bytes, body.left.size) && !file.overrun) {
        steps_done = (int)take_u32(&body);
        memcpy(descent->weights, take_span(&body, weights_size()).bytes, weights_size());
        memcpy(descent->momentum, take_span(&body, weights_size()).bytes, weights_size());
        for (int i = 0; i < boxed_rooms(course); i++)
            memcpy(&course->background->rooms[i]->things, take_span(&body, sizeof(struct things)).bytes,
                   sizeof(struct things));
    } else {
        log_line(LOG_WARNING, "%s is damaged, or from other meshes or settings; starting afresh",
                 course->checkpoint_path);
    }
    free(bytes);
    return steps_done;
}
