/* A function that can fail returns 0 or a negative errno, and leaves one line that names the cause. */
#pragma once

enum { ERROR_TEXT_BYTES = 768 };

struct error {
    char text[ERROR_TEXT_BYTES];
};

void error_write(struct error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Puts "CONTEXT: " before the present text. */
void error_prefix(struct error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Writes the message and yields -code. A macro, so that analysers see that the result is not 0. */
#define FAIL(error, code, ...) (error_write(error, __VA_ARGS__), -(code))
