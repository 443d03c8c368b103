#include "lab/train/network/checkpoint.h"

#include <zlib.h>

#include "base/files.h"
#include "base/log.h"
#include "formats/bytes.h"

static size_t weights_size(void)
{
    return network_offset(NETWORK_LAYERS) * sizeof(float);
}

/* Only labelled rooms have boxes to keep, so training on a live background can resume with new frames. */
static int boxed_rooms(const struct training_run *run)
{
    return run->background->is_labelled ? run->background->count : 0;
}

uint32_t checkpoint_key(const struct training_run *run, const float *weights)
{
    const int settings[] = {run->seed, run->views, boxed_rooms(run)};
    uint32_t key = crc32_z(0, (const Bytef *)KINECTD_VERSION, sizeof KINECTD_VERSION);
    key = crc32_z(key, (const Bytef *)settings, sizeof settings);
    key = crc32_z(key, (const Bytef *)weights, weights_size());
    for (int index = 0; index < run->catalogue->class_count; index++) {
        const struct catalogue_class *class = &run->catalogue->classes[index];
        for (const struct mesh *mesh = class->meshes; mesh < class->meshes + class->mesh_count; mesh++)
            key = crc32_z(key, (const Bytef *)mesh->vertices, mesh->vertex_count * sizeof *mesh->vertices);
    }
    return key;
}

int checkpoint_save(const struct training_run *run, uint32_t key, int steps_done, const struct muon *muon,
                    struct error *error)
{
    struct byte_buffer buffer = {0};
    put_u32(&buffer, steps_done);
    buffer_put(&buffer, muon->weights, weights_size());
    buffer_put(&buffer, muon->momentum, weights_size());
    for (int i = 0; i < boxed_rooms(run); i++)
        buffer_put(&buffer, &run->background->rooms[i]->instances, sizeof(struct instances));
    put_u32(&buffer, crc32_z(key, buffer.bytes, buffer.size));
    int status =
        file_write_atomic(run->checkpoint_path, buffer.bytes, buffer.size, FILE_REPLACE_EXISTING, error);
    free(buffer.bytes);
    return status;
}

int checkpoint_load(const struct training_run *run, uint32_t key, struct muon *muon)
{
    if (!file_exists(run->checkpoint_path))
        return 0;
    size_t body_size = sizeof(uint32_t) + 2 * weights_size() + boxed_rooms(run) * sizeof(struct instances),
           size = 0;
    char *bytes = NULL;
    struct error error;
    if (file_read(run->checkpoint_path, body_size + sizeof key, &bytes, &size, &error) < 0)
        size = 0;
    struct byte_cursor file = {.left = {(const uint8_t *)bytes, size}},
                       body = {.left = take_span(&file, body_size)};
    int steps_done = 0;
    if (take_u32(&file) == crc32_z(key, body.left.bytes, body.left.size) && !file.overrun) {
        steps_done = (int)take_u32(&body);
        memcpy(muon->weights, take_span(&body, weights_size()).bytes, weights_size());
        memcpy(muon->momentum, take_span(&body, weights_size()).bytes, weights_size());
        for (int i = 0; i < boxed_rooms(run); i++)
            memcpy(&run->background->rooms[i]->instances, take_span(&body, sizeof(struct instances)).bytes,
                   sizeof(struct instances));
    } else {
        log_line(LOG_WARNING, "%s is damaged, or from other meshes or settings; starting afresh",
                 run->checkpoint_path);
    }
    free(bytes);
    return steps_done;
}
