/* The task graph of yoke_qmc_points(): each task makes a stretch of the points, and the checksums are added up. */
#include "blocks.h"
#include "points_task.h"
#include "qmc.h"

#include <inttypes.h>
#include <yoke/graph.h>

enum {
    MOST_TILES = 1 << 16,
    MOST_TILE_DOUBLES = 1 << 27,     /* of a tile that is stored, so that it fits a message */
    DEVICE_BUFFER_DOUBLES = 1 << 25, /* even one wave's part overflows a GPU's cache, so points reach its memory */
    DEVICE_THREADS = 1 << 18,
    THREAD_POINTS = 32,         /* at least, to repay a thread's start */
    HALTON_SET = 128,           /* threads that write side by side */
    GPU_TILE_DOUBLES = 1 << 28, /* of dropped points; stored ones wait for the bus, and do better in small tiles */
};

/* ---- The codelets ---- */

YOKE_DECLARE_HOST_KERNELS(qmc_points);
extern const yoke_program qmc_points_program;

static int64_t power_of_two_within(int64_t limit)
{
    return INT64_C(1) << (63 - __builtin_clzll((uint64_t)yoke_max(limit, 1)));
}

/* A Sobol point takes at least a vector's worth of steps, and the tables of many dimensions outgrow the caches. */
static double point_work(int kind, int dimensions)
{
    const double coordinates = kind == QMC_SOBOL ? fmax(8, dimensions * (1 + dimensions / 1800.0)) : dimensions;
    return coordinates * qmc_coordinate_work(kind);
}

double yoke_qmc_points_work(yoke_sequence_kind kind, int dimensions, int64_t count)
{
    return (double)count * point_work((int)kind, dimensions);
}

static double work(const yoke_task *task)
{
    const struct points_args *args = task->args;
    return yoke_qmc_points_work((yoke_sequence_kind)args->kind, args->dimensions, args->count);
}

static uint32_t kind(const yoke_task *task)
{
    const struct points_args *args = task->args;
    return qmc_task_kind(args->kind, args->dimensions) << 1 | (args->leap > 1);
}

static yoke_status launch(const yoke_task *task)
{
    struct points_args args = *(const struct points_args *)task->args;

    YOKE_TRY(yoke_launch_clear(task, POINTS_CHECKSUM));
    if (args.kind == QMC_MT19937)
        return yoke_launch(task, "qmc_mt_points", qmc_mt_groups(args.count, args.dimensions), POINTS_THREADS);

    const int64_t lanes = power_of_two_within(yoke_min(DEVICE_THREADS / args.dimensions, args.count / THREAD_POINTS));
    args.row_step = args.kind == QMC_SOBOL ? lanes : power_of_two_within(yoke_min(lanes, HALTON_SET / args.dimensions));
    args.stretch_rows = yoke_divide_up(args.count, lanes) * args.row_step;
    return yoke_launch_with(task, &args, args.kind == QMC_SOBOL ? "qmc_sobol_points" : "qmc_halton_points",
                            yoke_divide_up(lanes * args.dimensions, POINTS_THREADS), POINTS_THREADS);
}

#define POINTS_CODELET(title, output)                                                                                  \
    {                                                                                                                  \
        .name = (title), .access = { YOKE_WRITE, YOKE_READ, YOKE_SCRATCH, (output) },                                  \
        .args_bytes = sizeof(struct points_args), .work = work, .kind = kind, .host = YOKE_HOST_KERNELS(qmc_points),   \
        .program = &qmc_points_program, .device = launch,                                                              \
    }

static const yoke_codelet store_codelet = POINTS_CODELET("qmc_store", YOKE_WRITE);
static const yoke_codelet drop_codelet = POINTS_CODELET("qmc_drop", YOKE_SCRATCH);

/* ---- The graph ---- */

struct run {
    const struct qmc_tables *tables;
    struct points_args whole;
    double *points;
    int64_t tile_points;
    yoke_array *arrays[POINTS_OUT + 1];
    uint64_t checksum;
};

static yoke_status prepare_output(yoke_runtime *runtime, struct run *run)
{
    struct points_args *whole = &run->whole;

    if (whole->dropped) {
        const int64_t rows = power_of_two_within(yoke_min(run->tile_points, DEVICE_BUFFER_DOUBLES / whole->dimensions));
        whole->row_mask = rows - 1;
        return yoke_array_share(runtime, NULL, rows * whole->dimensions, sizeof(double), &run->arrays[POINTS_OUT]);
    }
    run->tile_points = yoke_min(run->tile_points, MOST_TILE_DOUBLES / whole->dimensions);
    whole->row_mask = INT64_MAX;
    const yoke_layout layout = { .rows = whole->count,
                                 .columns = whole->dimensions,
                                 .element_bytes = sizeof(double),
                                 .tile_rows = run->tile_points,
                                 .memory = run->points };
    return yoke_array_create(runtime, &layout, &run->arrays[POINTS_OUT]);
}

