/* The task graph: bands of rows exchange deep halos, and then each takes many generations in place. */
#include "grid.h"
#include "step.h"

#include <yoke/graph.h>

#include <inttypes.h>
#include <string.h>

/* ---- Codelets ---- */

YOKE_DECLARE_HOST_KERNELS(life_step);
extern const yoke_program life_step_program;

/* A window that is partly filled takes as long as a full one, unless the band is folded, at some cost for each row. */
static double work_of(struct life_args args, int64_t rows, int64_t generations)
{
    const double windows = fmin((double)life_window_count(args.columns, 64), (double)args.columns / 840 + 0.3);
    return (life_is_conway(args) ? 36 : 72) * windows * (double)rows * (double)generations;
}

double yoke_life_work(const yoke_life_grid *grid, yoke_life_rule rule, int64_t generations)
{
    const struct life_args args = { .columns = grid->columns, .birth = rule.birth, .survival = rule.survival };
    return work_of(args, grid->rows, generations);
}

static double step_work(const yoke_task *task)
{
    const struct life_args *args = task->args;
    return work_of(*args, task->shape[LIFE_BAND].rows, args->generations);
}

/* Narrow grids leave much of a window unused, and short tasks spend most of their time in copying. */
static uint32_t step_kind(const yoke_task *task)
{
    const struct life_args *args = task->args;
    const uint32_t width = (uint32_t)ilogb((double)yoke_min(args->columns, 4096));
    const uint32_t length = (uint32_t)ilogb((double)yoke_min(args->generations, LIFE_ROUND));
    return width << 5 | length << 2 | args->counting << 1 | life_is_conway(*args);
}

/* Rounds go from the band to the scratch space and back, so their number is even. The last may only copy. */
static yoke_status step_on_device(const yoke_task *task)
{
    struct life_args args = *(const struct life_args *)task->args;
    const yoke_shape band = task->shape[LIFE_BAND];
    const char *kernel = life_is_conway(args) ? "life_round_conway" : "life_round_any";

    for (; args.generations > 0 || args.from_scratch; args.from_scratch = !args.from_scratch) {
        args.round = (int32_t)yoke_min(args.generations, LIFE_ROUND);
        const int64_t down = yoke_divide_up(band.rows + (int64_t)2 * life_reach(args), LIFE_GROUP_ROWS);
        YOKE_TRY(yoke_launch_with(task, &args, kernel, down * life_groups_across(band), LIFE_GROUP_THREADS));
        life_end_round(&args);
    }
    return YOKE_OK;
}

static const yoke_codelet step = {
    .name = "life_step",
    .access = { [LIFE_BAND] = YOKE_READ_WRITE,
                [LIFE_HALO] = YOKE_READ_WRITE,
                [LIFE_POPULATIONS] = YOKE_READ_WRITE,
                [LIFE_SCRATCH] = YOKE_SCRATCH },
    .args_bytes = sizeof(struct life_args),
    .work = step_work,
    .kind = step_kind,
    .host = YOKE_HOST_KERNELS(life_step),
    .program = &life_step_program,
    .device = step_on_device,
};

static double clear_work(const yoke_task *task)
{
    return (double)task->shape[0].columns;
}

static yoke_status clear_on_host(const yoke_task *task)
{
    memset(task->data[0], 0, task->shape[0].columns * sizeof(int64_t));
    return YOKE_OK;
}

static yoke_status clear_on_device(const yoke_task *task)
{
    return yoke_launch_clear(task, 0);
}

static const yoke_codelet clear = {
    .name = "life_clear",
    .access = { YOKE_WRITE },
    .work = clear_work,
    .host = { clear_on_host },
    .device = clear_on_device,
};

/* ---- Preparing ---- */

enum {
    SMALL_CELLS = 1 << 20, /* a grid up to this size gains less from a second worker than its halos would cost */
    ROWS_PER_DEPTH = 16,   /* a halo of depth d adds d rows to a band's work */
    MAX_DEPTH = 256,
    MAX_BAND_BYTES = 1 << 30,
    GPU_GENERATIONS = 64,    /* in fewer, a GPU spends so long on copies that cores can keep up */
    LONE_GENERATIONS = 1024, /* of a task whose band is the whole grid */
    MAX_BATCH = 1 << 14,     /* generations between two reductions */
    MAX_PARTIALS = 1 << 22,  /* populations that all bands together may hold */
};

struct run {
    const yoke_life_grid *grid;
    struct life_args args;
    int64_t generations, *populations;
    int64_t batch, *totals;
    yoke_array *arrays[LIFE_SCRATCH + 1];
    yoke_halo *halo; /* NULL if there is only one band */
};

