/* The task graph of one round: independent tasks over starts, their chains, and blocks of right-hand sides. */
#include "system.h"

#include <yoke/graph.h>

_Static_assert((int)MCSOLVE_REPLICATES == (int)YOKE_MCSOLVE_REPLICATES, "the kernels keep the header's promise");

/* ---- The codelet ---- */

YOKE_DECLARE_HOST_KERNELS(mcsolve_walk);
extern const yoke_program mcsolve_walk_program;

double mcsolve_step_work(int64_t gathered_columns)
{
    return 100 + 2 * (double)gathered_columns;
}

static double unit_work(const struct mcsolve_args *args, int64_t columns)
{
    const double step_work = mcsolve_step_work(args->scatters ? 0 : columns);
    const double replicate_work = (double)args->points * (args->length + 1) * step_work;
    return MCSOLVE_REPLICATES * replicate_work / args->parts +
           4.0 * (args->scatters ? mcsolve_passes(*args) : MCSOLVE_REPLICATES) * (double)columns;
}

static double walk_work(const yoke_task *task)
{
    const yoke_shape tile = task->shape[MCSOLVE_ESTIMATES];
    return (double)tile.rows * unit_work(task->args, tile.columns);
}

/* The time of a step depends on the level of memory that holds the tables. */
static uint32_t walk_kind(const yoke_task *task)
{
    const struct mcsolve_args *args = task->args;
    const int64_t words = task->shape[MCSOLVE_JUMPS].columns + task->shape[MCSOLVE_SOURCES].columns;
    return (uint32_t)((words > 1 << 17) + (words > 1 << 22)) << 1 | args->scatters;
}

static yoke_status walk_on_device(const yoke_task *task)
{
    const struct mcsolve_args *args = task->args;
    const int64_t units = task->shape[MCSOLVE_ESTIMATES].rows;

    YOKE_TRY(yoke_launch_clear(task, MCSOLVE_STEPS));
    if (!args->scatters)
        return yoke_launch(task, "mcsolve_gather", units, MCSOLVE_GROUP_THREADS);
    return yoke_launch(task, "mcsolve_scatter", yoke_min(units, task->shape[MCSOLVE_SCRATCH].columns / args->width),
                       MCSOLVE_GROUP_THREADS);
}

static const yoke_codelet walk = {
    .name = "mcsolve_walk",
    .access = { [MCSOLVE_ESTIMATES] = YOKE_WRITE,
                [MCSOLVE_ERRORS] = YOKE_WRITE,
                [MCSOLVE_STEPS] = YOKE_WRITE,
                [MCSOLVE_STATES] = YOKE_READ,
                [MCSOLVE_JUMPS] = YOKE_READ,
                [MCSOLVE_STARTS] = YOKE_READ,
                [MCSOLVE_SOURCES] = YOKE_READ,
                [MCSOLVE_POINTS] = YOKE_READ,
                [MCSOLVE_SCRATCH] = YOKE_SCRATCH },
    .args_bytes = sizeof(struct mcsolve_args),
    .work = walk_work,
    .kind = walk_kind,
    .host = YOKE_HOST_KERNELS(mcsolve_walk),
    .program = &mcsolve_walk_program,
    .device = walk_on_device,
};

/* ---- Preparing ---- */

enum {
    ENOUGH_STARTS = 1024, /* to keep the workers busy without dividing the chains of any */
    ENOUGH_UNITS = 16384,
    GPU_UNITS = 4096, /* in a task, so that several waves of groups fill a GPU */
    SLICE_CHAINS = 2048,
    MAX_SPARE_DOUBLES = 1 << 24, /* in the results of parts, and in a worker's scratch space */
};

struct run {
    mcsolve_round *round;
    struct mcsolve_args args;
    double *estimates, *errors; /* of the units, on rank 0 */
    yoke_array *arrays[MCSOLVE_TILES];
};