static yoke_status prepare(yoke_runtime *runtime, void *context)
{
    struct run *run = context;
    const struct points_args *whole = &run->whole;
    const double each = point_work(whole->kind, whole->dimensions);
    const int64_t multiple = qmc_tile_multiple(runtime, run->tables, whole->dropped ? GPU_TILE_DOUBLES : 0);

    run->tile_points =
        yoke_max(yoke_tile_size(runtime, whole->count, each, multiple), yoke_divide_up(whole->count, MOST_TILES));
    YOKE_TRY(prepare_output(runtime, run));

    const yoke_layout checksums = { .rows = yoke_divide_up(whole->count, run->tile_points),
                                    .columns = 1,
                                    .element_bytes = sizeof(uint64_t),
                                    .tile_rows = 1 };
    YOKE_TRY(yoke_array_create(runtime, &checksums, &run->arrays[POINTS_CHECKSUM]));
    YOKE_TRY(yoke_array_share(runtime, run->tables, run->tables->bytes / 8, 8, &run->arrays[POINTS_TABLES]));
    return yoke_array_share(runtime, NULL, yoke_team_size(runtime) * whole->member_bytes / 8, 8,
                            &run->arrays[POINTS_SCRATCH]);
}

static void add_checksums(void *into, const void *from, int64_t count)
{
    (void)count;
    *(uint64_t *)into += *(const uint64_t *)from;
}

static yoke_status submit(yoke_runtime *runtime, void *context)
{
    struct run *run = context;
    yoke_array **arrays = run->arrays, *checksums = arrays[POINTS_CHECKSUM];
    const bool dropped = run->whole.dropped;

    for (int64_t tile = -1; (tile = yoke_next_own_tile(checksums, tile)) < yoke_tile_count(checksums);) {
        struct points_args args = run->whole;
        const int64_t before = tile * run->tile_points;

        args.first += (uint64_t)before * args.leap;
        args.count = yoke_min(run->tile_points, args.count - before);
        yoke_submit(runtime, &(yoke_call){ dropped ? &drop_codelet : &store_codelet, &args,
                                           .tiles = { { checksums, tile },
                                                      { arrays[POINTS_TABLES], 0 },
                                                      { arrays[POINTS_SCRATCH], 0 },
                                                      { arrays[POINTS_OUT], dropped ? 0 : tile } } });
        if (!dropped)
            yoke_evict((yoke_tile){ arrays[POINTS_OUT], tile });
    }
    if (!dropped)
        yoke_gather(arrays[POINTS_OUT]);
    return yoke_reduce(checksums, add_checksums, &run->checksum);
}

yoke_status yoke_qmc_points(yoke_runtime *runtime, const yoke_sequence *sequence, yoke_qmc_range range, double *points,
                            uint64_t *checksum)
{
    const uint64_t leap = range.leap ? range.leap : 1;

    if (range.count < 0 || range.count > INT64_C(1) << 62)
        return YOKE_FAIL(YOKE_INVALID, "%" PRId64 " points were asked for; there may be 0 to 2^62", range.count);
    if (range.count > 0 && (uint64_t)(range.count - 1) > (UINT64_MAX - range.first) / leap)
        return YOKE_FAIL(YOKE_INVALID,
                         "%" PRId64 " points from index %" PRIu64 " with a leap of %" PRIu64
                         " pass the last index, 2^64 - 1",
                         range.count, range.first, leap);

    bool dropped = !points;
    yoke_broadcast(runtime, &dropped, sizeof dropped);

    const struct qmc_tables *tables = qmc_tables_of(sequence);
    struct run run = { .tables = tables,
                       .whole = { .first = range.first,
                                  .leap = leap,
                                  .count = range.count,
                                  .member_bytes = qmc_state_and_block_bytes(tables),
                                  .kind = tables->kind,
                                  .dimensions = tables->dimensions,
                                  .dropped = dropped } };
    run.points = yoke_rank(runtime) == 0 ? points : NULL;
    const yoke_job job = {
        .work = work(&(yoke_task){ .args = &run.whole }),
        .bytes = dropped ? 0 : sizeof(double) * (double)range.count * tables->dimensions,
        .prepare = prepare,
        .submit = submit,
        .context = &run,
    };
    if (range.count > 0)
        YOKE_TRY(yoke_run(runtime, &job));
    if (checksum)
        *checksum = run.checksum;
    return YOKE_OK;
}
