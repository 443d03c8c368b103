/* A frame reader over a recording or a bag: each depth message is a frame, and its log time is the frame's
 * position. */
#include <errno.h>

#include "base/log.h"
#include "formats/bags/frame_decoder.h"
#include "formats/mcap/container.h"
#include "formats/recording/layout.h"
#include "formats/timeline.h"
#include "protocol/json.h"

enum { MAX_LOGGED_NOTES = 10 };

struct bag_reader {
    struct frame_reader base;
    struct bag *bag;
    struct frame_decoder *decoder;
    struct bag_stream *depth;
    int64_t first_ns, position_ns, index;
    size_t *notes_logged; /* for each file */
};

static void log_new_damage(struct bag_reader *reader)
{
    for (int i = 0; i < reader->bag->file_count; i++) {
        const struct bag_input *input = &reader->bag->files[i]->input;
        for (size_t *logged = &reader->notes_logged[i];
             *logged < BUFFER_COUNT(&input->damage, struct bag_damage) && *logged <= MAX_LOGGED_NOTES;
             ++*logged) {
            char *text = bag_damage_text(BUFFER_ITEMS(&input->damage, struct bag_damage) + *logged);
            log_line(LOG_WARNING, "%s: %s", input->path,
                     *logged < MAX_LOGGED_NOTES ? text
                                                : "there is more damage, which 'kinectlab info' lists");
            free(text);
        }
    }
}

static int next_frame(struct frame_reader *base, struct frame_pool *pool, int64_t end_ns,
                      struct frame **frame, int64_t *position_ns, struct error *error)
{
    struct bag_reader *reader = (struct bag_reader *)base;
    const struct mcap_message *depth = bag_stream_peek(reader->depth, INT64_MAX);
    int status = -ENODATA;
    if (depth && depth->log_ns - reader->first_ns <= end_ns) {
        if (depth->log_ns - reader->first_ns > reader->position_ns)
            reader->position_ns = depth->log_ns - reader->first_ns;
        *position_ns = reader->position_ns;
        status = reader->decoder->decode(reader->decoder, depth, reader->index++, pool, frame, error);
        bag_stream_take(reader->depth, INT64_MAX);
    }
    if (bag_check_reads(reader->bag, error) < 0) {
        if (status == 0)
            frame_release(frame);
        return -EIO;
    }
    if (!base->is_quiet)
        log_new_damage(reader);
    return status;
}

static void seek_frame(struct frame_reader *base, int64_t position_ns)
{
    struct bag_reader *reader = (struct bag_reader *)base;
    int64_t log_ns = position_ns > 0 ? reader->first_ns + position_ns : 0;
    bag_stream_seek(reader->depth, log_ns);
    reader->decoder->seek(reader->decoder, log_ns);
    reader->position_ns = reader->index = 0;
    const struct mcap_message *depth = bag_stream_peek(reader->depth, INT64_MAX);
    if (depth && position_ns > 0 && base->duration_ns > 0)
        reader->index =
            llround(fmin(1, (double)(depth->log_ns - reader->first_ns) / (double)base->duration_ns) *
                    (double)(base->frame_count - 1));
}

/* Takes the text, which may be NULL. */
static void add_metadata(cJSON *facts, const char *key, char *text)
{
    cJSON *value;
    if (text && json_parse(text, strlen(text), &value, &(struct error){""}) == 0)
        cJSON_AddItemToObject(facts, key, value);
    else if (text && text[0])
        json_add_text(facts, key, text);
    free(text);
}

static void describe_files(struct bag *bag, bool verify, cJSON *facts)
{
    cJSON *damage = cJSON_AddArrayToObject(facts, "damage");
    int64_t bytes = 0, dropped = 0;
    bool indexed = true, counted = true;
    for (int i = 0; i < bag->file_count; i++) {
        struct bag_file *file = bag->files[i];
        if (verify)
            mcap_file_verify(file);
        for (size_t note = 0; note < BUFFER_COUNT(&file->input.damage, struct bag_damage); note++) {
            char *text = bag_damage_text(BUFFER_ITEMS(&file->input.damage, struct bag_damage) + note);
            char *line = memory_format("%s: %s", basename(file->input.path), text);
            json_add_text(damage, NULL, bag->file_count > 1 ? line : text);
            free(line);
            free(text);
        }
        char *count = mcap_file_metadata(file, RECORDING_END_METADATA, "dropped");
        counted &= count != NULL;
        dropped += count ? (uint32_t)strtoul(count, NULL, 10) : 0;
        free(count);
        bytes += (int64_t)file->input.size;
        indexed &= file->is_indexed;
        bag_input_rest(&file->input);
    }
    json_add_integer(facts, "files", bag->file_count);
    json_add_integer(facts, "bytes", bytes);
    cJSON_AddBoolToObject(facts, "indexed", indexed);
    if (counted)
        json_add_integer(facts, "dropped", dropped);
}

