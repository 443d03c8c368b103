/* kinectd: parse, start in order, run, stop in reverse. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/log.h"
#include "pipeline/settings_file.h"
#include "service/events.h"
#include "service/service.h"

/* The service's unit does not restart after this one. */
enum { EXIT_WRONG_SETTING = 2 };

struct invocation {
    int argc;
    char **argv;
    bool print_config, print_version;
};

static int read_settings(void *context, struct settings **settings, struct error *error)
{
    struct invocation *invocation = context;
    const struct command_option options[] = {
        {"print-config", NULL, "print the settings that would be used, and exit",
         .flag = &invocation->print_config},
        {"version", NULL, "print the version, and exit", .flag = &invocation->print_version},
        {0},
    };
    struct command_line line = {
        .usage = "kinectd [OPTIONS]",
        .summary = "Finds objects and furniture with a Kinect, and publishes them over ZeroMQ.\n"
                   "Each option may also stand in the settings file, as 'name = value'.",
        .options = options};
    return settings_from_command_line(&line, SETTINGS_DETECTION | SETTINGS_SOURCE | SETTINGS_DAEMON, NULL,
                                      invocation->argc, invocation->argv, settings, error);
}

static int serve(const struct settings *settings, struct invocation *invocation)
{
    struct error error;
    if (settings_check_record(settings, &error) < 0) {
        log_line(LOG_ERR, "%s", error.text);
        return EXIT_WRONG_SETTING;
    }
    umask(umask(0) | S_IRWXO); /* sockets, lessons and recordings are for the user and the group */
    int events = events_open();
    struct service service = {.reader = {read_settings, invocation}};
    int status = service_start(&service, settings, &error);
    if (status == 0)
        status = service_run(&service, events, &error);
    if (status < 0)
        log_line(LOG_ERR, "%s", error.text);
    service_stop(&service);
    return status < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
    struct invocation invocation = {.argc = argc, .argv = argv};
    struct settings *settings;
    struct error error;
    if (read_settings(&invocation, &settings, &error) < 0) {
        log_line(LOG_ERR, "%s", error.text);
        return EXIT_WRONG_SETTING;
    }
    int exit_code = EXIT_SUCCESS;
    if (invocation.print_version)
        puts("kinectd " KINECTD_VERSION);
    else if (invocation.print_config)
        settings_file_print(settings);
    else
        exit_code = serve(settings, &invocation);
    free(settings);
    return exit_code;
}
