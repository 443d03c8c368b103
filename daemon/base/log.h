/* One line a call on standard error, from any thread. Control characters in it become '?'. */
#pragma once

#include <syslog.h>

/* `priority` is LOG_ERR, LOG_WARNING or LOG_INFO. */
void log_line(int priority, const char *format, ...) __attribute__((format(printf, 2, 3)));
