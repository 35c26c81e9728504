/* The runs that yoke-fit times. */
#include "../../codelets/gemm/gemm.h"
#include "program.h"

#include <stdlib.h>
#include <string.h>
#include <yoke/graph.h>
#include <yoke/inspect.h>

const int fit_gemm_sizes[FIT_GEMM_SIZES] = { 500, 700, 1000, 2000, 3000, 4000, 5000 };

static void record(struct fit_timings *timings, const yoke_timing *timing)
{
    if (timings->count < FIT_MOST_TIMINGS)
        timings->all[timings->count++] = *timing;
}

/* The trials use no more cores and GPUs than the user's variables give a run. A GPU's driver takes a core. */
static void keep_within(const yoke_inspection *inspection, struct fit_survey *survey)
{
    int threads = 0, streams = 0;
    for (int id = 0; id < inspection->worker_count; id++)
        *(strcmp(inspection->workers[id].variant, "cuda") == 0 ? &streams : &threads) +=
            inspection->workers[id].threads;
    survey->gpus = (int)yoke_min(streams, inspection->nodes[0].cuda_devices);
    yoke_numa_model *numa = &survey->machine.numa;
    const int cores = threads + survey->gpus;
    while (numa->levels > 1 && numa->cores[numa->levels - 2] >= cores)
        numa->levels--;
    numa->cores[numa->levels - 1] = (int)yoke_min(numa->cores[numa->levels - 1], cores);
}

yoke_status fit_probe_machine(yoke_runtime *runtime, const struct fit_trial *trial, struct fit_survey *survey)
{
    (void)trial;
    yoke_inspection inspection;
    yoke_status status = yoke_inspect(runtime, &inspection);
    if (status == YOKE_OK && inspection.launched)
        status = YOKE_FAIL(YOKE_INVALID, "the models are of one node; start this program without a launcher");
    survey->machine = *yoke_machine_of(runtime);
    if (status == YOKE_OK)
        keep_within(&inspection, survey);
    yoke_inspection_free(&inspection);
    return status;
}

/* ---- Fork and join: some tasks, each shared by a team, and then a reduction ---- */

static double spin_work(const yoke_task *task)
{
    return (double)*(const int64_t *)task->args;
}

/* A chain of dependent operations that touches no memory. */
static yoke_status spin_part(const yoke_task *task, yoke_share share, void *context)
{
    (void)context;
    uint64_t state = 1;
    for (int64_t i = share.begin; i < share.end; i++)
        state = state * state + (uint64_t)i;
    __atomic_fetch_add((int64_t *)task->data[0], (int64_t)(state & 1), __ATOMIC_RELAXED);
    return YOKE_OK;
}

static yoke_status spin(const yoke_task *task)
{
    *(int64_t *)task->data[0] = 0;
    return yoke_team_split(task, *(const int64_t *)task->args, 1, spin_part, NULL);
}

static const yoke_codelet spin_codelet = {
    .name = "fit_spin", .access = { YOKE_WRITE }, .args_bytes = sizeof(int64_t), .work = spin_work, .host = { spin }
};

struct forks {
    const struct fit_trial *trial;
    struct fit_timings *timings;
    yoke_array *sums;
};

static yoke_status prepare_forks(yoke_runtime *runtime, void *context)
{
    struct forks *forks = context;
    const yoke_layout layout = {
        .rows = forks->trial->teams.workers, .columns = 1, .element_bytes = sizeof(int64_t), .tile_rows = 1
    };
    return yoke_array_create(runtime, &layout, &forks->sums);
}

static int compare_times(const void *first, const void *second)
{
    const double a = *(const double *)first, b = *(const double *)second;
    return (a > b) - (a < b);
}

