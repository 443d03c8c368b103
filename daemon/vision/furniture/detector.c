/* From a frame to cells, and from the cascade's boxes to detections. */
#include <string.h>

#include "base/memory.h"
#include "base/ranking.h"
#include "vision/furniture/cascade.h"
#include "vision/furniture/cells/cell_map.h"

#define VISIBLE_MARGIN_M 0.06F
#define VISIBLE_PROBABILITY 0.3F

/* In thin pixels, both ends included. */
struct pixel_bounds {
    int16_t left, top, right, bottom;
};

#define NO_PIXELS ((struct pixel_bounds){INT16_MAX, INT16_MAX, -1, -1})

struct furniture_detector {
    enum cpu_level level;
    struct cascade *cascade;
    struct cells *cells;
    struct cell_map *map;
    int step;
    struct thin_depth depth;
    uint16_t depth_mm[CELLS_MOST_PIXELS];
    int seen_count; /* the cells of this frame, which come before those of the map */
    struct pixel_bounds cell_pixels[CELLS_MOST];

    int count;
    struct ranked order[KINECTD_MAX_DETECTIONS];
    struct kinectd_detection detections[KINECTD_MAX_DETECTIONS];
};

struct furniture_detector *furniture_detector_create(enum cpu_level level)
{
    struct furniture_detector *detector = NEW(struct furniture_detector, 1);
    detector->level = level;
    detector->cascade = cascade_create(level);
    detector->cells = cells_create();
    detector->map = cell_map_create();
    detector->depth.depth_mm = detector->depth_mm;
    return detector;
}

void furniture_detector_destroy(struct furniture_detector *detector)
{
    if (!detector)
        return;
    cascade_destroy(detector->cascade);
    cells_destroy(detector->cells);
    cell_map_destroy(detector->map);
    free(detector);
}

static inline void widen(struct pixel_bounds *bounds, struct pixel_bounds part)
{
    *bounds = (struct pixel_bounds){min_int(bounds->left, part.left), min_int(bounds->top, part.top),
                                    max_int(bounds->right, part.right), max_int(bounds->bottom, part.bottom)};
}

static void bound_cells(struct furniture_detector *detector)
{
    const int32_t *cell = detector->cells->pixel_cells;
    detector->seen_count = detector->cells->count;
    for (int i = 0; i < detector->seen_count; i++)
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
    for (int cell = 0; cell < detector->seen_count; cell++) {
        if (!upright_holds(&bounds, detector->cells->means[cell]))
            continue;
        widen(&all, detector->cell_pixels[cell]);
        if (detector->cascade->voting->votes[cell].probabilities[class_id] > VISIBLE_PROBABILITY)
            widen(&own, detector->cell_pixels[cell]);
    }
    struct pixel_bounds seen = own.right >= 0 ? own : all;
    int step = detector->step;
    return (struct kinectd_box2d){seen.left * step, seen.top * step, (seen.right + 1 - seen.left) * step,
                                  (seen.bottom + 1 - seen.top) * step};
}

/* Keeps the best boxes of which some part is in view. */
static void offer(struct furniture_detector *detector, struct furniture_choice choice,
                  const struct scored_box *found)
{
    const bool is_full = detector->count == KINECTD_MAX_DETECTIONS;
    const struct ranked worst = detector->order[KINECTD_MAX_DETECTIONS - 1];
    if (isnan(found->score) || (is_full && worst.cost <= -found->score))
        return;
    struct kinectd_detection detection = {.score = found->score,
                                          .box2d = visible_part(detector, &found->box, choice.index + 1)};
    if (detection.box2d.width <= 0)
        return;
    memcpy(detection.label, choice.model->classes[choice.index].label, sizeof detection.label);
    detection.box3d = box3d_at(pose_compose(detector->cells->room.to_camera, upright_pose(&found->box)),
                               upright_size_m(&found->box));
    struct ranked entry = {-found->score, is_full ? worst.item : detector->count};
    detector->detections[entry.item] = detection;
    detector->count = ranking_insert(detector->order, detector->count, KINECTD_MAX_DETECTIONS, entry);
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
                         int choice_count)
{
    for (const struct furniture_choice *choice = choices; choice < choices + choice_count; choice++) {
        struct scored_box boxes[MOST_PROPOSALS];
        int count =
            choice->model == choices->model ? cascade_find(detector->cascade, choice->index, boxes) : 0;
        for (int i = 0; i < count; i++)
            offer(detector, *choice, &boxes[i]);
    }
}

void furniture_detector_forget(struct furniture_detector *detector)
{
    cell_map_clear(detector->map);
}

void furniture_detect(struct furniture_detector *detector, const struct frame *frame,
                      const struct ground *ground, const struct furniture_choice *choices, int choice_count,
                      const struct search_options *options, const struct pose *camera_to_world,
                      struct findings *findings)
{
    int64_t mark_ns = clock_steady_ns();
    findings->count = findings->stage_count = detector->count = 0;
    if (!ground->has_up)
        return;
    struct room_frame room =
        camera_to_world ? cell_map_place_view(detector->map, ground, camera_to_world) : room_frame_on(ground);
    detector->step = thinning_step(&frame->camera, CELLS_FOCAL_PX, CELLS_MOST_PIXELS);
    thinning_apply(frame, detector->step, detector->level, &detector->depth);
    cells_describe(detector->cells, &detector->depth, &room, options);
    bound_cells(detector);
    if (camera_to_world)
        cell_map_fuse(detector->map, detector->cells);
    findings_end_stage(findings, "features", &mark_ns);

    struct stage_time match = {"match", 0}, verify = {"verify", 0};
    for (int i = 0; i < choice_count; i++) {
        if (!is_first_of_model(choices, i))
            continue;
        cascade_vote(detector->cascade, detector->cells, choices[i].model);
        match.ms += clock_lap_ms(&mark_ns);
        search_model(detector, choices + i, choice_count - i);
        verify.ms += clock_lap_ms(&mark_ns);
    }
    findings->stages[findings->stage_count++] = match;
    findings->stages[findings->stage_count++] = verify;
    for (; findings->count < detector->count; findings->count++)
        findings->detections[findings->count] = detector->detections[detector->order[findings->count].item];
}
