/* Model files. An input is a zip or, so that checksums do not stop every mutation,
 * a bundle of its members. */
#include <zip.h>

#include "formats/models/furniture_file.h"
#include "formats/models/object_file.h"
#include "fuzz.h"
#include "vision/furniture/model.h"
#include "vision/objects/objects.h"
#include "vision/render/shapes.h"
#include "vision/teach/showing.h"

#define CASE "case.kdm"
#define SHOWN "carton,160x120"

static void write_archive(struct span input)
{
    char name[BUNDLE_NAME_BYTES];
    struct span contents;
    fuzz_write(CASE, input);
    if (!bundle_take(&input, name, &contents))
        return;
    zip_t *zip = zip_open(CASE, ZIP_CREATE | ZIP_TRUNCATE, NULL);
    do {
        zip_int64_t index = zip_file_add(zip, name, zip_source_buffer(zip, contents.bytes, contents.size, 0),
                                         ZIP_FL_OVERWRITE);
        REQUIRE(index >= 0 && zip_set_file_compression(zip, index, ZIP_CM_STORE, 0) == 0);
    } while (bundle_take(&input, name, &contents));
    REQUIRE(zip_close(zip) == 0);
}

/* These are too large to mutate, and hold only numbers. */
static bool is_table_of_weights(const char *member)
{
    return strcmp(member, "basis") == 0 || strcmp(member, "network") == 0;
}

static void take_archive(seed_taker *take)
{
    struct byte_buffer file = fuzz_read(CASE), bundle = {0};
    zip_t *zip = zip_open(CASE, ZIP_RDONLY, NULL);
    for (zip_int64_t i = 0; i < zip_get_num_entries(zip, 0); i++) {
        zip_stat_t facts;
        REQUIRE(zip_stat_index(zip, i, 0, &facts) == 0);
        if (is_table_of_weights(facts.name))
            continue;
        zip_file_t *member = zip_fopen_index(zip, i, 0);
        bundle_add(&bundle, facts.name, (struct span){0});
        REQUIRE(zip_fread(member, buffer_extend(&bundle, facts.size), facts.size) == (zip_int64_t)facts.size);
        zip_fclose(member);
    }
    zip_discard(zip);
    take(buffer_span(&bundle));
    take(buffer_span(&file));
    free(bundle.bytes);
    free(file.bytes);
}

static void take_lesson(struct lesson *lesson, seed_taker *take)
{
    REQUIRE(object_file_write(CASE, lesson, &fuzz_error) == 0);
    lesson_clear(lesson);
    take_archive(take);
}

static void make_objects(seed_taker *take)
{
    struct lesson shown = {.label = "case"}, modelled = {.label = "case", .symmetry = {true, {2, 2, 2}}};
    struct frame *frame = fuzz_sample_frame(SHOWN, 0);
    struct showing *showing = showing_create(NULL, cpu_best_level());
    REQUIRE(showing_offer(showing, frame, &shown, &fuzz_error) == 0);
    showing_destroy(showing);
    frame_release(&frame);
    take_lesson(&shown, take);
    shape_add_box(&modelled.mesh, POSE_IDENTITY, vec3(0.06F, 0.13F, 0.19F), 0xf6c51e);
    take_lesson(&modelled, take);
}

static bool run_model(struct span input)
{
    struct lesson lesson;
    write_archive(input);
    if (!fuzz_accepts(object_file_read(CASE, &lesson, &fuzz_error)))
        return false;
    lesson_clear(&lesson);
    return true;
}

const struct fuzz_target fuzz_model = {"model", make_objects, run_model, 600, NULL};

static void check_findings(const struct findings *findings)
{
    for (int i = 0; i < findings->count; i++) {
        const struct kinectd_detection *found = &findings->detections[i];
        REQUIRE(found->score >= 0 && found->score <= 1);
        REQUIRE(isfinite(vec3_length(vec3_from_array(found->box3d.center))));
    }
}

/* Goes on to build the templates of what was read, and to search with them. */
static bool run_lesson(struct span input)
{
    static struct findings findings;
    struct object_model *model;
    write_archive(input);
    if (!fuzz_accepts(object_file_load(CASE, NULL, cpu_best_level(), NULL, &model, &fuzz_error)))
        return false;
    struct frame *frame = fuzz_sample_frame(SHOWN, 0);
    memcpy(frame->filled_mm, frame->depth_mm, camera_pixels(&frame->camera) * sizeof *frame->depth_mm);
    struct object_set *set = object_set_create((const struct object_model *[]){model}, 1);
    struct object_detector *detector = object_detector_create(cpu_best_level(), NULL);
    findings.stage_count = 0;
    object_detect(detector, set, frame,
                  &(struct object_options){.range = {0.4F, 3}, .modalities = MODALITY_ALL}, NULL, 0,
                  &findings);
    check_findings(&findings);
    object_detector_destroy(detector);
    object_set_destroy(set);
    object_model_destroy(model);
    frame_release(&frame);
    return true;
}

const struct fuzz_target fuzz_lesson = {"lesson", make_objects, run_lesson, 24, NULL};

static void make_furniture(seed_taker *take)
{
    struct furniture_model *model = furniture_model_create();
    model->class_count = 1;
    model->classes[0] = (struct furniture_class){.label = "case", .exemplar_count = 1};
    model->classes[0].exemplars[0] =
        (struct exemplar){.shape = {.width = 5,
                                    .length = 5,
                                    .height = 9,
                                    .stride = 1,
                                    .block_count = 1,
                                    .scale = 1,
                                    .bias = 1,
                                    .box = {.depth_m = 0.5F, .width_m = 0.5F, .top = 1}},
                          .blocks = NEW(struct block, 1),
                          .weights = memory_allocate_aligned(PRODUCT_BLOCK_BYTES)};
    REQUIRE(furniture_file_write(CASE, "case", model, &(struct furniture_origin){0}, &fuzz_error) == 0);
    furniture_model_destroy(model);
    take_archive(take);
}

/* A bundle's own members replace these zeros. */
static void write_with_weights(struct span input)
{
    struct byte_buffer whole = {0};
    const size_t network_bytes = network_offset(NETWORK_LAYERS) * sizeof(uint16_t);
    if (bundle_take(&(struct span){input.bytes, input.size}, (char[BUNDLE_NAME_BYTES]){""},
                    &(struct span){0})) {
        bundle_add(&whole, "basis", (struct span){0});
        memset(buffer_extend(&whole, sizeof(struct basis)), 0, sizeof(struct basis));
        bundle_add(&whole, "network", (struct span){0});
        memset(buffer_extend(&whole, network_bytes), 0, network_bytes);
    }
    buffer_put(&whole, input.bytes, input.size);
    write_archive(buffer_span(&whole));
    free(whole.bytes);
}

static bool run_furniture(struct span input)
{
    static struct findings findings;
    struct furniture_model *model;
    write_with_weights(input);
    if (!fuzz_accepts(furniture_file_read(CASE, &model, &fuzz_error)))
        return false;
    struct frame *frame = fuzz_sample_frame("80x60", 0);
    struct ground ground = ground_find(frame, cpu_best_level());
    struct furniture_detector *detector = furniture_detector_create(cpu_best_level());
    furniture_detect(detector, frame, &ground, &(struct furniture_choice){model, 0}, 1,
                     &(struct search_options){0.4F, 2.5F}, NULL, &findings);
    check_findings(&findings);
    furniture_detector_destroy(detector);
    furniture_model_destroy(model);
    frame_release(&frame);
    return true;
}

const struct fuzz_target fuzz_furniture = {"furniture", make_furniture, run_furniture, 60, NULL};
