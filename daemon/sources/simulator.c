#include "sources/simulator.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/memory.h"
#include "sources/simulator/stage.h"

/* The stamp of frame 0. It is not 0, which ROS takes to mean "the latest". */
#define FIRST_STAMP_NS (1000000000 * NS_PER_S)
#define LONGEST_RUN_S 1e9

struct simulator {
    struct source source;
    struct stage_choice choice;
    struct mesh meshes[PROP_COUNT];
    struct renderer *renderer;
    struct frame_pool *frames;
    int64_t first_number, end_number; /* end_number is 0 if there is no end */

    /* Of the frame given last. The truth is worked out only when asked for. */
    struct stage stage;
    const struct rendering *rendering;
    struct simulator_truth truth;
    uint8_t *owners;

    pthread_mutex_t lock; /* guards the rest */
    int64_t next_number, given_number;
    uint32_t stretch;
};

/* The first frame at or after a time. */
static int64_t number_at(double time_s)
{
    const double rounding = 1e-6;
    return (int64_t)ceil(fmin(fmax(time_s, 0), LONGEST_RUN_S) * SIMULATOR_HZ - rounding);
}

static int simulator_next(struct source *source, struct frame **frame, struct error *error)
{
    struct simulator *simulator = (struct simulator *)source;
    pthread_mutex_lock(&simulator->lock);
    int64_t number = simulator->next_number;
    uint32_t stretch = simulator->stretch;
    bool ended = simulator->end_number && number >= simulator->end_number;
    simulator->next_number += !ended;
    simulator->given_number = ended ? simulator->given_number : number;
    pthread_mutex_unlock(&simulator->lock);
    if (ended)
        return FAIL(error, ENODATA, "the simulation has ended");

    *frame = frame_pool_take(simulator->frames, &simulator->choice.camera);
    (*frame)->number = number;
    (*frame)->stretch = stretch;
    (*frame)->stamp_ns =
        FIRST_STAMP_NS + number / SIMULATOR_HZ * NS_PER_S + number % SIMULATOR_HZ * NS_PER_S / SIMULATOR_HZ;
    stage_set(&simulator->choice, number, &simulator->stage);
    simulator->rendering = stage_draw(&simulator->stage, simulator->meshes, simulator->renderer, *frame);
    (*frame)->arrival_ns = clock_steady_ns();
    return 0;
}

static void simulator_describe(struct source *source, struct source_status *status)
{
    struct simulator *simulator = (struct simulator *)source;
    *status = (struct source_status){.kind = SOURCE_SIMULATOR, .sensor = "simulator", .state = "streaming"};
    if (simulator->end_number)
        status->frame_count = simulator->end_number - simulator->first_number;
    status->duration_s = (double)simulator->end_number / SIMULATOR_HZ;
    pthread_mutex_lock(&simulator->lock);
    status->position_s = (double)simulator->given_number / SIMULATOR_HZ;
    pthread_mutex_unlock(&simulator->lock);
}

static int simulator_command(struct source *source, const struct source_command *command, struct error *error)
{
    struct simulator *simulator = (struct simulator *)source;
    if (command->verb != SOURCE_SEEK)
        return FAIL(error, ENOTSUP, "the simulator has no motor and no LED");
    int64_t number = number_at(command->amount);
    pthread_mutex_lock(&simulator->lock);
    simulator->next_number = number > simulator->first_number ? number : simulator->first_number;
    simulator->given_number = simulator->next_number;
    simulator->stretch++;
    pthread_mutex_unlock(&simulator->lock);
    return 0;
}

static void simulator_close(struct source *source)
{
    struct simulator *simulator = (struct simulator *)source;
    for (int prop = 0; prop < PROP_COUNT; prop++)
        mesh_clear(&simulator->meshes[prop]);
    renderer_destroy(simulator->renderer);
    frame_pool_destroy(simulator->frames);
    pthread_mutex_destroy(&simulator->lock);
    free(simulator->owners);
    free(simulator);
}

static const struct source_functions functions = {simulator_next, simulator_describe, simulator_command,
                                                  simulator_close};

