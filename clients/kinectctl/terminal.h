/* Printing what a daemon sent, for people. */
#pragma once

#include "protocol/json.h"

#define TERMINAL_CLEAR_LINE "\033[K"
#define TERMINAL_CLEAR_BELOW "\033[J"
#define TERMINAL_NO_WRAP "\033[?7l"
#define TERMINAL_WRAP "\033[?7h"
#define TERMINAL_BOLD "\033[1m"
#define TERMINAL_PLAIN "\033[m"

/* The member, made printable where it lies; empty if absent. */
const char *shown_text(const cJSON *object, const char *key);

/* The same for a string itself. */
const char *shown_item(const cJSON *item);

/* 0 if absent. */
double shown_number(const cJSON *object, const char *key);

/* The text, made printable, then blanks up to this many characters, and at least one. */
void print_column(const char *text, int width);

/* Lets SIGINT and SIGTERM end a wait, and not the process. */
void catch_interrupts(void);
bool was_interrupted(void);
