#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <string.h>

#include "base/memory.h"
#include "lab/train/exemplars/jumping.h"
#include "lab/train/logistic_regression.h"
#include "lab/train/network/backprop.h"
#include "vision/furniture/boxes/mean_shift.h"
#include "vision/furniture/boxes/refinement.h"
#include "vision/furniture/cells/cell_map.h"
#include "vision/furniture/cells/symmetry.h"
#include "vision/furniture/model.h"
#include "vision/render/renderer.h"
#include "vision/render/shapes.h"

enum { WIDTH = 200, HEIGHT = 150, MOST_BLOCKS = 256 };
enum { WITH_CRATE = 1, WITH_SCREEN = 2 };

/* A crate stands at the back, and perhaps a screen hides its left part. */
static const struct upright_box CRATE = {0, 3, 0, 0.8F, 0.6F, 0.6F, 0},
                                SCREEN = {-0.33F, 1.5F, 0, 1.4F, 0.5F, 0.04F, 0};
static const struct vec3 EYE = {0.013F, 0.017F, 1.3F}, AT_CRATE = {0, 3, 0.4F};

static uint16_t depth_mm[WIDTH * HEIGHT];
static const struct thin_depth depth = {{WIDTH, HEIGHT, 175, 175, 100, 75}, depth_mm};
static const struct basis basis;
static struct cells *cells;
static struct volume *volume;
static struct block blocks[MOST_BLOCKS];
static int8_t weights[MOST_BLOCKS * PRODUCT_BLOCK_BYTES];

static int start(void **state __attribute__((unused)))
{
    cells = cells_create();
    volume = volume_create(cpu_best_level());
    return 0;
}

static int finish(void **state __attribute__((unused)))
{
    cells_destroy(cells);
    volume_destroy(volume);
    return 0;
}

static struct room_frame look(unsigned contents, struct vec3 eye, struct vec3 target)
{
    struct mesh room = {0};
    shape_add_box(&room, pose_upright(vec3(0.03F, 1.53F, 1.4F), 0), vec3(4, 6, 2.8F), 0);
    if (contents & WITH_CRATE)
        shape_add_box(&room, upright_pose(&CRATE), upright_size_m(&CRATE), 0);
    if (contents & WITH_SCREEN)
        shape_add_box(&room, upright_pose(&SCREEN), upright_size_m(&SCREEN), 0);
    struct placed_mesh placed = {&room, camera_looking_at(eye, target, vec3(0, 0, 1))};
    struct renderer *renderer = renderer_create();
    const struct rendering *rendering = render(renderer, &depth.camera, &placed, 1, NULL);
    for (int pixel = 0; pixel < WIDTH * HEIGHT; pixel++)
        depth_mm[pixel] = round_int(rendering->depth_m[pixel] * MM_PER_M);
    renderer_destroy(renderer);
    mesh_clear(&room);
    return (struct room_frame){pose_invert(placed.pose), placed.pose, true};
}

static void describe(struct room_frame room, float far_m)
{
    cells_describe(cells, &depth, &room, &(struct search_options){0, far_m});
    volume_start(volume, cells, &basis);
}

static void show_room(unsigned contents, float far_m)
{
    describe(look(contents, EYE, AT_CRATE), far_m);
}

/* With random weights, and every cell of its two lowest levels in the mask. */
static struct exemplar make_exemplar(int width, int length, struct random *random)
{
    struct exemplar exemplar = {{.width = width,
                                 .length = length,
                                 .height = 2 * BLOCK_CELLS,
                                 .stride = 1,
                                 .right = CELLS_ACROSS,
                                 .front = CELLS_ACROSS,
                                 .scale = 1},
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
        int x = place->x - window->x, y = place->y - window->y;
        count += x >= 0 && y >= 0 && x < shape->width && y < shape->length &&
                 place->z >= FIRST_LAYER_ABOVE_FLOOR && place->z < shape->height;
    }
    return count;
}

