/* Looks at a few frames of other people's data before it is played, for what its format does not promise. */
#pragma once

#include "formats/frame_reader.h"

/* Refuses intrinsics and depths that cannot be right, and warns of those that are unlikely; each message
 * names the setting that corrects it. What the options give is only ever warned of. Also settles
 * `world_z_is_up`, and leaves the reader at its start. */
int frame_checks_run(struct frame_reader *reader, const char *path, const struct reader_options *options,
                     struct error *error);
