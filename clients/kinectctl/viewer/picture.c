#include "clients/kinectctl/viewer/picture.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "protocol/image_codec.h"
#include "protocol/message_codec.h"

enum { JPEG_QUALITY = 85, GRID_COLUMNS = 160, NEAREST_MM = 450, STOP_COUNT = 7 };

/* From near to far, and ever darker. The scale is logarithmic, which suits a table as well as a room. */
static const uint8_t stops[STOP_COUNT][3] = {{255, 247, 205}, {255, 190, 80}, {240, 100, 75}, {175, 65, 150},
                                             {65, 95, 200},   {25, 115, 135}, {20, 55, 65}};

void painter_init(struct painter *painter)
{
    memset(painter, 0, sizeof *painter);
    pthread_mutex_init(&painter->lock, NULL);
    for (int mm = 1; mm <= PICTURE_FARTHEST_MM; mm++) {
        double share = log(fmax(mm, NEAREST_MM) / NEAREST_MM) / log((double)PICTURE_FARTHEST_MM / NEAREST_MM);
        double place = share * (STOP_COUNT - 1);
        int stop = (int)fmin(place, STOP_COUNT - 2);
        for (int channel = 0; channel < 3; channel++)
            painter->palette[mm][channel] = (uint8_t)lround(
                stops[stop][channel] + (place - stop) * (stops[stop + 1][channel] - stops[stop][channel]));
    }
}

void painter_clear(struct painter *painter)
{
    free(painter->buffer.images);
    pthread_mutex_destroy(&painter->lock);
}

static int encode_image(struct painter *painter, enum picture_view view, struct image_file *jpeg,
                        struct error *error)
{
    const struct kinectd_frame *frame = &painter->buffer.frame;
    struct image_shape shape = {frame->capture.camera.width, frame->capture.camera.height, IMAGE_RGB8};
    if (view == PICTURE_COLOUR && frame->rgb)
        return image_encode_jpeg(shape, frame->rgb, JPEG_QUALITY, jpeg, error);
    const uint16_t *depth_mm =
        view == PICTURE_FILLED && frame->filled_mm ? frame->filled_mm : frame->depth_mm;
    uint8_t *rgb = malloc(image_bytes(shape));
    if (!rgb)
        return FAIL(error, ENOMEM, "out of memory");
    for (int i = 0; i < shape.width * shape.height; i++)
        memcpy(rgb + 3 * i,
               painter->palette[depth_mm[i] < PICTURE_FARTHEST_MM ? depth_mm[i] : PICTURE_FARTHEST_MM], 3);
    int result = image_encode_jpeg(shape, rgb, JPEG_QUALITY, jpeg, error);
    free(rgb);
    return result;
}

struct grid {
    int step_px, columns, rows;
};

static struct grid grid_of(const struct kinectd_camera *camera)
{
    int step_px = (camera->width + GRID_COLUMNS - 1) / GRID_COLUMNS;
    return (struct grid){step_px, (camera->width + step_px - 1) / step_px,
                         (camera->height + step_px - 1) / step_px};
}

/* For the page's legend. */
static void describe_palette(cJSON *root)
{
    cJSON *palette = cJSON_AddObjectToObject(root, "palette");
    json_add_integer(palette, "nearest_mm", NEAREST_MM);
    json_add_integer(palette, "farthest_mm", PICTURE_FARTHEST_MM);
    cJSON *list = cJSON_AddArrayToObject(palette, "stops");
    for (int i = 0; i < STOP_COUNT; i++)
        json_add_numbers(list, NULL, (double[]){stops[i][0], stops[i][1], stops[i][2]}, 3, 0);
}

static char *describe(const struct scene *scene, const struct kinectd_frame *frame, struct grid grid)
{
    cJSON *root = cJSON_CreateObject();
    json_add_integer(root, "tag", (int64_t)scene->tag);
    message_add_capture(root, &frame->capture);
    cJSON_AddBoolToObject(root, "has_colour", frame->rgb != NULL);
    describe_palette(root);
    cJSON *sampling = cJSON_AddObjectToObject(root, "grid");
    json_add_integer(sampling, "step", grid.step_px);
    json_add_integer(sampling, "columns", grid.columns);
    json_add_integer(sampling, "rows", grid.rows);
    cJSON *messages = cJSON_AddArrayToObject(root, "messages");
    for (int detector = 0; detector < KINECTD_DETECTOR_COUNT; detector++)
        if (scene->messages[detector])
            cJSON_AddItemToArray(messages, cJSON_CreateRaw(scene->messages[detector]));
    return json_finish(root);
}

static int assemble(const struct scene *scene, const struct kinectd_frame *frame,
                    const struct image_file *jpeg, char **bytes, size_t *length, struct error *error)
{
    struct grid grid = grid_of(&frame->capture.camera);
    char *json = describe(scene, frame, grid);
    *length =
        json ? sizeof(uint32_t) + strlen(json) + 1 + sizeof(uint16_t) * grid.columns * grid.rows + jpeg->size
             : 0;
    *bytes = json ? malloc(*length) : NULL;
    if (*bytes) {
        char *at = mempcpy(*bytes, &(uint32_t){(uint32_t)*length}, sizeof(uint32_t));
        at = stpcpy(at, json) + 1;
        for (int row = 0; row < grid.rows; row++)
            for (int column = 0; column < grid.columns; column++)
                at =
                    mempcpy(at, frame->depth_mm + (row * frame->capture.camera.width + column) * grid.step_px,
                            sizeof(uint16_t));
        memcpy(at, jpeg->bytes, jpeg->size);
    }
    free(json);
    return *bytes ? 0 : FAIL(error, ENOMEM, "out of memory");
}

int painter_paint(struct painter *painter, struct scene *scene, enum picture_view view, char **bytes,
                  size_t *length, struct error *error)
{
    struct image_file jpeg = {0};
    pthread_mutex_lock(&painter->lock);
    int result = frame_buffer_decode(&painter->buffer, &scene->frame, error);
    if (result == 0)
        result = encode_image(painter, view, &jpeg, error);
    if (result == 0)
        result = assemble(scene, &painter->buffer.frame, &jpeg, bytes, length, error);
    pthread_mutex_unlock(&painter->lock);
    free(jpeg.bytes);
    return result;
}

static int describe_pixel(const struct kinectd_frame *frame, long x, long y, char **json, struct error *error)
{
    const struct kinectd_camera *camera = &frame->capture.camera;
    if (x < 0 || y < 0 || x >= camera->width || y >= camera->height)
        return FAIL(error, ERANGE, "the pixel lies outside the %dx%d picture", camera->width, camera->height);
    long pixel = y * camera->width + x;
    cJSON *root = cJSON_CreateObject();
    json_add_integer(root, "measured_mm", frame->depth_mm[pixel]);
    if (frame->filled_mm)
        json_add_integer(root, "filled_mm", frame->filled_mm[pixel]);
    *json = json_finish(root);
    return *json ? 0 : FAIL(error, ENOMEM, "out of memory");
}

int painter_probe(struct painter *painter, zmq_msg_t *frame, long x, long y, char **json, struct error *error)
{
    pthread_mutex_lock(&painter->lock);
    int result = frame_buffer_decode(&painter->buffer, frame, error);
    if (result == 0)
        result = describe_pixel(&painter->buffer.frame, x, y, json, error);
    pthread_mutex_unlock(&painter->lock);
    return result;
}
