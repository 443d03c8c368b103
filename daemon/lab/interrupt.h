/* Lets a long command end its output properly at SIGINT or SIGTERM. A second signal kills it. */
#pragma once

#include <stdbool.h>

void interrupt_catch(void);
bool interrupt_arrived(void);
