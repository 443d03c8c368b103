/* Packs messages into chunks. A packed chunk holds no file offsets, so it can wait in memory and go into any
 * file that numbers its channels alike. */
#pragma once

#include "formats/mcap/records.h"

struct mcap_packer;

struct mcap_packer *mcap_packer_create(void);
void mcap_packer_destroy(struct mcap_packer *packer);

/* Starts a message with its data. More may be appended to the result until the packer's next call. */
struct byte_buffer *mcap_packer_add(struct mcap_packer *packer, const struct mcap_message *message);

/* What is waiting to be packed, before compression. */
size_t mcap_packer_bytes(const struct mcap_packer *packer);

/* The chunk and its message indexes, valid until the next one. There must be a message. */
struct span mcap_packer_seal(struct mcap_packer *packer);
