/* Chooses the object among the pieces: the one straight ahead, the one in the box, or the one seen before. */
#include <errno.h>

#include "vision/models/lesson.h"
#include "vision/teach/showing/state.h"

#define LEAST_SHARE_OF_BOX 0.03F /* a pen that lies from corner to corner has little more */
#define MOST_CUT_SHARE                                                                                       \
    0.25F /* of its perimeter: a flat piece that the box cuts more is a mat or a pattern                     \
           */
#define AHEAD_RAD 0.45F
#define CLEAR_LEAD_RAD 0.15F /* how much nearer the middle one object must be than its rivals */
#define RIVAL_SHARE_AHEAD 0.15F
#define RIVAL_SHARE_IN_BOX 0.5F

/* How far an object may move between two sightings and be known by its place. */
#define STEP_IN_SPREADS 1.5F
#define SIZE_CHANGE_IN_STEP 1.35F
#define SIZE_CHANGE_IN_CROWD 1.15F /* where a box was needed, there are neighbours to run into */
#define SIZE_CHANGE_IN_LEAP 1.2F
#define LONGEST_LEAP_M 0.3F
#define SIZE_CHANGE_IN_ALL 1.8F
#define LEAST_SHARED_COLOUR 0.7F

/* The pieces to choose from. */
struct field {
    const struct showing *showing;
    const struct pieces *pieces;
    bool takes_flat;
};

static bool is_flat(const struct piece *piece)
{
    return 2 * piece->flat_pixels > piece->pixels && !piece_is_solid(piece);
}

static bool is_candidate(const struct field *field, int id)
{
    const struct piece *piece = &field->pieces->list[id];
    const struct camera *camera = &field->showing->frame->camera;
    return piece->stands && piece->pixels >= PIECE_SPECK_RAD2 * camera->fx * camera->fy &&
           piece->length_m <= LESSON_MOST_SIZE_M && (field->takes_flat || !is_flat(piece)) &&
           (piece_is_solid(piece) ||
            piece->cut_pixels < MOST_CUT_SHARE * 2 * (piece->box.width + piece->box.height));
}

static float off_axis_rad(const struct piece *piece)
{
    return arc_tangent(hypotf(piece->centre.x, piece->centre.y), piece->centre.z);
}

/* A flat piece may be a mat, a shadow or a stain, so it must be clearly nearer the middle than all that
 * rises. */
static float flat_reach_rad(const struct field *field)
{
    float reach_rad = AHEAD_RAD / 2;
    for (int id = 1; id < field->pieces->count; id++)
        if (is_candidate(field, id) && !is_flat(&field->pieces->list[id]))
            reach_rad = min_float(reach_rad, off_axis_rad(&field->pieces->list[id]) - CLEAR_LEAD_RAD);
    return reach_rad;
}

static int choose_ahead(const struct field *field, struct error *error)
{
    const struct pieces *pieces = field->pieces;
    int most_pixels = 0, best = NO_PIECE;
    float best_rad = INFINITY, second_rad = INFINITY, flat_rad = flat_reach_rad(field);
    for (int id = 1; id < pieces->count; id++)
        if (is_candidate(field, id) &&
            off_axis_rad(&pieces->list[id]) < (is_flat(&pieces->list[id]) ? flat_rad : AHEAD_RAD))
            most_pixels = max_int(most_pixels, pieces->list[id].pixels);
    for (int id = 1; id < pieces->count && most_pixels > 0; id++) {
        const struct piece *piece = &pieces->list[id];
        float angle_rad = off_axis_rad(piece);
        if (!is_candidate(field, id) || piece->pixels < RIVAL_SHARE_AHEAD * most_pixels ||
            (is_flat(piece) && angle_rad >= flat_rad))
            continue;
        second_rad = min_float(second_rad, max_float(best_rad, angle_rad));
        best = angle_rad < best_rad ? id : best;
        best_rad = min_float(best_rad, angle_rad);
    }
    if (best == NO_PIECE)
        return FAIL(error, ENOENT,
                    "no object stands on the surface ahead, or it is too small, or over %g m away, "
                    "or flat and of the surface's colour",
                    PLAN_FARTHEST_M);
    if (second_rad < best_rad + CLEAR_LEAD_RAD)
        return FAIL(error, EINVAL, "several objects stand ahead: leave one in the middle, or give --box");
    return best;
}

