/* Loads a shared library when a file first needs it, so that a daemon that never reads such files neither
 * maps the library nor needs it installed. Safe from any thread. */
#pragma once

#include "protocol/error.h"

/* For a list of functions, written as a macro that applies its argument to each name: the members of a struct
 * of pointers to them, and their names in that order. */
#define LIBRARY_POINTER(name) __typeof__(name) *name; /* NOLINT(bugprone-macro-parentheses): a declarator */
#define LIBRARY_NAME(name) #name,

/* Fills the struct at `pointers`. `names` ends with NULL. The library stays loaded. */
int optional_library_load(const char *soname, const char *const *names, void *pointers, struct error *error);
