/* The conventions are those of rmw_cyclonedds, rmw_fastrtps and rmw_dds_common in Humble and Jazzy. */
#include "ros2/dds/node.h"

#include <assert.h>
#include <ctype.h>
#include <errno.h>
#include <stdio.h>

#include "base/clock.h"
#include "formats/ros/cdr.h"
#include "ros2/dds/environment.h"
#include "ros2/dds/serialized.h"

#define GRAPH_TOPIC "ros_discovery_info"
#define PARTICIPANT_USER_DATA "enclave=/;"
#define FOLLOW_INTERVAL_NS (100 * NS_PER_MS)

enum { MAX_ENDPOINTS = 64, MAX_MATCHES = 64, GRAPH_DEPTH = 16, CDR_HEADER_BYTES = 4 };

/* An endpoint's id in the graph is its GUID, which Humble pads with zeros. */
enum { GID_BYTES = 16, HUMBLE_GID_BYTES = 24 };

static const struct ros2_type GRAPH_TYPE = {
    "rmw_dds_common", "ParticipantEntitiesInfo",
    "91a0593bacdcc50ea9bdcf849a938b128412cc1ea821245c663bcd26f83c295e"};

struct endpoint {
    char name[ROS2_NAME_BYTES];
    const struct ros2_type *type;
    struct ros2_qos qos;
    struct ddsi_sertype *samples;
    dds_entity_t topic, entity;
};

struct ros2_publisher {
    struct endpoint endpoint;
    struct byte_buffer buffer;
};

struct ros2_subscription {
    struct endpoint endpoint;
    bool is_reliable, is_latched;
};

/* The first publisher and the first subscription are the graph's own. */
struct ros2_node {
    char name_space[ROS2_NAME_BYTES], name[ROS2_NAME_BYTES], full_name[ROS2_NAME_BYTES];
    dds_entity_t domain, participant, waitset;
    size_t gid_bytes;
    int64_t followed_ns;
    int publisher_count, subscription_count;
    struct ros2_publisher publishers[MAX_ENDPOINTS];
    struct ros2_subscription subscriptions[MAX_ENDPOINTS];
    int status; /* of the first failure */
    struct error failure;
};

static int check_name(const char *name, struct error *error)
{
    bool is_valid = strlen(name) < ROS2_NAME_BYTES - sizeof "rt";
    for (const char *at = name; is_valid && *at; at++)
        is_valid = *at == '/' ? isalpha((uint8_t)at[1]) || at[1] == '_' : isalnum((uint8_t)*at) || *at == '_';
    return is_valid ? 0
                    : FAIL(error, EINVAL,
                           "'%.300s' is no ROS name: between single slashes it has letters, digits and "
                           "underscores, and no digit first",
                           name);
}

/* `base` is absolute, or empty for the root. */
static int join_names(const char *base, const char *name, char joined[ROS2_NAME_BYTES], struct error *error)
{
    char *text = name[0] == '/' ? memory_format("%s", name) : memory_format("%s/%s", base, name);
    int status = check_name(text, error);
    snprintf(joined, ROS2_NAME_BYTES, "%s", text);
    free(text);
    return status;
}

static bool note_failure(struct ros2_node *node, dds_return_t result, const char *name)
{
    if (result < 0 && node->status == 0)
        node->status = FAIL(&node->failure, EIO, "cannot create %s: %s", name, dds_strretcode(result));
    return result < 0;
}

static bool open_topic(struct ros2_node *node, const char *topic, struct endpoint *endpoint)
{
    bool is_private = strncmp(topic, "~/", 2) == 0, is_graph = endpoint->type == &GRAPH_TYPE;
    if (node->status == 0)
        node->status = join_names(is_private ? node->full_name : node->name_space,
                                  topic + (is_private ? 2 : 0), endpoint->name, &node->failure);
    if (node->status < 0)
        return false;
    char *type_name = memory_format("%s::msg::dds_::%s_", endpoint->type->package, endpoint->type->name);
    char *dds_name = memory_format("rt%s", endpoint->name);
    endpoint->samples = serialized_type_create(type_name);
    endpoint->topic = dds_create_topic_sertype(node->participant, is_graph ? GRAPH_TOPIC : dds_name,
                                               &endpoint->samples, NULL, NULL, NULL);
    free(type_name);
    free(dds_name);
    return !note_failure(node, endpoint->topic, endpoint->name);
}

