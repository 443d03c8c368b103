#include "protocol/frame_codec.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "protocol/image_codec.h"
#include "protocol/message_codec.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "raw depth is sent as it lies in memory");

enum { DEPTH, FILLED, COLOUR, IMAGE_COUNT };
enum { JPEG_QUALITY = 92, MAX_HEADER_BYTES = 64 << 10 };

const char *const frame_topics[] = {"frames.raw", "frames.filled", "frames.compact"};

static const struct {
    const char *key, *raw_encoding, *compact_encoding;
    enum image_format format;
} kinds[IMAGE_COUNT] = {
    {"depth", "16UC1", "png", IMAGE_GREY16},
    {"filled", "16UC1", "png", IMAGE_GREY16},
    {"colour", "rgb8", "jpeg", IMAGE_RGB8},
};

static struct image_shape shape_of(const struct kinectd_camera *camera, int image)
{
    return (struct image_shape){camera->width, camera->height, kinds[image].format};
}

static const char *encoding_of(enum frame_form form, int image)
{
    return form == FRAME_COMPACT ? kinds[image].compact_encoding : kinds[image].raw_encoding;
}

static char *encode_header(const struct kinectd_frame *frame, enum frame_form form,
                           const struct frame_section sections[IMAGE_COUNT])
{
    cJSON *root = message_begin();
    json_add_integer(root, "seq", (int64_t)frame->seq);
    message_add_capture(root, &frame->capture);
    if (frame->has_pose) {
        cJSON *pose = message_add_exact_pose(root, "camera_to_world", &frame->camera_to_world);
        json_add_text(pose, "frame_id", frame->world_frame_id);
    }
    if (frame->is_grey)
        cJSON_AddTrueToObject(root, "grey");
    for (int i = 0; i < IMAGE_COUNT; i++)
        if (sections[i].bytes) {
            cJSON *image = cJSON_AddObjectToObject(root, kinds[i].key);
            json_add_text(image, "encoding", encoding_of(form, i));
            json_add_integer(image, "bytes", (int64_t)sections[i].length);
        }
    char *json = json_finish(root), *header = message_wrap(frame_topics[form], json);
    free(json);
    return header;
}

static int assemble(const struct kinectd_frame *frame, enum frame_form form,
                    const struct frame_section sections[IMAGE_COUNT], void **bytes, size_t *length,
                    struct error *error)
{
    char *header = encode_header(frame, form, sections);
    *length = header ? strlen(header) + 1 : 0;
    for (int i = 0; i < IMAGE_COUNT; i++)
        *length += sections[i].length;
    *bytes = header ? malloc(*length) : NULL;
    if (*bytes) {
        char *at = stpcpy(*bytes, header) + 1;
        for (int i = 0; i < IMAGE_COUNT; i++)
            if (sections[i].bytes)
                at = mempcpy(at, sections[i].bytes, sections[i].length);
    }
    free(header);
    return *bytes ? 0 : FAIL(error, ENOMEM, "out of memory");
}

int frame_check(const struct kinectd_frame *frame, struct error *error)
{
    const struct kinectd_capture *capture = &frame->capture;
    const struct kinectd_camera *camera = &capture->camera;
    if (!frame->depth_mm)
        return FAIL(error, EINVAL, "depth_mm is NULL");
    if (camera->width < 1 || camera->height < 1 || camera->width > IMAGE_MAX_SIDE_PX ||
        camera->height > IMAGE_MAX_SIDE_PX)
        return FAIL(error, EINVAL, "capture.camera: %dx%d pixels is outside the limit of 1 to %d a side",
                    camera->width, camera->height, IMAGE_MAX_SIDE_PX);
    if (!isfinite(camera->fx + camera->fy + camera->cx + camera->cy))
        return FAIL(error, EINVAL, "capture.camera: the intrinsics are not finite");
    if ((unsigned)capture->source >= KINECTD_SOURCE_COUNT)
        return FAIL(error, EINVAL, "capture.source is no kinectd_source");
    if (frame->has_pose && !message_pose_is_finite(&frame->camera_to_world))
        return FAIL(error, EINVAL, "camera_to_world is not finite");
    return 0;
}

