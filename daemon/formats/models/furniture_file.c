/* The manifest has `features`, the version of all that weights depend on, `classes`, `seed`, `views` and,
 * if there are two, `networks`.
 * The members are little-endian:
 *     basis     struct basis
 *     network   the upper halves of the floats: all their low bytes, then all their high ones
 *     network2  the same, for the second of an ensemble
 *     classes   the score's weights; then for each class its bias and a count of exemplars, each a
 *               struct exemplar_shape, its blocks and their weights */
#include "formats/models/furniture_file.h"

#include <errno.h>
#include <limits.h>

#include "formats/bytes.h"
#include "protocol/json.h"
#include "protocol/text.h"
#include "vision/furniture/model.h"

_Static_assert(FURNITURE_FEATURES_VERSION == 1,
               "migrate the models of earlier versions in furniture_file_read");

enum { HALF_BITS = 16 };

static const char *const NETWORK_MEMBERS[FURNITURE_MOST_NETWORKS] = {"network", "network2"};

#define LARGEST_NUMBER 1e6F

typedef bool member_reader(struct byte_cursor *cursor, struct furniture_model *model);

/* False for numbers that no training gives. */
static bool are_sane(const void *floats, size_t size)
{
    for (size_t at = 0; at < size; at += sizeof(float)) {
        float value;
        memcpy(&value, (const char *)floats + at, sizeof value);
        if (!(fabsf(value) < LARGEST_NUMBER))
            return false;
    }
    return true;
}

static bool take_into(struct byte_cursor *cursor, void *place, size_t size)
{
    struct span span = take_span(cursor, size);
    if (!cursor->overrun)
        memcpy(place, span.bytes, size);
    return !cursor->overrun;
}

static bool take_floats(struct byte_cursor *cursor, void *floats, size_t size)
{
    return take_into(cursor, floats, size) && are_sane(floats, size);
}

static bool take_basis(struct byte_cursor *cursor, struct furniture_model *model)
{
    return take_floats(cursor, &model->basis, sizeof model->basis);
}

/* Into the model's last network. */
static bool take_network(struct byte_cursor *cursor, struct furniture_model *model)
{
    struct network *network = model->networks[model->network_count - 1];
    size_t count = network_offset(NETWORK_LAYERS);
    struct span halves = take_span(cursor, 2 * count);
    for (size_t i = 0; i < count && !cursor->overrun; i++) {
        uint32_t bits = (uint32_t)(halves.bytes[count + i] << CHAR_BIT | halves.bytes[i]) << HALF_BITS;
        memcpy(&network->weights[i], &bits, sizeof bits);
    }
    if (cursor->overrun || !are_sane(network->weights, count * sizeof(float)))
        return false;
    network_quantise(network);
    return true;
}

static bool is_between(int value, int least, int most)
{
    return value >= least && value <= most;
}

static bool is_sound(const struct exemplar_shape *shape)
{
    const int32_t places[] = {shape->left, shape->right, shape->back, shape->front};
    for (size_t i = 0; i < COUNT_OF(places); i++)
        if (!is_between(places[i], -2 * CELLS_ACROSS, 3 * CELLS_ACROSS))
            return false;
    return is_between(shape->width, 1, EXEMPLAR_MOST_ACROSS) &&
           is_between(shape->length, 1, EXEMPLAR_MOST_ACROSS) &&
           is_between(shape->height, FIRST_LAYER_ABOVE_FLOOR, VOLUME_HIGH) &&
           is_between(shape->stride, 1, EXEMPLAR_MOST_ACROSS) &&
           is_between(shape->block_count, 1, EXEMPLAR_MOST_BLOCKS) &&
           are_sane(&shape->box, sizeof shape->box) && are_sane(&shape->scale, sizeof(float)) &&
           are_sane(&shape->bias, sizeof(float)) && shape->box.depth_m > 0 && shape->box.width_m > 0 &&
           shape->box.top > shape->box.bottom &&
           fabsf(shape->box.x) + fabsf(shape->box.y) < 2 * EXEMPLAR_MOST_ACROSS * CELL_M;
}

