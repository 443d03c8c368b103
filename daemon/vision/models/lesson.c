#include "vision/models/lesson.h"

#include <errno.h>
#include <string.h>

#include "base/memory.h"
#include "vision/sensor/scene.h"

static const float MARGIN_RAD = 0.1F; /* round the object: a root template's reach, at arm's length */
static const float MOST_MASK_SHARE = 0.9F;
static const float LEAST_MASK_RAD2 = 0.0003F; /* 83 pixels of a Kinect */
static const float SUPPORT_SLACK_M = 0.03F;
static const float LEAST_MEASURED_SHARE = 0.2F, WHOLE_SHARE = 0.8F; /* of a mask, that has depth */
enum { MOST_SYMMETRY_ORDER = 12 };

struct mask_facts {
    struct kinectd_box2d box;
    size_t pixels, measured;
};

static struct mask_facts measure_mask(const struct frame *frame, const uint8_t *mask)
{
    struct mask_facts facts = {0};
    int width = frame->camera.width, left = width, right = 0, top = frame->camera.height, bottom = 0;
    for (int y = 0; y < frame->camera.height; y++) {
        for (int x = 0; x < width; x++) {
            if (!mask[y * width + x])
                continue;
            facts.pixels++;
            facts.measured += frame->depth_mm[y * width + x] != NO_DEPTH;
            left = min_int(left, x);
            right = max_int(right, x);
            top = min_int(top, y);
            bottom = y;
        }
    }
    facts.box = (struct kinectd_box2d){left, top, right - left + 1, bottom - top + 1};
    return facts;
}

static int check_mask(const struct camera *camera, const struct mask_facts *facts, struct error *error)
{
    size_t least_px = (size_t)(LEAST_MASK_RAD2 * camera->fx * camera->fy) + 1;
    if (facts->pixels == 0)
        return FAIL(error, EINVAL, "the mask is empty");
    if ((float)facts->pixels > MOST_MASK_SHARE * (float)camera_pixels(camera))
        return FAIL(error, EINVAL, "the mask covers the whole frame; it must cover the object alone");
    if (facts->pixels < least_px)
        return FAIL(error, EINVAL, "the object is too small: it covers %zu pixels, and needs %zu",
                    facts->pixels, least_px);
    return 0;
}

static void *crop(const void *pixels, size_t pixel_bytes, int width, struct kinectd_box2d box)
{
    char *cropped = memory_allocate((size_t)box.width * box.height, pixel_bytes);
    for (int y = 0; y < box.height; y++)
        memcpy(cropped + y * box.width * pixel_bytes,
               (const char *)pixels + ((box.y + y) * width + box.x) * pixel_bytes, box.width * pixel_bytes);
    return cropped;
}

static struct kinectd_box2d with_margin(struct kinectd_box2d box, const struct camera *camera)
{
    int margin_px = round_int(MARGIN_RAD * camera->fx);
    int left = max_int(box.x - margin_px, 0), top = max_int(box.y - margin_px, 0);
    return (struct kinectd_box2d){left, top, min_int(box.x + box.width + margin_px, camera->width) - left,
                                  min_int(box.y + box.height + margin_px, camera->height) - top};
}

/* The plane round the mask, if the object reaches down to it or has too little depth to tell. */
static bool find_support(const struct frame *frame, const uint8_t *mask, bool has_depth, enum cpu_level level,
                         struct plane *support)
{
    struct scene scene = {0};
    scene_prepare(&scene,
                  &(struct rgbd_image){frame->camera, frame->depth_mm, frame->depth_mm, NULL, frame->sensor},
                  ANY_DEPTH, NULL, level);
    const struct surface *surface = &scene.surface;
    int votes[MOST_PLANES + 1] = {0}, best = NO_PLANE;
    for (int y = SURFACE_BORDER; y < surface->grid.height - SURFACE_BORDER; y++) {
        for (int cell = y * surface->grid.width + SURFACE_BORDER;
             cell < (y + 1) * surface->grid.width - SURFACE_BORDER; cell++) {
            int plane = scene.planes.ids[cell];
            bool is_low = !has_depth ||
                          (surface->depth_m[cell] > 0 && scene.foreground.heights_m[cell] < SUPPORT_SLACK_M);
            if (plane != NO_PLANE && is_low && mask[surface_pixel(surface, cell)] &&
                ++votes[plane] > votes[best])
                best = plane;
        }
    }
    *support = scene.planes.list[best];
    scene_clear(&scene);
    return best != NO_PLANE;
}

static int check_room(const struct lesson *lesson, int more, struct error *error)
{
    if (lesson->mesh.triangle_count > 0)
        return FAIL(error, EINVAL, "'%s' was taught from a mesh, so views cannot be added to it",
                    lesson->label);
    if (lesson->view_count + more > LESSON_MAX_VIEWS)
        return FAIL(error, E2BIG, "an object may have %d views at most", LESSON_MAX_VIEWS);
    return 0;
}

