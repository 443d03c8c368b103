#include "ros2/messages.h"

const struct ros2_type ROS2_BOXES_2D = {"vision_msgs", "Detection2DArray",
                                        "214274120007f4a683866481336b70310268cfa107aebe9d594a6acf75bda968"};
const struct ros2_type ROS2_BOXES_3D = {"vision_msgs", "Detection3DArray",
                                        "793f5eab9595ac1c0da07873cc859db42eae51f0ee76056db8562515d830e018"};
const struct ros2_type ROS2_CAMERA_INFO = {
    "sensor_msgs", "CameraInfo", "b3dfd68ff46c9d56c80fd3bd4ed22c7a4ddce8c8348f2f59c299e73118e7e275"};
const struct ros2_type ROS2_COMPRESSED_IMAGE = {
    "sensor_msgs", "CompressedImage", "15640771531571185e2efc8a100baf923961a4d15d5569652e6cb6691e8e371a"};
const struct ros2_type ROS2_DIAGNOSTICS = {
    "diagnostic_msgs", "DiagnosticArray", "5a8a36efb05fb25070fa0fb3810290c0e6cd4862b54a8fb975a1ee8dc55a333e"};
const struct ros2_type ROS2_IMAGE = {"sensor_msgs", "Image",
                                     "d31d41a9a4c4bc8eae9be757b0beed306564f7526c88ea6a4588fb9582527d47"};
const struct ros2_type ROS2_MARKERS = {"visualization_msgs", "MarkerArray",
                                       "86cb8800b6fb05b5eff1abd7a56f62a5641d3ae9a1c29e78e67e704f1d067dcf"};
const struct ros2_type ROS2_POINTS = {"sensor_msgs", "PointCloud2",
                                      "9198cabf7da3796ae6fe19c4cb3bdd3525492988c70522628af5daa124bae2b5"};
const struct ros2_type ROS2_STRING = {"std_msgs", "String",
                                      "df668c740482bbd48fb39d76a70dfd4bd59db1288021743503259e948f6b1a18"};
const struct ros2_type ROS2_TRANSFORMS = {"tf2_msgs", "TFMessage",
                                          "e369d0f05a23ae52508854b66f6aa0437f3449d652e8cbf22d5abe85d020f087"};

enum { POINT_FIELD_FLOAT32 = 7 };

/* PCL's layout: the colour is a little-endian 0x00RRGGBB that is declared as a float. */
struct cloud_point {
    float x, y, z;
    uint8_t blue, green, red, unused;
};

void ros_put_detections_2d(struct byte_buffer *buffer, const struct kinectd_message *message)
{
    struct ros_header header = {message->capture.stamp_ns, message->capture.frame_id};
    struct cdr_writer cdr = ros_begin(buffer, header);
    cdr_put_u32(&cdr, message->count);
    for (int i = 0; i < message->count; i++) {
        const struct kinectd_detection *found = &message->detections[i];
        struct kinectd_box2d box = found->box2d;
        ros_put_hypothesis(&cdr, header, found);
        /* The centre, the angle and the size. Users of vision_msgs take centre - size / 2 for the corner. */
        const double rectangle[] = {box.x + box.width / 2.0, box.y + box.height / 2.0, 0, box.width,
                                    box.height};
        cdr_put_doubles(&cdr, rectangle, COUNT_OF(rectangle));
        ros_put_track(&cdr, found);
    }
}

static void put_cloud_row(const struct kinectd_frame *frame, int y, uint8_t *to)
{
    struct camera camera = ros_camera_from_message(&frame->capture.camera);
    size_t pixel = (size_t)y * camera.width;
    for (int x = 0; x < camera.width; x++, pixel++, to += sizeof(struct cloud_point)) {
        float depth_m = frame->depth_mm[pixel] == NO_DEPTH ? NAN : (float)frame->depth_mm[pixel] / MM_PER_M;
        struct vec3 at = camera_lift(&camera, (float)x, (float)y, depth_m);
        const uint8_t *rgb = frame->rgb ? frame->rgb + IMAGE_RGB8 * pixel : (const uint8_t[IMAGE_RGB8]){0};
        memcpy(to, &(struct cloud_point){at.x, at.y, at.z, rgb[2], rgb[1], rgb[0], 0},
               sizeof(struct cloud_point));
    }
}

void ros_put_points(struct byte_buffer *buffer, const struct kinectd_frame *frame)
{
    static const char *const fields[] = {"x", "y", "z", "rgb"};
    const struct kinectd_camera *camera = &frame->capture.camera;
    size_t row_bytes = camera->width * sizeof(struct cloud_point),
           field_count = COUNT_OF(fields) - !frame->rgb;
    struct cdr_writer cdr =
        ros_begin(buffer, (struct ros_header){frame->capture.stamp_ns, frame->capture.frame_id});
    cdr_put_u32(&cdr, camera->height);
    cdr_put_u32(&cdr, camera->width);
    cdr_put_u32(&cdr, field_count);
    for (size_t i = 0; i < field_count; i++) {
        cdr_put_text(&cdr, fields[i]);
        cdr_put_u32(&cdr, i * sizeof(float));
        cdr_put_u8(&cdr, POINT_FIELD_FLOAT32);
        cdr_put_u32(&cdr, 1);
    }
    cdr_put_u8(&cdr, false); /* is_bigendian */
    cdr_put_u32(&cdr, sizeof(struct cloud_point));
    cdr_put_u32(&cdr, row_bytes);
    cdr_put_u32(&cdr, row_bytes * camera->height);
    for (int y = 0; y < camera->height; y++)
        put_cloud_row(frame, y, buffer_extend(buffer, row_bytes));
    cdr_put_u8(&cdr, false); /* is_dense */
}

void ros_put_diagnostic(struct byte_buffer *buffer, int64_t stamp_ns, const struct diagnostic *diagnostic)
{
    struct cdr_writer cdr = ros_begin(buffer, (struct ros_header){stamp_ns, ""});
    cdr_put_u32(&cdr, 1);
    cdr_put_u8(&cdr, diagnostic->level);
    cdr_put_text(&cdr, diagnostic->name);
    cdr_put_text(&cdr, diagnostic->message);
    cdr_put_text(&cdr, diagnostic->hardware_id);
    cdr_put_u32(&cdr, diagnostic->value_count);
    for (int i = 0; i < diagnostic->value_count; i++) {
        cdr_put_text(&cdr, diagnostic->values[i].key);
        cdr_put_text(&cdr, diagnostic->values[i].value);
    }
}
