/* Teaching by showing: cuts the object out of each frame, and keeps the views that are new. */
#pragma once

#include "vision/models/lesson.h"

struct showing;

/* Follows the object that starts in `box` or, given NULL, the one that stands on the surface ahead. */
struct showing *showing_create(const struct kinectd_box2d *box, enum cpu_level level);
void showing_destroy(struct showing *showing);

/* Adds a view to the lesson if the frame shows the object from a new side. Does not read filled depth.
 * An error says why this frame shows no object to teach; later frames may still serve. */
int showing_offer(struct showing *showing, const struct frame *frame, struct lesson *lesson,
                  struct error *error);

/* The object in the frame last offered: not 0 on it, at the frame's size. NULL if that frame gave an error.
 */
const uint8_t *showing_mask(const struct showing *showing);
