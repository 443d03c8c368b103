/* fuzz_quick: lists the targets.
 * fuzz_quick TARGET: runs its seeds, and the same mutations of them every time.
 * fuzz_quick TARGET FILE: runs one input, such as a fault that libFuzzer saved. */
#include <ctype.h>
#include <stdio.h>

#include "base/random.h"
#include "fuzz.h"

enum { MOST_CHANGES = 3, LONGEST_PIECE = 40 };

static struct byte_buffer seeds; /* of struct byte_buffer */

static void keep_seed(struct span seed)
{
    *BUFFER_APPEND(&seeds, struct byte_buffer) =
        (struct byte_buffer){memory_copy(seed.bytes, seed.size, 1), seed.size, seed.size};
}

static void splice(struct byte_buffer *input, size_t at, size_t removed, struct span added)
{
    struct byte_buffer changed = {0};
    removed = removed < input->size - at ? removed : input->size - at;
    buffer_extend(&changed, 0);
    buffer_put(&changed, input->bytes, at);
    buffer_put(&changed, added.bytes, added.size);
    buffer_put(&changed, input->bytes + at + removed, input->size - at - removed);
    free(input->bytes);
    *input = changed;
}

static void replace_next_number(struct byte_buffer *input, size_t at, struct random *random)
{
    static const char *const extremes[] = {"0",    "-1",    "4097",   "2147483648", "9223372036854775807",
                                           "1e38", "1e308", "1e-320", "null",       "\"\"",
                                           "[]",   "nan"};
    while (at < input->size && !isdigit(input->bytes[at]))
        at++;
    size_t end = at;
    while (end < input->size && (isdigit(input->bytes[end]) || input->bytes[end] == '.'))
        end++;
    splice(input, at, end - at, span_of_text(extremes[random_below(random, COUNT_OF(extremes))]));
}

static void mutate(struct byte_buffer *input, struct random *random)
{
    enum { FLIP, EXTREME_WORD, EXTREME_NUMBER, DELETE, REPEAT, TRUNCATE, KINDS };
    static const uint32_t words[] = {0, 1, INT32_MAX, UINT32_MAX, 1U << 31, 0x7f800000, 0x7fc00000};
    size_t at = random_below(random, input->size), piece = 1 + random_below(random, LONGEST_PIECE);
    const uint32_t *word = &words[random_below(random, COUNT_OF(words))];
    switch (random_below(random, KINDS)) {
    case FLIP:
        input->bytes[at] ^= 1 << piece % 8;
        break;
    case EXTREME_WORD:
        splice(input, at, sizeof *word, (struct span){(const uint8_t *)word, sizeof *word});
        break;
    case EXTREME_NUMBER:
        replace_next_number(input, at, random);
        break;
    case DELETE:
        splice(input, at, piece, (struct span){0});
        break;
    case REPEAT:
        splice(input, at, 0,
               (struct span){input->bytes + at, piece < input->size - at ? piece : input->size - at});
        break;
    default:
        input->size = at;
    }
}

/* In a block of just its size, so that a sanitizer sees a read past the end. */
static bool run_exactly(const struct fuzz_target *target, struct span input)
{
    uint8_t *copy = malloc(input.size + !input.size);
    REQUIRE(copy);
    if (input.size > 0)
        memcpy(copy, input.bytes, input.size);
    bool accepted = target->run((struct span){copy, input.size});
    free(copy);
    return accepted;
}

static void run_mutations(const struct fuzz_target *target)
{
    struct random random = {1};
    target->make_seeds(keep_seed);
    struct byte_buffer *all = BUFFER_ITEMS(&seeds, struct byte_buffer);
    int count = (int)BUFFER_COUNT(&seeds, struct byte_buffer), accepted = 0;
    REQUIRE(count > 0);
    for (int i = 0; i < count; i++) {
        fprintf(stderr, "seed %d\n", i);
        REQUIRE(run_exactly(target, buffer_span(&all[i])));
    }
    for (int round = 0; round < target->quick_rounds; round++) {
        struct byte_buffer input = {0};
        buffer_put(&input, all[round % count].bytes, all[round % count].size);
        for (uint32_t left = 1 + random_below(&random, MOST_CHANGES); left > 0 && input.size > 0; left--)
            mutate(&input, &random);
        accepted += run_exactly(target, buffer_span(&input));
        free(input.bytes);
    }
    fprintf(stderr, "%s: %d of %d mutations were accepted\n", target->name, accepted, target->quick_rounds);
    REQUIRE(accepted < target->quick_rounds);
}

int main(int argc, char **argv)
{
    for (const struct fuzz_target *const *target = fuzz_targets; *target && argc == 1; target++)
        puts((*target)->name);
    if (argc == 1)
        return EXIT_SUCCESS;
    const struct fuzz_target *target = fuzz_target_named(argv[1]);
    struct byte_buffer given = argc > 2 ? fuzz_read(argv[2]) : (struct byte_buffer){0};
    fuzz_enter_folder();
    if (given.bytes)
        puts(run_exactly(target, buffer_span(&given)) ? "accepted" : "refused");
    else
        run_mutations(target);
    if (target->finish)
        target->finish();
    free(given.bytes);
    return EXIT_SUCCESS;
}
