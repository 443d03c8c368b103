/* Small bags in each of the other containers, and TIFF images, cut short at every byte. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/files.h"
#include "formats/frame_reader.h"
#include "formats/images/frame_parts.h"
#include "formats/images/tiff.h"

enum { FRAME_COUNT = 3, FIRST_DEPTH_MM = 1000, WIDTH = 8, HEIGHT = 6 };

/* A fixture's copy in memory. */
struct copy {
    int descriptor;
    size_t size;
    char path[sizeof "/proc/self/fd/2147483647"];
};

static struct copy copy_fixture(const char *name)
{
    struct copy copy = {.descriptor = memfd_create("copy", 0)};
    char *path = memory_format(FIXTURES "/formats/%s", name), *bytes;
    assert_int_equal(file_read(path, SIZE_MAX, &bytes, &copy.size, &(struct error){""}), 0);
    assert_int_equal(write(copy.descriptor, bytes, copy.size), copy.size);
    snprintf(copy.path, sizeof copy.path, "/proc/self/fd/%d", copy.descriptor);
    free(bytes);
    free(path);
    return copy;
}

/* Returns how many frames it gives, all of which must be right. */
static int read_bag(const char *path, struct frame_pool *pool, bool *complains)
{
    struct frame_reader *reader;
    struct error error;
    *complains = true;
    if (frame_reader_open(path, &(struct reader_options){0}, &reader, &error) < 0)
        return 0;
    reader->is_quiet = true;
    int count = 0;
    for (struct frame *frame; frame_reader_next(reader, pool, INT64_MAX, &frame, &(int64_t){0}, &error) == 0;
         count++) {
        for (int i = 0; i < WIDTH * HEIGHT; i++)
            assert_int_equal(frame->depth_mm[i], FIRST_DEPTH_MM + count);
        assert_true(!frame->has_pose || frame->camera_to_world.position.x == (float)count);
        frame_release(&frame);
    }
    cJSON *facts = cJSON_CreateObject();
    reader->functions->describe(reader, false, facts);
    *complains = cJSON_GetArraySize(cJSON_GetObjectItem(facts, "damage")) > 0;
    cJSON_Delete(facts);
    frame_reader_close(reader);
    return count;
}

static void a_cut_bag_gives_its_first_frames_and_says_that_it_is_cut(void **state)
{
    struct copy copy = copy_fixture(*state);
    struct frame_pool *pool = frame_pool_create();
    bool complains, gave_some = false;
    assert_int_equal(read_bag(copy.path, pool, &complains), FRAME_COUNT);
    assert_false(complains);
    for (int longer_gave = FRAME_COUNT; copy.size-- > 0;) {
        assert_int_equal(ftruncate(copy.descriptor, (off_t)copy.size), 0);
        int count = read_bag(copy.path, pool, &complains);
        if (count > longer_gave || !complains)
            fail_msg("cut to %zu bytes, it gives %d frames%s", copy.size, count,
                     complains ? "" : " in silence");
        gave_some |= count > 0 && count < FRAME_COUNT;
        longer_gave = count;
    }
    assert_true(gave_some || path_has_suffix(*state, ".zstd")); /* so small an archive is one block */
    frame_pool_destroy(pool);
    close(copy.descriptor);
}

static void a_cut_tiff_is_refused_or_right(void **state)
{
    struct copy copy = copy_fixture(*state);
    const struct image_shape shape = {WIDTH, HEIGHT, IMAGE_GREY16};
    uint16_t depth_mm[WIDTH * HEIGHT];
    assert_int_equal(tiff_read_depth(copy.path, shape, 1, depth_mm, &(struct error){""}), 0);
    do {
        assert_int_equal(ftruncate(copy.descriptor, (off_t)copy.size), 0);
        bool is_read = tiff_read_depth(copy.path, shape, 1, depth_mm, &(struct error){""}) == 0;
        for (int i = 0; is_read && i < WIDTH * HEIGHT; i++)
            assert_int_equal(depth_mm[i], FIRST_DEPTH_MM);
    } while (copy.size-- > 0);
    close(copy.descriptor);
}

#define ON_FIXTURE(test, name)                                                                               \
    {                                                                                                        \
        name, test, NULL, NULL, name                                                                         \
    }

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_FIXTURE(a_cut_bag_gives_its_first_frames_and_says_that_it_is_cut, "plain.bag"),
        ON_FIXTURE(a_cut_bag_gives_its_first_frames_and_says_that_it_is_cut, "bz2.bag"),
        ON_FIXTURE(a_cut_bag_gives_its_first_frames_and_says_that_it_is_cut, "plain.db3"),
        ON_FIXTURE(a_cut_bag_gives_its_first_frames_and_says_that_it_is_cut, "whole.db3.zstd"),
        ON_FIXTURE(a_cut_tiff_is_refused_or_right, "lzw.tif"),
        ON_FIXTURE(a_cut_tiff_is_refused_or_right, "float.tif"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
