/* Passes over a system's matrix. Those that read memory take several rows at a time, which shares the loads of the
 * vectors and keeps several streams in flight. */
#include "passes.h"

#include <yoke/simd.h>

enum { ROWS = 4 };

/* For loops that the caller's constants free of branches. */
#define SPECIALIZED static inline __attribute__((always_inline))

/* ---- Copies ---- */

SPECIALIZED void copy_row(const yoke_task *task, bool in_double, int64_t row)
{
    const struct lu_copy_args args = *(const struct lu_copy_args *)task->args;
    const yoke_shape shape = task->shape[LU_COPY_VIEW];
    const int64_t first = (args.first + row) * task->shape[LU_COPY_MATRIX].stride;
    const double *row_scales = task->data[LU_COPY_ROW_SCALES], *column_scales = task->data[LU_COPY_COLUMN_SCALES];
    const double scale = args.scales_rows ? row_scales[shape.first_row + row] : 1;
    double *view = (double *)task->data[LU_COPY_VIEW] + row * shape.stride;
    void *matrix = task->data[LU_COPY_MATRIX];

    if (args.stores) {
#pragma omp simd
        for (int64_t j = 0; j < shape.columns; j++)
            view[j] = scale * lu_get(matrix, in_double, first + j);
    } else if (args.scales_columns) {
#pragma omp simd
        for (int64_t j = 0; j < shape.columns; j++)
            lu_put(matrix, in_double, first + j, view[j] * scale * column_scales[shape.first_column + j]);
    } else {
#pragma omp simd
        for (int64_t j = 0; j < shape.columns; j++)
            lu_put(matrix, in_double, first + j, view[j] * scale);
    }
}

static yoke_status copy_rows(const yoke_task *task, yoke_share share, void *context)
{
    (void)context;
    for (int64_t row = share.begin; row < share.end; row++) {
        if (((const struct lu_copy_args *)task->args)->in_double)
            copy_row(task, true, row);
        else
            copy_row(task, false, row);
    }
    return YOKE_OK;
}

YOKE_HOST_KERNEL(yoke_lu_copy)
{
    return yoke_team_split(task, task->shape[LU_COPY_VIEW].rows, 1, copy_rows, NULL);
}

/* ---- In memory ---- */

/* Points at ROWS rows from `first`. Where they run out before `end`, the last is repeated. */
static inline void point_at_rows(const yoke_task *task, int tile, int64_t first, int64_t end, const double *rows[ROWS])
{
    for (int r = 0; r < ROWS; r++)
        rows[r] = (const double *)task->data[tile] + yoke_min(first + r, end - 1) * task->shape[tile].stride;
}

static inline yoke_f64 load_up_to(const double *from, int64_t count)
{
    return count >= YOKE_F64_LANES ? yoke_f64_load(from) : yoke_f64_load_where(yoke_mask_first(count), from);
}

static yoke_status sum_rows(const yoke_task *task, yoke_share share, void *context)
{
    const int64_t columns = task->shape[LU_SUMS_A].columns;
    const double *row_weights = task->data[LU_SUMS_ROW_WEIGHTS], *column_weights = task->data[LU_SUMS_COLUMN_WEIGHTS];
    double *of_rows = task->data[LU_SUMS_OF_ROWS];
    double *of_columns =
        (double *)task->data[LU_SUMS_OF_COLUMNS] + share.member * task->shape[LU_SUMS_OF_COLUMNS].stride;

    (void)context;
    for (int64_t i = share.begin; i < share.end; i += ROWS) {
        const double *rows[ROWS];
        yoke_f64 weights[ROWS], across[ROWS] = { 0 };

        point_at_rows(task, LU_SUMS_A, i, share.end, rows);
        for (int r = 0; r < ROWS; r++)
            weights[r] = yoke_f64_splat(i + r < share.end ? row_weights[i + r] : 0);
        for (int64_t j = 0; j < columns; j += YOKE_F64_LANES) {
            const yoke_f64 weight = load_up_to(column_weights + j, columns - j);
            yoke_f64 down = load_up_to(of_columns + j, columns - j);

            YOKE_UNROLL_FULLY
            for (int r = 0; r < ROWS; r++) {
                const yoke_f64 size = yoke_f64_abs(load_up_to(rows[r] + j, columns - j));
                across[r] = yoke_f64_fma(size, weight, across[r]);
                down = yoke_f64_fma(size, weights[r], down);
            }
            if (columns - j >= YOKE_F64_LANES)
                yoke_f64_store(of_columns + j, down);
            else
                yoke_f64_store_where(yoke_mask_first(columns - j), of_columns + j, down);
        }
        YOKE_UNROLL_FULLY
        for (int r = 0; r < ROWS; r++)
            if (i + r < share.end)
                of_rows[i + r] += yoke_f64_sum(across[r]);
    }
    return YOKE_OK;
}

