#include "service/lessons/thumbnail.h"

#include <errno.h>
#include <string.h>

#include "base/memory.h"
#include "base/thread.h"
#include "formats/models/object_file.h"
#include "vision/render/renderer.h"

/* The picture is drawn SAMPLES times as large and averaged, which smooths its edges. */
enum { SIDE_PX = 96, SAMPLES = 3, DRAWN_PX = SAMPLES * SIDE_PX, BACKGROUND = 40 };

typedef uint8_t drawing[DRAWN_PX][DRAWN_PX][3];

struct thumbnailer {
    char *path; /* of the model in hand; NULL if there is none */
    uint64_t hash;
    pthread_t thread;

    /* The thread's own, until it is joined. */
    int status;
    struct image_file png;
    struct error error;
};

static void draw_view(const struct taught_view *view, drawing picture)
{
    int width = view->camera.width, height = view->camera.height, side = max_int(width, height);
    for (int row = 0; row < DRAWN_PX; row++)
        for (int column = 0; column < DRAWN_PX; column++) {
            int x = column * side / DRAWN_PX - (side - width) / 2,
                y = row * side / DRAWN_PX - (side - height) / 2;
            if (x < 0 || x >= width || y < 0 || y >= height || !view->mask[y * width + x])
                continue;
            for (int channel = 0; channel < 3; channel++)
                picture[row][column][channel] =
                    view->rgb ? view->rgb[3 * (y * width + x) + channel] : MESH_PLAIN_GREY;
        }
}

/* From the side and above, if z is up, and near enough that the mesh's bounding sphere fills the picture. */
static void draw_mesh(const struct mesh *mesh, drawing picture)
{
    const float distance_in_diameters = 3;
    struct bounds bounds = mesh_bounds(mesh);
    float distance_m = distance_in_diameters * vec3_length(bounds_size(bounds));
    struct vec3 centre = bounds_centre(bounds), towards_eye = vec3_unit(vec3(2, -3, 2));
    struct placed_mesh placed = {
        mesh,
        camera_looking_at(vec3_add(centre, vec3_scale(towards_eye, distance_m)), centre, vec3(0, 0, 1))};
    float focal_px = distance_in_diameters * DRAWN_PX, middle_px = (DRAWN_PX - 1) / 2.0F;
    struct camera camera = {DRAWN_PX, DRAWN_PX, focal_px, focal_px, middle_px, middle_px};
    struct renderer *renderer = renderer_create();
    const struct rendering *drawn = render(renderer, &camera, &placed, 1, &LIGHTING_FROM_CAMERA);
    for (size_t i = 0; i < camera_pixels(&camera); i++)
        if (drawn->ids[i])
            memcpy(picture[i / DRAWN_PX][i % DRAWN_PX], drawn->rgb + 3 * i, 3);
    renderer_destroy(renderer);
}

static int encode_shrunk(drawing picture, struct image_file *png, struct error *error)
{
    uint8_t shrunk[SIDE_PX][SIDE_PX][3];
    for (int y = 0; y < SIDE_PX; y++)
        for (int x = 0; x < SIDE_PX; x++)
            for (int channel = 0; channel < 3; channel++) {
                int sum = 0;
                for (int i = 0; i < SAMPLES * SAMPLES; i++)
                    sum += picture[SAMPLES * y + i / SAMPLES][SAMPLES * x + i % SAMPLES][channel];
                shrunk[y][x][channel] = (uint8_t)(sum / (SAMPLES * SAMPLES));
            }
    return image_encode_png((struct image_shape){SIDE_PX, SIDE_PX, IMAGE_RGB8}, shrunk, png, error);
}

static void *make(void *context)
{
    struct thumbnailer *thumbnailer = context;
    thread_lower_priority();
    struct lesson lesson;
    if ((thumbnailer->status = object_file_read(thumbnailer->path, &lesson, &thumbnailer->error)) < 0)
        return NULL;
    drawing *picture = NEW(drawing, 1);
    memset(picture, BACKGROUND, sizeof *picture);
    if (lesson.view_count > 0)
        draw_view(&lesson.views[0], *picture);
    else
        draw_mesh(&lesson.mesh, *picture);
    thumbnailer->status = encode_shrunk(*picture, &thumbnailer->png, &thumbnailer->error);
    free(picture);
    lesson_clear(&lesson);
    return NULL;
}

struct thumbnailer *thumbnailer_create(void)
{
    return NEW(struct thumbnailer, 1);
}

static void clear(struct thumbnailer *thumbnailer)
{
    free(thumbnailer->path);
    free(thumbnailer->png.bytes);
    *thumbnailer = (struct thumbnailer){0};
}

void thumbnailer_destroy(struct thumbnailer *thumbnailer)
{
    if (thumbnailer && thumbnailer->path) {
        pthread_join(thumbnailer->thread, NULL);
        clear(thumbnailer);
    }
    free(thumbnailer);
}

int thumbnailer_get(struct thumbnailer *thumbnailer, const struct model_entry *model, struct image_file *png,
                    struct error *error)
{
    bool is_asked_for = thumbnailer->path && thumbnailer->hash == model->hash;
    bool is_free = !thumbnailer->path || pthread_tryjoin_np(thumbnailer->thread, NULL) == 0;
    if (is_free && is_asked_for) {
        int status = thumbnailer->status;
        *error = thumbnailer->error;
        *png = thumbnailer->png;
        thumbnailer->png.bytes = NULL;
        clear(thumbnailer);
        return status;
    }
    if (is_free) {
        clear(thumbnailer);
        thumbnailer->path = memory_format("%s", model->path);
        thumbnailer->hash = model->hash;
        thumbnailer->thread = thread_start("thumbnail", make, thumbnailer);
    }
    return FAIL(error, EINPROGRESS, "thumbnails are still being drawn; try again");
}
