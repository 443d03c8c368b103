/* Seeded region growing (Adams and Bischof, 1994). The seeds are the raised components of the plan. They grow
 * over the holes beside them, and a little way over flat pixels, which are their feet. The holes and flat
 * pixels that are left form pieces of their own. Pieces that touch are then merged, unless one is solid: so a
 * spoon's bowl joins its handle, and a mug does not join the mat under it. */
#include "vision/teach/showing/pieces.h"

#include "base/memory.h"
#include "vision/teach/showing/pixel_kinds.h"

/* Read off the masked objects of the teaching scenes. */
static const float SOLID_HEIGHT_M = 0.035F, PATCHY_HOLE_SHARE = 0.45F;
static const float FOOT_RAD = 0.006F;     /* three pixels of a Kinect */
static const float GAP_RAD = 0.008F;      /* where polished metal mirrors the plane */
static const float CONTACT_PER_M = 0.05F; /* the most that depth steps where two parts of a thing meet */

struct piece_sums {
    int left, top, right, bottom;
    double position[3], squares;
    struct bounds on_plan;
};

static bool is_patchy(const struct piece *piece)
{
    return (float)piece->holes > PATCHY_HOLE_SHARE * (float)piece->pixels;
}

bool piece_is_solid(const struct piece *piece)
{
    return piece->height_m > SOLID_HEIGHT_M && !is_patchy(piece);
}

static void add_pixel(struct piece *piece, struct piece_sums *sums, int x, int y, struct vec3 point,
                      struct vec3 on_plan)
{
    if (piece->pixels++ == 0)
        *sums = (struct piece_sums){x, y, x, y, .on_plan = {on_plan, on_plan}};
    sums->left = min_int(sums->left, x);
    sums->right = max_int(sums->right, x);
    sums->bottom = y;
    sums->position[0] += point.x;
    sums->position[1] += point.y;
    sums->position[2] += point.z;
    sums->squares += vec3_dot(point, point);
    sums->on_plan =
        (struct bounds){vec3_min(sums->on_plan.low, on_plan), vec3_max(sums->on_plan.high, on_plan)};
}

static void finish_piece(struct piece *piece, const struct piece_sums *sums, const struct plan *plan)
{
    struct vec3 size_m = bounds_size(sums->on_plan);
    piece->box = (struct kinectd_box2d){sums->left, sums->top, sums->right - sums->left + 1,
                                        sums->bottom - sums->top + 1};
    piece->centre = vec3_scale(vec3_from_array(sums->position), 1.0F / piece->pixels);
    piece->spread_m =
        sqrtf(max_float(sums->squares / piece->pixels - vec3_dot(piece->centre, piece->centre), 0));
    piece->length_m = max_float(max_float(size_m.x, size_m.y), piece->height_m);
    piece->stands = plan_supports(plan, sums->on_plan, piece->centre.z);
}

static void measure_pieces(struct pieces *pieces, const struct rgbd_image *image, const uint8_t *allowed)
{
    const struct pose *to_plan = plan_frame(pieces->plan);
    const int width = image->camera.width;
    free(pieces->list);
    pieces->list = NEW(struct piece, pieces->count);
    struct piece_sums *sums = NEW(struct piece_sums, pieces->count);
    for (int y = 0, pixel = 0; y < image->camera.height; y++)
        for (int x = 0; x < width; x++, pixel++) {
            if (pieces->ids[pixel] == NO_PIECE)
                continue;
            struct piece *piece = &pieces->list[pieces->ids[pixel]];
            struct vec3 point = camera_lift(&image->camera, x, y, pieces->depths_m[pixel]),
                        on_plan = pose_apply(to_plan, point);
            add_pixel(piece, &sums[pieces->ids[pixel]], x, y, point, on_plan);
            if (image->measured_mm[pixel] == NO_DEPTH)
                piece->holes++;
            else
                piece->height_m = max_float(piece->height_m, on_plan.z);
            piece->flat_pixels += pieces->kinds[pixel] == PIXEL_FLAT;
            piece->cut_pixels += allowed && pieces->kinds[pixel] == PIXEL_FLAT &&
                                 !(allowed[pixel - 1] && allowed[pixel + 1] && allowed[pixel - width] &&
                                   allowed[pixel + width]);
        }
    for (int id = 1; id < pieces->count; id++)
        if (pieces->list[id].pixels > 0)
            finish_piece(&pieces->list[id], &sums[id], pieces->plan);
    free(sums);
}

