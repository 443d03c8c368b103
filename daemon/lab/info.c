/* kinectlab info: what a recording, a bag or a folder of frames holds, and what is wrong with it. */
#include <errno.h>
#include <fts.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "formats/bytes.h"
#include "formats/frame_reader.h"
#include "lab/commands.h"
#include "lab/progress.h"
#include "pipeline/settings.h"
#include "protocol/json.h"

enum { MAX_PRINTED_GAPS = 10, TIME_DECIMALS = 3, RATE_DECIMALS = 2, PIXEL_DECIMALS = 4 };

static const double GAP_PERIODS = 1.75; /* under two, for jitter, and well over one */

struct tally {
    struct byte_buffer positions;
    int64_t with_colour, with_up, with_pose;
    struct frame first; /* its facts alone */
};

static int read_frames(struct frame_reader *reader, int64_t most, struct tally *tally, struct error *error)
{
    struct frame_pool *pool = frame_pool_create();
    struct progress progress = progress_start("checking", reader->frame_count);
    struct frame *frame;
    int64_t position_ns;
    int status = 0;
    while (reader->given_frames < most &&
           (status = frame_reader_next(reader, pool, INT64_MAX, &frame, &position_ns, error)) == 0) {
        if (reader->given_frames == 1)
            tally->first = (struct frame){.camera = frame->camera, .stamp_ns = frame->stamp_ns};
        *BUFFER_APPEND(&tally->positions, int64_t) = position_ns;
        tally->with_colour += frame->has_colour;
        tally->with_up += frame->has_up;
        tally->with_pose += frame->has_pose;
        frame_release(&frame);
        progress_update(&progress, reader->given_frames);
    }
    progress_clear(&progress);
    frame_pool_destroy(pool);
    return status == -ENODATA ? 0 : status;
}

static int compare_times(const void *a, const void *b)
{
    int64_t first = *(const int64_t *)a, second = *(const int64_t *)b;
    return (first > second) - (first < second);
}

static void add_seconds(cJSON *json, const char *key, int64_t ns)
{
    json_add_number(json, key, (double)ns / NS_PER_S, TIME_DECIMALS);
}

/* A gap is a step well beyond the median one. */
static void add_gaps(cJSON *facts, const int64_t *positions_ns, size_t count)
{
    cJSON *gaps = cJSON_AddArrayToObject(facts, "gaps");
    int64_t *steps_ns = NEW(int64_t, count);
    for (size_t i = 1; i < count; i++)
        steps_ns[i] = positions_ns[i] - positions_ns[i - 1];
    qsort(steps_ns, count, sizeof *steps_ns, compare_times);
    int64_t usual_ns = steps_ns[count / 2];
    free(steps_ns);
    for (size_t i = 1; i < count; i++)
        if ((double)(positions_ns[i] - positions_ns[i - 1]) > GAP_PERIODS * (double)usual_ns) {
            cJSON *gap = cJSON_CreateObject();
            add_seconds(gap, "at_s", positions_ns[i - 1]);
            add_seconds(gap, "length_s", positions_ns[i] - positions_ns[i - 1]);
            cJSON_AddItemToArray(gaps, gap);
        }
}

static void add_camera(cJSON *facts, const struct camera *camera)
{
    json_add_integer(facts, "width", camera->width);
    json_add_integer(facts, "height", camera->height);
    json_add_numbers(facts, "intrinsics", (double[]){camera->fx, camera->fy, camera->cx, camera->cy}, 4,
                     PIXEL_DECIMALS);
}

static void add_findings(cJSON *facts, const struct frame_reader *reader, const struct tally *tally)
{
    json_add_integer(facts, "with_colour", tally->with_colour);
    json_add_integer(facts, "with_up", tally->with_up);
    json_add_integer(facts, "with_pose", tally->with_pose);
    add_gaps(facts, BUFFER_ITEMS(&tally->positions, int64_t), BUFFER_COUNT(&tally->positions, int64_t));
    if (!json_member(facts, "dropped") && reader->dropped_frames > 0)
        json_add_integer(facts, "dropped", reader->dropped_frames);
    if (reader->skipped_frames > 0) {
        char *text = memory_format("skipped %" PRId64 " of its frames; the first: %s", reader->skipped_frames,
                                   reader->first_fault.text);
        json_add_text(cJSON_GetObjectItemCaseSensitive(facts, "damage"), NULL, text);
        free(text);
    }
}

static int64_t folder_bytes(const char *path)
{
    int64_t bytes = 0;
    FTS *tree = fts_open((char *[]){(char *)path, NULL}, FTS_LOGICAL | FTS_NOCHDIR, NULL);
    for (FTSENT *entry; tree && (entry = fts_read(tree));)
        bytes += entry->fts_info == FTS_F ? entry->fts_statp->st_size : 0;
    if (tree)
        fts_close(tree);
    return bytes;
}

static cJSON *describe(const char *path, struct frame_reader *reader, const struct tally *tally, bool quick)
{
    cJSON *facts = cJSON_CreateObject();
    int64_t frames = quick ? reader->frame_count : reader->given_frames;
    json_add_text(facts, "kind", reader->kind);
    json_add_text(facts, "sensor", reader->sensor);
    json_add_integer(facts, "frames", frames);
    add_seconds(facts, "start_s", tally->first.stamp_ns);
    add_seconds(facts, "duration_s", reader->duration_ns);
    json_add_number(facts, "rate_hz", (double)(frames - 1) * NS_PER_S / (double)reader->duration_ns,
                    RATE_DECIMALS);
    add_camera(facts, &tally->first.camera);
    if (reader->functions->describe) {
        reader->functions->describe(reader, !quick, facts);
    } else {
        json_add_integer(facts, "bytes", folder_bytes(path));
        cJSON_AddArrayToObject(facts, "damage");
    }
    if (!quick)
        add_findings(facts, reader, tally);
    return facts;
}

