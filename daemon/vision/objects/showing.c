/* Each frame goes through four steps: find the surfaces round the place of interest; split what stands on one
 * into pieces; choose the piece that is the object; keep it if it is in plain view and looks new.
 *
 * A wrong view spoils a model, and a missed one costs a thirtieth of a second, so any doubt skips the frame.
 */
#include "vision/objects/showing.h"

#include <errno.h>

#include "base/memory.h"
#include "vision/objects/showing/glimpse.h"
#include "vision/objects/surface/supporting_plane.h"

enum { MOST_SUPPORTS = 3 };

#define NEW_SIDE_SHARE 0.15F
#define MOST_HOLES_AHEAD 0.35F
#define MOST_HOLES_IN_BOX 0.55F
#define MOST_HIDDEN_OUTLINE 0.08F
#define LEAST_SHARE_IN_BOX 0.6F /* of a segment that belongs to the boxed object */
#define LEAST_SHARE_OF_BOX 0.05F
#define PARALLEL 0.95F
#define OVERHEAD_NORMAL_Y 0.3F /* without gravity, a surface that faces down the picture holds nothing */

#define AHEAD_RAD 0.45F
#define CLEAR_LEAD_RAD 0.15F /* how much nearer the middle one object must be than its rivals */
#define RIVAL_SHARE_AHEAD 0.15F
#define RIVAL_SHARE_IN_BOX 0.5F

#define STEP_IN_SPREADS                                                                                      \
    1.5F /* how far an object may move between two sightings and be known by its place                       \
          */
#define SIZE_CHANGE_IN_STEP 1.35F
#define SIZE_CHANGE_IN_CROWD 1.15F /* where a box was needed, there are neighbours to run into */
#define SIZE_CHANGE_IN_LEAP 1.2F
#define LONGEST_LEAP_M 0.3F
#define SIZE_CHANGE_IN_ALL 1.8F
#define LEAST_SHARED_COLOUR 0.7F

struct showing {
    bool has_box;
    struct kinectd_box2d box;

    int glimpse_count; /* one for each view that was kept; the object is followed from the first on */
    struct glimpse *glimpses;
    struct piece first, last;

    /* Of the frame in hand. */
    const struct frame *frame;
    struct surface surface;
    struct segments segments;
    struct pieces pieces;
    uint8_t *mask;
};

struct support_choice {
    struct plane plane;
    float distance_m;
    int cells; /* round the place of interest */
    bool is_widest;
};

struct showing *showing_create(const struct kinectd_box2d *box)
{
    struct showing *showing = NEW(struct showing, 1);
    showing->has_box = box != NULL;
    if (box)
        showing->box = *box;
    return showing;
}

void showing_destroy(struct showing *showing)
{
    if (!showing)
        return;
    surface_clear(&showing->surface);
    segments_clear(&showing->segments);
    pieces_clear(&showing->pieces);
    free(showing->glimpses);
    free(showing->mask);
    free(showing);
}

static bool box_holds(struct kinectd_box2d box, size_t pixel, int width)
{
    int x = (int)(pixel % width), y = (int)(pixel / width);
    return x >= box.x && x - box.x < box.width && y >= box.y && y - box.y < box.height;
}

static int count_cells_in(const struct showing *showing, int id, struct kinectd_box2d box)
{
    const struct segment *segment = &showing->segments.list[id];
    int count = 0;
    for (int i = 0; i < segment->count; i++)
        count += box_holds(box, surface_pixel(&showing->surface, showing->segments.cells[segment->first + i]),
                           showing->frame->camera.width);
    return count;
}

static bool lies_in(const struct showing *showing, int id, struct kinectd_box2d box)
{
    return count_cells_in(showing, id, box) >= LEAST_SHARE_IN_BOX * showing->segments.list[id].count;
}

/* Lists the surfaces that show most of themselves in and round `place`, best first. */
static int find_supports(const struct showing *showing, struct kinectd_box2d place,
                         struct support_choice best[MOST_SUPPORTS + 1])
{
    const struct frame *frame = showing->frame;
    struct kinectd_box2d around = {place.x - place.width / 2, place.y - place.height / 2, 2 * place.width,
                                   2 * place.height};
    bool place_is_object = showing->has_box || showing->glimpse_count > 0;
    int count = 0;
    for (int id = 1; id < showing->segments.count; id++) {
        struct support_choice found = {.distance_m = showing->segments.list[id].centre.z};
        if (!segment_as_support(&showing->surface, &showing->segments, id, frame->has_up ? &frame->up : NULL,
                                &found.plane) ||
            (!frame->has_up && found.plane.normal.y > OVERHEAD_NORMAL_Y) ||
            (place_is_object && lies_in(showing, id, place)))
            continue;
        found.cells = count_cells_in(showing, id, around);
        int at = count;
        for (; at > 0 && best[at - 1].cells < found.cells; at--)
            best[at] = best[at - 1];
        best[at] = found;
        count = min_int(count + 1, MOST_SUPPORTS);
    }
    return count;
}

