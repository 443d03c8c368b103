/* A weighted running mean, whose memory is capped so that it can follow a small move. Orientations that
 * disagree cannot be averaged, so the one that is held is put to a majority vote (Boyer and Moore, 1981). */
#include "vision/world/fused_box.h"

#define MOVED_SHARE 0.3F /* of the box's diagonal */
#define SAME_ORIENTATION_RAD (20 * RAD_PER_DEG)

void fused_box_add(struct fused_box *fused, struct solid box, float weight, float most_weight)
{
    float apart_m = vec3_length(vec3_sub(box.pose.position, fused->box.pose.position));
    if (fused->weight == 0 || apart_m > MOVED_SHARE * vec3_length(box.size_m)) {
        *fused = (struct fused_box){box, weight, weight};
        return;
    }
    fused->weight = min_float(fused->weight + weight, most_weight);
    struct pose mean = pose_interpolate(fused->box.pose, box.pose, weight / fused->weight);
    bool agrees = mat3_angle_between_rad(fused->box.pose.rotation, box.pose.rotation) < SAME_ORIENTATION_RAD;
    fused->orientation_votes = min_float(fused->orientation_votes + (agrees ? weight : -weight), most_weight);
    fused->box.pose.position = mean.position;
    if (agrees) {
        fused->box.pose.rotation = mean.rotation;
        fused->box.size_m = vec3_add(
            fused->box.size_m, vec3_scale(vec3_sub(box.size_m, fused->box.size_m), weight / fused->weight));
    } else if (fused->orientation_votes <= 0) {
        fused->box = (struct solid){{box.pose.rotation, mean.position}, box.size_m};
        fused->orientation_votes = weight;
    }
}
