/* The C client library, against sockets that stand in for daemons. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zmq.h>

#include "clients/library/kinectd.h"
#include "clients/library/seconds.h"
#include "protocol/frame_codec.h"
#include "protocol/message_codec.h"

enum { DEADLINE_MS = 60000, STAND_IN_COUNT = 2, ENDPOINT_BYTES = 64, HOUR_S = 3600 };

static struct {
    void *context, *sockets[STAND_IN_COUNT];
    char endpoints[STAND_IN_COUNT][ENDPOINT_BYTES];
    struct kinectd_subscriber *subscriber;
    struct kinectd_message message;
} rig;

static void set_age(double age_s)
{
    rig.message.capture.stamp_ns = (int64_t)(1e9 * (seconds_on(CLOCK_REALTIME) - age_s));
}

static int set_up(void **state)
{
    (void)state;
    rig.context = zmq_ctx_new();
    for (int i = 0; i < STAND_IN_COUNT; i++) {
        rig.sockets[i] = zmq_socket(rig.context, ZMQ_XPUB);
        zmq_setsockopt(rig.sockets[i], ZMQ_RCVTIMEO, &(int){DEADLINE_MS}, sizeof(int));
        snprintf(rig.endpoints[i], ENDPOINT_BYTES, "ipc://@kinectd-test-%d-%d", getpid(), i);
        assert_int_equal(zmq_bind(rig.sockets[i], rig.endpoints[i]), 0);
    }
    rig.message = (struct kinectd_message){
        .capture = {.run = "one", .sensor = "south", .frame_id = "optical", .camera = {4, 2, 5, 5, 1.5, 0.5}},
        .count = 3,
        .detections = {{"mug", .score = 0.9, .has_symmetry = true, .symmetry = {1, 2, 0}},
                       {"chair", .score = 0.8},
                       {"mug", .score = 0.4}}};
    set_age(0);
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    kinectd_unsubscribe(rig.subscriber);
    rig.subscriber = NULL;
    for (int i = 0; i < STAND_IN_COUNT; i++)
        zmq_close(rig.sockets[i]);
    return zmq_ctx_term(rig.context);
}

static void await_subscriptions(int stand_in, int count)
{
    for (char byte; count > 0; count--)
        assert_true(zmq_recv(rig.sockets[stand_in], &byte, 1, 0) > 0);
}

static void subscribe(struct kinectd_filter filter, int topic_count)
{
    filter.stale_after_s = HOUR_S / 2.0;
    assert_int_equal(
        kinectd_subscribe(&(struct kinectd_address){.publish = rig.endpoints[0]}, &filter, &rig.subscriber),
        0);
    await_subscriptions(0, topic_count);
}

static void publish(int stand_in, uint64_t seq)
{
    rig.message.seq = seq;
    char *json = message_encode(&rig.message),
         *text = message_wrap(message_topics[rig.message.detector], json);
    zmq_send(rig.sockets[stand_in], text, strlen(text), 0);
    free(json);
    free(text);
}

static const struct kinectd_update *receive(void)
{
    const struct kinectd_update *update;
    assert_int_equal(kinectd_receive(rig.subscriber, DEADLINE_MS, &update), 0);
    return update;
}

static const struct kinectd_update *pass(int stand_in, uint64_t seq)
{
    publish(stand_in, seq);
    return receive();
}

static void filters_and_notices(void **state)
{
    (void)state;
    subscribe((struct kinectd_filter){.labels = (const char *[]){"mug", NULL}, .min_score = 0.5}, 2);
    const struct kinectd_update *update = pass(0, 7);
    assert_int_equal(update->message.count, 1);
    assert_int_equal(update->message.detections[0].symmetry[1], 2);
    assert_non_null(strstr(update->json, "chair"));
    assert_false(update->missed || update->restarted || update->stale);
    publish(0, 7);
    assert_int_equal(pass(0, 10)->missed, 2);

    set_age(HOUR_S);
    assert_true(pass(0, 11)->stale);
    rig.message.capture.source = KINECTD_REPLAY;
    rig.message.sent_ns = (int64_t)(1e9 * seconds_on(CLOCK_REALTIME));
    assert_false(pass(0, 12)->stale);

    rig.message.capture.run[0] = 'x';
    update = pass(0, 50);
    assert_true(update->restarted && update->missed == 0);
    assert_int_equal(kinectd_receive(rig.subscriber, 1, &update), -ETIMEDOUT);
}

static void publish_status(int uptime_s)
{
    char text[512];
    int length =
        snprintf(text, sizeof text,
                 "status {\"uptime_s\": %d, \"detectors\": {\"objects\": {\"messages\": 1}}, \"models\": ["
                 "{\"label\": \"caf\u00e9\", \"kind\": \"object\", \"active\": true},"
                 "{\"label\": \"sofa\", \"kind\": \"furniture\", \"active\": false}]}",
                 uptime_s);
    zmq_send(rig.sockets[0], text, (size_t)length, 0);
}

static void a_label_is_heard_of_only_from_the_detector_that_looks_for_it(void **state)
{
    (void)state;
    subscribe((struct kinectd_filter){.labels = (const char *[]){"cafe\u0301", "sofa", NULL}}, 2);
    for (int uptime_s = 1; uptime_s <= 3; uptime_s++) {
        publish_status(uptime_s);
        const struct kinectd_update *update;
        if (uptime_s == 2) {
            assert_int_equal(kinectd_receive(rig.subscriber, DEADLINE_MS, &update), -ENOENT);
            assert_non_null(strstr(kinectd_error(), "\"sofa\""));
        }
        rig.message.detector = KINECTD_FURNITURE;
        publish(0, uptime_s);
        rig.message.detector = KINECTD_OBJECTS;
        update = pass(0, uptime_s);
        assert_true(update->message.detector == KINECTD_OBJECTS && update->message.count == 0);
    }
}

static void a_program_gets_no_detector_that_its_header_lacked(void **state)
{
    (void)state;
    assert_int_equal(kinectd_subscribe_knowing(KINECTD_UNKNOWN,
                                               &(struct kinectd_address){.publish = rig.endpoints[0]}, NULL,
                                               &rig.subscriber),
                     0);
    await_subscriptions(0, 1);
    for (rig.message.detector = KINECTD_UNKNOWN; rig.message.detector < KINECTD_DETECTOR_COUNT;
         rig.message.detector++)
        publish(0, 1);
    rig.message.detector = KINECTD_FURNITURE;
    assert_int_equal(pass(0, 1)->message.detector, KINECTD_FURNITURE);
}

/* Programs that were compiled for soname 2 hold these numbers. */
static void the_public_structs_keep_their_layout(void **state)
{
    (void)state;
    if (sizeof(void *) != sizeof(uint64_t))
        skip();
    const size_t layout[][2] = {
        {sizeof(struct kinectd_address), 88},
        {sizeof(struct kinectd_filter), 72},
        {sizeof(struct kinectd_capture), 360},
        {sizeof(struct kinectd_detection), 1024},
        {sizeof(struct kinectd_update), 103992},
        {sizeof(struct kinectd_frame), 592},
        {offsetof(struct kinectd_detection, track), 280},
        {offsetof(struct kinectd_detection, seen_by), 888},
        {offsetof(struct kinectd_message, world), 560},
        {offsetof(struct kinectd_update, message), 88},
        {offsetof(struct kinectd_message, detections), 1504},
        {offsetof(struct kinectd_frame, is_grey), 521},
        {KINECTD_WORLD, 4},
    };
    for (size_t i = 0; i < sizeof layout / sizeof layout[0]; i++)
        assert_int_equal(layout[i][0], layout[i][1]);
}

