/* Fits a voted box to what is seen. It should hold its own cells, and neither space that is seen to be empty
 * nor space behind a wall. Where nothing is seen, the vote stands. */
#pragma once

#include "vision/furniture/network/votes.h"

struct upright_box refine_box(const struct cells *cells, const struct vote *votes, int class_id,
                              const struct upright_box *voted);
