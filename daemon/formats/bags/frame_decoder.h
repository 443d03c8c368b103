/* Builds a frame around each depth message of a bag, from the messages that belong with it. */
#pragma once

#include "formats/bags/bag.h"
#include "formats/frame_reader.h"

struct frame_decoder {
    const char *depth_topic;
    /* `index` counts depth messages; after a seek it is an estimate. -EBADMSG costs this frame alone. */
    int (*decode)(struct frame_decoder *decoder, const struct mcap_message *depth, int64_t index,
                  struct frame_pool *pool, struct frame **frame, struct error *error);
    void (*seek)(struct frame_decoder *decoder, int64_t log_ns);
    void (*close)(struct frame_decoder *decoder);
};

/* Fills in what the reader says of itself. Both the bag and the reader must outlive the decoder. */
typedef int frame_decoder_opener(struct bag *bag, const struct reader_options *options,
                                 struct frame_reader *reader, struct frame_decoder **decoder,
                                 struct error *error);

frame_decoder_opener recording_decoder_open, ros_decoder_open;

/* Whether its messages are still laid out as kinectd wrote them. */
bool recording_is_ours(struct bag *bag);

/* Refuses a recording of a later version than this program's. */
int recording_check_version(struct bag *bag, struct error *error);
