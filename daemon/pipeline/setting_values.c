/* Each type of setting, from text and to text. */
#include "pipeline/setting_table.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/cpu.h"
#include "base/memory.h"
#include "protocol/label.h"
#include "protocol/message_codec.h"
#include "protocol/places.h"
#include "protocol/text.h"

static const char NO_WORDS[] = "none";

static bool names_match(const char *typed, const char *name)
{
    while (*name && (*typed == '_' ? '-' : tolower((unsigned char)*typed)) == *name)
        typed++, name++;
    return !*typed && !*name;
}

int setting_find(const char *name, const struct setting **setting, struct error *error)
{
    for (const struct setting *row = SETTING_TABLE; row->name; row++)
        if (names_match(name, row->name)) {
            *setting = row;
            return 0;
        }
    if (names_match(name, "parts-rate"))
        return FAIL(error, ENOENT,
                    "parts-rate is gone, as objects now finds partly hidden things too; remove it");
    return FAIL(error, ENOENT, "unknown setting '%.80s'; 'kinectd --help' lists them", name);
}

/* Cuts the next item from a list with commas between, without the blanks around it. Skips empty ones. */
static char *next_item(char **list)
{
    for (char *item; (item = strsep(list, ","));) {
        item += strspn(item, " \t");
        for (char *end = item + strlen(item); end > item && isblank((unsigned char)end[-1]);)
            *--end = '\0';
        if (*item)
            return item;
    }
    return NULL;
}

