/* libFuzzer's entry points, for the target that FUZZ_TARGET names. Seeds go to the folder FUZZ_CORPUS. Paths
 * on the command line must be absolute. */
#include <stdio.h>

#include "base/files.h"
#include "fuzz.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static const struct fuzz_target *target;

static void save_seed(struct span seed)
{
    static int count;
    char *path = memory_format("%s/seed-%d", getenv("FUZZ_CORPUS"), count++);
    REQUIRE(file_write_atomic(path, seed.bytes, seed.size, FILE_REPLACE_EXISTING, &fuzz_error) == 0);
    free(path);
}

int LLVMFuzzerInitialize(int *argc __attribute__((unused)), char ***argv __attribute__((unused)))
{
    target = fuzz_target_named(getenv("FUZZ_TARGET"));
    fuzz_enter_folder();
    if (target->finish)
        REQUIRE(atexit(target->finish) == 0);
    if (getenv("FUZZ_CORPUS"))
        target->make_seeds(save_seed);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    target->run((struct span){bytes, size});
    return 0;
}
