#include "base/options.h"

#include <errno.h>
#include <getopt.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"

enum { FIRST_OPTION_CODE = 256, HELP_COLUMN = 28 };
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

static void print_option(const char *name, const char *value_name, const char *help)
{
    int width = printf("  --%s %s", name, value_name ? value_name : "");
    if (width >= HELP_COLUMN) {
        putchar('\n');
        width = 0;
    }
    printf("%*s%s\n", HELP_COLUMN - width, "", help);
}

static _Noreturn void print_help(const struct command_line *line)
{
    printf("Usage: %s\n\n%s\n\nOptions:\n", line->usage, line->summary);
    for (const struct command_option *option = line->options; option && option->name; option++)
        print_option(option->name, option->value_name, option->help);
    print_option("help", NULL, "show this help");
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
    struct option *table = NEW(struct option, count + 2);
    for (int i = 0; i < count; i++)
        table[i] = (struct option){options[i].name, options[i].value_name ? required_argument : no_argument,
                                   NULL, FIRST_OPTION_CODE + i};
    table[count] = (struct option){"help", no_argument, NULL, 'h'};
    return table;
}

static int take_operands(const struct command_line *line, int count, char **operands, struct error *error)
{
    int wanted = 0;
    while (wanted < COMMAND_MAX_OPERANDS && line->operands[wanted])
        wanted++;
    if (count < wanted)
        return FAIL(error, EINVAL, "too few arguments; usage: %s", line->usage);
    if (count > wanted)
        return FAIL(error, EINVAL, "unexpected argument '%.200s'; usage: %s", operands[wanted], line->usage);
    for (int i = 0; i < count; i++)
        *line->operands[i] = operands[i];
    return 0;
}

int options_parse(const struct command_line *line, int argc, char **argv, struct error *error)
{
    struct option *table = getopt_table(line->options);
    int status = 0;
    optind = 0;
    for (int code; status == 0 && (code = getopt_long(argc, argv, ":h", table, NULL)) != -1;) {
        if (code == 'h')
            print_help(line);
        if (code >= FIRST_OPTION_CODE)
            status = take_option(&line->options[code - FIRST_OPTION_CODE], optarg, error);
        else if (code == ':')
            status = FAIL(error, EINVAL, "%s needs a value", argv[optind - 1]);
        else if (optopt >= FIRST_OPTION_CODE)
            status = FAIL(error, EINVAL, "--%s takes no value", table[optopt - FIRST_OPTION_CODE].name);
        else if (optopt)
            status = FAIL(error, EINVAL, "unknown option -%c; see --help", optopt);
        else
            status = FAIL(error, EINVAL, "unknown option %.200s; see --help", argv[optind - 1]);
    }
    free(table);
    return status < 0 ? status : take_operands(line, argc - optind, argv + optind, error);
}