static void jumping_skips_only_what_exhaustive_search_finds_empty(void **state __attribute__((unused)))
{
    struct random random = {1};
    struct jumping_search *search = NEW(struct jumping_search, 1);
    search->volume = volume;
    show_room(WITH_CRATE | WITH_SCREEN, INFINITY);
    jumping_prepare(search);
    for (int round = 0; round < 4; round++) {
        struct exemplar exemplar = make_exemplar(3 + round, 8 - round, &random);
        exemplar.shape.stride = 1 + round % 3;
        int all_count = jumping_scan(search, &exemplar);
        struct window *all = memory_copy(search->windows, all_count, sizeof *all);
        exemplar.shape.least_cells = 1 + 6 * round;
        int count = jumping_scan(search, &exemplar), next = 0;
        assert_in_range(count, 1, all_count / 2);
        for (const struct window *window = all; window < all + all_count; window++) {
            if (cells_within(window) < exemplar.shape.least_cells)
                continue;
            const struct window *kept = &search->windows[next++];
            assert_true(kept->x == window->x && kept->y == window->y && kept->score == window->score);
        }
        assert_int_equal(next, count);
        free(all);
    }
    free(search);
}

static int count_hidden(const struct upright_box *own)
{
    struct vec3 corner = in_cell_sides(vec3(CRATE.x - 0.25F, CRATE.y - 0.25F, 0));
    struct cell_region region = {(int)corner.x, (int)corner.y, 0, 6, 6, 8};
    volume_fill(volume, region, own);
    int count = 0;
    for (int column = 0; column < region.width * region.length; column++)
        for (int z = 0; z < region.height; z++)
            count += volume->bytes[column * VOLUME_HIGH + z].channels[STATE_HIDDEN] != CHANNEL_ZERO;
    return count;
}

static void only_an_occluder_outside_the_box_is_discounted(void **state __attribute__((unused)))
{
    for (int has_screen = 0; has_screen < 2; has_screen++) {
        show_room(WITH_CRATE | has_screen * WITH_SCREEN, INFINITY);
        int hidden = count_hidden(NULL), discounted = hidden - count_hidden(&CRATE);
        assert_true(hidden > 150);
        assert_in_range(discounted, has_screen ? hidden / 5 : 0, has_screen ? hidden / 2 : hidden / 8);
    }
}

static void exemplars_turn_a_box_only_for_a_clearly_better_facing(void **state __attribute__((unused)))
{
    show_room(WITH_CRATE, INFINITY);
    struct exemplar exemplars[2] = {make_exemplar(6, 6, &(struct random){1})};
    exemplars[0].shape.box =
        (struct upright_box){0.25F, 0.25F, 0, CRATE.top, CRATE.depth_m, CRATE.width_m, 0};
    exemplars[0].shape.scale = 0;
    exemplars[1] = exemplars[0];
    exemplars[1].shape.box.yaw_rad = -PI_F / 2;
    exemplars[1].shape.bias = 0.01F;
    assert_int_equal(exemplars_verify(volume, exemplars, 2, &CRATE).quarter_turns, 0);
    exemplars[1].shape.bias = 2;
    struct verification verification = exemplars_verify(volume, exemplars, 2, &CRATE);
    assert_true(verification.quarter_turns == 3 && verification.score == 2);
    exemplars[1].shape.box.depth_m *= 2;
    assert_true(exemplars_verify(volume, exemplars, 2, &CRATE).score == 0);
}

/* Rounding moves a few points across the borders of voxels, so each number is held on average. */
static void check_symmetry(struct symmetry symmetry, struct vec3 stretch, float turn_rad)
{
    struct room_frame room = look(WITH_CRATE | WITH_SCREEN, vec3(1.013F, 0.517F, 1.3F), vec3(-1, 3, 0.4F));
    room = room_frame_distorted(&room, vec3(1, 1, 1),
                                (struct pose){.rotation = mat3_rotation(vec3(0.4F, 0.2F, 0.3F))});
    describe(room, INFINITY);
    struct cells *before = memory_copy(cells, 1, sizeof *cells);
    describe(room_frame_distorted(&room, stretch, pose_upright(vec3(0, 0, 0), turn_rad)), INFINITY);
    assert_true(cells->count == before->count && cells->count > 300);
    float errors[DESCRIPTOR_SIZE] = {0}, expected[DESCRIPTOR_SIZE];
    for (int cell = 0; cell < cells->count; cell++) {
        symmetry_apply(&symmetry, before->descriptors[cell], expected);
        for (int i = 0; i < DESCRIPTOR_SIZE; i++)
            errors[i] += fabsf(expected[i] - cells->descriptors[cell][i]);
    }
    for (int i = 0; i < DESCRIPTOR_SIZE; i++)
        assert_true(errors[i] < 0.002F * cells->count);
    free(before);
}

