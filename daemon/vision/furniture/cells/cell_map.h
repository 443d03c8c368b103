/* The cells of earlier views, on a grid that is fixed in the world. With them the network sees the whole of a
 * table that no one frame holds, and the floor when it is out of view. */
#pragma once

#include "vision/furniture/cells/cells.h"

/* For one thread at a time. */
struct cell_map;

struct cell_map *cell_map_create(void);
void cell_map_destroy(struct cell_map *map);
void cell_map_clear(struct cell_map *map);

/* The frame in which to describe a new view, so that its cells fall on the map's grid. `ground` must have an
 * up. Any axes serve for the world. */
struct room_frame cell_map_place_view(struct cell_map *map, const struct ground *ground,
                                      const struct pose *camera_to_world);

/* Appends to the cells of that view the earlier ones that it does not contradict, and remembers them all. */
void cell_map_fuse(struct cell_map *map, struct cells *cells);
