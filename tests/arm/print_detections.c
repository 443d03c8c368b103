/* print_detections objects, or print_detections furniture <FLAT: teaches and detects on simulated frames with
 * this machine's best kernels, and prints every candidate with all its bits. It needs only libc. */
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "sources/simulator.h"
#include "sources/simulator/props.h"
#include "vision/furniture/model.h"
#include "vision/objects/objects.h"
#include "vision/sensor/inpaint.h"
#include "vision/teach/showing.h"
#include "vision/teach/teach.h"

enum { REACH_PX = 16, SHOWN_VIEWS = 3 };

static struct error error;
static struct findings findings;

static void must(bool succeeded)
{
    if (succeeded)
        return;
    fprintf(stderr, "%s\n", error.text);
    exit(EXIT_FAILURE);
}

static struct frame *simulate(const char *variant, double time_s)
{
    struct source *source;
    struct frame *frame;
    must(simulator_open(variant, &(struct source_options){.start_s = time_s}, &source, &error) == 0);
    must(source->functions->next(source, &frame, &error) == 0);
    source->functions->close(source);
    struct inpainter *inpainter = inpainter_create(cpu_best_level());
    inpainter_fill(inpainter, &frame->camera, &frame->sensor, frame->depth_mm, REACH_PX, frame->filled_mm);
    inpainter_destroy(inpainter);
    return frame;
}

static void print_numbers(const double *numbers, int count)
{
    for (int i = 0; i < count; i++)
        printf(" %.9g", numbers[i]);
}

static void print_findings(const char *detector)
{
    for (const struct kinectd_detection *found = findings.detections;
         found < findings.detections + findings.count; found++) {
        printf("%s %s %.9g %d %d %d %d", detector, found->label, found->score, found->box2d.x, found->box2d.y,
               found->box2d.width, found->box2d.height);
        print_numbers(found->box3d.center, 3);
        print_numbers(found->box3d.size, 3);
        print_numbers(found->box3d.orientation, 4);
        putchar('\n');
    }
    findings.stage_count = 0;
}

static struct object_model *build(struct lesson *lesson)
{
    struct object_model *model;
    must(object_model_build(lesson, cpu_best_level(), NULL, &model, &error) == 0);
    lesson_clear(lesson);
    return model;
}

static struct object_model *teach_by_showing(void)
{
    struct lesson lesson = {.label = "teapot"};
    struct showing *showing = showing_create(NULL, cpu_best_level());
    for (int i = 0; i < SHOWN_VIEWS; i++) {
        struct frame *frame = simulate("teapot", 0.5 * i);
        must(showing_offer(showing, frame, &lesson, &error) == 0);
        frame_release(&frame);
    }
    showing_destroy(showing);
    return build(&lesson);
}

static void detect_objects(void)
{
    struct object_model *models[] = {
        build(&(struct lesson){.label = "carton", .mesh = prop_build(PROP_CARTON)}), teach_by_showing()};
    struct object_set *set = object_set_create((const struct object_model *const *)models, COUNT_OF(models));
    struct object_detector *detector = object_detector_create(cpu_best_level(), NULL);
    const char *const variants[] = {"room", "clutter", "room,333x251"};
    for (size_t i = 0; i < COUNT_OF(variants); i++) {
        struct frame *frame = simulate(variants[i], (double)i);
        object_detect(detector, set, frame,
                      &(struct object_options){.range = {0.4F, 3}, .modalities = MODALITY_ALL}, NULL, 0,
                      &findings);
        print_findings("objects");
        frame_release(&frame);
    }
    object_detector_destroy(detector);
    object_set_destroy(set);
    for (size_t i = 0; i < COUNT_OF(models); i++)
        object_model_destroy(models[i]);
}

static void *read_block(size_t bytes)
{
    void *block = memory_allocate_aligned(bytes);
    error_write(&error, "the flattened model is cut short");
    must(fread(block, bytes, 1, stdin) == 1);
    return block;
}

static struct furniture_model *read_flat_model(void)
{
    struct furniture_model *model = read_block(sizeof *model);
    for (int i = 0; i < model->network_count; i++) {
        model->networks[i] = network_create();
        free(model->networks[i]->weights);
        model->networks[i]->weights = read_block(network_offset(NETWORK_LAYERS) * sizeof(float));
        network_quantise(model->networks[i]);
    }
    for (int index = 0; index < model->class_count; index++)
        for (int i = 0; i < model->classes[index].exemplar_count; i++) {
            struct exemplar *exemplar = &model->classes[index].exemplars[i];
            exemplar->blocks = read_block(exemplar->shape.block_count * sizeof(struct block));
            exemplar->weights = read_block(exemplar->shape.block_count * PRODUCT_BLOCK_BYTES);
        }
    return model;
}

static void detect_furniture(void)
{
    struct furniture_model *model = read_flat_model();
    struct furniture_choice choices[FURNITURE_MOST_CLASSES];
    for (int index = 0; index < model->class_count; index++)
        choices[index] = (struct furniture_choice){model, index};
    struct furniture_detector *detector = furniture_detector_create(cpu_best_level());
    struct frame *frame = simulate("room", 0);
    struct ground ground = ground_find(frame, cpu_best_level());
    furniture_detect(detector, frame, &ground, choices, model->class_count, &(struct search_options){0.4F, 5},
                     NULL, &findings);
    print_findings("furniture");
    frame_release(&frame);
    furniture_detector_destroy(detector);
    furniture_model_destroy(model);
}

int main(int argc, char **argv)
{
    error_write(&error, "usage: print_detections objects, or print_detections furniture <FLAT");
    must(argc == 2);
    (strcmp(argv[1], "furniture") == 0 ? detect_furniture : detect_objects)();
    return EXIT_SUCCESS;
}
