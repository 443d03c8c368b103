#include "formats/ros/topics.h"

#include <errno.h>
#include <stdio.h>

#include "base/log.h"
#include "formats/images/frame_parts.h"
#include "formats/ros/frame_builder.h"

enum { MAX_PROBES = 10 }; /* messages to try before a topic counts as unreadable */

struct survey {
    struct bag *bag;
    struct camera_topic *topics;
    int count;
    struct error fault; /* of a topic whose images are all damaged */
};

static void copy_name(char name[ROS_NAME_BYTES], struct span text)
{
    snprintf(name, ROS_NAME_BYTES, "%.*s", (int)text.size, text.size ? (const char *)text.bytes : "");
}

bool ros_topic_frame_id(struct bag *bag, const char *topic, char frame_id[ROS_NAME_BYTES])
{
    struct bag_stream *stream = bag_stream_open(bag, topic);
    const struct mcap_message *message = bag_stream_take(stream, INT64_MAX);
    if (message)
        copy_name(frame_id, ros_take_origin(message->data).frame_id);
    bag_stream_close(stream);
    return message != NULL;
}

/* No camera sees most of a scene at over 100 m. */
static bool has_float_millimetres(const struct ros_image *image)
{
    enum { MOST_MEDIAN_M = 100 };
    if (!image->is_float || image->content != ROS_DEPTH)
        return false;
    size_t count = (size_t)image->width * image->height;
    uint16_t *values = NEW(uint16_t, count);
    bool too_far = ros_image_depth(image, 1, values, &(struct error){""}) == 0 &&
                   depth_quantile(values, count, 0.5F) > MOST_MEDIAN_M;
    free(values);
    return too_far;
}

static void probe(struct survey *survey, const char *name, enum ros_type type)
{
    struct bag_stream *stream = bag_stream_open(survey->bag, name);
    const struct mcap_message *message;
    for (int tries = 0; tries < MAX_PROBES && (message = bag_stream_take(stream, INT64_MAX)); tries++) {
        struct ros_image image;
        if (ros_take_image(message->data, type, &image, &survey->fault) < 0) {
            error_prefix(&survey->fault, "%s", name);
            continue;
        }
        struct camera_topic *topic = &survey->topics[survey->count++];
        *topic = (struct camera_topic){name,
                                       NULL,
                                       type,
                                       image.content,
                                       .width = image.width,
                                       .height = image.height,
                                       .first = ros_moment_of(message),
                                       .has_float_millimetres = has_float_millimetres(&image)};
        copy_name(topic->frame_id, image.origin.frame_id);
        copy_name(topic->encoding, image.encoding);
        break;
    }
    bag_stream_close(stream);
}

/* A compressed topic is a copy of the raw one that it is named after. */
static bool is_copy(const struct survey *survey, const struct camera_topic *topic)
{
    for (const struct camera_topic *raw = survey->topics; raw < survey->topics + survey->count; raw++)
        if (topic->type == ROS_COMPRESSED_IMAGE && raw->type == ROS_IMAGE && raw->content == topic->content &&
            strncmp(topic->name, raw->name, strlen(raw->name)) == 0 && topic->name[strlen(raw->name)] == '/')
            return true;
    return false;
}

/* Infrared images have 16 bits too. */
static bool is_candidate(const struct survey *survey, const struct camera_topic *topic,
                         enum ros_content content)
{
    bool may_be_infrared =
        (strstr(topic->encoding, "mono16") || strstr(topic->name, "/ir/") || strstr(topic->name, "/infra")) &&
        !strstr(topic->name, "depth");
    return topic->content == content && !(content == ROS_DEPTH && may_be_infrared) && !is_copy(survey, topic);
}

/* Appends the candidates for some content or, if that is NULL, all image topics. */
static void list_topics(const struct survey *survey, const enum ros_content *content, struct error *error)
{
    const char *separator = " ";
    for (const struct camera_topic *topic = survey->topics; topic < survey->topics + survey->count; topic++)
        if (!content || is_candidate(survey, topic, *content)) {
            error_write(error, "%s%s%s (%s)", error->text, separator, topic->name, topic->encoding);
            separator = ", ";
        }
}

static int fail_listing_images(const struct survey *survey, struct error *error)
{
    if (survey->count > 0) {
        error_write(error, "%s; its images are", error->text);
        list_topics(survey, NULL, error);
    } else {
        error_write(error, "%s; %s", error->text,
                    survey->fault.text[0] ? survey->fault.text : "it has no sensor_msgs images at all");
    }
    return -ENOENT;
}

static int choose_named(const struct survey *survey, const char *name, enum ros_content content,
                        struct camera_topic *chosen, struct error *error)
{
    for (const struct camera_topic *topic = survey->topics; topic < survey->topics + survey->count; topic++) {
        if (strcmp(topic->name + (topic->name[0] == '/'), name + (name[0] == '/')) != 0)
            continue;
        *chosen = *topic;
        if (topic->content == content || (content == ROS_COLOUR && topic->content == ROS_GREY))
            return 0;
        return FAIL(error, ENOTSUP, "%s is encoded as '%s', which cannot be read as %s", topic->name,
                    topic->encoding, content == ROS_DEPTH ? "depth" : "colour");
    }
    error_write(error, "it has no images on %s", name);
    return fail_listing_images(survey, error);
}

/* The length of the namespace that a camera's streams share: up to the first part that names a stream. */
static size_t camera_name_length(const char *topic)
{
    static const char *const streams[] = {"depth", "aligned", "rgb", "colo", "image"};
    for (const char *part = topic; part; part = strchr(part, '/')) {
        part += *part == '/';
        for (size_t i = 0; i < COUNT_OF(streams); i++)
            if (strncmp(part, streams[i], strlen(streams[i])) == 0)
                return part - topic;
    }
    return strlen(topic);
}