/* The lower quartile of a size's rounds leaves out interruptions, and also rounds in which no thread had to wake. */
static yoke_status submit_forks(yoke_runtime *runtime, void *context)
{
    enum { SIZES = 7, FEWEST_ROUNDS = 5, MOST_ROUNDS = 40, LEAST_WORK = 1 << 14 };
    struct forks *forks = context;
    for (int size = 0; size < SIZES; size++) {
        const yoke_teams teams = forks->trial->teams;
        const int64_t work = (int64_t)LEAST_WORK << 3 * size / 2, each = work / teams.workers;
        const double end_s = yoke_now_s() + forks->trial->budget_s / SIZES;
        double times[MOST_ROUNDS];
        int rounds = 0;
        while (rounds < FEWEST_ROUNDS || (rounds < MOST_ROUNDS && yoke_now_s() < end_s)) {
            const double begin_s = yoke_now_s();
            int64_t sum;
            yoke_submit_each(runtime, &spin_codelet, &each, &forks->sums);
            YOKE_TRY(yoke_reduce(forks->sums, yoke_add_int64s, &sum));
            times[rounds++] = yoke_now_s() - begin_s;
        }
        qsort(times, rounds, sizeof *times, compare_times);
        record(forks->timings, &(yoke_timing){ { (double)work, 0 }, teams, 0, times[rounds / 4], size % 2 });
    }
    return YOKE_OK;
}

yoke_status fit_probe_forks(yoke_runtime *runtime, const struct fit_trial *trial, struct fit_survey *survey)
{
    struct forks forks = { trial, &survey->forks, NULL };
    return yoke_run(
        runtime,
        &(yoke_job){
            .work = 1, .prepare = prepare_forks, .submit = submit_forks, .context = &forks, .host_only = true });
}

/* ---- Matrix products ---- */

/* Takes the fastest of some runs, of which there are at least two while the first may be cold. */
static yoke_status time_product(yoke_runtime *runtime, int64_t n, double end_s, double *least_s)
{
    enum { FEWEST_RUNS = 2, MOST_RUNS = 8 };
    const size_t bytes = 3 * n * n * sizeof(double);
    double *matrices = malloc(bytes);
    if (!matrices)
        return YOKE_FAIL(YOKE_FAILED, "not enough memory for three matrices of order %d", (int)n);
    yoke_prefer_huge_pages(matrices, bytes);
    for (int64_t i = 0; i < 3 * n * n; i++)
        matrices[i] = (double)(i % 17) / 7;
    const yoke_gemm_product product = { n, n, n, .a = matrices, .b = matrices + n * n, .c = matrices + 2 * n * n };
    yoke_status status = YOKE_OK;
    *least_s = INFINITY;
    for (int run = 0; status == YOKE_OK && (run < FEWEST_RUNS || (run < MOST_RUNS && yoke_now_s() < end_s)); run++) {
        const double begin_s = yoke_now_s();
        status = yoke_gemm_multiply(runtime, &product);
        *least_s = fmin(*least_s, yoke_now_s() - begin_s);
    }
    free(matrices);
    return status;
}

/* Goes on to a larger size only while the budget allows, but always has two sizes to fit and one to hold out. */
yoke_status fit_probe_products(yoke_runtime *runtime, const struct fit_trial *trial, struct fit_survey *survey)
{
    enum { FEWEST_SIZES = 3 };
    double pace = 0, starting_s;
    YOKE_TRY(time_product(runtime, fit_gemm_sizes[0], 0, &starting_s)); /* starts the workers and their libraries */
    const double begin_s = yoke_now_s(), end_s = begin_s + trial->budget_s;
    for (int size = 0; size < FIT_GEMM_SIZES; size++) {
        const double n = fit_gemm_sizes[size];
        yoke_timing timing = { { 2 * n * n * n, 3 * n * n * sizeof(double) }, trial->teams, trial->gpus, 0, size % 2 };
        if (size >= FEWEST_SIZES && yoke_now_s() + 2 * pace * timing.load.work > end_s)
            break;
        YOKE_TRY(time_product(runtime, fit_gemm_sizes[size], yoke_now_s() + trial->budget_s / FIT_GEMM_SIZES,
                              &timing.seconds));
        pace = timing.seconds / timing.load.work;
        record(&survey->products, &timing);
    }
    survey->timed_s = yoke_now_s() - begin_s;
    return YOKE_OK;
}
