/* Allocation that cannot fail. Sizes from outside are checked against stated limits before they get here,
 * so running out is the machine's fault: the process aborts, and its supervisor restarts it. */
#pragma once

#include <stddef.h>
#include <stdlib.h>

/* Every block is followed by this many spare bytes, so that a kernel may read or write a whole vector at its
 * end. */
enum { MEMORY_SLACK_BYTES = 64 };

/* Zeroed. Release with free(). */
void *memory_allocate(size_t count, size_t size) __attribute__((malloc, returns_nonnull));

/* The same, starting on a cache line. */
void *memory_allocate_aligned(size_t bytes) __attribute__((malloc, returns_nonnull));

/* Keeps the contents; what is added is not zeroed. */
void *memory_resize(void *block, size_t count, size_t size) __attribute__((returns_nonnull));

void *memory_copy(const void *block, size_t count, size_t size) __attribute__((malloc, returns_nonnull));

/* A new string. Release with free(). */
char *memory_format(const char *format, ...) __attribute__((format(printf, 1, 2), malloc, returns_nonnull));

/* Of this process. All are 0 where /proc is missing. */
struct memory_use {
    size_t mapped_bytes, resident_bytes;
    size_t file_bytes; /* the resident pages of mapped files, which the kernel may take back */
};

struct memory_use memory_measure(void);

#define NEW(type, count) ((type *)memory_allocate(count, sizeof(type)))
#define RESIZE(array, count) ((array) = memory_resize(array, count, sizeof(__typeof__(*(array)))))
#define COUNT_OF(array) (sizeof(array) / sizeof(__typeof__((array)[0])))
