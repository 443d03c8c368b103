/* Stored frames: bags in each container, TIFF images, and the three kinds of folder. */
#include <errno.h>
#include <signal.h>
#include <unistd.h>
#include <zstd.h>

#include "base/files.h"
#include "formats/folders/scene_folder.h"
#include "formats/folders/scene_writer.h"
#include "formats/frame_reader.h"
#include "formats/images/frame_parts.h"
#include "formats/mcap/records.h"
#include "formats/recording/writer.h"
#include "fuzz.h"
#include "lab/commands.h"
#include "protocol/image_codec.h"
#include "protocol/message_codec.h"

#define SMALL "16x12"
#define PGM_HEADER "P5 640 480 65535\n"
#define REGISTERS(axis)                                                                                      \
    "\"d" axis "_start\":9,\"dyd" axis "_start\":1,\"dydyd" axis "_start\":1,\"dxd" axis                     \
    "_start\":1,\"dydxd" axis "_start\":1,"                                                                  \
    "\"dxdxd" axis "_start\":1,\"a" axis "\":1,\"b" axis "\":1,\"c" axis "\":1,\"d" axis "\":1,"
#define DEVICE_JSON                                                                                          \
    "{\"const_shift\":200,\"reg_info\":{" REGISTERS("x")                                                     \
        REGISTERS("y") "\"zero_plane_info\":{"                                                               \
                       "\"dcmos_emitter_distance\":7.5,\"dcmos_rcmos_distance\":2.4,\"reference_distance\":" \
                       "120,\"reference_pixel_size\":0.1042}}}"
#define PGM_NAME "d-1300000000.5-2002155.pgm"

enum { SEED_FRAMES = 2, MOST_FRAMES_READ = 4, MAGIC_BYTES = 8, CRC_BYTES = 4, JPEG_QUALITY = 50 };

static void check_message(void *context __attribute__((unused)), const char *json)
{
    static struct kinectd_message message;
    message_decode(json, strlen(json), &message, &(struct error){""});
}

static int read_frames(struct frame_reader *reader, struct frame_pool *pool)
{
    int count = 0;
    for (int64_t last_ns = 0, position_ns; count < MOST_FRAMES_READ; last_ns = position_ns, count++) {
        struct frame *frame = NULL;
        int status = frame_reader_next(reader, pool, INT64_MAX, &frame, &position_ns, &fuzz_error);
        if (status == -ENODATA || !fuzz_accepts(status))
            break;
        fuzz_check_frame(frame);
        REQUIRE(position_ns >= last_ns);
        frame_release(&frame);
    }
    return count;
}

/* Whether it gives a frame. */
static bool play(const char *path)
{
    struct frame_reader *reader;
    if (!fuzz_accepts(frame_reader_open(path, &(struct reader_options){0}, &reader, &fuzz_error)))
        return false;
    struct frame_pool *pool = frame_pool_create();
    reader->is_quiet = true;
    reader->on_message = check_message;
    int count = read_frames(reader, pool);
    reader->functions->seek(reader, reader->duration_ns / 2);
    read_frames(reader, pool);
    cJSON *facts = cJSON_CreateObject();
    if (reader->functions->describe)
        reader->functions->describe(reader, true, facts);
    cJSON_Delete(facts);
    frame_reader_close(reader);
    frame_pool_destroy(pool);
    return count > 0;
}

static struct byte_buffer record(int jpeg_quality)
{
    struct recording_encoder *encoder = recording_encoder_create(jpeg_quality);
    struct recording_writer *writer;
    struct byte_buffer origin = {0};
    char *json = message_encode(fuzz_sample_message());
    recording_put_origin(&origin, "sensor", "{}", "[]");
    fuzz_remove("seed.mcap");
    REQUIRE(recording_writer_create("seed.mcap", &(struct recording_options){0}, buffer_span(&origin),
                                    &writer, &fuzz_error) == 0);
    for (int number = 0; number < SEED_FRAMES; number++) {
        struct frame *frame = fuzz_sample_frame(SMALL, number);
        recording_encode_json(encoder, json);
        struct recording_chunk chunk = recording_encode_frame(encoder, frame, 0);
        REQUIRE(recording_writer_add(writer, &chunk, &fuzz_error) == 0);
        frame_release(&frame);
    }
    REQUIRE(recording_writer_finish(writer, 0, &fuzz_error) == 0);
    recording_encoder_destroy(encoder);
    free(origin.bytes);
    free(json);
    return fuzz_read("seed.mcap");
}

