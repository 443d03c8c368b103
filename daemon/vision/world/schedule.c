/* Everything here goes by stamps and pictures, never by the time that a search took, so results repeat.
 * Changes are shares of the picture, as in viewpoint.c. */
#include "vision/world/schedule.h"

#include "base/clock.h"

enum {
    MOST_WHOLE_FRAMES = 2,
    LEAST_QUIET_FRAMES = 2,
    LEAST_MOVING_FRAMES = 4,
    MOST_SHARES = 8,
    LEAST_SHARES_TO_REST = 4,
    STRIPS = 840, /* every count of shares divides it */
    LAPS = 60,    /* after which the second half of them repeats */
};

/* Every share has its turn in this time. A new object is then found within five frames at 30 Hz. While a
 * camera moves through a scene in which no spot changes, the round is longer: what is new then comes into
 * view slowly. A slow camera keeps to the short round, as each of its frames is a new view. */
#define ROUND_S 0.14F
#define QUIET_ROUND_S 0.28F
#define QUICK_FRAME_S 0.07F
#define CALM_CHANGE 0.015

#define KEYFRAME_CHANGE 0.05
#define KEYFRAME_M 0.15F
#define KEYFRAME_RAD (8 * RAD_PER_DEG)
#define SHORTEST_INTERVAL_S 0.12F
#define LONGEST_INTERVAL_S 0.99F

static int count_on(int frames, bool goes_on, int most)
{
    return goes_on ? min_int(frames + 1, most) : 0;
}

/* Returns the time since the last frame. */
static float note_change(struct object_schedule *schedule, const struct frame *frame,
                         const struct viewpoint *viewpoint)
{
    float elapsed_s = (float)clock_seconds_between(schedule->stamp_ns, frame->stamp_ns);
    bool is_calm = viewpoint->epoch == schedule->epoch &&
                   viewpoint->change - schedule->change < CALM_CHANGE && elapsed_s > 0;
    bool is_quiet = is_calm && viewpoint->patches == schedule->patches && elapsed_s < QUICK_FRAME_S;
    bool has_moved = vec3_length(vec3_sub(viewpoint->camera_to_world.position, schedule->position)) > 0;
    schedule->epoch = viewpoint->epoch;
    schedule->change = viewpoint->change;
    schedule->stamp_ns = frame->stamp_ns;
    schedule->patches = viewpoint->patches;
    schedule->position = viewpoint->camera_to_world.position;
    schedule->calm_frames = count_on(schedule->calm_frames, is_calm, MOST_WHOLE_FRAMES);
    schedule->quiet_frames = count_on(schedule->quiet_frames, is_quiet, LEAST_QUIET_FRAMES);
    schedule->moving_frames = count_on(schedule->moving_frames, is_quiet && has_moved, LEAST_MOVING_FRAMES);
    return elapsed_s;
}

static int count_shares(const struct object_schedule *schedule, struct object_needs needs, float elapsed_s)
{
    float round_s = schedule->moving_frames < LEAST_MOVING_FRAMES ? ROUND_S : QUIET_ROUND_S;
    bool is_whole = schedule->calm_frames < (needs.has_meshes ? MOST_WHOLE_FRAMES : 1);
    return is_whole ? 1 : (int)clamp_float(round_s / elapsed_s, 1, MOST_SHARES);
}

bool schedule_objects(struct object_schedule *schedule, const struct frame *frame,
                      const struct viewpoint *viewpoint, struct object_needs needs, struct search_turn *turn)
{
    float elapsed_s = note_change(schedule, frame, viewpoint);
    int shares = count_shares(schedule, needs, elapsed_s);
    bool has_rested = schedule->is_resting;
    schedule->is_resting = needs.may_rest && !has_rested && schedule->quiet_frames == LEAST_QUIET_FRAMES &&
                           schedule->searched_strips >= STRIPS && shares >= LEAST_SHARES_TO_REST;
    if (schedule->is_resting)
        return false;
    int searched = schedule->quiet_frames > 0 ? schedule->searched_strips : 0;
    *turn = (struct search_turn){STRIPS, schedule->next_strip,
                                 min_int((1 + has_rested) * STRIPS / shares, STRIPS), searched / STRIPS};
    schedule->next_strip = (turn->first + turn->count) % STRIPS;
    schedule->searched_strips = searched + turn->count - (searched > STRIPS * LAPS ? STRIPS * LAPS / 2 : 0);
    return true;
}

static enum furniture_search choose_search(const struct furniture_schedule *schedule,
                                           const struct frame *frame, const struct viewpoint *viewpoint,
                                           bool is_unsettled)
{
    if (viewpoint->epoch != schedule->epoch)
        return FURNITURE_AFRESH;
    bool is_cut = !viewpoint->is_continuous;
    enum furniture_search search =
        viewpoint->odometry == KINECTD_ODOMETRY_LOST || is_cut ? FURNITURE_ALONE : FURNITURE_FUSE;
    float elapsed_s = (float)clock_seconds_between(schedule->keyframe.stamp_ns, frame->stamp_ns);
    bool is_new = is_unsettled || viewpoint->change - schedule->keyframe.change > KEYFRAME_CHANGE ||
                  !poses_are_near(viewpoint->camera_to_world, schedule->keyframe.camera_to_world, KEYFRAME_M,
                                  KEYFRAME_RAD);
    if (is_cut || frame->stamp_ns == schedule->stamp_ns ||
        elapsed_s > (is_new ? SHORTEST_INTERVAL_S : LONGEST_INTERVAL_S))
        return search;
    return FURNITURE_CARRY;
}

enum furniture_search schedule_furniture(struct furniture_schedule *schedule, const struct frame *frame,
                                         const struct viewpoint *viewpoint, bool is_unsettled)
{
    enum furniture_search search = choose_search(schedule, frame, viewpoint, is_unsettled);
    schedule->epoch = viewpoint->epoch;
    schedule->stamp_ns = frame->stamp_ns;
    if (search != FURNITURE_CARRY) {
        schedule->keyframe.change = viewpoint->change;
        schedule->keyframe.stamp_ns = frame->stamp_ns;
        schedule->keyframe.camera_to_world = viewpoint->camera_to_world;
    }
    return search;
}
