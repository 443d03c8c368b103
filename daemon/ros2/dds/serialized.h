/* A Cyclone DDS type whose samples are their CDR bytes, so that the recorder's codecs serve live topics. */
#pragma once

#include <dds/dds.h>

#include "formats/bytes.h"

/* Of a topic without keys, for dds_create_topic_sertype, which takes it. */
struct ddsi_sertype *serialized_type_create(const char *dds_name);

/* A copy, for dds_writecdr, which takes it. */
struct ddsi_serdata *serialized_create(const struct ddsi_sertype *type, struct span cdr);

/* Of a sample from dds_takecdr. */
struct span serialized_bytes(const struct ddsi_serdata *sample);
void serialized_release(struct ddsi_serdata *sample);
