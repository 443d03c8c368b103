#include "service/recorder/recording_ring.h"

#include <errno.h>
#include <stdatomic.h>

#include "base/clock.h"
#include "base/log.h"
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

    /* The saver owns the rest until it is joined. */
    atomic_bool saving;
    bool has_saver;
    pthread_t saver;
    struct recording_writer *writer;
    struct byte_buffer held;
    int status;
    struct error error;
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

static void join_saver(struct recording_ring *ring)
{
    if (ring->has_saver)
        pthread_join(ring->saver, NULL);
    ring->has_saver = false;
}

void recording_ring_destroy(struct recording_ring *ring)
{
    if (!ring)
        return;
    join_saver(ring);
    while (ring->oldest)
        drop_oldest(ring);
    pthread_mutex_destroy(&ring->lock);
    free(ring->held.bytes);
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

static void *save_held(void *context)
{
    struct recording_ring *ring = context;
    struct kept_chunk **held = BUFFER_ITEMS(&ring->held, struct kept_chunk *);
    for (size_t i = 0; i < BUFFER_COUNT(&ring->held, void *); i++) {
        if (ring->status == 0)
            ring->status = recording_writer_add(ring->writer, &held[i]->chunk, &ring->error);
        release_chunk(held[i]);
    }
    ring->status = recording_writer_finish(ring->writer, ring->status, &ring->error);
    if (ring->status < 0)
        log_line(LOG_ERR, "the save is incomplete: %s", ring->error.text);
    ring->saving = false;
    return NULL;
}

static void hold_all(struct recording_ring *ring)
{
    ring->held.size = 0;
    pthread_mutex_lock(&ring->lock);
    for (struct kept_chunk *kept = ring->oldest; kept; kept = kept->next) {
        kept->holders++;
        *(struct kept_chunk **)BUFFER_APPEND(&ring->held, void *) = kept;
    }
    pthread_mutex_unlock(&ring->lock);
}

static bool is_empty(struct recording_ring *ring)
{
    pthread_mutex_lock(&ring->lock);
    bool empty = !ring->oldest;
    pthread_mutex_unlock(&ring->lock);
    return empty;
}

int recording_ring_save(struct recording_ring *ring, const char *path,
                        const struct recording_options *options, struct span origin, int64_t patience_ns,
                        struct error *error)
{
    if (ring->saving)
        return FAIL(error, EBUSY, "the previous save is still being written");
    if (is_empty(ring))
        return FAIL(error, ENODATA, "there is nothing to save: no frame has arrived yet");
    join_saver(ring);
    int status = recording_writer_create(path, options, origin, &ring->writer, error);
    if (status < 0)
        return status;
    hold_all(ring);
    ring->status = 0;
    ring->saving = true;
    ring->saver = thread_start("saver", save_held, ring);
    struct timespec deadline = clock_timespec(clock_wall_ns() + patience_ns);
    ring->has_saver = pthread_timedjoin_np(ring->saver, NULL, &deadline) != 0;
    return ring->has_saver || ring->status == 0
               ? 0
               : FAIL(error, -ring->status, "the save is incomplete: %s", ring->error.text);
}

bool recording_ring_is_saving(struct recording_ring *ring)
{
    return ring->saving;
}
