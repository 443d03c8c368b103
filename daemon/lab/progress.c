#include "lab/progress.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/clock.h"
#include "protocol/text.h"

enum { BAR_COLUMNS = 24, USUAL_COLUMNS = 80, LINE_BYTES = 256, REDRAW_MS = 100 };

struct progress progress_start(const char *title, int64_t total)
{
    return (struct progress){
        .title = title, .total = total, .start_ns = clock_steady_ns(), .visible = isatty(STDERR_FILENO)};
}

static void describe(const struct progress *progress, int64_t done, char line[LINE_BYTES])
{
    if (progress->total <= 0 || done <= 0) {
        snprintf(line, LINE_BYTES, "%.100s %lld", progress->title, (long long)done);
        return;
    }
    double share = done < progress->total ? (double)done / (double)progress->total : 1;
    int left_s = (int)((double)(progress->drawn_ns - progress->start_ns) / NS_PER_S * (1 - share) / share);
    snprintf(line, LINE_BYTES, "%.100s [%-*.*s] %3d%%  %d:%02d left", progress->title, BAR_COLUMNS,
             (int)(share * BAR_COLUMNS), "########################", (int)(100 * share), left_s / 60,
             left_s % 60);
}

void progress_update(struct progress *progress, int64_t done)
{
    if (!progress->visible || clock_steady_ns() - progress->drawn_ns < REDRAW_MS * NS_PER_MS)
        return;
    progress->drawn_ns = clock_steady_ns();
    char line[LINE_BYTES];
    describe(progress, done, line);
    text_make_printable(line);
    struct winsize window = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    fprintf(stderr, "\r%.*s\033[K", (window.ws_col ? window.ws_col : USUAL_COLUMNS) - 1, line);
}

void progress_clear(struct progress *progress)
{
    if (progress->drawn_ns)
        fputs("\r\033[K", stderr);
    progress->drawn_ns = 0;
}
