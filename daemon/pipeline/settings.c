#include "pipeline/settings.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/thread.h"
#include "base/workers.h"
#include "formats/mcap/names.h"
#include "formats/models/model_archive.h"
#include "pipeline/setting_table.h"
#include "pipeline/settings_file.h"
#include "protocol/places.h"
#include "sources/source_type.h"

enum { MOST_LANE_THREADS = 4 };

/* The flags are kept, and applied once the file that they may name has been read. */
struct flags {
    struct settings *alone; /* the defaults with the flags, as they are checked */
    int count;
    struct flag {
        const struct setting *setting;
        const char *value;
    } * given;
};

static struct settings *create_defaults(void)
{
    struct settings *settings = NEW(struct settings, 1);
    struct error never;
    for (const struct setting *row = SETTING_TABLE; row->name; row++)
        setting_parse(row, row->initial, settings, &never);
    return settings;
}

static int take_flag(const struct command_option *option, const char *value, struct error *error)
{
    struct flags *flags = option->context;
    struct flag *flag = &flags->given[flags->count++];
    flag->value = value ? value : "yes";
    int status = setting_find(option->name, &flag->setting, error);
    return status < 0 ? status : setting_parse(flag->setting, flag->value, flags->alone, error);
}

static bool has_option(const struct command_option *options, const char *name)
{
    for (; options->name; options++)
        if (strcmp(options->name, name) == 0)
            return true;
    return false;
}

static char *help_with_default(const struct setting *setting)
{
    if (!*setting->initial || setting->type == SETTING_SWITCH)
        return memory_format("%s", setting->help);
    return memory_format("%s (default: %s)", setting->help, setting->initial);
}

static int parse_flags(const struct command_line *line, unsigned groups, int argc, char **argv,
                       struct flags *flags, struct error *error)
{
    int own_count = 0, row_count = 0;
    while (line->options && line->options[own_count].name)
        own_count++;
    while (SETTING_TABLE[row_count].name)
        row_count++;
    struct command_option *options = NEW(struct command_option, own_count + row_count + 1);
    int count = 0;
    for (; count < own_count; count++)
        options[count] = line->options[count];
    for (const struct setting *row = SETTING_TABLE; row->name; row++)
        if (row->group & groups && !has_option(options, row->name))
            options[count++] = (struct command_option){row->name, row->value_name, help_with_default(row),
                                                       .take = take_flag, .context = flags};
    struct command_line whole = *line;
    whole.options = options;
    int status = options_parse(&whole, argc, argv, error);
    for (int i = own_count; i < count; i++)
        free((char *)options[i].help);
    free(options);
    return status;
}

/* For the caller to free; NULL if there is none. */
static char *find_file(const struct settings *settings)
{
    return *settings->config ? memory_format("%s", settings->config) : settings_file_find(settings->instance);
}

static int read_file(const struct settings *flags, struct settings *settings, struct error *error)
{
    char *path = find_file(flags);
    int status = path ? settings_file_read(path, settings, error) : 0;
    free(path);
    return status;
}

static int apply_flags(const struct flags *flags, const char *source, struct settings *settings,
                       struct error *error)
{
    if (flags->alone->models.count > 0)
        settings->models.count = 0;
    /* The calibration in the standing file is that of its camera, not of a recording named for one run. */
    const char *named = source ? source : flags->alone->source;
    if (!*flags->alone->config && source_type_of(named) != SOURCE_TYPE_KINECT &&
        strcmp(named, settings->source) != 0) {
        settings->intrinsics.count = 0;
        settings->depth_scale_mm = 0;
    }
    int status = 0;
    for (int i = 0; status == 0 && i < flags->count; i++)
        status = setting_parse(flags->given[i].setting, flags->given[i].value, settings, error);
    const struct setting *row;
    if (status == 0 && source && (status = setting_find("source", &row, error)) == 0)
        status = setting_parse(row, source, settings, error);
    return status;
}

