/* Which frame the viewer shows, and with which detections. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdlib.h>
#include <string.h>

#include "clients/kinectctl/viewer/scenes.h"
#include "protocol/message_codec.h"

#define PERIOD_S (1.0 / 30)

enum { NONE = -1 };

static struct scenes scenes;
static struct kinectd_message message = {.capture = {.run = "one", .camera = {1, 1, 1, 1, 0, 0}}};
static struct scene_wish wish;
static double now_s;

static void release(void *bytes, void *hint)
{
    (void)hint;
    free(bytes);
}

static void add(void *bytes, size_t length)
{
    zmq_msg_t received;
    zmq_msg_init_data(&received, bytes, length, release, NULL);
    scenes_add(&scenes, &received, now_s);
    zmq_msg_close(&received);
}

static void add_frame(int number)
{
    void *bytes;
    size_t length;
    struct error error;
    now_s += PERIOD_S;
    message.capture.frame = number;
    assert_int_equal(frame_encode(&(struct kinectd_frame){message.capture, .depth_mm = &(uint16_t){1}},
                                  FRAME_RAW, &bytes, &length, &error),
                     0);
    add(bytes, length);
}

static void report(enum kinectd_detector detector, int number)
{
    message.detector = detector;
    message.capture.frame = number;
    char *json = message_encode(&message), *text = message_wrap(message_topics[detector], json);
    add(text, strlen(text));
    free(json);
}

static int64_t frame_of(const char *json)
{
    static struct kinectd_message decoded;
    struct error error;
    return json && message_decode(json, strlen(json), &decoded, &error) == 0 ? decoded.capture.frame : NONE;
}

static void expect(int frame, int objects_frame, int furniture_frame)
{
    struct scene scene;
    struct frame_message shown;
    struct error error;
    assert_int_equal(scenes_choose(&scenes, &wish, now_s, &scene), frame != NONE);
    if (frame == NONE)
        return;
    frame_decode_header(zmq_msg_data(&scene.frame), zmq_msg_size(&scene.frame), &shown, &error);
    assert_int_equal(shown.capture.frame, frame);
    assert_int_equal(frame_of(scene.messages[KINECTD_OBJECTS]), objects_frame);
    assert_int_equal(frame_of(scene.messages[KINECTD_FURNITURE]), furniture_frame);
    wish.after_tag = scene.tag;
    scene_release(&scene);
}

static void frames_wait_for_their_detections(void **state)
{
    (void)state;
    add_frame(1);
    expect(1, NONE, NONE);
    report(KINECTD_OBJECTS, 1);
    add_frame(2);
    add_frame(3);
    expect(NONE, NONE, NONE);
    report(KINECTD_OBJECTS, 2);
    report(KINECTD_FURNITURE, 1);
    expect(2, 2, 1);

    wish.exact = true;
    report(KINECTD_OBJECTS, 3);
    add_frame(4);
    report(KINECTD_OBJECTS, 4);
    expect(NONE, NONE, NONE);
    report(KINECTD_FURNITURE, 3);
    expect(3, 3, 3);

    /* A pause shows the last frame, and again when a late result comes. */
    now_s++;
    expect(4, 4, 3);
    report(KINECTD_FURNITURE, 4);
    expect(4, 4, 4);
    expect(NONE, NONE, NONE);

    /* And again when the daemon detects it anew. */
    report(KINECTD_OBJECTS, 4);
    expect(4, 4, 4);
    expect(NONE, NONE, NONE);

    /* Nothing is carried across a seek. */
    wish.exact = false;
    message.capture.stretch++;
    add_frame(9);
    report(KINECTD_OBJECTS, 9);
    expect(9, 9, NONE);
    scenes_clear(&scenes);
}

static void report_status(const char *json)
{
    char *text = message_wrap(STATUS_TOPIC, json);
    add(text, strlen(text));
}

static void a_frame_does_not_outlive_its_daemon(void **state)
{
    (void)state;
    add_frame(1);
    report_status("{\"run\": \"one\"}");
    expect(1, NONE, NONE);
    report_status("{\"run\": \"two\"}");
    wish.after_tag = 0;
    expect(NONE, NONE, NONE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(frames_wait_for_their_detections),
                                       cmocka_unit_test(a_frame_does_not_outlive_its_daemon)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
