/* What makes an MCAP file a recording of ours: its topics and its metadata. docs/recording.md has the rest.
 *
 * Each frame has a chunk to itself, so damage costs one frame and a seek decodes one. Everything about a
 * frame shares its log time, and so do the detections that were published until the next frame came. Log
 * times follow a timeline, so they rise even where the capture stamps in the messages do not. */
#pragma once

#include "formats/mcap/writer.h"
#include "protocol/message.h"

#define RECORDING_METADATA "kinectd"
#define RECORDING_END_METADATA "kinectd.end"

enum { RECORDING_VERSION = 1 };

enum recording_channel {
    RECORDED_FACTS, /* JSON: the frame's number and stretch, and how many were dropped just before it */
    RECORDED_DEPTH,
    RECORDED_DEPTH_INFO,
    RECORDED_RGB,
    RECORDED_JPEG,
    RECORDED_COLOUR_INFO,
    RECORDED_IMU,
    RECORDED_TRANSFORM,
    RECORDED_JSON, /* this and the next two: one for each detector */
    RECORDED_BOXES = RECORDED_JSON + KINECTD_DETECTOR_COUNT,
    RECORDED_MARKERS = RECORDED_BOXES + KINECTD_DETECTOR_COUNT,
    RECORDED_CHANNEL_COUNT = RECORDED_MARKERS + KINECTD_DETECTOR_COUNT
};

const char *recording_topic(enum recording_channel channel);
struct mcap_channel recording_channel(enum recording_channel channel);
