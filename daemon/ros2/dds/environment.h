/* What ROS 2's environment variables ask of a node, in Cyclone DDS's terms. They are read as rcl and
 * rmw_cyclonedds read them. */
#pragma once

#include <stdint.h>

#include "protocol/error.h"

struct ros2_domain {
    uint32_t id;
    char *configuration; /* for dds_create_domain. Release with free(). */
};

/* Refuses a value that it does not know, rather than publish more widely than was meant. */
int ros2_domain_from_environment(struct ros2_domain *domain, struct error *error);