static void put_plain_chunk(struct byte_buffer *file, struct byte_cursor chunk)
{
    struct span times = take_span(&chunk, 2 * sizeof(uint64_t));
    uint64_t size = take_u64(&chunk);
    take_u32(&chunk);
    take_counted(&chunk);
    struct span packed = take_span(&chunk, take_u64(&chunk));
    size_t content = mcap_begin_record(file, MCAP_CHUNK);
    buffer_put(file, times.bytes, times.size);
    put_u64(file, size);
    put_u32(file, 0);
    put_counted(file, span_of_text(""));
    put_u64(file, size);
    REQUIRE(ZSTD_decompress(buffer_extend(file, size), size, packed.bytes, packed.size) == size);
    mcap_end_record(file, content);
}

/* Compression and checksums would stop a mutation before it reached a message. Without its metadata, a
 * recording is read as anyone's bag. */
static void take_plain(struct span recording, bool with_metadata, seed_taker *take)
{
    struct byte_buffer file = {0};
    struct byte_cursor records = {.left = recording};
    buffer_put(&file, take_span(&records, MAGIC_BYTES).bytes, MAGIC_BYTES);
    for (;;) {
        const uint8_t *start = records.left.bytes;
        struct mcap_record next = mcap_take_record(&records);
        if (next.opcode == MCAP_DATA_END)
            break;
        if (next.opcode == MCAP_CHUNK)
            put_plain_chunk(&file, next.content);
        else if (next.opcode != MCAP_MESSAGE_INDEX && (with_metadata || next.opcode != MCAP_METADATA))
            buffer_put(&file, start, records.left.bytes - start);
    }
    take(buffer_span(&file));
    free(file.bytes);
}

static void make_recordings(seed_taker *take)
{
    for (int jpeg_quality = 0; jpeg_quality <= JPEG_QUALITY; jpeg_quality += JPEG_QUALITY) {
        struct byte_buffer file = record(jpeg_quality);
        memset(file.bytes + file.size - MAGIC_BYTES - CRC_BYTES, 0, CRC_BYTES);
        take(buffer_span(&file));
        take_plain(buffer_span(&file), true, take);
        take_plain(buffer_span(&file), false, take);
        free(file.bytes);
    }
}

static bool run_recording(struct span input)
{
    fuzz_write("case.mcap", input);
    fuzz_remove("repaired.mcap");
    if (fuzz_accepts(lab_repair(3, (char *[]){"repair", "case.mcap", "repaired.mcap", NULL}, &fuzz_error)))
        play("repaired.mcap");
    /* The command catches these, and the fuzzer must stay stoppable. */
    signal(SIGINT, SIG_DFL);
    signal(SIGTERM, SIG_DFL);
    return play("case.mcap");
}

const struct fuzz_target fuzz_recording = {"recording", make_recordings, run_recording, 120, NULL};

/* `names` ends with NULL. */
static void take_fixtures(const char *const *names, seed_taker *take)
{
    for (; *names; names++) {
        char *path = memory_format(FIXTURES "/formats/%s", *names);
        struct byte_buffer file = fuzz_read(path);
        take(buffer_span(&file));
        free(file.bytes);
        free(path);
    }
}

static void make_ros1_bags(seed_taker *take)
{
    take_fixtures((const char *[]){"plain.bag", "bz2.bag", NULL}, take);
}

static void make_sqlite_bags(seed_taker *take)
{
    take_fixtures((const char *[]){"plain.db3", "by_message.db3", "whole.db3.zstd", NULL}, take);
}

static bool run_bag(struct span input)
{
    fuzz_write("case.bag", input);
    return play("case.bag");
}

const struct fuzz_target fuzz_ros1 = {"ros1", make_ros1_bags, run_bag, 400, NULL};
const struct fuzz_target fuzz_sqlite = {"sqlite", make_sqlite_bags, run_bag, 200, NULL};

static void make_tiffs(seed_taker *take)
{
    take_fixtures((const char *[]){"lzw.tif", "float.tif", "rgb.tif", NULL}, take);
}

static bool run_tiff(struct span input)
{
    const struct camera camera = {8, 6, 8, 8, 4, 3};
    struct frame_pool *pool = frame_pool_create();
    struct frame *depth, *colour = frame_pool_take(pool, &camera);
    fuzz_write("case.tif", input);
    bool accepted = fuzz_accepts(frame_from_depth_file("case.tif", camera, 1, pool, &depth, &fuzz_error));
    accepted |= fuzz_accepts(frame_read_colour_file(colour, "case.tif", &fuzz_error));
    frame_release(&depth);
    frame_release(&colour);
    frame_pool_destroy(pool);
    return accepted;
}

