/* check_kernels [SEED [NAME]]: runs every check, or those whose names contain NAME, at every level. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "check.h"

enum { ROUNDS = 200, MAX_CHECKS = 256, MAX_BUFFERS = 64, GUARD_BYTES = 128, WIDEST_VECTOR_BYTES = 64 };

/* An input, or a pair of outputs. Each block is a guard, the payload, and another guard. */
struct buffer {
    uint8_t *pristine, *expected, *actual; /* the last two are NULL for an input */
    size_t start, end, element_bytes;
};

struct run {
    struct check check; /* first, so that the helpers can find the rest */
    struct buffer buffers[MAX_BUFFERS];
    int buffer_count;
    char fault[200];
};

static struct entry {
    const char *name;
    check_function *function;
} entries[MAX_CHECKS];
static int entry_count;

void check_register(const char *name, check_function *function)
{
    if (entry_count == MAX_CHECKS)
        abort();
    entries[entry_count++] = (struct entry){name, function};
}

int check_size(struct check *check, int most)
{
    int any = 1 + (int)random_below(&check->random, most);
    switch (random_below(&check->random, 4)) {
    case 0:
        return 1 + any % min_int(most, 5);
    case 1:
        return clamp_int(round_up(any, 16) - 1 + (int)random_below(&check->random, 3), 1, most);
    default:
        return any;
    }
}

static struct buffer *add_buffer(struct run *run, size_t count, size_t size)
{
    static const uint8_t extremes[] = {0, 0, 0xff, 0xff, 0x7f, 0x80, 1, 0xfe};
    struct random *random = &run->check.random;
    if (run->buffer_count == MAX_BUFFERS)
        abort();
    struct buffer *buffer = &run->buffers[run->buffer_count++];
    size_t start = GUARD_BYTES + size * random_below(random, WIDEST_VECTOR_BYTES);
    *buffer = (struct buffer){.start = start, .end = start + count * size, .element_bytes = size};
    buffer->pristine = NEW(uint8_t, buffer->end + GUARD_BYTES);
    bool extreme = random_below(random, 4) == 0;
    for (size_t i = 0; i < buffer->end + GUARD_BYTES; i++) {
        uint8_t byte = random_bits(random);
        buffer->pristine[i] = extreme ? extremes[byte % COUNT_OF(extremes)] : byte;
    }
    return buffer;
}

void *check_input(struct check *check, size_t count, size_t size)
{
    struct buffer *buffer = add_buffer((struct run *)check, count, size);
    return buffer->pristine + buffer->start;
}

struct check_output check_output(struct check *check, size_t count, size_t size)
{
    struct buffer *buffer = add_buffer((struct run *)check, count, size);
    buffer->expected = memory_copy(buffer->pristine, buffer->end + GUARD_BYTES, 1);
    buffer->actual = memory_copy(buffer->pristine, buffer->end + GUARD_BYTES, 1);
    return (struct check_output){buffer->expected + buffer->start, buffer->actual + buffer->start};
}

void check_that(struct check *check, bool holds, const char *claim)
{
    struct run *run = (struct run *)check;
    if (!holds && !run->fault[0])
        snprintf(run->fault, sizeof run->fault, "it is not so that %s", claim);
}

static void compare_output(struct run *run, int index)
{
    const struct buffer *buffer = &run->buffers[index];
    for (size_t i = 0; i < buffer->end + GUARD_BYTES && !run->fault[0]; i++) {
        if (i < buffer->start || i >= buffer->end) {
            if (buffer->actual[i] != buffer->pristine[i] || buffer->expected[i] != buffer->pristine[i])
                snprintf(run->fault, sizeof run->fault, "buffer %d was written outside its bounds", index);
        } else if (buffer->actual[i] != buffer->expected[i]) {
            snprintf(run->fault, sizeof run->fault, "buffer %d differs at element %zu of %zu", index,
                     (i - buffer->start) / buffer->element_bytes,
                     (buffer->end - buffer->start) / buffer->element_bytes);
        }
    }
}

static bool passes(const struct entry *entry, enum cpu_level level, uint64_t seed)
{
    struct run run = {.check = {level, {seed}}};
    for (int round = 0; round < ROUNDS && !run.fault[0]; round++) {
        run.buffer_count = 0;
        entry->function(&run.check);
        for (int i = 0; i < run.buffer_count; i++) {
            if (run.buffers[i].actual)
                compare_output(&run, i);
            free(run.buffers[i].pristine);
            free(run.buffers[i].expected);
            free(run.buffers[i].actual);
        }
    }
    printf("%-32s %-8s %s\n", entry->name, cpu_level_name(level), run.fault[0] ? run.fault : "ok");
    return !run.fault[0];
}

int main(int argc, char **argv)
{
    uint64_t seed = argc > 1 ? strtoull(argv[1], NULL, 10) : (uint64_t)clock_wall_ns();
    setlinebuf(stdout);
    printf("seed %" PRIu64 "\n", seed);
    int ran = 0, failed = 0;
    for (int i = 0; i < entry_count; i++) {
        if (argc > 2 && !strstr(entries[i].name, argv[2]))
            continue;
        for (enum cpu_level level = CPU_BASELINE; level <= cpu_best_level(); level++, ran++)
            failed += !passes(&entries[i], level, seed);
    }
    printf("%d of %d passed\n", ran - failed, ran);
    return failed || !ran ? EXIT_FAILURE : EXIT_SUCCESS;
}
