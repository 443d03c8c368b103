#include "protocol/options.h"

#include <errno.h>
#include <getopt.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_OPTION_CODE = 256, HELP_COLUMN = 28 };

/* The leading '-' keeps operands in order. Digits are listed so that a negative number is an operand. */
static const char SHORT_OPTIONS[] = "-:h0::1::2::3::4::5::6::7::8::9::.::";
static const char BLANKS[] = " \t";

int option_numbers(const char *text, int count, double *numbers, struct error *error)
{
    const char *next = text;
    int found = 0;
    for (char *end; found < count; found++) {
        if (found > 0 && *next == ',')
            next++;
        numbers[found] = strtod(next, &end);
        if (end == next || !isfinite(numbers[found]) || !strchr(", \t", *end))
            break;
        next = end + strspn(end, BLANKS);
    }
    if (found == count && !*next)
        return 0;
    if (count == 1)
        return FAIL(error, EINVAL, "'%.80s' is not a number", text);
    return FAIL(error, EINVAL, "'%.80s' is not %d numbers with commas between them", text, count);
}

int option_number(const char *text, double least, double most, double *number, struct error *error)
{
    double value;
    int status = option_numbers(text, 1, &value, error);
    if (status < 0)
        return status;
    if (value < least || value > most)
        return FAIL(error, EINVAL, "%.10g is outside the range %.10g to %.10g", value, least, most);
    *number = value;
    return 0;
}

int option_integer(const char *text, double least, double most, int *integer, struct error *error)
{
    double value = 0;
    int status = option_number(text, least, most, &value, error);
    if (status < 0)
        return status;
    if (value != floor(value))
        return FAIL(error, EINVAL, "%g is not a whole number", value);
    *integer = (int)value;
    return 0;
}

int option_check_quaternion(const double quaternion[4], struct error *error)
{
    const double rounding = 0.02;
    double length = hypot(hypot(quaternion[0], quaternion[1]), hypot(quaternion[2], quaternion[3]));
    if (fabs(length - 1) > rounding)
        return FAIL(error, EINVAL, "the quaternion has length %.3g, and should have 1", length);
    return 0;
}

void option_print(const struct command_option *option)
{
    int width = printf("  --%s %s", option->name, option->value_name ? option->value_name : "");
    if (width >= HELP_COLUMN) {
        putchar('\n');
        width = 0;
    }
    printf("%*s%s\n", HELP_COLUMN - width, "", option->help);
}

static _Noreturn void print_help(const struct command_line *line)
{
    printf("Usage: %s\n\n%s\n\nOptions:\n", line->usage, line->summary);
    for (const struct command_option *option = line->options; option && option->name; option++)
        option_print(option);
    option_print(&(struct command_option){"help", .help = "show this help"});
    exit(EXIT_SUCCESS);
}

static int take_option(const struct command_option *option, const char *value, struct error *error)
{
    int status = 0;
    if (option->flag)
        *option->flag = true;
    else if (option->text)
        *option->text = value;
    else if (option->integer)
        status = option_integer(value, option->least, option->most, option->integer, error);
    else if (option->number)
        status = option_number(value, option->least, option->most, option->number, error);
    else
        status = option->take(option, value, error);
    if (status < 0)
        error_prefix(error, "--%s", option->name);
    return status;
}

static struct option *getopt_table(const struct command_option *options)
{
    int count = 0;
    while (options && options[count].name)
        count++;
    struct option *table = calloc((size_t)count + 2, sizeof *table);
    if (!table)
        abort();
    for (int i = 0; i < count; i++)
        table[i] = (struct option){options[i].name, options[i].value_name ? required_argument : no_argument,
                                   NULL, FIRST_OPTION_CODE + i};
    table[count] = (struct option){"help", no_argument, NULL, 'h'};
    return table;
}

/* The option that getopt has just refused. */
static int explain_refusal(int code, const struct option *table, const char *word, struct error *error)
{
    if (code == ':')
        return FAIL(error, EINVAL, "%s needs a value", word);
    if (optopt >= FIRST_OPTION_CODE)
        return FAIL(error, EINVAL, "--%s takes no value", table[optopt - FIRST_OPTION_CODE].name);
    if (optopt)
        return FAIL(error, EINVAL, "unknown option -%c; see --help", optopt);
    return FAIL(error, EINVAL, "unknown option %.200s; see --help", word);
}

int options_scan(const struct command_option *options, int argc, char **argv, struct scanned_words *words,
                 struct error *error)
{
    struct option *table = getopt_table(options);
    *words = (struct scanned_words){0};
    int status = 0;
    optind = 0;
    for (int code; status == 0 && (code = getopt_long(argc, argv, SHORT_OPTIONS, table, NULL)) != -1;) {
        if (code >= FIRST_OPTION_CODE)
            status = take_option(&options[code - FIRST_OPTION_CODE], optarg, error);
        else if (code == ':' || code == '?')
            status = explain_refusal(code, table, argv[optind - 1], error);
        else if (code == 'h')
            words->wants_help = true;
        else if (words->count < SCAN_MAX_WORDS)
            words->list[words->count++] = argv[optind - 1];
    }
    while (optind < argc && words->count < SCAN_MAX_WORDS) /* those after "--" */
        words->list[words->count++] = argv[optind++];
    free(table);
    return status;
}

int options_parse(const struct command_line *line, int argc, char **argv, struct error *error)
{
    struct scanned_words words;
    int status = options_scan(line->options, argc, argv, &words, error), wanted = 0;
    if (words.wants_help)
        print_help(line);
    if (status < 0)
        return status;
    while (wanted < COMMAND_MAX_OPERANDS && line->operands[wanted])
        wanted++;
    if (words.count < wanted)
        return FAIL(error, EINVAL, "too few arguments; usage: %s", line->usage);
    if (words.count > wanted)
        return FAIL(error, EINVAL, "unexpected argument '%.200s'; usage: %s", words.list[wanted],
                    line->usage);
    for (int i = 0; i < wanted; i++)
        *line->operands[i] = words.list[i];
    return 0;
}