/* The piece whose bounds are most like the box. What is flat beside a solid one may be its shadow. */
static int choose_in_box(const struct field *field, struct error *error)
{
    const struct pieces *pieces = field->pieces;
    const struct kinectd_box2d box = field->showing->box;
    int best = NO_PIECE;
    float best_overlap = 0;
    for (int id = 1; id < pieces->count; id++) {
        float overlap = box2d_overlap(pieces->list[id].box, box);
        if (is_candidate(field, id) && overlap > best_overlap &&
            pieces->list[id].pixels >= LEAST_SHARE_OF_BOX * box.width * box.height) {
            best = id;
            best_overlap = overlap;
        }
    }
    if (best == NO_PIECE)
        return FAIL(error, ENOENT,
                    "no object stands in the box, or it is too small, or over %g m away, "
                    "or flat and of the surface's colour",
                    PLAN_FARTHEST_M);
    for (int id = 1; id < pieces->count; id++)
        if (id != best && is_candidate(field, id) &&
            !(is_flat(&pieces->list[id]) && piece_is_solid(&pieces->list[best])) &&
            pieces->list[id].pixels > RIVAL_SHARE_IN_BOX * pieces->list[best].pixels &&
            box2d_overlap(pieces->list[id].box, box) > RIVAL_SHARE_IN_BOX * best_overlap)
            return FAIL(error, EINVAL, "several objects stand in the box: draw it closely round one");
    return best;
}

static float size_change(const struct piece *a, const struct piece *b)
{
    return max_float(a->spread_m, b->spread_m) / min_float(a->spread_m, b->spread_m);
}

static bool has_known_colours(const struct showing *showing, int id)
{
    struct thumbnail thumbnail;
    thumbnail_take(&thumbnail, showing->frame, &showing->pieces, id, showing->first.spread_m);
    for (int i = 0; i < showing->thumbnail_count; i++)
        if (thumbnail_shared_colour(&thumbnail, &showing->thumbnails[i]) > LEAST_SHARED_COLOUR)
            return true;
    return false;
}

/* The object is known by its place and size or, after a leap, by its size and colours. */
static int choose_followed(const struct field *field, struct error *error)
{
    const struct showing *showing = field->showing;
    const struct piece *last = &showing->last;
    int best = NO_PIECE;
    float best_m = max_float(LONGEST_LEAP_M, STEP_IN_SPREADS * last->spread_m);
    float step_change = showing->has_box ? SIZE_CHANGE_IN_CROWD : SIZE_CHANGE_IN_STEP;
    for (int id = 1; id < showing->pieces.count; id++) {
        const struct piece *piece = &showing->pieces.list[id];
        float moved_m = vec3_length(vec3_sub(piece->centre, last->centre));
        if (!is_candidate(field, id) || moved_m >= best_m ||
            size_change(piece, &showing->first) > SIZE_CHANGE_IN_ALL)
            continue;
        if (moved_m < STEP_IN_SPREADS * last->spread_m
                ? size_change(piece, last) < step_change
                : size_change(piece, last) < SIZE_CHANGE_IN_LEAP && has_known_colours(showing, id)) {
            best = id;
            best_m = moved_m;
        }
    }
    return best != NO_PIECE ? best
                            : FAIL(error, ENOENT, "the object is out of sight, or touches something else");
}

int showing_choose(const struct showing *showing, bool takes_flat, struct error *error)
{
    struct field field = {showing, &showing->pieces, takes_flat};
    if (showing->thumbnail_count == 0)
        return showing->has_box ? choose_in_box(&field, error) : choose_ahead(&field, error);
    field.takes_flat &= !piece_is_solid(&showing->first);
    return choose_followed(&field, error);
}
