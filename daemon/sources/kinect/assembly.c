#include "sources/kinect/assembly.h"

#include <assert.h>
#include <string.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "sources/kinect/decode.h"

enum {
    DEPTH_PACKETS = 242,
    COLOUR_PACKETS = 162,
    DEPTH_ROW_BYTES = KINECT_PACKED_DEPTH_BYTES / KINECT_HEIGHT
};

/* A lost packet blanks three rows. Beyond this many, a seventh of the image, an object could go unseen. */
enum { MOST_MISSING_PACKETS = 24 };

/* The streams run at different rates, so the nearest colour image is up to half a period before or after. The
 * one after is awaited until this packet of the next depth image: half a period, and a USB transfer of 16. */
enum { HALF_PERIOD_TICKS = KINECT_TICKS_PER_FRAME / 2, LAST_AWAITED_PACKET = 150 };

/* With one packet in 1,000 lost, one frame in 10,000 finds no whole colour image as recent as this. */
enum { OLDEST_COLOUR_TICKS = 9 * HALF_PERIOD_TICKS };

/* Callbacks also run inside calls to the motor. These last while a mute one lets its time run out. */
enum { MOST_WAITING_PAIRS = 16 };

/* Besides those in pairs, a stream holds the arriving image, the ended one, and the newest whole one. */
enum { IMAGES_A_STREAM = MOST_WAITING_PAIRS + 3 };

static const struct {
    int packets, packet_bytes, image_bytes;
} wire[KINECT_STREAM_COUNT] = {[KINECT_DEPTH] = {DEPTH_PACKETS, 1748, KINECT_PACKED_DEPTH_BYTES},
                               [KINECT_COLOUR] = {COLOUR_PACKETS, 1908, KINECT_PIXELS}};

struct image {
    int holders;
    uint32_t ticks;
    int missing_packets;
    bool has_packet[DEPTH_PACKETS];
    uint8_t bytes[KINECT_PACKED_DEPTH_BYTES];
};

struct stream {
    struct kinect_stream_counts counts;
    struct image *arriving,
        *ended; /* `ended` waits for its stamp, which never comes if libfreenect drops it */
    int last_number;
    bool has_whole;
    uint32_t whole_ticks;
    struct image images[IMAGES_A_STREAM];
};

struct waiting_pair {
    struct image *depth, *colour;
    struct host_time arrival;
};

struct kinect_assembly {
    struct stream streams[KINECT_STREAM_COUNT];
    struct image *newest_colour;
    struct waiting_pair pairs[MOST_WAITING_PAIRS]; /* oldest first */
    int pair_count;
    bool awaits_colour; /* the newest pair may still find a nearer colour image */
};

struct kinect_assembly *kinect_assembly_create(void)
{
    return NEW(struct kinect_assembly, 1);
}

/* Points *holder at the image, or at none. */
static void hold(struct image **holder, struct image *image)
{
    if (image)
        image->holders++;
    if (*holder)
        (*holder)->holders--;
    *holder = image;
}

/* The first that is free, so that the same few stay in the cache. */
static void begin_image(struct stream *stream, int packets)
{
    struct image *image = stream->images;
    while (image->holders)
        image++;
    assert(image < stream->images + IMAGES_A_STREAM);
    image->missing_packets = packets;
    memset(image->has_packet, 0, sizeof image->has_packet);
    hold(&stream->arriving, image);
}

static void close_image(struct stream *stream)
{
    hold(&stream->ended, stream->arriving);
    hold(&stream->arriving, NULL);
}

static int packet_bytes(enum kinect_stream kind, int number)
{
    return min_int(wire[kind].packet_bytes, wire[kind].image_bytes - number * wire[kind].packet_bytes);
}

void kinect_assembly_add_packet(struct kinect_assembly *assembly, enum kinect_stream kind, int number,
                                const void *payload, int bytes)
{
    struct stream *stream = &assembly->streams[kind];
    assert(number >= 0 && number < wire[kind].packets);
    stream->counts.packets++;
    hold(&stream->ended, NULL);
    if (number <= stream->last_number)
        close_image(stream);
    stream->last_number = number;
    if (!stream->arriving)
        begin_image(stream, wire[kind].packets);
    if (bytes == packet_bytes(kind, number)) {
        memcpy(stream->arriving->bytes + number * wire[kind].packet_bytes, payload, (size_t)bytes);
        stream->arriving->has_packet[number] = true;
        stream->arriving->missing_packets--;
    }
    if (kind == KINECT_DEPTH && number >= LAST_AWAITED_PACKET)
        assembly->awaits_colour = false;
}

