/* A camera's path in TUM's text format: "SECONDS X Y Z QX QY QZ QW" on each line. */
#pragma once

#include "formats/pose_history.h"
#include "protocol/error.h"

/* Lines may come in any order. Those whose numbers are no pose, as when tracking was lost, are left out. */
int trajectory_read(const char *path, struct pose_history *history, struct error *error);
