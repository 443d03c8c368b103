/* Tracks, odometry and the world, through the whole detector, on scripted scenes from the simulator. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "sources/simulator/stage.h"
#include "vision/detector.h"
#include "vision/render/shapes.h"
#include "vision/teach/teach.h"
#include "vision/world/tracker.h"

#define TEST(name) static void name(void **state __attribute__((unused)))

enum { HZ = SIMULATOR_HZ, SETTLING_FRAMES = 5 };

static const struct camera CAMERA = {480, 360, 480, 480, 239.5F, 179.5F};
static const struct vec3 TABLE_TOP = {-0.32F, 1, TABLE_HEIGHT_M}, UP = {0, 0, 1};
static const enum prop PROP_PERSON = PROP_BOTTLE; /* a mesh of its own takes that place */

static struct mesh meshes[PROP_COUNT];
static struct object_model *models[3];
static struct object_set *set;
static struct renderer *renderer;
static struct frame_pool *pool;

static struct detector *detector;
static struct detector_options options;
static struct stage stage;
static struct kinectd_message messages[KINECTD_DETECTOR_COUNT];
static const struct kinectd_message *const objects = &messages[KINECTD_OBJECTS], *const world =
                                                                                     &messages[KINECTD_WORLD];
static int64_t number;
static uint32_t stretch;
static float odometry_error_m;

static void look(struct vec3 eye, struct vec3 target)
{
    stage.world_to_camera = camera_looking_at(vec3_add(TABLE_TOP, eye), vec3_add(TABLE_TOP, target), UP);
}

static void look_at_table(void)
{
    look(vec3(0, -0.7F, 0.45F), vec3(0, 0, 0.08F));
}

static struct pose put(enum prop prop, struct vec3 on_table, float yaw_deg)
{
    stage.placed[stage.count].prop = prop;
    return stage.placed[stage.count++].to_world =
               pose_upright(vec3_add(TABLE_TOP, on_table), yaw_deg * RAD_PER_DEG);
}

static void clear_table(void)
{
    stage.count = 0;
    put(PROP_ROOM, vec3_scale(TABLE_TOP, -1), 0);
    put(PROP_TABLE, vec3(0, 0, -TABLE_HEIGHT_M), -90);
}

static struct frame *draw(const struct rendering **rendering)
{
    struct frame *frame = frame_pool_take(pool, &CAMERA);
    frame->number = number++;
    frame->stamp_ns = NS_PER_S + frame->number * NS_PER_S / HZ;
    frame->stretch = stretch;
    *rendering = stage_draw(&stage, meshes, renderer, frame);
    frame->camera_to_world.position.x += odometry_error_m;
    return frame;
}

static void run_on(struct frame *frame)
{
    detector_run(detector, frame, &(struct detector_models){.objects = set}, &options, messages);
    frame_release(&frame);
}

static void run(int frames)
{
    const struct rendering *rendering;
    while (frames-- > 0)
        run_on(draw(&rendering));
}

/* One frame in every `skip`, as from a slow camera. */
static void run_slowly(float seconds, int skip)
{
    for (int i = 0; i < (int)(seconds * HZ) / skip; i++, number += skip - 1)
        run(1);
}

static void teach_from_mesh(enum prop prop, struct object_model **model)
{
    struct error error;
    struct lesson lesson = {.mesh = prop_build(prop)};
    snprintf(lesson.label, sizeof lesson.label, "%s", prop_label(prop));
    assert_int_equal(object_model_build(&lesson, cpu_best_level(), NULL, model, &error), 0);
    lesson_clear(&lesson);
}

