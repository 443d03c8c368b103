/* One target for each parser of outside data. libfuzzer.c drives them for as long as it is let, and quick.c
 * for a fixed number of seeded mutations. A target runs in a private, current folder. */
#pragma once

#include "base/frame.h"
#include "formats/bytes.h"
#include "protocol/message.h"

typedef void seed_taker(struct span seed);

struct fuzz_target {
    const char *name;
    /* Gives sound inputs, made by the product's own writers where it has one. */
    void (*make_seeds)(seed_taker *take);
    /* True if the input was accepted, as every seed must be. Aborts if a promise is broken. */
    bool (*run)(struct span input);
    int quick_rounds;
    void (*finish)(void); /* may be NULL */
};

extern const struct fuzz_target fuzz_recording, fuzz_cdr, fuzz_folder, fuzz_model, fuzz_furniture,
    fuzz_lesson, fuzz_request, fuzz_frame, fuzz_message, fuzz_settings, fuzz_mesh, fuzz_ros1, fuzz_sqlite,
    fuzz_tiff, fuzz_labels;

/* Ends with NULL. */
extern const struct fuzz_target *const fuzz_targets[];

/* Exits if there is none. */
const struct fuzz_target *fuzz_target_named(const char *name);

/* Makes a private folder, which is also home, and removes it at exit. */
void fuzz_enter_folder(void);

#define REQUIRE(claim) ((claim) ? (void)0 : fuzz_fail(__FILE__, __LINE__, #claim))
_Noreturn void fuzz_fail(const char *file, int line, const char *claim);

/* For calls that may fail: a failure must leave a message, which is then cleared. True for success. */
extern struct error fuzz_error;
bool fuzz_accepts(int status);

/* A frame of a simulator's variant, for the caller to release. */
struct frame *fuzz_sample_frame(const char *variant, int number);
const struct kinectd_message *fuzz_sample_message(void);
void fuzz_check_frame(const struct frame *frame);

void fuzz_write(const char *path, struct span contents);
struct byte_buffer fuzz_read(const char *path);

/* A file or a whole folder, if it exists. */
void fuzz_remove(const char *path);

/* Several files in one input, each after a line "@@NAME". It has no lengths for a mutation to spoil. */
enum { BUNDLE_NAME_BYTES = 64 };

void bundle_add(struct byte_buffer *bundle, const char *name, struct span contents);

/* False at the end. A name never leads out of the folder. */
bool bundle_take(struct span *bundle, char name[BUNDLE_NAME_BYTES], struct span *contents);
