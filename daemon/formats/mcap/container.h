/* What only an MCAP file has. In a file of another container these find nothing. */
#pragma once

#include "formats/bags/file.h"

/* From the first metadata record of this name. NULL if there is none. Release with free(). */
char *mcap_file_metadata(struct bag_file *file, const char *name, const char *key);

/* Reads the whole file to check what lies between its chunks, unless damage is known already. */
void mcap_file_verify(struct bag_file *file);
