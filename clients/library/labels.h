/* A subscriber's list of labels, and which of a daemon's detectors look for them. An empty list from any
 * other detector says nothing about those labels, and must not pass for an empty room. */
#pragma once

#include "protocol/error.h"
#include "protocol/message.h"

/* What is known of one daemon. Begin with zeros. The sets are of 1 << detector. */
struct label_search {
    bool has_status;
    bool plays_stored;   /* it runs no detector, and its models say nothing of the messages that it replays */
    unsigned listed;     /* by the daemon's status */
    unsigned sighted;    /* have reported one of the labels */
    const char *missing; /* the first label that nothing looks for, or NULL */
    double missing_since_s;
    bool reported;
};

/* Of a list that ends with NULL, spelt as the daemon spells labels. NULL if memory ran out. */
char **labels_copy(const char *const *labels);

/* Accepts NULL. */
void labels_free(char **labels);

bool labels_include(char *const *labels, const char *label);

/* Learns from a status. -ENOENT, once, for a label that none of the `chosen` detectors looks for. */
int label_search_update(struct label_search *search, char *const *labels, unsigned chosen,
                        const char *status_json, struct error *error);

/* Whether a message, with other labels already left out, says anything about the labels. */
bool label_search_covers(struct label_search *search, unsigned chosen, const struct kinectd_message *message);
