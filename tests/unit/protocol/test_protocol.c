/* The codecs, strict JSON, and files of keys. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "protocol/keys.h"
#include "protocol/message_codec.h"

#define KEY_A "ky]33bYC1Emco$+<+6ADw+rrZn9j!mlyKA}:m9:H"
#define KEY_B "8fmTv+QP3SVSpegFU:Jijp!2dzP07UV6}cpW]I]y"

static struct error error;

/* Every number is exact at the decimals that are sent. */
static const struct kinectd_message full = {
    .capture = {"run",
                "caméra \"1\"",
                KINECTD_REPLAY,
                345,
                -1500000001,
                3,
                "optical",
                {640, 480, 525, 526, 319.5, 239.5},
                true,
                {0, -0.6, -0.8},
                {0}},
    .detector = KINECTD_WORLD,
    .seq = 5000000000000001,
    .quality = KINECTD_DARK,
    .has_floor = true,
    .floor = {{0, -0.6, -0.8}, 1.25},
    .has_base = true,
    .base = {"base_link", {{1, 2, 3}, {0.5, 0.5, -0.5, 0.5}}},
    .has_world = true,
    .world = {"odom", {{3, 2, 1}, {0, 0.6, 0, 0.8}}, KINECTD_ODOMETRY_LOST, 4},
    .stage_count = 1,
    .stages = {{"match", 2.5}},
    .total_ms = 6,
    .latency_ms = 6.5,
    .sent_ns = 1798843537120000001,
    .count = 1,
    .detections = {{.label = "<b>\\",
                    .score = 0.9375,
                    .box2d = {1, 2, 3, 4},
                    .box3d = {{0.1, 0.2, 0.3}, {0.4, 0.5, 0.6}, {0, 0, 0.6, 0.8}},
                    .has_pose = true,
                    .pose = {{4, 5, 6}, {0, 1, 0, 0}},
                    .has_fit = true,
                    .residual_mm = 2.25,
                    .visible = 0.875,
                    .has_symmetry = true,
                    .symmetry = {1, 2, 0},
                    .has_covariance = true,
                    .covariance = {[0] = 1e-8, [5] = -2.5e-7, [30] = -2.5e-7, [35] = 3.25},
                    .position_from_plane = true,
                    .has_support = true,
                    .support = {{0, -0.8, -0.6}, 0.5},
                    .last_seen_ns = 1798843536000000002,
                    .seen_by = KINECTD_FURNITURE,
                    .track = 7,
                    .age_s = 1.5,
                    .smoothed = {{7, 8, 9}, {1, 0, 0, 0}},
                    .base = {{{3, 2, 1}, {0.4, 0.5, 0.6}, {0, 0, 0, 1}},
                             {{6, 5, 4}, {0, 0, 1, 0}},
                             {{9, 8, 7}, {0.8, 0, 0, 0.6}}}}},
};

static void a_message_survives_the_codec_and_no_part_of_one_passes(void **state)
{
    (void)state;
    static struct kinectd_message decoded;
    char *json = message_encode(&full);
    for (size_t length = 0; length < strlen(json); length++)
        assert_true(message_decode(json, length, &decoded, &error) < 0);
    assert_int_equal(message_decode(json, strlen(json), &decoded, &error), 0);
    char *again = message_encode(&decoded);
    assert_string_equal(again, json);
    assert_string_equal(decoded.capture.sensor, full.capture.sensor);
    assert_true(decoded.capture.stamp_ns == full.capture.stamp_ns && decoded.sent_ns == full.sent_ns &&
                decoded.seq == full.seq);
    assert_memory_equal(&decoded.world, &full.world, sizeof full.world);
    assert_memory_equal(&decoded.detections[0], &full.detections[0], sizeof full.detections[0]);
    free(json);
    free(again);
}

static void a_stage_whose_name_is_too_long_is_left_out(void **state)
{
    (void)state;
    static struct kinectd_message decoded;
    char *json = message_encode(&full), *stage = strstr(json, "match");
    char *longer = memory_format("%.*séééééééééééé%s", (int)(stage - json), json, stage);
    assert_int_equal(message_decode(longer, strlen(longer), &decoded, &error), 0);
    assert_int_equal(decoded.stage_count, 0);
    free(json);
    free(longer);
}

static void json_is_read_strictly(void **state)
{
    (void)state;
    static const char *const refused[] = {
        "", "{} x", "{\"a\":1,\"a\":2}", "[1e999]", "[\"\xff\"]", "[\"a\\u0000b\"]", "[nan]"};
    cJSON *root;
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        assert_true(json_parse(refused[i], strlen(refused[i]), &root, &error) < 0);
    static const char saved[] = "\xEF\xBB\xBF {\"a\": \"\\\\u0000\"}\r\n";
    assert_int_equal(json_parse(saved, strlen(saved), &root, &error), 0);
    cJSON_Delete(root);
}

/* The number of keys, or the failure. */
static int load_list(const char *text, struct key_list *list)
{
    char path[] = "/tmp/kinectd-keys-XXXXXX";
    int file = mkstemp(path);
    dprintf(file, "%s", text);
    close(file);
    int result = keys_load_list(path, list, &error);
    unlink(path);
    return result < 0 ? result : list->count;
}

static void a_list_of_keys_is_read_however_it_was_saved(void **state)
{
    (void)state;
    static struct key_list clean, other;
    assert_int_equal(load_list(KEY_A "\n" KEY_B "\n", &clean), 2);
    static const char *const variants[] = {
        "\xEF\xBB\xBF" KEY_A "\r\n\r\n" KEY_B,
        "# l'équipe\n  " KEY_A "  # laptop\n\t'" KEY_B "' \n",
        "curve\n    public-key = \"" KEY_A "\"\nCURVE\n    Public-Key=\"" KEY_B "\"\n",
    };
    for (size_t i = 0; i < COUNT_OF(variants); i++) {
        assert_int_equal(load_list(variants[i], &other), 2);
        assert_memory_equal(other.keys, clean.keys, 2 * sizeof clean.keys[0]);
    }
    assert_true(load_list("# nobody\n", &other) < 0);
    assert_true(load_list(KEY_A "\n" KEY_B "x\n", &other) < 0);
    assert_non_null(strstr(error.text, "line 2"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_message_survives_the_codec_and_no_part_of_one_passes),
        cmocka_unit_test(a_stage_whose_name_is_too_long_is_left_out),
        cmocka_unit_test(json_is_read_strictly),
        cmocka_unit_test(a_list_of_keys_is_read_however_it_was_saved),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