/* Takes `usual`. */
static void fill_if_empty(char text[SETTING_TEXT_BYTES], char *usual)
{
    if (!*text)
        snprintf(text, SETTING_TEXT_BYTES, "%s", usual);
    free(usual);
}

/* The daemon leaves a core to furniture, capture and the robot. */
static int suitable_threads(bool for_daemon)
{
    int count = thread_core_count();
    return for_daemon ? clamp_int(count - 1, 1, MOST_LANE_THREADS) : min_int(count, WORKERS_MAX);
}

/* Replies name files in the state folder, to clients that work in other folders. */
static void make_absolute(char path[SETTING_TEXT_BYTES])
{
    char *here = *path == '/' ? NULL : getcwd(NULL, 0);
    if (!here)
        return;
    char *whole = memory_format("%s/%s", here, path);
    if (strlen(whole) < SETTING_TEXT_BYTES)
        memcpy(path, whole, strlen(whole) + 1);
    free(whole);
    free(here);
}

/* A source that is named without its suffix stands for all the parts of a split recording. */
static bool is_part_of_source(const char *path, const char *source)
{
    bool found = false, exists = true;
    for (int number = 1; exists && !found; number++) {
        char *part = mcap_part_path(source, number);
        exists = file_exists(part);
        found = path_is_within(path, part);
        free(part);
    }
    return found;
}

/* The name of the setting through which the file at `path` is read, or NULL. */
static const char *find_reader(const struct settings *settings, const char *path)
{
    if (source_type_of(settings->source) == SOURCE_TYPE_PATH &&
        (path_is_within(path, settings->source) || is_part_of_source(path, settings->source)))
        return "source";
    char *config = find_file(settings), *taught = settings_taught_folder(settings);
    const struct {
        const char *name, *path;
    } inputs[] = {{"config", config ? config : ""},
                  {"state-dir", taught},
                  {"key", settings->key},
                  {"server-key", settings->server_key},
                  {"client-keys", settings->client_keys}};
    const char *reader = NULL;
    for (size_t i = 0; i < COUNT_OF(inputs); i++)
        reader = path_is_within(path, inputs[i].path) ? inputs[i].name : reader;
    for (int i = 0; i < settings->models.count; i++)
        if (path_has_suffix(path, MODEL_SUFFIX) && path_is_within(path, settings->models.paths[i]))
            reader = "models";
    free(config);
    free(taught);
    return reader;
}

int settings_check_record(const struct settings *settings, struct error *error)
{
    const char *reader = *settings->record ? find_reader(settings, settings->record) : NULL;
    if (reader)
        return FAIL(error, EINVAL, "record: %.600s is also an input, under '%s'; record to another file",
                    settings->record, reader);
    return 0;
}

static int complete(struct settings *settings, bool for_daemon, struct error *error)
{
    fill_if_empty(settings->state_dir, places_user_state_dir(settings->instance));
    make_absolute(settings->state_dir);
    fill_if_empty(settings->runtime_dir, places_user_runtime_dir(settings->instance));
    fill_if_empty(settings->frames, places_socket_endpoint(settings->runtime_dir, FRAMES_SOCKET_NAME));
    fill_if_empty(settings->control, places_socket_endpoint(settings->runtime_dir, CONTROL_SOCKET_NAME));
    if (settings->threads == 0)
        settings->threads = suitable_threads(for_daemon);
    if (settings->end_s > 0 && settings->end_s <= settings->start_s)
        return FAIL(error, EINVAL, "end (%g s) must be after start (%g s)", settings->end_s,
                    settings->start_s);
    const double *intrinsics = settings->intrinsics.values;
    if (settings->intrinsics.count > 0 && (intrinsics[0] < 1 || intrinsics[1] < 1))
        return FAIL(error, EINVAL, "intrinsics: focal lengths of %g and %g pixels are absurd", intrinsics[0],
                    intrinsics[1]);
    return 0;
}

