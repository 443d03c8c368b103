/* Things that nobody taught: the regions of the foreground that stand on a level plane, and that no instance
 * explains. A blob is one thing, unless it has several thick pieces that stand apart. */
#include <string.h>

#include "base/ranking.h"
#include "vision/models/appearance_match.h"
#include "vision/objects/detector.h"
#include "vision/objects/suppress/nms.h"

static const float EXPLAINED_SCORE = DEFAULT_MIN_SCORE, SAME_BOX = 0.5F;
static const float LEVEL = 0.9F; /* a cosine */
static const float OVERHEAD_NORMAL_Y =
    0.3F; /* without up, a plane that faces down the picture holds nothing */
static const float MOST_LENGTH_M = 1, LEAST_LENGTH_M = 0.035F;
static const float APART_WIDTHS = 0.55F; /* how far apart two pieces stand, in the sum of their widths */
static const float LEAST_PIECE_WIDTH_M = 0.03F, TAIL_LENGTHS = 1.6F;
enum { MOST_PIECES = 8, BOX_POINTS = 96, LEAST_PIECE_CELLS = 30, EDGE_CELLS = 5 };

/* The odds that a region is a thing, fitted by eye to the teaching scenes: a stain or a seam is faint and
 * small, and what the edge of the picture cuts is often the room beyond the table. */
static const float BASE_ODDS = -2.0F, ODDS_OF_RELIEF = 3.5F, ODDS_OF_CONTRAST = 2.2F, ODDS_OF_HOLES = 1.6F,
                   ODDS_OF_SIZE = 1.1F, ODDS_OF_EDGE = -6.5F;
static const float CLEAR_CONTRAST = 45, USUAL_CELLS = 30;

struct thing {
    struct cell_list cells;
    const struct plane *plane;
    struct appearance appearance;
};

struct survey {
    const struct object_detector *detector;
    struct vec3 up;
    int count;
    struct ranked order[KINECTD_MAX_DETECTIONS];
    struct kinectd_detection *detections; /* in the order in which they were met */
};

static bool describe(const struct survey *survey, const struct segments *layer, int id, struct thing *thing)
{
    const struct scene *scene = &survey->detector->scene;
    thing->cells = (struct cell_list){layer->cells + layer->list[id].first, layer->list[id].count, true, 1};
    thing->plane = plane_under_cells(scene, thing->cells);
    bool has_up = vec3_length(survey->up) > 0;
    return thing->plane &&
           (has_up ? vec3_dot(thing->plane->normal, survey->up) > LEVEL
                   : thing->plane->normal.y < OVERHEAD_NORMAL_Y) &&
           appearance_describe(scene, thing->cells, thing->plane, DESCRIBE_FULLY, &thing->appearance);
}

/* The share of its outline that lies against the end of the plane. */
static float edge_share(const struct scene *scene, struct cell_list cells)
{
    const struct camera *grid = &scene->surface.grid;
    const int steps[] = {-1, 1, -grid->width, grid->width};
    int outline = 0, at_edge = 0;
    for (int i = 0; i < cells.count; i++) {
        for (int k = 0, cell = cells.cells[i]; k < 4 && scene->foreground.cues[cell]; k++) {
            if (scene->foreground.cues[cell + steps[k]])
                continue;
            int beyond = clamp_int(cell + EDGE_CELLS * steps[k], 0, (int)camera_pixels(grid) - 1);
            outline++;
            at_edge +=
                scene->planes.ids[beyond] == NO_PLANE || scene->planes.ids[cell + 2 * steps[k]] == NO_PLANE;
        }
    }
    return (float)at_edge / (float)max_int(outline, 1);
}

static float odds_of(const struct scene *scene, const struct thing *thing)
{
    const struct appearance *seen = &thing->appearance;
    const struct colour_summary *colours = &seen->colours[AS_SEEN];
    float contrast = vec3_length(vec3_sub(colours->mean, seen->plane_colour)) + vec3_length(colours->spread);
    float odds = BASE_ODDS + ODDS_OF_RELIEF * min_float(2 * seen->raised_share, 1) +
                 ODDS_OF_HOLES * seen->hole_share +
                 ODDS_OF_CONTRAST * min_float(contrast / CLEAR_CONTRAST, 1.5F) +
                 ODDS_OF_SIZE * min_float(logf(seen->cell_count / USUAL_CELLS), 1);
    return odds + ODDS_OF_EDGE * edge_share(scene, thing->cells) * (2 - min_float(2 * seen->raised_share, 1));
}

/* Upright, and down to the plane. */
static struct box box_of(const struct scene *scene, const struct thing *thing)
{
    struct vec3 points[2 * BOX_POINTS];
    int count = 0;
    for (int i = 0; i < thing->cells.count; i += thing->cells.count / BOX_POINTS + 1) {
        int cell = thing->cells.cells[i];
        if (scene->surface.holes[cell] || !(scene->foreground.cues[cell] & CUE_RAISED))
            continue;
        struct vec3 point = points[count++] = surface_point(&scene->surface, cell);
        points[count++] =
            vec3_sub(point, vec3_scale(thing->plane->normal, plane_height_m(thing->plane, point)));
    }
    return has_relief(&thing->appearance) && count > 0 ? box_fit(points, count, thing->plane->normal)
                                                       : outline_box(&thing->appearance);
}