int frame_encode(const struct kinectd_frame *frame, enum frame_form form, void **bytes, size_t *length,
                 struct error *error)
{
    const void *pixels[IMAGE_COUNT] = {frame->depth_mm, form == FRAME_FILLED ? frame->filled_mm : NULL,
                                       frame->rgb};
    struct frame_section sections[IMAGE_COUNT] = {0};
    struct image_file files[IMAGE_COUNT] = {0};
    int result = 0;
    for (int i = 0; i < IMAGE_COUNT && result == 0; i++) {
        struct image_shape shape = shape_of(&frame->capture.camera, i);
        if (!pixels[i])
            continue;
        if (form != FRAME_COMPACT) {
            sections[i] = (struct frame_section){pixels[i], image_bytes(shape)};
            continue;
        }
        result = i == COLOUR ? image_encode_jpeg(shape, pixels[i], JPEG_QUALITY, &files[i], error)
                             : image_encode_png(shape, pixels[i], &files[i], error);
        sections[i] = (struct frame_section){files[i].bytes, files[i].size};
    }
    if (result == 0)
        result = assemble(frame, form, sections, bytes, length, error);
    for (int i = 0; i < IMAGE_COUNT; i++)
        free(files[i].bytes);
    return result;
}

/* Takes the image's bytes from the front of `rest`. */
static int get_section(const cJSON *root, const struct frame_message *message, int image,
                       struct frame_section *rest, struct frame_section *section, struct error *error)
{
    const cJSON *object = json_member(root, kinds[image].key);
    if (!object)
        return image == DEPTH ? FAIL(error, EINVAL, "the frame has no depth") : 0;
    const char *encoding = encoding_of(message->form, image);
    int same;
    int64_t length;
    if (json_get_word(object, "encoding", &encoding, 1, &same, error) < 0 ||
        json_get_int64(object, "bytes", 1, FRAME_MAX_BYTES, &length, error) < 0)
        return -EINVAL;
    if ((size_t)length > rest->length)
        return FAIL(error, EINVAL, "the frame's %s is cut short", kinds[image].key);
    if (message->form != FRAME_COMPACT &&
        (size_t)length != image_bytes(shape_of(&message->capture.camera, image)))
        return FAIL(error, EINVAL, "the frame's %s does not have the camera's size", kinds[image].key);
    *section = (struct frame_section){rest->bytes, (size_t)length};
    *rest = (struct frame_section){rest->bytes + length, rest->length - (size_t)length};
    return 0;
}

static int get_header(const cJSON *root, struct frame_section rest, struct frame_message *message,
                      struct error *error)
{
    int result = message_check_version(root, error);
    if (result < 0)
        return result;
    const cJSON *pose = json_member(root, "camera_to_world");
    message->has_pose = pose;
    message->is_grey = cJSON_IsTrue(json_member(root, "grey"));
    if (message_get_capture(root, &message->capture, error) < 0 ||
        (message->has_pose &&
         message_get_pose(root, "camera_to_world", &message->camera_to_world, error) < 0) ||
        (json_member(pose, "frame_id") &&
         json_get_text(pose, "frame_id", message->world_frame_id, KINECTD_NAME_BYTES, error) < 0) ||
        json_get_int64(root, "seq", 0, INT64_MAX, (int64_t *)&message->seq, error) < 0 ||
        get_section(root, message, DEPTH, &rest, &message->depth, error) < 0 ||
        get_section(root, message, FILLED, &rest, &message->filled, error) < 0 ||
        get_section(root, message, COLOUR, &rest, &message->colour, error) < 0)
        return -EINVAL;
    return 0;
}

int frame_decode_header(const void *bytes, size_t length, struct frame_message *message, struct error *error)
{
    *message = (struct frame_message){0};
    const char *json = NULL;
    while (message->form < FRAME_FORM_COUNT &&
           !(json = message_unwrap(frame_topics[message->form], bytes, length)))
        message->form++;
    const char *end =
        json ? memchr(bytes, '\0', length < MAX_HEADER_BYTES ? length : MAX_HEADER_BYTES) : NULL;
    if (!end)
        return FAIL(error, EINVAL, "the message is not a frame");
    struct frame_section images = {(const uint8_t *)end + 1,
                                   length - (size_t)(end + 1 - (const char *)bytes)};
    cJSON *root;
    int result = json_parse(json, (size_t)(end - json), &root, error);
    if (result == 0)
        result = get_header(root, images, message, error);
    cJSON_Delete(root);
    return result;
}

static int decode_image(const struct frame_message *message, int image, struct frame_section section,
                        void *pixels, struct error *error)
{
    if (!pixels || !section.bytes)
        return 0;
    if (message->form == FRAME_COMPACT)
        return image_decode(section.bytes, section.length, shape_of(&message->capture.camera, image), pixels,
                            error);
    memcpy(pixels, section.bytes, section.length);
    return 0;
}

int frame_decode_images(const struct frame_message *message, uint16_t *depth_mm, uint16_t *filled_mm,
                        uint8_t *rgb, struct error *error)
{
    if (decode_image(message, DEPTH, message->depth, depth_mm, error) < 0 ||
        decode_image(message, FILLED, message->filled, filled_mm, error) < 0 ||
        decode_image(message, COLOUR, message->colour, rgb, error) < 0)
        return -EINVAL;
    return 0;
}
