/* kinectlab repair: copies whatever is intact in an MCAP file to a new one with an index and a summary. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "formats/bags/file.h"
#include "formats/mcap/packer.h"
#include "formats/mcap/walk.h"
#include "formats/mcap/writer.h"
#include "lab/commands.h"
#include "lab/interrupt.h"
#include "lab/progress.h"
#include "protocol/options.h"

enum { LONE_MESSAGES_CHUNK_BYTES = 1 << 20 };

struct repair {
    struct unpacker *unpacker;
    struct bag_file *file;
    struct mcap_packer *packer;
    struct mcap_writer *writer;
    struct byte_buffer records;
    uint64_t messages, orphans;
};

static void pack_messages(struct repair *repair)
{
    const struct bag_file_channel *channels = BUFFER_ITEMS(&repair->file->channels, struct bag_file_channel);
    for (struct byte_cursor records = {.left = buffer_span(&repair->records)}; records.left.size > 0;) {
        struct mcap_record record = mcap_take_record(&records);
        if (record.opcode != MCAP_MESSAGE)
            continue;
        struct mcap_message message = mcap_take_message(&record.content);
        const struct bag_file_channel *channel = bag_file_channel(repair->file, message.channel + 1);
        if (!channel || record.content.overrun) {
            repair->orphans++;
            continue;
        }
        message.channel = (int)(channel - channels);
        mcap_packer_add(repair->packer, &message);
        repair->messages++;
    }
}

static int write_packed(struct repair *repair, size_t least_bytes, struct error *error)
{
    if (mcap_packer_bytes(repair->packer) < least_bytes)
        return 0;
    return mcap_writer_add_chunk(repair->writer, mcap_packer_seal(repair->packer), error);
}

/* Other readers stop at a record whose fields do not fit it, or an attachment whose checksum fails. */
static int copy_record(struct repair *repair, const struct bag_place *place, struct error *error)
{
    if (mcap_record_is_sound(buffer_span(&repair->records)))
        return mcap_writer_add_record(repair->writer, buffer_span(&repair->records), error);
    bag_input_note(&repair->file->input, (struct bag_damage){place->offset, place->end - place->offset,
                                                             "metadata or an attachment is damaged"});
    return 0;
}

static int copy_records(struct repair *repair, struct error *error)
{
    struct bag_input *input = &repair->file->input;
    struct progress progress = progress_start("repairing", (int64_t)input->size);
    uint64_t offset = MCAP_MAGIC_BYTES;
    int status = 0;
    for (struct bag_place place; status == 0 && mcap_walk(input, &offset, UINT64_MAX, &place);) {
        offset = mcap_unpack(repair->unpacker, input, &place, &repair->records);
        pack_messages(repair);
        if (place.opcode == MCAP_METADATA || place.opcode == MCAP_ATTACHMENT)
            status = copy_record(repair, &place, error);
        else
            status = write_packed(repair, place.opcode == MCAP_CHUNK ? 1 : LONE_MESSAGES_CHUNK_BYTES, error);
        if (interrupt_arrived())
            status = FAIL(error, EINTR, "interrupted");
        progress_update(&progress, (int64_t)offset);
    }
    progress_clear(&progress);
    if (status == 0)
        status = write_packed(repair, 1, error);
    return status < 0 ? status : bag_input_check(input, error);
}

/* The profile promises how messages are encoded, so that is what decides it. */
static int write_copy(struct repair *repair, const char *out, struct error *error)
{
    int count = (int)BUFFER_COUNT(&repair->file->channels, struct bag_file_channel);
    struct mcap_channel *channels = NEW(struct mcap_channel, count);
    struct mcap_layout layout = {"ros2", channels, count};
    for (int i = 0; i < count; i++) {
        channels[i] = BUFFER_ITEMS(&repair->file->channels, struct bag_file_channel)[i].about;
        if (strcmp(channels[i].encoding, "cdr") != 0)
            layout.profile = "";
    }
    int status = mcap_writer_create(out, &layout, &(struct append_options){0}, &repair->writer, error);
    if (status == 0) {
        status = copy_records(repair, error);
        int finished =
            mcap_writer_finish(repair->writer, (struct span){0}, status < 0 ? &(struct error){""} : error);
        status = status < 0 ? status : finished;
        if (status < 0)
            error_prefix(error, "%s is incomplete", out);
    }
    free(channels);
    return status;
}

static int check_input(const struct bag_file *file, struct error *error)
{
    if (file->container != &MCAP_CONTAINER)
        return FAIL(error, EINVAL,
                    "%s is no MCAP file; it plays as it is, and 'kinectlab convert' makes a recording of its "
                    "intact frames",
                    file->input.path);
    if (file->sections.size > 0)
        return 0;
    return bag_input_check(&file->input, error) < 0
               ? -EIO
               : FAIL(error, ENODATA, "%s holds no intact message", file->input.path);
}

static void report(const struct repair *repair, const char *out)
{
    const struct byte_buffer *damage = &repair->file->input.damage;
    for (size_t i = 0; i < BUFFER_COUNT(damage, struct bag_damage); i++) {
        char *text = bag_damage_text(BUFFER_ITEMS(damage, struct bag_damage) + i);
        printf("Damage: %s\n", text);
        free(text);
    }
    if (repair->orphans > 0)
        printf("Damage: left out %" PRIu64 " messages whose channel is lost\n", repair->orphans);
    printf("Wrote %" PRIu64 " messages to %s\n", repair->messages, out);
}

int lab_repair(int argc, char **argv, struct error *error)
{
    const char *path = NULL, *out = NULL;
    const struct command_line line = {
        "kinectlab repair FILE OUT",
        "Writes what is intact in an MCAP file to a new, indexed one that other tools accept.\n"
        "FILE is left as it is, and OUT must not exist.",
        NULL,
        {&path, &out}};
    int status = options_parse(&line, argc, argv, error);
    if (status < 0)
        return status;
    struct repair repair = {.unpacker = unpacker_create(), .packer = mcap_packer_create()};
    status = bag_file_open(path, repair.unpacker, &repair.file, error);
    if (status == 0) {
        interrupt_catch();
        status = check_input(repair.file, error);
        if (status == 0)
            status = write_copy(&repair, out, error);
        if (status == 0)
            report(&repair, out);
        bag_file_close(repair.file);
    }
    mcap_packer_destroy(repair.packer);
    unpacker_destroy(repair.unpacker);
    free(repair.records.bytes);
    return status;
}
