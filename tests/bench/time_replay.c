/* time_replay SOURCE FRAMES [SECONDS...]: opens stored frames, reads so many, and seeks to each time. Prints
 * the times and the peak of memory as JSON, for bench_recording.py. */
#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "protocol/json.h"
#include "sources/replay.h"

enum { DECIMALS = 3 };

static void take_frame(struct source *source)
{
    struct frame *frame;
    struct error error = {"there are too few frames"};
    if (source->functions->next(source, &frame, &error) < 0) {
        fprintf(stderr, "%s\n", error.text);
        exit(EXIT_FAILURE);
    }
    frame_release(&frame);
}

int main(int argc, char **argv)
{
    struct source *source;
    struct error error = {"usage: time_replay SOURCE FRAMES [SECONDS...]"};
    int64_t mark_ns = clock_steady_ns();
    if (argc < 3 || replay_open(argv[1], &(struct source_options){0}, &source, &error) < 0) {
        fprintf(stderr, "%s\n", error.text);
        return EXIT_FAILURE;
    }
    take_frame(source);
    cJSON *figures = cJSON_CreateObject();
    json_add_number(figures, "open_ms", clock_lap_ms(&mark_ns), DECIMALS);

    long count = strtol(argv[2], NULL, 10);
    int64_t cpu_ns = clock_read_ns(CLOCK_PROCESS_CPUTIME_ID);
    for (long i = 0; i < count; i++)
        take_frame(source);
    cpu_ns = clock_read_ns(CLOCK_PROCESS_CPUTIME_ID) - cpu_ns;
    json_add_number(figures, "frames_per_cpu_s", (double)count * NS_PER_S / (double)cpu_ns, DECIMALS);

    cJSON *seeks = cJSON_AddArrayToObject(figures, "seeks_ms");
    for (int i = 3; i < argc; i++) {
        mark_ns = clock_steady_ns();
        source->functions->command(
            source, &(struct source_command){SOURCE_SEEK, .amount = strtod(argv[i], NULL)}, &error);
        take_frame(source);
        json_add_number(seeks, NULL, clock_lap_ms(&mark_ns), DECIMALS);
    }
    char status[BUFSIZ] = "";
    FILE *file = fopen("/proc/self/status", "re"); /* getrusage would count the parent's peak before exec */
    status[fread(status, 1, sizeof status - 1, file)] = '\0';
    fclose(file);
    json_add_integer(figures, "peak_kb", strtol(strstr(status, "VmHWM:") + strlen("VmHWM:"), NULL, 10));
    source_close(source);
    char *json = json_finish(figures);
    puts(json);
    free(json);
    return EXIT_SUCCESS;
}
