#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <string.h>

#include "base/memory.h"
#include "lab/train/network/backprop.h"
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
static struct window_search *window_search;
static struct block blocks[MOST_BLOCKS];
static int8_t weights[MOST_BLOCKS * PRODUCT_BLOCK_BYTES];

static int start(void **state __attribute__((unused)))
{
    cells = cells_create();
    window_search = window_search_create(cpu_best_level());
    return 0;
}

static int finish(void **state __attribute__((unused)))
{
    cells_destroy(cells);
    window_search_destroy(window_search);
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
    volume_fill(&window_search->volume, window_search->kernels, &basis, cells);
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
        int x = place->x - window_search->volume.left - window->x,
            y = place->y - window_search->volume.back - window->y;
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
        window_search->parts = 0;
        int all_count = window_search_scan(window_search, &exemplar, -INFINITY);
        struct window *all = memory_copy(window_search->passed, all_count, sizeof *all);

        exemplar.shape.least_cells = 1 + 6 * round;
        int exhaustive_count = window_search_scan(window_search, &exemplar, -INFINITY);
        window_search->parts = SEARCH_JUMPING;
        window_search->scored_count = 0;
        int count = window_search_scan(window_search, &exemplar, -INFINITY), next = 0;
        assert_int_equal(count, exhaustive_count);
        assert_int_equal(window_search->scored_count, count);
        assert_in_range(count, 1, all_count / 2);
        for (const struct window *window = all; window < all + all_count; window++) {
            if (cells_within(window) < exemplar.shape.least_cells)
                continue;
            const struct window *kept = &window_search->passed[next++];
            assert_true(kept->x == window->x && kept->y == window->y && kept->score == window->score);
        }
        assert_int_equal(next, count);
        free(all);
    }
}

static int count_gathered(const struct window *window, enum cell_state wanted)
{
    int count = 0;
    window_search_gather(window_search, window);
    for (int i = 0; i < window->exemplar->shape.block_count * BLOCK_CELLS; i++)
        count += window_search->gathered[i].channels[wanted] != CHANNEL_ZERO;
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
        struct window window = {&exemplar, (int)first.x - window_search->volume.left,
                                (int)first.y - window_search->volume.back, 0, 0};
        window_search->parts = 0;
        int hidden = count_gathered(&window, STATE_HIDDEN);
        window_search->parts = SEARCH_OCCLUSION;
        int forgiven = hidden - count_gathered(&window, STATE_HIDDEN);
        assert_true(hidden > 150);
        assert_in_range(forgiven, has_screen ? hidden / 5 : 0, has_screen ? hidden / 2 : hidden / 8);
    }
}

static void boxes_overlap_as_their_solids_do(void **state __attribute__((unused)))
{
    struct upright_box other = CRATE;
    other.x += CRATE.depth_m / 2;
    assert_float_equal(upright_iou(&CRATE, &other), 1 / 3.0F, 1e-4F);
    other = CRATE;
    other.yaw_rad = PI_F / 4;
    assert_float_equal(upright_iou(&CRATE, &other), sqrtf(0.5F), 1e-4F);
    assert_float_equal(upright_iou(&CRATE, &SCREEN), 0, 0);
}

static void a_box_survives_its_terms_even_with_no_front(void **state __attribute__((unused)))
{
    for (int degrees = -180; degrees < 180; degrees += 7) {
        struct upright_box box = {1, 2, 0.1F, 0.9F, 0.5F, 1.7F, degrees * RAD_PER_DEG};
        float terms[BOX_TERMS];
        box_to_terms(&box, terms);
        struct upright_box back = box_from_terms(terms);
        assert_true(upright_iou(&box, &back) > 0.999F && cosf(back.yaw_rad - box.yaw_rad) > 0.999F);
        terms[TERM_FRONT] = terms[TERM_FRONT + 1] = 0;
        back = box_from_terms(terms);
        assert_true(upright_iou(&box, &back) > 0.999F);
    }
}

static double sum_of_outputs(struct vote_network *vote_network, const float *network)
{
    double sum = 0;
    vote_network_run(vote_network, network, cells);
    for (int i = 0; i < cells->count * NETWORK_OUTPUTS; i++)
        sum += vote_network->activations.rows[NETWORK_LAYERS - 1][i];
    return sum;
}

/* Moving a layer along its gradient must raise the sum by the gradient's length for each unit moved. */
static void backpropagation_agrees_with_finite_differences(void **state __attribute__((unused)))
{
    const float step = 1e-3F;
    int count = network_offset(NETWORK_LAYERS);
    float *network = NEW(float, count), *transposed = NEW(float, count), *sums = NEW(float, count);
    struct vote_network *vote_network = vote_network_create(cpu_best_level());
    struct activations deltas = {0};
    show_room(true, 2);
    network_randomise(network, &(struct random){1});
    network_transpose(network, transposed);
    double before = sum_of_outputs(vote_network, network);
    activations_fit(&deltas, vote_network->kernel_map);
    for (int i = 0; i < cells->count * NETWORK_OUTPUTS; i++)
        deltas.rows[NETWORK_LAYERS - 1][i] = 1;
    network_backward(vote_network->kernels, transposed, vote_network->kernel_map, &vote_network->activations,
                     &deltas, sums);
    for (int layer = 1; layer < NETWORK_LAYERS; layer++) {
        double squares = 0;
        int start = network_offset(layer), end = network_offset(layer + 1);
        for (int i = start; i < end; i++)
            squares += square(sums[i]);
        double length = sqrt(squares);
        float *moved = memory_copy(network, count, sizeof *network);
        for (int i = start; i < end; i++)
            moved[i] += step * sums[i] / length;
        assert_float_equal(((sum_of_outputs(vote_network, moved) - before) / (step * length)), 1, 0.05F);
        free(moved);
    }
    activations_clear(&deltas);
    vote_network_destroy(vote_network);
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
