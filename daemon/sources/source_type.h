/* What the name of a SOURCE stands for. */
#pragma once

enum source_type {
    SOURCE_TYPE_KINECT,
    SOURCE_TYPE_SIMULATOR,
    SOURCE_TYPE_FEED,
    SOURCE_TYPE_REMOTE,
    SOURCE_TYPE_PATH
};

/* From the text alone: a file called kinect is reached as ./kinect. */
enum source_type source_type_of(const char *name);