static void teach_carton_from_one_side(struct object_model **model)
{
    struct error error;
    struct lesson lesson = {.label = "carton"};
    const struct rendering *rendering;
    look_at_table();
    clear_table();
    put(PROP_CARTON, vec3(0, 0, 0), -70);
    struct frame *frame = draw(&rendering);
    uint8_t *mask = NEW(uint8_t, camera_pixels(&CAMERA));
    for (size_t i = 0; i < camera_pixels(&CAMERA); i++)
        mask[i] = rendering->ids[i] == stage.count;
    assert_int_equal(lesson_add_view(&lesson, frame, mask, cpu_best_level(), &error), 0);
    assert_int_equal(object_model_build(&lesson, cpu_best_level(), NULL, model, &error), 0);
    lesson_clear(&lesson);
    frame_release(&frame);
    free(mask);
}

static int build_studio(void **state __attribute__((unused)))
{
    for (enum prop prop = 0; prop < PROP_COUNT; prop++)
        if (prop != PROP_PERSON)
            meshes[prop] = prop_build(prop);
    shape_add_cylinder(&meshes[PROP_PERSON], vec3(0, 0, -0.7F), vec3(0, 0, 0.9F), 0.13F, 12, 0x405070);
    renderer = renderer_create();
    pool = frame_pool_create();
    teach_from_mesh(PROP_MUG, &models[0]);
    teach_from_mesh(PROP_TEAPOT, &models[1]);
    teach_carton_from_one_side(&models[2]);
    set = object_set_create((const struct object_model *const *)models, COUNT_OF(models));
    return 0;
}

static int clear_studio(void **state __attribute__((unused)))
{
    object_set_destroy(set);
    for (size_t i = 0; i < COUNT_OF(models); i++)
        object_model_destroy(models[i]);
    for (enum prop prop = 0; prop < PROP_COUNT; prop++)
        mesh_clear(&meshes[prop]);
    renderer_destroy(renderer);
    frame_pool_destroy(pool);
    return 0;
}

static int start(void **state __attribute__((unused)))
{
    detector = detector_create(cpu_best_level(), NULL);
    options = detector_default_options();
    options.detectors |= DETECTORS_OF_WORLD;
    options.odometry = ODOMETRY_DEPTH;
    number = stretch = 0;
    odometry_error_m = 0;
    look_at_table();
    clear_table();
    return 0;
}

static int finish(void **state __attribute__((unused)))
{
    detector_destroy(detector);
    return 0;
}

/* The id of the only detection with this label, or 0 if there is none. */
static uint64_t id_of(const struct kinectd_message *message, const char *label)
{
    uint64_t id = 0;
    for (int i = 0; i < message->count; i++)
        if (strcmp(message->detections[i].label, label) == 0) {
            assert_int_equal(id, 0);
            id = message->detections[i].track;
        }
    return id;
}

static uint64_t settle_on(const char *label)
{
    run(SETTLING_FRAMES);
    uint64_t id = id_of(objects, label);
    assert_int_not_equal(id, 0);
    assert_int_equal(id_of(world, label), id);
    return id;
}

static const struct kinectd_detection *with_id(const struct kinectd_message *message, uint64_t id)
{
    for (int i = 0; i < message->count; i++)
        if (message->detections[i].track == id)
            return &message->detections[i];
    fail_msg("frame %d has no track %d", (int)message->capture.frame, (int)id);
    return NULL;
}

static void assert_pose_near(struct pose found, struct pose truth, float most_mm, float most_deg)
{
    assert_float_equal(MM_PER_M * vec3_length(vec3_sub(found.position, truth.position)), 0, most_mm);
    assert_float_equal(mat3_angle_between_rad(found.rotation, truth.rotation) / RAD_PER_DEG, 0, most_deg);
}

static void assert_seen_at(uint64_t id, struct pose to_world, float most_mm, float most_deg)
{
    assert_pose_near(pose_from_message(&with_id(objects, id)->pose),
                     pose_compose(stage.world_to_camera, to_world), most_mm, most_deg);
}

static void assert_remembered_at(uint64_t id, struct pose to_world, float most_mm)
{
    struct pose to_camera = pose_invert(pose_from_message(&world->world.camera));
    assert_pose_near(pose_compose(to_camera, pose_from_message(&with_id(world, id)->pose)),
                     pose_compose(stage.world_to_camera, to_world), most_mm, 180);
}

