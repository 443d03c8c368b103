#include "formats/bags/file_kind.h"

#include <ctype.h>

static const struct {
    size_t offset;
    const char *signature, *kind;
} KINDS[] = {
    {0, "#ROSBAG", "a ROS 1 bag that is cut short, or older than format 2.0"},
    {0, "#ROSRECORD", "a ROS 1 bag older than format 2.0; 'rosbag fix' can convert it"},
    {0, "rosbag2_bagfile_information", "the description of a ROS 2 bag; name its folder"},
    {0, "\x89PNG", "a PNG image"},
    {0, "\xff\xd8\xff", "a JPEG image"},
    {0, "PK\3\4", "a zip archive, such as a model"},
    {0, "\x1f\x8b", "a gzip archive; unpack it first"},
    {257, "ustar", "a tar archive; unpack it first"},
    {0, "NI10", "an OpenNI recording"},
    {0, "\x1a\x45\xdf\xa3", "a Matroska video"},
    {4, "ftyp", "an MP4 video"},
    {0, "ply", "a PLY mesh"},
    {0, "version https://git-lfs", "a Git LFS pointer; 'git lfs pull' fetches the real file"},
};

const char *file_kind(struct span start)
{
    if (start.size == 0)
        return "empty";
    for (size_t i = 0; i < COUNT_OF(KINDS); i++) {
        size_t length = strlen(KINDS[i].signature);
        if (KINDS[i].offset + length <= start.size &&
            memcmp(start.bytes + KINDS[i].offset, KINDS[i].signature, length) == 0)
            return KINDS[i].kind;
    }
    for (size_t i = 0; i < start.size; i++)
        if (iscntrl(start.bytes[i]) && !isspace(start.bytes[i]))
            return "of an unknown kind";
    return "a text file";
}