int settings_from_command_line(const struct command_line *line, unsigned groups, const char **source,
                               int argc, char **argv, struct settings **settings, struct error *error)
{
    struct flags flags = {.alone = create_defaults(), .given = NEW(struct flag, argc)};
    struct settings *merged = create_defaults();
    int status = parse_flags(line, groups, argc, argv, &flags, error);
    if (status == 0 && (status = read_file(flags.alone, merged, error)) == 0 &&
        (status = apply_flags(&flags, source ? *source : NULL, merged, error)) == 0)
        status = complete(merged, groups & SETTINGS_DAEMON, error);
    free(flags.alone);
    free(flags.given);
    if (status < 0)
        free(merged);
    else
        *settings = merged;
    return status;
}

static const char *text_or_null(const char *text)
{
    return *text ? text : NULL;
}

struct source_options settings_source_options(const struct settings *settings)
{
    struct source_options options = {.start_s = settings->start_s,
                                     .end_s = settings->end_s,
                                     .depth_scale_mm = settings->depth_scale_mm,
                                     .depth_topic = text_or_null(settings->depth_topic),
                                     .colour_topic = text_or_null(settings->colour_topic),
                                     .server_key = text_or_null(settings->server_key),
                                     .client_key_file = text_or_null(settings->key)};
    const double *given = settings->intrinsics.values;
    if (settings->intrinsics.count > 0)
        options.intrinsics = (struct camera){
            .fx = (float)given[0], .fy = (float)given[1], .cx = (float)given[2], .cy = (float)given[3]};
    return options;
}

struct pose settings_mount(const struct tuning *tuning)
{
    /* The camera's body has x forward, y left and z up. */
    static const struct mat3 optical_to_body = {{{0, 0, 1}, {-1, 0, 0}, {0, -1, 0}}};
    const double *position = tuning->mount.values, *turn = position + 3;
    struct mat3 rotation = optical_to_body;
    if (tuning->mount.count == POSE_WITH_QUATERNION) {
        rotation = mat3_multiply(mat3_from_quaternion(turn), rotation);
    } else {
        struct vec3 turn_rad = vec3_scale(vec3_from_array(turn), RAD_PER_DEG);
        rotation = mat3_multiply(mat3_rotation(vec3(turn_rad.x, 0, 0)), rotation);
        rotation = mat3_multiply(mat3_rotation(vec3(0, turn_rad.y, 0)), rotation);
        rotation = mat3_multiply(mat3_rotation(vec3(0, 0, turn_rad.z)), rotation);
    }
    return (struct pose){rotation, vec3_from_array(position)};
}

char *settings_lesson_folder(const struct settings *settings)
{
    const struct setting_folders *given = &settings->models;
    return given->count ? memory_format("%s", given->paths[given->count - 1])
                        : settings_taught_folder(settings);
}

char *settings_taught_folder(const struct settings *settings)
{
    return memory_format("%s/models", settings->state_dir);
}

char *settings_cache_folder(const struct settings *settings)
{
    return memory_format("%s/cache", settings->state_dir);
}

char *settings_recording_folder(const struct settings *settings)
{
    return memory_format("%s/recordings", settings->state_dir);
}

bool settings_run_detectors(const struct settings *settings)
{
    return settings->tuning.detectors && !settings->as_recorded;
}

bool settings_next_label(const char **list, char label[KINECTD_LABEL_BYTES])
{
    int length = (int)strcspn(*list, ",");
    snprintf(label, KINECTD_LABEL_BYTES, "%.*s", length, *list);
    *list += length + ((*list)[length] == ',');
    return length > 0;
}

bool settings_want_label(const struct settings *settings, const char *label)
{
    char wanted[KINECTD_LABEL_BYTES];
    for (const char *list = settings->labels; settings_next_label(&list, wanted);)
        if (strcmp(wanted, label) == 0)
            return true;
    return !*settings->labels;
}
