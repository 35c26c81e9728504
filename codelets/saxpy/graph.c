/* The codelet and its task graph: the vectors are cut into tiles, and each tile is one task. */
#include "saxpy.h"
#include "saxpy_formula.h"

#include <inttypes.h>
#include <yoke/graph.h>

enum { GROUP_THREADS = 256, THREAD_ELEMENTS = 4, CACHE_LINE_ELEMENTS = 16 };

YOKE_DECLARE_HOST_KERNELS(saxpy_host);
extern const yoke_program saxpy_device_program;

static double work(const yoke_task *task)
{
    return SAXPY_WORK * (double)task->shape[1].columns;
}

static yoke_status launch(const yoke_task *task)
{
    const int64_t threads = yoke_divide_up(task->shape[1].columns, THREAD_ELEMENTS);
    return yoke_launch(task, "saxpy_tile", yoke_divide_up(threads, GROUP_THREADS), GROUP_THREADS);
}

static const yoke_codelet codelet = {
    .name = "saxpy",
    .access = { YOKE_READ, YOKE_READ_WRITE },
    .args_bytes = sizeof(struct saxpy_args),
    .work = work,
    .host = YOKE_HOST_KERNELS(saxpy_host),
    .program = &saxpy_device_program,
    .device = launch,
};

struct run {
    struct saxpy_args args;
    int64_t count;
    const float *x;
    float *y;
    yoke_array *arrays[2];
};

/* On rank 0 the tiles are views of the caller's vectors. Other ranks allocate their own as they receive them. */
static yoke_status prepare(yoke_runtime *runtime, void *context)
{
    struct run *run = context;
    const bool holds = yoke_rank(runtime) == 0;
    if (holds && (!run->x || !run->y))
        return YOKE_FAIL(YOKE_INVALID, "rank 0 must pass both vectors");

    yoke_layout layout = { .rows = 1,
                           .columns = run->count,
                           .element_bytes = sizeof(float),
                           .tile_columns = yoke_tile_size(runtime, run->count, SAXPY_WORK, CACHE_LINE_ELEMENTS),
                           .memory = holds ? (void *)run->x : NULL };
    YOKE_TRY(yoke_array_create(runtime, &layout, &run->arrays[0]));
    layout.memory = holds ? run->y : NULL;
    return yoke_array_create(runtime, &layout, &run->arrays[1]);
}

static yoke_status submit(yoke_runtime *runtime, void *context)
{
    struct run *run = context;

    yoke_scatter(run->arrays[0]);
    yoke_scatter(run->arrays[1]);
    yoke_submit_each(runtime, &codelet, &run->args, run->arrays);
    yoke_gather(run->arrays[1]);
    return YOKE_OK;
}

yoke_status yoke_saxpy_apply(yoke_runtime *runtime, int64_t count, float a, const float *x, float *y)
{
    if (count < 0 || count > UINT32_MAX)
        return YOKE_FAIL(YOKE_INVALID, "the vectors have %" PRId64 " elements; they may have 0 to 2^32 - 1", count);
    if (count == 0)
        return YOKE_OK;

    struct run run = { .args = { a }, .count = count, .x = x };
    run.y = y;
    const yoke_job job = { .work = SAXPY_WORK * (double)count,
                           .bytes = 3.0 * sizeof(float) * (double)count,
                           .prepare = prepare,
                           .submit = submit,
                           .context = &run };
    return yoke_run(runtime, &job);
}
