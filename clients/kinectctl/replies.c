#include "clients/kinectctl/replies.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "clients/kinectctl/table.h"
#include "clients/kinectctl/terminal.h"
#include "protocol/message_codec.h"

#define BYTES_PER_MB 1e6

enum { HEADING_COLUMNS = 11, NAME_COLUMNS = 22, WORD_COLUMNS = 11, DATE_BYTES = 32, STATUS_MAX_LABELS = 12 };

static void print_heading(const char *heading)
{
    print_column(heading, HEADING_COLUMNS);
}

static void print_source(const cJSON *status)
{
    const cJSON *camera = json_member(status, "camera"), *capture = json_member(status, "capture");
    const cJSON *replay = json_member(status, "replay");
    print_heading("state");
    printf("%s%s%s\n", shown_text(status, "state"), shown_text(status, "reason")[0] ? ": " : "",
           shown_text(status, "reason"));
    print_heading("source");
    printf("%s", shown_text(status, "source"));
    if (shown_text(status, "sensor")[0])
        printf(", sensor %s", shown_text(status, "sensor"));
    if (camera)
        printf(", %.0fx%.0f", shown_number(camera, "width"), shown_number(camera, "height"));
    putchar('\n');
    print_heading("capture");
    printf("%.1f Hz, %.0f frames, %.0f lost, %.0f reconnects\n", shown_number(capture, "hz"),
           shown_number(capture, "frames"), shown_number(capture, "lost"),
           shown_number(capture, "reconnects"));
    if (!replay)
        return;
    print_heading("replay");
    printf("at %.1f s", shown_number(replay, "position_s"));
    if (shown_number(replay, "duration_s") > 0)
        printf(" of %.1f s", shown_number(replay, "duration_s"));
    printf(", rate %g%s\n", shown_number(replay, "rate"),
           cJSON_IsTrue(json_member(replay, "loop")) ? ", looping" : "");
}

static void print_detectors(const cJSON *status)
{
    const cJSON *detector;
    cJSON_ArrayForEach(detector, json_member(status, "detectors"))
    {
        const cJSON *latency = json_member(detector, "latency_ms");
        print_heading(detector->string ? detector->string : "");
        printf("%.1f Hz, latency %.1f ms (p99 %.1f ms), %.0f frames skipped\n", shown_number(detector, "hz"),
               shown_number(latency, "p50"), shown_number(latency, "p99"), shown_number(detector, "skipped"));
    }
    print_heading("threshold");
    printf("%g\n", shown_number(status, "min_score"));
}

static void print_labels(const cJSON *models)
{
    int count = cJSON_GetArraySize(models);
    print_heading("models");
    for (int i = 0; i < count && i < STATUS_MAX_LABELS; i++)
        printf("%s%s", i ? ", " : "", shown_text(cJSON_GetArrayItem(models, i), "label"));
    if (count > STATUS_MAX_LABELS)
        printf(" and %d more", count - STATUS_MAX_LABELS);
    puts(count ? "" : "none; teach one with `kinectctl learn NAME`");
}

static void print_unused(const cJSON *reply)
{
    const cJSON *model;
    cJSON_ArrayForEach(model, json_member(reply, "damaged"))
    {
        print_heading("damaged");
        printf("%s: %s\n", shown_text(model, "name"), shown_text(model, "reason"));
    }
    cJSON_ArrayForEach(model, json_member(reply, "duplicates"))
    {
        print_heading("duplicate");
        puts(shown_text(model, "reason"));
    }
}

static void print_activity(const cJSON *status)
{
    const cJSON *recording = json_member(status, "recording"), *job;
    if (cJSON_IsTrue(json_member(recording, "active")) || shown_text(recording, "reason")[0]) {
        print_heading("recording");
        print_recording(status);
    }
    cJSON_ArrayForEach(job, json_member(status, "jobs"))
    {
        if (strcmp(shown_text(job, "state"), "done") == 0)
            continue;
        print_heading("job");
        printf("%s %s: %s at %.0f%%; %s\n", shown_text(job, "command"), shown_text(job, "name"),
               shown_text(job, "state"), 100 * shown_number(job, "progress"), shown_text(job, "message"));
    }
}