int simulator_open(const char *variant, const struct source_options *options, struct source **source,
                   struct error *error)
{
    struct stage_choice choice;
    int status = stage_parse(variant, &choice, error);
    if (status)
        return status;
    const struct camera *lens = &options->intrinsics;
    if (lens->fx != 0)
        choice.camera = (struct camera){
            choice.camera.width, choice.camera.height, lens->fx, lens->fy, lens->cx, lens->cy};
    status = camera_check(&choice.camera, error);
    if (status)
        return status;
    int64_t first_number = number_at(options->start_s), end_number = number_at(options->end_s);
    if (options->end_s > 0 && end_number <= first_number)
        return FAIL(error, EINVAL, "the simulator has no frame from %g s to %g s", options->start_s,
                    options->end_s);

    struct simulator *simulator = NEW(struct simulator, 1);
    simulator->source.functions = &functions;
    simulator->choice = choice;
    for (int prop = 0; prop < PROP_COUNT; prop++)
        simulator->meshes[prop] = prop_build(prop);
    simulator->renderer = renderer_create();
    simulator->frames = frame_pool_create();
    simulator->first_number = simulator->next_number = simulator->given_number = first_number;
    simulator->end_number = end_number;
    simulator->truth.owners = simulator->owners = NEW(uint8_t, camera_pixels(&choice.camera));
    pthread_mutex_init(&simulator->lock, NULL);
    *source = &simulator->source;
    return 0;
}

/* The pixels that show one placed mesh. */
struct extent {
    bool seen;
    int left, top, right, bottom;
};

static void find_extents(const struct rendering *rendering, struct extent *extents)
{
    for (int y = 0; y < rendering->camera.height; y++)
        for (int x = 0; x < rendering->camera.width; x++) {
            struct extent *extent = &extents[rendering->ids[y * rendering->camera.width + x]];
            if (!extent->seen)
                *extent = (struct extent){true, x, y, x, y};
            *extent =
                (struct extent){true, min_int(extent->left, x), extent->top, max_int(extent->right, x), y};
        }
}

static struct simulator_thing describe_thing(enum prop prop, const struct placed_mesh *placed,
                                             struct extent extent)
{
    struct bounds bounds = mesh_bounds(placed->mesh);
    struct pose centred = {placed->pose.rotation, pose_apply(&placed->pose, bounds_centre(bounds))};
    struct simulator_thing thing = {
        .id = (int)prop + 1,
        .is_furniture = (int)prop >= PROP_OBJECT_COUNT,
        .is_symmetric = prop_is_symmetric(prop),
        .mesh = placed->mesh,
        .detection = {.score = 1,
                      .box2d = {extent.left, extent.top, extent.right - extent.left + 1,
                                extent.bottom - extent.top + 1},
                      .box3d = box3d_at(centred, bounds_size(bounds)),
                      .has_pose = true,
                      .pose = pose_to_message(placed->pose)}};
    snprintf(thing.detection.label, sizeof thing.detection.label, "%s", prop_label(prop));
    return thing;
}

const struct simulator_truth *simulator_truth(struct source *source)
{
    if (source->functions != &functions)
        return NULL;
    struct simulator *simulator = (struct simulator *)source;
    struct simulator_truth *truth = &simulator->truth;
    if (!simulator->rendering)
        return truth;

    struct extent extents[SIMULATOR_MAX_THINGS + 1] = {0};
    uint8_t owner_of_id[SIMULATOR_MAX_THINGS + 1] = {0};
    find_extents(simulator->rendering, extents);
    truth->count = 0;
    for (int i = 0; i < simulator->stage.count; i++) {
        enum prop prop = simulator->stage.placed[i].prop;
        if (extents[i + 1].seen && prop_label(prop)) {
            struct placed_mesh placed = stage_placed_mesh(&simulator->stage, simulator->meshes, i);
            truth->things[truth->count] = describe_thing(prop, &placed, extents[i + 1]);
            owner_of_id[i + 1] = ++truth->count;
        }
    }
    for (size_t i = 0; i < camera_pixels(&simulator->choice.camera); i++)
        simulator->owners[i] = owner_of_id[simulator->rendering->ids[i]];
    return truth;
}
