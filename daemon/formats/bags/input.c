#include "formats/bags/input.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libdeflate.h>
#include <sys/stat.h>
#include <unistd.h>

#include "formats/bags/unpacker.h"

enum { LEAST_READ_BYTES = 4096, CRC_STEP_BYTES = 1 << 16, CLOSED = -1 };

static int switch_to_unpacked(struct bag_input *input, struct error *error)
{
    bool is_whole;
    int descriptor = unpack_file(input->descriptor, input->path, &is_whole, error);
    if (descriptor < 0)
        return descriptor;
    bag_input_rest(input);
    input->descriptor = descriptor;
    input->is_unpacked = true;
    input->size = input->data_end = lseek(descriptor, 0, SEEK_END);
    if (!is_whole && input->size == 0)
        return FAIL(error, EINVAL, "%s is a zstd archive that is damaged or cut short", input->path);
    if (!is_whole)
        bag_input_note(input,
                       (struct bag_damage){input->size + 1, 0, "its zstd archive is damaged or cut short"});
    return 0;
}

int bag_input_open(struct bag_input *input, const char *path, struct error *error)
{
    *input = (struct bag_input){.path = memory_format("%s", path),
                                .descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
    struct stat facts;
    if (input->descriptor < 0 || fstat(input->descriptor, &facts) < 0)
        return FAIL(error, ENOENT, "cannot open %s: %s", path, strerror(errno));
    if (!S_ISREG(facts.st_mode))
        return FAIL(error, EINVAL, "%s is not a regular file", path);
    input->size = input->data_end = facts.st_size;
    return is_zstd(bag_input_read(input, 0, sizeof(uint32_t))) ? switch_to_unpacked(input, error) : 0;
}

void bag_input_rest(struct bag_input *input)
{
    if (input->descriptor >= 0 && !input->is_unpacked) {
        close(input->descriptor);
        input->descriptor = CLOSED;
    }
    free(input->window.bytes);
    input->window = (struct byte_buffer){0};
}

void bag_input_close(struct bag_input *input)
{
    input->is_unpacked = false;
    bag_input_rest(input);
    free(input->damage.bytes);
    free(input->path);
}

static void fill_window(struct bag_input *input, uint64_t offset, size_t size)
{
    if (input->descriptor < 0)
        input->descriptor = open(input->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    input->window.size = 0;
    input->window_offset = offset;
    uint8_t *to = buffer_extend(&input->window, size);
    size_t done = 0;
    ssize_t got = input->descriptor < 0 ? -1 : 1;
    for (; done < size && got > 0; done += got > 0 ? got : 0)
        got = TEMP_FAILURE_RETRY(pread(input->descriptor, to + done, size - done, (off_t)(offset + done)));
    if (done < size && input->read_errno == 0) {
        input->read_errno = got < 0 ? errno : ENODATA;
        input->failed_offset = offset + done;
    }
    memset(to + done, 0, size - done);
}

int bag_input_check(const struct bag_input *input, struct error *error)
{
    if (input->read_errno == 0)
        return 0;
    return FAIL(error, EIO, "cannot read %s at byte %" PRIu64 ": %s", input->path, input->failed_offset,
                input->read_errno == ENODATA ? "it has become shorter" : strerror(input->read_errno));
}

struct span bag_input_read(struct bag_input *input, uint64_t offset, size_t size)
{
    if (offset >= input->size)
        return (struct span){0};
    if (size > input->size - offset)
        size = input->size - offset;
    size_t least = input->size - offset < LEAST_READ_BYTES ? input->size - offset : LEAST_READ_BYTES;
    if (!input->window.bytes || offset < input->window_offset ||
        offset + size > input->window_offset + input->window.size)
        fill_window(input, offset, size > least ? size : least);
    return (struct span){input->window.bytes + (offset - input->window_offset), size};
}

uint32_t bag_input_crc(struct bag_input *input, uint64_t offset, uint64_t end)
{
    uint32_t crc = 0;
    for (; offset < end; offset += CRC_STEP_BYTES) {
        struct span piece =
            bag_input_read(input, offset, end - offset < CRC_STEP_BYTES ? end - offset : CRC_STEP_BYTES);
        crc = libdeflate_crc32(crc, piece.bytes, piece.size);
    }
    return crc;
}

void bag_input_note(struct bag_input *input, struct bag_damage damage)
{
    size_t count = BUFFER_COUNT(&input->damage, struct bag_damage);
    for (size_t i = 0; i < count; i++)
        if (BUFFER_ITEMS(&input->damage, struct bag_damage)[i].offset == damage.offset)
            return;
    if (count < BAG_MAX_DAMAGE_NOTES)
        *BUFFER_APPEND(&input->damage, struct bag_damage) = damage;
}

void bag_input_note_cut(struct bag_input *input)
{
    for (size_t i = 0; i < BUFFER_COUNT(&input->damage, struct bag_damage); i++)
        if (strcmp(BUFFER_ITEMS(&input->damage, struct bag_damage)[i].reason, BAG_CUT_SHORT) == 0)
            return;
    bag_input_note(input, (struct bag_damage){input->size, 0, BAG_CUT_SHORT});
}

char *bag_damage_text(const struct bag_damage *damage)
{
    if (damage->bytes == 0)
        return memory_format("%s", damage->reason);
    return memory_format("skipped %" PRIu64 " bytes at byte %" PRIu64 ": %s", damage->bytes, damage->offset,
                         damage->reason);
}
