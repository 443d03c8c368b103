/* BOP scene folders: depth/NNNNNN.png or .tif, rgb/, color/ or gray/ with the same numbers,
 * scene_camera.json, and for labelled scenes scene_gt.json with mask_visib/. Frames are indexed from 0 in the
 * order of their numbers. Once the folder is open, any number of threads may read from it. */
#pragma once

#include "base/frame.h"

enum { SCENE_FOLDER_HZ = 30 }; /* for stamps, where the folder has none */

struct scene_folder;

/* `intrinsics` may be NULL. Where its fx is not 0 it overrides the folder's own; its size is ignored. */
int scene_folder_open(const char *path, const struct camera *intrinsics, struct scene_folder **scene,
                      struct error *error);

/* Accepts NULL. */
void scene_folder_close(struct scene_folder *scene);

int scene_folder_count(const struct scene_folder *scene); /* at least 1 */

/* Gives a frame for the caller to release. */
int scene_folder_read(const struct scene_folder *scene, int index, struct frame_pool *pool,
                      struct frame **frame, struct error *error);

/* As scene_folder_read, but leaves colour out. */
int scene_folder_read_depth(const struct scene_folder *scene, int index, struct frame_pool *pool,
                            struct frame **frame, struct error *error);

/* Reads scene_gt.json, for the functions below. Fails, listing the ids that it has, if no frame shows the
 * object. Not while other threads read. */
int scene_folder_find_object(struct scene_folder *scene, int object_id, struct error *error);

/* How many copies of the object this frame shows. */
int scene_folder_mask_count(const struct scene_folder *scene, int index, int object_id);

/* Fills one byte for each of the camera's pixels: 255 on the visible part of that copy, and 0 elsewhere. */
int scene_folder_read_mask(const struct scene_folder *scene, int index, int object_id, int copy,
                           const struct camera *camera, uint8_t *mask, struct error *error);
