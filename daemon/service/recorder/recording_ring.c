#include "service/recorder/recording_ring.h"

#include <errno.h>
#include <stdatomic.h>

#include "base/files.h"
#include "base/thread.h"

struct kept_chunk {
    struct recording_chunk chunk;
    atomic_int holders;
    struct kept_chunk *next;
    uint8_t bytes[];
};

struct recording_ring {
    int64_t reach_ns;
    size_t most_bytes;

    pthread_mutex_t lock;
    struct kept_chunk *oldest, *newest;
    size_t bytes;

    atomic_bool saving;
};

struct recording_save {
    struct recording_ring *ring;
    char *path;
    struct recording_options options;
    struct byte_buffer origin, held; /* the second has pointers to kept chunks */
};

struct recording_ring *recording_ring_create(int64_t reach_ns, size_t most_bytes)
{
    struct recording_ring *ring = NEW(struct recording_ring, 1);
    ring->reach_ns = reach_ns;
    ring->most_bytes = most_bytes;
    pthread_mutex_init(&ring->lock, NULL);
    return ring;
}

static void release_chunk(struct kept_chunk *kept)
{
    if (atomic_fetch_sub(&kept->holders, 1) == 1)
        free(kept);
}

static void drop_oldest(struct recording_ring *ring)
{
    struct kept_chunk *oldest = ring->oldest;
    ring->oldest = oldest->next;
    ring->bytes -= oldest->chunk.bytes.size;
    release_chunk(oldest);
}

void recording_ring_destroy(struct recording_ring *ring)
{
    if (!ring)
        return;
    while (ring->oldest)
        drop_oldest(ring);
    pthread_mutex_destroy(&ring->lock);
    free(ring);
}

void recording_ring_add(struct recording_ring *ring, const struct recording_chunk *chunk)
{
    struct kept_chunk *kept = memory_resize(NULL, sizeof *kept + chunk->bytes.size, 1);
    *kept = (struct kept_chunk){.chunk = *chunk, .holders = 1};
    kept->chunk.bytes.bytes = memcpy(kept->bytes, chunk->bytes.bytes, chunk->bytes.size);
    pthread_mutex_lock(&ring->lock);
    *(ring->oldest ? &ring->newest->next : &ring->oldest) = kept;
    ring->newest = kept;
    ring->bytes += chunk->bytes.size;
    while (ring->oldest != kept &&
           (ring->bytes > ring->most_bytes || chunk->log_ns - ring->oldest->chunk.log_ns > ring->reach_ns))
        drop_oldest(ring);
    pthread_mutex_unlock(&ring->lock);
}

static struct byte_buffer hold_all(struct recording_ring *ring)
{
    struct byte_buffer held = {0};
    pthread_mutex_lock(&ring->lock);
    for (struct kept_chunk *kept = ring->oldest; kept; kept = kept->next) {
        kept->holders++;
        *(struct kept_chunk **)BUFFER_APPEND(&held, void *) = kept;
    }
    pthread_mutex_unlock(&ring->lock);
    return held;
}

static bool is_empty(struct recording_ring *ring)
{
    pthread_mutex_lock(&ring->lock);
    bool empty = !ring->oldest;
    pthread_mutex_unlock(&ring->lock);
    return empty;
}

int recording_ring_begin_save(struct recording_ring *ring, const char *path,
                              const struct recording_options *options, struct span origin,
                              struct recording_save **save, struct error *error)
{
    if (ring->saving)
        return FAIL(error, EBUSY, "the previous save is still being written");
    if (is_empty(ring))
        return FAIL(error, ENODATA, "there is nothing to save: no frame has arrived yet");
    if (file_exists(path))
        return FAIL(error, EEXIST, "%s already exists; choose another name", path);
    ring->saving = true;
    *save = NEW(struct recording_save, 1);
    **save = (struct recording_save){ring, memory_format("%s", path), *options, .held = hold_all(ring)};
    buffer_put(&(*save)->origin, origin.bytes, origin.size);
    return 0;
}

int recording_save_finish(struct recording_save *save, struct recording_totals *totals, struct error *error)
{
    struct recording_writer *writer = NULL;
    int status =
        recording_writer_create(save->path, &save->options, buffer_span(&save->origin), &writer, error);
    struct kept_chunk **held = BUFFER_ITEMS(&save->held, struct kept_chunk *);
    for (size_t i = 0; i < BUFFER_COUNT(&save->held, void *); i++) {
        if (status == 0)
            status = recording_writer_add(writer, &held[i]->chunk, error);
        release_chunk(held[i]);
    }
    *totals = writer ? recording_writer_totals(writer) : (struct recording_totals){0};
    if (writer && (status = recording_writer_finish(writer, status, error)) < 0)
        error_prefix(error, "the save is incomplete, with %ju frames", (uintmax_t)totals->frames);
    save->ring->saving = false;
    free(save->held.bytes);
    free(save->origin.bytes);
    free(save->path);
    free(save);
    return status;
}

bool recording_ring_is_saving(struct recording_ring *ring)
{
    return ring->saving;
}
