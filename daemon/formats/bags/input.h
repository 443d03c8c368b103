/* The bytes of a bag's file that is being read, and a list of the places where they were found damaged. */
#pragma once

#include "formats/mcap/records.h"
#include "protocol/error.h"

enum { BAG_MAX_DAMAGE_NOTES = 1000 };

struct bag_damage {
    uint64_t offset, bytes;
    const char *reason; /* static */
};

#define BAG_CUT_SHORT "the file is cut short"

/* Of a record. Its times are those of its first and last message, or cross if they are not known. */
struct bag_place {
    uint8_t opcode;
    uint64_t offset, end;
    int64_t start_ns, end_ns; /* no checksum covers these */
};

static inline void bag_place_include(struct bag_place *place, int64_t log_ns)
{
    place->start_ns = log_ns < place->start_ns ? log_ns : place->start_ns;
    place->end_ns = log_ns > place->end_ns ? log_ns : place->end_ns;
}

struct bag_input {
    char *path;
    uint64_t size;
    struct byte_buffer damage;

    /* What is known of an MCAP file. */
    uint64_t data_end; /* where the summary begins */
    bool is_finished;  /* it ends with the magic */
    bool has_chunks;

    int descriptor;
    bool is_unpacked; /* the descriptor is that of a copy without a name */
    int read_errno;   /* of the first read that failed */
    uint64_t failed_offset;
    struct byte_buffer window;
    uint64_t window_offset;
};

/* A file that is compressed whole reads as what it holds. Close the input even after a failure. */
int bag_input_open(struct bag_input *input, const char *path, struct error *error);
void bag_input_close(struct bag_input *input);

/* Gives up the descriptor and the buffer until the next read, so that a bag can have any number of files. */
void bag_input_rest(struct bag_input *input);

/* Valid until the next read, and short only at the file's end. What the disk cannot read comes as zeros,
 * which look like damage: ask bag_input_check before reporting success. */
struct span bag_input_read(struct bag_input *input, uint64_t offset, size_t size);

/* The whole record, until the input's next read. */
static inline struct span bag_read_place(struct bag_input *input, const struct bag_place *place)
{
    return bag_input_read(input, place->offset, place->end - place->offset);
}

/* Fails if any read has. */
int bag_input_check(const struct bag_input *input, struct error *error);

uint32_t bag_input_crc(struct bag_input *input, uint64_t offset, uint64_t end);

/* Each place is noted once, however often it is met. */
void bag_input_note(struct bag_input *input, struct bag_damage damage);

/* Notes that the file is cut short, unless that is known. */
void bag_input_note_cut(struct bag_input *input);

/* One line for people. Release with free(). */
char *bag_damage_text(const struct bag_damage *damage);
