#include "formats/mcap/input.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libdeflate.h>
#include <sys/stat.h>
#include <unistd.h>

#include "formats/bags/file_kind.h"

enum { LEAST_READ_BYTES = 4096, CRC_STEP_BYTES = 1 << 16, VERSION_PLACE = 5, CLOSED = -1 };

/* One wrong byte is damage rather than another format, unless the file says the same at its end. */
static int check_magic(struct mcap_input *input, struct error *error)
{
    struct span start = mcap_input_read(input, 0, FILE_KIND_PROBE_BYTES);
    size_t length = start.size < MCAP_MAGIC_BYTES ? start.size : MCAP_MAGIC_BYTES, wrong = 0;
    for (size_t i = 0; i < length; i++)
        wrong += start.bytes[i] != (uint8_t)MCAP_MAGIC[i];
    if (length > 0 && length < MCAP_MAGIC_BYTES && wrong == 0)
        return FAIL(error, EINVAL, "%s is cut short before its first record", input->path);
    if (length < MCAP_MAGIC_BYTES || (wrong > 1 && !input->is_finished))
        return FAIL(error, EINVAL, "%s is no MCAP recording: it is %s", input->path, file_kind(start));
    if (start.bytes[VERSION_PLACE] != MCAP_MAGIC[VERSION_PLACE] && !input->is_finished)
        return FAIL(error, EPROTONOSUPPORT, "%s has a newer version of MCAP than this program reads",
                    input->path);
    if (wrong > 0)
        mcap_input_note(input, (struct mcap_damage){0, MCAP_MAGIC_BYTES, "the signature is damaged"});
    return 0;
}

int mcap_input_open(struct mcap_input *input, const char *path, struct error *error)
{
    *input = (struct mcap_input){.path = memory_format("%s", path),
                                 .descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
    struct stat facts;
    if (input->descriptor < 0 || fstat(input->descriptor, &facts) < 0)
        return FAIL(error, ENOENT, "cannot open %s: %s", path, strerror(errno));
    if (!S_ISREG(facts.st_mode))
        return FAIL(error, EINVAL, "%s is not a regular file", path);
    input->size = input->data_end = facts.st_size;
    input->is_finished =
        input->size > MCAP_MAGIC_BYTES &&
        span_is(mcap_input_read(input, input->size - MCAP_MAGIC_BYTES, MCAP_MAGIC_BYTES), MCAP_MAGIC);
    return check_magic(input, error);
}

void mcap_input_rest(struct mcap_input *input)
{
    if (input->descriptor >= 0)
        close(input->descriptor);
    input->descriptor = CLOSED;
    free(input->window.bytes);
    input->window = (struct byte_buffer){0};
}

void mcap_input_close(struct mcap_input *input)
{
    mcap_input_rest(input);
    free(input->damage.bytes);
    free(input->path);
}

static void fill_window(struct mcap_input *input, uint64_t offset, size_t size)
{
    if (input->descriptor < 0)
        input->descriptor = open(input->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    input->window.size = 0;
    input->window_offset = offset;
    uint8_t *to = buffer_extend(&input->window, size);
    size_t done = 0;
    for (ssize_t got = 1; done < size && (got > 0 || (got < 0 && errno == EINTR));) {
        got = pread(input->descriptor, to + done, size - done, (off_t)(offset + done));
        done += got > 0 ? got : 0;
    }
    memset(to + done, 0, size - done);
}

struct span mcap_input_read(struct mcap_input *input, uint64_t offset, size_t size)
{
    if (offset >= input->size)
        return (struct span){0};
    if (size > input->size - offset)
        size = input->size - offset;
    if (!input->window.bytes || offset < input->window_offset ||
        offset + size > input->window_offset + input->window.size)
        fill_window(input, offset, size > LEAST_READ_BYTES ? size : LEAST_READ_BYTES);
    return (struct span){input->window.bytes + (offset - input->window_offset), size};
}

uint32_t mcap_input_crc(struct mcap_input *input, uint64_t offset, uint64_t end)
{
    uint32_t crc = 0;
    for (; offset < end; offset += CRC_STEP_BYTES) {
        struct span piece =
            mcap_input_read(input, offset, end - offset < CRC_STEP_BYTES ? end - offset : CRC_STEP_BYTES);
        crc = libdeflate_crc32(crc, piece.bytes, piece.size);
    }
    return crc;
}

void mcap_input_note(struct mcap_input *input, struct mcap_damage damage)
{
    size_t count = BUFFER_COUNT(&input->damage, struct mcap_damage);
    for (size_t i = 0; i < count; i++)
        if (BUFFER_ITEMS(&input->damage, struct mcap_damage)[i].offset == damage.offset)
            return;
    if (count < MCAP_MAX_DAMAGE_NOTES)
        *BUFFER_APPEND(&input->damage, struct mcap_damage) = damage;
}

char *mcap_damage_text(const struct mcap_damage *damage)
{
    if (damage->bytes == 0)
        return memory_format("%s", damage->reason);
    return memory_format("skipped %" PRIu64 " bytes at byte %" PRIu64 ": %s", damage->bytes, damage->offset,
                         damage->reason);
}
