/* The commands that record the stream. A file that takes long to finish does so as a job, whose end says how
 * that went. */
#include "service/commands/commands.h"

#include <inttypes.h>

#include "base/thread.h"
#include "service/recorder/recording_folder.h"

enum { FINISH_PATIENCE_MS = 1000 };

/* For the caller to free. */
static int take_path(struct call *call, const char **name, char **path)
{
    char *folder = settings_recording_folder(call->settings);
    int status = json_get_string(call->request, "name", name, call->error);
    if (status == 0 && (status = recording_folder_path(folder, *name, path, call->error)) == 0)
        json_add_text(call->reply, "file", *path);
    free(folder);
    configuration_note_sensor(call->service->configuration);
    return status;
}

int command_record_start(struct call *call)
{
    const char *name;
    char *path = NULL;
    int status = take_path(call, &name, &path);
    if (status == 0)
        status = recorder_start(call->service->recorder, path, false, call->error);
    free(path);
    return status;
}

static void report_totals(struct job *job, const struct recording_totals *totals)
{
    job_set_detail(job, "frames", cJSON_CreateNumber((double)totals->frames));
    job_set_detail(job, "dropped", cJSON_CreateNumber((double)totals->dropped));
    job_report(job, 1, "saved %" PRIu64 " frames", totals->frames);
    if (totals->dropped > 0)
        job_warn(job, "%" PRIu64 " frames were dropped, as the recorder fell behind", totals->dropped);
}

static int write_save(struct job *job, void *save, struct error *error)
{
    job_report(job, 0, "writing the file");
    struct recording_totals totals;
    int status = recording_save_finish(save, &totals, error);
    report_totals(job, &totals);
    return status;
}

int command_record_save(struct call *call)
{
    struct jobs *jobs = call->service->jobs;
    const char *name;
    char *path = NULL;
    struct recording_save *save = NULL;
    int status = jobs_check_room(jobs, call->error);
    if (status == 0 && (status = take_path(call, &name, &path)) == 0)
        status = recorder_begin_save(call->service->recorder, path, &save, call->error);
    free(path);
    if (status < 0)
        return status;
    int64_t id = jobs_start(jobs, &(struct job_order){call->command, name, write_save, .context = save});
    json_add_integer(call->reply, "job", id);
    return jobs_wait(jobs, id, FINISH_PATIENCE_MS, call->error);
}

static int await_file(struct job *job, void *recorder, struct error *error)
{
    job_report(job, 0, "finishing the file");
    struct recording_totals totals;
    int status = recorder_await_end(recorder, NO_DEADLINE, &totals, error);
    report_totals(job, &totals);
    return status;
}

int command_record_stop(struct call *call)
{
    struct service *service = call->service;
    int status = recorder_stop(service->recorder, call->error);
    if (status == 0)
        status = recorder_await_end(service->recorder, clock_steady_ns() + FINISH_PATIENCE_MS * NS_PER_MS,
                                    &(struct recording_totals){0}, call->error);
    if (status == -ETIMEDOUT && jobs_check_room(service->jobs, call->error) == 0)
        json_add_integer(call->reply, "job",
                         jobs_start(service->jobs, &(struct job_order){call->command, "", await_file,
                                                                       .context = service->recorder}));
    cJSON_AddItemToObject(call->reply, "recording", recorder_describe(service->recorder));
    return status == -ETIMEDOUT ? 0 : status;
}

int command_record_list(struct call *call)
{
    char *folder = settings_recording_folder(call->settings);
    cJSON_AddItemToObject(call->reply, "recordings", recording_folder_list(folder));
    free(folder);
    return 0;
}
