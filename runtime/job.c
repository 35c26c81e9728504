/* A job from beginning to end: its progress and its failure. */
#include "cap.h"
#include "model.h"
#include "pool.h"
#include "ranks.h"

#include <stdio.h>
#include <stdlib.h>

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
