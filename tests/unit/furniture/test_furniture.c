#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <string.h>

#include "base/memory.h"
#include "lab/train/descent.h"
#include "vision/furniture/windows.h"
#include "vision/render/renderer.h"
#include "vision/render/shapes.h"

enum { WIDTH = 200, HEIGHT = 150, MOST_BLOCKS = 256 };

/* A crate stands at the back, and perhaps a screen hides its left part. */
static const struct upright_box CRATE = {0, 3, 0, 0.8F, 0.6F, 0.6F, 0},
                                SCREEN = {-0.33F, 1.5F, 0, 1.4F, 0.5F, 0.04F, 0};

static uint16_t depth_mm[WIDTH * HEIGHT];
static const struct thin_depth depth = {{WIDTH, HEIGHT, 175, 175, 100, 75}, depth_mm};
static const struct basis basis = {.features = ALL_FEATURES};
static struct cells *cells;
static struct slider *slider;
static struct block blocks[MOST_BLOCKS];
static int8_t weights[MOST_BLOCKS * PRODUCT_BLOCK_BYTES];

static int start(void **state __attribute__((unused)))
{
    cells = cells_create();
    slider = slider_create(cpu_best_level());
    return 0;
}

static int finish(void **state __attribute__((unused)))
{
    cells_destroy(cells);
    slider_destroy(slider);
    return 0;
}

static void show_room(bool has_screen, float far_m)
{
    struct mesh room = {0};
    shape_add_box(&room, pose_upright(vec3(0, 1.5F, 1.4F), 0), vec3(4, 6, 2.8F), 0);
    shape_add_box(&room, upright_pose(&CRATE), upright_size_m(&CRATE), 0);
    if (has_screen)
        shape_add_box(&room, upright_pose(&SCREEN), upright_size_m(&SCREEN), 0);
    struct placed_mesh placed = {&room, camera_looking_at(vec3(0, 0, 1.3F), vec3(0, 3, 0.4F), vec3(0, 0, 1))};
    struct renderer *renderer = renderer_create();
    const struct rendering *rendering = render(renderer, &depth.camera, &placed, 1, NULL);
    for (int pixel = 0; pixel < WIDTH * HEIGHT; pixel++)
        depth_mm[pixel] = round_int(rendering->depth_m[pixel] * MM_PER_M);
    renderer_destroy(renderer);
    mesh_clear(&room);
    cells_describe(cells, &depth, &(struct room_frame){pose_invert(placed.pose), placed.pose, true},
                   &(struct search_options){0, far_m});
    volume_fill(&slider->volume, slider->kernels, &basis, cells);
}

/* With random weights, and every cell of its two lowest levels in the mask. */
static struct exemplar make_exemplar(int width, int length, struct random *random)
{
    struct exemplar exemplar = {
        {.width = width, .length = length, .height = 2 * BLOCK_CELLS, .stride = 1, .scale = 1},
        blocks,
        weights};
    for (int i = 0; i < 2 * width * length; i++)
        blocks[exemplar.shape.block_count++] =
            (struct block){i / 2 % width, i / 2 / width, i % 2, (1 << BLOCK_CELLS) - 1};
    for (size_t i = 0; i < sizeof weights; i++)
        weights[i] = (int8_t)random_bits(random);
    return exemplar;
}

/* From the list of cells, with no help from the volume. */
static int cells_within(const struct window *window)
{
    const struct exemplar_shape *shape = &window->exemplar->shape;
    int count = 0;
    for (const struct cell_place *place = cells->places; place < cells->places + cells->count; place++) {
        int x = place->x - slider->volume.left - window->x, y = place->y - slider->volume.back - window->y;
        count += x >= 0 && y >= 0 && x < shape->width && y < shape->length &&
                 place->z >= FIRST_LAYER_ABOVE_FLOOR && place->z < shape->height;
    }
    return count;
}

static void jumping_skips_only_what_exhaustive_search_finds_empty(void **state __attribute__((unused)))
{
    struct random random = {1};
    show_room(true, INFINITY);
    for (int round = 0; round < 4; round++) {
        struct exemplar exemplar = make_exemplar(3 + round, 8 - round, &random);
        exemplar.shape.stride = 1 + round % 3;
        slider->parts = 0;
        int all_count = slider_scan(slider, &exemplar, -INFINITY);
        struct window *all = memory_copy(slider->passed, all_count, sizeof *all);

        exemplar.shape.least_cells = 1 + 6 * round;
        int exhaustive_count = slider_scan(slider, &exemplar, -INFINITY);
        slider->parts = SEARCH_JUMPING;
        slider->scored_count = 0;
        int count = slider_scan(slider, &exemplar, -INFINITY), next = 0;
        assert_int_equal(count, exhaustive_count);
        assert_int_equal(slider->scored_count, count);
        assert_in_range(count, 1, all_count / 2);
        for (const struct window *window = all; window < all + all_count; window++) {
            if (cells_within(window) < exemplar.shape.least_cells)
                continue;
            const struct window *kept = &slider->passed[next++];
            assert_true(kept->x == window->x && kept->y == window->y && kept->score == window->score);
        }
        assert_int_equal(next, count);
        free(all);
    }
}