TEST(test_a_carried_and_turned_object_keeps_its_id_and_pose)
{
    put(PROP_TEAPOT, vec3(-0.22F, 0, 0.06F), -75);
    uint64_t id = settle_on("teapot");
    for (int frame = 1; frame <= 3 * HZ; frame++) {
        float time_s = (float)frame / HZ, travelled_m = fmodf(0.5F * time_s, 0.88F);
        clear_table();
        struct pose truth =
            put(PROP_TEAPOT, vec3(0.22F - fabsf(travelled_m - 0.44F), 0, 0.06F), -75 + 90 * time_s);
        run(1);
        assert_int_equal(id_of(objects, "teapot"), id);
        assert_seen_at(id, truth, 12, 15);
    }
}

TEST(test_a_shown_object_is_followed_to_sides_never_taught)
{
    put(PROP_CARTON, vec3(0, 0, 0), -70);
    uint64_t id = settle_on("carton");
    struct vec3 first = vec3_from_array(with_id(objects, id)->box3d.center);
    for (int frame = 1; frame <= 3 * HZ; frame++) {
        clear_table();
        put(PROP_CARTON, vec3(0, 0, 0), -70 + 90 * (float)frame / HZ);
        run(1);
        assert_true(vec3_length(vec3_sub(vec3_from_array(with_id(objects, id)->box3d.center), first)) <
                    0.04F);
    }
    clear_table();
    run(1);
    assert_int_equal(objects->count, 0);
}

TEST(test_a_hidden_object_is_remembered_and_a_passer_by_does_not_move_the_map)
{
    struct pose truth = put(PROP_MUG, vec3(0, 0.1F, 0), -80);
    uint64_t id = settle_on("mug");
    struct pose camera = pose_from_message(&world->world.camera);
    for (int step = -10; step <= 10; step++) {
        stage.count = 3;
        put(PROP_PERSON, vec3(0.04F * (float)step, -0.15F, 0), 0);
        step == 0 ? run_slowly(2, 6) : run(1);
        assert_true(step != 0 || id_of(objects, "mug") == 0);
        assert_remembered_at(id, truth, 25);
        assert_pose_near(pose_from_message(&world->world.camera), camera, 5, 0.3F);
    }
    assert_int_equal(id_of(objects, "mug"), id);
}

TEST(test_an_object_that_was_out_of_view_for_a_minute_has_its_id)
{
    struct pose truth = put(PROP_MUG, vec3(0, 0, 0), -80);
    uint64_t id = settle_on("mug");
    const int steps = 20;
    for (int step = 1; step <= 2 * steps; step++) {
        float turn_rad = 45 * RAD_PER_DEG * (1 - cosf(PI_F * (float)step / steps)) / 2;
        look(vec3(0, -0.7F, 0.45F),
             vec3(-0.7F * sinf(turn_rad), 0.7F * cosf(turn_rad) - 0.7F, 0.08F + 0.25F * turn_rad));
        step == steps ? run_slowly(60, 2 * HZ) : run(1);
        assert_int_equal(world->world.odometry, KINECTD_ODOMETRY_DEPTH);
        assert_true(step != steps || objects->count == 0);
        assert_remembered_at(id, truth, 30);
    }
    assert_int_equal(id_of(objects, "mug"), id);
}

TEST(test_identical_objects_keep_their_ids_as_they_circle)
{
    uint64_t ids[2] = {0};
    for (int frame = 0; frame < 2 * HZ; frame++) {
        float angle_rad = PI_F * (float)max_int(frame - SETTLING_FRAMES, 0) / (2 * HZ);
        struct vec3 place = vec3(0.12F * cosf(angle_rad), 0.12F * sinf(angle_rad), 0);
        clear_table();
        struct pose truths[2] = {put(PROP_MUG, place, 0), put(PROP_MUG, vec3_scale(place, -1), 0)};
        run(1);
        assert_int_equal(objects->count, 2);
        for (int i = 0; frame == 0 && i < 2; i++)
            ids[objects->detections[i].pose.position[0] < 0] = objects->detections[i].track;
        for (int i = 0; i < 2; i++)
            assert_seen_at(ids[i], truths[i], 15, 180);
    }
    assert_int_equal(world->count, 2);
}

