/* A small recording, cut short at every byte and with a bit flipped in every byte. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/random.h"
#include "formats/frame_reader.h"
#include "formats/mcap/records.h"
#include "formats/recording/writer.h"
#include "formats/ros/encode.h"

enum {
    FRAME_COUNT = 4,
    ALL_FRAMES = (1 << FRAME_COUNT) - 1,
    WRONG_FRAME = 1 << FRAME_COUNT,
    BITS_PER_BYTE = 8
};

static const struct camera CAMERA = {4, 3, 4, 4, 2, 1};

struct sample {
    struct frame_pool *pool;
    struct frame *frames[FRAME_COUNT];
    char *bytes;
    size_t size, chunk_starts[FRAME_COUNT], chunk_ends[FRAME_COUNT], data_end;
    int copy; /* a file in memory, which the tests spoil */
    char *copy_path;
};

struct outcome {
    unsigned frames; /* a bit for each that was read */
    bool complains;
    struct error error;
};

static struct frame *make_frame(struct frame_pool *pool, int number)
{
    struct frame *frame = frame_pool_take(pool, &CAMERA);
    struct random random = {number};
    for (size_t i = 0; i < IMAGE_RGB8 * camera_pixels(&CAMERA); i++)
        frame->rgb[i] = frame->depth_mm[i / IMAGE_RGB8] = random_bits(&random);
    frame->has_colour = true;
    frame->number = number;
    frame->stamp_ns = NS_PER_S + number * NS_PER_S / 30;
    return frame;
}

static void record_frames(struct sample *sample, const char *path)
{
    struct error error;
    struct byte_buffer origin = {0};
    recording_put_origin(&origin, "sensor", "{}", "{}");
    struct recording_writer *writer;
    assert_int_equal(
        recording_writer_create(path, &(struct recording_options){0}, buffer_span(&origin), &writer, &error),
        0);
    struct recording_encoder *encoder = recording_encoder_create(0);
    for (int i = 0; i < FRAME_COUNT; i++) {
        sample->frames[i] = make_frame(sample->pool, i);
        struct recording_chunk chunk = recording_encode_frame(encoder, sample->frames[i], 0);
        assert_int_equal(recording_writer_add(writer, &chunk, &error), 0);
    }
    assert_int_equal(recording_writer_finish(writer, 0, &error), 0);
    recording_encoder_destroy(encoder);
    free(origin.bytes);
}

static void find_chunks(struct sample *sample)
{
    struct byte_cursor file = {.left = {(const uint8_t *)sample->bytes, sample->size}};
    take_span(&file, MCAP_MAGIC_BYTES);
    for (int found = 0, opcode = 0; opcode != MCAP_DATA_END;) {
        sample->data_end = sample->size - file.left.size;
        opcode = mcap_take_record(&file).opcode;
        if (opcode == MCAP_CHUNK) {
            sample->chunk_starts[found] = sample->data_end;
            sample->chunk_ends[found++] = sample->size - file.left.size;
        }
    }
}

static int make_sample(void **state)
{
    struct sample *sample = *state = NEW(struct sample, 1);
    sample->pool = frame_pool_create();
    char folder[] = "/tmp/kinectd-test-XXXXXX";
    assert_non_null(mkdtemp(folder));
    char *path = memory_format("%s/sample.mcap", folder);
    record_frames(sample, path);
    assert_int_equal(file_read(path, SIZE_MAX, &sample->bytes, &sample->size, &(struct error){""}), 0);
    unlink(path);
    rmdir(folder);
    free(path);
    find_chunks(sample);
    sample->copy = memfd_create("copy", 0);
    sample->copy_path = memory_format("/proc/self/fd/%d", sample->copy);
    return 0;
}

static int free_sample(void **state)
{
    struct sample *sample = *state;
    for (int i = 0; i < FRAME_COUNT; i++)
        frame_release(&sample->frames[i]);
    frame_pool_destroy(sample->pool);
    close(sample->copy);
    free(sample->copy_path);
    free(sample->bytes);
    free(sample);
    return 0;
}