/* By its cells, or by its place, as the inside of a mug may not be among those that the mug claims. */
static bool is_explained(const struct object_detector *detector, const struct thing *thing)
{
    const uint8_t *cues = detector->scene.foreground.cues;
    int explained = 0, all = 0;
    for (int i = 0; i < thing->cells.count; i++) {
        all += cues[thing->cells.cells[i]] != 0;
        explained += cues[thing->cells.cells[i]] && detector->explained[thing->cells.cells[i]];
    }
    for (const struct instance *instance = detector->instances.list;
         instance < detector->instances.list + detector->instances.count; instance++) {
        const struct verified *found = instance->verified;
        if (instance->score >= EXPLAINED_SCORE &&
            (box2d_overlap(found->box2d, thing->appearance.box2d) > SAME_BOX ||
             (box_holds(&found->support.box, &found->support.to_box, thing->appearance.centre, 0) &&
              4 * explained > all)))
            return true;
    }
    return 2 * explained > all;
}

static void report(struct survey *survey, const struct thing *thing)
{
    const struct object_detector *detector = survey->detector;
    float length_m = appearance_extent_m(&thing->appearance, EXTENT_FRONT_LENGTH);
    if (is_explained(detector, thing) || length_m < LEAST_LENGTH_M || length_m > MOST_LENGTH_M)
        return;
    float score = logistic(odds_of(&detector->scene, thing));
    bool is_full = survey->count == KINECTD_MAX_DETECTIONS;
    if (is_full && -score >= survey->order[survey->count - 1].cost)
        return;
    int place = is_full ? survey->order[survey->count - 1].item : survey->count;
    survey->count =
        ranking_insert(survey->order, survey->count, KINECTD_MAX_DETECTIONS, (struct ranked){-score, place});
    struct box box = box_of(&detector->scene, thing);
    survey->detections[place] = (struct kinectd_detection){
        .label = "unknown",
        .score = score,
        .box2d = thing->appearance.box2d,
        .box3d = box3d_at(box.pose, vec3(box.size_m[0], box.size_m[1], box.size_m[2])),
        .position_from_plane = !has_relief(&thing->appearance)};
    detection_set_support(&survey->detections[place], thing->plane);
}

static bool stand_apart(const struct appearance *a, const struct appearance *b)
{
    struct vec3 gap = vec3_sub(a->centre, b->centre);
    gap = vec3_sub(gap, vec3_scale(a->up, vec3_dot(gap, a->up)));
    return vec3_length(gap) > APART_WIDTHS * (appearance_extent_m(a, EXTENT_FRONT_WIDTH) +
                                              appearance_extent_m(b, EXTENT_FRONT_WIDTH));
}

static void survey_blob(struct survey *survey, int blob)
{
    const struct foreground *foreground = &survey->detector->scene.foreground;
    const struct segments *pieces = &foreground->pieces;
    struct thing things[MOST_PIECES];
    int count = 0;
    bool are_apart = false;
    for (int id = 1; id < pieces->count && count < MOST_PIECES; id++) {
        const struct segment *piece = &pieces->list[id];
        if (foreground->blobs.ids[pieces->cells[piece->first]] != blob || piece->count < LEAST_PIECE_CELLS ||
            piece->count == foreground->blobs.list[blob].count ||
            !describe(survey, pieces, id, &things[count]) ||
            appearance_extent_m(&things[count].appearance, EXTENT_FRONT_WIDTH) < LEAST_PIECE_WIDTH_M ||
            things[count].appearance.raised_share + things[count].appearance.hole_share < 0.5F)
            continue;
        for (int i = 0; i < count; i++)
            are_apart |= stand_apart(&things[i].appearance, &things[count].appearance);
        count++;
    }
    struct thing whole;
    if (!describe(survey, &foreground->blobs, blob, &whole))
        return;
    /* A cable, or a pen that touches it, would stretch its box. */
    bool has_tail =
        count == 1 && appearance_extent_m(&whole.appearance, EXTENT_FRONT_LENGTH) >
                          TAIL_LENGTHS * appearance_extent_m(&things[0].appearance, EXTENT_FRONT_LENGTH);
    if (!are_apart && !has_tail) {
        count = 1;
        things[0] = whole;
    }
    for (int i = 0; i < count; i++)
        report(survey, &things[i]);
}

void object_find_unknown(struct object_detector *detector, struct vec3 up, struct findings *findings)
{
    struct kinectd_detection met[KINECTD_MAX_DETECTIONS];
    struct survey survey = {.detector = detector, .up = up, .detections = met};
    int64_t mark_ns = clock_steady_ns();
    mark_explained(&detector->scene, &detector->instances, EXPLAINED_SCORE, detector->explained);
    for (int blob = 1; blob < detector->scene.foreground.blobs.count; blob++)
        survey_blob(&survey, blob);
    findings->count = survey.count;
    memset(findings->priors, 0, survey.count * sizeof *findings->priors);
    for (int i = 0; i < survey.count; i++)
        findings->detections[i] = met[survey.order[i].item];
    findings_end_stage(findings, "unknown", &mark_ns);
}