static dds_qos_t *create_qos(const struct endpoint *endpoint, bool is_reliable, bool is_latched)
{
    dds_qos_t *qos = dds_create_qos();
    dds_qset_reliability(qos, is_reliable ? DDS_RELIABILITY_RELIABLE : DDS_RELIABILITY_BEST_EFFORT, 0);
    dds_qset_durability(qos, is_latched ? DDS_DURABILITY_TRANSIENT_LOCAL : DDS_DURABILITY_VOLATILE);
    dds_qset_history(qos, DDS_HISTORY_KEEP_LAST, endpoint->qos.depth);
    dds_qset_writer_data_lifecycle(qos, false);
    char *user_data = memory_format("typehash=RIHS01_%s;", endpoint->type->hash);
    dds_qset_userdata(qos, user_data, strlen(user_data));
    free(user_data);
    return qos;
}

struct ros2_publisher *ros2_advertise(struct ros2_node *node, const char *topic, const struct ros2_type *type,
                                      struct ros2_qos qos)
{
    assert(node->publisher_count < MAX_ENDPOINTS);
    struct ros2_publisher *publisher = &node->publishers[node->publisher_count++];
    struct endpoint *endpoint = &publisher->endpoint;
    *endpoint = (struct endpoint){.type = type, .qos = qos};
    if (!open_topic(node, topic, endpoint))
        return NULL;
    dds_qos_t *policies = create_qos(endpoint, true, qos.latched);
    endpoint->entity = dds_create_writer(node->participant, endpoint->topic, policies, NULL);
    dds_delete_qos(policies);
    return note_failure(node, endpoint->entity, endpoint->name) ? NULL : publisher;
}

static void create_reader(struct ros2_node *node, struct ros2_subscription *subscription)
{
    struct endpoint *endpoint = &subscription->endpoint;
    dds_qos_t *policies = create_qos(endpoint, subscription->is_reliable, subscription->is_latched);
    if (!endpoint->qos.latched)
        dds_qset_ignorelocal(policies, DDS_IGNORELOCAL_PARTICIPANT);
    endpoint->entity = dds_create_reader(node->participant, endpoint->topic, policies, NULL);
    dds_delete_qos(policies);
    dds_waitset_attach(node->waitset, dds_create_readcondition(endpoint->entity, DDS_ANY_STATE), 0);
}

struct ros2_subscription *ros2_subscribe(struct ros2_node *node, const char *topic,
                                         const struct ros2_type *type, struct ros2_qos qos)
{
    assert(node->subscription_count < MAX_ENDPOINTS);
    struct ros2_subscription *subscription = &node->subscriptions[node->subscription_count++];
    *subscription = (struct ros2_subscription){{.type = type, .qos = qos}, qos.latched, qos.latched};
    if (!open_topic(node, topic, &subscription->endpoint))
        return NULL;
    create_reader(node, subscription);
    return note_failure(node, subscription->endpoint.entity, subscription->endpoint.name) ? NULL
                                                                                          : subscription;
}

static void put_gid(const struct ros2_node *node, struct cdr_writer *cdr, dds_entity_t entity)
{
    dds_guid_t guid = {0};
    dds_get_guid(entity, &guid);
    for (size_t i = 0; i < node->gid_bytes; i++)
        cdr_put_u8(cdr, i < sizeof guid.v ? guid.v[i] : 0);
}

