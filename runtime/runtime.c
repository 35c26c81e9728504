/* Opening and closing the runtime, and what its ranks do together outside jobs. */
#include "config.h"

#include "cap.h"
#include "ranks.h"
#include "runtime.h"
#include "simulation.h"
#include "store.h"
#include "time_model.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* StarPU is one per process, so the runtime is too. Being static, it cannot fail to exist for yoke_close(). */
static yoke_runtime the_runtime;
static bool is_open;

const char *yoke_version(void)
{
    return PACKAGE_VERSION;
}

double yoke_now_s(void)
{
    if (SIMULATED)
        return simulation_now_s();
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static yoke_status check_start(yoke_runtime *runtime)
{
    if (starpu_is_initialized())
        return YOKE_FAIL(YOKE_INVALID, "StarPU is already running in this process; Yoke must start it itself");
    if (runtime->settings.tile < 0)
        return YOKE_FAIL(YOKE_INVALID, "the tile size is negative");
    return environment_read(&runtime->environment);
}

yoke_status yoke_open(const yoke_settings *settings, yoke_runtime **result)
{
    if (is_open) {
        *result = NULL;
        return YOKE_FAIL(YOKE_INVALID, "this process already has a runtime open");
    }
    const double begin_s = yoke_now_s();
    yoke_runtime *runtime = *result = &the_runtime;
    *runtime = (yoke_runtime){ .settings = settings ? *settings : (yoke_settings){ 0 }, .rank_count = 1 };
    is_open = true;
    cap_restrain_malloc();
    YOKE_TRY(cap_check(0, "the runtime"));
    YOKE_TRY(ranks_join(&runtime->rank, &runtime->rank_count));
    YOKE_TRY(yoke_agree(runtime, check_start(runtime)));
    /* The factors shape the graph, which all ranks must build alike. */
    ranks_broadcast(0, &runtime->environment.tile_factor, sizeof runtime->environment.tile_factor);
    ranks_broadcast(0, &runtime->environment.fuse_factor, sizeof runtime->environment.fuse_factor);
    YOKE_TRY(yoke_agree(runtime, SIMULATED ? simulation_place(&runtime->environment, &runtime->placement)
                                           : placement_find(&runtime->environment, &runtime->placement)));
    YOKE_TRY(yoke_agree(runtime, cap_check(workers_start_bytes(runtime), "the workers")));
    time_model_set_up(runtime);
    YOKE_TRY(yoke_agree(runtime, trace_open(runtime)));
    runtime->init_s = yoke_now_s() - begin_s;
    yoke_measure_begin(runtime);
    return YOKE_OK;
}

yoke_status yoke_close(yoke_runtime *runtime)
{
    if (!runtime)
        return YOKE_OK;
    const bool recorded = runtime->workers.started;
    while (runtime->pools)
        yoke_pool_free(runtime->pools);
    workers_stop(runtime);
    store_close(runtime);
    const yoke_status status = trace_close(runtime, recorded);
    free(runtime->workers.all);
    shares_free(&runtime->rank_shares);
    shares_free(&runtime->worker_shares);
    environment_free(&runtime->environment);
    ranks_leave();
    is_open = false;
    return status;
}

int yoke_rank(const yoke_runtime *runtime)
{
    return runtime ? runtime->rank : 0;
}

int yoke_rank_count(const yoke_runtime *runtime)
{
    return runtime->rank_count;
}

yoke_status yoke_agree(yoke_runtime *runtime, yoke_status status)
{
    if (runtime->rank_count == 1)
        return status;
    const int first = ranks_min(status == YOKE_OK ? runtime->rank_count : runtime->rank);
    if (first == runtime->rank_count)
        return YOKE_OK;
    struct {
        yoke_status status;
        char message[ERROR_BYTES];
    } failure = { .status = status };
    snprintf(failure.message, sizeof failure.message, "%s", yoke_error_message());
    ranks_broadcast(first, &failure, sizeof failure);
    /* Once all have the failure, rank 0 is the first, so the rank is named only once. */
    if (first == 0)
        return YOKE_FAIL(failure.status, "%s", failure.message);
    return YOKE_FAIL(failure.status, "rank %d: %s", first, failure.message);
}

void yoke_broadcast(yoke_runtime *runtime, void *bytes, size_t count)
{
    (void)runtime;
    ranks_broadcast(0, bytes, count);
}

void yoke_note(const yoke_runtime *runtime, const char *format, ...)
{
    if (!runtime->settings.on_note || runtime->rank != 0)
        return;
    char text[ERROR_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    runtime->settings.on_note(runtime->settings.context, text);
}
