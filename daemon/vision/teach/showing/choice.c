/* Chooses the object among the pieces: the one straight ahead, the one in the box, or the one seen before. */
#include <errno.h>

#include "vision/models/lesson.h"
#include "vision/teach/showing/state.h"

#define LEAST_SHARE_OF_BOX 0.05F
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

static bool is_candidate(const struct piece *piece, const struct camera *camera)
{
    return piece->stands && piece->pixels >= PIECE_SPECK_RAD2 * camera->fx * camera->fy &&
           piece->length_m <= LESSON_MOST_SIZE_M;
}

static float off_axis_rad(const struct piece *piece)
{
    return arc_tangent(hypotf(piece->centre.x, piece->centre.y), piece->centre.z);
}

static int choose_ahead(const struct showing *showing, struct error *error)
{
    const struct pieces *pieces = &showing->pieces;
    const struct camera *camera = &showing->frame->camera;
    int most_pixels = 0, best = NO_PIECE;
    float best_rad = INFINITY, second_rad = INFINITY;
    for (int id = 1; id < pieces->count; id++)
        if (is_candidate(&pieces->list[id], camera) && off_axis_rad(&pieces->list[id]) < AHEAD_RAD)
            most_pixels = max_int(most_pixels, pieces->list[id].pixels);
    for (int id = 1; id < pieces->count && most_pixels > 0; id++) {
        const struct piece *piece = &pieces->list[id];
        if (!is_candidate(piece, camera) || piece->pixels < RIVAL_SHARE_AHEAD * most_pixels)
            continue;
        float angle_rad = off_axis_rad(piece);
        second_rad = min_float(second_rad, max_float(best_rad, angle_rad));
        best = angle_rad < best_rad ? id : best;
        best_rad = min_float(best_rad, angle_rad);
    }
    if (best == NO_PIECE)
        return FAIL(
            error, ENOENT,
            "no object stands on the surface ahead, or it is too small or too flat, or over %g m away",
            PIECES_FARTHEST_M);
    if (second_rad < best_rad + CLEAR_LEAD_RAD)
        return FAIL(error, EINVAL, "several objects stand ahead: leave one in the middle, or give --box");
    return best;
}

static int choose_in_box(const struct showing *showing, struct error *error)
{
    const struct pieces *pieces = &showing->pieces;
    int best = NO_PIECE, second_pixels = 0;
    for (int id = 1; id < pieces->count; id++) {
        if (!is_candidate(&pieces->list[id], &showing->frame->camera))
            continue;
        second_pixels = max_int(second_pixels, min_int(pieces->list[id].pixels, pieces->list[best].pixels));
        best = pieces->list[id].pixels > pieces->list[best].pixels ? id : best;
    }
    if (pieces->list[best].pixels < LEAST_SHARE_OF_BOX * showing->box.width * showing->box.height)
        return FAIL(error, ENOENT,
                    "no object stands in the box, or it is too small or too flat, or over %g m away",
                    PIECES_FARTHEST_M);
    if (second_pixels > RIVAL_SHARE_IN_BOX * pieces->list[best].pixels)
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
static int choose_followed(const struct showing *showing, struct error *error)
{
    const struct piece *last = &showing->last;
    int best = NO_PIECE;
    float best_m = max_float(LONGEST_LEAP_M, STEP_IN_SPREADS * last->spread_m);
    float step_change = showing->has_box ? SIZE_CHANGE_IN_CROWD : SIZE_CHANGE_IN_STEP;
    for (int id = 1; id < showing->pieces.count; id++) {
        const struct piece *piece = &showing->pieces.list[id];
        float moved_m = vec3_length(vec3_sub(piece->centre, last->centre));
        if (!is_candidate(piece, &showing->frame->camera) || moved_m >= best_m ||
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

int showing_choose(const struct showing *showing, struct error *error)
{
    if (showing->thumbnail_count > 0)
        return choose_followed(showing, error);
    return showing->has_box ? choose_in_box(showing, error) : choose_ahead(showing, error);
}
