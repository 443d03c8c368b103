/* Each schema is a message's fields, followed by those of every type that it uses. */
#include "formats/ros/encode.h"

#define USES(type)                                                                                           \
    "================================================================================\nMSG: " type "\n"
#define HEADER_FIELD "std_msgs/Header header\n"
#define XYZ_FIELDS "float64 x\nfloat64 y\nfloat64 z\n"
#define TIME_FIELDS "int32 sec\nuint32 nanosec\n"
#define COMPRESSED_IMAGE_FIELDS HEADER_FIELD "string format\nuint8[] data\n"

// clang-format off
#define USES_HEADER \
    USES("std_msgs/Header") "builtin_interfaces/Time stamp\nstring frame_id\n" \
    USES("builtin_interfaces/Time") TIME_FIELDS
#define USES_VECTOR_AND_QUATERNION \
    USES("geometry_msgs/Vector3") XYZ_FIELDS \
    USES("geometry_msgs/Quaternion") XYZ_FIELDS "float64 w\n"
#define USES_POSE \
    USES("geometry_msgs/Pose") "geometry_msgs/Point position\ngeometry_msgs/Quaternion orientation\n" \
    USES("geometry_msgs/Point") XYZ_FIELDS \
    USES_VECTOR_AND_QUATERNION

static const struct {
    const char *name, *definition;
} SCHEMAS[ROS_TYPE_COUNT] = {
    [ROS_IMAGE] = {"sensor_msgs/msg/Image",
        HEADER_FIELD "uint32 height\nuint32 width\nstring encoding\nuint8 is_bigendian\nuint32 step\n"
            "uint8[] data\n"
        USES_HEADER},
    [ROS_COMPRESSED_IMAGE] = {"sensor_msgs/msg/CompressedImage",
        COMPRESSED_IMAGE_FIELDS
        USES_HEADER},
    [ROS_CAMERA_INFO] = {"sensor_msgs/msg/CameraInfo",
        HEADER_FIELD "uint32 height\nuint32 width\nstring distortion_model\nfloat64[] d\nfloat64[9] k\n"
            "float64[9] r\nfloat64[12] p\nuint32 binning_x\nuint32 binning_y\n"
            "sensor_msgs/RegionOfInterest roi\n"
        USES("sensor_msgs/RegionOfInterest") "uint32 x_offset\nuint32 y_offset\nuint32 height\nuint32 width\n"
            "bool do_rectify\n"
        USES_HEADER},
    [ROS_IMU] = {"sensor_msgs/msg/Imu",
        HEADER_FIELD "geometry_msgs/Quaternion orientation\nfloat64[9] orientation_covariance\n"
            "geometry_msgs/Vector3 angular_velocity\nfloat64[9] angular_velocity_covariance\n"
            "geometry_msgs/Vector3 linear_acceleration\nfloat64[9] linear_acceleration_covariance\n"
        USES_VECTOR_AND_QUATERNION
        USES_HEADER},
    [ROS_TRANSFORMS] = {"tf2_msgs/msg/TFMessage",
        "geometry_msgs/TransformStamped[] transforms\n"
        USES("geometry_msgs/TransformStamped") HEADER_FIELD "string child_frame_id\n"
            "geometry_msgs/Transform transform\n"
        USES("geometry_msgs/Transform") "geometry_msgs/Vector3 translation\n"
            "geometry_msgs/Quaternion rotation\n"
        USES_VECTOR_AND_QUATERNION
        USES_HEADER},
    [ROS_STRING] = {"std_msgs/msg/String",
        "string data\n"},
    [ROS_DETECTIONS] = {"vision_msgs/msg/Detection3DArray",
        HEADER_FIELD "vision_msgs/Detection3D[] detections\n"
        USES("vision_msgs/Detection3D") HEADER_FIELD "vision_msgs/ObjectHypothesisWithPose[] results\n"
            "vision_msgs/BoundingBox3D bbox\nstring id\n"
        USES("vision_msgs/ObjectHypothesisWithPose") "vision_msgs/ObjectHypothesis hypothesis\n"
            "geometry_msgs/PoseWithCovariance pose\n"
        USES("vision_msgs/ObjectHypothesis") "string class_id\nfloat64 score\n"
        USES("geometry_msgs/PoseWithCovariance") "geometry_msgs/Pose pose\nfloat64[36] covariance\n"
        USES("vision_msgs/BoundingBox3D") "geometry_msgs/Pose center\ngeometry_msgs/Vector3 size\n"
        USES_POSE
        USES_HEADER},
    [ROS_MARKERS] = {"visualization_msgs/msg/MarkerArray",
        "visualization_msgs/Marker[] markers\n"
        USES("visualization_msgs/Marker") HEADER_FIELD "string ns\nint32 id\nint32 type\nint32 action\n"
            "geometry_msgs/Pose pose\ngeometry_msgs/Vector3 scale\nstd_msgs/ColorRGBA color\n"
            "builtin_interfaces/Duration lifetime\nbool frame_locked\ngeometry_msgs/Point[] points\n"
            "std_msgs/ColorRGBA[] colors\nstring texture_resource\nsensor_msgs/CompressedImage texture\n"
            "visualization_msgs/UVCoordinate[] uv_coordinates\nstring text\nstring mesh_resource\n"
            "visualization_msgs/MeshFile mesh_file\nbool mesh_use_embedded_materials\n"
        USES("std_msgs/ColorRGBA") "float32 r\nfloat32 g\nfloat32 b\nfloat32 a\n"
        USES("builtin_interfaces/Duration") TIME_FIELDS
        USES("sensor_msgs/CompressedImage") COMPRESSED_IMAGE_FIELDS
        USES("visualization_msgs/UVCoordinate") "float32 u\nfloat32 v\n"
        USES("visualization_msgs/MeshFile") "string filename\nuint8[] data\n"
        USES_POSE
        USES_HEADER},
};
// clang-format on

struct mcap_schema ros_schema(enum ros_type type)
{
    return (struct mcap_schema){SCHEMAS[type].name, "ros2msg", span_of_text(SCHEMAS[type].definition)};
}
