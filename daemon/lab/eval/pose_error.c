#include "lab/eval/pose_error.h"

#include "base/files.h"
#include "base/memory.h"
#include "protocol/json.h"

enum { MOST_INFO_BYTES = 16 << 20 };

static int read_facts(struct true_shape *shape, const char *scene, const char *label, struct error *error)
{
    const double least_m = 1e-4, most_m = 100;
    char *path = memory_format("%s/meshes/info.json", scene), *text = NULL;
    size_t size;
    cJSON *root = NULL;
    const cJSON *facts;
    int status = file_read(path, MOST_INFO_BYTES, &text, &size, error);
    if (status == 0 &&
        ((status = json_parse(text, size, &root, error)) < 0 ||
         (status = json_get_object(root, label, &facts, error)) < 0 ||
         (status = json_get_number(facts, "diameter", least_m, most_m, &shape->diameter_m, error)) < 0 ||
         (status = json_get_bool(facts, "symmetric", &shape->is_symmetric, error)) < 0))
        error_prefix(error, "%s", path);
    cJSON_Delete(root);
    free(text);
    free(path);
    return status;
}

int true_shape_read(struct true_shape *shape, const char *scene, const char *label, struct error *error)
{
    char *path = memory_format("%s/meshes/%s.ply", scene, label);
    int status = read_facts(shape, scene, label, error);
    if (status == 0 && (status = mesh_file_read(path, &shape->mesh, error)) == 0)
        mesh_scale(&shape->mesh, vec3(1 / MM_PER_M, 1 / MM_PER_M, 1 / MM_PER_M));
    free(path);
    return status;
}

void true_shape_clear(struct true_shape *shape)
{
    mesh_clear(&shape->mesh);
}

/* The farthest that a moved vertex is from every unmoved one. A vertex is settled by the first that lies
 * nearer than the record, and the one that settled the vertex before it is a good start. */
static float widest_gap_m(const struct mesh *mesh, struct pose move)
{
    float widest_m2 = 0;
    for (int i = 0, other = 0; i < mesh->vertex_count; i++) {
        struct vec3 moved = pose_apply(&move, mesh->vertices[i]);
        float nearest_m2 = INFINITY;
        for (int tried = 0; tried < mesh->vertex_count; tried++) {
            struct vec3 gap = vec3_sub(moved, mesh->vertices[other]);
            nearest_m2 = min_float(nearest_m2, vec3_dot(gap, gap));
            if (nearest_m2 <= widest_m2)
                break;
            other = other + 1 < mesh->vertex_count ? other + 1 : 0;
        }
        widest_m2 = max_float(widest_m2, nearest_m2);
    }
    return sqrtf(widest_m2);
}

double pose_error_m(const struct true_shape *shape, const struct kinectd_pose *found,
                    const struct kinectd_pose *truth)
{
    const struct mesh *mesh = &shape->mesh;
    struct pose move = pose_compose(pose_invert(pose_from_message(truth)), pose_from_message(found));
    struct vec3 centre = bounds_centre(mesh_bounds(mesh));
    if (vec3_length(vec3_sub(pose_apply(&move, centre), centre)) > shape->diameter_m)
        return INFINITY;
    if (shape->is_symmetric)
        return max_float(widest_gap_m(mesh, move), widest_gap_m(mesh, pose_invert(move)));
    double sum_m = 0;
    for (int i = 0; i < mesh->vertex_count; i++)
        sum_m += vec3_length(vec3_sub(pose_apply(&move, mesh->vertices[i]), mesh->vertices[i]));
    return sum_m / mesh->vertex_count;
}