/* An object on a stool or a turntable stands on the floor too, but the higher surface is the one meant. */
static void put_highest_first(struct support_choice *supports, int count)
{
    const int widest_ratio = 8;
    supports[0].is_widest = true;
    const struct support_choice widest = supports[0];
    for (int i = 1; i < count; i++) {
        struct support_choice other = supports[i];
        if (vec3_dot(other.plane.normal, widest.plane.normal) > PARALLEL &&
            other.plane.offset_m < supports[0].plane.offset_m && widest_ratio * other.cells > widest.cells) {
            supports[i] = supports[0];
            supports[0] = other;
        }
    }
}

/* Marks the box's pixels in the mask, but for those of neighbours that reach into it. Where the object's foot
 * has run into the surface's segment, height tells them apart later. */
static void allow_box(struct showing *showing, const struct plane *plane)
{
    const struct frame *frame = showing->frame;
    const struct segments *segments = &showing->segments;
    const float coplanar_m = 0.02F;
    bool *intrudes = NEW(bool, segments->count);
    for (int id = 1; id < segments->count; id++) {
        const struct segment *segment = &segments->list[id];
        bool is_support = vec3_dot(segment->plane.normal, plane->normal) > PARALLEL &&
                          fabsf(plane_height_m(plane, segment->centre)) < coplanar_m;
        intrudes[id] = !is_support && !lies_in(showing, id, showing->box);
    }
    for (int y = 0, pixel = 0; y < frame->camera.height; y++)
        for (int x = 0; x < frame->camera.width; x++, pixel++)
            showing->mask[pixel] = box_holds(showing->box, pixel, frame->camera.width) &&
                                   !intrudes[segments->ids[surface_cell_at(
                                       &showing->surface, camera_lift(&frame->camera, x, y, 1))]];
    free(intrudes);
}

static bool is_candidate(const struct piece *piece, const struct camera *camera)
{
    return piece->stands && piece->pixels >= PIECE_SPECK_RAD2 * camera->fx * camera->fy &&
           piece->length_m <= LESSON_MOST_SIZE_M;
}

/* A Kinect has no depth in a strip along each side, so the last of it is the border. */
static bool is_cut_off(const struct piece *piece, const struct camera *camera)
{
    const float blind_share = 0.016F;
    int margin_px = round_int(blind_share * camera->width);
    struct kinectd_box2d box = piece->box;
    return min_int(box.x, box.y) < margin_px || box.x + box.width > camera->width - margin_px ||
           box.y + box.height > camera->height - margin_px;
}

static float off_axis_rad(const struct piece *piece)
{
    return arc_tangent(hypotf(piece->centre.x, piece->centre.y), piece->centre.z);
}

/* Each choose_ function returns a piece's id, or -ENOENT if another surface is worth a try. */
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
    struct glimpse glimpse;
    glimpse_take(&glimpse, showing->frame, &showing->pieces, id, showing->first.spread_m);
    for (int i = 0; i < showing->glimpse_count; i++)
        if (glimpse_shared_colour(&glimpse, &showing->glimpses[i]) > LEAST_SHARED_COLOUR)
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

static int check_depth(const struct frame *frame, struct kinectd_box2d place, float most_holes,
                       struct error *error)
{
    int holes = 0;
    for (int y = place.y; y < place.y + place.height; y++)
        for (int x = place.x; x < place.x + place.width; x++)
            holes += frame->depth_mm[y * frame->camera.width + x] == NO_DEPTH;
    if (holes > most_holes * place.width * place.height)
        return FAIL(error, EINVAL,
                    "the object has no depth: it is too near (under 0.5 m), or shiny, clear or black");
    return 0;
}

/* Where to look: where the object was, the user's box, or the middle of the picture. */
static int find_place(const struct showing *showing, struct kinectd_box2d *place, struct error *error)
{
    const int width = showing->frame->camera.width, height = showing->frame->camera.height;
    if (showing->glimpse_count > 0) {
        *place = showing->last.box;
        return 0;
    }
    if (!showing->has_box) {
        *place = (struct kinectd_box2d){width / 3, height / 3, width / 3, height / 3};
        return check_depth(showing->frame, *place, MOST_HOLES_AHEAD, error);
    }
    *place = showing->box;
    if (place->x < 0 || place->y < 0 || place->width < 1 || place->height < 1 ||
        place->width > width - place->x || place->height > height - place->y)
        return FAIL(error, EINVAL, "the box %d,%d,%d,%d does not lie within the %dx%d picture", place->x,
                    place->y, place->width, place->height, width, height);
    return check_depth(showing->frame, *place, MOST_HOLES_IN_BOX, error);
}

/* Only on the widest surface may a piece's foot be hidden: the others' planes cut through things beside them.
 */
