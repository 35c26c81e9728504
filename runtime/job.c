/* A job from beginning to end: its tile size, its progress and its failure. */
#include "cap.h"
#include "model.h"
#include "pool.h"
#include "ranks.h"

#include <stdio.h>
#include <stdlib.h>

/* ---- Tile size ---- */

int64_t yoke_tile_size(const yoke_runtime *runtime, int64_t items, double work_per_item, int64_t multiple)
{
    if (runtime->settings.tile > 0)
        return yoke_max(1, yoke_min(runtime->settings.tile, items));
    /* The size follows from nominal rates and not from the models, so that a run can be repeated bit for bit. */
    const int64_t *workers = runtime->workers.of_variant_everywhere;
    const double core_rate = model_nominal_rate(runtime, VARIANT_MIC) * runtime->workers.largest_team;
    const int64_t devices = workers[VARIANT_CUDA] + workers[VARIANT_OPENCL];
    const int64_t hosts = workers[VARIANT_CPU] + workers[VARIANT_MIC];
    const struct job *job = &runtime->job;
    const bool has_gpu =
        workers[VARIANT_CUDA] > 0 || (workers[VARIANT_OPENCL] > 0 && !runtime->environment.opencl_on_cpus);
    const double bus_rate = job->bytes > 0 ? job->work / (job->bytes * runtime->machine.hybrid.byte_s) : INFINITY;
    const bool bus_beats_cores = (double)devices * bus_rate > (double)hosts * core_rate;
    const bool on_gpu = has_gpu && !job->host_only && bus_beats_cores;
    const double fastest_rate = on_gpu ? fmin(model_nominal_rate(runtime, VARIANT_CUDA), bus_rate) : core_rate;
    const int64_t fastest_workers = on_gpu ? devices : devices + hosts;

    /* A task takes 2 ms on a core or 0.5 ms on a GPU. In a short job it takes less, so that each worker has 16 to even
     * out, but never so little that the cost of a task shows. */
    const double work = (double)items * work_per_item;
    const double longest = fastest_rate * (on_gpu ? 0.5e-3 : 2e-3), shortest = fastest_rate * SHORTEST_TASK_S;
    const double task_work = fmax(shortest, fmin(longest, work / (16.0 * (double)fastest_workers)));
    const double factor = yoke_choice_of(runtime).value[YOKE_TILE_FACTOR];
    /* A factor may leave so few tiles that one more than a multiple of the workers would show. */
    const double wanted = work / (task_work * factor), crew = (double)fastest_workers;
    const double whole = factor != 1 && wanted > crew ? crew * round(wanted / crew) : round(wanted);
    const double tiles = fmin(fmax(1, whole), (double)items);
    const int64_t size =
        yoke_divide_up(items, yoke_divide_up((int64_t)tiles, runtime->rank_count) * runtime->rank_count);
    return yoke_max(1, yoke_min(yoke_divide_up(size, multiple) * multiple, items));
}

yoke_workforce yoke_workforce_of(const yoke_runtime *runtime)
{
    const int64_t *workers = runtime->workers.of_variant_everywhere;
    return (yoke_workforce){ .tile = runtime->settings.tile,
                             .host_workers = workers[VARIANT_CPU] + workers[VARIANT_MIC],
                             .gpus = runtime->job.host_only ? 0 : workers[VARIANT_CUDA],
                             .gpu_bytes = runtime->job.host_only ? INFINITY : runtime->workers.least_gpu_bytes,
                             .mixed = workers[VARIANT_CPU] > 0 && workers[VARIANT_MIC] > 0 };
}

/* ---- Progress and failure ---- */

static void report_progress(const yoke_runtime *runtime, double fraction)
{
    if (runtime->settings.on_progress && runtime->rank == 0)
        runtime->settings.on_progress(runtime->settings.context, fraction);
}

/* Submission is throttled, so it is never far ahead of the workers. */
void job_advance(yoke_runtime *runtime, double work)
{
    struct job *job = &runtime->job;
    job->submitted_work += work * runtime->rank_count;
    if (job->submitted_work < job->reported_work + job->work / 1000)
        return;
    job->reported_work = job->submitted_work;
    const double now_s = yoke_now_s();
    if (now_s > job->last_progress_s + 0.1) {
        job->last_progress_s = now_s;
        report_progress(runtime, fmin(job->submitted_work / job->work, 0.999));
    }
}

void job_fail(yoke_runtime *runtime, yoke_status status)
{
    if (status == YOKE_OK)
        return;
    struct job *job = &runtime->job;
    pthread_mutex_lock(&job->failure_lock);
    if (job->status == YOKE_OK) {
        snprintf(job->failure, sizeof job->failure, "%s", yoke_error_message());
        job->status = status;
    }
    pthread_mutex_unlock(&job->failure_lock);
}

