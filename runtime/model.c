#include "model.h"
#include "simulation.h"

#include <stdlib.h>

/* A footprint's key is a hash of its kind, above eight bits that hold the logarithm of its work. */
enum { SIZE_BITS = 8, SIZE_MASK = (1 << SIZE_BITS) - 1 };

/* The pace is a mean over about so many tasks, so a history spoilt by a noisy run is soon forgotten. */
enum { MEMORY_TASKS = 8 };

/* A sample counts as at most so many times the pace: a task that was preempted says little about the next. */
static const double outlier_factor = 3;

double model_nominal_rate(const yoke_runtime *runtime, enum variant variant)
{
    switch (variant) {
    case VARIANT_CPU:
        return runtime->environment.cpu_isa == YOKE_ISA_GENERIC ? 4e9 : 10e9;
    case VARIANT_MIC:
        return 16e9;
    case VARIANT_OPENCL:
        return runtime->environment.opencl_on_cpus ? 2e9 : 200e9;
    default:
        return 800e9;
    }
}

bool model_runs_on(const struct model *model, enum variant variant)
{
    const yoke_codelet *codelet = model->codelet;
    const bool on_device = codelet->blas == YOKE_BLAS_ON_CUDA_TOO ? variant == VARIANT_CUDA : codelet->device != NULL;
    return model->runtime->workers.of_variant[variant] > 0 && (on_device || !variant_is_device(variant));
}

struct footprint *model_footprint_by_key(struct model *model, uint32_t key)
{
    struct footprint *footprint = model->footprints;
    while (footprint && footprint->key != key)
        footprint = footprint->next;
    if (!footprint && (footprint = calloc(1, sizeof *footprint))) {
        footprint->key = key;
        pthread_mutex_init(&footprint->lock, NULL);
        footprint->next = model->footprints;
        model->footprints = footprint;
    }
    return footprint;
}

struct footprint *model_footprint(struct model *model, uint32_t kind, double work)
{
    const uint32_t hash = (uint32_t)(kind * UINT64_C(0x9E3779B97F4A7C15) >> 32);
    return model_footprint_by_key(model, (hash & ~(uint32_t)SIZE_MASK) | yoke_min(ilogb(work), SIZE_MASK));
}

/* ---- Predicting ---- */

/* The pace of the measured footprint nearest in size, or 0. */
static double nearest_pace(const struct model *model, uint32_t key, enum variant variant, bool same_kind)
{
    double pace = 0;
    int least = SIZE_MASK + 1;
    for (const struct footprint *other = model->footprints; other; other = other->next) {
        const int distance = abs((int)(other->key & SIZE_MASK) - (int)(key & SIZE_MASK));
        if (other->of[variant].pace > 0 && distance < least && (!same_kind || (other->key ^ key) <= SIZE_MASK)) {
            pace = other->of[variant].pace;
            least = distance;
        }
    }
    return pace;
}

/* A device may be a thousand times a core at one kernel and no faster at the next, so its pace says little about a
 * core's, and a core that is taken for too fast holds up a whole job with one task. */
static bool speaks_for(enum variant measured, enum variant variant)
{
    return measured != variant && (variant_is_device(variant) || !variant_is_device(measured));
}

static double guess_pace(const struct model *model, const struct footprint *footprint, enum variant variant)
{
    const double rate = model_nominal_rate(model->runtime, variant);
    double pace = nearest_pace(model, footprint->key, variant, true);
    for (enum variant other = 0; pace == 0 && other < VARIANT_COUNT; other++)
        if (speaks_for(other, variant))
            pace = footprint->of[other].pace * model_nominal_rate(model->runtime, other) / rate;
    if (pace == 0)
        pace = nearest_pace(model, footprint->key, variant, false);
    return pace > 0 ? pace : 1 / rate;
}

/* A stored time that is far too long would keep every task from the variant, and so never be corrected. */
static double plausible_pace(const struct model *model, const struct footprint *footprint, enum variant variant)
{
    const double doubt = 16;
    double pace = INFINITY;
    for (enum variant other = 0; other < VARIANT_COUNT; other++)
        if (speaks_for(other, variant) && footprint->of[other].pace > 0)
            pace = fmin(pace, doubt * footprint->of[other].pace * model_nominal_rate(model->runtime, other));
    return pace / model_nominal_rate(model->runtime, variant);
}

