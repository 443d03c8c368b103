/* What arrives in one piece: ROS messages, and another daemon's frames, detections and replies. */
#include "formats/ros/frame_builder.h"
#include "formats/ros/transform_buffer.h"
#include "fuzz.h"
#include "protocol/control.h"
#include "protocol/frame_codec.h"
#include "protocol/message_codec.h"

enum { JPEG_QUALITY = 50 };

static void take_and_empty(struct byte_buffer *buffer, seed_taker *take)
{
    take(buffer_span(buffer));
    buffer->size = 0;
}

/* As compressed_depth_image_transport sends it: twelve bytes of settings, then a PNG. */
static void put_compressed_depth(struct byte_buffer *buffer, const char *format, struct image_file png)
{
    const float settings[] = {0, 10100, -100};
    struct byte_buffer data = {0};
    buffer_put(&data, settings, sizeof settings);
    buffer_put(&data, png.bytes, png.size);
    struct cdr_writer writer = cdr_begin(buffer);
    cdr_put_u32(&writer, 1);
    cdr_put_u32(&writer, 0);
    cdr_put_text(&writer, "optical");
    cdr_put_text(&writer, format);
    cdr_put_bytes(&writer, buffer_span(&data));
    free(data.bytes);
}

static void put_raw_image(struct byte_buffer *buffer, const char *encoding, const struct frame *frame)
{
    enum { SIDE_PX = 4, ROW_BYTES = 8 };
    struct cdr_writer writer = cdr_begin(buffer);
    cdr_put_u32(&writer, 1);
    cdr_put_u32(&writer, 0);
    cdr_put_text(&writer, "optical");
    cdr_put_u32(&writer, SIDE_PX);
    cdr_put_u32(&writer, SIDE_PX);
    cdr_put_text(&writer, encoding);
    cdr_put_u8(&writer, false);
    cdr_put_u32(&writer, ROW_BYTES);
    cdr_put_bytes(&writer, (struct span){frame->rgb, IMAGE_RGB8 * camera_pixels(&frame->camera)});
}

static void make_ros_messages(seed_taker *take)
{
    struct frame *frame = fuzz_sample_frame("8x6", 0);
    struct ros_header header = {frame->stamp_ns, "optical"};
    struct image_shape depth = {frame->camera.width, frame->camera.height, IMAGE_GREY16};
    struct image_shape colour = {depth.width, depth.height, IMAGE_RGB8};
    struct image_file jpeg, png;
    struct byte_buffer buffer = {0};
    REQUIRE(image_encode_jpeg(colour, frame->rgb, JPEG_QUALITY, &jpeg, &fuzz_error) == 0);
    REQUIRE(image_encode_png(depth, frame->depth_mm, &png, &fuzz_error) == 0);
    ros_put_image(&buffer, header, depth, frame->depth_mm);
    take_and_empty(&buffer, take);
    ros_put_image(&buffer, header, colour, frame->rgb);
    take_and_empty(&buffer, take);
    ros_put_jpeg(&buffer, header, jpeg);
    take_and_empty(&buffer, take);
    put_compressed_depth(&buffer, "32FC1; compressedDepth png", png);
    take_and_empty(&buffer, take);
    uint32_t rvl[] = {2, 2, 0x13a12200}; /* 2 by 2 pixels: a zero, then 5, 6 and 7 */
    put_compressed_depth(&buffer, "16UC1; compressedDepth rvl",
                         (struct image_file){(uint8_t *)rvl, sizeof rvl});
    take_and_empty(&buffer, take);
    for (const char *const *encoding =
             (const char *[]){"bayer_grbg8", "bayer_rggb16", "yuv422", "nv21", "nv24", NULL};
         *encoding; encoding++) {
        put_raw_image(&buffer, *encoding, frame);
        take_and_empty(&buffer, take);
    }
    ros_put_camera_info(&buffer, header, &frame->camera);
    take_and_empty(&buffer, take);
    ros_put_imu(&buffer, header, frame->up);
    take_and_empty(&buffer, take);
    ros_put_transform(&buffer, header, "child", &fuzz_sample_message()->detections[0].pose);
    take_and_empty(&buffer, take);
    free(buffer.bytes);
    free(jpeg.bytes);
    free(png.bytes);
    frame_release(&frame);
}

static bool run_image(struct span input, enum ros_type type)
{
    struct ros_image image;
    if (!fuzz_accepts(ros_take_image(input, type, &image, &fuzz_error)) || image.content == ROS_UNREADABLE)
        return false;
    REQUIRE(min_int(image.width, image.height) > 0 &&
            max_int(image.width, image.height) <= CAMERA_MAX_SIDE_PX);
    bool is_depth = image.content == ROS_DEPTH;
    void *pixels = malloc(
        image_bytes((struct image_shape){image.width, image.height, is_depth ? IMAGE_GREY16 : IMAGE_RGB8}));
    int status = is_depth ? ros_image_depth(&image, 0, pixels, &fuzz_error)
                          : ros_image_rgb(&image, pixels, &fuzz_error);
    free(pixels);
    return fuzz_accepts(status);
}

