/* ROS 1 writes the same fields in the same order, but without padding, without a NUL after a string, and with
 * a sequence number at the start of each header. */
#include "formats/ros/ros1.h"

#include "formats/ros/cdr.h"

/* A letter for each field: h a header, s a string, b a byte, u 32 bits, B a counted array of bytes, D one of
 * doubles, and d as many doubles as the number before it. '*' is a count of all the fields that follow. */
static const struct {
    const char *name, *fields;
    enum ros_type type;
} TYPES[] = {
    {"sensor_msgs/Image", "huusbuB", ROS_IMAGE},
    {"sensor_msgs/CompressedImage", "hsB", ROS_COMPRESSED_IMAGE},
    {"sensor_msgs/CameraInfo", "huusD30duuuuuub", ROS_CAMERA_INFO},
    {"sensor_msgs/Imu", "h37d", ROS_IMU},
    {"tf2_msgs/TFMessage", "*hs7d", ROS_TRANSFORMS},
    {"tf/tfMessage", "*hs7d", ROS_TRANSFORMS},
};

enum ros_type ros_channel_type(const struct mcap_channel *channel)
{
    for (enum ros_type type = 0; strcmp(channel->encoding, "cdr") == 0 && type < ROS_TYPE_COUNT; type++)
        if (strcmp(channel->schema.name, ros_schema(type).name) == 0)
            return type;
    for (size_t i = 0; strcmp(channel->encoding, ROS1_ENCODING) == 0 && i < COUNT_OF(TYPES); i++)
        if (strcmp(channel->schema.name, TYPES[i].name) == 0)
            return TYPES[i].type;
    return ROS_TYPE_COUNT;
}

static void copy_text(struct byte_cursor *from, struct cdr_writer *to)
{
    struct span text = take_counted(from);
    cdr_put_u32(to, text.size + 1);
    buffer_put(to->buffer, text.bytes, text.size);
    cdr_put_u8(to, '\0');
}

static void copy_doubles(struct byte_cursor *from, uint32_t count, struct cdr_writer *to)
{
    struct span values = take_span(from, (uint64_t)count * sizeof(double));
    if (values.size == 0)
        return;
    cdr_put_doubles(to, NULL, (int)count);
    memcpy(to->buffer->bytes + to->buffer->size - values.size, values.bytes, values.size);
}

static uint32_t copy_u32(struct byte_cursor *from, struct cdr_writer *to)
{
    uint32_t value = take_u32(from);
    cdr_put_u32(to, value);
    return value;
}

static void copy_field(char field, uint32_t repeats, struct byte_cursor *from, struct cdr_writer *to)
{
    if (field == 'h') {
        take_u32(from);
        copy_u32(from, to);
        copy_u32(from, to);
    }
    if (field == 'h' || field == 's')
        copy_text(from, to);
    else if (field == 'b')
        cdr_put_u8(to, take_u8(from));
    else if (field == 'u')
        copy_u32(from, to);
    else if (field == 'B')
        cdr_put_bytes(to, take_counted(from));
    else
        copy_doubles(from, field == 'D' ? copy_u32(from, to) : repeats, to);
}

void ros1_to_cdr(enum ros_type type, struct span message, struct byte_buffer *cdr)
{
    const char *fields = "";
    for (size_t i = 0; i < COUNT_OF(TYPES); i++)
        fields = TYPES[i].type == type ? TYPES[i].fields : fields;
    cdr->size = 0;
    struct cdr_writer to = cdr_begin(cdr);
    struct byte_cursor from = {.left = message};
    bool is_list = fields[0] == '*';
    for (uint32_t left = is_list ? copy_u32(&from, &to) : 1; left > 0 && !from.overrun; left--)
        for (char *at = (char *)fields + is_list; *at && !from.overrun; at++) {
            uint32_t repeats = strtoul(at, &at, 10);
            size_t sound_bytes = cdr->size;
            copy_field(*at, repeats, &from, &to);
            cdr->size = from.overrun ? sound_bytes : cdr->size;
        }
}
