/* Each stage of the search for meshes, alone: the proposers, and then the chain. A first search prepares the
 * scene, and the detector's lists then serve as room for each stage's output. */
#include <string.h>

#include "bench.h"
#include "vision/objects/refine/refine.h"
#include "vision/objects/suppress/nms.h"
#include "vision/objects/verify/verify.h"

enum { CARTON = 1, TEAPOT, BOTTLE }; /* among the things */

static const float ROUGH_M = 0.03F, ROUGH_RAD = 30 * RAD_PER_DEG; /* from where ICP finds the pose */

static struct object_detector *look_at_three(struct bench *bench)
{
    bench_clear_table(bench, 0.9F, 0);
    bench_place(bench, &bench->props[PROP_CARTON], -0.24F, 0, -1);
    bench_place(bench, &bench->props[PROP_TEAPOT], 0, 0, 0.3F);
    bench_place(bench, &bench->props[PROP_BOTTLE], 0.26F, 0, 0);
    bench_look(bench);
    return bench->detector;
}

/* The motion is in the thing's own frame. */
static struct hypothesis guess(const struct bench *bench, enum prop prop, int thing, struct vec3 shift_m,
                               float yaw_rad)
{
    return bench_hypothesis(bench, prop,
                            pose_compose(bench->things[thing].pose, pose_upright(shift_m, yaw_rad)));
}

static struct hypothesis truth(const struct bench *bench, enum prop prop, int thing)
{
    return guess(bench, prop, thing, vec3(0, 0, 0), 0);
}

static bool proposes(const struct bench *bench, const struct hypotheses *hypotheses, enum prop prop,
                     int thing)
{
    bool any = false;
    for (const struct hypothesis *each = hypotheses->list; each < hypotheses->list + hypotheses->count;
         each++)
        any |= each->model == (int)prop && bench_is_near(bench, each, thing, ROUGH_M, ROUGH_RAD);
    return any;
}

static const struct matched_seeds *match_everything(struct object_detector *detector)
{
    memset(detector->explained, 0, camera_pixels(&detector->scene.surface.grid));
    seeds_place(&detector->query, detector->explained, 0, &detector->seeds);
    root_filter(&detector->query, &detector->seeds, MODALITY_ALL, detector->matched);
    detector->proposed.count = 0;
    return detector->matched;
}

static const struct verified *add_verified(struct object_detector *detector, struct hypothesis hypothesis)
{
    struct verified *verified = &detector->verified.list[detector->verified.count++];
    verify(&detector->query, &hypothesis, verified);
    return verified;
}

static void priors_are_proposed_unless_their_label_or_view_has_gone(void **state)
{
    struct bench *bench = *state;
    struct object_detector *detector = look_at_three(bench);
    struct hypothesis was = truth(bench, PROP_CARTON, CARTON);
    const struct object_prior priors[] = {{"forgotten", was.view, was.pose},
                                          {"carton", was.view, was.pose},
                                          {"carton", bench->models[PROP_CARTON]->view_count, was.pose}};
    propose_from_priors(&detector->query, priors, 3, &detector->proposed);
    assert_int_equal(detector->proposed.count, 1);
    assert_true(proposes(bench, &detector->proposed, PROP_CARTON, CARTON));
}

static void seeds_fall_on_each_thing_that_is_not_explained(void **state)
{
    struct bench *bench = *state;
    struct object_detector *detector = look_at_three(bench);
    const struct segments *segments = &detector->scene.segments;
    int counts[MOST_THINGS] = {0};
    memset(detector->explained, 0, camera_pixels(&detector->scene.surface.grid));
    for (const struct segment *segment = segments->list; segment < segments->list + segments->count;
         segment++)
        for (int i = segment->first; i < segment->first + segment->count; i++)
            detector->explained[segments->cells[i]] = bench_thing_at(bench, segments->cells[i]) == TEAPOT;
    seeds_place(&detector->query, detector->explained, 0, &detector->seeds);
    for (int i = 0; i < detector->seeds.count; i++) {
        int thing = bench_thing_at(bench, detector->seeds.cells[i]);
        if (thing >= 0)
            counts[thing]++;
    }
    assert_true(counts[CARTON] > counts[TABLE] && counts[BOTTLE] > counts[TABLE]);
    assert_int_equal(counts[TEAPOT], 0);
}