TEST(test_a_new_object_is_published_within_five_frames)
{
    put(PROP_TEAPOT, vec3(-0.2F, 0, 0), -75);
    for (int delay = 0; delay < 8; delay++) {
        stage.count = 3;
        stretch++;
        for (int frame = -2 * SETTLING_FRAMES - delay; frame < 5; frame++) {
            look(vec3(0.005F * (float)(frame * (delay % 2)), -0.7F, 0.45F), vec3(0, 0, 0.08F));
            if (frame == 0)
                put(PROP_MUG, vec3(0.2F, 0.2F, 0), -80);
            run(1);
        }
        assert_int_not_equal(id_of(objects, "mug"), 0);
    }
}

TEST(test_a_removed_object_leaves_the_list_at_once_and_the_world_within_a_second)
{
    put(PROP_TEAPOT, vec3(-0.15F, 0, 0), -75);
    put(PROP_MUG, vec3(0.15F, 0, 0), -80);
    settle_on("mug");
    stage.count--;
    run(1);
    assert_int_equal(id_of(objects, "mug"), 0);
    run_slowly(0.8F, 3);
    assert_int_equal(id_of(world, "mug"), 0);
    assert_int_not_equal(id_of(world, "teapot"), 0);
}

static bool was_searched(void)
{
    bool has_stage = false;
    for (int i = 0; i < objects->stage_count; i++)
        has_stage |= strcmp(objects->stages[i].name, "features") == 0;
    return has_stage;
}

TEST(test_a_still_scene_is_listed_in_the_frames_between_searches_until_it_changes)
{
    struct pose truth = put(PROP_TEAPOT, vec3(-0.15F, 0, 0), -75);
    put(PROP_MUG, vec3(0.15F, 0, 0), -80);
    uint64_t id = settle_on("teapot");
    int searches = 0;
    for (int frame = 0; frame < 2 * SETTLING_FRAMES; frame++) {
        run(1);
        searches += was_searched();
        assert_int_equal(objects->count, 2);
        assert_seen_at(id, truth, 5, 3);
    }
    assert_int_equal(searches, SETTLING_FRAMES);
    run(!was_searched());
    stage.count--;
    run(1);
    assert_true(was_searched());
    assert_int_equal(objects->count, 1);
}

TEST(test_a_moved_object_moves_in_the_world)
{
    put(PROP_MUG, vec3(0.2F, 0, 0), -80);
    uint64_t id = settle_on("mug");
    clear_table();
    struct pose truth = put(PROP_MUG, vec3(-0.2F, 0.1F, 0), 0);
    assert_int_equal(settle_on("mug"), id);
    assert_remembered_at(id, truth, 10);
    clear_table();
    truth = put(PROP_MUG, vec3(-0.17F, 0.1F, 0), 0);
    run(HZ / 2);
    assert_remembered_at(id, truth, 10);
}

TEST(test_nothing_stale_follows_a_seek_or_a_jump_in_odometry)
{
    options.odometry = ODOMETRY_AUTO;
    for (int is_jump = 0; is_jump < 2; is_jump++) {
        struct pose truth = put(PROP_MUG, vec3(0, 0, 0), -80);
        uint64_t id = settle_on("mug");
        uint32_t epoch = world->world.epoch;
        assert_pose_near(pose_from_message(&with_id(world, id)->pose), truth, 40, 180);
        clear_table();
        is_jump ? odometry_error_m = 0.4F : stretch++;
        run(1);
        assert_int_equal(objects->count + world->count, 0);
        assert_int_not_equal(world->world.epoch, epoch);
    }
}

