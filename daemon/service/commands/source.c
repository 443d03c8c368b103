/* The commands that record the stream, steer a replay and move the Kinect. */
#include "service/commands/commands.h"

#include <float.h>

#include "base/memory.h"
#include "formats/mcap/records.h"

typedef int named_recording(struct recorder *recorder, const char *name, struct error *error);

static int record_as_named(struct call *call, named_recording *record)
{
    const char *name;
    int status = json_get_string(call->request, "name", &name, call->error);
    configuration_note_sensor(call->service->configuration);
    if (status < 0 || (status = record(call->service->recorder, name, call->error)) < 0)
        return status;
    char *folder = settings_recording_folder(call->settings);
    char *file =
        memory_format("%s/%s%s", folder, name, path_has_suffix(name, MCAP_SUFFIX) ? "" : MCAP_SUFFIX);
    json_add_text(call->reply, "file", file);
    free(file);
    free(folder);
    return 0;
}

int command_record_start(struct call *call)
{
    return record_as_named(call, recorder_start);
}

int command_record_save(struct call *call)
{
    return record_as_named(call, recorder_save);
}

int command_record_stop(struct call *call)
{
    int status = recorder_stop(call->service->recorder, call->error);
    cJSON_AddItemToObject(call->reply, "recording", recorder_describe(call->service->recorder));
    return status;
}

int command_record_list(struct call *call)
{
    cJSON_AddItemToObject(call->reply, "recordings", recorder_list(call->service->recorder));
    return 0;
}

int command_pause(struct call *call)
{
    return player_command(call->service->pipeline->player, PLAYER_PAUSE, 0, call->error);
}

int command_resume(struct call *call)
{
    return player_command(call->service->pipeline->player, PLAYER_RESUME, 0, call->error);
}

int command_step(struct call *call)
{
    return player_command(call->service->pipeline->player, PLAYER_STEP, 0, call->error);
}

int command_seek(struct call *call)
{
    double seconds;
    int status = json_get_number(call->request, "seconds", 0, SETTING_MOST_SECONDS, &seconds, call->error);
    return status < 0 ? status
                      : player_command(call->service->pipeline->player, PLAYER_SEEK, seconds, call->error);
}

int command_tilt(struct call *call)
{
    struct source *source = call->service->pipeline->source;
    struct source_command command = {.verb = SOURCE_TILT};
    int status = json_get_number(call->request, "degrees", -DBL_MAX, DBL_MAX, &command.amount, call->error);
    return status < 0 ? status : source->functions->command(source, &command, call->error);
}

int command_led(struct call *call)
{
    struct source *source = call->service->pipeline->source;
    struct source_command command = {.verb = SOURCE_LED};
    int status = json_get_string(call->request, "colour", &command.colour, call->error);
    return status < 0 ? status : source->functions->command(source, &command, call->error);
}
