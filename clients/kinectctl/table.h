/* Detections for people: a table that redraws itself on a terminal, or plain lines elsewhere. */
#pragma once

#include "clients/library/kinectd.h"

/* Begin with zeros. */
struct table {
    int lines_drawn;
};

/* Draws over the previous table. `notice` may be empty. */
void table_draw(struct table *table, struct kinectd_subscriber *subscriber, const char *notice);

/* A line for each detection, or one that says that there was none. */
void table_print_lines(const struct kinectd_message *message);

/* What is remembered, with how long ago each thing was seen. */
void table_print_world(const struct kinectd_message *world);
