/* The state behind a yoke_runtime, and the modules that keep it. */
#ifndef RUNTIME_RUNTIME_H
#define RUNTIME_RUNTIME_H

#include "environment.h"
#include "placement.h"
#include "shares.h"
#include "variant.h"

#include <yoke/graph.h>

#include <pthread.h>
#include <stdatomic.h>

enum { ERROR_BYTES = 2048 };

/* In a shorter task, the cost of a task itself would show. */
#define SHORTEST_TASK_S 0.2e-3

struct worker {
    char name[YOKE_NAME_BYTES];
    enum variant variant;
    double slowed_by;       /* YOKE_SLOW's factor, or 1 */
    struct module *modules; /* the device programs loaded here */
    /* Only the worker's own thread writes the rest while a job runs. */
    int64_t tasks;
    double work, busy_s;
    _Atomic double recent_ratio, lag; /* its times over its variant's model; and over the fastest worker's */
    double last_end_s;
    double longest_path_s; /* of the chains of tasks that ended here in this job */
    char padding[64];      /* keeps the next worker's counters off this cache line */
};

/* StarPU's workers on this rank, by StarPU's worker id. */
struct workers {
    bool started, sought_devices;
    int count, first_cpu;        /* the devices come first */
    double least_gpu_bytes;      /* that any rank's GPU has for tiles */
    int gpus;                    /* CUDA devices, each of which may have several workers */
    int team_size, largest_team; /* threads of each CPU worker: here, and on any rank */
    struct worker *all;
    int of_variant[VARIANT_COUNT];
    int64_t of_variant_everywhere[VARIANT_COUNT];  /* summed over the ranks */
    char hardware[VARIANT_COUNT][YOKE_NAME_BYTES]; /* names the models' files */
    yoke_blas_use blas;                            /* what the libraries are ready for */
};

struct yoke_pool {
    yoke_runtime *runtime;
    yoke_array *arrays;
    struct allocation *allocations;
    yoke_pool *next; /* of those that outlive their jobs */
};

struct job {
    bool host_only;
    double work, bytes, submitted_work, reported_work, last_progress_s;
    yoke_pool *pool, own_pool; /* where its arrays and memory go; the one that ends with it */
    int submissions_until_check;
    /* The first failure on this rank. */
    _Atomic yoke_status status;
    pthread_mutex_t failure_lock;
    char failure[ERROR_BYTES];
};

struct measurement {
    double begin_s, init_before_s;
    double critical_path_s;
    int64_t bytes_transferred;
    struct footprint *phase; /* that of the tasks since the last wait for all, or NULL before the first */
};

struct yoke_runtime {
    yoke_settings settings;
    struct environment environment;
    int rank, rank_count;
    struct placement placement;
    double tuned[YOKE_PARAMETERS]; /* of yoke_choose() */
    yoke_machine machine;
    int preferred_team; /* by yoke_prefer_teams(), or 0 */
    struct workers workers;
    struct shares rank_shares, worker_shares; /* the latter under YOKE_SPLIT */
    struct model *models;
    struct job job;
    yoke_pool *pools;
    int64_t next_tag, failed_jobs;
    struct measurement measurement;
    double init_s;
    char *raw_trace_directory;
};

/* workers.c */

/* Starts StarPU, paused, unless it runs already with all that a job of this load wants. Collective. */
yoke_status workers_start(yoke_runtime *runtime, yoke_load load);
void workers_stop(yoke_runtime *runtime);

/* The addresses that starting the host's workers will take, at most; 0 once they run. */
double workers_start_bytes(const yoke_runtime *runtime);

/* team.c */

/* Starts each CPU worker's threads, and binds them to this rank's slots from `first_slot` on. */
void teams_form(yoke_runtime *runtime, int first_slot);

/* job.c */

/* Makes this thread's error the job's, unless the job has one. Any thread may call it. */
void job_fail(yoke_runtime *runtime, yoke_status status);

/* Waits for this rank's tasks, and returns the job's status on this rank. */
yoke_status job_wait(yoke_runtime *runtime);

/* Counts submitted work, and now and then reports it as progress. */
void job_advance(yoke_runtime *runtime, double work);

/* trace.c: all three do nothing unless a trace was asked for. */

yoke_status trace_open(yoke_runtime *runtime);

/* Overrides the variables that make StarPU record. */
void trace_arm(const yoke_runtime *runtime);

/* Merges the ranks' recordings into paje.trace, once StarPU has stopped. Collective. */
yoke_status trace_close(yoke_runtime *runtime, bool recorded);

#endif
