/* The folder where recordings go by name, as FOLDER/NAME.mcap. */
#pragma once

#include <cjson/cJSON.h>

#include "protocol/error.h"

/* Checks the name, which may come with its suffix, and makes the folder.
 * The path is for the caller to free. */
int recording_folder_path(const char *folder, const char *name, char **path, struct error *error);

/* For the caller to delete: [{"name", "file", "bytes", "modified" (Unix seconds), "complete"}], by name. */
cJSON *recording_folder_list(const char *folder);

/* Adds the "name" and "file" of the recording at this path. */
void recording_add_names(cJSON *json, const char *path);
