/* print_detections objects|furniture <FLAT: teaches and detects on simulated stills and video with this
 * machine's best kernels, and prints every candidate with all its bits. It needs only libc. */
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "sources/simulator.h"
#include "sources/simulator/props.h"
#include "vision/detector.h"
#include "vision/furniture/model.h"
#include "vision/sensor/inpaint.h"
#include "vision/teach/showing.h"
#include "vision/teach/teach.h"

enum { SHOWN_VIEWS = 3, VIDEO_FRAMES = 5 };

static struct error error;
static struct kinectd_message messages[KINECTD_DETECTOR_COUNT];

static void must(bool succeeded)
{
    if (succeeded)
        return;
    fprintf(stderr, "%s\n", error.text);
    exit(EXIT_FAILURE);
}

static struct source *open_simulator(const char *variant, double time_s)
{
    struct source *source;
    must(simulator_open(variant, &(struct source_options){.start_s = time_s}, &source, &error) == 0);
    return source;
}

static struct frame *next_frame(struct source *source)
{
    struct frame *frame;
    must(source->functions->next(source, &frame, &error) == 0);
    return frame;
}

static void print_numbers(const double *numbers, int count)
{
    for (int i = 0; i < count; i++)
        printf(" %.9g", numbers[i]);
}

static void print_message(const struct kinectd_message *message)
{
    static const char *const names[KINECTD_DETECTOR_COUNT] = {[KINECTD_OBJECTS] = "objects",
                                                              [KINECTD_FURNITURE] = "furniture",
                                                              [KINECTD_UNKNOWN] = "unknown",
                                                              [KINECTD_WORLD] = "world"};
    for (const struct kinectd_detection *found = message->detections;
         found < message->detections + message->count; found++) {
        printf("%s %s %.9g %d %d %d %d %d", names[message->detector], found->label, found->score,
               (int)found->track, found->box2d.x, found->box2d.y, found->box2d.width, found->box2d.height);
        print_numbers(found->box3d.center, 3);
        print_numbers(found->box3d.size, 3);
        print_numbers(found->box3d.orientation, 4);
        print_numbers(found->smoothed.position, found->track ? 3 : 0);
        print_numbers(found->covariance, found->has_covariance ? COUNT_OF(found->covariance) : 0);
        putchar('\n');
    }
}

/* One frame is taken as a still. More are a video, with odometry from depth, tracks and the world. */
static void detect(const struct detector_models *models, unsigned detectors, const char *variant,
                   double time_s, int frame_count)
{
    struct detector_options options = detector_default_options();
    options.detectors = detectors | DETECTORS_OF_WORLD;
    options.min_score = 0;
    options.stills = frame_count == 1;
    options.odometry = ODOMETRY_DEPTH;
    struct detector *detector = detector_create(cpu_best_level(), NULL);
    struct source *source = open_simulator(variant, time_s);
    for (int i = 0; i < frame_count; i++) {
        struct frame *frame = next_frame(source);
        unsigned written = detector_run(detector, frame, models, &options, messages);
        for (int kind = 0; kind < KINECTD_DETECTOR_COUNT; kind++)
            if (written >> kind & 1)
                print_message(&messages[kind]);
        frame_release(&frame);
    }
    source->functions->close(source);
    detector_destroy(detector);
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
    struct inpainter *inpainter = inpainter_create(cpu_best_level());
    for (int i = 0; i < SHOWN_VIEWS; i++) {
        struct source *source = open_simulator("teapot", 0.5 * i);
        struct frame *frame = next_frame(source);
        inpainter_fill(inpainter, &frame->camera, &frame->sensor, frame->depth_mm, DEFAULT_INPAINT_REACH_PX,
                       frame->filled_mm);
        must(showing_offer(showing, frame, &lesson, &error) == 0);
        frame_release(&frame);
        source->functions->close(source);
    }
    inpainter_destroy(inpainter);
    showing_destroy(showing);
    return build(&lesson);
}

static void detect_objects(void)
{
    struct object_model *models[] = {
        build(&(struct lesson){.label = "carton", .mesh = prop_build(PROP_CARTON)}), teach_by_showing()};
    struct object_set *set = object_set_create((const struct object_model *const *)models, COUNT_OF(models));
    const struct detector_models taught = {.objects = set};
    detect(&taught, DETECTORS_OF_OBJECTS, "room", 0, VIDEO_FRAMES);
    detect(&taught, DETECTORS_OF_OBJECTS, "clutter", 1, 1);
    detect(&taught, DETECTORS_OF_OBJECTS, "room,333x251", 2, 1);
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
    const struct detector_models trained = {.furniture = choices, .furniture_count = model->class_count};
    detect(&trained, DETECTORS_OF_FURNITURE, "room", 0, 2);
    furniture_model_destroy(model);
}

int main(int argc, char **argv)
{
    error_write(&error, "usage: print_detections objects, or print_detections furniture <FLAT");
    must(argc == 2);
    (strcmp(argv[1], "furniture") == 0 ? detect_furniture : detect_objects)();
    return EXIT_SUCCESS;
}
