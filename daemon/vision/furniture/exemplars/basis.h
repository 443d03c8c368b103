/* The exemplars' features. Each of a cell's four features is coded against its own codebook, as in section
 * 2.3 of the paper, and the codes are projected to a few bytes that all classes share. */
#pragma once

#include "vision/furniture/cells/cells.h"
#include "vision/furniture/products.h"

enum feature { FEATURE_DENSITY, FEATURE_SHAPE, FEATURE_NORMALS, FEATURE_TSDF, FEATURE_COUNT };

enum {

    CODEBOOK_WORDS = 32,
    BASIS_CODES = FEATURE_COUNT * CODEBOOK_WORDS,
    BASIS_CHANNELS = 12,
    BASIS_BATCH = 64,
    CHANNEL_ZERO = 64, /* channels run from 0 to 127 */
};

/* Where each feature starts in a descriptor; the last is where they end. */
extern const int feature_starts[FEATURE_COUNT + 1];

struct basis {
    uint32_t unused;                           /* keeps the layout of the model file */
    float words[DESCRIPTOR_SIZE][BASIS_CODES]; /* a column each, zero outside its own feature */
    float word_squares[BASIS_CODES];
    float sharpness[FEATURE_COUNT]; /* one over the squared distance at which a code falls to a quarter */
    float projection[BASIS_CODES][PRODUCT_WIDTH_STEP];
    float offsets[PRODUCT_WIDTH_STEP];
};

/* Both take the descriptors that `rows` lists, at most BASIS_BATCH. */
void basis_code(const struct products_kernels *kernels, const struct basis *basis, const float *descriptors,
                const uint16_t *rows, int count, float (*codes)[BASIS_CODES]);
void basis_project(const struct products_kernels *kernels, const struct basis *basis,
                   const float *descriptors, const uint16_t *rows, int count,
                   uint8_t (*channels)[BASIS_CHANNELS]);
