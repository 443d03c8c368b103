/* kinectlab: offline work with the daemon's own vision code. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/log.h"
#include "base/memory.h"
#include "lab/commands.h"

static const struct {
    const char *name;
    lab_command *run;
    const char *summary;
} COMMANDS[] = {
    {"learn", lab_learn, "teach an object from a mesh, a recording or a scene folder"},
    {"train", lab_train, "train a class of furniture from meshes"},
    {"detect", lab_detect, "print the daemon's messages for a source, as JSON Lines"},
    {"eval", lab_eval, "measure accuracy and time on a labelled scene"},
    {"convert", lab_convert, "write a source as a recording or a scene folder"},
    {"info", lab_info, "describe a recording"},
    {"repair", lab_repair, "write an indexed copy of a damaged recording"},
    {"doctor", lab_doctor, "say why a Kinect does not work, and what to do"},
};

static void print_help(void)
{
    puts("Usage: kinectlab COMMAND [OPTIONS]\n\nOffline work with kinectd's vision code.\n\nCommands:");
    for (size_t i = 0; i < COUNT_OF(COMMANDS); i++)
        printf("  %-9s %s\n", COMMANDS[i].name, COMMANDS[i].summary);
    puts("\n'kinectlab COMMAND --help' lists a command's options. --version prints the version.");
}

static int dispatch(int argc, char **argv, struct error *error)
{
    if (argc < 1)
        return FAIL(error, EINVAL, "no command; see --help");
    for (size_t i = 0; i < COUNT_OF(COMMANDS); i++)
        if (strcmp(argv[0], COMMANDS[i].name) == 0)
            return COMMANDS[i].run(argc, argv, error);
    if (strcmp(argv[0], "--help") == 0 || strcmp(argv[0], "-h") == 0)
        print_help();
    else if (strcmp(argv[0], "--version") == 0)
        puts("kinectlab " KINECTD_VERSION);
    else
        return FAIL(error, EINVAL, "unknown command '%.200s'; see --help", argv[0]);
    return 0;
}

int main(int argc, char **argv)
{
    struct error error = {""};
    int status = dispatch(argc - 1, argv + 1, &error);
    if (status >= 0 && (fflush(stdout) != 0 || ferror(stdout)))
        status = FAIL(&error, EIO, "cannot write the output: %s", strerror(errno));
    if (status < 0)
        log_line(LOG_ERR, "%s", error.text);
    return status < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