static void descriptors_mirror_and_turn_as_the_room_does(void **state __attribute__((unused)))
{
    check_symmetry(symmetry_mirror(), vec3(-1, 1, 1), 0);
    check_symmetry(symmetry_quarter_turn(), vec3(1, 1, 1), PI_F / 2);
}

/* Returns how many of the fused cells lie on the crate. The world is tilted, and its origin is not the
 * floor's. */
static int fuse_view(struct cell_map *map, unsigned contents, struct vec3 eye, struct vec3 target)
{
    const struct pose tilt = {mat3_rotation(vec3(1, 2, 0.5F)), {5, -3, 2}};
    struct room_frame truth = look(contents, eye, target);
    struct pose camera_to_world = pose_compose(tilt, truth.from_camera);
    struct ground ground = ground_find_near(&(struct frame){.camera = depth.camera, .depth_mm = depth_mm},
                                            truth.from_camera.rotation.row[2], 0, cpu_best_level());
    describe(cell_map_place_view(map, &ground, &camera_to_world), INFINITY);
    cell_map_fuse(map, cells);
    struct vec3 sight = mat3_apply(&cells->room.from_camera.rotation, vec3(0, 0, 1)),
                foot = cells->room.from_camera.position;
    assert_true(sight.y > 0.7F * fabsf(sight.x) && hypotf(foot.x, foot.y) < 0.6F);
    assert_float_equal(foot.z, eye.z, 0.02F);
    struct upright_bounds bounds = upright_bounds(&CRATE, 0.03F);
    struct pose to_truth = pose_compose(truth.from_camera, cells->room.to_camera);
    int count = 0;
    for (int cell = 0; cell < cells->count; cell++)
        count += cells->means[cell].z > CELL_M &&
                 upright_holds(&bounds, pose_apply(&to_truth, cells->means[cell]));
    return count;
}

static void the_map_keeps_what_is_out_of_view_and_drops_what_is_gone(void **state __attribute__((unused)))
{
    struct cell_map *map = cell_map_create();
    int seen = fuse_view(map, WITH_CRATE, EYE, AT_CRATE);
    assert_true(seen > 60);
    assert_int_equal(fuse_view(map, WITH_CRATE, vec3(1, 1, 1.1F), vec3(-2, 0, 1.2F)), seen);
    assert_int_equal(fuse_view(map, WITH_CRATE, vec3(-1, 2, 1.5F), vec3(0, -1, 1)), seen);
    assert_true(fuse_view(map, WITH_CRATE, vec3(1.8F, 3, 1.3F), AT_CRATE) > seen + 20);
    assert_true(fuse_view(map, 0, EYE, AT_CRATE) < seen / 10);
    fuse_view(map, WITH_CRATE, EYE, AT_CRATE);
    cell_map_clear(map);
    assert_int_equal(fuse_view(map, WITH_CRATE, EYE, vec3(0, -1, 0.4F)), 0);
    cell_map_destroy(map);
}

static void votes_cluster_into_boxes_that_are_then_fitted_to_their_cells(void **state __attribute__((unused)))
{
    describe(look(WITH_CRATE, vec3(1.2F, 1.2F, 1.6F), AT_CRATE), INFINITY);
    struct vote *votes = NEW(struct vote, cells->count);
    struct upright_bounds bounds = upright_bounds(&CRATE, 0.03F);
    struct random random = {1};
    for (int cell = 0; cell < cells->count; cell++) {
        struct upright_box voted = {
            CRATE.x + 0.05F * random_normal(&random), CRATE.y - 0.08F, 0, CRATE.top, 0.8F, 0.8F, 0.3F};
        votes[cell] = (struct vote){.point = cells->means[cell], .predicted_iou = 0.5F};
        votes[cell].probabilities[1] =
            cells->means[cell].z > CELL_M && upright_holds(&bounds, cells->means[cell]);
        box_to_terms(&voted, votes[cell].terms);
    }
    struct mean_shift *mean_shift = mean_shift_create();
    struct proposal proposals[MOST_PROPOSALS];
    assert_int_equal(mean_shift_cluster(mean_shift, votes, cells->count, 1, proposals), 1);
    assert_float_equal(proposals[0].box.x, CRATE.x, 0.02F);
    struct upright_box refined = refine_box(cells, votes, 1, &proposals[0].box);
    assert_true(upright_iou(&proposals[0].box, &CRATE) < 0.6F && upright_iou(&refined, &CRATE) > 0.64F);
    assert_true(upright_iou(&refined, &CRATE) > upright_iou(&proposals[0].box, &CRATE) + 0.08F);
    mean_shift_destroy(mean_shift);
    free(votes);
}