static int parse_switch(const char *text, bool *value, struct error *error)
{
    static const char *const words[] = {"no", "yes", "false", "true", "off", "on", "0", "1"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (names_match(text, words[i])) {
            *value = i % 2;
            return 0;
        }
    return FAIL(error, EINVAL, "'%.80s' is neither yes nor no", text);
}

static int read_pose(const char *text, struct setting_numbers *pose, struct error *error)
{
    pose->count = POSE_WITH_ANGLES;
    if (option_numbers(text, pose->count, pose->values, error) == 0)
        return 0;
    pose->count = POSE_WITH_QUATERNION;
    if (option_numbers(text, pose->count, pose->values, error) < 0)
        return FAIL(error, EINVAL, "'%.80s' is neither X,Y,Z,ROLL,PITCH,YAW nor X,Y,Z,QX,QY,QZ,QW", text);
    return option_check_quaternion(pose->values + 3, error);
}

static int parse_numbers(const struct setting *setting, const char *text, struct setting_numbers *value,
                         struct error *error)
{
    const double most_size = 1e6;
    bool is_range = setting->type == SETTING_RANGE;
    struct setting_numbers read = {.count = is_range ? 2 : *text ? (int)setting->most : 0};
    int status = setting->type == SETTING_POSE && *text
                     ? read_pose(text, &read, error)
                     : option_numbers(text, read.count, read.values, error);
    if (status < 0)
        return status;
    if (is_range &&
        !(read.values[0] >= 0 && read.values[0] < read.values[1] && read.values[1] <= setting->most))
        return FAIL(error, EINVAL, "'%.80s' is not a near and a farther depth, from 0 to %g metres", text,
                    setting->most);
    for (int i = 0; i < read.count; i++)
        if (fabs(read.values[i]) > most_size)
            return FAIL(error, EINVAL, "%g is absurdly large", read.values[i]);
    *value = read;
    return 0;
}

static int parse_word(const struct setting *setting, const char *text, int *value, struct error *error)
{
    for (int i = 0; i < setting->most; i++)
        if (names_match(text, setting->words[i])) {
            *value = i;
            return 0;
        }
    return FAIL(error, EINVAL, "'%.80s' is not one of the choices (%s)", text, setting->help);
}

static int parse_words(const struct setting *setting, char *list, unsigned *value, struct error *error)
{
    unsigned bits = 0;
    bool none = setting->least == 0 && names_match(list, NO_WORDS);
    for (const char *item; !none && (item = next_item(&list));) {
        int index = 0;
        if (parse_word(setting, item, &index, error) < 0)
            return -EINVAL;
        if (setting->words == message_detectors && index == KINECTD_PARTS)
            return FAIL(error, EINVAL,
                        "parts is gone, as objects now finds partly hidden things too; use that");
        bits |= 1U << index;
    }
    if (!bits && !none)
        return FAIL(error, EINVAL, "the list is empty");
    *value = bits;
    return 0;
}

static int parse_labels(char *list, char *value, struct error *error)
{
    char tidy[SETTING_TEXT_BYTES] = "", *end = tidy;
    for (const char *item; (item = next_item(&list));) {
        char label[KINECTD_LABEL_BYTES];
        if (label_from_text(item, label, error) < 0)
            return -EINVAL;
        if (tidy + sizeof tidy - end < (ptrdiff_t)(strlen(label) + sizeof ","))
            return FAIL(error, EINVAL, "the list is too long");
        end += sprintf(end, "%s%s", end > tidy ? "," : "", label);
    }
    memcpy(value, tidy, sizeof tidy);
    return 0;
}

static int parse_kernels(const char *text, int *value, struct error *error)
{
    enum cpu_level best = cpu_best_level();
    for (enum cpu_level level = 0; level <= best; level++)
        if (names_match(text, cpu_level_name(level)) || (level == best && names_match(text, "auto"))) {
            *value = (int)level;
            return 0;
        }
    return FAIL(error, EINVAL, "'%.80s' is not a level that this machine runs: auto, or %s up to %s", text,
                cpu_level_name(CPU_REFERENCE), cpu_level_name(best));
}

static int add_folder(const char *text, struct setting_folders *folders, struct error *error)
{
    if (*text && folders->count == SETTING_MAX_FOLDERS)
        return FAIL(error, EINVAL, "more than %d folders", SETTING_MAX_FOLDERS);
    if (*text)
        snprintf(folders->paths[folders->count++], SETTING_TEXT_BYTES, "%s", text);
    return 0;
}

static int parse_text(const struct setting *setting, const char *text, char *value, struct error *error)
{
    bool given = *text || setting->least > 0;
    if (setting->type == SETTING_NAME && given && text_check_name(setting->name, text, error) < 0)
        return -EINVAL;
    if (setting->type == SETTING_ENDPOINT && given && !places_is_endpoint(text))
        return FAIL(error, EINVAL, "'%.200s' is not an endpoint, such as %s or ipc:///path", text,
                    DEFAULT_PUBLISH_ENDPOINT);
    if (setting->type == SETTING_SOURCE && !*text)
        return FAIL(error, EINVAL, "the source is empty");
    memcpy(value, text, strlen(text) + 1);
    return 0;
}

int setting_parse(const struct setting *setting, const char *text, struct settings *settings,
                  struct error *error)
{
    char list[SETTING_TEXT_BYTES];
    if (snprintf(list, sizeof list, "%s", text) >= SETTING_TEXT_BYTES)
        return FAIL(error, EINVAL, "the value is longer than %d bytes", SETTING_TEXT_BYTES - 1);
    void *value = (char *)settings + setting->offset;
    switch (setting->type) {
    case SETTING_SWITCH:
        return parse_switch(text, value, error);
    case SETTING_INTEGER:
        return option_integer(text, setting->least, setting->most, value, error);
    case SETTING_NUMBER:
        return option_number(text, setting->least, setting->most, value, error);
    case SETTING_NUMBERS:
    case SETTING_RANGE:
    case SETTING_POSE:
        return parse_numbers(setting, text, value, error);
    case SETTING_FOLDERS:
        return add_folder(text, value, error);
    case SETTING_LABELS:
        return parse_labels(list, value, error);
    case SETTING_WORD:
        return parse_word(setting, text, value, error);
    case SETTING_WORDS:
        return parse_words(setting, list, value, error);
    case SETTING_KERNELS:
        return parse_kernels(text, value, error);
    default:
        return parse_text(setting, text, value, error);
    }
}

static void print_words(FILE *out, const struct setting *setting, unsigned bits)
{
    for (int i = 0, printed = 0; i < setting->most; i++)
        if (bits >> i & 1)
            fprintf(out, "%s%s", printed++ ? "," : "", setting->words[i]);
    if (!bits)
        fputs(NO_WORDS, out);
}

static void print_value(FILE *out, const struct setting *setting, const void *value)
{
    const struct setting_numbers *numbers = value;
    const struct setting_folders *folders = value;
    switch (setting->type) {
    case SETTING_SWITCH:
        fputs(*(const bool *)value ? "yes" : "no", out);
        break;
    case SETTING_INTEGER:
        fprintf(out, "%d", *(const int *)value);
        break;
    case SETTING_NUMBER:
        fprintf(out, "%.15g", *(const double *)value);
        break;
    case SETTING_NUMBERS:
    case SETTING_RANGE:
    case SETTING_POSE:
        for (int i = 0; i < numbers->count; i++)
            fprintf(out, "%s%.15g", i ? "," : "", numbers->values[i]);
        break;
    case SETTING_FOLDERS:
        for (int i = 0; i < folders->count; i++)
            fprintf(out, "%s%s", i ? "\n" : "", folders->paths[i]);
        break;
    case SETTING_WORD:
        fputs(setting->words[*(const int *)value], out);
        break;
    case SETTING_WORDS:
        print_words(out, setting, *(const unsigned *)value);
        break;
    case SETTING_KERNELS:
        fputs(cpu_level_name(*(const int *)value), out);
        break;
    default:
        fputs(value, out);
    }
}

char *setting_format(const struct setting *setting, const struct settings *settings)
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    print_value(out, setting, (const char *)settings + setting->offset);
    fclose(out);
    return text;
}

bool setting_names_place(const struct setting *setting)
{
    enum setting_type type = setting->type;
    return type == SETTING_PATH || type == SETTING_FOLDERS || type == SETTING_SOURCE ||
           type == SETTING_ENDPOINT || type == SETTING_KEY;
}

const struct setting *setting_needing_restart(const struct settings *a, const struct settings *b)
{
    for (const struct setting *row = SETTING_TABLE; row->name; row++) {
        char *first = setting_format(row, a), *second = setting_format(row, b);
        bool differs = strcmp(first, second) != 0;
        free(first);
        free(second);
        if (differs && !row->live)
            return row;
    }
    return NULL;
}