/* A GPU is as fast as a hundred cores, whose halos would only hold it up. So it gets one band, if that fits. */
static int64_t gpu_band_rows(const yoke_runtime *runtime, struct life_args args)
{
    const double row_bytes = (double)yoke_life_row_words(args.columns) * sizeof(uint64_t);
    const double most_bytes = fmin(MAX_BAND_BYTES, yoke_workforce_of(runtime).gpu_bytes / 8);
    return yoke_gpu_share(runtime, args.rows, (int64_t)(most_bytes / row_bytes));
}

/* Bands are sized as if for two rounds. A very wide grid gets longer tasks, since thin bands would be mostly halo.
 * For the same reason, like workers get half as many on one rank, and on several as few as they can share out evenly.
 */
static int64_t choose_band_rows(const yoke_runtime *runtime, struct life_args args, int64_t generations)
{
    const yoke_workforce workers = yoke_workforce_of(runtime);
    const int64_t multiple = args.rows * args.columns <= SMALL_CELLS ? args.rows : 1;
    if (workers.gpus > 0 && generations >= GPU_GENERATIONS)
        return yoke_min(yoke_tuned_tile(runtime, yoke_max(multiple, gpu_band_rows(runtime, args)), 1), args.rows);

    args.columns = yoke_min(args.columns, 1 << 15);
    const int64_t rows = yoke_tile_size(runtime, args.rows, work_of(args, 1, (int64_t)2 * LIFE_ROUND), multiple);
    const int64_t thick = (int64_t)ROWS_PER_DEPTH * LIFE_ROUND;
    const bool alike = !workers.mixed && workers.gpus == 0 && workers.host_workers > 0 &&
                       yoke_effective_ranks(runtime) == yoke_rank_count(runtime);
    const bool one_rank = yoke_rank_count(runtime) == 1;
    if (workers.tile > 0 || !alike || (!one_rank && rows >= thick))
        return rows;
    const int64_t hosts = workers.host_workers;
    const int64_t each =
        one_rank ? yoke_divide_up(yoke_divide_up(args.rows, rows), hosts) / 2 : args.rows / (thick * hosts);
    return yoke_max(rows, yoke_divide_up(args.rows, yoke_max(1, each) * hosts));
}

static yoke_status prepare_halo(yoke_runtime *runtime, struct run *run)
{
    const yoke_array *bands = run->arrays[LIFE_BAND];
    if (yoke_tile_count(bands) == 1) /* an empty table stands in for the halo */
        return yoke_array_share(runtime, NULL, 0, sizeof(uint64_t), &run->arrays[LIFE_HALO]);

    const int64_t rows = yoke_smallest_tile(bands).rows;
    const int64_t rounds = yoke_divide_up(rows / ROWS_PER_DEPTH + 1, LIFE_ROUND);
    const int64_t most_rounds = MAX_DEPTH / LIFE_ROUND;
    const int64_t depth = LIFE_ROUND * yoke_tuned_steps(runtime, 0, yoke_min(rounds, most_rounds), most_rounds);
    run->args.depth = (int32_t)yoke_min(depth, yoke_min(rows, run->generations));
    const yoke_halo_layout layout = { .depth = { .rows = run->args.depth }, .periodic_rows = run->args.torus };
    return yoke_halo_create(bands, &layout, &run->halo);
}

/* Enough for the windows of any host build, and so for a device's plain copy. The first line is room to align. */
static int64_t scratch_words(const yoke_runtime *runtime, struct life_args args, int64_t band_rows)
{
    int64_t row_bytes = 0;
    for (int64_t vector_bytes = 16; vector_bytes <= 64; vector_bytes *= 2)
        row_bytes = yoke_max(row_bytes, life_window_count(args.columns, vector_bytes) * LIFE_PLANES * vector_bytes);
    const int64_t line_bytes = (yoke_team_size(runtime) + 1) * life_line_bytes(args.columns);
    return (line_bytes + life_window_rows(band_rows, yoke_max(args.depth, LIFE_ROUND)) * row_bytes) /
           (int64_t)sizeof(uint64_t);
}

