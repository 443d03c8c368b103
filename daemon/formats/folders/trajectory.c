#include "formats/folders/trajectory.h"

#include <errno.h>

#include "formats/folders/timed_list.h"
#include "formats/timeline.h"

#define SEPARATORS " \t,"

enum { COLUMNS = 8 };

struct stamped_pose {
    int64_t stamp_ns;
    struct kinectd_pose pose;
};

static int add_line(void *poses, char *line, bool is_unfinished, struct error *error)
{
    long double numbers[COLUMNS];
    char *at = line;
    int count = 0;
    for (char *end; count < COLUMNS && (numbers[count] = strtold(at, &end), end != at); count++)
        at = end + strspn(end, SEPARATORS);
    if (count < COLUMNS || *at)
        return is_unfinished ? 0
                             : FAIL(error, EINVAL,
                                    "'%.60s' is not a time in seconds, a position and a quaternion", line);
    struct kinectd_pose pose;
    for (int i = 0; i < 3; i++)
        pose.position[i] = (double)numbers[1 + i];
    for (int i = 0; i < 4; i++)
        pose.orientation[i] = (double)numbers[4 + i];
    if (numbers[0] >= 0 && numbers[0] < LATEST_STAMP_S && pose_is_rigid(&pose))
        *BUFFER_APPEND(poses, struct stamped_pose) =
            (struct stamped_pose){llroundl(numbers[0] * NS_PER_S), pose};
    return 0;
}

static int compare_stamps(const void *a, const void *b)
{
    int64_t first = ((const struct stamped_pose *)a)->stamp_ns,
            second = ((const struct stamped_pose *)b)->stamp_ns;
    return (first > second) - (first < second);
}

int trajectory_read(const char *path, struct pose_history *history, struct error *error)
{
    struct byte_buffer lines = {0};
    int status = text_lines_read(path, add_line, &lines, error);
    struct stamped_pose *poses = BUFFER_ITEMS(&lines, struct stamped_pose);
    size_t count = status < 0 ? 0 : BUFFER_COUNT(&lines, struct stamped_pose);
    if (count > 0)
        qsort(poses, count, sizeof *poses, compare_stamps);
    for (size_t i = 0; i < count; i++)
        pose_history_add(history, poses[i].stamp_ns, &poses[i].pose);
    history->has_moved = true; /* so that no pose holds beyond the path's ends */
    free(lines.bytes);
    return status;
}
