#include "formats/mcap/packer.h"

#include <libdeflate.h>
#include <zstd.h>

enum { ZSTD_FAST_LEVEL = 1 };

struct packed_message {
    int channel;
    int64_t log_ns;
    uint64_t offset;
};

struct mcap_packer {
    ZSTD_CCtx *zstd;
    struct byte_buffer records, messages, chunk;
    int64_t start_ns, end_ns;
};

struct mcap_packer *mcap_packer_create(void)
{
    struct mcap_packer *packer = NEW(struct mcap_packer, 1);
    packer->zstd = ZSTD_createCCtx();
    return packer;
}

void mcap_packer_destroy(struct mcap_packer *packer)
{
    if (!packer)
        return;
    ZSTD_freeCCtx(packer->zstd);
    free(packer->records.bytes);
    free(packer->messages.bytes);
    free(packer->chunk.bytes);
    free(packer);
}

static void end_last_message(struct mcap_packer *packer)
{
    size_t count = BUFFER_COUNT(&packer->messages, struct packed_message);
    if (count > 0)
        mcap_end_record(&packer->records,
                        BUFFER_ITEMS(&packer->messages, struct packed_message)[count - 1].offset +
                            MCAP_HEAD_BYTES);
}

struct byte_buffer *mcap_packer_add(struct mcap_packer *packer, const struct mcap_message *message)
{
    struct byte_buffer *records = &packer->records;
    if (records->size == 0 || message->log_ns < packer->start_ns)
        packer->start_ns = message->log_ns;
    if (records->size == 0 || message->log_ns > packer->end_ns)
        packer->end_ns = message->log_ns;
    end_last_message(packer);
    *BUFFER_APPEND(&packer->messages, struct packed_message) =
        (struct packed_message){message->channel, message->log_ns, records->size};
    mcap_begin_record(records, MCAP_MESSAGE);
    put_u16(records, message->channel + 1);
    put_u32(records, message->sequence);
    put_u64(records, message->log_ns);
    put_u64(records, message->publish_ns);
    buffer_put(records, message->data.bytes, message->data.size);
    return records;
}

size_t mcap_packer_bytes(const struct mcap_packer *packer)
{
    return packer->records.size;
}

static void put_chunk(struct mcap_packer *packer)
{
    struct byte_buffer *chunk = &packer->chunk;
    struct span raw = buffer_span(&packer->records);
    size_t content = mcap_begin_record(chunk, MCAP_CHUNK);
    put_u64(chunk, packer->start_ns);
    put_u64(chunk, packer->end_ns);
    put_u64(chunk, raw.size);
    put_u32(chunk, libdeflate_crc32(0, raw.bytes, raw.size));
    mcap_put_text(chunk, "zstd");
    put_u64(chunk, 0);
    size_t stored_start = chunk->size, room = ZSTD_compressBound(raw.size);
    size_t stored = ZSTD_compressCCtx(packer->zstd, buffer_extend(chunk, room), room, raw.bytes, raw.size,
                                      ZSTD_FAST_LEVEL);
    if (ZSTD_isError(stored))
        abort(); /* there is room for any result, so memory ran out */
    chunk->size = stored_start + stored;
    mcap_end_record(chunk, stored_start);
    mcap_end_record(chunk, content);
}

static int compare_by_channel(const void *a, const void *b)
{
    const struct packed_message *first = a, *second = b;
    if (first->channel != second->channel)
        return first->channel - second->channel;
    return (first->offset > second->offset) - (first->offset < second->offset);
}

static void put_indexes(struct mcap_packer *packer)
{
    struct packed_message *messages = BUFFER_ITEMS(&packer->messages, struct packed_message);
    size_t count = BUFFER_COUNT(&packer->messages, struct packed_message);
    qsort(messages, count, sizeof *messages, compare_by_channel);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && messages[end].channel == messages[first].channel)
            end++;
        size_t content = mcap_begin_record(&packer->chunk, MCAP_MESSAGE_INDEX);
        put_u16(&packer->chunk, messages[first].channel + 1);
        put_u32(&packer->chunk, (end - first) * MCAP_INDEX_ENTRY_BYTES);
        for (size_t i = first; i < end; i++) {
            put_u64(&packer->chunk, messages[i].log_ns);
            put_u64(&packer->chunk, messages[i].offset);
        }
        mcap_end_record(&packer->chunk, content);
    }
}

struct span mcap_packer_seal(struct mcap_packer *packer)
{
    end_last_message(packer);
    packer->chunk.size = 0;
    put_chunk(packer);
    put_indexes(packer);
    packer->records.size = packer->messages.size = 0;
    return buffer_span(&packer->chunk);
}