static void templates_propose_each_pose_roughly(void **state)
{
    struct bench *bench = *state;
    struct object_detector *detector = look_at_three(bench);
    propose_from_templates(&detector->query, match_everything(detector), &detector->proposed);
    assert_true(proposes(bench, &detector->proposed, PROP_CARTON, CARTON));
    assert_true(proposes(bench, &detector->proposed, PROP_TEAPOT, TEAPOT));
}

static void votes_propose_an_object_that_a_post_cuts_in_two(void **state)
{
    struct bench *bench = *state;
    struct object_detector *detector = bench->detector;
    bench_clear_table(bench, 0.8F, 0);
    bench_place(bench, &bench->props[PROP_CARTON], 0, 0, -1.2F);
    bench_place(bench, bench_block(bench, vec3(0.03F, 0.02F, 0.35F), SLATE), 0, -0.15F, 0);
    bench_look(bench);
    propose_from_votes(&detector->query, match_everything(detector), &detector->proposed);
    assert_true(proposes(bench, &detector->proposed, PROP_CARTON, CARTON));
}

static void alternatives_turn_a_box_that_was_found_back_to_front(void **state)
{
    struct bench *bench = *state;
    struct object_detector *detector = look_at_three(bench);
    struct verified wrong = *add_verified(detector, guess(bench, PROP_CARTON, CARTON, vec3(0, 0, 0), PI_F));
    wrong.odds = 0;
    detector->instances.count = 1;
    detector->instances.list[0] = (struct instance){&wrong, NO_RIVAL, 0.5F, 0};
    assert_false(bench_is_near(bench, &wrong.hypothesis, CARTON, ROUGH_M, ROUGH_RAD));
    propose_alternatives(&detector->query, &detector->instances, &wrong, &detector->proposed);
    assert_true(proposes(bench, &detector->proposed, PROP_CARTON, CARTON));
}

static void neighbours_are_proposed_along_a_row_and_not_in_the_air(void **state)
{
    struct bench *bench = *state;
    struct object_detector *detector = bench->detector;
    const struct mesh *carton = &bench->props[PROP_CARTON];
    bench_clear_table(bench, 0.9F, 0);
    bench_place(bench, carton, 0, 0, 0);
    int next = bench_place(bench, carton, bounds_size(mesh_bounds(carton)).x + 0.004F, 0, 0);
    bench_look(bench);
    detector->verified.count = 0;
    add_verified(detector, truth(bench, PROP_CARTON, CARTON));
    detector->verified.list[0].odds = 2;
    suppress(&detector->query, &detector->verified, &detector->instances);
    propose_neighbours(&detector->query, &detector->verified, &detector->instances, 0, &detector->proposed);
    assert_int_equal(detector->proposed.count, 1);
    assert_true(proposes(bench, &detector->proposed, PROP_CARTON, next));
}

static void the_screen_keeps_the_true_poses_and_drops_most_others(void **state)
{
    struct bench *bench = *state;
    struct object_detector *detector = look_at_three(bench);
    propose_from_templates(&detector->query, match_everything(detector), &detector->proposed);
    screen_all(&detector->query, &detector->proposed, &detector->shortlist);
    assert_true(proposes(bench, &detector->shortlist, PROP_CARTON, CARTON));
    assert_true(proposes(bench, &detector->shortlist, PROP_TEAPOT, TEAPOT));
    assert_true(2 * detector->shortlist.count < detector->proposed.count);
}

