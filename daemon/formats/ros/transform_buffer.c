#include "formats/ros/transform_buffer.h"

#include "formats/ros/decode.h"

enum {
    MAX_LINKS = 1024,
    MAX_NAME_BYTES = 256,
    MAX_SAMPLES = 2048, /* of a link: a second or two, even at 1 kHz */
    MAX_CHAIN = 64,     /* also ends a cycle */
};

struct link {
    char *parent, *child;
    struct pose_history history;
};

struct transform_buffer {
    struct link links[MAX_LINKS];
    int count;
    bool adds_static;
    int64_t arrival_ns;
};

/* A frame, its parent and so on to the root, and the links between them. */
struct chain {
    const char *frames[MAX_CHAIN + 1];
    const struct link *links[MAX_CHAIN];
    int length;
};

struct transform_buffer *transform_buffer_create(void)
{
    return NEW(struct transform_buffer, 1);
}

static void clear_link(struct link *link)
{
    free(link->parent);
    free(link->child);
    free(link->history.samples.bytes);
}

void transform_buffer_destroy(struct transform_buffer *buffer)
{
    for (int i = 0; buffer && i < buffer->count; i++)
        clear_link(&buffer->links[i]);
    free(buffer);
}

/* The count if there is none. */
static int find_link(const struct transform_buffer *buffer, struct span child)
{
    int place = 0;
    while (place < buffer->count && !span_is(child, buffer->links[place].child))
        place++;
    return place;
}

static void add_link(void *context, const struct ros_transform *transform)
{
    struct transform_buffer *buffer = context;
    int place = find_link(buffer, transform->child);
    if (place == MAX_LINKS || transform->child.size > MAX_NAME_BYTES ||
        transform->parent.size > MAX_NAME_BYTES || !pose_is_rigid(&transform->pose))
        return;
    struct link *link = &buffer->links[place];
    if (place == buffer->count || buffer->adds_static || !span_is(transform->parent, link->parent)) {
        clear_link(link);
        *link =
            (struct link){.parent = span_to_text(transform->parent), .child = span_to_text(transform->child)};
    }
    buffer->count += place == buffer->count;
    pose_history_add(&link->history, buffer->arrival_ns ? buffer->arrival_ns : transform->stamp_ns,
                     &transform->pose);
    pose_history_limit(&link->history, MAX_SAMPLES);
}

void transform_buffer_add(struct transform_buffer *buffer, struct span message, bool is_static,
                          int64_t arrival_ns)
{
    buffer->adds_static = is_static;
    buffer->arrival_ns = arrival_ns;
    ros_take_transforms(message, add_link, buffer);
}

static struct chain climb(const struct transform_buffer *buffer, const char *frame)
{
    struct chain chain = {.frames = {frame}};
    for (int place; chain.length < MAX_CHAIN &&
                    (place = find_link(buffer, span_of_text(chain.frames[chain.length]))) < buffer->count;) {
        chain.links[chain.length++] = &buffer->links[place];
        chain.frames[chain.length] = buffer->links[place].parent;
    }
    return chain;
}

const char *transform_buffer_root(const struct transform_buffer *buffer, const char *frame)
{
    struct chain chain = climb(buffer, frame);
    return chain.frames[chain.length];
}

bool transform_buffer_has_moved(const struct transform_buffer *buffer, const char *frame)
{
    struct chain chain = climb(buffer, frame);
    bool has_moved = false;
    for (int i = 0; i < chain.length; i++)
        has_moved |= chain.links[i]->history.has_moved;
    return has_moved;
}

static enum pose_lookup compose(const struct chain *chain, int64_t stamp_ns, int64_t reach_ns,
                                struct pose *to_top)
{
    *to_top = POSE_IDENTITY;
    for (int i = 0; i < chain->length; i++) {
        struct pose step;
        enum pose_lookup lookup = pose_history_at(&chain->links[i]->history, stamp_ns, reach_ns, &step);
        if (lookup != POSE_FOUND)
            return lookup;
        *to_top = pose_compose(step, *to_top);
    }
    return POSE_FOUND;
}

enum pose_lookup transform_buffer_find(const struct transform_buffer *buffer, const char *from,
                                       const char *to, int64_t stamp_ns, int64_t reach_ns, struct pose *pose)
{
    struct chain up = climb(buffer, from), down = climb(buffer, to);
    if (strcmp(up.frames[up.length], down.frames[down.length]) != 0)
        return POSE_UNKNOWN;
    while (up.length > 0 && down.length > 0 && up.links[up.length - 1] == down.links[down.length - 1]) {
        up.length--;
        down.length--;
    }
    struct pose from_to_top, to_to_top;
    enum pose_lookup lookup = compose(&up, stamp_ns, reach_ns, &from_to_top);
    if (lookup == POSE_FOUND)
        lookup = compose(&down, stamp_ns, reach_ns, &to_to_top);
    if (lookup == POSE_FOUND)
        *pose = pose_compose(pose_invert(to_to_top), from_to_top);
    return lookup;
}
