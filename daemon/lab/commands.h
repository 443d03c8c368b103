/* The commands of kinectlab, a file each. argv[0] is the command's name. Each answers --help itself. */
#pragma once

#include "protocol/error.h"

typedef int lab_command(int argc, char **argv, struct error *error);

lab_command lab_convert, lab_detect, lab_doctor, lab_eval, lab_info, lab_learn, lab_repair, lab_train;
