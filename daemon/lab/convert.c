/* kinectlab convert: any source to a recording or a scene folder. */
#include <errno.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/thread.h"
#include "base/workers.h"
#include "formats/folders/scene_writer.h"
#include "formats/mcap/names.h"
#include "formats/recording/writer.h"
#include "lab/commands.h"
#include "lab/interrupt.h"
#include "lab/progress.h"
#include "lab/truth_export.h"
#include "pipeline/settings.h"
#include "sources/replay.h"
#include "sources/source_type.h"
#include "vision/sensor/inpaint.h"

struct conversion {
    const char *out;
    bool inpaints;
    int jpeg_quality;
    struct source *source;
    struct source_status facts;
    struct inpainter *inpainter;
    int64_t frames_done;

    /* One of the two kinds of output. It is made once there is a frame for it. */
    struct recording_encoder *encoder;
    struct recording_writer *recording;
    struct byte_buffer messages; /* that came with the frame in hand, each ending in a NUL */
    struct scene_writer *scene;
    struct truth_export *truth;
};

static int open_recording(struct conversion *job, struct error *error)
{
    struct byte_buffer origin = {0};
    recording_put_origin(&origin, job->facts.sensor, job->inpaints ? "{\"inpainted\":true}" : "{}", "[]");
    int status = recording_writer_create(job->out, &(struct recording_options){0}, buffer_span(&origin),
                                         &job->recording, error);
    free(origin.bytes);
    return status;
}

static int open_scene(struct conversion *job, struct error *error)
{
    int threads = clamp_int(thread_core_count(), 1, WORKERS_MAX);
    int status = scene_writer_create(job->out, threads, &job->scene, error);
    if (status == 0)
        job->truth = truth_export_create(job->source, job->out);
    return status;
}

static int record_frame(struct conversion *job, const struct frame *frame, struct error *error)
{
    struct recording_chunk chunk = recording_encode_frame(job->encoder, frame, 0);
    const char *messages = (const char *)job->messages.bytes;
    for (size_t at = 0; at < job->messages.size; at += strlen(messages + at) + 1)
        recording_encode_json(job->encoder, messages + at);
    job->messages.size = 0;
    return recording_writer_add(job->recording, &chunk, error);
}

static int write_frame(struct conversion *job, struct frame *frame, struct error *error)
{
    int status = 0;
    if (job->frames_done == 0) {
        job->source->functions->describe(job->source, &job->facts);
        status = job->encoder ? open_recording(job, error) : open_scene(job, error);
    }
    if (status < 0)
        return status;
    if (job->inpainter) {
        inpainter_fill(job->inpainter, &frame->camera, &frame->sensor, frame->depth_mm, INPAINT_NO_LIMIT,
                       frame->filled_mm);
        memcpy(frame->depth_mm, frame->filled_mm, camera_pixels(&frame->camera) * sizeof *frame->depth_mm);
    }
    if (job->encoder)
        return record_frame(job, frame, error);
    int64_t file_number;
    status = scene_writer_add(job->scene, frame, &file_number, error);
    return status < 0 ? status : truth_export_frame(job->truth, frame, file_number, error);
}

/* A live source knows nothing of an end, so its time is counted here. */
static int copy_frames(struct conversion *job, double end_s, struct error *error)
{
    struct progress progress = progress_start("converting", job->facts.frame_count);
    int64_t first_ns = 0;
    int status = 0;
    while ((status == 0 || status == -EAGAIN) && !interrupt_arrived()) {
        struct frame *frame = NULL;
        status = job->source->functions->next(job->source, &frame, error);
        if (status < 0)
            continue;
        first_ns = job->frames_done == 0 ? frame->arrival_ns : first_ns;
        if (job->source->paces_itself && end_s > 0 &&
            (double)(frame->arrival_ns - first_ns) >= end_s * NS_PER_S)
            status = -ENODATA;
        else if ((status = write_frame(job, frame, error)) == 0)
            progress_update(&progress, ++job->frames_done);
        frame_release(&frame);
    }
    progress_clear(&progress);
    if (interrupt_arrived() && !job->source->paces_itself)
        return FAIL(error, EINTR, "interrupted");
    if (status == -ENODATA || status == -EAGAIN)
        status = 0;
    return status == 0 && job->frames_done == 0 ? FAIL(error, ENODATA, "the source gave no frames") : status;
}

