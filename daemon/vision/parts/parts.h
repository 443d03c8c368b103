/* Detection by parts: the generalised Hough transform of Karpathy, section 3.4.
 *
 *     Harris corners -> dictionary responses -> nearest codebook entries -> votes -> peaks
 *
 * Parts vote one by one, whatever segment they are in, so the pieces of a half-hidden object add up. Votes
 * are metric, so depth scales them. The peaks are aligned and verified as the root filter's candidates are.
 *
 * The paper learns parts at corners too. Corners do not repeat between views of a plain object, so here the
 * codebook has an entry at each root template, which also gives the part's roll. */
#pragma once

#include "vision/objects/search/search.h"

/* For seeds_place. */
void corners_seed_segment(struct search *search, int id, int quota);

/* Adds candidates, from the seeds' matches. */
void votes_propose(struct search *search, enum family family);
