/* Copies are often packed in rows, where depth shows no edge between them and ICP has little to hold on to.
 * So each mesh that was found is proposed again, one side's length away along each axis of its box. */
#include "vision/objects/propose/propose.h"

static const float LEAST_ODDS = 0, SETTLED_ODDS = 3;
static const float PACKED_GAP_M = 0.004F, SAME_PLACE_M = 0.006F, SAME_PLACE_RAD = 0.1F;
enum { PROBES = 64, LEAST_ON = 14, MOST_THROUGH = 12 };

static bool meets_depth(const struct query *query, const struct hypothesis *hypothesis)
{
    struct comparison comparison;
    compare_cloud(query, &hypothesis_view(query, hypothesis)->cloud, PROBES, hypothesis->pose, &comparison);
    return comparison.counts[POINT_ON] >= LEAST_ON && comparison.counts[POINT_THROUGH] <= MOST_THROUGH;
}

/* Something sure is there, or the pose has been tried or proposed. */
static bool is_taken(const struct query *query, const struct verified_list *verified,
                     const struct hypotheses *proposed, const struct box *box)
{
    struct pose to_box = pose_invert(box->pose);
    bool taken = false;
    for (const struct verified *other = verified->list; other < verified->list + verified->count; other++)
        taken |= other->odds > SETTLED_ODDS ? box_holds(box, &to_box, other->box.pose.position, 0)
                                            : poses_are_near(hypothesis_box_pose(query, &other->hypothesis),
                                                             box->pose, SAME_PLACE_M, SAME_PLACE_RAD);
    for (const struct hypothesis *other = proposed->list; other < proposed->list + proposed->count; other++)
        taken |= box_holds(box, &to_box, hypothesis_box_pose(query, other).position, 0);
    return taken;
}

static void propose_beside(const struct query *query, const struct verified_list *verified,
                           const struct verified *found, struct hypotheses *hypotheses)
{
    struct mat3 axes = mat3_transpose(found->box.pose.rotation);
    for (int side = 0; side < 2 * 3; side++) {
        float shift_m = found->box.size_m[side / 2] + PACKED_GAP_M;
        struct vec3 shift = vec3_scale(axes.row[side / 2], side % 2 ? -shift_m : shift_m);
        struct hypothesis neighbour = {.origin = FROM_SLIDE,
                                       .model = found->hypothesis.model,
                                       .view = found->hypothesis.view,
                                       .pose = found->hypothesis.pose};
        struct box box = found->box;
        neighbour.pose.position = vec3_add(neighbour.pose.position, shift);
        box.pose.position = vec3_add(box.pose.position, shift);
        if (meets_depth(query, &neighbour) && !is_taken(query, verified, hypotheses, &box))
            hypotheses_add(hypotheses, neighbour);
    }
}

void propose_neighbours(const struct query *query, const struct verified_list *verified,
                        const struct instances *instances, int first_new, struct hypotheses *hypotheses)
{
    hypotheses->count = 0;
    for (int i = 0; i < instances->count && instances->list[i].verified->odds > LEAST_ODDS; i++) {
        const struct verified *found = instances->list[i].verified;
        if (instances->list[i].rival == NO_RIVAL && found - verified->list >= first_new &&
            hypothesis_model(query, &found->hypothesis)->from_mesh)
            propose_beside(query, verified, found, hypotheses);
    }
}