static int find_on_support(struct showing *showing, const struct support_choice *support, struct error *error)
{
    bool follows = showing->glimpse_count > 0, boxed = showing->has_box && !follows;
    if (boxed)
        allow_box(showing, &support->plane);
    pieces_find(&showing->pieces, &showing->surface, &support->plane, support->distance_m,
                boxed ? showing->mask : NULL);
    for (int id = 1; id < showing->pieces.count; id++)
        showing->pieces.list[id].stands |= support->is_widest && showing->has_box;
    return (follows ? choose_followed : boxed ? choose_in_box : choose_ahead)(showing, error);
}

static int find_object(struct showing *showing, struct error *error)
{
    const struct frame *frame = showing->frame;
    struct kinectd_box2d place;
    int result = find_place(showing, &place, error);
    if (result < 0)
        return result;
    surface_compute(&showing->surface,
                    &(struct rgbd_image){frame->camera, frame->depth_mm, frame->depth_mm, NULL}, ANY_DEPTH,
                    cpu_best_level());
    segments_find(&showing->segments, &showing->surface);
    struct support_choice supports[MOST_SUPPORTS + 1] = {0};
    int count = find_supports(showing, place, supports);
    put_highest_first(supports, count);

    result = FAIL(error, ENOENT,
                  "no surface is in view: stand the object on a table or the floor, and look down at it");
    for (int i = 0; i < count && result == -ENOENT; i++)
        result = find_on_support(showing, &supports[i], error);
    return result;
}

/* The share of the piece's outline beyond which, past any shadow, stands something nearer. */
static float hidden_outline(const struct showing *showing, int id)
{
    const struct frame *frame = showing->frame;
    const struct kinectd_box2d box = showing->pieces.list[id].box;
    const int steps[4][2] = {{-1, 0}, {1, 0}, {0, -1}, {0, 1}}, width = frame->camera.width;
    const int nearer_mm = 30, widest_shadow_px = width / 16;
    const int32_t *ids = showing->pieces.ids;
    int outline = 0, hidden = 0;
    for (int y = box.y; y < box.y + box.height; y++)
        for (int x = box.x; x < box.x + box.width; x++)
            for (int side = 0; side < 4 && ids[y * width + x] == id; side++) {
                int beyond = y * width + x;
                for (int step = 1;
                     step <= widest_shadow_px && (step == 1 || frame->depth_mm[beyond] == NO_DEPTH); step++)
                    beyond = clamp_int(y + step * steps[side][1], 0, frame->camera.height - 1) * width +
                             clamp_int(x + step * steps[side][0], 0, width - 1);
                outline += ids[beyond] != id;
                hidden += ids[beyond] != id && frame->depth_mm[beyond] != NO_DEPTH &&
                          frame->depth_mm[beyond] + nearer_mm < frame->depth_mm[y * width + x];
            }
    return (float)hidden / (float)max_int(outline, 1);
}

/* A box is the user's word that this is the object, hidden in part or not. */
static int check_view(const struct showing *showing, int id, struct error *error)
{
    const struct piece *piece = &showing->pieces.list[id];
    if (piece->length_m < LESSON_LEAST_SIZE_M)
        return FAIL(error, EINVAL, "the object is too small: it is %.0f mm long, and needs %.0f",
                    MM_PER_M * piece->length_m, MM_PER_M * LESSON_LEAST_SIZE_M);
    if (showing->has_box && showing->glimpse_count == 0)
        return 0;
    if (is_cut_off(piece, &showing->frame->camera))
        return FAIL(error, EINVAL,
                    "the object reaches the edge of the picture: it is too near, or a hand holds it");
    if (hidden_outline(showing, id) > MOST_HIDDEN_OUTLINE)
        return FAIL(error, EINVAL, "something stands in front of the object");
    return 0;
}

static int keep_if_new(struct showing *showing, int id, struct lesson *lesson, struct error *error)
{
    struct glimpse glimpse;
    glimpse_take(&glimpse, showing->frame, &showing->pieces, id, showing->first.spread_m);
    for (int i = 0; i < showing->glimpse_count; i++)
        if (glimpse_difference(&glimpse, &showing->glimpses[i]) < NEW_SIDE_SHARE)
            return 0;
    for (size_t pixel = 0; pixel < camera_pixels(&showing->frame->camera); pixel++)
        showing->mask[pixel] = showing->pieces.ids[pixel] == id ? UINT8_MAX : 0;
    int status = lesson_add_view(lesson, showing->frame, showing->mask, error);
    if (status < 0)
        return status;
    RESIZE(showing->glimpses, showing->glimpse_count + 1);
    showing->glimpses[showing->glimpse_count++] = glimpse;
    return 0;
}

int showing_offer(struct showing *showing, const struct frame *frame, struct lesson *lesson,
                  struct error *error)
{
    showing->frame = frame;
    RESIZE(showing->mask, camera_pixels(&frame->camera));
    int id = find_object(showing, error);
    int status = id < 0 ? id : check_view(showing, id, error);
    if (status < 0)
        return status;
    showing->last = showing->pieces.list[id];
    if (showing->glimpse_count == 0)
        showing->first = showing->last;
    return keep_if_new(showing, id, lesson, error);
}