TEST(test_a_leap_that_the_picture_shares_is_no_jump)
{
    options.odometry = ODOMETRY_SOURCE;
    put(PROP_MUG, vec3(0, 0, 0), -80);
    uint64_t id = settle_on("mug");
    look(vec3(0.6F, -0.4F, 0.5F), vec3(0, 0, 0));
    run(1);
    assert_int_equal(id_of(world, "mug"), id);
}

static void run_covered(void)
{
    const struct rendering *rendering;
    struct frame *frame = draw(&rendering);
    memset(frame->depth_mm, 0, camera_pixels(&CAMERA) * sizeof *frame->depth_mm);
    memset(frame->rgb, 0, 3 * camera_pixels(&CAMERA));
    run_on(frame);
}

TEST(test_a_covered_lens_or_a_blank_wall_is_lost_and_does_not_move_the_map)
{
    struct pose truth = put(PROP_MUG, vec3(0, 0, 0), -80);
    uint64_t id = settle_on("mug");
    struct kinectd_message before = *world;
    for (int frame = 0; frame < 20; frame++, number += HZ / 2) {
        stage.world_to_camera = camera_looking_at(vec3(-0.01F * (float)frame, BACK_WALL_Y_M - 0.9F, 1.2F),
                                                  vec3(-0.01F * (float)frame, BACK_WALL_Y_M, 1.2F), UP);
        frame < 10 ? run_covered() : run(1);
        assert_int_equal(world->world.odometry, KINECTD_ODOMETRY_LOST);
        assert_int_equal(objects->count, 0);
        assert_memory_equal(&world->world.camera, &before.world.camera, sizeof before.world.camera);
        assert_memory_equal(&with_id(world, id)->box3d, &with_id(&before, id)->box3d,
                            sizeof(struct kinectd_box3d));
    }
    look(vec3(0.08F, -0.72F, 0.47F), vec3(0.02F, 0, 0.08F));
    assert_int_equal(settle_on("mug"), id);
    assert_int_equal(world->world.odometry, KINECTD_ODOMETRY_DEPTH);
    assert_remembered_at(id, truth, 15);
}

/* Returns how many things are listed. The search, if there is one, finds the last prop of the stage. */
static int track_last_prop(struct tracker *tracker, bool is_searched)
{
    static struct findings findings;
    const struct rendering *rendering;
    struct frame *frame = draw(&rendering);
    struct placed_mesh prop = stage_placed_mesh(&stage, meshes, stage.count - 1);
    struct bounds bounds = mesh_bounds(prop.mesh);
    prop.pose.position = pose_apply(&prop.pose, bounds_centre(bounds));
    findings.count = 1;
    findings.detections[0] = (struct kinectd_detection){
        .label = "thing", .score = 0.9, .box3d = box3d_at(prop.pose, bounds_size(bounds))};
    tracker_begin(tracker, frame,
                  &(struct viewpoint){
                      .has_world = true, .is_continuous = true, .camera_to_world = frame->camera_to_world});
    tracker_end(tracker, &findings, is_searched, DEFAULT_MIN_SCORE);
    frame_release(&frame);
    return findings.count;
}

TEST(test_a_chair_under_a_table_is_seen_between_searches_until_it_is_taken)
{
    static struct kinectd_detection entries[KINECTD_MAX_DETECTIONS];
    struct tracker *tracker = tracker_create(KINECTD_FURNITURE);
    put(PROP_CHAIR, vec3(0, 0.25F, -TABLE_HEIGHT_M), -90);
    for (int frame = 0; frame < 10; frame++) {
        look(vec3(0.02F * (float)frame, -1.1F, 0.6F), vec3(0, 0.2F, 0));
        assert_int_equal(track_last_prop(tracker, frame < 2), 1);
    }
    assert_int_equal(tracker_recall(tracker, entries), 1);
    stage.count--;
    for (int frame = 0; frame < 8; frame++, number += 2)
        assert_int_equal(track_last_prop(tracker, false), 0);
    assert_int_equal(tracker_recall(tracker, entries), 0);
    tracker_destroy(tracker);
}