/* What was written stays valid after a failure, whose message then comes first. */
static int finish_output(struct conversion *job, int status, struct error *error)
{
    if (job->recording) {
        struct recording_chunk last = recording_encode_waiting(job->encoder);
        if (status == 0 && last.bytes.size > 0)
            status = recording_writer_add(job->recording, &last, error);
        status = recording_writer_finish(job->recording, status, error);
        if (job->frames_done == 0)
            remove(job->out);
    } else if (job->scene) {
        struct error *later = status < 0 ? &(struct error){""} : error;
        int finished = scene_writer_finish(job->scene, later);
        if (finished == 0)
            finished = truth_export_finish(job->truth, later);
        status = status < 0 ? status : finished;
    }
    if (status < 0 && job->frames_done > 0)
        error_prefix(error, "%s is incomplete", job->out);
    return status;
}

static void keep_message(void *messages, const char *json)
{
    buffer_put(messages, json, strlen(json) + 1);
}

/* Goes by the nearest folder above `path` that exists. */
static bool would_lie_within(const char *path, const char *other)
{
    char *copy = memory_format("%s", path), *existing = copy;
    while (!file_exists(existing) && strcmp(existing, ".") != 0 && strcmp(existing, "/") != 0)
        existing = dirname(existing);
    bool within = path_is_within(existing, other);
    free(copy);
    return within;
}

static int convert(struct conversion *job, const struct settings *settings, struct error *error)
{
    bool to_recording = path_has_suffix(job->out, MCAP_SUFFIX);
    bool is_stored = source_type_of(settings->source) == SOURCE_TYPE_PATH;
    if (job->jpeg_quality && !to_recording)
        return FAIL(error, EINVAL, "--jpeg is for recordings, whose names end in " MCAP_SUFFIX);
    if (is_stored && would_lie_within(job->out, settings->source))
        return FAIL(error, EINVAL, "%s is the source or lies within it; choose another place", job->out);
    struct source_options options = settings_source_options(settings);
    int status = source_open(settings->source, &options, &job->source, error);
    if (status < 0)
        return status;
    job->source->functions->describe(job->source, &job->facts);
    if (job->facts.frame_count == 0 && !job->source->paces_itself)
        return FAIL(error, EINVAL, "%s has no end; say how much of it to convert with --end SECONDS",
                    settings->source);
    if (job->inpaints)
        job->inpainter = inpainter_create(cpu_best_level());
    if (to_recording)
        job->encoder = recording_encoder_create(job->jpeg_quality);
    /* Stored detections stay true only of unchanged pixels. Most sources have none to give. */
    if (to_recording && !job->inpaints)
        replay_deliver_messages(job->source, keep_message, &job->messages, &(struct error){""});
    interrupt_catch();
    status = finish_output(job, copy_frames(job, options.end_s, error), error);
    if (status == 0)
        printf("Wrote %" PRId64 " frames to %s\n", job->frames_done, job->out);
    return status;
}

int lab_convert(int argc, char **argv, struct error *error)
{
    struct conversion job = {0};
    const char *source_name = NULL;
    const struct command_option options[] = {
        {"inpaint", NULL, "fill every hole in the depth", .flag = &job.inpaints},
        {"jpeg", "QUALITY", "store a recording's colour as JPEG", .integer = &job.jpeg_quality, .least = 1,
         .most = 100},
        {0},
    };
    const struct command_line line = {
        "kinectlab convert SOURCE OUT [OPTIONS]",
        "Writes a source as a recording if OUT ends in .mcap, and otherwise as a scene folder.\n"
        "Nothing is overwritten. A live source runs until --end or Ctrl-C.",
        options,
        {&source_name, &job.out}};
    struct settings *settings;
    int status =
        settings_from_command_line(&line, SETTINGS_SOURCE, &source_name, argc, argv, &settings, error);
    if (status < 0)
        return status;
    status = convert(&job, settings, error);
    truth_export_destroy(job.truth);
    recording_encoder_destroy(job.encoder);
    if (job.inpainter)
        inpainter_destroy(job.inpainter);
    source_close(job.source);
    free(job.messages.bytes);
    free(settings);
    return status;
}