/* It follows from the problem alone, so that results do not depend on the workers. */
static int32_t choose_parts(const mcsolve_packed *packed, int64_t points)
{
    const int64_t units = packed->start_count * MCSOLVE_REPLICATES, room = MAX_SPARE_DOUBLES / units / packed->width;
    if (packed->start_count >= ENOUGH_STARTS || points < MCSOLVE_GROUP_THREADS || room == 0)
        return 1;
    const int64_t slices = yoke_min(yoke_min(points / SLICE_CHAINS, ENOUGH_UNITS / units), room);
    return (int32_t)yoke_max(slices, 1) * MCSOLVE_REPLICATES;
}

/* The leading 32 bits of the coordinates, which all starts and replicates share. */
static yoke_status share_points(yoke_runtime *runtime, struct run *run)
{
    const int64_t count = yoke_min(run->args.points, 1 << MCSOLVE_POINT_BITS), dimensions = run->args.dimensions;
    uint32_t *table = yoke_allocate(runtime, count * dimensions, sizeof *table);
    yoke_sequence *sequence = NULL;
    yoke_stream *stream = NULL;

    if (!table)
        return YOKE_FAILED;
    YOKE_TRY(yoke_sequence_create(&run->round->sequence, &sequence));
    const yoke_status status = yoke_stream_create(sequence, 0, 1, &stream);
    for (int64_t i = 0; i < count && status == YOKE_OK; i++) {
        double point[YOKE_MCSOLVE_MAX_DIMENSIONS];
        yoke_stream_fill(stream, 1, point);
        for (int64_t k = 0; k < dimensions; k++)
            table[i * dimensions + k] = (uint32_t)(int64_t)(point[k] * 0x1p32);
    }
    yoke_stream_free(stream);
    yoke_sequence_free(sequence);
    YOKE_TRY(status);
    return yoke_array_share(runtime, table, count * dimensions, sizeof *table, &run->arrays[MCSOLVE_POINTS]);
}

static yoke_status share_tables(yoke_runtime *runtime, const mcsolve_packed *packed, yoke_array **arrays)
{
    YOKE_TRY(
        yoke_array_share(runtime, packed->states, packed->state_count, sizeof(mcsolve_state), &arrays[MCSOLVE_STATES]));
    YOKE_TRY(
        yoke_array_share(runtime, packed->jumps, packed->jump_count, sizeof(mcsolve_jump), &arrays[MCSOLVE_JUMPS]));
    YOKE_TRY(yoke_array_share(runtime, packed->starts, packed->start_count, sizeof(uint32_t), &arrays[MCSOLVE_STARTS]));
    return yoke_array_share(runtime, packed->sources, packed->source_count, sizeof(double), &arrays[MCSOLVE_SOURCES]);
}

static yoke_status prepare(yoke_runtime *runtime, void *context)
{
    struct run *run = context;
    const struct mcsolve_args *args = &run->args;
    const int64_t units = run->round->packed->start_count * args->parts;
    const int64_t blocks = args->scatters ? 1 : yoke_divide_up(args->width, MCSOLVE_BLOCK);
    yoke_layout layout = { .rows = units,
                           .columns = args->width,
                           .element_bytes = sizeof(double),
                           .tile_columns = yoke_divide_up(args->width, blocks),
                           .ownership = YOKE_CYCLIC };
    const int64_t gpu_units = yoke_min(GPU_UNITS, yoke_divide_up(MAX_SPARE_DOUBLES, layout.tile_columns));
    layout.tile_rows =
        yoke_tile_size(runtime, units, unit_work(args, layout.tile_columns), yoke_gpu_share(runtime, units, gpu_units));

    if (yoke_rank(runtime) == 0) {
        const bool whole = args->parts == 1;
        run->estimates = whole ? run->round->estimates : yoke_allocate(runtime, units * args->width, sizeof(double));
        run->errors = whole ? run->round->errors : yoke_allocate(runtime, units * args->width, sizeof(double));
        if (!run->estimates || !run->errors)
            return YOKE_FAILED;
    }
    layout.memory = run->estimates;
    YOKE_TRY(yoke_array_create(runtime, &layout, &run->arrays[MCSOLVE_ESTIMATES]));
    layout.memory = run->errors;
    YOKE_TRY(yoke_array_create(runtime, &layout, &run->arrays[MCSOLVE_ERRORS]));
    YOKE_TRY(yoke_array_partials(run->arrays[MCSOLVE_ESTIMATES], 1, sizeof(int64_t), &run->arrays[MCSOLVE_STEPS]));
    YOKE_TRY(share_tables(runtime, run->round->packed, run->arrays));
    YOKE_TRY(share_points(runtime, run));

    const int64_t rows = yoke_max(yoke_team_size(runtime), yoke_min(layout.tile_rows, MAX_SPARE_DOUBLES / args->width));
    return yoke_array_share(runtime, NULL, args->scatters ? rows * args->width : 0, sizeof(double),
                            &run->arrays[MCSOLVE_SCRATCH]);
}

