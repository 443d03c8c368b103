#include "pipeline/lane_runner.h"

#include "base/frame_slot.h"
#include "base/memory.h"
#include "base/thread.h"

/* Frames fall between the turns of a top rate. So much of a turn's lateness is made up by the next one. */
#define MOST_CARRY_NS (34 * NS_PER_MS)

struct orders {
    struct tuning tuning;
    struct model_set *models;
    unsigned detectors; /* those of this lane that are wanted and have a model */
};

struct lane_runner {
    enum lane_kind kind;
    struct workers *workers;
    struct lane *lane;
    struct frame_slot *slot;
    pthread_t thread;
    lane_callback *callback;
    void *context;
    int64_t turn_ns[KINECTD_DETECTOR_COUNT];

    pthread_mutex_t lock; /* guards the rest */
    struct orders orders;
    struct meter meters[KINECTD_DETECTOR_COUNT];
    uint64_t skipped[KINECTD_DETECTOR_COUNT];
};

static void on_result(void *context, const struct lane_result *result)
{
    struct lane_runner *runner = context;
    runner->callback(runner->context, result);
    pthread_mutex_lock(&runner->lock);
    meter_note(&runner->meters[result->message->detector], clock_steady_ns(), result->message->latency_ms);
    pthread_mutex_unlock(&runner->lock);
}

static bool take_turn(int64_t *turn_ns, double top_hz, int64_t arrival_ns)
{
    const double least_hz = 1e-6;
    if (top_hz == 0)
        return true;
    int64_t period_ns = (int64_t)(NS_PER_S / fmax(top_hz, least_hz));
    if (arrival_ns < *turn_ns)
        return false;
    int64_t earliest_ns = arrival_ns - (period_ns / 2 < MOST_CARRY_NS ? period_ns / 2 : MOST_CARRY_NS);
    *turn_ns = (*turn_ns > earliest_ns ? *turn_ns : earliest_ns) + period_ns;
    return true;
}

/* The orders for one frame, with a hold of their models. */
static struct orders take_orders(struct lane_runner *runner, const struct frame_delivery *delivery)
{
    pthread_mutex_lock(&runner->lock);
    struct orders orders = runner->orders;
    model_set_hold(orders.models);
    for (int detector = 0; detector < KINECTD_DETECTOR_COUNT; detector++) {
        if (!(orders.detectors >> detector & 1))
            continue;
        bool due = delivery->patient || take_turn(&runner->turn_ns[detector], orders.tuning.top_hz[detector],
                                                  delivery->frame->arrival_ns);
        runner->skipped[detector] += delivery->skipped + !due;
        if (!due)
            orders.detectors &= ~(1U << detector);
    }
    pthread_mutex_unlock(&runner->lock);
    return orders;
}

static void *run(void *context)
{
    struct lane_runner *runner = context;
    if (runner->kind == LANE_FURNITURE)
        thread_lower_priority();
    for (struct frame_delivery delivery; frame_slot_take(runner->slot, NO_DEADLINE, &delivery) == 0;) {
        struct orders orders = take_orders(runner, &delivery);
        if (orders.detectors)
            lane_process(runner->lane, delivery.frame, orders.models, &orders.tuning, orders.detectors);
        model_set_release(orders.models);
        frame_release(&delivery.frame);
    }
    return NULL;
}

struct lane_runner *lane_runner_create(enum lane_kind kind, const struct settings *settings,
                                       const struct provenance *provenance, lane_callback *callback,
                                       void *context)
{
    struct lane_runner *runner = NEW(struct lane_runner, 1);
    runner->kind = kind;
    runner->callback = callback;
    runner->context = context;
    runner->workers = kind == LANE_OBJECTS ? workers_create(settings->threads) : NULL;
    runner->lane = lane_create(kind, settings->kernels, runner->workers, provenance, on_result, runner);
    runner->slot = frame_slot_create();
    pthread_mutex_init(&runner->lock, NULL);
    runner->thread = thread_start(kind == LANE_OBJECTS ? "objects" : "furniture", run, runner);
    return runner;
}

void lane_runner_finish(struct lane_runner *runner)
{
    frame_slot_close(runner->slot);
    pthread_join(runner->thread, NULL);
}

void lane_runner_destroy(struct lane_runner *runner)
{
    lane_destroy(runner->lane);
    workers_destroy(runner->workers);
    frame_slot_destroy(runner->slot);
    model_set_release(runner->orders.models);
    pthread_mutex_destroy(&runner->lock);
    free(runner);
}

void lane_runner_configure(struct lane_runner *runner, const struct tuning *tuning, struct model_set *models)
{
    unsigned detectors = models->detectors & tuning->detectors & lane_detectors(runner->kind);
    pthread_mutex_lock(&runner->lock);
    struct model_set *earlier = runner->orders.models;
    for (int detector = 0; detector < KINECTD_DETECTOR_COUNT; detector++)
        if (tuning->top_hz[detector] != runner->orders.tuning.top_hz[detector])
            runner->turn_ns[detector] = 0;
    runner->orders = (struct orders){*tuning, model_set_hold(models), detectors};
    pthread_mutex_unlock(&runner->lock);
    model_set_release(earlier);
}

void lane_runner_offer(struct lane_runner *runner, struct frame *frame, bool patient)
{
    frame_slot_put(runner->slot, frame, patient);
}

struct detector_status lane_runner_describe(struct lane_runner *runner, enum kinectd_detector detector)
{
    pthread_mutex_lock(&runner->lock);
    struct detector_status status = {
        runner->orders.detectors >> detector & 1, runner->skipped[detector], {0}};
    struct meter meter = runner->meters[detector];
    pthread_mutex_unlock(&runner->lock);
    status.messages = meter_read(&meter, clock_steady_ns());
    return status;
}
