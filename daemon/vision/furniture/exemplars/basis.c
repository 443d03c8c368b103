/* Soft assignment to a k-means codebook, as in Sliding Shapes, section 2.3, and then PCA. A feature at a
 * distance d from a word has the code 1 / (1 + sharpness * d^2)^2, which has about the shape of the paper's
 * Gaussian and costs a division. */
#include "vision/furniture/exemplars/basis.h"

#include <string.h>

const int feature_starts[FEATURE_COUNT + 1] = {DESCRIPTOR_DENSITY, DESCRIPTOR_SHAPE, DESCRIPTOR_NORMALS,
                                               DESCRIPTOR_TSDF, DESCRIPTOR_UNKNOWN};

/* `rows` may be NULL, for the first ones. */
static void multiply_rows(const struct products_kernels *kernels, const uint16_t *rows, int count,
                          const float *from, int from_width, const float *weights, float *to, int to_width)
{
    uint16_t order[BASIS_BATCH];
    for (int row = 0; row < BASIS_BATCH; row++)
        order[row] = row;
    kernels->multiply((struct row_pairs){count, rows ? rows : order, order}, from, from_width, weights, to,
                      to_width);
}

void basis_code(const struct products_kernels *kernels, const struct basis *basis, const float *descriptors,
                const uint16_t *rows, int count, float (*codes)[BASIS_CODES])
{
    memset(codes, 0, count * sizeof *codes);
    multiply_rows(kernels, rows, count, descriptors, DESCRIPTOR_SIZE, basis->words[0], codes[0], BASIS_CODES);
    for (int row = 0; row < count; row++)
        for (int feature = 0; feature < FEATURE_COUNT; feature++) {
            float own_square = 0, sharpness = basis->sharpness[feature];
            for (int i = feature_starts[feature]; i < feature_starts[feature + 1]; i++)
                own_square += square(descriptors[rows[row] * DESCRIPTOR_SIZE + i]);
            float *restrict code = &codes[row][feature * CODEBOOK_WORDS];
            const float *restrict word_squares = &basis->word_squares[feature * CODEBOOK_WORDS];
            for (int word = 0; word < CODEBOOK_WORDS; word++)
                code[word] = 1 / square(1 + sharpness * (own_square + word_squares[word] - 2 * code[word]));
        }
}

void basis_project(const struct products_kernels *kernels, const struct basis *basis,
                   const float *descriptors, const uint16_t *rows, int count,
                   uint8_t (*channels)[BASIS_CHANNELS])
{
    float codes[BASIS_BATCH][BASIS_CODES], projected[BASIS_BATCH][PRODUCT_WIDTH_STEP];
    basis_code(kernels, basis, descriptors, rows, count, codes);
    for (int row = 0; row < count; row++)
        memcpy(projected[row], basis->offsets, sizeof basis->offsets);
    multiply_rows(kernels, NULL, count, codes[0], BASIS_CODES, basis->projection[0], projected[0],
                  PRODUCT_WIDTH_STEP);
    for (int row = 0; row < count; row++)
        for (int i = 0; i < BASIS_CHANNELS; i++)
            channels[row][i] = (uint8_t)clamp_float(projected[row][i] + CHANNEL_ZERO + 0.5F, 0, INT8_MAX);
}
