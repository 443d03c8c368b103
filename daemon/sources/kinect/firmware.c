#include "sources/kinect/firmware.h"

#include <endian.h>
#include <errno.h>
#include <string.h>

#include "base/files.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "sources/kinect/audio.h"

#define USUAL_FOLDER "/usr/local/share/libfreenect"

enum { BOOT_WRITE = 0x03, BOOT_RUN = 0x04, PAGE_BYTES = 0x4000, LARGEST_FILE_BYTES = 2 << 20 };

/* Little-endian, and part of the image. */
struct header {
    uint32_t magic;
    uint16_t version[4];
    uint32_t base_address, image_bytes, entry_address;
};

/* NULL if there is none. */
static char *find_file(void)
{
    const char *places[][2] = {{getenv("LIBFREENECT_FIRMWARE_PATH"), ""},
                               {getenv("HOME"), "/.libfreenect"},
                               {USUAL_FOLDER, ""},
                               {"/usr/share/libfreenect", ""}};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        char *path = places[i][0] ? memory_format("%s%s/audios.bin", places[i][0], places[i][1]) : NULL;
        if (path && file_exists(path))
            return path;
        free(path);
    }
    return NULL;
}

static bool send_image(libusb_device_handle *audio, const struct header *header, const char *image)
{
    uint32_t tag = 0, image_bytes = le32toh(header->image_bytes);
    for (uint32_t sent = 0; sent < image_bytes; sent += PAGE_BYTES) {
        struct audio_request page = {AUDIO_FOR_BOOTLOADER, tag++, BOOT_WRITE,
                                     le32toh(header->base_address) + sent,
                                     min_int(image_bytes - sent, PAGE_BYTES)};
        if (!audio_send_request(audio, page) || !audio_send_data(audio, image + sent, page.data_bytes) ||
            !audio_receive_success(audio))
            return false;
    }
    struct audio_request run = {AUDIO_FOR_BOOTLOADER, tag, BOOT_RUN, le32toh(header->entry_address), 0};
    if (!audio_send_request(audio, run))
        return false;
    audio_receive_success(audio); /* it may have left the bus already */
    return true;
}

static int upload(libusb_device_handle *audio, const char *path, struct error *error)
{
    char *image;
    size_t file_bytes;
    int result = file_read(path, LARGEST_FILE_BYTES, &image, &file_bytes, error);
    if (result < 0)
        return -EINVAL;
    struct header header = {0};
    if (file_bytes >= sizeof header)
        memcpy(&header, image, sizeof header);
    if (le32toh(header.image_bytes) < sizeof header || le32toh(header.image_bytes) > file_bytes)
        result = FAIL(error, EINVAL, "%s is cut short, or is not a Kinect's firmware", path);
    else if (!send_image(audio, &header, image))
        result = FAIL(error, EIO, "its audio device does not take the firmware %s; replug the Kinect", path);
    free(image);
    return result;
}

int kinect_firmware_upload(const struct kinect_motor *motor, struct error *error)
{
    char *path = find_file();
    int result = path ? upload(motor->handle, path, error)
                      : FAIL(error, ENOENT,
                             "a %s needs firmware for its motor, which is missing; put Microsoft's "
                             "audios.bin in " USUAL_FOLDER,
                             kinect_model_name(motor->model));
    free(path);
    return result;
}
