#include "vision/objects/teach/skin.h"

#include "base/memory.h"

enum { VOXELS_A_SIDE = 40, SHARE_SAMPLES = 1500, MOST_CHROMA_GAP = 24, MOST_SHADE_GAP = 45 };
static const float LEAST_TOLERANCE_M = 0.004F; /* the sensor tells no more */
static const float TOLERANCE_RADII = 0.045F;

static int voxel_along(const struct skin *skin, float place_m)
{
    return (int)clamp_float((place_m + skin->radius_m) / skin->voxel_m, 0, VOXELS_A_SIDE - 1);
}

static int voxel_at(int x, int y, int z)
{
    return (z * VOXELS_A_SIDE + y) * VOXELS_A_SIDE + x;
}

struct skin skin_gather(const struct object_model *model)
{
    int count = model->view_count * VIEW_POINTS;
    struct skin skin = {.count = count,
                        .points = NEW(struct skin_point, count),
                        .radius_m = model->diameter_m / 2,
                        .voxel_m = model->diameter_m / VOXELS_A_SIDE,
                        .tolerance_m = max_float(LEAST_TOLERANCE_M, TOLERANCE_RADII * model->diameter_m / 2),
                        .first_in_voxel = NEW(int32_t, voxel_at(0, 0, VOXELS_A_SIDE)),
                        .next_in_voxel = NEW(int32_t, count)};
    for (int i = 0; i < count; i++) {
        const struct view *view = &model->views[i % model->view_count];
        struct pose to_box = pose_invert(view->box.pose);
        int k = VIEW_POINTS - 1 - i / model->view_count; /* a cloud starts with its extremes */
        struct vec3 point = pose_apply(&to_box, cloud_point(&view->cloud, k));
        skin.points[i] = (struct skin_point){
            point, mat3_apply(&to_box.rotation, cloud_normal(&view->cloud, k)), view->cloud.tints[k]};
        int voxel =
            voxel_at(voxel_along(&skin, point.x), voxel_along(&skin, point.y), voxel_along(&skin, point.z));
        skin.next_in_voxel[i] = skin.first_in_voxel[voxel];
        skin.first_in_voxel[voxel] = i + 1;
    }
    return skin;
}

void skin_clear(struct skin *skin)
{
    free(skin->points);
    free(skin->first_in_voxel);
    free(skin->next_in_voxel);
    *skin = (struct skin){0};
}

static bool look_alike(struct tint a, struct tint b)
{
    return abs(a.red_green - b.red_green) + abs(a.yellow_blue - b.yellow_blue) < MOST_CHROMA_GAP &&
           abs(a.shade - b.shade) < MOST_SHADE_GAP;
}

static bool voxel_has(const struct skin *skin, int voxel, struct vec3 point, const struct tint *tint)
{
    for (int i = skin->first_in_voxel[voxel]; i > 0; i = skin->next_in_voxel[i - 1]) {
        struct vec3 gap = vec3_sub(skin->points[i - 1].point, point);
        if (vec3_dot(gap, gap) < square(skin->tolerance_m) &&
            (!tint || look_alike(*tint, skin->points[i - 1].tint)))
            return true;
    }
    return false;
}

bool skin_keeps(const struct skin *skin, int index, const struct pose *motion, bool by_colour)
{
    struct vec3 point = pose_apply(motion, skin->points[index].point);
    float reach_m = skin->tolerance_m;
    for (int z = voxel_along(skin, point.z - reach_m); z <= voxel_along(skin, point.z + reach_m); z++)
        for (int y = voxel_along(skin, point.y - reach_m); y <= voxel_along(skin, point.y + reach_m); y++)
            for (int x = voxel_along(skin, point.x - reach_m); x <= voxel_along(skin, point.x + reach_m); x++)
                if (voxel_has(skin, voxel_at(x, y, z), point, by_colour ? &skin->points[index].tint : NULL))
                    return true;
    return false;
}

float skin_kept_share(const struct skin *skin, struct pose motion, bool by_colour)
{
    int samples = min_int(skin->count, SHARE_SAMPLES), kept = 0;
    for (int i = 0; i < samples; i++)
        kept += skin_keeps(skin, i, &motion, by_colour);
    return (float)kept / (float)samples;
}
