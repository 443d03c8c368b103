/* Each frame goes through four steps: find the surfaces round the place of interest; split what stands or
 * lies on one into pieces; choose the piece that is the object; keep it if it is in plain view and looks new.
 *
 * A wrong view spoils a model, and a missed one costs a thirtieth of a second,
 * so any doubt skips the frame. */
#include "vision/teach/showing.h"

#include <errno.h>

#include "base/memory.h"
#include "vision/teach/showing/state.h"

#define NEW_SIDE_SHARE 0.15F
#define MOST_HOLES_AHEAD 0.35F /* more may be something too near, whose size cannot be known */
#define MOST_HOLES_IN_BOX 0.55F
#define DEPTHLESS_SHARE 0.8F
#define MOST_DEPTHLESS_RAD2                                                                                  \
    0.06F /* 130 pixels square for a Kinect: a larger hole is likely something too near */
#define MOST_HIDDEN_OUTLINE 0.08F

struct showing *showing_create(const struct kinectd_box2d *box, enum cpu_level level)
{
    struct showing *showing = NEW(struct showing, 1);
    showing->level = level;
    showing->has_box = box != NULL;
    if (box)
        showing->box = *box;
    return showing;
}

void showing_destroy(struct showing *showing)
{
    if (!showing)
        return;
    scene_clear(&showing->scene);
    pieces_clear(&showing->pieces);
    free(showing->thumbnails);
    free(showing->mask);
    free(showing);
}

/* The sensor has no depth in a strip along each side, so the last of it is the border. */
static bool is_cut_off(const struct piece *piece, const struct frame *frame)
{
    const struct camera *camera = &frame->camera;
    int margin_px = max_int(round_int(frame->sensor.blind_share * camera->width), 2);
    struct kinectd_box2d box = piece->box;
    return min_int(box.x, box.y) < margin_px || box.x + box.width > camera->width - margin_px ||
           box.y + box.height > camera->height - margin_px;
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
                    "the object has no depth: it is too near, or else shiny, clear or black, and then needs "
                    "a box round it, on a table");
    return 0;
}

