#include "formats/ros/transforms.h"

#include "base/clock.h"
#include "formats/ros/decode.h"

enum { MAX_LINKS = 1024 };
#define EARLY_NS (2 * NS_PER_S)

struct tree {
    int count;
    struct link {
        char *parent, *child;
        struct pose pose;
    } links[MAX_LINKS];
};

static const struct link *find_link(const struct tree *tree, struct span child)
{
    for (int i = 0; i < tree->count; i++)
        if (span_is(child, tree->links[i].child))
            return &tree->links[i];
    return NULL;
}

static void add_link(void *context, struct span parent, struct span child, struct pose pose)
{
    struct tree *tree = context;
    if (tree->count < MAX_LINKS && !find_link(tree, child))
        tree->links[tree->count++] = (struct link){span_to_text(parent), span_to_text(child), pose};
}

/* A frame keeps the first link that names it. */
static void add_topic(struct tree *tree, struct mcap_bag *bag, const char *name, int64_t for_ns)
{
    const struct mcap_topic *topic = mcap_bag_topic(bag, name);
    if (!topic || !ros_channel_is(topic->about, ROS_TRANSFORMS))
        return;
    struct mcap_stream *stream = mcap_stream_open(bag, name);
    const struct mcap_message *message = mcap_stream_take(stream, INT64_MAX);
    int64_t until_ns = message ? message->log_ns + for_ns : 0;
    for (; message; message = mcap_stream_take(stream, until_ns))
        ros_take_transforms(message->data, add_link, tree);
    mcap_stream_close(stream);
}

/* Returns the root's name. A cycle ends once every link could have been used. */
static const char *climb(const struct tree *tree, const char *frame, struct pose *to_root)
{
    *to_root = POSE_IDENTITY;
    const struct link *link;
    for (int steps = 0; steps < tree->count && (link = find_link(tree, span_of_text(frame))); steps++) {
        *to_root = pose_compose(link->pose, *to_root);
        frame = link->parent;
    }
    return frame;
}

static bool connect_frames(const struct tree *tree, const char *from, const char *to, struct pose *pose)
{
    struct pose from_to_root, to_to_root;
    bool connected = strcmp(climb(tree, from, &from_to_root), climb(tree, to, &to_to_root)) == 0;
    *pose = pose_compose(pose_invert(to_to_root), from_to_root);
    return connected;
}

bool ros_find_transform(struct mcap_bag *bag, enum transform_reach reach, const char *from, const char *to,
                        struct pose *pose)
{
    struct tree *tree = NEW(struct tree, 1);
    bool found = connect_frames(tree, from, to, pose);
    /* A static link holds whenever it was sent. Looking through the whole of a bag is the last resort. */
    const struct {
        const char *topic;
        int64_t for_ns;
    } steps[] = {{"/tf_static", EARLY_NS}, {"/tf", EARLY_NS}, {"/tf_static", MCAP_LATEST_NS}};
    for (size_t i = 0; !found && i < (reach == STATIC_TRANSFORMS ? 1 : COUNT_OF(steps)); i++) {
        add_topic(tree, bag, steps[i].topic, steps[i].for_ns);
        found = connect_frames(tree, from, to, pose);
    }
    for (int i = 0; i < tree->count; i++) {
        free(tree->links[i].parent);
        free(tree->links[i].child);
    }
    free(tree);
    return found;
}