static void logistic_regression_recovers_its_weights_within_their_bounds(void **state __attribute__((unused)))
{
    enum { ROWS = 500 };
    float inputs[ROWS][3], targets[ROWS], fitted[3];
    struct random random = {1};
    for (int row = 0; row < ROWS; row++) {
        inputs[row][0] = 1;
        inputs[row][1] = random_normal(&random);
        inputs[row][2] = random_normal(&random);
        targets[row] = logistic(0.5F + 2 * inputs[row][1] - inputs[row][2]);
    }
    struct regression_data data = {ROWS, 3, inputs[0], targets};
    struct regression_term terms[3] = {{1e-3, false}, {1e-3, true}, {1e-3, false}};
    logistic_regression_fit(&data, terms, fitted);
    assert_true(vec3_length(vec3(fitted[0] - 0.5F, fitted[1] - 2, fitted[2] + 1)) < 0.01F);
    terms[2].is_non_negative = true;
    logistic_regression_fit(&data, terms, fitted);
    assert_true(fitted[1] > 1 && fitted[2] == 0);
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

static double sum_of_outputs(const float *network, const struct kernel_map *kernel_map,
                             struct activations *activations)
{
    const float *outputs = network_forward(volume->kernels, network, cells, kernel_map, activations);
    double sum = 0;
    for (int i = 0; i < cells->count * NETWORK_OUTPUTS; i++)
        sum += outputs[i];
    return sum;
}

static void bytes_give_nearly_the_outputs_that_floats_do(void **state __attribute__((unused)))
{
    struct network *network = network_create();
    struct kernel_map *kernel_map = kernel_map_create();
    struct inference *inference = inference_create(cpu_best_level());
    struct activations activations = {0};
    show_room(WITH_CRATE | WITH_SCREEN, 3);
    kernel_map_build(kernel_map, cells->places, cells->count);
    network_randomise(network->weights, &(struct random){1});
    network_quantise(network);
    const float *exact = network_forward(volume->kernels, network->weights, cells, kernel_map, &activations);
    const float *quantised = inference_run(inference, network, kernel_map, cells->descriptors[0]);
    float signal = 0, noise = 0;
    for (int i = 0; i < cells->count * NETWORK_OUTPUTS; i++) {
        signal += square(exact[i]);
        noise += square(quantised[i] - exact[i]);
    }
    assert_true(noise < square(0.04F) * signal);
    activations_clear(&activations);
    inference_destroy(inference);
    kernel_map_destroy(kernel_map);
    network_destroy(network);
}

static float random_sum(const float *values, int count)
{
    struct random random = {7};
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += values[i] * random_between(&random, -1, 1);
    return (float)sum;
}

static float fingerprint_of_codes(void)
{
    struct basis *random_basis = NEW(struct basis, 1);
    struct random random = {1};
    for (int code = 0; code < BASIS_CODES; code++) {
        int feature = code / CODEBOOK_WORDS;
        random_basis->sharpness[feature] = 0.1F;
        for (int i = feature_starts[feature]; i < feature_starts[feature + 1]; i++) {
            random_basis->words[i][code] = random_between(&random, 0, 1);
            random_basis->word_squares[code] += square(random_basis->words[i][code]);
        }
        for (int channel = 0; channel < BASIS_CHANNELS; channel++)
            random_basis->projection[code][channel] = random_between(&random, -9, 9);
    }
    enum { SIDE = 12, COUNT = SIDE * SIDE * VOLUME_HIGH * CELL_BYTES };
    volume_start(volume, cells, random_basis);
    volume_fill(volume, (struct cell_region){90, 108, 0, SIDE, SIDE, VOLUME_HIGH}, NULL);
    float values[COUNT];
    for (int i = 0; i < COUNT; i++)
        values[i] = (((const uint8_t *)volume->bytes)[i] - CHANNEL_ZERO) / 100.0F;
    free(random_basis);
    return random_sum(values, COUNT);
}

/* If this fails, stored models would be misread. Raise the version, migrate them, and add a row. */
static void features_change_only_with_their_version(void **state __attribute__((unused)))
{
    static const struct {
        float descriptors, outputs, codes;
    } fingerprints[] = {[1] = {-23.805F, 7.711F, 13.81F}};
    assert_int_equal(COUNT_OF(fingerprints) - 1, FURNITURE_FEATURES_VERSION);
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++)
            depth_mm[y * WIDTH + x] =
                (x / 9 + y / 7) % 11 ? 2600 - 7 * y + x * y / 50 + 300 * (x / 31 % 2) : NO_DEPTH;
    struct pose from_camera = {{{{1, 0, 0}, {0, -0.28F, 0.96F}, {0, -0.96F, -0.28F}}}, EYE};
    describe((struct room_frame){from_camera, pose_invert(from_camera), true}, INFINITY);
    struct network *network = network_create();
    struct random random = {1};
    for (int i = 0; i < network_offset(NETWORK_LAYERS); i++)
        network->weights[i] = random_between(&random, -0.08F, 0.08F);
    struct kernel_map *kernel_map = kernel_map_create();
    struct activations activations = {0};
    kernel_map_build(kernel_map, cells->places, cells->count);
    const float *outputs =
        network_forward(volume->kernels, network->weights, cells, kernel_map, &activations);
    assert_float_equal(random_sum(cells->descriptors[0], cells->count * DESCRIPTOR_SIZE),
                       fingerprints[FURNITURE_FEATURES_VERSION].descriptors, 0.01F);
    assert_float_equal(random_sum(outputs, cells->count * NETWORK_OUTPUTS),
                       fingerprints[FURNITURE_FEATURES_VERSION].outputs, 0.01F);
    assert_float_equal(fingerprint_of_codes(), fingerprints[FURNITURE_FEATURES_VERSION].codes, 0.03F);
    activations_clear(&activations);
    kernel_map_destroy(kernel_map);
    network_destroy(network);
}