static double number_of(const cJSON *json, const char *key)
{
    return json_member(json, key) ? json_member(json, key)->valuedouble : 0;
}

static const char *text_of(const cJSON *json, const char *key)
{
    return cJSON_IsString(json_member(json, key)) ? json_member(json, key)->valuestring : "";
}

static void print_outline(const cJSON *facts)
{
    double frames = number_of(facts, "frames"), bytes = number_of(facts, "bytes"), k[4] = {0};
    char start[sizeof "2000-01-01 00:00:00 UTC"];
    strftime(start, sizeof start, "%F %T UTC",
             gmtime_r(&(time_t){(time_t)number_of(facts, "start_s")}, &(struct tm){0}));
    json_get_numbers(facts, "intrinsics", k, COUNT_OF(k), &(struct error){""});
    printf("Kind      %s%s\n", text_of(facts, "kind"),
           cJSON_IsFalse(json_member(facts, "indexed")) ? ", without an index" : "");
    printf("Sensor    %s\n", text_of(facts, "sensor"));
    printf("Start     %s\n", start);
    printf("Duration  %.3f s\n", number_of(facts, "duration_s"));
    printf("Frames    %.0f at %.2f Hz", frames, number_of(facts, "rate_hz"));
    if (json_member(facts, "with_colour"))
        printf(", %.0f with colour, %.0f with gravity, %.0f with a camera pose",
               number_of(facts, "with_colour"), number_of(facts, "with_up"), number_of(facts, "with_pose"));
    printf("\nCamera    %.0fx%.0f, fx %g, fy %g, cx %g, cy %g\n", number_of(facts, "width"),
           number_of(facts, "height"), k[0], k[1], k[2], k[3]);
    printf("Size      %.1f MB, %.0f bytes a frame", bytes / BYTES_PER_MB, bytes / frames);
    if (number_of(facts, "files") > 1)
        printf(", in %.0f files", number_of(facts, "files"));
    putchar('\n');
    if (json_member(facts, "dropped"))
        printf("Dropped   %.0f frames while recording\n", number_of(facts, "dropped"));
    if (json_member(facts, "ended_because"))
        printf("Ended     %s\n", text_of(facts, "ended_because"));
}

static void print_lists(const cJSON *facts)
{
    const cJSON *gaps = json_member(facts, "gaps"), *damage = json_member(facts, "damage"), *item;
    int printed = 0;
    cJSON_ArrayForEach(item, gaps) if (printed++ < MAX_PRINTED_GAPS)
        printf("Gap       %.3f s at %.3f s\n", number_of(item, "length_s"), number_of(item, "at_s"));
    if (printed > MAX_PRINTED_GAPS)
        printf("Gaps      %d in all; --json lists them\n", printed);
    if (gaps && printed == 0)
        puts("Gaps      none");
    cJSON_ArrayForEach(item, damage) printf("Damage    %s\n", item->valuestring);
    if (gaps && cJSON_GetArraySize(damage) == 0)
        puts("Damage    none");
    double duration_s = number_of(facts, "duration_s");
    cJSON_ArrayForEach(item, json_member(facts, "streams"))
    {
        double messages = number_of(item, "messages");
        printf("Stream    %-36s %7.0f  %6.2f Hz  %s\n", text_of(item, "topic"), messages,
               duration_s > 0 && messages > 0 ? (messages - 1) / duration_s : 0, text_of(item, "type"));
    }
}

/* People read the same facts that programs get. */
static int print_facts(cJSON *made, bool as_json, struct error *error)
{
    char *json = json_finish(made);
    cJSON *facts = NULL;
    int status = as_json ? 0 : json_parse(json, strlen(json), &facts, error);
    if (as_json) {
        puts(json);
    } else if (status == 0) {
        print_outline(facts);
        print_lists(facts);
    }
    cJSON_Delete(facts);
    free(json);
    return status;
}

int lab_info(int argc, char **argv, struct error *error)
{
    const char *path = NULL;
    bool as_json = false, quick = false;
    const struct command_option options[] = {
        {"json", NULL, "print one JSON object, with the settings and models of a recording",
         .flag = &as_json},
        {"quick", NULL, "read only the index, and look for neither gaps nor damage", .flag = &quick},
        {0},
    };
    const struct command_line line = {
        "kinectlab info FILE [OPTIONS]",
        "Reads all of a recording, a bag or a folder of frames, and describes it.",
        options,
        {&path}};
    struct settings *settings;
    int status = settings_from_command_line(&line, SETTINGS_SOURCE, &path, argc, argv, &settings, error);
    if (status < 0)
        return status;
    struct source_options given = settings_source_options(settings);
    struct frame_reader *reader = NULL;
    struct tally tally = {0};
    if (given.start_s > 0 || given.end_s > 0)
        status = FAIL(error, EINVAL,
                      "info describes the whole of a recording, so it takes neither --start nor --end");
    else
        status = frame_reader_open(path,
                                   &(struct reader_options){given.intrinsics, given.depth_topic,
                                                            given.colour_topic, given.depth_scale_mm},
                                   &reader, error);
    if (status == 0) {
        reader->is_quiet = true;
        status = read_frames(reader, quick ? 1 : INT64_MAX, &tally, error);
    }
    if (status == 0)
        status = print_facts(describe(path, reader, &tally, quick), as_json, error);
    frame_reader_close(reader);
    free(tally.positions.bytes);
    free(settings);
    return status;
}
