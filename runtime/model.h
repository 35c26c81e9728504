/* History-based models: what a codelet's tasks have taken, by footprint and variant, and what they will take.
 *
 * A footprint is a kind of task and a size of work, to within a factor of two. Its history is a time per unit of work.
 * StarPU's schedulers ask for predictions through a cost function, and not from StarPU's own table, because that table
 * predicts nothing before a footprint's eleventh run, cannot scale a time to a smaller tile, and then stops learning.
 */
#ifndef RUNTIME_MODEL_H
#define RUNTIME_MODEL_H

#include "runtime.h"

/* What a launch and the wait for its end add to a device's time, until that has been measured with them. */
#define DEVICE_LATENCY_S 10e-6

/* The tasks of one footprint and variant since yoke_measure_begin(). */
struct tally {
    int64_t tasks, guessed_tasks;
    double work, measured_s, predicted_s;
    double unmodelled_s; /* the time of the guessed tasks whose kind has no history at any size */
    double fastest;      /* seconds per unit of work */
};

struct history {
    _Atomic double pace;   /* seconds per unit of work; 0 until measured */
    double variance, work; /* of the pace; of a typical task */
    int64_t samples;       /* 0 while the pace is only a seed from another build */
    _Atomic int64_t fresh; /* of those, the ones from this process */
    /* All of this process's tasks, and one for the earlier ones. The pace follows the latest and resists outliers, as a
     * scheduler needs, but a simulation must add up to the time of a whole run. */
    double total_s, total_work;
    /* While the first task ever runs: when it began, and its work. */
    _Atomic double probe_begin_s, probe_work;
    struct tally tally;
};

struct footprint {
    uint32_t key;
    pthread_mutex_t lock; /* of the histories, but for their atomic members */
    struct history of[VARIANT_COUNT];
    /* Footprints whose tasks have ever been under way together form a tree, whose root stands for their phase. */
    struct footprint *runs_with;
    struct footprint *next;
};

static inline struct footprint *model_phase(struct footprint *footprint)
{
    while (footprint->runs_with)
        footprint = footprint->runs_with;
    return footprint;
}

struct model {
    yoke_runtime *runtime;
    const yoke_codelet *codelet;
    struct starpu_codelet starpu;
    enum starpu_data_access_mode modes[YOKE_MAX_TILES];
    struct starpu_perfmodel starpu_model;
    bool loaded[VARIANT_COUNT];
    bool ready; /* for this job's workers */
    struct footprint *_Atomic footprints;
    struct model *next;
};

/* Work per second that a worker is taken to do until something has been measured. */
double model_nominal_rate(const yoke_runtime *runtime, enum variant variant);

/* Whether this rank has workers of the variant that can run the codelet. */
bool model_runs_on(const struct model *model, enum variant variant);

void model_free(struct model *model);

/* For the submitting thread only. NULL if memory runs out. */
struct footprint *model_footprint(struct model *model, uint32_t kind, double work);
struct footprint *model_footprint_by_key(struct model *model, uint32_t key);

/* Seconds per unit of work: measured if possible, and otherwise the best guess. */
double model_pace(const struct model *model, const struct footprint *footprint, enum variant variant);

/* The fastest pace since yoke_measure_begin(), or the model's if the variant has run no such task since. */
double model_fastest(const struct model *model, const struct footprint *footprint, enum variant variant);

/* A task's beginning and end. The first returns the prediction, which the second takes. The second returns the least
 * time in which, as far as is known, any worker here could have done the task. `lag` is its worker's. */
double model_begin(const struct model *model, struct footprint *footprint, enum variant variant, double work,
                   double now_s);
double model_end(const struct model *model, struct footprint *footprint, enum variant variant, double work,
                 double predicted_s, double measured_s, double lag);

/* Takes the place of model_end() in a job that has failed, or a first task would seem to be still running. */
void model_cancel(struct footprint *footprint, enum variant variant);

#endif
