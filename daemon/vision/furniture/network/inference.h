/* Runs a network in 8-bit arithmetic. */
#pragma once

#include "vision/furniture/network/network.h"

/* Scratch memory, for one thread at a time. */
struct inference;

struct inference *inference_create(enum cpu_level level);
void inference_destroy(struct inference *inference);

/* Takes a descriptor for each row of the kernel map's first level, and gives NETWORK_OUTPUTS for each. They
 * are valid until the next run. */
const float *inference_run(struct inference *inference, const struct network *network,
                           const struct kernel_map *kernel_map, const float *descriptors);
