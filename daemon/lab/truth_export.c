#include "lab/truth_export.h"

#include <inttypes.h>

#include "base/files.h"
#include "lab/mesh/ply.h"
#include "protocol/decimals.h"
#include "protocol/image_codec.h"
#include "protocol/message_codec.h"
#include "sources/simulator.h"

struct truth_export {
    struct source *source;
    char *folder;
    cJSON *poses;             /* scene_gt.json */
    cJSON *names;             /* objects.json */
    cJSON *mesh_facts;        /* meshes/info.json */
    struct byte_buffer lines; /* truth.jsonl */
};

struct truth_export *truth_export_create(struct source *source, const char *folder)
{
    if (!simulator_truth(source))
        return NULL;
    struct truth_export *export = NEW(struct truth_export, 1);
    *export = (struct truth_export){
        source, memory_format("%s", folder), cJSON_CreateObject(), cJSON_CreateObject(), cJSON_CreateObject(),
        {0}};
    return export;
}

void truth_export_destroy(struct truth_export *export)
{
    if (!export)
        return;
    cJSON_Delete(export->poses);
    cJSON_Delete(export->names);
    cJSON_Delete(export->mesh_facts);
    free(export->lines.bytes);
    free(export->folder);
    free(export);
}

static int write_file(const struct truth_export *export, const char *subfolder, const char *name,
                      struct span contents, struct error *error)
{
    char *folder = memory_format("%s/%s", export->folder, subfolder),
         *path = memory_format("%s/%s", folder, name);
    int status = folder_make(folder, error);
    if (status == 0)
        status = file_write_atomic(path, contents.bytes, contents.size, FILE_KEEP_EXISTING, error);
    free(path);
    free(folder);
    return status;
}

static int write_mask(const struct truth_export *export, const struct camera *camera, const uint8_t *owners,
                      int index, int64_t file_number, struct error *error)
{
    uint8_t *mask = NEW(uint8_t, camera_pixels(camera));
    for (size_t i = 0; i < camera_pixels(camera); i++)
        mask[i] = owners[i] == index + 1 ? UINT8_MAX : 0;
    struct image_file image = {0};
    char *name = memory_format("%06" PRId64 "_%06d.png", file_number, index);
    int status = image_encode_png((struct image_shape){camera->width, camera->height, IMAGE_GREY8}, mask,
                                  &image, error);
    if (status == 0)
        status = write_file(export, "mask_visib", name, (struct span){image.bytes, image.size}, error);
    free(name);
    free(image.bytes);
    free(mask);
    return status;
}

static float diameter_m(const struct mesh *mesh)
{
    float longest_m = 0;
    for (int i = 0; i < mesh->vertex_count; i++)
        for (int k = 0; k < i; k++)
            longest_m = max_float(longest_m, vec3_length(vec3_sub(mesh->vertices[i], mesh->vertices[k])));
    return longest_m;
}

/* Names the thing and writes its mesh, the first time that it is seen. */
static int introduce(struct truth_export *export, const struct simulator_thing *thing, struct error *error)
{
    const char *label = thing->detection.label;
    if (json_member(export->mesh_facts, label))
        return 0;
    char *id = memory_format("%d", thing->id), *name = memory_format("%s.ply", label);
    json_add_text(export->names, id, label);
    cJSON *facts = cJSON_AddObjectToObject(export->mesh_facts, label);
    json_add_number(facts, "diameter", diameter_m(thing->mesh), METRE_DECIMALS);
    cJSON_AddBoolToObject(facts, "symmetric", thing->is_symmetric);
    struct byte_buffer file = {0};
    ply_encode(thing->mesh, &file);
    int status = write_file(export, "meshes", name, buffer_span(&file), error);
    free(file.bytes);
    free(name);
    free(id);
    return status;
}

static cJSON *describe_bop_pose(const struct simulator_thing *thing)
{
    struct pose pose = pose_from_message(&thing->detection.pose);
    double rotation[9], position_mm[3];
    for (int row = 0; row < 3; row++)
        vec3_to_array(pose.rotation.row[row], &rotation[3 * row]);
    vec3_to_array(vec3_scale(pose.position, MM_PER_M), position_mm);
    cJSON *entry = cJSON_CreateObject();
    json_add_integer(entry, "obj_id", thing->id);
    json_add_numbers(entry, "cam_R_m2c", rotation, COUNT_OF(rotation), UNIT_DECIMALS);
    json_add_numbers(entry, "cam_t_m2c", position_mm, COUNT_OF(position_mm), 2);
    return entry;
}

/* As a detector would report it: furniture has no pose. */
static cJSON *describe_label(const struct simulator_thing *thing)
{
    const struct kinectd_detection *detection = &thing->detection;
    cJSON *entry = cJSON_CreateObject();
    json_add_text(entry, "label", detection->label);
    message_add_box2d(entry, &detection->box2d);
    message_add_box3d(entry, &detection->box3d);
    if (!thing->is_furniture)
        message_add_pose(entry, "pose", &detection->pose);
    return entry;
}

int truth_export_frame(struct truth_export *export, const struct frame *frame, int64_t file_number,
                       struct error *error)
{
    if (!export)
        return 0;
    const struct simulator_truth *truth = simulator_truth(export->source);
    char *key = memory_format("%" PRId64, file_number);
    cJSON *poses = cJSON_AddArrayToObject(export->poses, key), *message = cJSON_CreateObject();
    json_add_integer(message, "frame", file_number);
    cJSON *labels = cJSON_AddArrayToObject(message, "detections");
    int status = 0;
    for (int i = 0; i < truth->count && status == 0; i++) {
        cJSON_AddItemToArray(poses, describe_bop_pose(&truth->things[i]));
        cJSON_AddItemToArray(labels, describe_label(&truth->things[i]));
        status = introduce(export, &truth->things[i], error);
        if (status == 0)
            status = write_mask(export, &frame->camera, truth->owners, i, file_number, error);
    }
    char *line = json_finish(message);
    buffer_put(&export->lines, line, strlen(line));
    buffer_put(&export->lines, "\n", 1);
    free(line);
    free(key);
    return status;
}

static int write_json(const struct truth_export *export, const char *subfolder, const char *name,
                      const cJSON *root, struct error *error)
{
    char *text = cJSON_PrintUnformatted(root);
    int status = write_file(export, subfolder, name, span_of_text(text), error);
    free(text);
    return status;
}

int truth_export_finish(struct truth_export *export, struct error *error)
{
    if (!export)
        return 0;
    int status = write_json(export, ".", "scene_gt.json", export->poses, error);
    if (status == 0)
        status = write_json(export, ".", "objects.json", export->names, error);
    if (status == 0)
        status = write_json(export, "meshes", "info.json", export->mesh_facts, error);
    return status < 0 ? status : write_file(export, ".", "truth.jsonl", buffer_span(&export->lines), error);
}