static void refinement_brings_a_rough_pose_home(void **state)
{
    struct bench *bench = *state;
    const struct query *query = &look_at_three(bench)->query;
    struct hypothesis rough =
        guess(bench, PROP_CARTON, CARTON, vec3(0.01F, -0.01F, 0.008F), 10 * RAD_PER_DEG);
    struct hypothesis floating = guess(bench, PROP_CARTON, CARTON, vec3(0.15F, 0, 0.1F), 0);
    assert_true(refine_coarsely(query, &rough));
    assert_true(bench_is_near(bench, &rough, CARTON, 0.01F, 5 * RAD_PER_DEG));
    struct hypothesis fine = refine_finely(query, rough);
    assert_true(bench_is_near(bench, &fine, CARTON, 0.004F, 2 * RAD_PER_DEG));
    assert_false(refine_coarsely(query, &floating));
}

static void the_true_pose_beats_a_shifted_one_and_another_model(void **state)
{
    struct bench *bench = *state;
    struct object_detector *detector = look_at_three(bench);
    const struct verified *right = add_verified(detector, truth(bench, PROP_CARTON, CARTON));
    assert_true(right->odds > 0 && right->visible > 0.8F && right->residual_mm < 4);
    assert_true(add_verified(detector, guess(bench, PROP_CARTON, CARTON, vec3(0, 0.04F, 0), 0))->odds < 0);
    assert_true(add_verified(detector, truth(bench, PROP_BOTTLE, CARTON))->odds < 0);
}

static void a_raised_carton_is_wrong_along_one_side(void **state)
{
    struct bench *bench = *state;
    struct object_detector *detector = look_at_three(bench);
    const float *right = add_verified(detector, truth(bench, PROP_CARTON, CARTON))->features;
    const float *raised =
        add_verified(detector, guess(bench, PROP_CARTON, CARTON, vec3(0, 0, 0.03F), 0))->features;
    assert_true(right[FEATURE_WORST_SIDE_MISSING] < 0.3F && raised[FEATURE_WORST_SIDE_MISSING] > 0.6F);
    assert_true(right[FEATURE_WORST_PART_THROUGH] < 0.3F && raised[FEATURE_WORST_PART_THROUGH] > 0.5F);
    assert_true(raised[FEATURE_EDGE_MISSING] < raised[FEATURE_WORST_SIDE_MISSING]);
}

/* The odds are given, so that nothing here rests on the verifier's weights. */
static void nms_drops_a_repeat_and_lets_labels_compete(void **state)
{
    struct bench *bench = *state;
    struct object_detector *detector = look_at_three(bench);
    struct verified *verified = detector->verified.list;
    const struct instance *kept = detector->instances.list;
    detector->verified.count = 0;
    add_verified(detector, guess(bench, PROP_CARTON, CARTON, vec3(0, 0.005F, 0), 0));
    add_verified(detector, truth(bench, PROP_CARTON, CARTON));
    add_verified(detector, truth(bench, PROP_CARTON, CARTON));
    add_verified(detector, truth(bench, PROP_TEAPOT, TEAPOT));
    verified[2].hypothesis.model = PROP_BOTTLE;
    const float odds[] = {3, 4, 2, 1};
    for (int i = 0; i < detector->verified.count; i++)
        verified[i].odds = odds[i];
    suppress(&detector->query, &detector->verified, &detector->instances);
    assert_int_equal(detector->instances.count, 3);
    assert_true(kept[0].verified == &verified[1] && kept[0].score > 0.5F && kept[0].score <= logistic(4));
    assert_true(kept[1].verified == &verified[2] && kept[1].rival == 0 && kept[1].score < 0.1F);
    assert_true(kept[2].rival == NO_RIVAL && kept[2].score == logistic(1));

    mark_explained(&detector->scene, &detector->instances, 0.1F, detector->explained);
    assert_true(detector->explained[bench_cell(bench, CARTON, vec3(0, 0, 0.1F))]);
    assert_false(detector->explained[bench_cell(bench, BOTTLE, vec3(0, 0, 0.1F))]);
}

