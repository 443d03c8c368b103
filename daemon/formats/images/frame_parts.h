/* Steps that every reader of stored frames takes. Errors about a file name it. */
#pragma once

#include "base/frame.h"
#include "formats/bytes.h"
#include "protocol/image_codec.h"

/* The path of the folder's file of this name, in any case, or with this ending if it begins with a dot. NULL
 * if there is none. Release with free(). */
char *folder_find(const char *folder, const char *name);

/* The stored camera, or its size with the override's intrinsics if that is given and its fx is not 0. */
struct camera camera_overridden(struct camera stored, const struct camera *override);

/* Takes a frame of the image's size with the given intrinsics, and reads a 16-bit PNG or a TIFF into it.
 * -EDOM if the intrinsics do not suit that size. */
int frame_from_depth_file(const char *path, struct camera intrinsics, double mm_per_unit,
                          struct frame_pool *pool, struct frame **frame, struct error *error);

/* Sets has_colour and is_grey, once the pixels are there. */
void frame_note_colour(struct frame *frame);

int frame_read_colour_file(struct frame *frame, const char *path, struct error *error);

/* The image must have the size of `shape`. */
int image_read_file(const char *path, struct image_shape shape, void *pixels, struct error *error);

/* Whole millimetres. What does not fit, NaN included, has no depth. */
static inline uint16_t depth_from_mm(float mm)
{
    return mm >= 0 && mm < UINT16_MAX ? (uint16_t)round_int(mm) : NO_DEPTH;
}

/* Turns steps into millimetres. The largest step means no data, whatever it would come to. */
void depth_rescale(uint16_t *depth, size_t count, double mm_per_unit);

/* The value that this share of the pixels with depth lie below, or NO_DEPTH if none has any. */
int depth_quantile(const uint16_t *depth, size_t count, float share);

/* For a frame's frame_id or world_frame_id. A name that does not fit is left out. */
void frame_copy_id(char id[FRAME_ID_BYTES], struct span name);
