#include "formats/folders/timed_list.h"

#include <ctype.h>
#include <errno.h>

#include "base/files.h"
#include "formats/timeline.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum { MAX_LIST_BYTES = 256 << 20 };

static char *trim(char *line)
{
    size_t length = strlen(line);
    while (length > 0 && isspace((unsigned char)line[length - 1]))
        line[--length] = '\0';
    return line + strspn(line, " \t");
}

static int handle_lines(char *text, line_handler *handler, void *context, struct error *error)
{
    if (strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        text += strlen(BYTE_ORDER_MARK);
    for (int number = 1; *text; number++) {
        char *line = text, *end = text + strcspn(text, "\r\n");
        bool is_unfinished = *end == '\0';
        text = end + !is_unfinished + (end[0] == '\r' && end[1] == '\n');
        *end = '\0';
        line = trim(line);
        if (*line && *line != '#' && handler(context, line, is_unfinished, error) < 0) {
            error_prefix(error, "line %d", number);
            return -EINVAL;
        }
    }
    return 0;
}

int text_lines_read(const char *path, line_handler *handler, void *context, struct error *error)
{
    char *text;
    size_t size;
    int status = file_read(path, MAX_LIST_BYTES, &text, &size, error);
    if (status < 0)
        return status;
    status = strlen(text) < size ? FAIL(error, EINVAL, "it is not plain text; save it as UTF-8")
                                 : handle_lines(text, handler, context, error);
    if (status < 0)
        error_prefix(error, "%s", path);
    free(text);
    return status;
}

bool text_take_seconds(char **text, int64_t *ns)
{
    char *at = *text;
    int64_t seconds = 0, fraction_ns = 0;
    for (; isdigit((unsigned char)*at) && seconds < LATEST_STAMP_S; at++)
        seconds = 10 * seconds + *at - '0';
    if (at == *text || seconds >= LATEST_STAMP_S)
        return false;
    if (*at == '.')
        for (int64_t place_ns = NS_PER_S / 10; isdigit((unsigned char)*++at); place_ns /= 10)
            fraction_ns += (*at - '0') * place_ns;
    *ns = seconds * NS_PER_S + fraction_ns;
    *text = at;
    return true;
}

void timed_list_add(struct timed_list *list, int64_t stamp_ns, const char *folder, const char *name)
{
    char *path = name[0] == '/' ? memory_format("%s", name) : memory_format("%s/%s", folder, name);
    for (char *at = path + strlen(path) - strlen(name); (at = strchr(at, '\\'));)
        *at = '/'; /* as Windows writes it */
    *BUFFER_APPEND(&list->files, struct timed_file) = (struct timed_file){stamp_ns, path};
    list->count++;
}

void timed_list_clear(struct timed_list *list)
{
    for (int i = 0; i < list->count; i++)
        free(timed_list_at(list, i)->path);
    free(list->files.bytes);
}

static int compare_files(const void *a, const void *b)
{
    const struct timed_file *first = a, *second = b;
    if (first->stamp_ns == second->stamp_ns)
        return strcmp(first->path, second->path);
    return first->stamp_ns < second->stamp_ns ? -1 : 1;
}

void timed_list_sort(struct timed_list *list)
{
    if (list->count > 0)
        qsort(list->files.bytes, list->count, sizeof(struct timed_file), compare_files);
}

const char *timed_list_nearest(const struct timed_list *list, int64_t stamp_ns, int64_t tolerance_ns)
{
    int later = 0;
    for (int end = list->count; later < end;) {
        int middle = later + (end - later) / 2;
        if (timed_list_at(list, middle)->stamp_ns < stamp_ns)
            later = middle + 1;
        else
            end = middle;
    }
    const char *nearest = NULL;
    for (int i = later - (later > 0); i <= later && i < list->count; i++) {
        int64_t distance_ns = llabs(timed_list_at(list, i)->stamp_ns - stamp_ns);
        if (distance_ns <= tolerance_ns) {
            nearest = timed_list_at(list, i)->path;
            tolerance_ns = distance_ns;
        }
    }
    return nearest;
}
