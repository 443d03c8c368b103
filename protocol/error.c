#include "protocol/error.h"

#include <stdarg.h>
#include <stdio.h>

void error_write(struct error *error, const char *format, ...)
{
    struct error written; /* an argument may be the present text */
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(written.text, sizeof written.text, format, arguments);
    va_end(arguments);
    *error = written;
}

void error_prefix(struct error *error, const char *format, ...)
{
    char context[ERROR_TEXT_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(context, sizeof context, format, arguments);
    va_end(arguments);
    error_write(error, "%s: %s", context, error->text);
}
