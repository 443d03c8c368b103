/* From a frame to cells, and from the cascade's boxes to detections. */
#include <string.h>

#include "base/memory.h"
#include "vision/furniture/cascade.h"

#define VISIBLE_MARGIN_M 0.06F
#define VISIBLE_PROBABILITY 0.3F

/* In thin pixels, both ends included. */
struct pixel_bounds {
    int16_t left, top, right, bottom;
};

#define NO_PIXELS ((struct pixel_bounds){INT16_MAX, INT16_MAX, -1, -1})

struct furniture_detector {
    struct cascade *cascade;
    struct cells *cells;
    int step;
    struct thin_depth depth;
    uint16_t depth_mm[CELLS_MOST_PIXELS];
    struct pixel_bounds cell_pixels[CELLS_MOST];
};

struct furniture_detector *furniture_detector_create(enum cpu_level level)
{
    struct furniture_detector *detector = NEW(struct furniture_detector, 1);
    detector->cascade = cascade_create(level);
    detector->cells = cells_create();
    detector->depth.depth_mm = detector->depth_mm;
    return detector;
}

void furniture_detector_destroy(struct furniture_detector *detector)
{
    if (!detector)
        return;
    cascade_destroy(detector->cascade);
    cells_destroy(detector->cells);
    free(detector);
}

struct cascade *furniture_detector_cascade(struct furniture_detector *detector)
{
    return detector->cascade;
}

static inline void widen(struct pixel_bounds *bounds, struct pixel_bounds part)
{
    *bounds = (struct pixel_bounds){min_int(bounds->left, part.left), min_int(bounds->top, part.top),
                                    max_int(bounds->right, part.right), max_int(bounds->bottom, part.bottom)};
}

static void bound_cells(struct furniture_detector *detector)
{
    const int32_t *cell = detector->cells->pixel_cells;
    for (int i = 0; i < detector->cells->count; i++)
        detector->cell_pixels[i] = NO_PIXELS;
    for (int y = 0; y < detector->depth.camera.height; y++)
        for (int x = 0; x < detector->depth.camera.width; x++, cell++)
            if (*cell != NO_GRID_CELL)
                widen(&detector->cell_pixels[*cell], (struct pixel_bounds){x, y, x, y});
}

/* Round the cells in the box that seem to be of its class or, failing those, round all of them. */
static struct kinectd_box2d visible_part(const struct furniture_detector *detector,
                                         const struct upright_box *box, int class_id)
{
    struct upright_bounds bounds = upright_bounds(box, VISIBLE_MARGIN_M);
    struct pixel_bounds own = NO_PIXELS, all = NO_PIXELS;
    for (int cell = 0; cell < detector->cells->count; cell++) {
        if (!upright_holds(&bounds, detector->cells->means[cell]))
            continue;
        widen(&all, detector->cell_pixels[cell]);
        if (detector->cascade->vote_network->votes[cell].probabilities[class_id] > VISIBLE_PROBABILITY)
            widen(&own, detector->cell_pixels[cell]);
    }
    struct pixel_bounds seen = own.right >= 0 ? own : all;
    int step = detector->step;
    return (struct kinectd_box2d){seen.left * step, seen.top * step, (seen.right + 1 - seen.left) * step,
                                  (seen.bottom + 1 - seen.top) * step};
}

/* Keeps the findings best first, and drops the worst when they are full. */
static void report(const struct furniture_detector *detector, struct furniture_choice choice,
                   const struct scored_box *scored_box, struct findings *findings)
{
    int place = findings->count;
    while (place > 0 && findings->detections[place - 1].score < scored_box->score)
        place--;
    struct kinectd_detection detection = {
        .score = scored_box->score, .box2d = visible_part(detector, &scored_box->box, choice.index + 1)};
    if (place == KINECTD_MAX_DETECTIONS || detection.box2d.width <= 0 || isnan(detection.score))
        return;
    memcpy(detection.label, choice.model->classes[choice.index].label, sizeof detection.label);
    detection.box3d = box3d_at(pose_compose(detector->cells->room.to_camera, upright_pose(&scored_box->box)),
                               upright_size_m(&scored_box->box));
    findings->count = min_int(findings->count + 1, KINECTD_MAX_DETECTIONS);
    memmove(&findings->detections[place + 1], &findings->detections[place],
            (findings->count - 1 - place) * sizeof detection);
    findings->detections[place] = detection;
}

static bool is_first_of_model(const struct furniture_choice *choices, int index)
{
    for (int before = 0; before < index; before++)
        if (choices[before].model == choices[index].model)
            return false;
    return true;
}

/* For the choices that have the first one's model. */
static void search_model(struct furniture_detector *detector, const struct furniture_choice *choices,
                         int choice_count, struct findings *findings)
{
    for (const struct furniture_choice *choice = choices; choice < choices + choice_count; choice++) {
        struct scored_box scored[CASCADE_MOST_BOXES];
        int count = choice->model == choices->model ? cascade_find(detector->cascade, *choice, scored) : 0;
        for (int i = 0; i < count; i++)
            report(detector, *choice, &scored[i], findings);
    }
}

void furniture_detector_forget(struct furniture_detector *detector)
{
    (void)detector;
}

void furniture_detect(struct furniture_detector *detector, const struct frame *frame,
                      const struct ground *ground, const struct furniture_choice *choices, int choice_count,
                      const struct search_options *options, const struct pose *camera_to_world,
                      struct findings *findings)
{
    (void)camera_to_world;
    int64_t mark_ns = clock_steady_ns();
    findings->count = findings->stage_count = 0;
    if (!ground->has_up)
        return;
    struct room_frame room = room_frame_on(ground);
    detector->step = thinning_step(&frame->camera, CELLS_FOCAL_PX, CELLS_MOST_PIXELS);
    thinning_apply(frame, detector->step, &detector->depth);
    cells_describe(detector->cells, &detector->depth, &room, options);
    bound_cells(detector);
    findings_end_stage(findings, "features", &mark_ns);

    cascade_start(detector->cascade, detector->cells);
    for (int i = 0; i < choice_count; i++)
        if (is_first_of_model(choices, i))
            search_model(detector, choices + i, choice_count - i, findings);
    findings->stages[findings->stage_count++] =
        (struct stage_time){"match", detector->cascade->stage_ms[STAGE_WINDOWS]};
    findings->stages[findings->stage_count++] =
        (struct stage_time){"verify", detector->cascade->stage_ms[STAGE_VOTES]};
}
