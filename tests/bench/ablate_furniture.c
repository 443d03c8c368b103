/* ablate_furniture MODEL SCENE: runs the furniture detector with each stage left out in turn, for
 * bench_furniture.py. For each frame and variant it prints the variant's name, a tab and a message.
 *
 * The linker's --wrap sends the detector's calls to the functions here, so the product has no switches. */
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "formats/folders/scene_folder.h"
#include "formats/models/furniture_file.h"
#include "protocol/message_codec.h"
#include "vision/furniture/boxes/refinement.h"
#include "vision/furniture/cascade.h"

enum variant {
    WHOLE,
    ONE_PASS,
    NO_REFINEMENT,
    NO_EXEMPLARS,
    NO_OCCLUSION,
    EXEMPLARS_ALONE,
    FUSED,
    VARIANT_COUNT
};

static const char *const NAMES[VARIANT_COUNT] = {
    "whole",
    "one network, no mirror image",
    "no box refinement",
    "no exemplars",
    "no occlusion reasoning",
    "scored by the exemplars alone",
    "with earlier views",
};

static enum variant variant;
static struct error error;

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names
__typeof__(voting_run) __real_voting_run, __wrap_voting_run;
__typeof__(refine_box) __real_refine_box, __wrap_refine_box;
__typeof__(exemplars_verify) __real_exemplars_verify, __wrap_exemplars_verify;
__typeof__(volume_fill) __real_volume_fill, __wrap_volume_fill;

void __wrap_voting_run(struct voting *voting, const struct network *first, const struct network *second,
                       const struct cells *cells)
{
    if (variant != ONE_PASS) {
        __real_voting_run(voting, first, second, cells);
        return;
    }
    kernel_map_build(voting->kernel_map, cells->places, cells->count);
    const float *outputs =
        inference_run(voting->inference, second, voting->kernel_map, cells->descriptors[0]);
    for (int cell = 0; cell < cells->count; cell++)
        vote_decode(outputs + cell * NETWORK_OUTPUTS, cells->means[cell], &voting->votes[cell]);
}

struct upright_box __wrap_refine_box(const struct cells *cells, const struct vote *votes, int class_id,
                                     const struct upright_box *voted)
{
    return variant == NO_REFINEMENT ? *voted : __real_refine_box(cells, votes, class_id, voted);
}

struct verification __wrap_exemplars_verify(struct volume *volume, const struct exemplar *exemplars,
                                            int count, const struct upright_box *box)
{
    return __real_exemplars_verify(volume, exemplars, variant == NO_EXEMPLARS ? 0 : count, box);
}

void __wrap_volume_fill(struct volume *volume, struct cell_region region, const struct upright_box *own)
{
    __real_volume_fill(volume, region, variant == NO_OCCLUSION ? NULL : own);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

static void require(int status)
{
    if (status < 0) {
        fprintf(stderr, "%s\n", error.text);
        exit(EXIT_FAILURE);
    }
}

static void print_findings(int64_t frame_number, const struct findings *findings)
{
    static struct kinectd_message message;
    message = (struct kinectd_message){
        .capture.frame = frame_number, .detector = KINECTD_FURNITURE, .count = findings->count};
    memcpy(message.detections, findings->detections, findings->count * sizeof *findings->detections);
    for (int i = 0; i < findings->stage_count; i++)
        message.total_ms += findings->stages[i].ms;
    char *line = message_encode(&message);
    printf("%s\t%s\n", NAMES[variant], line);
    free(line);
}

static void run_variants(struct furniture_detector *detector, const struct furniture_model *model,
                         const struct frame *frame)
{
    static struct findings findings;
    struct furniture_model *unaided = memory_copy(model, 1, sizeof *model);
    memset(unaided->score_weights, 0, sizeof unaided->score_weights);
    unaided->score_weights[SCORE_EXEMPLAR] = 1;
    struct ground ground = ground_find(frame, cpu_best_level());
    for (variant = 0; variant < (frame->has_pose ? VARIANT_COUNT : FUSED); variant++) {
        struct furniture_choice choices[FURNITURE_MOST_CLASSES];
        for (int index = 0; index < model->class_count; index++)
            choices[index] = (struct furniture_choice){variant == EXEMPLARS_ALONE ? unaided : model, index};
        furniture_detect(detector, frame, &ground, choices, model->class_count,
                         &(struct search_options){0.4F, 8}, variant == FUSED ? &frame->camera_to_world : NULL,
                         &findings);
        print_findings(frame->number, &findings);
    }
    free(unaided);
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fputs("usage: ablate_furniture MODEL SCENE\n", stderr);
        return EXIT_FAILURE;
    }
    struct furniture_model *model;
    struct scene_folder *scene;
    require(furniture_file_read(argv[1], &model, &error));
    require(scene_folder_open(argv[2], NULL, &scene, &error));
    struct furniture_detector *detector = furniture_detector_create(cpu_best_level());
    struct frame_pool *pool = frame_pool_create();
    for (int index = 0; index < scene_folder_count(scene); index++) {
        struct frame *frame;
        require(scene_folder_read_depth(scene, index, pool, &frame, &error));
        run_variants(detector, model, frame);
        frame_release(&frame);
    }
    frame_pool_destroy(pool);
    furniture_detector_destroy(detector);
    scene_folder_close(scene);
    furniture_model_destroy(model);
    return 0;
}
