#include "stored.h"
#include "factor.h"
#include "lu.h"
#include "passes.h"

#include <stdlib.h>
#include <string.h>

/* Doubles in this rank's memory, on which only this rank submits tasks. */
static yoke_status cut(yoke_runtime *runtime, const double *memory, int64_t rows, int64_t columns, int64_t tile_rows,
                       int64_t tile_columns, yoke_array **array)
{
    const yoke_layout layout = { .rows = rows,
                                 .columns = columns,
                                 .element_bytes = sizeof(double),
                                 .tile_rows = tile_rows,
                                 .tile_columns = tile_columns,
                                 .ownership = YOKE_REPLICATED,
                                 .memory = (void *)memory };
    return yoke_array_create(runtime, &layout, array);
}

static yoke_status prepare_tiles(yoke_runtime *runtime, void *context)
{
    struct lu_stored *stored = context;
    const int64_t order = stored->order;
    const struct lu_tiling tiling = lu_choose_tiling(runtime, order);
    stored->on_gpu = yoke_workforce_of(runtime).gpus > 0 && yoke_rank_count(runtime) == 1 && tiling.process_rows == 1;
    return stored->on_gpu ? cut(runtime, stored->a, order, order, 0, tiling.block, &stored->tiles)
                          : cut(runtime, stored->a, order, order, lu_band_rows(order), 0, &stored->tiles);
}

yoke_status lu_stored_open(struct lu_stored *stored, int64_t right_sides, yoke_precision precision)
{
    const double n = (double)stored->order, sides = (double)right_sides;
    return yoke_run(stored->runtime, &(yoke_job){ .work = yoke_lu_operations(stored->order) + 4 * n * n * sides,
                                                  .bytes = n * (n + 2 * sides) * sizeof(double),
                                                  .speed = lu_speed(precision),
                                                  .prepare = prepare_tiles,
                                                  .context = stored,
                                                  .keep = &stored->pool });
}

static yoke_shape first_tile(const struct lu_stored *stored)
{
    return yoke_tile_shape((yoke_tile){ stored->tiles, 0 });
}

static double entries(const yoke_task *task)
{
    return (double)task->shape[0].rows * (double)task->shape[0].columns;
}

/* ---- Sums ---- */

static double sums_work(const yoke_task *task)
{
    return 5 * entries(task);
}

static yoke_status launch_sums(const yoke_task *task)
{
    const yoke_shape tile = task->shape[LU_SUMS_A];
    return yoke_launch(task, "lu_sums", yoke_divide_up(tile.columns, LU_STRIP) + tile.rows, LU_THREADS);
}

static const yoke_codelet sums_codelet = {
    .name = "lu_sums",
    .access = { YOKE_READ, YOKE_READ, YOKE_READ, YOKE_READ_WRITE, YOKE_READ_WRITE },
    .work = sums_work,
    .host = YOKE_HOST_KERNELS(yoke_lu_sums),
    .program = &lu_passes_program,
    .device = launch_sums,
};

struct summing {
    const struct lu_stored *stored;
    const struct lu_sums *sums;
    double *partials; /* the sums of columns, for each row of tiles and each member of a team */
    int64_t partial_rows;
    yoke_array *row_weights, *column_weights, *of_rows, *of_columns;
};

static yoke_status prepare_sums(yoke_runtime *runtime, void *context)
{
    struct summing *run = context;
    const yoke_shape tile = first_tile(run->stored);
    const int64_t order = run->stored->order, team = yoke_team_size(runtime);

    run->partial_rows = yoke_divide_up(order, tile.rows) * team;
    if (run->stored->a && !(run->partials = calloc(run->partial_rows * order, sizeof(double))))
        return YOKE_FAIL(YOKE_FAILED, "out of memory");
    YOKE_TRY(cut(runtime, run->sums->row_weights, 1, order, 0, tile.rows, &run->row_weights));
    YOKE_TRY(cut(runtime, run->sums->column_weights, 1, order, 0, tile.columns, &run->column_weights));
    YOKE_TRY(cut(runtime, run->sums->of_rows, 1, order, 0, tile.rows, &run->of_rows));
    return cut(runtime, run->partials, run->partial_rows, order, team, tile.columns, &run->of_columns);
}

static yoke_status submit_sums(yoke_runtime *runtime, void *context)
{
    const struct summing *run = context;
    const int64_t across = yoke_tile_count(run->column_weights);
    for (int64_t i = 0; run->stored->a && i < yoke_tile_count(run->stored->tiles); i++)
        yoke_submit(runtime, &(yoke_call){ .codelet = &sums_codelet,
                                           .tiles = { { run->stored->tiles, i },
                                                      { run->row_weights, i / across },
                                                      { run->column_weights, i % across },
                                                      { run->of_rows, i / across },
                                                      { run->of_columns, i } },
                                           .on_gpu = run->stored->on_gpu });
    return YOKE_OK;
}

yoke_status lu_stored_sums(const struct lu_stored *stored, const struct lu_sums *sums)
{
    const int64_t order = stored->order;
    struct summing run = { .stored = stored, .sums = sums };
    const yoke_job job = {
        .work = 5.0 * (double)order * (double)order, .prepare = prepare_sums, .submit = submit_sums, .context = &run
    };
    if (stored->a) {
        memset(sums->of_rows, 0, order * sizeof(double));
        memset(sums->of_columns, 0, order * sizeof(double));
    }
    const yoke_status status = yoke_run(stored->runtime, &job);
    for (int64_t row = 0; status == YOKE_OK && stored->a && row < yoke_bulk_count(run.partial_rows); row++)
        yoke_add_doubles(sums->of_columns, run.partials + row * order, order);
    free(run.partials);
    return status;
}

