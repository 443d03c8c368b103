/* A scene's labels, or what was detected in it. Both are read from detection messages, of which only `frame`
 * and `detections` are needed. */
#pragma once

#include "formats/bytes.h"
#include "protocol/detection.h"
#include "protocol/error.h"

enum { SIGHTINGS_MAX_FILE_MB = 1024, SIGHTING_NO_INSTANCE = -1 };

struct sighting {
    int64_t frame;
    size_t order;                    /* in which it was read */
    char label[KINECTD_LABEL_BYTES]; /* empty for a region that is only ignored */
    bool ignore;                     /* a detection here is neither right nor wrong */
    char only[KINECTD_LABEL_BYTES];  /* if not empty, `ignore` holds for this label alone */
    int64_t instance;                /* of a label: which thing it is, from frame to frame */
    int64_t track;                   /* of a detection; 0 for none */
    bool has_box2d, has_box3d, has_pose, has_spot;
    double score;
    double box2d[4]; /* x, y, width, height */
    struct kinectd_box3d box3d;
    struct kinectd_pose pose;
    struct {
        double center[3], radius_m;
    } spot;
};

/* Start from zero. */
struct sightings {
    struct byte_buffer items;  /* of struct sighting */
    struct byte_buffer frames; /* of int64_t: the number of each message */
};

struct sighting_run {
    const struct sighting *first;
    size_t count;
};

/* One message. Those without `detections`, such as a status, and those of the world, are passed over. */
int sightings_add(struct sightings *sightings, struct span json, struct error *error);

/* A file of JSON Lines. */
int sightings_read(struct sightings *sightings, const char *path, struct error *error);

/* Orders the items by frame and then by falling score, and lists each frame once. The lookups need it. */
void sightings_sort(struct sightings *sightings);

bool sightings_cover(const struct sightings *sightings, int64_t frame);
struct sighting_run sightings_in(const struct sightings *sightings, int64_t frame);

void sightings_clear(struct sightings *sightings);
