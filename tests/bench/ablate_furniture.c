/* Runs the furniture detector with parts left out, for bench_furniture.py. Prints, for each variant, a
 * message for each frame and then a line with its name and the count of windows that it scored. */
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "formats/folders/scene_folder.h"
#include "formats/models/furniture_file.h"
#include "lab/train/run.h"
#include "protocol/message_codec.h"
#include "vision/furniture/cascade.h"

enum { FIRST_STAGE_ALONE = SEARCH_WHOLE & ~SEARCH_SECOND_STAGE, AS_SHIPPED = 0, RETRAINING_VIEWS = 12000 };

static const struct variant {
    const char *name;
    unsigned parts, features;
} VARIANTS[] = {
    {"whole", SEARCH_WHOLE, AS_SHIPPED},
    {"no first stage", SEARCH_WHOLE & ~SEARCH_FIRST_STAGE, AS_SHIPPED},
    {"no occlusion reasoning", SEARCH_WHOLE & ~SEARCH_OCCLUSION, AS_SHIPPED},
    {"no second stage", FIRST_STAGE_ALONE, AS_SHIPPED},
    {"no second stage, no occlusion reasoning", FIRST_STAGE_ALONE & ~SEARCH_OCCLUSION, AS_SHIPPED},
    {"no second stage, jumping only", FIRST_STAGE_ALONE & ~SEARCH_LOCAL, AS_SHIPPED},
    {"no second stage, local search only", FIRST_STAGE_ALONE & ~SEARCH_JUMPING, AS_SHIPPED},
    {"no second stage, exhaustive", FIRST_STAGE_ALONE & ~SEARCH_JUMPING & ~SEARCH_LOCAL, AS_SHIPPED},
    {"first stage retrained: point density", FIRST_STAGE_ALONE, 1 << FEATURE_DENSITY},
    {"first stage retrained: 3D shape", FIRST_STAGE_ALONE, 1 << FEATURE_SHAPE},
    {"first stage retrained: normals", FIRST_STAGE_ALONE, 1 << FEATURE_NORMALS},
    {"first stage retrained: TSDF", FIRST_STAGE_ALONE, 1 << FEATURE_TSDF},
    {"first stage retrained: all four", FIRST_STAGE_ALONE, ALL_FEATURES},
};

static struct error error;

static void require(int status)
{
    if (status < 0) {
        fprintf(stderr, "%s\n", error.text);
        exit(EXIT_FAILURE);
    }
}

static void print_findings(int64_t frame_number, const struct findings *findings)
{
    struct kinectd_message message = {
        .capture.frame = frame_number, .detector = KINECTD_FURNITURE, .count = findings->count};
    memcpy(message.detections, findings->detections, findings->count * sizeof *findings->detections);
    for (const struct stage_time *stage = findings->stages; stage < findings->stages + findings->stage_count;
         stage++) {
        snprintf(message.stages[message.stage_count].name, KINECTD_STAGE_NAME_BYTES, "%s", stage->name);
        message.stages[message.stage_count++].ms = stage->ms;
        message.total_ms += stage->ms;
    }
    char *line = message_encode(&message);
    puts(line);
    free(line);
}

static void run_variant(const struct variant *variant, const struct furniture_model *model,
                        const struct scene_folder *scene)
{
    const struct search_options range = {0.4F, 8};
    struct furniture_detector *detector = furniture_detector_create(cpu_best_level());
    struct window_search *window_search = furniture_detector_cascade(detector)->window_search;
    struct frame_pool *pool = frame_pool_create();
    struct furniture_choice choices[FURNITURE_MOST_CLASSES];
    for (int index = 0; index < model->class_count; index++)
        choices[index] = (struct furniture_choice){model, index};
    window_search->parts = variant->parts;
    for (int index = 0; index < scene_folder_count(scene); index++) {
        struct frame *frame;
        struct findings findings;
        require(scene_folder_read_depth(scene, index, pool, &frame, &error));
        struct ground ground = ground_find(frame);
        furniture_detect(detector, frame, &ground, choices, model->class_count, &range, NULL, &findings);
        print_findings(frame->number, &findings);
        frame_release(&frame);
    }
    printf("{\"variant\": \"%s\", \"windows\": %lld}\n", variant->name,
           (long long)window_search->scored_count);
    frame_pool_destroy(pool);
    furniture_detector_destroy(detector);
}

int main(int argc, char **argv)
{
    if (argc != 3 && argc != 5) {
        fputs("usage: ablate_furniture MODEL SCENE [MESHES TRAINING_ROOMS]\n", stderr);
        return EXIT_FAILURE;
    }
    struct furniture_model *model;
    struct scene_folder *scene;
    struct catalogue *catalogue = NULL;
    struct training_run run = {.seed = 1, .views = RETRAINING_VIEWS, .level = cpu_best_level()};
    require(furniture_file_read(argv[1], &model, &error));
    require(scene_folder_open(argv[2], NULL, &scene, &error));
    if (argc == 5) {
        require(catalogue_read(&(struct catalogue_options){"furniture", argv[3], "m", NULL, "desk"},
                               &catalogue, &error));
        require(background_read(argv[4], &(struct source_options){0}, catalogue, &run.background, &error));
        run.catalogue = catalogue;
        make_pseudo_labels(&run, model->network);
    }
    for (const struct variant *variant = VARIANTS; variant < VARIANTS + COUNT_OF(VARIANTS); variant++) {
        if (variant->features != AS_SHIPPED) {
            if (!catalogue)
                break;
            train_basis(&run, variant->features, &model->basis);
            train_exemplars(&run, model);
        }
        run_variant(variant, model, scene);
    }
    background_destroy(run.background);
    catalogue_destroy(catalogue);
    scene_folder_close(scene);
    furniture_model_destroy(model);
    return 0;
}
