/* The bytes of an MCAP file that is being read, and a list of the places where they were found damaged. */
#pragma once

#include "formats/mcap/records.h"
#include "protocol/error.h"

enum { MCAP_MAX_DAMAGE_NOTES = 1000 };

struct mcap_damage {
    uint64_t offset, bytes;
    const char *reason; /* static */
};

struct mcap_input {
    char *path;
    uint64_t size;
    uint64_t data_end; /* where the summary begins, if that is known */
    bool is_finished;  /* it ends with the magic */
    bool has_chunks;
    struct byte_buffer damage;

    int descriptor;
    struct byte_buffer window;
    uint64_t window_offset;
};

/* A file of another kind is refused by the name of its kind. Close it even then. */
int mcap_input_open(struct mcap_input *input, const char *path, struct error *error);
void mcap_input_close(struct mcap_input *input);

/* Gives up the descriptor and the buffer until the next read, so that a bag can have any number of files. */
void mcap_input_rest(struct mcap_input *input);

/* Valid until the next read, and short only at the file's end. What the disk cannot read comes as zeros. */
struct span mcap_input_read(struct mcap_input *input, uint64_t offset, size_t size);

uint32_t mcap_input_crc(struct mcap_input *input, uint64_t offset, uint64_t end);

/* Each place is noted once, however often it is met. */
void mcap_input_note(struct mcap_input *input, struct mcap_damage damage);

/* One line for people. Release with free(). */
char *mcap_damage_text(const struct mcap_damage *damage);