static void describe_bag(struct frame_reader *base, bool verify, cJSON *facts)
{
    struct bag *bag = ((struct bag_reader *)base)->bag;
    describe_files(bag, verify, facts);
    cJSON *streams = cJSON_AddArrayToObject(facts, "streams");
    for (const struct bag_topic *topic = bag->topics; topic < bag->topics + bag->topic_count; topic++) {
        cJSON *stream = cJSON_CreateObject();
        json_add_text(stream, "topic", topic->about->topic);
        json_add_text(stream, "type", topic->about->schema.name);
        json_add_integer(stream, "messages", (int64_t)topic->messages);
        cJSON_AddItemToArray(streams, stream);
    }
    struct bag_file *first = bag->files[0], *last = bag->files[bag->file_count - 1];
    add_metadata(facts, "format_version", mcap_file_metadata(first, RECORDING_METADATA, "format_version"));
    add_metadata(facts, "settings", mcap_file_metadata(first, RECORDING_METADATA, "settings"));
    add_metadata(facts, "models", mcap_file_metadata(first, RECORDING_METADATA, "models"));
    add_metadata(facts, "ended_because", mcap_file_metadata(last, RECORDING_END_METADATA, "reason"));
}

static void close_reader(struct frame_reader *base)
{
    struct bag_reader *reader = (struct bag_reader *)base;
    if (reader->decoder)
        reader->decoder->close(reader->decoder);
    bag_stream_close(reader->depth);
    bag_close(reader->bag);
    free(reader->notes_logged);
    free(reader);
}

/* Looks ever further back from the end of all topics until depth turns up. */
static int64_t find_last_ns(struct bag_reader *reader)
{
    int64_t end_ns = bag_end_ns(reader->bag), last_ns = -1;
    end_ns = end_ns > reader->first_ns ? end_ns : reader->first_ns;
    for (int64_t from_ns = end_ns; last_ns < 0 && from_ns > 0;) {
        from_ns -= end_ns - from_ns + TIMELINE_STEP_NS / 2;
        bag_stream_seek(reader->depth, from_ns);
        for (const struct mcap_message *depth; (depth = bag_stream_take(reader->depth, INT64_MAX));)
            last_ns = depth->log_ns > last_ns ? depth->log_ns : last_ns;
    }
    return last_ns < reader->first_ns ? reader->first_ns : last_ns;
}

static int measure(struct bag_reader *reader, struct error *error)
{
    reader->depth = bag_stream_open(reader->bag, reader->decoder->depth_topic);
    const struct mcap_message *first = bag_stream_peek(reader->depth, INT64_MAX);
    if (!first)
        return FAIL(error, ENODATA, "it holds no frame");
    reader->first_ns = first->log_ns;
    reader->base.duration_ns = find_last_ns(reader) - reader->first_ns;
    int64_t count = (int64_t)bag_topic(reader->bag, reader->decoder->depth_topic)->messages;
    reader->base.frame_count = count > 0 ? count : 1;
    bag_stream_seek(reader->depth, 0);
    return 0;
}

static bool has_messages(const struct bag *bag)
{
    for (int i = 0; i < bag->file_count; i++)
        if (bag->files[i]->sections.size > 0)
            return true;
    return false;
}

static int open_decoder(struct bag_reader *reader, const struct reader_options *options, struct error *error)
{
    int status = recording_check_version(reader->bag, error);
    if (status < 0)
        return status;
    frame_decoder_opener *open = recording_is_ours(reader->bag) ? recording_decoder_open : ros_decoder_open;
    status = has_messages(reader->bag) ? open(reader->bag, options, &reader->base, &reader->decoder, error)
                                       : FAIL(error, ENODATA, "it holds no frame");
    if (status == 0)
        status = measure(reader, error);
    if (bag_check_reads(reader->bag, error) < 0)
        return -EIO;
    const struct byte_buffer *damage = &reader->bag->files[0]->input.damage;
    if (status < 0 && damage->size > 0) {
        char *text = bag_damage_text(BUFFER_ITEMS(damage, struct bag_damage));
        error_write(error, "%s (%s)", error->text, text);
        free(text);
    }
    return status;
}

int bag_reader_open(const char *path, const struct reader_options *options, struct frame_reader **reader,
                    struct error *error)
{
    static const struct frame_reader_functions functions = {next_frame, seek_frame, close_reader,
                                                            describe_bag};
    struct bag *bag;
    int status = bag_open(path, &bag, error);
    if (status < 0)
        return status;
    struct bag_reader *opened = NEW(struct bag_reader, 1);
    *opened = (struct bag_reader){
        .base.functions = &functions, .bag = bag, .notes_logged = NEW(size_t, bag->file_count)};
    status = open_decoder(opened, options, error);
    if (status < 0) {
        error_prefix(error, "%s", path);
        close_reader(&opened->base);
        return status;
    }
    *reader = &opened->base;
    return 0;
}