static bool is_original(const struct sample *sample, const struct frame *frame)
{
    const struct frame *original = sample->frames[frame->number % FRAME_COUNT];
    return frame->number == original->number && frame->stamp_ns == original->stamp_ns && frame->has_colour &&
           frame->camera.fx == CAMERA.fx && camera_pixels(&frame->camera) == camera_pixels(&CAMERA) &&
           memcmp(frame->depth_mm, original->depth_mm, IMAGE_GREY16 * camera_pixels(&CAMERA)) == 0 &&
           memcmp(frame->rgb, original->rgb, IMAGE_RGB8 * camera_pixels(&CAMERA)) == 0;
}

static struct outcome read_copy(const struct sample *sample, size_t size)
{
    assert_int_equal(pwrite(sample->copy, sample->bytes, size, 0), size);
    assert_int_equal(ftruncate(sample->copy, (off_t)size), 0);
    struct outcome outcome = {.complains = true};
    struct frame_reader *reader;
    if (frame_reader_open(sample->copy_path, &(struct reader_options){0}, &reader, &outcome.error) < 0)
        return outcome;
    reader->is_quiet = true;
    struct frame *frame;
    for (int64_t position_ns;
         frame_reader_next(reader, sample->pool, INT64_MAX, &frame, &position_ns, &outcome.error) == 0;
         frame_release(&frame)) {
        bool is_next = is_original(sample, frame) && outcome.frames < 1U << frame->number;
        outcome.frames |= is_next ? 1U << frame->number : WRONG_FRAME;
    }
    cJSON *facts = cJSON_CreateObject();
    reader->functions->describe(reader, false, facts);
    outcome.complains = cJSON_GetArraySize(cJSON_GetObjectItem(facts, "damage")) > 0;
    cJSON_Delete(facts);
    frame_reader_close(reader);
    return outcome;
}

static void every_cut_gives_the_whole_chunks_before_it(void **state)
{
    const struct sample *sample = *state;
    for (size_t size = 0; size <= sample->size; size++) {
        unsigned whole = 0;
        for (int i = 0; i < FRAME_COUNT; i++)
            whole |= (sample->chunk_ends[i] <= size) << i;
        struct outcome outcome = read_copy(sample, size);
        if (outcome.frames != whole || outcome.complains != (size < sample->size))
            fail_msg("cut to %zu bytes, it gives frames %x: %s", size, outcome.frames, outcome.error.text);
    }
}

static void flip_each_byte(struct sample *sample, size_t first, size_t size)
{
    for (size_t at = first; at < size; at++) {
        unsigned intact = ALL_FRAMES;
        for (int i = 0; i < FRAME_COUNT; i++)
            intact &= ~((at >= sample->chunk_starts[i] && at < sample->chunk_ends[i]) << i);
        char bit = (char)(1 << random_below(&(struct random){at}, BITS_PER_BYTE));
        sample->bytes[at] ^= bit;
        struct outcome outcome = read_copy(sample, size);
        sample->bytes[at] ^= bit;
        /* A version's digit that flips upwards cannot be told from a newer version. */
        if (outcome.frames == 0 && strstr(outcome.error.text, "newer kinectd"))
            continue;
        if ((outcome.frames & (intact | WRONG_FRAME)) != intact ||
            (outcome.frames != ALL_FRAMES && !outcome.complains))
            fail_msg("with byte %zu flipped by %x, it gives frames %x: %s", at, bit, outcome.frames,
                     outcome.error.text);
    }
}

static void a_flipped_bit_costs_at_most_the_frame_that_it_hits(void **state)
{
    struct sample *sample = *state;
    flip_each_byte(sample, 0, sample->size);
}

/* Without a summary there is no second copy of the channels, which lie before the first chunk. */
static void the_same_holds_without_a_summary(void **state)
{
    struct sample *sample = *state;
    flip_each_byte(sample, sample->chunk_starts[0], sample->data_end);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_cut_gives_the_whole_chunks_before_it),
        cmocka_unit_test(a_flipped_bit_costs_at_most_the_frame_that_it_hits),
        cmocka_unit_test(the_same_holds_without_a_summary),
    };
    return cmocka_run_group_tests(tests, make_sample, free_sample);
}
