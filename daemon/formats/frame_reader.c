#include "formats/frame_reader.h"

#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "base/files.h"
#include "base/memory.h"

static const struct {
    const char *telltale;
    frame_reader_opener *open;
} FOLDER_KINDS[] = {
    {"scene_camera.json", scene_reader_open},
};

static frame_reader_opener *find_folder_opener(const char *path)
{
    frame_reader_opener *opener = NULL;
    for (size_t i = 0; i < COUNT_OF(FOLDER_KINDS) && !opener; i++) {
        char *telltale = memory_format("%s/%s", path, FOLDER_KINDS[i].telltale);
        opener = file_exists(telltale) ? FOLDER_KINDS[i].open : NULL;
        free(telltale);
    }
    return opener;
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
    struct stat facts;
    if (stat(path, &facts) < 0)
        return FAIL(error, ENOENT, "cannot open %s: %s", path, strerror(errno));
    frame_reader_opener *opener = find_folder_opener(path);
    if (!opener)
        return FAIL(error, EINVAL, "%s is no scene folder: it has no scene_camera.json", path);
    int status = opener(path, options, reader, error);
    if (status == 0 && !(*reader)->sensor[0])
        name_sensor(*reader, path);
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