static int count_gathered(const struct window *window, enum cell_state wanted)
{
    int count = 0;
    slider_gather(slider, window);
    for (int i = 0; i < window->exemplar->shape.block_count * BLOCK_CELLS; i++)
        count += slider->gathered[i].channels[wanted] != CHANNEL_ZERO;
    return count;
}

static void only_an_occluder_outside_the_window_is_forgiven(void **state __attribute__((unused)))
{
    const int side = 6;
    struct exemplar exemplar = make_exemplar(side, side, &(struct random){1});
    exemplar.shape.box = CRATE;
    exemplar.shape.box.x = exemplar.shape.box.y = (side - 1) * CELL_M / 2;
    for (int has_screen = 0; has_screen < 2; has_screen++) {
        show_room(has_screen, INFINITY);
        struct vec3 first =
            in_cell_sides(vec3(CRATE.x - exemplar.shape.box.x, CRATE.y - exemplar.shape.box.y, 0));
        struct window window = {&exemplar, (int)first.x - slider->volume.left,
                                (int)first.y - slider->volume.back, 0, 0};
        slider->parts = 0;
        int hidden = count_gathered(&window, STATE_HIDDEN);
        slider->parts = SEARCH_OCCLUSION;
        int forgiven = hidden - count_gathered(&window, STATE_HIDDEN);
        assert_true(hidden > 150);
        assert_in_range(forgiven, has_screen ? hidden / 5 : 0, has_screen ? hidden / 2 : hidden / 8);
    }
}

static void boxes_overlap_as_their_solids_do(void **state __attribute__((unused)))
{
    struct upright_box other = CRATE;
    other.x += CRATE.depth_m / 2;
    assert_float_equal(upright_overlap(&CRATE, &other), 1 / 3.0F, 1e-4F);
    other = CRATE;
    other.yaw_rad = PI_F / 4;
    assert_float_equal(upright_overlap(&CRATE, &other), sqrtf(0.5F), 1e-4F);
    assert_float_equal(upright_overlap(&CRATE, &SCREEN), 0, 0);
}

static void a_box_survives_its_terms_even_with_no_front(void **state __attribute__((unused)))
{
    for (int degrees = -180; degrees < 180; degrees += 7) {
        struct upright_box box = {1, 2, 0.1F, 0.9F, 0.5F, 1.7F, degrees * RAD_PER_DEG};
        float terms[BOX_TERMS];
        box_to_terms(&box, terms);
        struct upright_box back = box_from_terms(terms);
        assert_true(upright_overlap(&box, &back) > 0.999F && cosf(back.yaw_rad - box.yaw_rad) > 0.999F);
        terms[TERM_FRONT] = terms[TERM_FRONT + 1] = 0;
        back = box_from_terms(terms);
        assert_true(upright_overlap(&box, &back) > 0.999F);
    }
}

static double sum_of_outputs(struct voter *voter, const float *network)
{
    double sum = 0;
    voter_run(voter, network, cells);
    for (int i = 0; i < cells->count * NETWORK_OUTPUTS; i++)
        sum += voter->activations.rows[NETWORK_LAYERS - 1][i];
    return sum;
}

/* Moving a layer along its gradient must raise the sum by the gradient's length for each unit moved. */
static void backpropagation_agrees_with_finite_differences(void **state __attribute__((unused)))
{
    const float step = 1e-3F;
    int count = network_offset(NETWORK_LAYERS);
    float *network = NEW(float, count), *transposed = NEW(float, count), *sums = NEW(float, count);
    struct voter *voter = voter_create(cpu_best_level());
    struct activations slopes = {0};
    show_room(true, 2);
    descent_randomise(network, &(struct random){1});
    descent_transpose(network, transposed);
    double before = sum_of_outputs(voter, network);
    activations_fit(&slopes, voter->lattice);
    for (int i = 0; i < cells->count * NETWORK_OUTPUTS; i++)
        slopes.rows[NETWORK_LAYERS - 1][i] = 1;
    descent_backward(voter->kernels, transposed, voter->lattice, &voter->activations, &slopes, sums);
    for (int layer = 1; layer < NETWORK_LAYERS; layer++) {
        double squares = 0;
        int start = network_offset(layer), end = network_offset(layer + 1);
        for (int i = start; i < end; i++)
            squares += square(sums[i]);
        double length = sqrt(squares);
        float *moved = memory_copy(network, count, sizeof *network);
        for (int i = start; i < end; i++)
            moved[i] += step * sums[i] / length;
        assert_float_equal(((sum_of_outputs(voter, moved) - before) / (step * length)), 1, 0.05F);
        free(moved);
    }
    activations_clear(&slopes);
    voter_destroy(voter);
    free(network);
    free(transposed);
    free(sums);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(jumping_skips_only_what_exhaustive_search_finds_empty),
        cmocka_unit_test(only_an_occluder_outside_the_window_is_forgiven),
        cmocka_unit_test(boxes_overlap_as_their_solids_do),
        cmocka_unit_test(a_box_survives_its_terms_even_with_no_front),
        cmocka_unit_test(backpropagation_agrees_with_finite_differences),
    };
    return cmocka_run_group_tests(tests, start, finish);
}
