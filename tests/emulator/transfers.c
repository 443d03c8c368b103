/* libusb's transfers and events.
 *
 * A real bus does not wait for its host. Unless it is strict, this one does, so that a busy machine loses no
 * packets: a late host catches up, and the camera's clock stands still while the host is more than MAX_LAG_NS
 * behind. */
#include <stdlib.h>

#include "base/clock.h"
#include "emulator.h"

enum { DEPTH_ENDPOINT = 0x82, TRANSFER_MICROFRAMES = 16, TRANSFERS_A_CALL = 16 };

#define TRANSFER_NS (2 * NS_PER_MS)
#define MAX_LAG_NS (100 * NS_PER_MS)
#define LONGEST_WAIT_S 60

struct libusb_transfer *libusb_alloc_transfer(int iso_packets)
{
    return calloc(1,
                  sizeof(struct libusb_transfer) + iso_packets * sizeof(struct libusb_iso_packet_descriptor));
}

void libusb_free_transfer(struct libusb_transfer *transfer)
{
    free(transfer);
}

static struct stream *stream_of(const struct libusb_transfer *transfer)
{
    return &transfer->dev_handle
                ->streams[transfer->endpoint == DEPTH_ENDPOINT ? STREAM_DEPTH : STREAM_COLOUR];
}

int libusb_submit_transfer(struct libusb_transfer *transfer)
{
    struct stream *stream = stream_of(transfer);
    if (handle_is_gone(transfer->dev_handle))
        return LIBUSB_ERROR_NO_DEVICE;
    if (stream->pending_count == MAX_TRANSFERS || transfer->num_iso_packets != TRANSFER_MICROFRAMES)
        return LIBUSB_ERROR_INVALID_PARAM;
    if (!transfer->dev_handle->next_transfer_ns)
        transfer->dev_handle->next_transfer_ns = clock_steady_ns() + TRANSFER_NS;
    transfer->status = LIBUSB_TRANSFER_COMPLETED;
    stream->pending[stream->pending_count++] = transfer;
    return 0;
}

int libusb_cancel_transfer(struct libusb_transfer *transfer)
{
    struct stream *stream = stream_of(transfer);
    for (int i = 0; i < stream->pending_count; i++) {
        if (stream->pending[i] == transfer) {
            transfer->status = LIBUSB_TRANSFER_CANCELLED;
            return 0;
        }
    }
    return LIBUSB_ERROR_NOT_FOUND;
}

static void hand_back(struct stream *stream, int index)
{
    struct libusb_transfer *transfer = stream->pending[index];
    stream->pending_count--;
    for (int i = index; i < stream->pending_count; i++)
        stream->pending[i] = stream->pending[i + 1];
    transfer->callback(transfer);
}

static int hand_back_failed(libusb_device_handle *camera, struct stream *stream)
{
    int count = 0;
    for (int i = stream->pending_count - 1; i >= 0; i--) {
        if (handle_is_gone(camera))
            stream->pending[i]->status = LIBUSB_TRANSFER_NO_DEVICE;
        if (stream->pending[i]->status != LIBUSB_TRANSFER_COMPLETED) {
            hand_back(stream, i);
            count++;
        }
    }
    return count;
}

static int hand_back_due(libusb_device_handle *camera, int64_t now_ns)
{
    int count = 0;
    int64_t missed = (now_ns - camera->next_transfer_ns) / TRANSFER_NS - TRANSFERS_A_CALL;
    if (camera->unit->strict_bus && missed > 0) {
        camera->microframe += missed * TRANSFER_MICROFRAMES;
        camera->next_transfer_ns += missed * TRANSFER_NS;
    }
    if (camera->next_transfer_ns < now_ns - MAX_LAG_NS)
        camera->next_transfer_ns = now_ns - MAX_LAG_NS;
    for (int round = 0; round < TRANSFERS_A_CALL && camera->next_transfer_ns <= now_ns; round++) {
        for (int kind = 0; kind < STREAM_COUNT; kind++) {
            struct stream *stream = &camera->streams[kind];
            if (stream->pending_count) {
                stream_fill(camera, kind, stream->pending[0]);
                hand_back(stream, 0);
                count++;
            }
        }
        camera->microframe += TRANSFER_MICROFRAMES;
        camera->next_transfer_ns += TRANSFER_NS;
    }
    return count;
}

