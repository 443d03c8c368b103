#include "base/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static _Noreturn void give_up(void)
{
    fputs("out of memory\n", stderr);
    abort();
}

static size_t padded_bytes(size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) ||
        __builtin_add_overflow(bytes, MEMORY_SLACK_BYTES, &bytes))
        give_up();
    return bytes;
}

void *memory_allocate(size_t count, size_t size)
{
    void *block = calloc(1, padded_bytes(count, size));
    if (!block)
        give_up();
    return block;
}

void *memory_allocate_aligned(size_t bytes)
{
    enum { CACHE_LINE_BYTES = 64 };
    void *block;
    if (posix_memalign(&block, CACHE_LINE_BYTES, padded_bytes(bytes, 1)) != 0)
        give_up();
    return memset(block, 0, padded_bytes(bytes, 1));
}

void *memory_resize(void *block, size_t count, size_t size)
{
    void *resized = realloc(block, padded_bytes(count, size));
    if (!resized)
        give_up();
    return resized;
}

void *memory_copy(const void *block, size_t count, size_t size)
{
    void *copy = memory_allocate(count, size);
    return count ? memcpy(copy, block, count * size) : copy;
}

char *memory_format(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0)
        give_up();
    return text;
}

struct memory_use memory_measure(void)
{
    char text[128] = "", *next = text;
    FILE *file = fopen("/proc/self/statm", "re");
    if (file && !fgets(text, sizeof text, file))
        text[0] = '\0';
    if (file)
        fclose(file);
    size_t bytes[3];
    for (size_t i = 0; i < COUNT_OF(bytes); i++)
        bytes[i] = strtoull(next, &next, 10) * getpagesize();
    return (struct memory_use){bytes[0], bytes[1], bytes[2]};
}