static bool run_transforms(struct span input)
{
    struct transform_buffer *buffer = transform_buffer_create();
    transform_buffer_add(buffer, input, false, 0);
    const char *root = transform_buffer_root(buffer, "child");
    bool accepted = strcmp(root, "child") != 0;
    transform_buffer_find(buffer, "child", root, 1, 1, &(struct pose){0});
    transform_buffer_destroy(buffer);
    return accepted;
}

/* A small image through the calibration's lens. */
static bool run_calibration(struct span input)
{
    enum { WIDTH = 8, HEIGHT = 6 };
    struct ros_frame_builder builder = {.depth.topic = "depth",
                                        .colour = {.topic = "colour", .width = WIDTH, .height = HEIGHT}};
    ros_camera_calibrate(&builder.depth, input);
    bool accepted = builder.depth.calibrated.fx != 0;
    static const uint8_t pixels[WIDTH * HEIGHT * IMAGE_RGB8] = {1, 2, 3};
    struct byte_buffer messages[2] = {0};
    struct ros_image images[2];
    for (int i = 0; i < 2; i++) {
        ros_put_image(&messages[i], (struct ros_header){1, ""},
                      (struct image_shape){WIDTH, HEIGHT, i ? IMAGE_RGB8 : IMAGE_GREY16}, pixels);
        REQUIRE(ros_take_image(buffer_span(&messages[i]), ROS_IMAGE, &images[i], &fuzz_error) == 0);
    }
    struct frame_pool *pool = frame_pool_create();
    struct frame *frame = NULL;
    fuzz_accepts(ros_build_frame(&builder, &images[0], &images[1], pool, &frame, &fuzz_error));
    frame_release(&frame);
    frame_pool_destroy(pool);
    ros_frame_builder_clear(&builder);
    free(messages[0].bytes);
    free(messages[1].bytes);
    return accepted;
}

static bool run_ros_message(struct span input)
{
    bool accepted = run_image(input, ROS_IMAGE);
    accepted |= run_image(input, ROS_COMPRESSED_IMAGE);
    accepted |= run_calibration(input);
    accepted |= ros_take_acceleration(input, &(struct vec3){0});
    accepted |= run_transforms(input);
    ros_take_origin(input);
    free(ros_take_string(input));
    return accepted;
}

const struct fuzz_target fuzz_cdr = {"cdr", make_ros_messages, run_ros_message, 5000, NULL};

static void make_frames(seed_taker *take)
{
    struct frame *frame = fuzz_sample_frame("16x12", 0);
    struct kinectd_frame sent = {fuzz_sample_message()->capture, 1, frame->depth_mm, frame->depth_mm,
                                 .rgb = frame->rgb};
    for (enum frame_form form = 0; form < FRAME_FORM_COUNT; form++) {
        void *bytes;
        size_t size;
        REQUIRE(frame_encode(&sent, form, &bytes, &size, &fuzz_error) == 0);
        take((struct span){bytes, size});
        free(bytes);
    }
    frame_release(&frame);
}

static bool run_frame(struct span input)
{
    struct frame_message message;
    if (!fuzz_accepts(frame_decode_header(input.bytes, input.size, &message, &fuzz_error)))
        return false;
    const struct kinectd_camera *camera = &message.capture.camera;
    REQUIRE(min_int(camera->width, camera->height) > 0 &&
            max_int(camera->width, camera->height) <= IMAGE_MAX_SIDE_PX);
    size_t pixels = (size_t)camera->width * camera->height;
    uint16_t *depth_mm = malloc(pixels * IMAGE_GREY16), *filled_mm = malloc(pixels * IMAGE_GREY16);
    uint8_t *rgb = malloc(pixels * IMAGE_RGB8);
    int status = frame_decode_images(&message, depth_mm, filled_mm, rgb, &fuzz_error);
    free(depth_mm);
    free(filled_mm);
    free(rgb);
    return fuzz_accepts(status);
}

const struct fuzz_target fuzz_frame = {"frame", make_frames, run_frame, 3000, NULL};

static void make_messages(seed_taker *take)
{
    char *json = message_encode(fuzz_sample_message());
    take(span_of_text(json));
    free(json);
    json = json_finish(control_begin_reply());
    take(span_of_text(json));
    free(json);
}

/* Whatever is accepted can be passed on, as a replay does. */
static bool run_message(struct span input)
{
    static struct kinectd_message message;
    cJSON *reply = NULL;
    bool accepted = fuzz_accepts(json_parse(input.bytes, input.size, &reply, &fuzz_error)) &&
                    control_check_reply(reply, &fuzz_error) == 0;
    cJSON_Delete(reply);
    if (!fuzz_accepts(message_decode(input.bytes, input.size, &message, &fuzz_error)))
        return accepted;
    char *json = message_encode(&message);
    cJSON *passed_on;
    REQUIRE(json_parse(json, strlen(json), &passed_on, &fuzz_error) == 0);
    struct byte_buffer ros = {0};
    ros_put_detections(&ros, &message, message.capture.frame_id);
    ros_put_markers(&ros, &message, message.capture.frame_id);
    free(ros.bytes);
    cJSON_Delete(passed_on);
    free(json);
    return true;
}

const struct fuzz_target fuzz_message = {"message", make_messages, run_message, 3000, NULL};
