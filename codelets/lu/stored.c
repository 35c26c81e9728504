#include "stored.h"
#include "passes.h"

#include <yoke/blas.h>
#include <yoke/graph.h>

#include <stdlib.h>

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

static double band_entries(const yoke_task *task)
{
    return (double)task->shape[0].rows * (double)task->shape[0].columns;
}

/* ---- Sums ---- */

static double sums_work(const yoke_task *task)
{
    return 5 * band_entries(task);
}

static const yoke_codelet sums_codelet = {
    .name = "lu_sums",
    .access = { YOKE_READ, YOKE_READ, YOKE_READ, YOKE_WRITE, YOKE_READ_WRITE },
    .work = sums_work,
    .host = YOKE_HOST_KERNELS(yoke_lu_sums),
};

struct summing {
    int64_t order;
    const double *a;
    const struct lu_sums *sums;
    double *partials; /* the sums of columns, for each band and each member of a team */
    int64_t partial_rows;
    yoke_array *arrays[LU_SUMS_OF_COLUMNS + 1];
};

static yoke_status prepare_sums(yoke_runtime *runtime, void *context)
{
    struct summing *run = context;
    const int64_t order = run->order, band = lu_band_rows(order), team = yoke_team_size(runtime);
    yoke_array **arrays = run->arrays;

    run->partial_rows = yoke_divide_up(order, band) * team;
    if (run->a && !(run->partials = calloc(run->partial_rows * order, sizeof(double))))
        return YOKE_FAIL(YOKE_FAILED, "out of memory");
    YOKE_TRY(cut(runtime, run->a, order, order, band, 0, &arrays[LU_SUMS_BAND]));
    YOKE_TRY(cut(runtime, run->sums->row_weights, 1, order, 0, band, &arrays[LU_SUMS_ROW_WEIGHTS]));
    YOKE_TRY(cut(runtime, run->sums->column_weights, 1, order, 0, 0, &arrays[LU_SUMS_COLUMN_WEIGHTS]));
    YOKE_TRY(cut(runtime, run->sums->of_rows, 1, order, 0, band, &arrays[LU_SUMS_OF_ROWS]));
    return cut(runtime, run->partials, run->partial_rows, order, team, 0, &arrays[LU_SUMS_OF_COLUMNS]);
}

static yoke_status submit_sums(yoke_runtime *runtime, void *context)
{
    struct summing *run = context;
    if (run->a)
        yoke_submit_each(runtime, &sums_codelet, NULL, run->arrays);
    return YOKE_OK;
}

yoke_status lu_stored_sums(yoke_runtime *runtime, int64_t order, const double *a, const struct lu_sums *sums)
{
    struct summing run = { .order = order, .a = a, .sums = sums };
    const yoke_job job = { .work = 5.0 * (double)order * (double)order,
                           .prepare = prepare_sums,
                           .submit = submit_sums,
                           .context = &run,
                           .host_only = true };
    const yoke_status status = yoke_run(runtime, &job);

    if (status == YOKE_OK && a) {
        memset(sums->of_columns, 0, order * sizeof(double));
        for (int64_t row = 0; row < yoke_bulk_count(run.partial_rows); row++)
            yoke_add_doubles(sums->of_columns, run.partials + row * order, order);
    }
    free(run.partials);
    return status;
}

/* ---- Products ---- */

/* Up to MOST_DOTS columns, reading A is the cost, and gemm would spend as much again on packing it. */
enum { MOST_DOTS = 8, GEMM_COLUMNS = 240 };

static double product_work(const yoke_task *task)
{
    return 2 * band_entries(task) * (double)task->shape[LU_PRODUCT_RESULT].columns;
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

static yoke_status multiply_band(const yoke_task *task)
{
    return yoke_multiply(task, 1, yoke_view_of(task, LU_PRODUCT_BAND, YOKE_DOUBLE),
                         yoke_view_of(task, LU_PRODUCT_X, YOKE_DOUBLE), 0,
                         yoke_view_of(task, LU_PRODUCT_RESULT, YOKE_DOUBLE));
}

static const yoke_codelet product_codelet = {
    .name = "lu_product",
    .access = { YOKE_READ, YOKE_READ, YOKE_WRITE },
    .work = product_work,
    .host = { multiply_band },
    .blas = YOKE_BLAS_ON_CUDA_TOO,
};

struct multiplying {
    int64_t order, columns;
    const double *a, *x;
    double *product;
    yoke_array *bands, *vectors, *results;
};

/* Each task packs its band of A anew, so it takes as many columns as leave each worker several tasks. */
static int64_t product_columns(const yoke_runtime *runtime, int64_t bands, int64_t columns)
{
    const yoke_workforce workers = yoke_workforce_of(runtime);
    const int64_t across = yoke_divide_up(8 * (workers.host_workers + workers.gpus), bands);
    return GEMM_COLUMNS * yoke_min(yoke_max(columns / GEMM_COLUMNS / yoke_max(across, 1), 1), 4);
}

static yoke_status prepare_product(yoke_runtime *runtime, void *context)
{
    struct multiplying *run = context;
    const int64_t order = run->order, columns = run->columns, band = lu_band_rows(order);
    const int64_t width = product_columns(runtime, yoke_divide_up(order, band), columns);

    YOKE_TRY(cut(runtime, run->a, order, order, band, 0, &run->bands));
    YOKE_TRY(cut(runtime, run->product, order, columns, band, width, &run->results));
    if (columns > MOST_DOTS)
        return cut(runtime, run->x, order, columns, 0, width, &run->vectors);

    double *transposed = yoke_allocate(runtime, columns * order, sizeof(double));
    if (!transposed)
        return YOKE_FAILED;
    for (int64_t j = 0; run->x && j < columns; j++)
        for (int64_t i = 0; i < order; i++)
            transposed[j * order + i] = run->x[i * columns + j];
    return cut(runtime, transposed, columns, order, 0, 0, &run->vectors);
}

static yoke_status submit_product(yoke_runtime *runtime, void *context)
{
    const struct multiplying *run = context;
    const int64_t across = yoke_tile_count(run->vectors);

    for (int64_t i = 0; run->a && i < yoke_tile_count(run->results); i++) {
        const yoke_call call = { .codelet = run->columns > MOST_DOTS ? &product_codelet : &dots_codelet,
                                 .tiles = {
                                     { run->bands, i / across }, { run->vectors, i % across }, { run->results, i } } };
        yoke_submit(runtime, &call);
    }
    return YOKE_OK;
}

yoke_status lu_stored_multiply(yoke_runtime *runtime, int64_t order, const double *a, int64_t columns, const double *x,
                               double *product)
{
    struct multiplying run = { .order = order, .columns = columns, .a = a, .x = x };
    run.product = product;
    const yoke_job job = { .work = 2.0 * (double)order * (double)order * (double)columns,
                           .speed = YOKE_PRODUCT_SPEED,
                           .prepare = prepare_product,
                           .submit = submit_product,
                           .context = &run,
                           .host_only = columns <= MOST_DOTS };
    return yoke_run(runtime, &job);
}
