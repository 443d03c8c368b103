/* The settings file: lines of `name = value`. */
#pragma once

#include "pipeline/settings.h"

/* The user's file or else the system's, for the caller to free; NULL if there is neither. */
char *settings_file_find(const char *instance);

/* Errors name the file and line. Relative paths start from the file's folder. One thread at a time. */
int settings_file_read(const char *path, struct settings *settings, struct error *error);

/* The settings in the file's form, on standard output. */
void settings_file_print(const struct settings *settings);