/* Union-find: `parents` holds 0 for a piece that has joined no other. */
static int root_of(const int32_t *parents, int id)
{
    while (parents[id] != NO_PIECE)
        id = parents[id];
    return id;
}

static void join(int32_t *parents, int a, int b)
{
    a = root_of(parents, a);
    b = root_of(parents, b);
    if (a != b)
        parents[max_int(a, b)] = min_int(a, b);
}

static void relabel(struct pieces *pieces, size_t pixels, int32_t *parents)
{
    for (size_t pixel = 0; pixel < pixels; pixel++)
        pieces->ids[pixel] = root_of(parents, pieces->ids[pixel]);
    free(parents);
}

/* A bowl shows the outside of its near wall and the inside of its far one, with little between. The two are
 * equally high, equally wide, and one just behind the other. */
static bool are_walls_of_one_vessel(const struct piece *a, const struct piece *b)
{
    const float rim_slack_m = 0.015F, side_slack = 0.2F;
    int slack_px = round_int(side_slack * max_int(a->box.width, b->box.width));
    return fabsf(a->height_m - b->height_m) < rim_slack_m && abs(a->box.x - b->box.x) <= slack_px &&
           abs(a->box.x + a->box.width - b->box.x - b->box.width) <= slack_px &&
           box2d_overlap(a->box, b->box) > 0 &&
           vec3_length(vec3_sub(a->centre, b->centre)) < max_float(a->length_m, b->length_m);
}

static void join_vessels(struct pieces *pieces, const struct camera *camera)
{
    int32_t *parents = NEW(int32_t, pieces->count);
    int least_pixels = round_int(PIECE_SPECK_RAD2 * camera->fx * camera->fy);
    for (int id = 1; id < pieces->count; id++)
        for (int other = 1; other < id && pieces->list[id].pixels >= least_pixels; other++)
            if (pieces->list[other].pixels >= least_pixels &&
                are_walls_of_one_vessel(&pieces->list[id], &pieces->list[other]))
                join(parents, id, other);
    relabel(pieces, camera_pixels(camera), parents);
}

static bool are_in_contact(const struct pieces *pieces, int pixel, int other)
{
    return fabsf(pieces->depths_m[other] - pieces->depths_m[pixel]) < CONTACT_PER_M * pieces->depths_m[pixel];
}

/* Breadth first, from the `count` pixels in the queue. Flat pixels are taken in the first `flat_rings` only.
 * A hole that has no depth yet takes that of the pixel before it. */
static void grow(struct pieces *pieces, const struct camera *camera, int count, int flat_rings)
{
    const int steps[] = {-1, 1, -camera->width, camera->width}, pixels = (int)camera_pixels(camera);
    for (int at = 0, ring = 0, ring_end = count; at < count; at++) {
        if (at == ring_end) {
            ring++;
            ring_end = count;
        }
        int from = pieces->queue[at];
        for (size_t i = 0; i < COUNT_OF(steps); i++) {
            int next = clamp_int(from + steps[i], 0, pixels - 1);
            if (pieces->ids[next] != NO_PIECE || pieces->kinds[next] == PIXEL_OTHER ||
                (pieces->kinds[next] == PIXEL_FLAT &&
                 (ring >= flat_rings || !are_in_contact(pieces, from, next))))
                continue;
            pieces->ids[next] = pieces->ids[from];
            if (pieces->depths_m[next] == 0)
                pieces->depths_m[next] = pieces->depths_m[from];
            pieces->queue[count++] = next;
        }
    }
}

static void grow_raised(struct pieces *pieces, const struct camera *camera)
{
    int count = 0;
    for (int pixel = 0; pixel < (int)camera_pixels(camera); pixel++)
        if (pieces->ids[pixel] != NO_PIECE)
            pieces->queue[count++] = pixel;
    grow(pieces, camera, count, round_int(FOOT_RAD * camera->fx));
}

static bool is_left_over(const struct pieces *pieces, int pixel)
{
    return pieces->ids[pixel] == NO_PIECE && pieces->kinds[pixel] != PIXEL_OTHER;
}

static void add_left_overs(struct pieces *pieces, const struct camera *camera, const struct plane *plane)
{
    for (int y = 0, pixel = 0; y < camera->height; y++)
        for (int x = 0; x < camera->width; x++, pixel++)
            if (is_left_over(pieces, pixel) && pieces->depths_m[pixel] == 0)
                pieces->depths_m[pixel] = plane_depth_m(plane, camera_lift(camera, x, y, 1));
    for (int pixel = 0; pixel < (int)camera_pixels(camera); pixel++)
        if (is_left_over(pieces, pixel)) {
            pieces->ids[pixel] = pieces->count++;
            pieces->queue[0] = pixel;
            grow(pieces, camera, 1, INT32_MAX);
        }
}