/* Where to look: where the object was, the user's box, or the middle of the picture. */
static int find_place(const struct showing *showing, struct kinectd_box2d *place, struct error *error)
{
    const int width = showing->frame->camera.width, height = showing->frame->camera.height;
    if (showing->thumbnail_count > 0) {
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
    return 0;
}

/* Only on the widest surface may a piece's foot be hidden: the others' planes cut through
 * things beside them. Nor may it be flat on those, which can be the printed tops of objects. */
static int find_on_support(struct showing *showing, const struct support_choice *support, struct error *error)
{
    bool boxed = showing->has_box && showing->thumbnail_count == 0;
    if (boxed)
        showing_allow_box(showing, &support->plane);
    struct rgbd_image image = showing->scene.surface.image;
    scene_prepare(&showing->scene, &image, ANY_DEPTH, &support->plane, showing->level);
    pieces_find(&showing->pieces, &showing->scene, support->distance_m, boxed ? showing->mask : NULL);
    for (int id = 1; id < showing->pieces.count; id++)
        showing->pieces.list[id].stands |= support->is_widest && showing->has_box;
    return showing_choose(showing, support->is_widest, error);
}

static int find_object(struct showing *showing, struct error *error)
{
    const struct frame *frame = showing->frame;
    struct kinectd_box2d place;
    int result = find_place(showing, &place, error);
    if (result < 0)
        return result;
    struct rgbd_image image = rgbd_image_of(frame, frame->depth_mm);
    surface_compute(&showing->scene.surface, &image, ANY_DEPTH, showing->level);
    segments_find(&showing->scene.segments, &showing->scene.surface);
    struct support_choice supports[MOST_SUPPORTS + 1] = {0};
    int count = showing_find_supports(showing, place, supports);

    result = FAIL(error, ENOENT,
                  "no surface is in view: stand the object on a table or the floor, and look down at it");
    for (int i = 0; i < count && result == -ENOENT; i++)
        result = find_on_support(showing, &supports[i], error);
    if (result == -ENOENT && showing->thumbnail_count == 0 &&
        check_depth(frame, place, MOST_HOLES_IN_BOX, error) < 0)
        return -EINVAL;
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
                hidden +=
                    ids[beyond] != id && frame->depth_mm[beyond] != NO_DEPTH &&
                    frame->depth_mm[beyond] + nearer_mm < MM_PER_M * showing->pieces.depths_m[y * width + x];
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
    const struct camera *camera = &showing->frame->camera;
    if (piece->holes > DEPTHLESS_SHARE * piece->pixels &&
        piece->holes > MOST_DEPTHLESS_RAD2 * camera->fx * camera->fy)
        return FAIL(error, EINVAL,
                    "the object has no depth and fills much of the picture: it is too near; move it away");
    if (showing->has_box && showing->thumbnail_count == 0)
        return 0;
    if (is_cut_off(piece, showing->frame))
        return FAIL(error, EINVAL,
                    "the object reaches the edge of the picture: it is too near, or a hand holds it");
    if (hidden_outline(showing, id) > MOST_HIDDEN_OUTLINE)
        return FAIL(error, EINVAL, "something stands in front of the object");
    return 0;
}

/* Adds each run of holes that has the mask at both ends, along one row or column. */
static void close_holes(const uint16_t *depth_mm, uint8_t *mask, int first, int count, int stride)
{
    for (int pixel = first, before = -1; pixel < first + count * stride; pixel += stride) {
        if (mask[pixel] && before >= 0)
            for (int hole = before + stride; hole < pixel; hole += stride)
                mask[hole] = UINT8_MAX;
        if (mask[pixel] || depth_mm[pixel] != NO_DEPTH)
            before = mask[pixel] ? pixel : -1;
    }
}

static void cut_out(struct showing *showing, int id)
{
    const struct frame *frame = showing->frame;
    const struct kinectd_box2d box = showing->pieces.list[id].box;
    const int width = frame->camera.width;
    for (size_t pixel = 0; pixel < camera_pixels(&frame->camera); pixel++)
        showing->mask[pixel] = showing->pieces.ids[pixel] == id ? UINT8_MAX : 0;
    for (int y = box.y; y < box.y + box.height; y++)
        close_holes(frame->depth_mm, showing->mask, y * width + box.x, box.width, 1);
    for (int x = box.x; x < box.x + box.width; x++)
        close_holes(frame->depth_mm, showing->mask, box.y * width + x, box.height, width);
}

static int keep_if_new(struct showing *showing, int id, struct lesson *lesson, struct error *error)
{
    struct thumbnail thumbnail;
    thumbnail_take(&thumbnail, showing->frame, &showing->pieces, id, showing->first.spread_m);
    for (int i = 0; i < showing->thumbnail_count; i++)
        if (thumbnail_difference(&thumbnail, &showing->thumbnails[i]) < NEW_SIDE_SHARE)
            return 0;
    int status = lesson_add_view(lesson, showing->frame, showing->mask, showing->level, error);
    if (status < 0)
        return status;
    RESIZE(showing->thumbnails, showing->thumbnail_count + 1);
    showing->thumbnails[showing->thumbnail_count++] = thumbnail;
    return 0;
}

int showing_offer(struct showing *showing, const struct frame *frame, struct lesson *lesson,
                  struct error *error)
{
    showing->frame = frame;
    showing->is_found = false;
    RESIZE(showing->mask, camera_pixels(&frame->camera));
    int id = find_object(showing, error);
    int status = id < 0 ? id : check_view(showing, id, error);
    if (status < 0)
        return status;
    showing->last = showing->pieces.list[id];
    if (showing->thumbnail_count == 0)
        showing->first = showing->last;
    cut_out(showing, id);
    status = keep_if_new(showing, id, lesson, error);
    showing->is_found = status == 0;
    return status;
}

const uint8_t *showing_mask(const struct showing *showing)
{
    return showing->is_found ? showing->mask : NULL;
}
