/* kinectlab doctor: says whether each Kinect works, and if not, why and what to do. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/options.h"
#include "lab/commands.h"
#include "sources/kinect.h"
#include "sources/kinect/bus.h"

enum { TOLERATED_LOST_FRAMES = 2 };

static void report(const char *state, const char *text)
{
    printf("  %s: %s\n", state, text);
}

static bool examine_streams(const struct kinect_unit *unit)
{
    struct kinect_examination examination;
    kinect_examine(unit->serial[0] ? unit->serial : NULL, &examination);
    const struct source_status *status = &examination.status;
    if (strcmp(status->state, kinect_state_name(KINECT_STREAMING)) != 0) {
        report(status->state, status->reason);
        return false;
    }
    printf("  streaming: depth at %.0f Hz, colour at %.0f Hz; %d frames whole, %d lost\n", status->depth_hz,
           status->colour_hz, examination.whole_frames, (int)status->lost_frames);
    bool lossy = status->lost_frames > TOLERATED_LOST_FRAMES;
    if (lossy) {
        struct kinect_diagnosis diagnosis;
        kinect_diagnose_loss(&diagnosis);
        report(kinect_state_name(diagnosis.state), diagnosis.reason);
    }
    if (examination.motor_problem.text[0])
        report("no tilt, LED or gravity (detection does without)", examination.motor_problem.text);
    else
        report("tilt, LED and gravity", "available");
    return !lossy;
}

static bool examine_unit(struct kinect_unit *unit)
{
    printf("%s at %s%s%s\n", kinect_model_name(unit->model), unit->place, unit->serial[0] ? ", serial " : "",
           unit->serial);
    fflush(stdout);
    if (kinect_unit_is_free(unit))
        return examine_streams(unit);
    report(kinect_state_name(unit->diagnosis.state), unit->diagnosis.reason);
    return false;
}

int lab_doctor(int argc, char **argv, struct error *error)
{
    const struct command_line line = {
        .usage = "kinectlab doctor",
        .summary =
            "Finds each Kinect on the USB, streams from it for two seconds, and says what is wrong and\n"
            "what to do about it. A Kinect that another program is using is left alone."};
    int result = options_parse(&line, argc, argv, error);
    if (result < 0)
        return result;

    struct kinect_diagnosis diagnosis;
    struct kinect_bus *bus = kinect_bus_survey(&diagnosis);
    if (!bus)
        return FAIL(error, ENODEV, "%s", diagnosis.reason);
    int count = bus->unit_count, faulty = 0;
    for (int i = 0; i < count; i++)
        faulty += !examine_unit(&bus->units[i]);
    kinect_bus_close(bus);
    fflush(stdout);
    return faulty ? FAIL(error, EIO, "Kinects with a problem: %d of %d", faulty, count) : 0;
}