struct frame *lesson_copy_frame(const struct frame *frame)
{
    size_t pixels = camera_pixels(&frame->camera);
    struct frame_pool *pool = frame_pool_create();
    struct frame *copy = frame_pool_take(pool, &frame->camera);
    frame_pool_destroy(pool);
    copy->sensor = frame->sensor;
    copy->has_colour = rgbd_image_of(frame, NULL).rgb != NULL;
    memcpy(copy->depth_mm, frame->depth_mm, pixels * sizeof *frame->depth_mm);
    if (copy->has_colour)
        memcpy(copy->rgb, frame->rgb, 3 * pixels);
    return copy;
}

/* Whenever the list is full, every other frame goes, and from then on they are kept half as often. */
static void keep_frame(struct lesson *lesson, const struct frame *frame, struct kinectd_box2d box)
{
    if (lesson->frame_count == LESSON_MAX_FRAMES) {
        for (int i = 0; i < LESSON_MAX_FRAMES; i += 2) {
            frame_release(&lesson->frames[i + 1].frame);
            lesson->frames[i / 2] = lesson->frames[i];
        }
        lesson->frame_count /= 2;
        lesson->frame_halvings++;
    }
    if (lesson->view_count % (1 << lesson->frame_halvings) == 0)
        lesson->frames[lesson->frame_count++] = (struct lesson_frame){lesson_copy_frame(frame), box};
}

static void release_frames(struct lesson *lesson)
{
    while (lesson->frame_count > 0)
        frame_release(&lesson->frames[--lesson->frame_count].frame);
}

int lesson_add_view(struct lesson *lesson, const struct frame *frame, const uint8_t *mask,
                    enum cpu_level level, struct error *error)
{
    const struct camera *camera = &frame->camera;
    struct mask_facts facts = measure_mask(frame, mask);
    int result = check_room(lesson, 1, error);
    if (result == 0)
        result = check_mask(camera, &facts, error);
    if (result < 0)
        return result;
    struct plane support;
    bool has_depth = (float)facts.measured > LEAST_MEASURED_SHARE * (float)facts.pixels;
    bool has_support =
        find_support(frame, mask, (float)facts.measured > WHOLE_SHARE * (float)facts.pixels, level, &support);
    if (!has_depth && !(has_support && rgbd_image_of(frame, NULL).rgb))
        return FAIL(error, EINVAL,
                    "the object has almost no depth: it is too near, or it is shiny, clear or black and no "
                    "table shows round it");
    struct kinectd_box2d box = with_margin(facts.box, camera);
    struct taught_view view = {
        .camera = {box.width, box.height, camera->fx, camera->fy, camera->cx - (float)box.x,
                   camera->cy - (float)box.y},
        .depth_mm = crop(frame->depth_mm, sizeof *frame->depth_mm, camera->width, box),
        .has_support = has_support,
        .support = support,
        .rgb = rgbd_image_of(frame, NULL).rgb ? crop(frame->rgb, 3, camera->width, box) : NULL,
        .mask = crop(mask, 1, camera->width, box),
    };
    keep_frame(lesson, frame, facts.box);
    RESIZE(lesson->views, lesson->view_count + 1);
    lesson->views[lesson->view_count++] = view;
    return 0;
}

int lesson_extend(struct lesson *lesson, struct lesson *more, struct error *error)
{
    if (more->mesh.triangle_count > 0)
        return FAIL(error, EINVAL,
                    "a mesh is the whole object, so it cannot be added to an earlier lesson; replace that");
    int result = check_room(lesson, more->view_count, error);
    if (result < 0)
        return result;
    RESIZE(lesson->views, lesson->view_count + more->view_count);
    for (int i = 0; i < more->view_count; i++)
        lesson->views[lesson->view_count++] = more->views[i];
    release_frames(lesson);
    memcpy(lesson->frames, more->frames, sizeof lesson->frames);
    lesson->frame_count = more->frame_count;
    more->view_count = more->frame_count = 0;
    return 0;
}

int lesson_check_size(struct vec3 size_m, struct error *error)
{
    float longest_m = max_float(size_m.x, max_float(size_m.y, size_m.z));
    if (longest_m >= LESSON_LEAST_SIZE_M && longest_m <= LESSON_MOST_SIZE_M)
        return 0;
    return FAIL(error, ERANGE, "the mesh is %.3g m long, and an object must be from %g to %g m", longest_m,
                LESSON_LEAST_SIZE_M, LESSON_MOST_SIZE_M);
}

int lesson_declare_symmetry(struct symmetry *symmetry, const double orders[3], struct error *error)
{
    for (int axis = 0; axis < 3; axis++) {
        if (orders[axis] < 0 || orders[axis] > MOST_SYMMETRY_ORDER || orders[axis] != floor(orders[axis]))
            return FAIL(error, EINVAL, "an axis has 1 to %d equal turns, or 0 if round; not %g",
                        MOST_SYMMETRY_ORDER, orders[axis]);
        symmetry->order[axis] = (int)orders[axis];
    }
    symmetry->declared = true;
    return 0;
}

void lesson_clear(struct lesson *lesson)
{
    for (int i = 0; i < lesson->view_count; i++) {
        free(lesson->views[i].depth_mm);
        free(lesson->views[i].rgb);
        free(lesson->views[i].mask);
    }
    free(lesson->views);
    release_frames(lesson);
    mesh_clear(&lesson->mesh);
    *lesson = (struct lesson){0};
}
