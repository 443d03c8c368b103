#include "formats/recording/writer.h"

#include <errno.h>

#include "base/files.h"
#include "base/log.h"
#include "formats/recording/bag_folder.h"
#include "formats/recording/layout.h"

struct recording_writer {
    struct mcap_writer *part; /* NULL if the next one could not be made */
    struct mcap_channel channels[RECORDED_CHANNEL_COUNT];
    struct recording_options options;
    char *stem;
    int part_number;
    struct byte_buffer origin;
    struct recording_totals totals, before_part;
    int64_t first_ns;
};

static int open_part(struct recording_writer *writer, const char *path, struct error *error)
{
    struct mcap_layout layout = {"ros2", writer->channels, RECORDED_CHANNEL_COUNT};
    int status = mcap_writer_create(path, &layout, &writer->options.file, &writer->part, error);
    writer->options.file.overwrite = false;
    writer->part_number++;
    writer->before_part = writer->totals;
    if (status == 0)
        status = mcap_writer_add_record(writer->part, buffer_span(&writer->origin), error);
    return status;
}

static int finish_part(struct recording_writer *writer, const char *reason, struct error *error)
{
    if (!writer->part)
        return 0;
    char *frames = memory_format("%ju", (uintmax_t)(writer->totals.frames - writer->before_part.frames));
    char *dropped = memory_format("%ju", (uintmax_t)(writer->totals.dropped - writer->before_part.dropped));
    struct byte_buffer last = {0};
    mcap_put_metadata(&last, RECORDING_END_METADATA,
                      (const char *[]){"frames", frames, "dropped", dropped, "reason", reason, NULL});
    int status = mcap_writer_finish(writer->part, buffer_span(&last), error);
    writer->part = NULL;
    free(last.bytes);
    free(dropped);
    free(frames);
    return status;
}

int recording_writer_create(const char *path, const struct recording_options *options, struct span origin,
                            struct recording_writer **writer, struct error *error)
{
    struct recording_writer *made = NEW(struct recording_writer, 1);
    made->options = *options;
    for (int channel = 0; channel < RECORDED_CHANNEL_COUNT; channel++)
        made->channels[channel] = recording_channel(channel);
    buffer_put(&made->origin, origin.bytes, origin.size);
    size_t suffix = path_has_suffix(path, MCAP_SUFFIX) ? strlen(MCAP_SUFFIX) : 0;
    made->stem = memory_format("%.*s", (int)(strlen(path) - suffix), path);
    /* Better now than when the first part is full. */
    char *second = mcap_part_path(made->stem, 2);
    int status = options->split_bytes > 0 && file_exists(second)
                     ? FAIL(error, EEXIST, "%s already exists; choose another name", second)
                     : open_part(made, path, error);
    free(second);
    if (status < 0)
        return recording_writer_finish(made, status, error);
    bag_folder_remove(made->stem);
    *writer = made;
    return 0;
}

void recording_put_origin(struct byte_buffer *buffer, const char *sensor, const char *settings,
                          const char *models)
{
    char *version = memory_format("%d", RECORDING_VERSION);
    mcap_put_metadata(buffer, RECORDING_METADATA,
                      (const char *[]){"format_version", version, "sensor", sensor, "settings", settings,
                                       "models", models, NULL});
    free(version);
}

int recording_writer_set_origin(struct recording_writer *writer, struct span origin, struct error *error)
{
    if (origin.size == writer->origin.size && memcmp(origin.bytes, writer->origin.bytes, origin.size) == 0)
        return 0;
    writer->origin.size = 0;
    buffer_put(&writer->origin, origin.bytes, origin.size);
    return mcap_writer_add_record(writer->part, origin, error);
}

static int split_before(struct recording_writer *writer, const struct recording_chunk *chunk,
                        struct error *error)
{
    if (writer->options.split_bytes == 0 || !chunk->has_frame ||
        writer->totals.frames == writer->before_part.frames ||
        mcap_writer_bytes(writer->part) + chunk->bytes.size <= (uint64_t)writer->options.split_bytes)
        return 0;
    int status = finish_part(writer, "", error);
    if (status < 0)
        return status;
    char *path = mcap_part_path(writer->stem, writer->part_number + 1);
    status = open_part(writer, path, error);
    free(path);
    return status;
}

int recording_writer_add(struct recording_writer *writer, const struct recording_chunk *chunk,
                         struct error *error)
{
    struct recording_totals *totals = &writer->totals;
    if (!chunk->has_frame && totals->frames == 0)
        return 0;
    int status = split_before(writer, chunk, error);
    if (status == 0)
        status = mcap_writer_add_chunk(writer->part, chunk->bytes, error);
    if (status < 0)
        return status;
    if (totals->frames == 0)
        writer->first_ns = chunk->log_ns;
    totals->frames += chunk->has_frame;
    totals->dropped += chunk->dropped;
    totals->duration_ns = chunk->log_ns - writer->first_ns;
    totals->bytes = writer->before_part.bytes + mcap_writer_bytes(writer->part);
    return 0;
}

void recording_writer_add_dropped(struct recording_writer *writer, uint64_t dropped)
{
    writer->totals.dropped += dropped;
}

struct recording_totals recording_writer_totals(const struct recording_writer *writer)
{
    return writer->totals;
}

int recording_writer_finish(struct recording_writer *writer, int status, struct error *error)
{
    if (status < 0)
        finish_part(writer, error->text, &(struct error){""});
    else
        status = finish_part(writer, "", error);
    struct error fault;
    if (writer->part_number > 1 && bag_folder_write(writer->stem, &fault) < 0)
        log_line(LOG_WARNING, "the recording is whole, but has no folder for 'ros2 bag': %s", fault.text);
    free(writer->origin.bytes);
    free(writer->stem);
    free(writer);
    return status;
}