/* ---- Products ---- */

/* Up to MOST_DOTS columns, reading A is the cost, and on a core gemm would spend as much again on packing it. */
enum { MOST_DOTS = 8, GEMM_COLUMNS = 240 };

static double product_work(const yoke_task *task)
{
    return 2 * entries(task) * (double)task->shape[LU_PRODUCT_RESULT].columns;
}

static uint32_t dots_kind(const yoke_task *task)
{
    return (uint32_t)task->shape[LU_PRODUCT_RESULT].columns;
}

static const yoke_codelet dots_codelet = {
    .name = "lu_dots",
    .access = { YOKE_READ, YOKE_READ, YOKE_WRITE },
    .work = product_work,
    .kind = dots_kind,
    .host = YOKE_HOST_KERNELS(yoke_lu_dots),
};

static yoke_status multiply_tile(const yoke_task *task)
{
    return yoke_multiply(task, 1, yoke_view_of(task, LU_PRODUCT_A, YOKE_DOUBLE),
                         yoke_view_of(task, LU_PRODUCT_X, YOKE_DOUBLE), task->shape[LU_PRODUCT_A].first_column > 0,
                         yoke_view_of(task, LU_PRODUCT_RESULT, YOKE_DOUBLE));
}

#define PRODUCT_CODELET(codelet_name, result_access)                                                                   \
    {                                                                                                                  \
        .name = (codelet_name), .access = { YOKE_READ, YOKE_READ, result_access }, .work = product_work,               \
        .host = { multiply_tile }, .blas = YOKE_BLAS_ON_CUDA_TOO                                                       \
    }

static const yoke_codelet product_codelet = PRODUCT_CODELET("lu_product", YOKE_WRITE);
static const yoke_codelet add_product_codelet = PRODUCT_CODELET("lu_add_product", YOKE_READ_WRITE);

struct multiplying {
    const struct lu_stored *stored;
    int64_t columns;
    const double *x;
    double *product;
    bool by_dots;
    int64_t across; /* tiles of the product */
    yoke_array *vectors, *results;
};

/* Each task of a core packs its band of A anew, so it takes as many columns as leave each worker several tasks. */
static int64_t product_columns(const struct multiplying *run)
{
    const yoke_workforce workers = yoke_workforce_of(run->stored->runtime);
    if (run->stored->on_gpu)
        return first_tile(run->stored).columns;
    const int64_t across =
        yoke_divide_up(8 * (workers.host_workers + workers.gpus), yoke_tile_count(run->stored->tiles));
    return GEMM_COLUMNS * yoke_min(yoke_max(run->columns / GEMM_COLUMNS / yoke_max(across, 1), 1), 4);
}

static yoke_status prepare_product(yoke_runtime *runtime, void *context)
{
    struct multiplying *run = context;
    const yoke_shape tile = first_tile(run->stored);
    const int64_t order = run->stored->order, columns = run->columns, width = product_columns(run);

    run->across = yoke_divide_up(columns, width);
    YOKE_TRY(cut(runtime, run->product, order, columns, tile.rows, width, &run->results));
    if (!run->by_dots)
        return cut(runtime, run->x, order, columns, tile.columns, width, &run->vectors);

    double *transposed = yoke_allocate(runtime, columns * order, sizeof(double));
    if (!transposed)
        return YOKE_FAILED;
    for (int64_t j = 0; run->x && j < columns; j++)
        for (int64_t i = 0; i < order; i++)
            transposed[j * order + i] = run->x[i * columns + j];
    return cut(runtime, transposed, columns, order, 0, 0, &run->vectors);
}

/* product(i, c) is the sum of A(i, j) x(j, c) over j. */
static yoke_status submit_product(yoke_runtime *runtime, void *context)
{
    const struct multiplying *run = context;
    const int64_t terms = yoke_tile_count(run->vectors) / run->across;

    for (int64_t index = 0; run->stored->a && index < yoke_tile_count(run->results); index++) {
        const int64_t i = index / run->across, c = index % run->across;
        for (int64_t j = 0; j < terms; j++)
            yoke_submit(runtime, &(yoke_call){ .codelet = run->by_dots ? &dots_codelet
                                                          : j == 0     ? &product_codelet
                                                                       : &add_product_codelet,
                                               .tiles = { { run->stored->tiles, i * terms + j },
                                                          { run->vectors, j * run->across + c },
                                                          { run->results, index } },
                                               .on_gpu = run->stored->on_gpu });
    }
    return YOKE_OK;
}

yoke_status lu_stored_multiply(const struct lu_stored *stored, int64_t columns, const double *x, double *product)
{
    struct multiplying run = { stored, columns, x, .by_dots = columns <= MOST_DOTS && !stored->on_gpu };
    run.product = product;
    return yoke_run(stored->runtime,
                    &(yoke_job){ .work = 2.0 * (double)stored->order * (double)stored->order * (double)columns,
                                 .speed = YOKE_PRODUCT_SPEED,
                                 .prepare = prepare_product,
                                 .submit = submit_product,
                                 .context = &run });
}
