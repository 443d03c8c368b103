/* Small pictures of taught objects: the first view, or the mesh as drawn. A large model takes a while to
 * read, so they are made on a thread, one at a time. For the main thread. */
#pragma once

#include "formats/models/model_set.h"
#include "protocol/image_codec.h"

struct thumbnailer;

struct thumbnailer *thumbnailer_create(void);

/* Accepts NULL. */
void thumbnailer_destroy(struct thumbnailer *thumbnailer);

/* A PNG, for the caller to free. -EINPROGRESS: ask again soon. */
int thumbnailer_get(struct thumbnailer *thumbnailer, const struct model_entry *model, struct image_file *png,
                    struct error *error);
