/* Holds every vector level's kernels to the plain C reference. Each module adds a file of checks:
 *
 *     KERNEL_CHECK(blur_rows)
 *     {
 *         int width = check_size(check, 200);
 *         const uint8_t *input = check_input(check, width, 1);
 *         struct check_output output = check_output(check, width, 1);
 *         blur_kernels_reference.row(input, width, output.expected);
 *         blur_kernels_for(check->level)->row(input, width, output.actual);
 *     }
 *
 * The body runs many times at each level. After each run the outputs are compared, the guard bytes round
 * them are checked and all buffers are freed. It needs only libc, so that it also runs under emulation. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/cpu.h"
#include "base/random.h"

struct check {
    enum cpu_level level; /* under test */
    struct random random;
};

struct check_output {
    void *expected, *actual;
};

typedef void check_function(struct check *check);

void check_register(const char *name, check_function *function);

#define KERNEL_CHECK(name)                                                                                   \
    static check_function check_##name;                                                                      \
    __attribute__((constructor)) static void register_##name(void)                                           \
    {                                                                                                        \
        check_register(#name, check_##name);                                                                 \
    }                                                                                                        \
    static void check_##name(struct check *check)

/* From 1 to `most`, often tiny or next to a multiple of a vector's width. */
int check_size(struct check *check, int most);

/* Random bytes, often extreme ones, aligned to `size` only and followed by MEMORY_SLACK_BYTES that may be
 * read. Overwrite them where the kernel has preconditions. */
void *check_input(struct check *check, size_t count, size_t size);

/* Two buffers that start with the same random bytes, and must end with the same. A kernel that may write
 * past the end needs a larger count, and the check then clears that tail in both. */
struct check_output check_output(struct check *check, size_t count, size_t size);

/* For return values, and results that are not in an output. */
void check_that(struct check *check, bool holds, const char *claim);
#define CHECK_THAT(claim) check_that(check, claim, #claim)