static void the_world_comes_to_those_who_ask(void **state)
{
    (void)state;
    subscribe((struct kinectd_filter){.detectors = 1 << KINECTD_WORLD}, 1);
    publish(0, 1);
    rig.message.detector = KINECTD_WORLD;
    rig.message.detections[1].last_seen_ns = 7;
    assert_int_equal(pass(0, 1)->message.detections[1].last_seen_ns, 7);
}

static void a_bad_message_is_an_error_and_the_next_one_comes(void **state)
{
    (void)state;
    subscribe((struct kinectd_filter){0}, 1);
    static const char later_topic[] = "detections.people {}", newer[] = "detections.objects {\"version\": 2}";
    zmq_send(rig.sockets[0], later_topic, strlen(later_topic), 0);
    zmq_send(rig.sockets[0], newer, strlen(newer), 0);
    const struct kinectd_update *update;
    assert_int_equal(kinectd_receive(rig.subscriber, DEADLINE_MS, &update), -EPROTONOSUPPORT);
    assert_non_null(strstr(kinectd_error(), "version"));
    assert_int_equal(pass(0, 1)->message.count, 3);
}

static void the_descriptor_is_readable_while_messages_wait(void **state)
{
    (void)state;
    const uint64_t count = 20;
    subscribe((struct kinectd_filter){0}, 1);
    for (uint64_t seq = 0; seq < count; seq++)
        publish(0, seq);
    struct pollfd watched = {kinectd_descriptor(rig.subscriber), POLLIN, 0};
    const struct kinectd_update *update;
    for (uint64_t seq = 0; seq < count;) {
        assert_int_equal(poll(&watched, 1, DEADLINE_MS), 1);
        if (kinectd_receive(rig.subscriber, 0, &update) == 0)
            assert_int_equal(update->message.seq, seq++);
    }
    assert_int_equal(kinectd_receive(rig.subscriber, 10, &update), -ETIMEDOUT);
    assert_int_equal(poll(&watched, 1, 0), 0);
}