/* A solid piece takes in only fragments that holes had cut off from it, and what it encloses, such as the
 * bottom of a plate. */
static bool is_part_of(const struct piece *part, const struct piece *whole)
{
    struct kinectd_box2d a = part->box, b = whole->box;
    bool is_enclosed =
        a.x >= b.x && a.y >= b.y && a.x + a.width <= b.x + b.width && a.y + a.height <= b.y + b.height;
    return (is_patchy(part) && part->pixels < whole->pixels) || (is_enclosed && !piece_is_solid(part));
}

typedef void join_rule(const struct pieces *pieces, int32_t *parents, int a, int b);

static void join_unless_solid(const struct pieces *pieces, int32_t *parents, int a, int b)
{
    if (!piece_is_solid(&pieces->list[a]) && !piece_is_solid(&pieces->list[b]))
        join(parents, a, b);
}

/* A part joins one whole only, so that it is no bridge between two. */
static void join_part(const struct pieces *pieces, int32_t *parents, int a, int b)
{
    int whole = piece_is_solid(&pieces->list[a]) ? a : b, part = a + b - whole;
    if (piece_is_solid(&pieces->list[whole]) && parents[part] == NO_PIECE &&
        is_part_of(&pieces->list[part], &pieces->list[whole]))
        parents[part] = whole;
}

/* The first pixel of any piece within `reach` steps, or else `pixel` itself. */
static int next_in_piece(const struct pieces *pieces, int pixel, int step, int reach, int end)
{
    for (int other = pixel + step; other < end && reach-- > 0; other += step)
        if (pieces->ids[other] != NO_PIECE)
            return other;
    return pixel;
}

static void join_touching(struct pieces *pieces, const struct camera *camera, join_rule *rule)
{
    const int steps[] = {1, camera->width - 1, camera->width, camera->width + 1};
    const int end = (int)camera_pixels(camera), reach = max_int(round_int(GAP_RAD * camera->fx), 1);
    const int32_t *ids = pieces->ids;
    int32_t *parents = NEW(int32_t, pieces->count);
    for (int pixel = 0; pixel < end; pixel++)
        for (size_t i = 0; i < COUNT_OF(steps) && ids[pixel] != NO_PIECE; i++) {
            int other = next_in_piece(pieces, pixel, steps[i], reach, end);
            if (ids[other] != ids[pixel] && are_in_contact(pieces, pixel, other))
                rule(pieces, parents, ids[pixel], ids[other]);
        }
    relabel(pieces, end, parents);
}

void pieces_find(struct pieces *pieces, const struct scene *scene, float distance_m, const uint8_t *allowed)
{
    const struct rgbd_image *image = &scene->surface.image;
    const struct plane *plane = &scene->planes.list[1];
    size_t pixels = camera_pixels(&image->camera);
    pieces->plan = pieces->plan ? pieces->plan : plan_create();
    RESIZE(pieces->ids, pixels);
    RESIZE(pieces->depths_m, pixels);
    RESIZE(pieces->queue, pixels);
    pixel_kinds_find(scene, RESIZE(pieces->kinds, pixels));
    for (size_t pixel = 0; pixel < pixels; pixel++) {
        pieces->depths_m[pixel] = (float)image->measured_mm[pixel] / MM_PER_M;
        if (allowed && !allowed[pixel])
            pieces->kinds[pixel] = PIXEL_OTHER;
    }
    pieces->count = plan_label(pieces->plan, &scene->surface, plane, distance_m, allowed, pieces->ids);
    measure_pieces(pieces, image, allowed);
    join_vessels(pieces, &image->camera);
    grow_raised(pieces, &image->camera);
    add_left_overs(pieces, &image->camera, plane);
    measure_pieces(pieces, image, allowed);
    join_touching(pieces, &image->camera, join_unless_solid);
    measure_pieces(pieces, image, allowed);
    join_touching(pieces, &image->camera, join_part);
    measure_pieces(pieces, image, allowed);
}

void pieces_clear(struct pieces *pieces)
{
    free(pieces->list);
    free(pieces->ids);
    free(pieces->depths_m);
    free(pieces->plan);
    free(pieces->kinds);
    free(pieces->queue);
    *pieces = (struct pieces){0};
}
