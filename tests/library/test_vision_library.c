/* The shared library through its header: strides, refusals, and two handles in two threads. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "library/kinectd_vision.h"
#include "sources/source.h"

enum { WIDTH = 320, HEIGHT = 240, FRAMES = 3 };

static struct frame *frames[FRAMES];
static char folder[] = "/tmp/kinectd-vision-XXXXXX";

struct run {
    int status, count;
    struct kinectd_detection found[FRAMES * KINECTD_MAX_DETECTIONS];
};

static struct kinectd_image image_of(const struct frame *frame)
{
    const struct camera *camera = &frame->camera;
    return (struct kinectd_image){
        .intrinsics = {WIDTH, HEIGHT, camera->fx, camera->fy, camera->cx, camera->cy},
        .depth_mm.data = frame->depth_mm,
        .rgb.data = frame->rgb};
}

static int create(bool stills, struct kinectd_vision **vision)
{
    struct kinectd_vision_options options = kinectd_vision_defaults();
    options.stills = stills;
    options.threads = 2;
    options.cache_folder = "";
    return kinectd_vision_create(&options, vision);
}

static int teach_a_carton(void **state __attribute__((unused)))
{
    struct error error;
    struct source *source;
    struct kinectd_vision *vision;
    assert_int_equal(source_open("simulator:carton,320x240", &(struct source_options){0}, &source, &error),
                     0);
    for (int i = 0; i < FRAMES; i++)
        assert_int_equal(source->functions->next(source, &frames[i], &error), 0);
    source_close(source);
    struct kinectd_image image = image_of(frames[0]);
    struct kinectd_lesson lesson = {.label = "carton", .folder = mkdtemp(folder)};
    assert_int_equal(create(true, &vision), 0);
    assert_int_equal(kinectd_vision_learn(vision, &image, &lesson), 0);
    assert_int_equal(kinectd_vision_learn(vision, &image, &lesson), -EEXIST);
    kinectd_vision_destroy(vision);
    return 0;
}

static int clean_up(void **state __attribute__((unused)))
{
    for (int i = 0; i < FRAMES; i++)
        frame_release(&frames[i]);
    char *path = memory_format("%s/carton.kdm", folder);
    unlink(path);
    free(path);
    return rmdir(folder);
}

static void note(struct run *run, struct kinectd_vision *vision, const struct kinectd_image *image)
{
    struct kinectd_result result;
    run->status |= kinectd_vision_detect(vision, image, &result);
    for (int i = 0; i < result.count; i++)
        run->found[run->count++] = result.detections[i];
}

static void assert_same(const struct run *run, const struct run *expected)
{
    assert_int_equal(run->status | expected->status, 0);
    assert_true(expected->count > 0);
    assert_string_equal(expected->found[0].label, "carton");
    assert_int_equal(run->count, expected->count);
    for (int i = 0; i < run->count; i++) {
        assert_true(run->found[i].score == expected->found[i].score);
        assert_true(run->found[i].track == expected->found[i].track);
        assert_memory_equal(&run->found[i].box3d, &expected->found[i].box3d, sizeof(struct kinectd_box3d));
    }
}

static void *play(void *run)
{
    struct kinectd_vision *vision;
    if (create(false, &vision) == 0 && kinectd_vision_add(vision, folder) == 0)
        for (int i = 0; i < FRAMES; i++) {
            struct kinectd_image image = image_of(frames[i]);
            note(run, vision, &image);
        }
    kinectd_vision_destroy(vision);
    return NULL;
}

static void two_threads_find_what_one_does(void **state __attribute__((unused)))
{
    static struct run alone, first, second;
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, play, &first), 0);
    play(&second);
    pthread_join(thread, NULL);
    play(&alone);
    assert_same(&first, &alone);
    assert_same(&second, &alone);
}

static void padded_metres_and_bottom_up_bgra_are_the_same_image(void **state __attribute__((unused)))
{
    static float depth_m[HEIGHT][WIDTH + 5];
    static uint8_t bgra[HEIGHT][WIDTH][4];
    static struct run plain, strided;
    for (int y = 0, pixel = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++, pixel++) {
            depth_m[y][x] = frames[0]->depth_mm[pixel] ? (float)frames[0]->depth_mm[pixel] / MM_PER_M : NAN;
            for (int channel = 0; channel < 3; channel++)
                bgra[HEIGHT - 1 - y][x][2 - channel] = frames[0]->rgb[3 * pixel + channel];
        }
    struct kinectd_vision *vision;
    struct kinectd_image image = image_of(frames[0]);
    assert_int_equal(create(true, &vision) || kinectd_vision_add(vision, folder), 0);
    note(&plain, vision, &image);
    image.depth_mm = (struct kinectd_array){depth_m, KINECTD_FLOAT32, sizeof *depth_m, 0, 0};
    image.depth_scale = MM_PER_M;
    image.rgb =
        (struct kinectd_array){bgra[HEIGHT - 1], KINECTD_BGR, -(ptrdiff_t)sizeof *bgra, sizeof **bgra, 0};
    note(&strided, vision, &image);
    kinectd_vision_destroy(vision);
    assert_same(&strided, &plain);
}

#define ASSERT_REFUSED(change, cause)                                                                        \
    do {                                                                                                     \
        struct kinectd_image image = image_of(frames[0]);                                                    \
        image.change;                                                                                        \
        assert_int_equal(kinectd_vision_detect(vision, &image, &result), -EINVAL);                           \
        assert_non_null(strstr(kinectd_vision_error(), cause));                                              \
    } while (0)

static void refusals_name_the_argument(void **state __attribute__((unused)))
{
    struct kinectd_vision *vision;
    struct kinectd_result result;
    assert_int_equal(create(true, &vision), 0);
    ASSERT_REFUSED(depth_mm.data = NULL, "depth_mm: its data");
    ASSERT_REFUSED(depth_mm.stride = WIDTH, "depth_mm: a stride");
    ASSERT_REFUSED(depth_mm.stride = PTRDIFF_MIN, "depth_mm: a stride");
    ASSERT_REFUSED(depth_mm.format = KINECTD_RGB, "depth_mm: its format");
    ASSERT_REFUSED(rgb.stride = 3 * WIDTH - 1, "rgb: a stride");
    ASSERT_REFUSED(rgb.pixel_stride = 2, "rgb: a pixel_stride");
    ASSERT_REFUSED(rgb.format = KINECTD_GREY + 1, "rgb: its format");
    ASSERT_REFUSED(intrinsics.width = 0, "intrinsics");
    ASSERT_REFUSED(intrinsics.fx = NAN, "intrinsics");
    ASSERT_REFUSED(sensor = &(struct kinectd_sensor){0}, "sensor: noise_m");
    ASSERT_REFUSED(stamp_ns = -1, "stamp_ns");
    assert_int_equal(kinectd_vision_add(vision, NULL), -EINVAL);
    assert_string_equal(kinectd_vision_error(), "path is NULL");
    assert_int_equal(kinectd_vision_remove(vision, "chair"), 0);
    assert_int_equal(kinectd_vision_remove(vision, "chair"), -EINVAL);
    kinectd_vision_destroy(vision);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_threads_find_what_one_does),
        cmocka_unit_test(padded_metres_and_bottom_up_bgra_are_the_same_image),
        cmocka_unit_test(refusals_name_the_argument),
    };
    return cmocka_run_group_tests(tests, teach_a_carton, clean_up);
}
