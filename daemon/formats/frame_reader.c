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
#include "formats/bags/bag.h"
#include "formats/frame_checks.h"
#include "formats/images/frame_parts.h"

enum { MAX_LOGGED_SKIPS = 10 };

static bool is_tum_list(const char *name)
{
    return strcasecmp(name, "depth.txt") == 0;
}

static bool is_fakenect_index(const char *name)
{
    return strcasecmp(name, "INDEX.txt") == 0;
}

static const struct {
    bool (*is_telltale)(const char *name);
    frame_reader_opener *open;
} FOLDER_KINDS[] = {
    {scene_reader_takes_name, scene_reader_open},
    {is_tum_list, tum_reader_open},
    {is_fakenect_index, fakenect_reader_open},
    {bag_takes_name, bag_reader_open},
};

static int open_folder(const char *path, const struct reader_options *options, struct frame_reader **reader,
                       struct error *error)
{
    struct folder_listing listing = {0};
    folder_list(path, "", &listing, &(struct error){""});
    frame_reader_opener *open = NULL;
    for (size_t kind = 0; kind < COUNT_OF(FOLDER_KINDS); kind++)
        for (int i = 0; i < listing.count && !open; i++)
            open = FOLDER_KINDS[kind].is_telltale(listing.names[i]) ? FOLDER_KINDS[kind].open : NULL;
    folder_listing_clear(&listing);
    if (open)
        return open(path, options, reader, error);
    if (access(path, R_OK | X_OK) < 0)
        return FAIL(error, EACCES, "cannot open %s: %s", path, strerror(errno));
    return FAIL(error, EINVAL,
                "%s holds no frames: it has no scene_camera.json (a scene folder), depth.txt (TUM RGB-D), "
                "INDEX.txt (fakenect), or .mcap, .db3 or .bag file",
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
    int status = (folder_exists(path) ? open_folder : bag_reader_open)(path, options, reader, error);
    if (status < 0)
        return status;
    if (!(*reader)->sensor[0])
        name_sensor(*reader, path);
    if ((*reader)->needs_checks && (status = frame_checks_run(*reader, path, options, error)) < 0) {
        frame_reader_close(*reader);
        *reader = NULL;
    }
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
    if (status == 0 && reader->world_z_is_up && (*frame)->has_pose && !(*frame)->has_up)
        frame_set_up(*frame, (*frame)->camera_to_world.rotation.row[2]);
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