static bool take_exemplar(struct byte_cursor *cursor, struct exemplar *exemplar)
{
    const struct exemplar_shape *shape = &exemplar->shape;
    if (!take_into(cursor, &exemplar->shape, sizeof *shape) || !is_sound(shape))
        return false;
    exemplar->blocks = NEW(struct block, shape->block_count);
    exemplar->weights = memory_allocate_aligned(shape->block_count * PRODUCT_BLOCK_BYTES);
    take_into(cursor, exemplar->blocks, shape->block_count * sizeof(struct block));
    for (const struct block *block = exemplar->blocks; block < exemplar->blocks + shape->block_count; block++)
        if (block->x >= shape->width || block->y >= shape->length ||
            block->level >= VOLUME_HIGH / BLOCK_CELLS)
            return false;
    return take_into(cursor, exemplar->weights, shape->block_count * PRODUCT_BLOCK_BYTES);
}

static bool take_classes(struct byte_cursor *cursor, struct furniture_model *model)
{
    bool is_whole = take_floats(cursor, model->score_weights, sizeof model->score_weights);
    for (struct furniture_class *class = model->classes;
         is_whole && class < model->classes + model->class_count; class ++) {
        is_whole = take_floats(cursor, &class->bias, sizeof class->bias);
        uint32_t count = take_u32(cursor);
        is_whole = is_whole && count <= FURNITURE_MOST_EXEMPLARS;
        while (is_whole && class->exemplar_count < (int)count)
            is_whole = take_exemplar(cursor, &class->exemplars[class->exemplar_count++]);
    }
    return is_whole;
}

static int read_member(struct model_archive *archive, const char *name, member_reader *take,
                       struct furniture_model *model, struct error *error)
{
    void *bytes;
    size_t size;
    int status = model_archive_read(archive, name, &bytes, &size, error);
    if (status < 0)
        return status;
    struct byte_cursor cursor = {.left = {bytes, size}};
    if (!take(&cursor, model) || cursor.overrun || cursor.left.size > 0)
        status = FAIL(error, EINVAL, "%s: its member '%s' is damaged", model_archive_path(archive), name);
    free(bytes);
    return status;
}

static int read_networks(struct model_archive *archive, struct furniture_model *model, struct error *error)
{
    const cJSON *manifest = model_archive_manifest(archive);
    int count = 1, status = 0;
    if (cJSON_HasObjectItem(manifest, "networks") &&
        (status = json_get_int(manifest, "networks", 1, FURNITURE_MOST_NETWORKS, &count, error)) < 0)
        error_prefix(error, "%s", model_archive_path(archive));
    for (int i = 0; i < min_int(count, FURNITURE_MOST_NETWORKS) && status == 0; i++) {
        if (i == model->network_count)
            model->networks[model->network_count++] = network_create();
        status = read_member(archive, NETWORK_MEMBERS[i], take_network, model, error);
    }
    return status;
}

static int read_manifest(const struct model_archive *archive, struct furniture_model *model,
                         struct error *error)
{
    const cJSON *manifest = model_archive_manifest(archive), *labels, *label;
    if (model_archive_kind(archive) != MODEL_FURNITURE)
        return FAIL(error, EINVAL, "it is not a model of furniture");
    int version, status = json_get_int(manifest, "features", 1, INT32_MAX, &version, error);
    if (status < 0)
        return status;
    if (version > FURNITURE_FEATURES_VERSION)
        return FAIL(error, ENOTSUP, "its features are of version %d, newer than this kinectd's %d", version,
                    FURNITURE_FEATURES_VERSION);
    if ((status = json_get_array(manifest, "classes", &labels, error)) < 0)
        return status;
    if (!is_between(cJSON_GetArraySize(labels), 1, FURNITURE_MOST_CLASSES))
        return FAIL(error, EINVAL, "it must have 1 to %d classes", FURNITURE_MOST_CLASSES);
    cJSON_ArrayForEach(label, labels)
    {
        const char *text = cJSON_IsString(label) ? label->valuestring : "";
        if ((status = text_check_name("class", text, error)) < 0)
            return status;
        memcpy(model->classes[model->class_count++].label, text, strlen(text) + 1);
    }
    return 0;
}

