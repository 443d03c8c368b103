#include "service/recorder/recording_folder.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/memory.h"
#include "formats/mcap/names.h"
#include "formats/mcap/records.h"
#include "protocol/json.h"
#include "protocol/text.h"

int recording_folder_path(const char *folder, const char *name, char **path, struct error *error)
{
    int status = text_check_name("recording", name, error);
    if (status == 0)
        status = folder_make(folder, error);
    if (status < 0)
        return status;
    *path = memory_format("%s/%s%s", folder, name, path_has_suffix(name, MCAP_SUFFIX) ? "" : MCAP_SUFFIX);
    return 0;
}

void recording_add_names(cJSON *json, const char *path)
{
    const char *file = basename(path);
    size_t suffix = path_has_suffix(file, MCAP_SUFFIX) ? strlen(MCAP_SUFFIX) : 0;
    char *name = memory_format("%.*s", (int)(strlen(file) - suffix), file);
    json_add_text(json, "name", name);
    json_add_text(json, "file", path);
    free(name);
}

/* A finished file ends as it begins, with the magic bytes. */
static bool is_complete(const char *path)
{
    size_t size = 0;
    char last[MCAP_MAGIC_BYTES];
    int file = file_open(path, SIZE_MAX, &size, &(struct error){""});
    if (file < 0)
        return false;
    bool complete = size >= 2 * sizeof last &&
                    pread(file, last, sizeof last, (off_t)(size - sizeof last)) == sizeof last &&
                    memcmp(last, MCAP_MAGIC, sizeof last) == 0;
    close(file);
    return complete;
}

cJSON *recording_folder_list(const char *folder)
{
    cJSON *list = cJSON_CreateArray();
    struct folder_listing listing = {0};
    folder_list(folder, MCAP_SUFFIX, &listing, &(struct error){""}); /* absent until first used */
    for (int i = 0; i < listing.count; i++) {
        char *path = memory_format("%s/%s", folder, listing.names[i]);
        struct stat facts;
        if (stat(path, &facts) == 0) {
            cJSON *entry = cJSON_CreateObject();
            recording_add_names(entry, path);
            json_add_integer(entry, "bytes", facts.st_size);
            json_add_integer(entry, "modified", facts.st_mtime);
            cJSON_AddBoolToObject(entry, "complete", is_complete(path));
            cJSON_AddItemToArray(list, entry);
        }
        free(path);
    }
    folder_listing_clear(&listing);
    return list;
}