static void the_copies_of_a_label_have_their_own_prior_odds(void **state)
{
    struct bench *bench = *state;
    struct object_detector *detector = bench->detector;
    const float *copy_odds = MESH_WEIGHTS.copy_odds, odds = 9, expected[] = {0, copy_odds[0], copy_odds[1]};
    bench_clear_table(bench, 0.9F, 0);
    for (int i = 0; i < 3; i++)
        bench_place(bench, &bench->props[PROP_BOTTLE], 0.2F * (float)(i - 1), 0, 0);
    bench_look(bench);
    detector->verified.count = 0;
    for (int i = 0; i < 3; i++) {
        add_verified(detector, truth(bench, PROP_BOTTLE, 1 + i));
        detector->verified.list[i].odds = odds;
    }
    suppress(&detector->query, &detector->verified, &detector->instances);
    assert_int_equal(detector->instances.count, 3);
    assert_true(copy_odds[0] < 0 && copy_odds[1] > copy_odds[0]);
    for (int i = 0; i < 3; i++)
        assert_float_equal(detector->instances.list[i].score, logistic(odds + expected[i]), 1e-6);
}

/* Along a direction of the table's frame. `first` is 0 for shifts, and 3 for turns. */
static double deviation(const struct bench *bench, const double covariance[36], int first,
                        struct vec3 direction)
{
    double along[3], variance = 0;
    vec3_to_array(mat3_apply(&bench->viewer.rotation, direction), along);
    for (int i = 0; i < 9; i++)
        variance += along[i / 3] * covariance[6 * (first + i / 3) + first + i % 3] * along[i % 3];
    return sqrt(variance);
}

static void a_covariance_is_wide_about_a_round_axis_alone(void **state)
{
    struct bench *bench = *state;
    struct object_detector *detector = look_at_three(bench);
    const struct vec3 up = {0, 0, 1}, level = {1, 0, 0};
    double bottle[36], carton[36];
    pose_covariance(&detector->query, add_verified(detector, truth(bench, PROP_BOTTLE, BOTTLE)),
                    bench->things[BOTTLE].pose.position, bottle);
    pose_covariance(&detector->query, add_verified(detector, truth(bench, PROP_CARTON, CARTON)),
                    bench->things[CARTON].pose.position, carton);
    assert_true(deviation(bench, bottle, 3, up) > 1);
    assert_true(deviation(bench, bottle, 3, level) < 0.2 && deviation(bench, carton, 3, up) < 0.2);
    assert_true(deviation(bench, bottle, 0, level) > 0.001 && deviation(bench, bottle, 0, level) < 0.02);
    for (int i = 0; i < 36; i++)
        assert_float_equal(carton[i], carton[6 * (i % 6) + i / 6], 1e-8);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(priors_are_proposed_unless_their_label_or_view_has_gone),
        cmocka_unit_test(seeds_fall_on_each_thing_that_is_not_explained),
        cmocka_unit_test(templates_propose_each_pose_roughly),
        cmocka_unit_test(votes_propose_an_object_that_a_post_cuts_in_two),
        cmocka_unit_test(alternatives_turn_a_box_that_was_found_back_to_front),
        cmocka_unit_test(neighbours_are_proposed_along_a_row_and_not_in_the_air),
        cmocka_unit_test(the_screen_keeps_the_true_poses_and_drops_most_others),
        cmocka_unit_test(refinement_brings_a_rough_pose_home),
        cmocka_unit_test(the_true_pose_beats_a_shifted_one_and_another_model),
        cmocka_unit_test(a_raised_carton_is_wrong_along_one_side),
        cmocka_unit_test(nms_drops_a_repeat_and_lets_labels_compete),
        cmocka_unit_test(the_copies_of_a_label_have_their_own_prior_odds),
        cmocka_unit_test(a_covariance_is_wide_about_a_round_axis_alone),
    };
    return cmocka_run_group_tests(tests, bench_set_up_taught, bench_tear_down);
}