int furniture_file_read(const char *path, struct furniture_model **model, struct error *error)
{
    struct model_archive *archive;
    int status = model_archive_open(path, &archive, error);
    if (status < 0)
        return status;
    struct furniture_model *read = furniture_model_create();
    if ((status = read_manifest(archive, read, error)) < 0)
        error_prefix(error, "%s", path);
    if (status == 0 && (status = read_member(archive, "basis", take_basis, read, error)) == 0 &&
        (status = read_networks(archive, read, error)) == 0)
        status = read_member(archive, "classes", take_classes, read, error);
    model_archive_close(archive);
    if (status < 0)
        furniture_model_destroy(read);
    else
        *model = read;
    return status;
}

static struct byte_buffer put_network(const struct network *network)
{
    size_t count = network_offset(NETWORK_LAYERS);
    struct byte_buffer buffer = {0};
    uint8_t *halves = buffer_extend(&buffer, 2 * count);
    for (size_t i = 0; i < count; i++) {
        uint32_t bits;
        memcpy(&bits, &network->weights[i], sizeof bits);
        bits = (bits + (1 << (HALF_BITS - 1))) >> HALF_BITS;
        halves[i] = (uint8_t)bits;
        halves[count + i] = bits >> CHAR_BIT;
    }
    return buffer;
}

static struct byte_buffer put_classes(const struct furniture_model *model)
{
    struct byte_buffer buffer = {0};
    buffer_put(&buffer, model->score_weights, sizeof model->score_weights);
    for (const struct furniture_class *class = model->classes; class < model->classes + model->class_count;
         class ++) {
        buffer_put(&buffer, &class->bias, sizeof class->bias);
        put_u32(&buffer, class->exemplar_count);
        for (int i = 0; i < class->exemplar_count; i++) {
            const struct exemplar *exemplar = &class->exemplars[i];
            buffer_put(&buffer, &exemplar->shape, sizeof exemplar->shape);
            buffer_put(&buffer, exemplar->blocks, exemplar->shape.block_count * sizeof(struct block));
            buffer_put(&buffer, exemplar->weights, exemplar->shape.block_count * PRODUCT_BLOCK_BYTES);
        }
    }
    return buffer;
}

int furniture_file_write(const char *path, const char *label, const struct furniture_model *model,
                         const struct furniture_origin *origin, struct error *error)
{
    cJSON *fields = cJSON_CreateObject();
    json_add_integer(fields, "features", FURNITURE_FEATURES_VERSION);
    json_add_integer(fields, "seed", origin->seed);
    json_add_integer(fields, "views", origin->views);
    if (model->network_count > 1)
        json_add_integer(fields, "networks", model->network_count);
    cJSON *labels = cJSON_AddArrayToObject(fields, "classes");
    for (int index = 0; index < model->class_count; index++)
        json_add_text(labels, NULL, model->classes[index].label);

    struct byte_buffer networks[FURNITURE_MOST_NETWORKS] = {0}, classes = put_classes(model), members = {0};
    *BUFFER_APPEND(&members, struct model_member) =
        (struct model_member){"basis", &model->basis, sizeof model->basis, false};
    for (int i = 0; i < model->network_count; i++) {
        networks[i] = put_network(model->networks[i]);
        *BUFFER_APPEND(&members, struct model_member) =
            (struct model_member){NETWORK_MEMBERS[i], networks[i].bytes, networks[i].size, false};
    }
    *BUFFER_APPEND(&members, struct model_member) =
        (struct model_member){"classes", classes.bytes, classes.size, false};
    buffer_put(&members, origin->meshes, origin->mesh_count * sizeof *origin->meshes);
    struct model_contents contents = {MODEL_FURNITURE, label, fields,
                                      BUFFER_ITEMS(&members, struct model_member),
                                      BUFFER_COUNT(&members, struct model_member)};
    int status = model_archive_write(path, &contents, FILE_REPLACE_EXISTING, error);
    free(members.bytes);
    for (int i = 0; i < model->network_count; i++)
        free(networks[i].bytes);
    free(classes.bytes);
    cJSON_Delete(fields);
    return status;
}
