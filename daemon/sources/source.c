#include "sources/source.h"

#include <errno.h>
#include <string.h>

#include "protocol/places.h"
#include "sources/feed.h"
#include "sources/kinect.h"
#include "sources/remote.h"
#include "sources/replay.h"
#include "sources/simulator.h"
#include "sources/source_type.h"

static bool is_word_or_variant(const char *name, const char *word)
{
    size_t length = strlen(word);
    return strncasecmp(name, word, length) == 0 && (name[length] == '\0' || name[length] == ':');
}

enum source_type source_type_of(const char *name)
{
    if (is_word_or_variant(name, "kinect"))
        return SOURCE_TYPE_KINECT;
    if (is_word_or_variant(name, "simulator"))
        return SOURCE_TYPE_SIMULATOR;
    if (strcasecmp(name, "feed") == 0)
        return SOURCE_TYPE_FEED;
    return places_is_endpoint(name) ? SOURCE_TYPE_REMOTE : SOURCE_TYPE_PATH;
}

int source_open(const char *name, const struct source_options *options, struct source **source,
                struct error *error)
{
    const char *colon = strchr(name, ':'), *variant = colon ? colon + 1 : NULL;
    switch (source_type_of(name)) {
    case SOURCE_TYPE_KINECT:
        if (variant && !*variant)
            return FAIL(error, EINVAL, "'%s' lacks its serial; 'kinectlab doctor' lists them", name);
        return kinect_open(variant, options, source, error);
    case SOURCE_TYPE_SIMULATOR:
        return simulator_open(variant, options, source, error);
    case SOURCE_TYPE_FEED:
        return feed_open(options, source, error);
    case SOURCE_TYPE_REMOTE:
        return remote_open(name, options, source, error);
    default:
        return replay_open(name, options, source, error);
    }
}

void source_close(struct source *source)
{
    if (source)
        source->functions->close(source);
}
