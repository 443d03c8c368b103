#include "formats/frame_reader.h"

#include <errno.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/files.h"
#include "base/log.h"
#include "base/memory.h"
#include "formats/images/frame_parts.h"

enum { MAX_LOGGED_SKIPS = 10 };

static const struct {
    const char *telltale;
    frame_reader_opener *open;
    const char *refusal;
} FOLDER_KINDS[] = {
    {"scene_camera.json", .open = scene_reader_open},
    {"depth.txt", .open = tum_reader_open},
    {"INDEX.txt", .open = fakenect_reader_open},
    {".mcap", .open = mcap_reader_open},
    {".db3", .refusal = "is a ROS 2 bag in SQLite; 'ros2 bag convert' can turn it into MCAP"},
    {".mcap.zstd", .refusal = "is a bag whose files are compressed whole; unpack them with 'zstd -d'"},
};

static int open_folder(const char *path, const struct reader_options *options, struct frame_reader **reader,
                       struct error *error)
{
    for (size_t i = 0; i < COUNT_OF(FOLDER_KINDS); i++) {
        char *found = folder_find(path, FOLDER_KINDS[i].telltale);
        bool is_kind = found != NULL;
        free(found);
        if (is_kind)
            return FOLDER_KINDS[i].open ? FOLDER_KINDS[i].open(path, options, reader, error)
                                        : FAIL(error, ENOTSUP, "%s %s", path, FOLDER_KINDS[i].refusal);
    }
    if (access(path, R_OK | X_OK) < 0)
        return FAIL(error, EACCES, "cannot open %s: %s", path, strerror(errno));
    return FAIL(error, EINVAL,
                "%s holds no frames: it has no scene_camera.json (a scene folder), depth.txt (TUM RGB-D), "
                "INDEX.txt (fakenect) or .mcap file",
                path);
}

/* A source that does not name its sensor goes by its own name. */
static void name_sensor(struct frame_reader *reader, const char *path)
{
    char *copy = memory_format("%s", path);
    snprintf(reader->sensor, sizeof reader->sensor, "%s", basename(copy));
    free(copy);
}

int frame_reader_open(const char *path, const struct reader_options *options, struct frame_reader **reader,
                      struct error *error)
{
    int status = (folder_exists(path) ? open_folder : mcap_reader_open)(path, options, reader, error);
    if (status == 0 && !(*reader)->sensor[0])
        name_sensor(*reader, path);
    return status;
}

int frame_reader_next(struct frame_reader *reader, struct frame_pool *pool, int64_t end_ns,
                      struct frame **frame, int64_t *position_ns, struct error *error)
{
    int status;
    int64_t skipped = 0;
    struct error fault;
    while ((status = reader->functions->next(reader, pool, end_ns, frame, position_ns, error)) == -EBADMSG)
        if (skipped++ == 0)
            fault = *error;
    reader->given_frames += status == 0;
    if (skipped == 0)
        return status;
    if (status == -ENODATA && reader->given_frames == 0)
        return FAIL(error, EINVAL, "no frame can be read: %s", fault.text);
    if (reader->skipped_frames == 0)
        reader->first_fault = fault;
    if (!reader->is_quiet && reader->skipped_frames < MAX_LOGGED_SKIPS)
        log_line(LOG_WARNING, "skipped %" PRId64 " frame%s: %s", skipped, skipped == 1 ? "" : "s",
                 fault.text);
    reader->skipped_frames += skipped;
    return status;
}

void frame_reader_close(struct frame_reader *reader)
{
    if (reader)
        reader->functions->close(reader);
}

bool reader_wants_colour(const struct reader_options *options)
{
    return !options->colour_topic || strcasecmp(options->colour_topic, NO_COLOUR_TOPIC) != 0;
}