void print_status(const cJSON *reply)
{
    print_source(reply);
    print_detectors(reply);
    if (strcmp(shown_text(reply, "state"), "loading") != 0)
        print_labels(json_member(reply, "models"));
    print_unused(reply);
    print_activity(reply);
    if (shown_number(reply, "refused_connections") > 0) {
        print_heading("refused");
        printf("%.0f connections, for lack of descriptors\n", shown_number(reply, "refused_connections"));
    }
    print_heading("publish");
    puts(shown_text(json_member(reply, "endpoints"), "publish"));
    print_heading("daemon");
    printf("kinectd %s, up %.0f s, %.0f MB, %s kernels, threads: %.0f\n", shown_text(reply, "release"),
           shown_number(reply, "uptime_s"), shown_number(reply, "memory_mb"), shown_text(reply, "kernels"),
           shown_number(reply, "threads"));
}

/* One setting is printed bare, for scripts. */
void print_settings(const cJSON *reply)
{
    const cJSON *settings = json_member(reply, "settings"), *setting;
    if (cJSON_GetArraySize(settings) == 1) {
        puts(shown_text(settings->child, "value"));
        return;
    }
    cJSON_ArrayForEach(setting, settings)
    {
        print_column(shown_text(setting, "key"), NAME_COLUMNS);
        print_column(cJSON_IsTrue(json_member(setting, "live")) ? "live" : "at start", WORD_COLUMNS);
        puts(shown_text(setting, "value"));
    }
}

void print_models(const cJSON *reply)
{
    const cJSON *model;
    if (cJSON_GetArraySize(json_member(reply, "models")) == 0)
        puts("No models. Teach one with `kinectctl learn NAME`.");
    cJSON_ArrayForEach(model, json_member(reply, "models"))
    {
        print_column(shown_text(model, "label"), NAME_COLUMNS);
        print_column(shown_text(model, "kind"), WORD_COLUMNS);
        printf("%s%s\n", shown_text(model, "origin"),
               cJSON_IsFalse(json_member(model, "active")) ? ", not sought" : "");
    }
    cJSON_ArrayForEach(model, json_member(reply, "forgotten"))
    {
        print_column(shown_item(model), NAME_COLUMNS);
        puts("set aside; `kinectctl restore` brings it back");
    }
    print_unused(reply);
}

static void print_date(const cJSON *entry)
{
    char date[DATE_BYTES] = "";
    struct tm local;
    if (localtime_r(&(time_t){(time_t)shown_number(entry, "modified")}, &local))
        strftime(date, sizeof date, "%F %R", &local);
    fputs(date, stdout);
}

void print_versions(const cJSON *reply)
{
    const cJSON *version;
    cJSON_ArrayForEach(version, json_member(reply, "versions"))
    {
        printf("%-6.0f", shown_number(version, "number"));
        print_date(version);
        puts(cJSON_IsTrue(json_member(version, "in_use")) ? "  in use" : "");
    }
}

void print_restored(const cJSON *reply)
{
    printf("restored version %.0f\n", shown_number(reply, "number"));
}

void print_world(const cJSON *reply)
{
    struct kinectd_message *world = calloc(1, sizeof *world);
    char *json = cJSON_PrintUnformatted(reply);
    struct error error = {"out of memory"};
    if (world && json && message_decode(json, strlen(json), world, &error) == 0)
        table_print_world(world);
    else
        printf("The reply cannot be read: %s\n", error.text);
    free(json);
    free(world);
}

void print_file(const cJSON *reply)
{
    puts(shown_text(reply, "file"));
}

void print_recording(const cJSON *reply)
{
    const cJSON *recording = json_member(reply, "recording");
    const char *reason = shown_text(recording, "reason");
    if (shown_number(recording, "frames") == 0 && !reason[0] &&
        !cJSON_IsTrue(json_member(recording, "active")) &&
        !cJSON_IsTrue(json_member(recording, "finishing"))) {
        puts("No frame arrived, so nothing was recorded.");
        return;
    }
    printf("%s: %.0f frames in %.1f s, %.1f MB, %.0f dropped%s%s\n", shown_text(recording, "name"),
           shown_number(recording, "frames"), shown_number(recording, "duration_s"),
           shown_number(recording, "bytes") / BYTES_PER_MB, shown_number(recording, "dropped"),
           reason[0] ? "; ended: " : "", reason);
}

void print_recordings(const cJSON *reply)
{
    const cJSON *recording;
    if (cJSON_GetArraySize(json_member(reply, "recordings")) == 0)
        puts("No recordings. Make one with `kinectctl record start NAME`.");
    cJSON_ArrayForEach(recording, json_member(reply, "recordings"))
    {
        print_column(shown_text(recording, "name"), NAME_COLUMNS);
        print_date(recording);
        printf(" %9.1f MB  %s%s\n", shown_number(recording, "bytes") / BYTES_PER_MB,
               shown_text(recording, "file"),
               cJSON_IsFalse(json_member(recording, "complete")) ? "  (unfinished)" : "");
    }
}
