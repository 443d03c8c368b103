/* A thumbnail of a piece, in metres across the line of sight, so that it stays the same while the object only
 * shifts in the picture or comes nearer. It tells a new side from one that was seen before. */
#pragma once

#include "vision/teach/showing/pieces.h"

enum { THUMBNAIL_SIDE = 20, THUMBNAIL_COLOURS = 27 };

struct thumbnail {
    float noise_m;
    struct thumbnail_tile {
        float cover;        /* the share of the tile that the piece fills */
        float depth_m;      /* from the piece's centre */
        struct vec3 colour; /* over the piece's mean brightness, so that exposure does not matter */
    } tiles[THUMBNAIL_SIDE * THUMBNAIL_SIDE];
    float histogram[THUMBNAIL_COLOURS]; /* shares; all 0 without colour */
};

/* Thumbnails are comparable if they were taken with the same `spread_m`. */
void thumbnail_take(struct thumbnail *thumbnail, const struct frame *frame, const struct pieces *pieces,
                    int id, float spread_m);

/* The share of the object that looks different, from 0 to 1. */
float thumbnail_difference(const struct thumbnail *a, const struct thumbnail *b);

/* The share of their colours that they have in common, wherever those lie. */
float thumbnail_shared_colour(const struct thumbnail *a, const struct thumbnail *b);
