/* Finds the surface that a shown object stands on, and what in the user's box belongs to its neighbours. */
#include "base/memory.h"
#include "vision/sensor/planes.h"
#include "vision/teach/showing/state.h"

#define LEAST_SHARE_IN_BOX 0.6F /* of a segment that belongs to the boxed object */
#define BOX_MARGIN_RAD 0.012F   /* six pixels of a Kinect, by which a tight box may cut the object */
#define PARALLEL 0.95F
#define OVERHEAD_NORMAL_Y 0.3F /* without gravity, a surface that faces down the picture holds nothing */

static bool box_holds(struct kinectd_box2d box, size_t pixel, int width)
{
    int x = (int)(pixel % width), y = (int)(pixel / width);
    return x >= box.x && x - box.x < box.width && y >= box.y && y - box.y < box.height;
}

static int count_cells_in(const struct showing *showing, int id, struct kinectd_box2d box)
{
    const struct segment *segment = &showing->scene.segments.list[id];
    int count = 0;
    for (int i = 0; i < segment->count; i++)
        count += box_holds(
            box, surface_pixel(&showing->scene.surface, showing->scene.segments.cells[segment->first + i]),
            showing->frame->camera.width);
    return count;
}

static bool lies_in(const struct showing *showing, int id, struct kinectd_box2d box)
{
    return count_cells_in(showing, id, box) >= LEAST_SHARE_IN_BOX * showing->scene.segments.list[id].count;
}

/* Lists the surfaces that show most of themselves in and round `place`, best first. */
static int find_supports(const struct showing *showing, struct kinectd_box2d place,
                         struct support_choice best[MOST_SUPPORTS + 1])
{
    const struct frame *frame = showing->frame;
    struct kinectd_box2d around = {place.x - place.width / 2, place.y - place.height / 2, 2 * place.width,
                                   2 * place.height};
    bool place_is_object = showing->has_box || showing->thumbnail_count > 0;
    int count = 0;
    for (int id = 1; id < showing->scene.segments.count; id++) {
        struct support_choice found = {.distance_m = showing->scene.segments.list[id].centre.z};
        if (!segment_as_support(&showing->scene.surface, &showing->scene.segments, id,
                                frame->has_up ? &frame->up : NULL, &found.plane) ||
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

int showing_find_supports(const struct showing *showing, struct kinectd_box2d place,
                          struct support_choice supports[MOST_SUPPORTS + 1])
{
    int count = find_supports(showing, place, supports);
    put_highest_first(supports, count);
    return count;
}

/* Where the object's foot has run into the surface's segment, height tells them apart later. */
void showing_allow_box(struct showing *showing, const struct plane *plane)
{
    const struct frame *frame = showing->frame;
    const struct segments *segments = &showing->scene.segments;
    const float coplanar_m = 0.02F;
    int margin_px = round_int(BOX_MARGIN_RAD * frame->camera.fx);
    struct kinectd_box2d box = {showing->box.x - margin_px, showing->box.y - margin_px,
                                showing->box.width + 2 * margin_px, showing->box.height + 2 * margin_px};
    bool *intrudes = NEW(bool, segments->count);
    for (int id = 1; id < segments->count; id++) {
        const struct segment *segment = &segments->list[id];
        bool is_support = vec3_dot(segment->plane.normal, plane->normal) > PARALLEL &&
                          fabsf(plane_height_m(plane, segment->centre)) < coplanar_m;
        intrudes[id] = !is_support && !lies_in(showing, id, box);
    }
    for (int y = 0, pixel = 0; y < frame->camera.height; y++)
        for (int x = 0; x < frame->camera.width; x++, pixel++)
            showing->mask[pixel] = box_holds(box, pixel, frame->camera.width) &&
                                   !intrudes[segments->ids[surface_cell_at(
                                       &showing->scene.surface, camera_lift(&frame->camera, x, y, 1))]];
    free(intrudes);
}
