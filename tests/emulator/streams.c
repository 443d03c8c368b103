/* The camera's isochronous packets: at most one for each stream in a microframe of 125 us. */
#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/random.h"
#include "emulator.h"

enum { DEPTH_PERIOD_TICKS = 2002155 };
enum {
    DEPTH_BYTES = 640 * 480 * 11 / 8,
    BAYER_BYTES = 640 * 480,
    FILM_FRAME_BYTES = DEPTH_BYTES + BAYER_BYTES
};
enum { FIRST_PACKET = 1, MIDDLE_PACKET = 2, LAST_PACKET = 5 };

static const struct wire {
    int flag, packets, packet_bytes, image_bytes, film_offset;
} wires[STREAM_COUNT] = {[STREAM_DEPTH] = {0x70, 242, 1748, DEPTH_BYTES, 0},
                         [STREAM_COLOUR] = {0x80, 162, 1908, BAYER_BYTES, DEPTH_BYTES}};

struct packet_header {
    uint8_t magic[2], padding, flag, unused, sequence, spare[2];
    uint32_t ticks;
};

static void map_film(libusb_device_handle *camera)
{
    int descriptor = open(camera->unit->film_path, O_RDONLY | O_CLOEXEC);
    camera->film_bytes = descriptor < 0 ? 0 : (size_t)lseek(descriptor, 0, SEEK_END);
    camera->film = mmap(NULL, camera->film_bytes, PROT_READ, MAP_SHARED, descriptor, 0);
    if (camera->film == MAP_FAILED)
        err(EXIT_FAILURE, "the emulator cannot play %s", camera->unit->film_path);
    close(descriptor);
}

void stream_switch(libusb_device_handle *camera, enum stream_kind kind, bool running)
{
    if (running && !camera->film)
        map_film(camera);
    camera->streams[kind].running = running;
    if (running && kind == STREAM_DEPTH) {
        camera->unit->stream_starts++;
        camera->unit->led_deadline_ns = clock_steady_ns() + camera->unit->keep_alive_ms * NS_PER_MS;
    }
}

/* A gap may run on into the next frame. */
static bool is_lost(const struct unit *unit, enum stream_kind kind, int64_t packet)
{
    const uint32_t million = 1000000;
    struct random random = {(uint64_t)packet * STREAM_COUNT + kind};
    if (unit->silent & 1 << kind || (int)random_below(&random, million) < unit->loss_ppm)
        return true;
    int64_t since_gap = packet - unit->loss_first,
            between_gaps = (int64_t)unit->loss_every * wires[kind].packets;
    return unit->lossy & 1 << kind && between_gaps && since_gap >= 0 &&
           since_gap % between_gaps < unit->loss_length;
}

/* Returns the packet's size, or 0 for an idle microframe. */
static unsigned write_packet(libusb_device_handle *camera, enum stream_kind kind, int64_t ticks,
                             uint8_t *packet)
{
    const struct wire *wire = &wires[kind];
    /* The skew lies between the two images' last packets, whose stamps they get. */
    int64_t delay_ticks = (wires[STREAM_DEPTH].packets - wire->packets) * TICKS_A_MICROFRAME +
                          (kind == STREAM_COLOUR ? camera->unit->colour_skew_ticks : 0);
    int64_t period_ticks = kind == STREAM_COLOUR ? camera->unit->colour_period_ticks : DEPTH_PERIOD_TICKS;
    int64_t frame = (ticks - delay_ticks) / period_ticks;
    int number = (int)((ticks - delay_ticks) % period_ticks / TICKS_A_MICROFRAME);
    int64_t sequence = frame * wire->packets + number;
    if (ticks < delay_ticks || number >= wire->packets || is_lost(camera->unit, kind, sequence))
        return 0;

    /* Stamps follow the sensor, not the microframes. A colour image shows the same frame of the film as the
     * depth image whose stamp is nearest to its own. */
    int64_t start_ticks = delay_ticks + frame * period_ticks;
    int64_t shown = (start_ticks + (wire->packets - wires[STREAM_DEPTH].packets) * TICKS_A_MICROFRAME +
                     DEPTH_PERIOD_TICKS / 2) /
                    DEPTH_PERIOD_TICKS;
    bool last = number == wire->packets - 1;
    struct packet_header header = {
        .magic = {'R', 'B'},
        .flag = wire->flag | (number == 0 ? FIRST_PACKET
                              : last      ? LAST_PACKET
                                          : MIDDLE_PACKET),
        .sequence = (uint8_t)sequence,
        .ticks = (uint32_t)(camera->unit->first_ticks + start_ticks + number * TICKS_A_MICROFRAME)};
    int offset = number * wire->packet_bytes, bytes = last ? wire->image_bytes - offset : wire->packet_bytes;
    const uint8_t *image =
        camera->film + (size_t)shown * FILM_FRAME_BYTES % camera->film_bytes + wire->film_offset;
    memcpy(packet, &header, sizeof header);
    memcpy(packet + sizeof header, image + offset, (size_t)bytes);
    return sizeof header + (unsigned)bytes;
}

void stream_fill(libusb_device_handle *camera, enum stream_kind kind, struct libusb_transfer *transfer)
{
    int64_t ticks = camera->microframe * TICKS_A_MICROFRAME;
    struct unit *unit = camera->unit;
    unit->ticks = (int32_t)(uint32_t)(unit->first_ticks + ticks);
    unit->epoch_ns =
        camera->next_transfer_ns - (camera->microframe + transfer->num_iso_packets) * MICROFRAME_NS;
    if (unit->keep_alive_ms && !unit->led && camera->streams[STREAM_DEPTH].running &&
        clock_steady_ns() > unit->led_deadline_ns)
        unit->plugging++;
    for (int i = 0; i < transfer->num_iso_packets; i++, ticks += TICKS_A_MICROFRAME)
        transfer->iso_packet_desc[i].actual_length =
            camera->streams[kind].running
                ? write_packet(camera, kind, ticks, transfer->buffer + i * ISO_PACKET_BYTES)
                : 0;
}
