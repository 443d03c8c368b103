/* The fast decoder of depth against libpng's encoder. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <png.h>

#include "base/random.h"
#include "formats/images/depth_png.h"

enum { ROUNDS = 200, MOST_SIDE_PX = 40 };

static void append_bytes(png_structp png, png_bytep bytes, size_t count)
{
    buffer_put(png_get_io_ptr(png), bytes, count);
}

/* Each row takes a filter at random. */
static struct byte_buffer encode(const uint16_t *pixels, int width, int height, int interlace,
                                 struct random *random)
{
    const int filters[] = {PNG_FILTER_NONE, PNG_FILTER_SUB, PNG_FILTER_UP, PNG_FILTER_AVG, PNG_FILTER_PAETH};
    struct byte_buffer file = {0};
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_infop info = png_create_info_struct(png);
    png_set_write_fn(png, &file, append_bytes, NULL);
    png_set_compression_buffer_size(png, 100);
    png_set_IHDR(png, info, width, height, 16, PNG_COLOR_TYPE_GRAY, interlace, 0, 0);
    png_set_filter(png, 0, PNG_ALL_FILTERS);
    png_write_info(png, info);
    png_set_swap(png);
    for (int row = 0, count = height * png_set_interlace_handling(png); row < count; row++) {
        png_write_row(png, (const uint8_t *)(pixels + row % height * width));
        if (width > 1 && height > 1)
            png_set_filter(png, 0, filters[random_below(random, COUNT_OF(filters))]);
    }
    png_write_end(png, NULL);
    png_destroy_write_struct(&png, &info);
    return file;
}

static void any_filters_and_size_give_the_pixels_and_damage_an_error(void **state __attribute__((unused)))
{
    struct random random = {1};
    struct error error;
    for (int round = 0; round < ROUNDS; round++) {
        int width = 1 + (int)random_below(&random, MOST_SIDE_PX),
            height = 1 + (int)random_below(&random, MOST_SIDE_PX);
        uint16_t pixels[MOST_SIDE_PX * MOST_SIDE_PX], decoded[MOST_SIDE_PX * MOST_SIDE_PX];
        uint16_t mask = round % 2 ? UINT16_MAX : 0x8303; /* few values, so that Paeth's ties come up */
        for (int i = 0; i < width * height; i++)
            pixels[i] = random_bits(&random) & mask;
        struct byte_buffer file = encode(pixels, width, height, round % 10 == 0, &random);
        assert_int_equal(depth_png_decode(buffer_span(&file), width, height, decoded, &error), 0);
        assert_memory_equal(decoded, pixels, width * height * sizeof *pixels);
        ((uint8_t *)memmem(file.bytes, file.size, "IDAT", 4))[6] ^= 1;
        assert_true(depth_png_decode(buffer_span(&file), width, height, decoded, &error) < 0);
        free(file.bytes);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_filters_and_size_give_the_pixels_and_damage_an_error)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