static void publish_graph(struct ros2_node *node)
{
    struct cdr_writer cdr = cdr_begin(ros2_begin(&node->publishers[0]));
    put_gid(node, &cdr, node->participant);
    cdr_put_u32(&cdr, 1); /* nodes */
    cdr_put_text(&cdr, node->name_space[0] ? node->name_space : "/");
    cdr_put_text(&cdr, node->name);
    cdr_put_u32(&cdr, node->subscription_count - 1);
    for (int i = 1; i < node->subscription_count; i++)
        put_gid(node, &cdr, node->subscriptions[i].endpoint.entity);
    cdr_put_u32(&cdr, node->publisher_count - 1);
    for (int i = 1; i < node->publisher_count; i++)
        put_gid(node, &cdr, node->publishers[i].endpoint.entity);
    ros2_publish(&node->publishers[0]);
}

int ros2_node_announce(struct ros2_node *node, struct error *error)
{
    if (node->status < 0)
        *error = node->failure;
    else
        publish_graph(node);
    return node->status;
}

static int take_names(struct ros2_node *node, const char *name_space, const char *name, struct error *error)
{
    bool is_root = !name_space[0] || strcmp(name_space, "/") == 0;
    if (!is_root && join_names("", name_space, node->name_space, error) < 0)
        return -EINVAL;
    if (strchr(name, '/'))
        return FAIL(error, EINVAL, "the node's name '%.80s' has a slash; give that part as the namespace",
                    name);
    snprintf(node->name, sizeof node->name, "%s", name);
    return join_names(node->name_space, name, node->full_name, error);
}

static int join_domain(struct ros2_node *node, struct error *error)
{
    struct ros2_domain domain;
    if (ros2_domain_from_environment(&domain, error) < 0)
        return -EINVAL;
    node->domain = dds_create_domain(domain.id, domain.configuration);
    free(domain.configuration);
    if (node->domain < 0)
        return FAIL(error, EIO,
                    "cannot join the ROS domain %u; check the network, ROS_STATIC_PEERS and CYCLONEDDS_URI",
                    domain.id);
    dds_qos_t *qos = dds_create_qos();
    dds_qset_userdata(qos, PARTICIPANT_USER_DATA, strlen(PARTICIPANT_USER_DATA));
    node->participant = dds_create_participant(domain.id, qos, NULL);
    dds_delete_qos(qos);
    note_failure(node, node->participant, "the DDS participant");
    node->waitset = dds_create_waitset(node->participant);
    return 0;
}

int ros2_node_open(const char *name_space, const char *name, struct ros2_node **node, struct error *error)
{
    struct ros2_node *made = NEW(struct ros2_node, 1);
    int status = take_names(made, name_space, name, error);
    if (status < 0 || (status = join_domain(made, error)) < 0) {
        free(made);
        return status;
    }
    made->gid_bytes = HUMBLE_GID_BYTES;
    ros2_advertise(made, GRAPH_TOPIC, &GRAPH_TYPE, (struct ros2_qos){1, true});
    ros2_subscribe(made, GRAPH_TOPIC, &GRAPH_TYPE, (struct ros2_qos){GRAPH_DEPTH, true});
    *node = made;
    return 0;
}

void ros2_node_close(struct ros2_node *node)
{
    if (!node)
        return;
    dds_delete(node->domain);
    for (int i = 0; i < node->publisher_count; i++)
        free(node->publishers[i].buffer.bytes);
    free(node);
}

const char *ros2_node_name(const struct ros2_node *node)
{
    return node->full_name;
}

bool ros2_has_subscribers(const struct ros2_publisher *publisher)
{
    dds_publication_matched_status_t matched;
    return dds_get_publication_matched_status(publisher->endpoint.entity, &matched) == 0 &&
           matched.current_count > 0;
}

struct byte_buffer *ros2_begin(struct ros2_publisher *publisher)
{
    publisher->buffer.size = 0;
    return &publisher->buffer;
}

void ros2_publish(struct ros2_publisher *publisher)
{
    dds_writecdr(publisher->endpoint.entity,
                 serialized_create(publisher->endpoint.samples, buffer_span(&publisher->buffer)));
}

