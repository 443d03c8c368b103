#include "formats/bags/unpacker.h"

#include <bzlib.h>
#include <errno.h>
#include <fcntl.h>
#include <lz4frame.h>
#include <sys/statvfs.h>
#include <unistd.h>
#include <zstd.h>

#include "formats/mcap/records.h"

enum { STEP_BYTES = 1 << 18, RESERVED_DISK_BYTES = 100 << 20 };

_Static_assert(MCAP_MAX_RECORD_BYTES == 256 << 20, "UNPACK_PAST_THE_LIMIT names the limit");

struct unpacker {
    ZSTD_DCtx *zstd;
    LZ4F_dctx *lz4;
};

struct unpacker *unpacker_create(void)
{
    struct unpacker *unpacker = NEW(struct unpacker, 1);
    unpacker->zstd = ZSTD_createDCtx();
    if (!unpacker->zstd || LZ4F_isError(LZ4F_createDecompressionContext(&unpacker->lz4, LZ4F_VERSION)))
        abort(); /* out of memory */
    return unpacker;
}

void unpacker_destroy(struct unpacker *unpacker)
{
    ZSTD_freeDCtx(unpacker->zstd);
    LZ4F_freeDecompressionContext(unpacker->lz4);
    free(unpacker);
}

static bool unpack_lz4(LZ4F_dctx *lz4, struct byte_cursor stored, uint8_t *raw, size_t raw_bytes)
{
    LZ4F_resetDecompressionContext(lz4);
    while (stored.left.size > 0) {
        size_t made = raw_bytes, used = stored.left.size;
        if (LZ4F_isError(LZ4F_decompress(lz4, raw, &made, stored.left.bytes, &used, NULL)) ||
            made + used == 0)
            return false;
        take_span(&stored, used);
        raw += made;
        raw_bytes -= made;
    }
    return raw_bytes == 0;
}

static bool unpack_bz2(struct span stored, uint8_t *raw, size_t raw_bytes)
{
    unsigned made = raw_bytes;
    return BZ2_bzBuffToBuffDecompress((char *)raw, &made, (char *)stored.bytes, stored.size, 0, 0) == BZ_OK &&
           made == raw_bytes;
}

const char *unpack_chunk(struct unpacker *unpacker, struct span compression, struct span stored,
                         uint64_t raw_bytes, struct byte_buffer *raw)
{
    raw->size = 0;
    if (raw_bytes > MCAP_MAX_RECORD_BYTES)
        return UNPACK_PAST_THE_LIMIT;
    bool whole = true;
    if (compression.size == 0 || span_is(compression, "none"))
        buffer_put(raw, stored.bytes, stored.size);
    else if (span_is(compression, "zstd"))
        whole = ZSTD_decompressDCtx(unpacker->zstd, buffer_extend(raw, raw_bytes), raw_bytes, stored.bytes,
                                    stored.size) == raw_bytes;
    else if (span_is(compression, "lz4"))
        whole = unpack_lz4(unpacker->lz4, (struct byte_cursor){.left = stored}, buffer_extend(raw, raw_bytes),
                           raw_bytes);
    else if (span_is(compression, "bz2"))
        whole = unpack_bz2(stored, buffer_extend(raw, raw_bytes), raw_bytes);
    else
        return "a chunk's compression is none of zstd, lz4 and bz2";
    return whole ? NULL : "a chunk cannot be decompressed";
}

bool is_zstd(struct span start)
{
    return take_u32(&(struct byte_cursor){.left = start}) == ZSTD_MAGICNUMBER;
}

bool unpack_message(struct unpacker *unpacker, struct span stored, struct byte_buffer *raw)
{
    ZSTD_DCtx_reset(unpacker->zstd, ZSTD_reset_session_only);
    ZSTD_inBuffer in = {stored.bytes, stored.size, 0};
    unsigned long long declared = ZSTD_getFrameContentSize(stored.bytes, stored.size);
    size_t step = declared > 0 && declared <= MCAP_MAX_RECORD_BYTES ? declared : STEP_BYTES;
    for (raw->size = 0; raw->size < MCAP_MAX_RECORD_BYTES;) {
        ZSTD_outBuffer out = {buffer_extend(raw, step), step, 0};
        size_t wanted = ZSTD_decompressStream(unpacker->zstd, &out, &in);
        raw->size -= step - out.pos;
        if (wanted == 0 || ZSTD_isError(wanted) || out.pos < step)
            return wanted == 0;
    }
    return false;
}

/* Sets errno. The disk may be the one that a recording goes to, so it is never filled. */
static bool write_scratch(int descriptor, const uint8_t *bytes, size_t size)
{
    struct statvfs disk;
    if (fstatvfs(descriptor, &disk) == 0 && (uint64_t)disk.f_bavail * disk.f_frsize < RESERVED_DISK_BYTES) {
        errno = ENOSPC;
        return false;
    }
    for (ssize_t done; size > 0; bytes += done, size -= done)
        if ((done = TEMP_FAILURE_RETRY(write(descriptor, bytes, size))) < 0)
            return false;
    return true;
}

/* Sets errno. */
static bool copy_unpacked(int from, int to, bool *is_whole)
{
    struct unpacker *unpacker = unpacker_create();
    uint8_t *stored = NEW(uint8_t, STEP_BYTES), *raw = NEW(uint8_t, STEP_BYTES);
    size_t wanted = 1;
    bool copies = true;
    for (ssize_t got; copies && !ZSTD_isError(wanted) &&
                      (got = TEMP_FAILURE_RETRY(read(from, stored, STEP_BYTES))) != 0;) {
        ZSTD_inBuffer in = {stored, got, 0};
        copies = got > 0;
        for (bool is_full = false; copies && !ZSTD_isError(wanted) && (in.pos < in.size || is_full);) {
            ZSTD_outBuffer out = {raw, STEP_BYTES, 0};
            wanted = ZSTD_decompressStream(unpacker->zstd, &out, &in);
            is_full = out.pos == out.size && wanted != 0;
            copies = write_scratch(to, raw, out.pos);
        }
    }
    *is_whole = wanted == 0;
    free(raw);
    free(stored);
    unpacker_destroy(unpacker);
    return copies;
}

int unpack_file(int descriptor, const char *path, bool *is_whole, struct error *error)
{
    const char *folder = getenv("TMPDIR");
    if (!folder || !folder[0])
        folder = "/var/tmp"; /* /tmp is often in memory */
    char *name = memory_format("%s/kinectd-XXXXXX", folder);
    int scratch = mkostemp(name, O_CLOEXEC), status = scratch;
    if (scratch < 0 || unlink(name) < 0 || !copy_unpacked(descriptor, scratch, is_whole))
        status = FAIL(error, EIO, "cannot unpack %s into %s, which TMPDIR chooses: %s", path, folder,
                      strerror(errno));
    if (status < 0 && scratch >= 0)
        close(scratch);
    free(name);
    return status;
}
