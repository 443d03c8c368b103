/* Colour from YUV, by ITU-R BT.601 with luma from 16 to 235, as ROS's cv_bridge takes it. */
#pragma once

#include <stdint.h>

/* Pixel x has y[x * luma_step], and u and v at [x / chroma_span * chroma_step]. */
struct yuv_row {
    const uint8_t *y, *u, *v;
    int luma_step, chroma_step, chroma_span;
};

void yuv_row_to_rgb(struct yuv_row row, int width, uint8_t *rgb);