YOKE_HOST_KERNEL(yoke_lu_sums)
{
    return yoke_team_split(task, task->shape[LU_SUMS_A].rows, ROWS, sum_rows, NULL);
}

/* Vectors go in pairs, so that two of them cost no more time than reading the rows does. */
static yoke_status dot_rows(const yoke_task *task, yoke_share share, void *context)
{
    const yoke_shape vectors = task->shape[LU_PRODUCT_X];
    const int64_t stride = task->shape[LU_PRODUCT_RESULT].stride;
    double *result = task->data[LU_PRODUCT_RESULT];

    (void)context;
    for (int64_t i = share.begin; i < share.end; i += ROWS) {
        const double *rows[ROWS];

        point_at_rows(task, LU_PRODUCT_A, i, share.end, rows);
        for (int64_t first = 0; first < vectors.rows; first += 2) {
            const int64_t second = yoke_min(first + 1, vectors.rows - 1);
            const double *x = (const double *)task->data[LU_PRODUCT_X] + first * vectors.stride;
            const double *y = x + (second - first) * vectors.stride;
            yoke_f64 with_x[ROWS] = { 0 }, with_y[ROWS] = { 0 };

            for (int64_t j = 0; j < vectors.columns; j += YOKE_F64_LANES) {
                const int64_t left = vectors.columns - j;

                YOKE_UNROLL_FULLY
                for (int r = 0; r < ROWS; r++) {
                    const yoke_f64 a = load_up_to(rows[r] + j, left);
                    with_x[r] = yoke_f64_fma(a, load_up_to(x + j, left), with_x[r]);
                    with_y[r] = yoke_f64_fma(a, load_up_to(y + j, left), with_y[r]);
                }
            }
            YOKE_UNROLL_FULLY
            for (int r = 0; r < ROWS; r++) {
                if (i + r < share.end) {
                    result[(i + r) * stride + first] = yoke_f64_sum(with_x[r]);
                    result[(i + r) * stride + second] = yoke_f64_sum(with_y[r]);
                }
            }
        }
    }
    return YOKE_OK;
}

YOKE_HOST_KERNEL(yoke_lu_dots)
{
    return yoke_team_split(task, task->shape[LU_PRODUCT_A].rows, ROWS, dot_rows, NULL);
}

/* ---- Generated ---- */

SPECIALIZED void generate_row(uint64_t key, yoke_shape tile, bool in_double, void *data, int64_t row)
{
#pragma omp simd
    for (int64_t j = 0; j < tile.columns; j++)
        lu_put(data, in_double, row * tile.stride + j, lu_random_entry(key, tile.first_column + j));
}

static yoke_status generate_rows(const yoke_task *task, yoke_share share, void *context)
{
    const struct lu_generate_args *args = task->args;
    const yoke_shape tile = task->shape[0];

    (void)context;
    for (int64_t i = share.begin; i < share.end; i++) {
        const uint64_t key = lu_random_row(args->seed, lu_global_row(args->tiling, lu_process_row(tile), i));
        if (args->in_double)
            generate_row(key, tile, true, task->data[0], i);
        else
            generate_row(key, tile, false, task->data[0], i);
    }
    return YOKE_OK;
}

YOKE_HOST_KERNEL(yoke_lu_generate)
{
    return yoke_team_split(task, task->shape[0].rows, 1, generate_rows, NULL);
}

static yoke_status regenerate_rows(const yoke_task *task, yoke_share share, void *context)
{
    enum { STRETCH = 128 };
    const yoke_shape band = task->shape[LU_REGENERATE_RESULT];
    const int64_t order = task->shape[LU_REGENERATE_X].columns;
    const double *x = task->data[LU_REGENERATE_X];

    (void)context;
    for (int64_t i = share.begin; i < share.end; i++) {
        const uint64_t key = lu_random_row(*(const uint64_t *)task->args, band.first_row + i);
        double *result = (double *)task->data[LU_REGENERATE_RESULT] + i * band.stride;
        yoke_f64 product = { 0 }, size = { 0 }; /* summed by lanes, so that the compiler has no say in the rounding */

        for (int64_t first = 0; first < order; first += STRETCH) {
            const int64_t count = yoke_min(STRETCH, order - first);
            double entries[STRETCH];
#pragma omp simd
            for (int64_t j = 0; j < count; j++)
                entries[j] = lu_random_entry(key, first + j);
            for (int64_t j = 0; j < count; j += YOKE_F64_LANES) {
                const yoke_f64 entry = load_up_to(entries + j, count - j);
                product += entry * load_up_to(x + first + j, count - j);
                size += yoke_f64_abs(entry);
            }
        }
        result[0] = yoke_f64_sum(product);
        result[1] = yoke_f64_sum(size);
    }
    return YOKE_OK;
}

YOKE_HOST_KERNEL(yoke_lu_regenerate)
{
    return yoke_team_split(task, task->shape[LU_REGENERATE_RESULT].rows, 1, regenerate_rows, NULL);
}
