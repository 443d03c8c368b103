/* Text files that list images with their times, a line each, as TUM folders and fakenect dumps have. */
#pragma once

#include "formats/bytes.h"
#include "protocol/error.h"

/* `line` has no blanks at either end. */
typedef int line_handler(void *context, char *line, bool is_unfinished, struct error *error);

/* Leaves out empty lines and those that begin with '#'. The last line is unfinished if no line end follows
 * it. An error gains the file's name and the line's number. */
int text_lines_read(const char *path, line_handler *handler, void *context, struct error *error);

/* Reads decimal seconds without rounding, and moves *text past them. False if it does not begin with any. */
bool text_take_seconds(char **text, int64_t *ns);

struct timed_file {
    int64_t stamp_ns;
    char *path;
};

/* Start from zero. */
struct timed_list {
    struct byte_buffer files;
    int count;
};

/* `name` is relative to the folder. */
void timed_list_add(struct timed_list *list, int64_t stamp_ns, const char *folder, const char *name);
void timed_list_clear(struct timed_list *list);

static inline const struct timed_file *timed_list_at(const struct timed_list *list, int index)
{
    return BUFFER_ITEMS(&list->files, struct timed_file) + index;
}

void timed_list_sort(struct timed_list *list);

/* In a sorted list. NULL if none is within the tolerance. */
const char *timed_list_nearest(const struct timed_list *list, int64_t stamp_ns, int64_t tolerance_ns);
