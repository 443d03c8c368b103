/* The commands that steer a replay, move the Kinect, and say where the camera is. */
#include "service/commands/commands.h"

#include <errno.h>
#include <float.h>

#include "base/memory.h"
#include "protocol/message_codec.h"
#include "protocol/text.h"

enum { LONGEST_HOLD_S = 600 };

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

int command_hold(struct call *call)
{
    double seconds;
    int status = json_get_number(call->request, "seconds", 0, LONGEST_HOLD_S, &seconds, call->error);
    if (status == 0)
        call->service->hold_until_ns = clock_steady_ns() + (int64_t)(seconds * NS_PER_S);
    return status;
}

static int take_pose(struct call *call, struct pose *camera_to_world)
{
    static const char *const subjects[] = {"camera", "base"};
    const double most_m = 1e6;
    struct kinectd_pose given;
    int of_base = false;
    if (message_get_pose(call->request, "pose", &given, call->error) < 0 ||
        option_check_quaternion(given.orientation, call->error) < 0 ||
        (json_member(call->request, "of") &&
         json_get_word(call->request, "of", subjects, COUNT_OF(subjects), &of_base, call->error) < 0))
        return -EINVAL;
    *camera_to_world = pose_from_message(&given);
    if (!(vec3_length(camera_to_world->position) <= most_m))
        return FAIL(call->error, EINVAL, "the position is over %.0f m from the origin; choose a nearer one",
                    most_m);
    if (of_base && call->settings->tuning.mount.count == 0)
        return FAIL(call->error, EINVAL, "a pose of the base needs the setting 'mount'");
    if (of_base)
        *camera_to_world = pose_compose(*camera_to_world, settings_mount(&call->settings->tuning));
    return 0;
}

int command_pose(struct call *call)
{
    const cJSON *request = call->request;
    struct pose camera_to_world;
    int64_t stamp_ns = clock_wall_ns();
    char frame_id[FRAME_ID_BYTES] = "";
    if (take_pose(call, &camera_to_world) < 0 ||
        (json_member(request, "stamp") && message_get_time(request, "stamp", &stamp_ns, call->error) < 0) ||
        (json_member(request, "frame_id") &&
         json_get_text(request, "frame_id", frame_id, sizeof frame_id, call->error) < 0))
        return -EINVAL;
    text_make_printable(frame_id);
    pose_feed_add(call->service->pipeline->poses, stamp_ns, camera_to_world, frame_id);
    return 0;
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