static void newest_only_keeps_the_last_of_each_detector(void **state)
{
    (void)state;
    const uint64_t last_seq = 500;
    const int pause_us = 50000;
    subscribe((struct kinectd_filter){.newest_only = true}, __builtin_popcount(SIGHTING_DETECTORS));
    rig.message.detector = KINECTD_FURNITURE;
    publish(0, last_seq);
    rig.message.detector = KINECTD_OBJECTS;
    for (uint64_t seq = 1; seq <= last_seq; seq++)
        publish(0, seq);
    int reads = 0;
    for (int finished = 0; finished < 2; reads++) {
        usleep(pause_us);
        finished += receive()->message.seq == last_seq;
    }
    assert_in_range(reads, 2, last_seq / 10);
}

static void daemons_are_merged_by_sensor(void **state)
{
    (void)state;
    subscribe((struct kinectd_filter){0}, 1);
    assert_int_equal(kinectd_subscribe_also(rig.subscriber, &(struct kinectd_address){.publish = "nowhere"}),
                     -EINVAL);
    assert_int_equal(
        kinectd_subscribe_also(rig.subscriber, &(struct kinectd_address){.publish = rig.endpoints[1]}), 0);
    await_subscriptions(1, 1);
    pass(0, 1);
    pass(0, 2);
    rig.message.capture.run[0] = rig.message.capture.sensor[0] = 'n';
    assert_false(pass(1, 9)->restarted);
    rig.message.detector = KINECTD_FURNITURE;
    set_age(HOUR_S);
    pass(1, 1);

    const struct kinectd_update *present[KINECTD_MAX_PRESENT];
    assert_int_equal(kinectd_present(rig.subscriber, present), 2);
    assert_true(present[0]->daemon == 1 && present[0]->message.seq == 9);
    assert_true(present[1]->daemon == 0 && present[1]->message.seq == 2);
    assert_string_equal(present[1]->message.detections[1].label, "chair");
}

static void frames_arrive_whole_and_cut_ones_are_refused(void **state)
{
    (void)state;
    struct kinectd_frames *frames;
    assert_int_equal(kinectd_frames_open(&(struct kinectd_address){.frames = rig.endpoints[0]},
                                         KINECTD_FRAMES_EVERY | KINECTD_FRAMES_COMPACT, &frames),
                     0);
    await_subscriptions(0, 1);
    const uint16_t depth_mm[] = {0, 1, 255, 256, 1000, 2047, 40000, UINT16_MAX};
    void *bytes;
    size_t length;
    struct error error;
    assert_int_equal(frame_encode(&(struct kinectd_frame){rig.message.capture, .depth_mm = depth_mm},
                                  FRAME_COMPACT, &bytes, &length, &error),
                     0);
    const struct kinectd_frame *frame;
    for (size_t sent = strlen("frames.compact "); sent <= length; sent++) {
        zmq_send(rig.sockets[0], bytes, sent, 0);
        assert_int_equal(kinectd_frames_receive(frames, DEADLINE_MS, &frame), sent < length ? -EINVAL : 0);
        if (sent == length)
            assert_memory_equal(frame->depth_mm, depth_mm, sizeof depth_mm);
    }
    free(bytes);
    kinectd_frames_close(frames);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(filters_and_notices),
        TEST(a_label_is_heard_of_only_from_the_detector_that_looks_for_it),
        TEST(a_program_gets_no_detector_that_its_header_lacked),
        cmocka_unit_test(the_public_structs_keep_their_layout),
        TEST(the_world_comes_to_those_who_ask),
        TEST(a_bad_message_is_an_error_and_the_next_one_comes),
        TEST(the_descriptor_is_readable_while_messages_wait),
        TEST(newest_only_keeps_the_last_of_each_detector),
        TEST(daemons_are_merged_by_sensor),
        TEST(frames_arrive_whole_and_cut_ones_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
