#include "formats/recording/bag_folder.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "formats/bags/bag.h"

#define METADATA_NAME "metadata.yaml"

enum { METADATA_VERSION = 5 }; /* ROS 2 Humble's, which later releases read too */

static void print_quoted(FILE *yaml, const char *before, const char *text)
{
    fprintf(yaml, "%s'", before);
    for (; *text; text++)
        fprintf(yaml, *text == '\'' ? "''" : "%c", *text);
    fputs("'\n", yaml);
}

static void print_extent(FILE *yaml, int indent, int64_t start_ns, int64_t end_ns, uint64_t messages)
{
    fprintf(yaml, "%*sstarting_time: {nanoseconds_since_epoch: %" PRId64 "}\n", indent, "", start_ns);
    fprintf(yaml, "%*sduration: {nanoseconds: %" PRId64 "}\n", indent, "", end_ns - start_ns);
    fprintf(yaml, "%*smessage_count: %" PRIu64 "\n", indent, "", messages);
}

static uint64_t count_messages(const struct bag_file *file)
{
    uint64_t count = 0;
    for (size_t i = 0; i < BUFFER_COUNT(&file->channels, struct bag_file_channel); i++)
        count += BUFFER_ITEMS(&file->channels, struct bag_file_channel)[i].messages;
    return count;
}

static void print_metadata(FILE *yaml, const struct bag *bag)
{
    fprintf(yaml,
            "rosbag2_bagfile_information:\n  version: %d\n  storage_identifier: mcap\n"
            "  compression_format: ''\n  compression_mode: ''\n  topics_with_message_count:\n",
            METADATA_VERSION);
    uint64_t messages = 0;
    for (const struct bag_topic *topic = bag->topics; topic < bag->topics + bag->topic_count; topic++) {
        print_quoted(yaml, "    - topic_metadata:\n        name: ", topic->about->topic);
        print_quoted(yaml, "        type: ", topic->about->schema.name);
        fprintf(yaml,
                "        serialization_format: cdr\n        offered_qos_profiles: ''\n"
                "      message_count: %" PRIu64 "\n",
                topic->messages);
        messages += topic->messages;
    }
    print_extent(yaml, 2, bag->files[0]->start_ns, bag_end_ns(bag), messages);
    fputs("  relative_file_paths:\n", yaml);
    for (int i = 0; i < bag->file_count; i++)
        print_quoted(yaml, "    - ", basename(bag->files[i]->input.path));
    fputs("  files:\n", yaml);
    for (int i = 0; i < bag->file_count; i++) {
        const struct bag_file *file = bag->files[i];
        print_quoted(yaml, "    - path: ", basename(file->input.path));
        print_extent(yaml, 6, file->start_ns, file->end_ns, count_messages(file));
    }
}

static int write_metadata(const char *stem, const struct bag *bag, struct error *error)
{
    char *text, *path = memory_format("%s/" METADATA_NAME, stem);
    size_t size;
    FILE *yaml = open_memstream(&text, &size);
    if (!yaml)
        abort(); /* out of memory */
    print_metadata(yaml, bag);
    fclose(yaml);
    int status = file_write_atomic(path, text, size, FILE_KEEP_EXISTING, error);
    free(text);
    free(path);
    return status;
}

static int link_part(const char *stem, const char *name, struct error *error)
{
    char *link = memory_format("%s/%s", stem, name), *target = memory_format("../%s", name);
    int status = symlink(target, link) < 0
                     ? FAIL(error, EIO, "cannot make the link %s: %s", link, strerror(errno))
                     : 0;
    free(target);
    free(link);
    return status;
}

int bag_folder_write(const char *stem, struct error *error)
{
    if (file_exists(stem))
        return FAIL(error, EEXIST, "%s already exists", stem);
    struct bag *bag;
    int status = bag_open(stem, &bag, error);
    if (status < 0)
        return status;
    status = folder_make(stem, error);
    for (int i = 0; status == 0 && i < bag->file_count; i++)
        status = link_part(stem, basename(bag->files[i]->input.path), error);
    if (status == 0)
        status = write_metadata(stem, bag, error);
    if (status < 0) {
        bag_folder_remove(stem);
        rmdir(stem);
    }
    bag_close(bag);
    return status;
}

/* False unless the part's link was there. */
static bool unlink_part(const char *stem, int number)
{
    char *name = mcap_part_path(basename(stem), number), target[PATH_MAX] = "";
    char *link = memory_format("%s/%s", stem, name), *ours = memory_format("../%s", name);
    bool removed =
        readlink(link, target, sizeof target - 1) > 0 && strcmp(target, ours) == 0 && unlink(link) == 0;
    free(ours);
    free(link);
    free(name);
    return removed;
}

void bag_folder_remove(const char *stem)
{
    if (!unlink_part(stem, 1))
        return;
    for (int number = 2; unlink_part(stem, number); number++)
        continue;
    char *metadata = memory_format("%s/" METADATA_NAME, stem);
    unlink(metadata);
    free(metadata);
    rmdir(stem);
}