/* Whole rows, since packets do not end where pixels do. All ones is the disparity that means no depth. */
static void blank_missing_rows(struct image *depth)
{
    for (int number = 0; number < DEPTH_PACKETS; number++) {
        if (depth->has_packet[number])
            continue;
        int start = number * wire[KINECT_DEPTH].packet_bytes;
        int end = round_up(start + packet_bytes(KINECT_DEPTH, number), DEPTH_ROW_BYTES);
        start -= start % DEPTH_ROW_BYTES;
        memset(depth->bytes + start, UINT8_MAX, (size_t)(end - start));
    }
}

static int64_t ticks_apart(const struct image *depth, const struct image *colour)
{
    return colour ? llabs(kinect_ticks_between(depth->ticks, colour->ticks)) : INT64_MAX;
}

static void take_depth(struct kinect_assembly *assembly, struct image *depth, struct host_time arrival)
{
    if (depth->missing_packets > MOST_MISSING_PACKETS || assembly->pair_count == MOST_WAITING_PAIRS)
        return;
    blank_missing_rows(depth);
    /* It is let go once too old, before the clock's wrap could make it seem recent. */
    if (ticks_apart(depth, assembly->newest_colour) > OLDEST_COLOUR_TICKS)
        hold(&assembly->newest_colour, NULL);
    struct waiting_pair *pair = &assembly->pairs[assembly->pair_count++];
    *pair = (struct waiting_pair){.arrival = arrival};
    hold(&pair->depth, depth);
    hold(&pair->colour, assembly->newest_colour);
    assembly->awaits_colour = ticks_apart(depth, pair->colour) > HALF_PERIOD_TICKS;
}

static void take_colour(struct kinect_assembly *assembly, struct image *colour)
{
    if (!colour->missing_packets)
        hold(&assembly->newest_colour, colour);
    if (!assembly->awaits_colour)
        return;
    struct waiting_pair *pair = &assembly->pairs[assembly->pair_count - 1];
    if (ticks_apart(pair->depth, assembly->newest_colour) < ticks_apart(pair->depth, pair->colour))
        hold(&pair->colour, assembly->newest_colour);
    assembly->awaits_colour = kinect_ticks_between(colour->ticks, pair->depth->ticks) > HALF_PERIOD_TICKS;
}

static void count_image(struct stream *stream, const struct image *image)
{
    stream->counts.images++;
    stream->counts.damaged_images += image->missing_packets > 0;
    stream->counts.missing_packets += (uint64_t)image->missing_packets;
    int64_t period_ticks = kinect_ticks_between(stream->whole_ticks, image->ticks);
    if (stream->has_whole && !image->missing_packets && period_ticks < 3 * HALF_PERIOD_TICKS)
        stream->counts.period_ticks = period_ticks;
    stream->has_whole = !image->missing_packets;
    stream->whole_ticks = image->ticks;
}

void kinect_assembly_end_image(struct kinect_assembly *assembly, enum kinect_stream kind, uint32_t ticks,
                               struct host_time arrival)
{
    struct stream *stream = &assembly->streams[kind];
    if (!stream->ended)
        close_image(stream);
    struct image *image = stream->ended;
    if (!image)
        return;
    image->ticks = ticks;
    count_image(stream, image);
    if (kind == KINECT_DEPTH)
        take_depth(assembly, image, arrival);
    else
        take_colour(assembly, image);
    hold(&stream->ended, NULL);
}

bool kinect_assembly_take(struct kinect_assembly *assembly, struct kinect_pair *pair)
{
    if (assembly->pair_count == assembly->awaits_colour)
        return false;
    struct waiting_pair *oldest = assembly->pairs;
    *pair = (struct kinect_pair){.depth = oldest->depth->bytes,
                                 .colour = oldest->colour ? oldest->colour->bytes : NULL,
                                 .damaged = oldest->depth->missing_packets ||
                                            ticks_apart(oldest->depth, oldest->colour) > HALF_PERIOD_TICKS,
                                 .ticks = oldest->depth->ticks,
                                 .arrival = oldest->arrival};
    hold(&oldest->depth, NULL);
    hold(&oldest->colour, NULL);
    memmove(oldest, oldest + 1, (size_t)--assembly->pair_count * sizeof *oldest);
    return true;
}

struct kinect_stream_counts kinect_assembly_count(const struct kinect_assembly *assembly,
                                                  enum kinect_stream kind)
{
    return assembly->streams[kind].counts;
}
