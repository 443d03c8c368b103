/* The rows of the settings table, and their values as text. */
#pragma once

#include "pipeline/settings.h"

enum { POSE_WITH_ANGLES = 6, POSE_WITH_QUATERNION = 7 }; /* counts of numbers */

enum setting_type {
    SETTING_SWITCH,
    SETTING_INTEGER,
    SETTING_NUMBER,
    SETTING_NUMBERS, /* `most` of them, or none */
    SETTING_RANGE,   /* two rising numbers */
    SETTING_POSE,    /* a position with three angles or a quaternion, or nothing */
    SETTING_TEXT,
    SETTING_PATH,
    SETTING_KEY,     /* its text, or its file */
    SETTING_FOLDERS, /* each value adds one */
    SETTING_SOURCE,
    SETTING_ENDPOINT,
    SETTING_NAME,
    SETTING_LABELS,
    SETTING_WORD,  /* its index */
    SETTING_WORDS, /* a bit for each; at least `least` */
    SETTING_KERNELS,
};

struct setting {
    const char *name, *value_name;
    enum setting_type type;
    size_t offset; /* in struct settings */
    enum setting_group group;
    bool live;
    const char *initial;
    const char *help;
    double least, most;
    const char *const *words; /* `most` of them */
};

/* Ends with {0}. */
extern const struct setting SETTING_TABLE[];

/* Ignores case, and takes '_' for '-'. */
int setting_find(const char *name, const struct setting **setting, struct error *error);

/* On failure nothing changes. The error does not name the setting. */
int setting_parse(const struct setting *setting, const char *text, struct settings *settings,
                  struct error *error);

/* As setting_parse reads it; folders have a line each. For the caller to free. */
char *setting_format(const struct setting *setting, const struct settings *settings);

/* True if its value may be a path or an address. */
bool setting_names_place(const struct setting *setting);

/* The first setting that only a restart can change and on which the two differ, or NULL. */
const struct setting *setting_needing_restart(const struct settings *a, const struct settings *b);
