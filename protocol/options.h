/* Command lines, from a table that also gives --help. */
#pragma once

#include <stdbool.h>

#include "protocol/error.h"

struct command_option {
    const char *name;       /* without dashes */
    const char *value_name; /* as --help shows it; NULL for a flag */
    const char *help;

    /* One of these receives the option. It keeps its value if the option is not given. */
    bool *flag;
    const char **text;
    int *integer;
    double *number;
    int (*take)(const struct command_option *option, const char *value, struct error *error);

    double least, most; /* for integer and number */
    void *context;      /* for take */
};

enum { COMMAND_MAX_OPERANDS = 4 };

struct command_line {
    const char *usage;                           /* "kinectlab info FILE" */
    const char *summary;                         /* one or more lines on what the command does */
    const struct command_option *options;        /* ends with {0}; may be NULL */
    const char **operands[COMMAND_MAX_OPERANDS]; /* where each goes; all that are listed are required */
};

/* For main threads. On --help it prints the help and exits with 0. */
int options_parse(const struct command_line *line, int argc, char **argv, struct error *error);

enum { SCAN_MAX_WORDS = 8 }; /* more than any command takes */

struct scanned_words {
    const char *list[SCAN_MAX_WORDS + 1]; /* ends with NULL */
    int count;
    bool wants_help;
};

/* The parts of options_parse, for a program with several commands and one table of options. */
int options_scan(const struct command_option *options, int argc, char **argv, struct scanned_words *words,
                 struct error *error);
void option_print(const struct command_option *option);

/* Reads one finite number from `least` to `most`, with nothing else but blanks. */
int option_number(const char *text, double least, double most, double *number, struct error *error);
int option_integer(const char *text, double least, double most, int *integer, struct error *error);

/* Reads exactly `count` finite numbers that commas or blanks part, as in "X,Y,W,H". */
int option_numbers(const char *text, int count, double *numbers, struct error *error);

/* Refuses four numbers whose length is not 1, to within what two decimals can give. */
int option_check_quaternion(const double quaternion[4], struct error *error);