static bool is_same_camera(const struct camera_topic *a, const struct camera_topic *b)
{
    size_t length = camera_name_length(a->name);
    return length == camera_name_length(b->name) && strncmp(a->name, b->name, length) == 0;
}

/* The less there is left to do to an image, the better. Depth that the driver has aligned to colour comes
 * first, since it has the factory's calibration, and colour that was moved onto depth comes last. */
static int merit(const struct camera_topic *topic, const struct camera_topic *colour)
{
    const bool virtues[] = {
        topic->content == ROS_DEPTH
            ? ros_depth_is_registered(topic->name, topic->frame_id, colour->name ? colour->frame_id : "/")
            : !strstr(topic->name + camera_name_length(topic->name), "depth"),
        !strstr(topic->name, "_to_") || strstr(topic->name, "_to_color") || strstr(topic->name, "_to_rgb"),
        topic->type == ROS_IMAGE || topic->content == ROS_DEPTH, /* no loss */
        !strstr(topic->encoding, "bayer"),
        strstr(topic->name, "_rect") != NULL,
        !strstr(topic->encoding, "FC1"),
    };
    int sum = 0;
    for (size_t i = 0; i < COUNT_OF(virtues); i++)
        sum = 2 * sum + virtues[i];
    return sum;
}

static bool is_better(const struct camera_topic *a, const struct camera_topic *b,
                      const struct camera_topic *colour)
{
    int lead = merit(a, colour) - merit(b, colour);
    return lead > 0 || (lead == 0 && strlen(a->name) < strlen(b->name));
}

static int choose(const struct survey *survey, const char *name, enum ros_content content,
                  const struct camera_topic *colour, struct camera_topic *chosen, struct error *error)
{
    if (name)
        return choose_named(survey, name, content, chosen, error);
    const struct camera_topic *best = NULL;
    int found = 0;
    bool is_one_camera = true;
    for (const struct camera_topic *topic = survey->topics; topic < survey->topics + survey->count; topic++) {
        if (!is_candidate(survey, topic, content))
            continue;
        is_one_camera &= !best || is_same_camera(topic, best);
        best = !best || is_better(topic, best, colour) ? topic : best;
        found++;
    }
    if (best)
        *chosen = *best;
    if (!is_one_camera) {
        const char *word = content == ROS_DEPTH ? "depth" : "colour";
        error_write(error, "it has %d %s topics; choose one with --%s-topic:", found, word, word);
        list_topics(survey, &content, error);
        return -EINVAL;
    }
    if (found > 0 || content != ROS_DEPTH)
        return 0;
    error_write(error, "it has no depth as 16UC1, 32FC1 or compressedDepth");
    return fail_listing_images(survey, error);
}

/* The length of a name without its last part. */
static size_t parent_length(const char *name, size_t length)
{
    const char *slash = memrchr(name, '/', length);
    return slash ? (size_t)(slash - name) : 0;
}

/* By ROS's convention it lies beside the raw image. Failing that,
 * any that speaks of the same frame serves. */
static const char *find_info(struct bag *bag, const struct camera_topic *image)
{
    size_t length = parent_length(image->name, strlen(image->name));
    if (strncmp(image->name + length, "/compressed", strlen("/compressed")) == 0)
        length = parent_length(image->name, length);
    char *usual = memory_format("%.*s/camera_info", (int)length, image->name);
    const char *found = NULL;
    for (const struct bag_topic *topic = bag->topics; topic < bag->topics + bag->topic_count; topic++) {
        const char *name = topic->about->topic;
        char frame_id[ROS_NAME_BYTES];
        if (topic->type == ROS_CAMERA_INFO && ros_topic_frame_id(bag, name, frame_id) &&
            (strcmp(name, usual) == 0 || (!found && strcmp(frame_id, image->frame_id) == 0)))
            found = name;
    }
    free(usual);
    return found;
}

static void warn_of_unreadable(const struct survey *survey)
{
    for (const struct camera_topic *topic = survey->topics; topic < survey->topics + survey->count; topic++)
        if (topic->content == ROS_UNREADABLE)
            log_line(LOG_WARNING, "playing depth alone: %s is encoded as '%s', which cannot be read",
                     topic->name, topic->encoding);
}

int ros_choose_topics(struct bag *bag, const struct reader_options *options, struct camera_topic *depth,
                      struct camera_topic *colour, struct error *error)
{
    struct survey survey = {bag, .topics = NEW(struct camera_topic, bag->topic_count)};
    for (const struct bag_topic *topic = bag->topics; topic < bag->topics + bag->topic_count; topic++)
        if (topic->type == ROS_IMAGE || topic->type == ROS_COMPRESSED_IMAGE)
            probe(&survey, topic->about->topic, topic->type);
    *depth = *colour = (struct camera_topic){0};
    /* Colour guides the choice of depth, but a fault in depth is the one to report. */
    bool wants_colour = reader_wants_colour(options);
    int colour_status =
        wants_colour ? choose(&survey, options->colour_topic, ROS_COLOUR, colour, colour, error) : 0;
    int status = choose(&survey, options->depth_topic, ROS_DEPTH, colour, depth, error);
    status = status < 0 ? status : colour_status;
    if (status == 0 && wants_colour && !colour->name)
        warn_of_unreadable(&survey);
    if (status == 0 && depth->name)
        depth->info_name = find_info(bag, depth);
    if (status == 0 && colour->name)
        colour->info_name = find_info(bag, colour);
    free(survey.topics);
    return status;
}
