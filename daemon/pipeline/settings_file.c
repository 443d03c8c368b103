#include "pipeline/settings_file.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/files.h"
#include "base/memory.h"
#include "pipeline/setting_table.h"
#include "sources/source_type.h"

enum { FILE_MAX_BYTES = 1 << 20 };

struct reading {
    const char *path;
    struct settings *settings;
    uint64_t seen; /* a bit for each row of the table */
    struct error *error;
};

char *settings_file_find(const char *instance)
{
    const char *config = getenv("XDG_CONFIG_HOME"), *home = getenv("HOME");
    const char *stem = *instance ? instance : "kinectd";
    char *path = config && config[0] == '/'
                     ? memory_format("%s/kinectd/%s.conf", config, stem)
                     : memory_format("%s/.config/kinectd/%s.conf", home ? home : "", stem);
    if (file_exists(path))
        return path;
    free(path);
    path = memory_format("%s/kinectd/%s.conf", SYSCONF_DIR, stem);
    if (file_exists(path))
        return path;
    free(path);
    return NULL;
}

/* Choosing the file is the command line's business. */
static bool belongs_in_file(const struct setting *setting)
{
    return setting->offset != offsetof(struct settings, config) &&
           setting->offset != offsetof(struct settings, instance);
}

static bool begins_comment(const char *text)
{
    return *text == '#' || *text == ';';
}

/* Removes quotes, and a comment that follows a blank. */
static int trim_value(char *value, struct error *error)
{
    if (*value == '"' || *value == '\'') {
        char *close = strchr(value + 1, *value);
        const char *rest = close ? close + 1 + strspn(close + 1, " \t") : NULL;
        if (!rest || (*rest && !begins_comment(rest)))
            return FAIL(error, EINVAL, "quotes must enclose the whole value");
        *close = '\0';
        memmove(value, value + 1, close - value);
        return 0;
    }
    char *end = value;
    for (char *word = value; *word && !begins_comment(word); word = end + strspn(end, " \t"))
        end = word + strcspn(word, " \t");
    *end = '\0';
    return 0;
}

static char *anchor_path(const struct setting *setting, const char *value, const char *file)
{
    bool is_path = setting->type == SETTING_PATH || setting->type == SETTING_FOLDERS ||
                   (setting->type == SETTING_KEY && path_has_suffix(value, ".key")) ||
                   (setting->type == SETTING_SOURCE && source_type_of(value) == SOURCE_TYPE_PATH);
    const char *home = getenv("HOME"), *slash = strrchr(file, '/');
    if (is_path && home && strncmp(value, "~/", 2) == 0)
        return memory_format("%s%s", home, value + 1);
    if (is_path && slash && *value && *value != '/')
        return memory_format("%.*s/%s", (int)(slash - file), file, value);
    return memory_format("%s", value);
}

static int take_setting(struct reading *reading, const char *name, char *value)
{
    struct error *error = reading->error;
    const struct setting *setting;
    if (setting_find(name, &setting, error) < 0)
        return -EINVAL;
    if (!belongs_in_file(setting))
        return FAIL(error, EINVAL, "%s can only be given on the command line", setting->name);
    uint64_t bit = UINT64_C(1) << (setting - SETTING_TABLE);
    if (reading->seen & bit && setting->type != SETTING_FOLDERS)
        return FAIL(error, EINVAL, "%s is set twice", setting->name);
    reading->seen |= bit;
    int status = trim_value(value, error);
    if (status == 0) {
        char *anchored = anchor_path(setting, value, reading->path);
        status = setting_parse(setting, anchored, reading->settings, error);
        free(anchored);
    }
    if (status < 0)
        error_prefix(error, "%s", setting->name);
    return status;
}

static char *strip(char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    for (char *end = text + strlen(text); end > text && isspace((unsigned char)end[-1]);)
        *--end = '\0';
    return text;
}

static int take_line(struct reading *reading, char *line)
{
    static const char own_section[] = "[kinectd]";
    line = strip(line);
    if (!*line || begins_comment(line) || strncasecmp(line, own_section, strlen(own_section)) == 0)
        return 0;
    if (*line == '[')
        return FAIL(reading->error, EINVAL, "settings have no sections; remove %.80s", line);
    char *name = strsep(&line, "=:");
    if (!line)
        return FAIL(reading->error, EINVAL, "expected 'name = value'");
    return take_setting(reading, strip(name), strip(line));
}

/* Lines may end in a lone CR, and text that is copied from a page has no-break spaces. */
static void make_plain(char *text)
{
    static const char no_break_space[] = "\xc2\xa0";
    char *plain = text;
    for (; *text; text++) {
        bool is_space = strncmp(text, no_break_space, strlen(no_break_space)) == 0;
        text += is_space;
        *plain++ = is_space ? ' ' : *text == '\r' && text[1] != '\n' ? '\n' : *text;
    }
    *plain = '\0';
}

static int parse_lines(char *text, size_t size, struct reading *reading)
{
    if (strlen(text) != size)
        return FAIL(reading->error, EINVAL, "%s is not UTF-8 text; save it as that", reading->path);
    make_plain(text);
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    if (strncmp(text, byte_order_mark, strlen(byte_order_mark)) == 0)
        text += strlen(byte_order_mark);
    for (int number = 1; text; number++)
        if (take_line(reading, strsep(&text, "\n")) < 0) {
            error_prefix(reading->error, "%s, line %d", reading->path, number);
            return -EINVAL;
        }
    return 0;
}

int settings_file_read(const char *path, struct settings *settings, struct error *error)
{
    char *text;
    size_t size;
    int status = file_read(path, FILE_MAX_BYTES, &text, &size, error);
    if (status < 0)
        return status;
    status = parse_lines(text, size, &(struct reading){.path = path, .settings = settings, .error = error});
    free(text);
    return status;
}

void settings_file_print(const struct settings *settings)
{
    for (const struct setting *row = SETTING_TABLE; row->name; row++) {
        char *text = setting_format(row, settings), *rest = text;
        for (const char *value; belongs_in_file(row) && (value = strsep(&rest, "\n"));)
            printf(strpbrk(value, "#;'") ? "%s = \"%s\"\n" : "%s = %s\n", row->name, value);
        free(text);
    }
}