/* True if any transfer ended. Brings *wake_ns forward to when the next one will. */
static bool run_bus(libusb_context *context, int64_t *wake_ns)
{
    int count = 0;
    for (libusb_device_handle *camera = context->handles; camera; camera = camera->next) {
        for (int kind = 0; kind < STREAM_COUNT; kind++)
            count += hand_back_failed(camera, &camera->streams[kind]);
        if (!camera->streams[STREAM_DEPTH].pending_count && !camera->streams[STREAM_COLOUR].pending_count)
            continue;
        count += hand_back_due(camera, clock_steady_ns());
        if (camera->next_transfer_ns < *wake_ns)
            *wake_ns = camera->next_transfer_ns;
    }
    return count > 0;
}

static int handle_events(libusb_context *context, int64_t timeout_ns)
{
    int64_t deadline_ns = clock_steady_ns() + timeout_ns;
    for (;;) {
        int64_t wake_ns = deadline_ns;
        if (run_bus(context, &wake_ns) || clock_steady_ns() >= deadline_ns)
            return 0;
        struct timespec wake = clock_timespec(wake_ns);
        if (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &wake, NULL) != 0)
            return LIBUSB_ERROR_INTERRUPTED;
    }
}

int libusb_handle_events_timeout(libusb_context *ctx, struct timeval *tv)
{
    return handle_events(ctx, tv->tv_sec * NS_PER_S + tv->tv_usec * 1000);
}

int libusb_handle_events(libusb_context *ctx)
{
    return handle_events(ctx, LONGEST_WAIT_S * NS_PER_S);
}

/* As with the real library, frames can arrive inside a synchronous transfer. A mute camera still ends its
 * transfers, and says "not yet" for ever; other mute parts let the time run out. */
static int begin_synchronous(libusb_device_handle *handle, unsigned timeout_ms)
{
    libusb_context *context = handle->device->context;
    int64_t deadline_ns = timeout_ms ? clock_steady_ns() + timeout_ms * NS_PER_MS : INT64_MAX;
    handle_events(context, handle_is_mute(handle) ? TRANSFER_NS : 0);
    while (handle_is_mute(handle) && handle->device->part != PART_CAMERA && !handle_is_gone(handle)) {
        if (clock_steady_ns() >= deadline_ns)
            return LIBUSB_ERROR_TIMEOUT;
        handle_events(context, TRANSFER_NS);
    }
    return handle_is_gone(handle) ? LIBUSB_ERROR_NO_DEVICE : 0;
}

int libusb_control_transfer(libusb_device_handle *dev_handle, uint8_t request_type, uint8_t bRequest,
                            uint16_t wValue, uint16_t wIndex, unsigned char *data, uint16_t wLength,
                            unsigned int timeout)
{
    (void)wIndex;
    int result = begin_synchronous(dev_handle, timeout);
    if (result)
        return result;
    if (dev_handle->device->part == PART_MOTOR)
        return motor_control(dev_handle, bRequest, wValue, data);
    if (dev_handle->device->part != PART_CAMERA)
        return LIBUSB_ERROR_PIPE;
    return request_type & LIBUSB_ENDPOINT_IN ? camera_give_reply(dev_handle, data)
                                             : camera_take_command(dev_handle, data, wLength);
}

int libusb_bulk_transfer(libusb_device_handle *dev_handle, unsigned char endpoint, unsigned char *data,
                         int length, int *actual_length, unsigned int timeout)
{
    int result =
        dev_handle->device->part == PART_AUDIO ? begin_synchronous(dev_handle, timeout) : LIBUSB_ERROR_PIPE;
    if (result == 0)
        result = endpoint & LIBUSB_ENDPOINT_IN ? audio_give(dev_handle, data)
                                               : audio_take(dev_handle, data, length);
    *actual_length = result < 0 ? 0 : result;
    return result < 0 ? result : 0;
}