static yoke_status prepare(yoke_runtime *runtime, void *context)
{
    struct run *run = context;
    const yoke_layout layout = { .rows = run->grid->rows,
                                 .columns = yoke_life_row_words(run->grid->columns),
                                 .element_bytes = sizeof(uint64_t),
                                 .tile_rows = choose_band_rows(runtime, run->args, run->generations),
                                 .even = true,
                                 .memory = yoke_rank(runtime) == 0 ? run->grid->cells : NULL };
    YOKE_TRY(yoke_array_create(runtime, &layout, &run->arrays[LIFE_BAND]));
    YOKE_TRY(prepare_halo(runtime, run));

    const int64_t room = yoke_max(1, yoke_min(MAX_PARTIALS / yoke_tile_count(run->arrays[LIFE_BAND]), MAX_BATCH));
    run->batch = run->populations ? yoke_min(run->generations, room) : run->generations;
    const int64_t slots = run->populations ? run->batch : 1;
    YOKE_TRY(yoke_array_partials(run->arrays[LIFE_BAND], slots, sizeof(int64_t), &run->arrays[LIFE_POPULATIONS]));
    if (!(run->totals = yoke_allocate(runtime, slots, sizeof *run->totals)))
        return YOKE_FAILED;
    return yoke_array_share(runtime, NULL, scratch_words(runtime, run->args, layout.tile_rows), sizeof(uint64_t),
                            &run->arrays[LIFE_SCRATCH]);
}

/* ---- Submitting ---- */

static void submit_batch(yoke_runtime *runtime, struct run *run, int64_t generations)
{
    struct life_args args = run->args;

    yoke_submit_each(runtime, &clear, NULL, &run->arrays[LIFE_POPULATIONS]);
    for (int64_t done = 0; done < generations; done += args.generations) {
        args.generations = (int32_t)yoke_min(generations - done, run->halo ? args.depth : LONE_GENERATIONS);
        args.slot = args.counting ? (int32_t)done : 0;
        if (run->halo)
            run->arrays[LIFE_HALO] = yoke_halo_exchange(run->halo, run->arrays[LIFE_BAND]);
        yoke_submit_each(runtime, &step, &args, run->arrays);
    }
}

static yoke_status submit(yoke_runtime *runtime, void *context)
{
    struct run *run = context;

    yoke_scatter(run->arrays[LIFE_BAND]);
    for (int64_t done = 0; done < run->generations; done += run->batch) {
        const int64_t generations = yoke_min(run->generations - done, run->batch);
        submit_batch(runtime, run, generations);
        if (run->populations) {
            YOKE_TRY(yoke_reduce(run->arrays[LIFE_POPULATIONS], yoke_add_int64s, run->totals));
            memcpy(run->populations + done, run->totals, generations * sizeof *run->totals);
        }
    }
    yoke_gather(run->arrays[LIFE_BAND]);
    return YOKE_OK;
}

static yoke_status check_request(const yoke_runtime *runtime, const yoke_life_grid *grid, yoke_life_rule rule,
                                 yoke_life_edges edges, int64_t generations)
{
    YOKE_TRY(life_check_grid(grid, yoke_rank(runtime) == 0));
    if ((rule.birth | rule.survival) >> 9)
        return YOKE_FAIL(YOKE_INVALID, "the rule counts more than the 8 neighbours that a cell has");
    if (edges != YOKE_LIFE_TORUS && edges != YOKE_LIFE_DEAD)
        return YOKE_FAIL(YOKE_INVALID, "there is no kind of edges numbered %d", (int)edges);
    if (generations < 0)
        return YOKE_FAIL(YOKE_INVALID, "the number of generations is %" PRId64 "; it must be 0 or more", generations);
    return YOKE_OK;
}

yoke_status yoke_life_advance(yoke_runtime *runtime, const yoke_life_grid *grid, yoke_life_rule rule,
                              yoke_life_edges edges, int64_t generations, int64_t *populations)
{
    YOKE_TRY(yoke_agree(runtime, check_request(runtime, grid, rule, edges, generations)));
    if (generations == 0) {
        if (yoke_rank(runtime) == 0)
            life_clear_spare_bits(grid);
        return YOKE_OK;
    }
    struct run run = { .grid = grid,
                       .args = { .columns = grid->columns,
                                 .rows = grid->rows,
                                 .birth = rule.birth,
                                 .survival = rule.survival,
                                 .torus = edges == YOKE_LIFE_TORUS,
                                 .counting = populations != NULL },
                       .generations = generations };
    run.populations = populations;
    return yoke_run(runtime, &(yoke_job){ .work = work_of(run.args, grid->rows, generations),
                                          .bytes = 2.0 * (double)grid->rows * (double)grid->columns / 8,
                                          .speed = 0.55,
                                          .prepare = prepare,
                                          .submit = submit,
                                          .context = &run });
}