bool ros2_take(struct ros2_subscription *subscription, struct ros2_message *message)
{
    for (dds_sample_info_t about;
         dds_takecdr(subscription->endpoint.entity, &message->sample, 1, &about, DDS_ANY_STATE) == 1;
         ros2_release(message))
        if (about.valid_data) {
            message->cdr = serialized_bytes(message->sample);
            return true;
        }
    return false;
}

void ros2_release(struct ros2_message *message)
{
    serialized_release(message->sample);
    *message = (struct ros2_message){0};
}

const char *ros2_topic_of(const struct ros2_subscription *subscription)
{
    return subscription->endpoint.name;
}

bool ros2_has_publishers(const struct ros2_subscription *subscription)
{
    return dds_get_matched_publications(subscription->endpoint.entity, NULL, 0) > 0;
}

/* A best-effort reader matches every writer, but loses a whole image with any one of its datagrams. So, like
 * rosbag2, ask for what all writers offer. Returns whether the reader is a new one. */
static bool follow_publishers(struct ros2_node *node, struct ros2_subscription *subscription)
{
    dds_entity_t reader = subscription->endpoint.entity;
    dds_instance_handle_t writers[MAX_MATCHES];
    dds_return_t count = dds_get_matched_publications(reader, writers, MAX_MATCHES);
    dds_requested_incompatible_qos_status_t refused = {0};
    dds_get_requested_incompatible_qos_status(reader, &refused);
    bool is_reliable = count > 0 && refused.total_count == 0, is_latched = is_reliable;
    for (int i = 0; i < count && i < MAX_MATCHES; i++) {
        dds_builtintopic_endpoint_t *writer = dds_get_matched_publication_data(reader, writers[i]);
        dds_reliability_kind_t reliability = DDS_RELIABILITY_BEST_EFFORT;
        dds_durability_kind_t durability = DDS_DURABILITY_VOLATILE;
        if (writer) {
            dds_qget_reliability(writer->qos, &reliability, NULL);
            dds_qget_durability(writer->qos, &durability);
            dds_builtintopic_free_endpoint(writer);
        }
        is_reliable &= reliability == DDS_RELIABILITY_RELIABLE;
        is_latched &= is_reliable && durability != DDS_DURABILITY_VOLATILE;
    }
    if (is_reliable == subscription->is_reliable && is_latched == subscription->is_latched)
        return false;
    subscription->is_reliable = is_reliable;
    subscription->is_latched = is_latched;
    create_reader(node, subscription);
    dds_delete(reader);
    return true;
}

/* The two lengths of id cannot be mixed. Later releases read Humble's padding as a count of no nodes, whereas
 * Humble cannot read their form. So speak Humble's until a node is heard that does not. */
static bool follow_graph(struct ros2_node *node)
{
    static const uint8_t padding[HUMBLE_GID_BYTES - GID_BYTES];
    size_t gid_bytes = node->gid_bytes;
    for (struct ros2_message heard; ros2_take(&node->subscriptions[0], &heard); ros2_release(&heard))
        if (heard.cdr.size < CDR_HEADER_BYTES + HUMBLE_GID_BYTES ||
            memcmp(heard.cdr.bytes + CDR_HEADER_BYTES + GID_BYTES, padding, sizeof padding) != 0)
            node->gid_bytes = GID_BYTES;
    return node->gid_bytes != gid_bytes;
}

void ros2_wait(struct ros2_node *node, int timeout_ms)
{
    bool has_changed = follow_graph(node);
    if (clock_steady_ns() - node->followed_ns > FOLLOW_INTERVAL_NS) {
        node->followed_ns = clock_steady_ns();
        for (int i = 1; i < node->subscription_count; i++)
            has_changed |= !node->subscriptions[i].endpoint.qos.latched &&
                           follow_publishers(node, &node->subscriptions[i]);
    }
    if (has_changed)
        publish_graph(node);
    dds_waitset_wait(node->waitset, NULL, 0, timeout_ms * NS_PER_MS);
}
