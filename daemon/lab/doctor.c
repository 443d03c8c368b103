/* kinectlab doctor: says whether each Kinect works, and if not, why and what to do. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#include "lab/commands.h"
#include "lab/doctor/report.h"
#include "protocol/options.h"

enum { FRAMES_A_SECOND = 30, CHECK_S = 2, REPORT_S = 60, LONGEST_S = 3600 };

struct doctor {
    struct kinect_bus *bus;
    bool reports; /* and then hides what is private */
    int seconds;
};

static void hide(char *text, const char *secret)
{
    for (size_t length = strlen(secret); length > 1 && (text = strstr(text, secret)); text += length)
        memset(text, '*', length);
}

/* A diagnosis may name serials, and a firmware file in the user's home. */
static void print_finding(const struct doctor *doctor, const char *subject, const char *text)
{
    char shown[ERROR_TEXT_BYTES];
    snprintf(shown, sizeof shown, "%s", text);
    const char *home = getenv("HOME");
    if (doctor->reports) {
        for (int i = 0; i < doctor->bus->unit_count; i++)
            hide(shown, doctor->bus->units[i].serial);
        hide(shown, home ? home : "");
    }
    printf("  %s: %s\n", subject, shown);
}

static bool judge(const struct doctor *doctor, const struct kinect_examination *examination)
{
    const struct source_status *status = &examination->status;
    if (strcmp(status->state, kinect_state_name(KINECT_STREAMING)) != 0) {
        print_finding(doctor, status->state, status->reason);
        return false;
    }
    printf("  streaming: depth at %.0f Hz, colour at %.0f Hz; %d frames, %d damaged, %d lost\n",
           status->depth_hz, status->colour_hz, examination->frames, (int)status->damaged_frames,
           (int)status->lost_frames);
    /* While it streams, the only reason is loss. */
    bool lossy = status->lost_frames > (uint64_t)doctor->seconds || status->reason[0];
    if (lossy) {
        struct kinect_diagnosis diagnosis;
        kinect_diagnose_loss(&diagnosis);
        print_finding(doctor, kinect_state_name(diagnosis.state), diagnosis.reason);
    }
    if (status->reconnects)
        printf("  unsteady: it was opened again %d times; check its supply and its cable\n",
               (int)status->reconnects);
    if (examination->motor.problem.text[0])
        print_finding(doctor, "no tilt or gravity (detection does without)", examination->motor.problem.text);
    else
        print_finding(doctor, "tilt, LED and gravity", "available");
    return !lossy && !status->reconnects;
}

static bool examine_unit(const struct doctor *doctor, struct kinect_unit *unit)
{
    bool shows_serial = unit->serial[0] && !doctor->reports;
    printf("%s at %s%s%s\n", kinect_model_name(unit->model), unit->place, shows_serial ? ", serial " : "",
           shows_serial ? unit->serial : "");
    fflush(stdout);
    if (!kinect_unit_is_free(unit)) {
        print_finding(doctor, kinect_state_name(unit->diagnosis.state), unit->diagnosis.reason);
        return false;
    }
    int frame_count = doctor->seconds * FRAMES_A_SECOND;
    struct doctor_report *report = doctor_report_create(frame_count);
    struct kinect_examination examination;
    kinect_examine(unit->serial[0] ? unit->serial : NULL, frame_count, doctor_report_look, report,
                   &examination);
    bool healthy = judge(doctor, &examination);
    if (doctor->reports)
        doctor_report_print(report, &examination);
    doctor_report_destroy(report);
    return healthy;
}

static void begin_report(int seconds)
{
    fprintf(stderr, "Measuring for %d s. Stand the Kinect still, with the floor and a few things in view.\n",
            seconds);
    struct utsname system;
    uname(&system);
    printf("kinectd " KINECTD_VERSION " on %s %s, %s\n", system.sysname, system.release, system.machine);
}

int lab_doctor(int argc, char **argv, struct error *error)
{
    struct doctor doctor = {0};
    const struct command_option options[] = {
        {"report", NULL, "measure timing, loss, noise, alignment and gravity, as text for a bug report",
         .flag = &doctor.reports},
        {"seconds", "N", "stream for so long (default 2, or 60 with --report)", .integer = &doctor.seconds,
         .least = CHECK_S, .most = LONGEST_S},
        {0}};
    const struct command_line line = {
        .usage = "kinectlab doctor [OPTIONS]",
        .summary =
            "Finds each Kinect on the USB, streams from it, and says what is wrong and what to do about it.\n"
            "A Kinect that another program is using is left alone. A report holds no picture or serial.",
        .options = options};
    int result = options_parse(&line, argc, argv, error);
    if (result < 0)
        return result;
    if (!doctor.seconds)
        doctor.seconds = doctor.reports ? REPORT_S : CHECK_S;

    struct kinect_diagnosis diagnosis;
    doctor.bus = kinect_bus_survey(&diagnosis);
    if (!doctor.bus)
        return FAIL(error, ENODEV, "%s", diagnosis.reason);
    if (doctor.reports)
        begin_report(doctor.seconds);
    int count = doctor.bus->unit_count, faulty = 0;
    for (int i = 0; i < count; i++)
        faulty += !examine_unit(&doctor, &doctor.bus->units[i]);
    kinect_bus_close(doctor.bus);
    fflush(stdout);
    return faulty ? FAIL(error, EIO, "Kinects with a problem: %d of %d", faulty, count) : 0;
}
