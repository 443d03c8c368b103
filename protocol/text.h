/* Users' text stays text. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "protocol/error.h"

/* Replaces control characters and bytes that are not UTF-8 with '?'. */
void text_make_printable(char *text);

bool text_is_utf8(const char *text, size_t length);

/* How many characters UTF-8 text has. */
size_t text_count_characters(const char *text);

/* The one rule for names of labels, recordings and instances, which become file names and list items: 1 to
 * 64 bytes of printable UTF-8, with no '/', '\' or ',', no blank at either end and no '.' or '-' in front.
 * `what` says what is named, for the message. */
int text_check_name(const char *what, const char *name, struct error *error);