/* The table is then where its top was, or nearly. A slab takes the carton's place among the meshes. */
TEST(test_a_flat_or_low_thing_is_followed_until_it_is_taken)
{
    static struct kinectd_detection entries[KINECTD_MAX_DETECTIONS];
    const float heights_m[] = {0.002F, 0.012F, 0.03F};
    struct mesh carton = meshes[PROP_CARTON];
    for (size_t i = 0; i < COUNT_OF(heights_m); i++) {
        struct tracker *tracker = tracker_create(KINECTD_OBJECTS);
        meshes[PROP_CARTON] = (struct mesh){0};
        shape_add_box(&meshes[PROP_CARTON], pose_upright(vec3(0, 0, heights_m[i] / 2), 0),
                      vec3(0.15F, 0.1F, heights_m[i]), 0x7040a0);
        put(PROP_CARTON, vec3(0, 0, 0), 20);
        for (int frame = 0; frame < 8; frame++) {
            look(vec3(0.02F * (float)frame, -0.7F, 0.45F), vec3(0, 0, 0));
            odometry_error_m = 0.003F * (float)frame;
            assert_int_equal(track_last_prop(tracker, frame < 3), 1);
        }
        stage.count--;
        for (int frame = 0; frame < 4; frame++, number += 5)
            assert_int_equal(track_last_prop(tracker, false), 0);
        assert_int_equal(tracker_recall(tracker, entries), 0);
        tracker_destroy(tracker);
        mesh_clear(&meshes[PROP_CARTON]);
    }
    meshes[PROP_CARTON] = carton;
}

TEST(test_a_step_in_odometry_is_not_taken_for_the_object_leaving)
{
    options.odometry = ODOMETRY_SOURCE;
    put(PROP_MUG, vec3(0, 0, 0), -80);
    uint64_t id = settle_on("mug");
    odometry_error_m = 0.04F;
    run(1);
    put(PROP_PERSON, vec3(0, -0.2F, 0), 0);
    run_slowly(5, HZ / 2);
    assert_int_equal(id_of(world, "mug"), id);
}

#define SCENE_TEST(name) cmocka_unit_test_setup_teardown(name, start, finish)

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCENE_TEST(test_a_carried_and_turned_object_keeps_its_id_and_pose),
        SCENE_TEST(test_a_shown_object_is_followed_to_sides_never_taught),
        SCENE_TEST(test_a_hidden_object_is_remembered_and_a_passer_by_does_not_move_the_map),
        SCENE_TEST(test_an_object_that_was_out_of_view_for_a_minute_has_its_id),
        SCENE_TEST(test_identical_objects_keep_their_ids_as_they_circle),
        SCENE_TEST(test_a_new_object_is_published_within_five_frames),
        SCENE_TEST(test_a_removed_object_leaves_the_list_at_once_and_the_world_within_a_second),
        SCENE_TEST(test_a_still_scene_is_listed_in_the_frames_between_searches_until_it_changes),
        SCENE_TEST(test_a_moved_object_moves_in_the_world),
        SCENE_TEST(test_nothing_stale_follows_a_seek_or_a_jump_in_odometry),
        SCENE_TEST(test_a_leap_that_the_picture_shares_is_no_jump),
        SCENE_TEST(test_a_covered_lens_or_a_blank_wall_is_lost_and_does_not_move_the_map),
        SCENE_TEST(test_a_chair_under_a_table_is_seen_between_searches_until_it_is_taken),
        SCENE_TEST(test_a_flat_or_low_thing_is_followed_until_it_is_taken),
        SCENE_TEST(test_a_step_in_odometry_is_not_taken_for_the_object_leaving),
    };
    return cmocka_run_group_tests(tests, build_studio, clear_studio);
}
