/* A thumbnail of a piece, in metres across the line of sight, so that it stays the same while the object only
 * shifts in the picture or comes nearer. It tells a new side from one that was seen before. */
#pragma once

#include "vision/objects/showing/pieces.h"

enum { GLIMPSE_SIDE = 20, GLIMPSE_COLOURS = 27 };

struct glimpse {
    float noise_m;
    struct glimpse_tile {
        float cover;        /* the share of the tile that the piece fills */
        float depth_m;      /* from the piece's centre */
        struct vec3 colour; /* over the piece's mean brightness, so that exposure does not matter */
    } tiles[GLIMPSE_SIDE * GLIMPSE_SIDE];
    float palette[GLIMPSE_COLOURS]; /* shares; all 0 without colour */
};

/* Glimpses are comparable if they were taken with the same `spread_m`. */
void glimpse_take(struct glimpse *glimpse, const struct frame *frame, const struct pieces *pieces, int id,
                  float spread_m);

/* The share of the object that looks different, from 0 to 1. */
float glimpse_difference(const struct glimpse *a, const struct glimpse *b);

/* The share of their colours that they have in common, wherever those lie. */
float glimpse_shared_colour(const struct glimpse *a, const struct glimpse *b);
