/* One table of settings behind the file, the flags, --help, `get` and `set`. */
#pragma once

#include <limits.h>

#include "base/options.h"
#include "protocol/detection.h"
#include "sources/source.h"

enum { SETTING_TEXT_BYTES = PATH_MAX, SETTING_MAX_FOLDERS = 16 };

/* Which settings a command takes as flags. */
enum setting_group {
    SETTINGS_MODELS = 1, /* --config, --instance, --state-dir, --models, --threads, --kernels */
    SETTINGS_SEARCH = 2, /* --detectors, --labels, --min-score, --inpaint-reach, ranges */
    SETTINGS_SOURCE = 4, /* --start, --end, --intrinsics, a bag's topics, another daemon's keys */
    SETTINGS_DAEMON = 8,
    SETTINGS_DETECTION = SETTINGS_MODELS | SETTINGS_SEARCH,
};

/* Text is empty where a setting is unset. */
struct settings {
    char source[SETTING_TEXT_BYTES];
    char state_dir[SETTING_TEXT_BYTES];
    struct setting_folders {
        int count;
        char paths[SETTING_MAX_FOLDERS][SETTING_TEXT_BYTES];
    } models;
    int threads;
    int kernels; /* an enum cpu_level */
    double min_score;
};

/* Parses a command line that has the command's own options and the settings of `groups`, on top of the
 * configuration file and the defaults. `source`, if not NULL, is the place of the operand or option that
 * names the SOURCE. The result is for the caller to free. */
int settings_from_command_line(const struct command_line *line, unsigned groups, const char **source,
                               int argc, char **argv, struct settings **settings, struct error *error);

/* Its strings point into the settings. */
struct source_options settings_source_options(const struct settings *settings);

/* Where a new model goes: the last --models folder, or else the state folder's `models`. Free it. */
char *settings_lesson_folder(const struct settings *settings);

/* Where templates are cached. Free it. */
char *settings_cache_folder(const struct settings *settings);
