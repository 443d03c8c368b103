/* Turns connections away before they use up the process's descriptors. Safe from any thread. */
#pragma once

#include <stdint.h>

uint64_t admission_refused_count(void);
