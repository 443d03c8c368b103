/* The names of MCAP files. */
#pragma once

#include "base/memory.h"

#define MCAP_SUFFIX ".mcap"

/* The parts of a recording that is split by size, counted from 1. Release with free(). */
static inline char *mcap_part_path(const char *stem, int number)
{
    return number == 1 ? memory_format("%s" MCAP_SUFFIX, stem)
                       : memory_format("%s.%03d" MCAP_SUFFIX, stem, number);
}