const struct fuzz_target fuzz_tiff = {"tiff", make_tiffs, run_tiff, 600, NULL};

static void bundle_file(struct byte_buffer *bundle, const char *name, const char *path)
{
    struct byte_buffer file = fuzz_read(path);
    bundle_add(bundle, name, buffer_span(&file));
    free(file.bytes);
}

static void make_scene(seed_taker *take)
{
    struct scene_writer *writer;
    struct frame *frame = fuzz_sample_frame(SMALL, 0);
    struct byte_buffer bundle = {0};
    int64_t number;
    REQUIRE(scene_writer_create("seed", 1, &writer, &fuzz_error) == 0);
    REQUIRE(scene_writer_add(writer, frame, &number, &fuzz_error) == 0 &&
            scene_writer_finish(writer, &fuzz_error) == 0);
    frame_release(&frame);
    bundle_file(&bundle, "scene_camera.json", "seed/scene_camera.json");
    bundle_add(&bundle, "scene_gt.json", span_of_text("{\"0\": [{\"obj_id\": 1}, {\"obj_id\": 2}]}"));
    bundle_file(&bundle, "depth/000000.png", "seed/depth/000000.png");
    bundle_file(&bundle, "rgb/000000.png", "seed/rgb/000000.png");
    bundle_file(&bundle, "mask_visib/000000_000000.png", "seed/rgb/000000.png");
    take(buffer_span(&bundle));
    free(bundle.bytes);
}

/* TUM's and fakenect's images have a Kinect's size, so they lie beside the case and only the lists vary. */
static void lay_out_large_images(void)
{
    const struct image_shape shape = {CAMERA_KINECT.width, CAMERA_KINECT.height, IMAGE_GREY16};
    struct byte_buffer pgm = {0};
    struct image_file png;
    buffer_put(&pgm, PGM_HEADER, strlen(PGM_HEADER));
    void *pixels = memset(buffer_extend(&pgm, image_bytes(shape)), 2, image_bytes(shape));
    REQUIRE(image_encode_png(shape, pixels, &png, &fuzz_error) == 0);
    fuzz_write("depth.png", (struct span){png.bytes, png.size});
    fuzz_write("depth.pgm", buffer_span(&pgm));
    free(png.bytes);
    free(pgm.bytes);
}

static void make_folders(seed_taker *take)
{
    make_scene(take);
    take(span_of_text("\n@@depth.txt\n# depth\n1305031102.160407 ../depth.png\n1305031102.2 lost.png\n"
                      "\n@@rgb.txt\n1305031109.175304 lost.png\n"
                      "\n@@groundtruth.txt\n1305031102.1 1 2 3 0 0 0 1\n1305031102.3 1 2 4 0 0.6 0 0.8\n"));
    take(span_of_text("\n@@INDEX.txt\na-1300000000.4-2000000.dump\n" PGM_NAME "\nr-1300000009.5-4002155.ppm\n"
                      "\n@@a-1300000000.4-2000000.dump\n\1\1\x30\3\1\1......"
                      "\n@@device.json\n" DEVICE_JSON));
}

static void read_masks(void)
{
    struct scene_folder *scene;
    if (!fuzz_accepts(scene_folder_open("case", NULL, &scene, &fuzz_error)))
        return;
    const struct camera camera = {.width = 16, .height = 12};
    uint8_t *mask = NEW(uint8_t, camera_pixels(&camera));
    if (fuzz_accepts(scene_folder_find_object(scene, 1, &fuzz_error)))
        for (int copy = 0; copy < scene_folder_mask_count(scene, 0, 1); copy++)
            fuzz_accepts(scene_folder_read_mask(scene, 0, 1, copy, &camera, mask, &fuzz_error));
    free(mask);
    scene_folder_close(scene);
}

static bool run_folder(struct span input)
{
    char name[BUNDLE_NAME_BYTES];
    if (!file_exists("depth.png"))
        lay_out_large_images();
    fuzz_remove("case");
    for (struct span contents; bundle_take(&input, name, &contents);) {
        char *path = memory_format("case/%s", name);
        fuzz_write(path, contents);
        free(path);
    }
    if (file_exists("case/INDEX.txt") && !file_exists("case/" PGM_NAME))
        REQUIRE(link("depth.pgm", "case/" PGM_NAME) == 0);
    read_masks();
    return play("case");
}

const struct fuzz_target fuzz_folder = {"folder", make_folders, run_folder, 240, NULL};
