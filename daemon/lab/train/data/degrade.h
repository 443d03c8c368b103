/* The faults of real depth, at the resolution of thinned depth. */
#pragma once

#include "lab/train/data/room.h"
#include "vision/render/renderer.h"

/* Adds the ripples, noise and smeared edges that outlast thinning. */
void degrade_rendering(struct rendering *rendering, struct random *random);

/* Elastic distortion: moves the points along their rays by a smooth random field, and adds noise. */
void degrade_elastically(struct room *room, struct random *random);

/* Cuts holes as a live Kinect has them: at depth edges, and in patches. */
void degrade_with_holes(struct room *room, struct random *random);

/* Blanks a side or the bottom of the view, so that things are cut off and the floor is lost. */
void degrade_by_cropping(struct room *room, struct random *random);