/* ---- Submitting ---- */

static yoke_status submit(yoke_runtime *runtime, void *context)
{
    struct run *run = context;
    const yoke_array *estimates = run->arrays[MCSOLVE_ESTIMATES];

    for (int64_t tile = -1; (tile = yoke_next_own_tile(estimates, tile)) < yoke_tile_count(estimates);) {
        yoke_call call = { .codelet = &walk, .args = &run->args };
        for (int i = 0; i < MCSOLVE_TILES; i++)
            call.tiles[i] = (yoke_tile){ run->arrays[i], i <= MCSOLVE_STEPS ? tile : 0 };
        yoke_submit(runtime, &call);
        yoke_evict(call.tiles[MCSOLVE_ESTIMATES]);
        yoke_evict(call.tiles[MCSOLVE_ERRORS]);
    }
    yoke_gather(run->arrays[MCSOLVE_ESTIMATES]);
    if (run->args.parts == 1)
        yoke_gather(run->arrays[MCSOLVE_ERRORS]);
    return yoke_reduce(run->arrays[MCSOLVE_STEPS], yoke_add_int64s, &run->round->steps);
}

/* The slices of a replicate add up to its estimate. */
static void join_parts(const struct run *run)
{
    const int64_t width = run->args.width, slices = run->args.parts / MCSOLVE_REPLICATES;

    for (int64_t start = 0; start < run->round->packed->start_count; start++)
        for (int64_t c = 0; c < width; c++) {
            const double *part = run->estimates + start * run->args.parts * width + c;
            mcsolve_moments moments = { 0, 0 };
            for (int replicate = 0; replicate < MCSOLVE_REPLICATES; replicate++) {
                double estimate = 0;
                for (int64_t slice = 0; slice < slices; slice++)
                    estimate += part[(replicate * slices + slice) * width];
                moments = mcsolve_observe(moments, estimate, 1.0 / (replicate + 1));
            }
            run->round->estimates[start * width + c] = moments.mean;
            run->round->errors[start * width + c] = mcsolve_standard_error(moments.squares);
        }
}

yoke_status mcsolve_run_round(yoke_runtime *runtime, mcsolve_round *round)
{
    const mcsolve_packed *packed = round->packed;
    struct run run = { .round = round,
                       .args = { .key = yoke_random_bits(round->sequence.seed, 0),
                                 .cutoff = YOKE_MCSOLVE_CUTOFF,
                                 .size = packed->size,
                                 .width = packed->width,
                                 .points = round->points,
                                 .dimensions = round->sequence.dimensions,
                                 .parts = choose_parts(packed, round->points),
                                 .scatters = packed->scatters,
                                 .length = (float)round->length } };
    yoke_pool *pool = NULL; /* holds the parts until they are joined */
    const yoke_job job = { .work = (double)(packed->start_count * run.args.parts) * unit_work(&run.args, packed->width),
                           .speed = 0.45,
                           .prepare = prepare,
                           .submit = submit,
                           .context = &run,
                           .keep = run.args.parts > 1 ? &pool : NULL };

    YOKE_TRY(yoke_run(runtime, &job));
    if (pool) {
        if (yoke_rank(runtime) == 0)
            join_parts(&run);
        yoke_pool_free(pool);
    }
    return YOKE_OK;
}
