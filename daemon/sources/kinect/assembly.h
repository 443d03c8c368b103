/* From the packets of a Kinect's two streams to pairs of images. Each depth image makes a pair, with the rows
 * of its lost packets blanked, and with the whole colour image that is nearest in time. */
#pragma once

#include <stddef.h>

#include "sources/kinect/timing.h"

enum kinect_stream { KINECT_DEPTH, KINECT_COLOUR, KINECT_STREAM_COUNT };

struct kinect_stream_counts {
    uint64_t packets;
    uint64_t images, damaged_images; /* that reached their end; of those, the ones that lack packets */
    uint64_t missing_packets;        /* of those images */
    int64_t period_ticks;            /* the latest between two whole images in a row */
};

struct kinect_pair {
    const uint8_t *depth, *colour; /* as on the wire; `colour` is NULL if no recent image is whole */
    bool damaged;                  /* rows are blank, or the colour image is not of the same moment */
    uint32_t ticks;                /* of the depth image */
    struct host_time arrival;
};

struct kinect_assembly;

/* Release it with free(). */
struct kinect_assembly *kinect_assembly_create(void);

/* These follow libfreenect's two callbacks. It numbers each packet within its image, and tells of an image's
 * end after its last packet or, if that is lost, after the next packet that comes. */
void kinect_assembly_add_packet(struct kinect_assembly *assembly, enum kinect_stream kind, int number,
                                const void *payload, int bytes);
void kinect_assembly_end_image(struct kinect_assembly *assembly, enum kinect_stream kind, uint32_t ticks,
                               struct host_time arrival);

/* The oldest pair that is ready, if any. Its images last until the next packet is added. */
bool kinect_assembly_take(struct kinect_assembly *assembly, struct kinect_pair *pair);

struct kinect_stream_counts kinect_assembly_count(const struct kinect_assembly *assembly,
                                                  enum kinect_stream kind);