double model_pace(const struct model *model, const struct footprint *footprint, enum variant variant)
{
    const struct history *history = &footprint->of[variant];
    const double pace = history->pace;
    if (pace > 0)
        return SIMULATED || history->fresh > 0 ? pace : fmin(pace, plausible_pace(model, footprint, variant));
    /* dmda never takes a task back. A first task that is overdue must therefore count before it ends, or a worker that
     * is far slower than guessed would collect a long queue. */
    const double begin_s = history->probe_begin_s;
    return fmax(guess_pace(model, footprint, variant),
                begin_s > 0 ? (yoke_now_s() - begin_s) / history->probe_work : 0);
}

/* ---- Learning ---- */

double model_begin(const struct model *model, struct footprint *footprint, enum variant variant, double work,
                   double now_s)
{
    struct history *history = &footprint->of[variant];
    const double predicted_s = work * model_pace(model, footprint, variant);
    if (history->pace == 0 && history->probe_begin_s == 0) {
        history->probe_work = work;
        history->probe_begin_s = now_s;
    }
    return predicted_s;
}

void model_cancel(struct footprint *footprint, enum variant variant)
{
    footprint->of[variant].probe_begin_s = 0;
}

static void learn(struct history *history, double work, double pace)
{
    /* The first sample ever includes cold caches and compilation, so a faster second one replaces it. Noise only ever
     * adds time, so a stored pace that this process beats by far at once was measured in a noisy run. */
    if (history->samples == 0 || (history->samples == 1 && pace < history->pace) ||
        (history->fresh < 2 && pace < history->pace / 2)) {
        atomic_store_explicit(&history->pace, pace, memory_order_relaxed);
        history->work = work;
    } else {
        /* What other processes stored weighs as three samples. */
        const int64_t weight = history->fresh + yoke_min(history->samples - history->fresh, 3);
        const double share = 1.0 / (double)yoke_min(weight + 1, MEMORY_TASKS);
        const double error = fmin(pace, outlier_factor * history->pace) - history->pace;
        atomic_store_explicit(&history->pace, history->pace + share * error, memory_order_relaxed);
        history->variance = (1 - share) * (history->variance + share * error * error);
        history->work += share * (work - history->work);
    }
    history->total_s += work * pace;
    history->total_work += work;
    history->samples++;
    history->fresh++;
}

double model_end(const struct model *model, struct footprint *footprint, enum variant variant, double work,
                 double predicted_s, double measured_s, double lag)
{
    struct history *history = &footprint->of[variant];
    struct tally *tally = &history->tally;
    const double pace = fmax(measured_s, 1e-9) / work;
    pthread_mutex_lock(&footprint->lock);
    tally->fastest = tally->tasks > 0 ? fmin(tally->fastest, pace) : pace;
    tally->tasks++;
    tally->guessed_tasks += history->samples == 0;
    if (history->samples == 0 && (history->pace > 0 || nearest_pace(model, footprint->key, variant, true) == 0))
        tally->unmodelled_s += measured_s;
    tally->work += work;
    tally->measured_s += measured_s;
    tally->predicted_s += predicted_s;
    if (!SIMULATED && (model->runtime->environment.calibrate != 0 || history->samples == history->fresh))
        learn(history, work, pace / lag);

    double fastest = tally->fastest;
    for (enum variant other = 0; other < VARIANT_COUNT; other++)
        if (other != variant && model_runs_on(model, other))
            fastest = fmin(fastest, model_fastest(model, footprint, other));
    pthread_mutex_unlock(&footprint->lock);
    return work * fastest;
}

double model_fastest(const struct model *model, const struct footprint *footprint, enum variant variant)
{
    const struct tally *tally = &footprint->of[variant].tally;
    return tally->tasks > 0 ? tally->fastest : model_pace(model, footprint, variant);
}

void model_free(struct model *model)
{
    while (model->footprints) {
        struct footprint *footprint = model->footprints;
        model->footprints = footprint->next;
        pthread_mutex_destroy(&footprint->lock);
        free(footprint);
    }
    free(model);
}