/* Moving a layer along its gradient must raise the sum by the gradient's length for each unit moved. */
static void backpropagation_agrees_with_finite_differences(void **state __attribute__((unused)))
{
    const float step = 1e-3F;
    int count = network_offset(NETWORK_LAYERS);
    float *network = NEW(float, count), *transposed = NEW(float, count), *sums = NEW(float, count);
    struct kernel_map *kernel_map = kernel_map_create();
    struct activations activations = {0}, deltas = {0};
    show_room(WITH_SCREEN, 2);
    kernel_map_build(kernel_map, cells->places, cells->count);
    network_randomise(network, &(struct random){1});
    network_transpose(network, transposed);
    double before = sum_of_outputs(network, kernel_map, &activations);
    activations_fit(&deltas, kernel_map);
    for (int i = 0; i < cells->count * NETWORK_OUTPUTS; i++)
        deltas.rows[NETWORK_LAYERS - 1][i] = 1;
    network_backward(volume->kernels, transposed, kernel_map, &activations, &deltas, sums);
    for (int layer = 1; layer < NETWORK_LAYERS; layer++) {
        double squares = 0;
        int start = network_offset(layer), end = network_offset(layer + 1);
        for (int i = start; i < end; i++)
            squares += square(sums[i]);
        double length = sqrt(squares);
        float *moved = memory_copy(network, count, sizeof *network);
        for (int i = start; i < end; i++)
            moved[i] += step * sums[i] / length;
        assert_float_equal(((sum_of_outputs(moved, kernel_map, &activations) - before) / (step * length)), 1,
                           0.05F);
        free(moved);
    }
    activations_clear(&deltas);
    activations_clear(&activations);
    kernel_map_destroy(kernel_map);
    free(network);
    free(transposed);
    free(sums);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(jumping_skips_only_what_exhaustive_search_finds_empty),
        cmocka_unit_test(only_an_occluder_outside_the_box_is_discounted),
        cmocka_unit_test(exemplars_turn_a_box_only_for_a_clearly_better_facing),
        cmocka_unit_test(descriptors_mirror_and_turn_as_the_room_does),
        cmocka_unit_test(the_map_keeps_what_is_out_of_view_and_drops_what_is_gone),
        cmocka_unit_test(votes_cluster_into_boxes_that_are_then_fitted_to_their_cells),
        cmocka_unit_test(logistic_regression_recovers_its_weights_within_their_bounds),
        cmocka_unit_test(bytes_give_nearly_the_outputs_that_floats_do),
        cmocka_unit_test(features_change_only_with_their_version),
        cmocka_unit_test(boxes_overlap_as_their_solids_do),
        cmocka_unit_test(a_box_survives_its_terms_even_with_no_front),
        cmocka_unit_test(backpropagation_agrees_with_finite_differences),
    };
    return cmocka_run_group_tests(tests, start, finish);
}
