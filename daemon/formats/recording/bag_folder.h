/* Presents a split recording as one ROS 2 bag: beside NAME.mcap and its further parts, a folder NAME with a
 * link to each part and the metadata.yaml that `ros2 bag` goes by. `stem` is the path of NAME. */
#pragma once

#include "protocol/error.h"

/* For parts that are finished. Fails if the name is taken. */
int bag_folder_write(const char *stem, struct error *error);

/* Removes what bag_folder_write made for an earlier recording of this name, and nothing else. */
void bag_folder_remove(const char *stem);