yoke_status job_wait(yoke_runtime *runtime)
{
    starpu_task_wait_for_all();
    runtime->measurement.phase = NULL;
    const struct job *job = &runtime->job;
    return job->status == YOKE_OK ? YOKE_OK : YOKE_FAIL(job->status, "%s", job->failure);
}

/* ---- Running ---- */

static void begin_job(yoke_runtime *runtime, const yoke_job *job)
{
    runtime->job = (struct job){ .host_only = job->host_only,
                                 .work = job->work,
                                 .bytes = job->bytes,
                                 .last_progress_s = yoke_now_s(),
                                 .failure_lock = PTHREAD_MUTEX_INITIALIZER };
    for (struct model *model = runtime->models; model; model = model->next)
        model->ready = false;
}

static void account_job(yoke_runtime *runtime)
{
    double longest_path_s = 0;
    for (struct worker *worker = runtime->workers.all; worker < runtime->workers.all + runtime->workers.count;
         worker++) {
        longest_path_s = fmax(longest_path_s, worker->longest_path_s);
        worker->longest_path_s = 0;
    }
    runtime->measurement.critical_path_s += longest_path_s;
    for (int bus = 0; bus < starpu_bus_get_count(); bus++) {
        struct starpu_profiling_bus_info traffic;
        starpu_bus_get_profiling_info(bus, &traffic); /* which clears the counts */
        runtime->measurement.bytes_transferred += traffic.transferred_bytes;
    }
}

/* A tile that StarPU cannot allocate would stall the job for ever, so under a cap all must fit from the start. */
static yoke_status prepare(yoke_runtime *runtime, const yoke_job *job)
{
    if (job->prepare)
        YOKE_TRY(job->prepare(runtime, job->context));
    if (!cap_exists())
        return YOKE_OK;
    const double kernel_bytes = 4 * MEBIBYTE * runtime->workers.count * runtime->workers.team_size;
    double bytes = kernel_bytes + pool_pending_bytes(&runtime->job.own_pool);
    for (const yoke_pool *pool = runtime->pools; pool; pool = pool->next)
        bytes += pool_pending_bytes(pool);
    YOKE_TRY(cap_check(bytes, "the job"));
    cap_promise(bytes);
    return YOKE_OK;
}

static yoke_status run_graph(yoke_runtime *runtime, const yoke_job *job)
{
    const int64_t first_tag = runtime->next_tag;
    const yoke_status prepared = yoke_agree(runtime, prepare(runtime, job));
    if (prepared != YOKE_OK) /* the ranks may have stopped at different arrays, and later ones need the same tags */
        runtime->next_tag = first_tag;
    /* Workers spin when they have nothing to do, so they sleep except while there is a graph. */
    starpu_resume();
    job_fail(runtime, prepared == YOKE_OK && job->submit ? job->submit(runtime, job->context) : prepared);
    const yoke_status status = job_wait(runtime);
    ranks_wait_for_tiles();
    pool_settle(runtime->job.pool, !job->keep);
    for (yoke_pool *pool = runtime->pools; pool; pool = pool->next)
        pool_settle(pool, false);
    if (!job->keep)
        pool_empty(runtime->job.pool);
    starpu_pause();
    cap_promise(0);
    account_job(runtime);
    report_progress(runtime, 1);
    const yoke_status agreed = yoke_agree(runtime, status);
    runtime->failed_jobs += agreed != YOKE_OK;
    return agreed;
}

yoke_status yoke_run(yoke_runtime *runtime, const yoke_job *job)
{
    if (job->keep)
        *job->keep = NULL;
    const double nominal_work = job->speed > 0 ? job->work / job->speed : job->work;
    YOKE_TRY(workers_start(runtime, (yoke_load){ job->host_only ? 0 : nominal_work, job->bytes }));
    begin_job(runtime, job);
    if (!job->keep) {
        runtime->job.pool = &runtime->job.own_pool;
        return run_graph(runtime, job);
    }
    yoke_pool *pool = runtime->job.pool = malloc(sizeof *pool);
    if (pool) {
        *pool = (yoke_pool){ .runtime = runtime, .next = runtime->pools };
        runtime->pools = pool;
    }
    yoke_status status = yoke_agree(runtime, pool ? YOKE_OK : YOKE_FAIL(YOKE_FAILED, "out of memory"));
    if (status == YOKE_OK)
        status = run_graph(runtime, job);
    if (status == YOKE_OK)
        *job->keep = pool;
    else
        yoke_pool_free(pool);
    return status;
}
