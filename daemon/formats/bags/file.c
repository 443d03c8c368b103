#include "formats/bags/file.h"

#include <errno.h>

enum { MAX_SECTIONS = 2048, MAX_DECLARED_BYTES = 64 << 20, ID_COUNT = UINT16_MAX + 1 };

struct bag_file_channel *bag_file_channel(const struct bag_file *file, uint16_t id)
{
    int place = file->channel_places[id];
    return place ? BUFFER_ITEMS(&file->channels, struct bag_file_channel) + place - 1 : NULL;
}

bool bag_file_is_past_limits(const struct bag_file *file)
{
    return file->declared_bytes > MAX_DECLARED_BYTES ||
           BUFFER_COUNT(&file->channels, struct bag_file_channel) > MCAP_MAX_CHANNELS;
}

struct bag_file_channel *bag_file_declare(struct bag_file *file, uint16_t id, struct span topic,
                                          struct span encoding, struct span metadata, struct span type)
{
    if (file->channel_places[id] != 0)
        return NULL;
    file->declared_bytes += topic.size + encoding.size + metadata.size + type.size;
    if (bag_file_is_past_limits(file))
        return NULL;
    metadata.bytes = (const uint8_t *)span_to_text(metadata);
    struct bag_file_channel *channel = BUFFER_APPEND(&file->channels, struct bag_file_channel);
    *channel = (struct bag_file_channel){
        {span_to_text(topic), span_to_text(encoding), metadata, {.name = span_to_text(type), .encoding = ""}},
        .id = id};
    file->channel_places[id] = BUFFER_COUNT(&file->channels, struct bag_file_channel);
    return channel;
}

static void widen_section(struct bag_section *section, const struct bag_section *next)
{
    section->end_ns = next->end_ns > section->end_ns ? next->end_ns : section->end_ns;
    section->channel_bits |= next->channel_bits;
}

/* When the table is full, each section takes in its neighbour. */
void bag_file_add_block(struct bag_file *file, const struct bag_place *place, uint64_t channel_bits)
{
    bool is_first = file->block_count == 0;
    file->is_ordered &= place->start_ns >= file->latest_start_ns;
    file->latest_start_ns = place->start_ns;
    file->start_ns = is_first || place->start_ns < file->start_ns ? place->start_ns : file->start_ns;
    file->end_ns = place->end_ns > file->end_ns ? place->end_ns : file->end_ns;

    struct bag_section *sections = BUFFER_ITEMS(&file->sections, struct bag_section);
    if (file->block_count == MAX_SECTIONS * file->blocks_per_section) {
        for (int i = 0; i < MAX_SECTIONS / 2; i++) {
            sections[i] = sections[2 * i];
            widen_section(&sections[i], &sections[2 * i + 1]);
        }
        file->sections.size /= 2;
        file->blocks_per_section *= 2;
    }
    struct bag_section block = {is_first ? file->container->first_offset : place->offset, place->end_ns,
                                channel_bits};
    if (file->block_count % file->blocks_per_section == 0)
        *BUFFER_APPEND(&file->sections, struct bag_section) = block;
    else
        widen_section(&sections[file->block_count / file->blocks_per_section], &block);
    file->block_count++;
}

void bag_file_forget_blocks(struct bag_file *file)
{
    file->sections.size = file->block_count = 0;
    file->start_ns = file->end_ns = file->latest_start_ns = 0;
    file->blocks_per_section = 1;
    file->is_ordered = true;
    for (size_t i = 0; i < BUFFER_COUNT(&file->channels, struct bag_file_channel); i++)
        BUFFER_ITEMS(&file->channels, struct bag_file_channel)[i].messages = 0;
}

/* MCAP is the last resort, as it knows a file whose signature is damaged, and names files of other kinds. */
static const struct bag_container *find_container(struct bag_input *input)
{
    const struct bag_container *const others[] = {&ROS1_CONTAINER, &SQLITE_CONTAINER};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (span_is(bag_input_read(input, 0, strlen(others[i]->signature)), others[i]->signature))
            return others[i];
    return &MCAP_CONTAINER;
}

static int read_contents(struct bag_file *file, struct error *error)
{
    file->container = find_container(&file->input);
    bag_file_forget_blocks(file);
    int status = file->container->read_contents(file, error);
    if (status < 0)
        return bag_input_check(&file->input, error) < 0 ? -EIO : status;
    if (bag_file_is_past_limits(file))
        return FAIL(error, EFBIG, "%s is past the limit of %d channels, or of %d MiB for their schemas",
                    file->input.path, MCAP_MAX_CHANNELS, MAX_DECLARED_BYTES >> 20);
    return 0;
}

int bag_file_open(const char *path, struct unpacker *unpacker, struct bag_file **file, struct error *error)
{
    struct bag_file *opened = NEW(struct bag_file, 1);
    opened->channel_places = NEW(uint16_t, ID_COUNT);
    opened->unpacker = unpacker;
    int status = bag_input_open(&opened->input, path, error);
    if (status == 0)
        status = read_contents(opened, error);
    if (status < 0) {
        bag_file_close(opened);
        return status;
    }
    *file = opened;
    return 0;
}

void bag_file_close(struct bag_file *file)
{
    if (file->container && file->container->close)
        file->container->close(file);
    for (size_t i = 0; i < BUFFER_COUNT(&file->channels, struct bag_file_channel); i++) {
        const struct mcap_channel *channel = &BUFFER_ITEMS(&file->channels, struct bag_file_channel)[i].about;
        free((void *)channel->topic);
        free((void *)channel->encoding);
        free((void *)channel->metadata.bytes);
        free((void *)channel->schema.name);
    }
    bag_input_close(&file->input);
    free(file->sections.bytes);
    free(file->channels.bytes);
    free(file->channel_places);
    free(file);
}
