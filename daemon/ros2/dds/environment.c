#include "ros2/dds/environment.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/log.h"
#include "base/memory.h"
#include "protocol/options.h"

/* A higher domain's ports would not fit in 16 bits. */
enum { LAST_DOMAIN_ID = 232 };

/* Nodes without multicast probe each other's well-known ports, so ours must be one of those. */
#define WELL_KNOWN_PORTS                                                                                     \
    "<Discovery><ParticipantIndex>auto</ParticipantIndex><MaxAutoParticipantIndex>119</"                     \
    "MaxAutoParticipantIndex></Discovery>"
#define NO_MULTICAST "<General><AllowMulticast>false</AllowMulticast></General>"
#define LOOPBACK_ALONE "<General><Interfaces><NetworkInterface address=\"127.0.0.1\"/></Interfaces></General>"
/* Humble's Fast DDS seeks by multicast even on loopback, so a node that starts later finds us only when we
 * call. */
#define FREQUENT_CALLS "<Discovery><SPDPInterval>1s</SPDPInterval></Discovery>"
#define PEER "<Discovery><Peers><Peer address=\"%.*s\"/></Peers></Discovery>,"
/* An image arrives as one burst of datagrams. The kernel grants no more than net.core.rmem_max. */
#define ROOM_FOR_IMAGES                                                                                      \
    "<Internal><SocketReceiveBufferSize max=\"16MiB\"/><MaxSampleSize>128MiB</MaxSampleSize></Internal>"

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value ? value : "";
}

static int print_peers(FILE *out, const char *list, struct error *error)
{
    static const char allowed[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_:[]";
    for (size_t length; *(list += strspn(list, "; ")); list += length) {
        length = strcspn(list, "; ");
        if (strspn(list, allowed) < length)
            return FAIL(error, EINVAL,
                        "ROS_STATIC_PEERS: '%.*s' is no host's name or address; part them with ';'",
                        (int)length, list);
        fprintf(out, PEER, (int)length, list);
    }
    return 0;
}

static int print_range(FILE *out, struct error *error)
{
    const char *only = variable("ROS_LOCALHOST_ONLY"), *range = variable("ROS_AUTOMATIC_DISCOVERY_RANGE");
    if (strcmp(only, "1") == 0) {
        fputs(LOOPBACK_ALONE "," NO_MULTICAST "," WELL_KNOWN_PORTS "," FREQUENT_CALLS ",", out);
        return print_peers(out, "127.0.0.1", error);
    }
    if (*only && strcmp(only, "0") != 0)
        return FAIL(error, EINVAL, "ROS_LOCALHOST_ONLY is '%.80s'; it must be 0 or 1", only);
    if (strcmp(range, "SYSTEM_DEFAULT") == 0)
        return 0;
    if (strcmp(range, "OFF") == 0) {
        fprintf(out,
                NO_MULTICAST ",<Discovery><ParticipantIndex>none</"
                             "ParticipantIndex><Tag>ros_discovery_off_%d</Tag></Discovery>,",
                getpid());
        return 0;
    }
    if (strcmp(range, "LOCALHOST") == 0) {
        fputs(NO_MULTICAST ",", out);
        print_peers(out, "127.0.0.1", error);
    } else if (*range && strcmp(range, "SUBNET") != 0) {
        return FAIL(
            error, EINVAL,
            "ROS_AUTOMATIC_DISCOVERY_RANGE is '%.80s'; it must be SUBNET, LOCALHOST, OFF or SYSTEM_DEFAULT",
            range);
    }
    fputs(WELL_KNOWN_PORTS ",", out);
    return print_peers(out, variable("ROS_STATIC_PEERS"), error);
}

int ros2_domain_from_environment(struct ros2_domain *domain, struct error *error)
{
    int id = 0;
    if (*variable("ROS_DOMAIN_ID") &&
        option_integer(variable("ROS_DOMAIN_ID"), 0, LAST_DOMAIN_ID, &id, error) < 0) {
        error_prefix(error, "ROS_DOMAIN_ID");
        return -EINVAL;
    }
    if (strcmp(variable("ROS_SECURITY_ENABLE"), "true") == 0)
        return FAIL(error, EINVAL, "ROS_SECURITY_ENABLE is true, but this node cannot encrypt its topics");
    if (*variable("ROS_DISCOVERY_SERVER"))
        log_line(LOG_WARNING,
                 "ROS_DISCOVERY_SERVER is for Fast DDS alone; nodes that use it will not find this one");

    *domain = (struct ros2_domain){.id = (uint32_t)id};
    size_t size;
    FILE *out = open_memstream(&domain->configuration, &size);
    if (!out)
        abort();
    int status = print_range(out, error);
    /* Fragments are parted by commas, and a later one overrides an earlier. */
    fprintf(out, ROOM_FOR_IMAGES ",%s", variable("CYCLONEDDS_URI"));
    fclose(out);
    if (status < 0)
        free(domain->configuration);
    return status;
}
