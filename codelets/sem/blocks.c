/* The QR of wide data, by blocks of columns that are dealt to the ranks in turn.
 *
 * A block's reflections make Q' = I - V L^-1 V', where L is the lower triangle of V'V with half its diagonal, so that
 * a later block takes them in two matrix products. A tile holds a block's columns one after the other.
 *
 * The chain of panels runs on cores and would leave a GPU idle, so a GPU that has the room takes all as one block.
 */
#include "factor.h"

#include <yoke/blas.h>
#include <yoke/graph.h>

#include <string.h>

enum {
    BLOCK_COLUMNS = 128,
    TUNED_MULTIPLE = 16,
    LEAF_COLUMNS = 8, /* up to here a panel goes column by column */
};

static yoke_view columns_of(const yoke_task *task, int tile)
{
    return yoke_transposed(yoke_view_of(task, tile, YOKE_DOUBLE));
}

/* The rows of `view` from `first` on. */
static yoke_view from_row(yoke_view view, int64_t first)
{
    return yoke_view_rows(view, first, view.rows - first);
}

static double *column_of(yoke_view view, int64_t column)
{
    return yoke_view_columns(view, column, 1).data;
}

static yoke_status apply(const yoke_task *task, yoke_view v, yoke_view l, yoke_view block, void *scratch)
{
    const yoke_view w = { scratch, v.columns, block.columns, v.columns, YOKE_DOUBLE, true };
    YOKE_TRY(yoke_multiply(task, 1, yoke_transposed(v), block, 0, w));
    YOKE_TRY(yoke_solve_triangle(task, YOKE_LOWER, l, w));
    return yoke_multiply(task, -1, v, w, 1, block);
}

/* ---- Codelets ---- */

static double load_work(const yoke_task *task)
{
    return 40.0 * (double)task->shape[0].rows * (double)task->shape[0].columns;
}

/* Data with fewer rows than columns get rows of zeros. */
static yoke_status load_block(const yoke_task *task)
{
    const yoke_view block = columns_of(task, 0), data = yoke_view_of(task, 1, YOKE_DOUBLE);
    YOKE_TRY(yoke_copy(task, data, yoke_view_rows(block, 0, data.rows)));
    return yoke_clear(task, from_row(block, data.rows));
}

static const yoke_codelet load = {
    .name = "sem_load",
    .access = { YOKE_WRITE, YOKE_READ },
    .work = load_work,
    .host = { load_block },
    .blas = YOKE_BLAS_ON_CUDA_TOO,
};

/* Moves the columns' share of T to `r`, and leaves their V in full. `a` and `r` begin at row 0 of the data. */
static yoke_status factor_leaf(const yoke_task *task, yoke_view a, int64_t top, yoke_view l, yoke_view r)
{
    double tau[LEAF_COLUMNS];
    const yoke_view v = from_row(a, top);
    YOKE_TRY(yoke_factor_qr(task, v, tau));
    for (int64_t c = 0; c < a.columns; c++) {
        double *column = column_of(a, c);
        memcpy(column_of(r, c), column, (top + c + 1) * sizeof(double));
        memset(column, 0, (top + c) * sizeof(double));
        column[top + c] = tau[c] != 0; /* LAPACK skips a reflection whose tail is zero */
    }
    YOKE_TRY(yoke_multiply(task, 1, yoke_transposed(v), v, 0, l));
    for (int64_t c = 0; c < a.columns; c++)
        column_of(l, c)[c] = tau[c] != 0 ? 1 / tau[c] : 1;
    return YOKE_OK;
}

/* By halves, so that nearly all the work is in matrix products. */
static yoke_status factor_columns(const yoke_task *task, yoke_view a, int64_t top, yoke_view l, yoke_view r,
                                  void *scratch)
{
    if (a.columns <= LEAF_COLUMNS)
        return factor_leaf(task, a, top, l, r);
    const int64_t half = sem_round_up(a.columns / 2, LEAF_COLUMNS), rest = a.columns - half;
    const yoke_view left = yoke_view_columns(a, 0, half), right = yoke_view_columns(a, half, rest);
    const yoke_view left_l = yoke_view_part(l, 0, 0, half, half);
    YOKE_TRY(factor_columns(task, left, top, left_l, r, scratch));
    YOKE_TRY(apply(task, from_row(left, top), left_l, from_row(right, top), scratch));
    YOKE_TRY(factor_columns(task, right, top + half, yoke_view_part(l, half, half, rest, rest),
                            yoke_view_columns(r, half, rest), scratch));
    return yoke_multiply(task, 1, yoke_transposed(from_row(right, top + half)), from_row(left, top + half), 0,
                         yoke_view_part(l, half, 0, rest, half));
}

enum { PANEL_BLOCK, PANEL_L, PANEL_TRIANGLE, PANEL_SCRATCH };

static double panel_work(const yoke_task *task)
{
    const yoke_shape block = task->shape[PANEL_BLOCK];
    return 3.0 * (double)(block.columns - block.first_row) * (double)block.rows * (double)block.rows;
}

static yoke_status factor_panel(const yoke_task *task)
{
    const yoke_view block = columns_of(task, PANEL_BLOCK), l = columns_of(task, PANEL_L);
    const yoke_view r = columns_of(task, PANEL_TRIANGLE);
    YOKE_TRY(yoke_clear(task, l));
    YOKE_TRY(yoke_clear(task, r));
    return factor_columns(task, block, task->shape[PANEL_BLOCK].first_row, yoke_view_rows(l, 0, l.columns), r,
                          task->data[PANEL_SCRATCH]);
}

static const yoke_codelet panel = {
    .name = "sem_panel",
    .access = { YOKE_READ_WRITE, YOKE_WRITE, YOKE_WRITE, YOKE_SCRATCH },
    .work = panel_work,
    .host = { factor_panel },
    .blas = YOKE_BLAS_ON_CORES,
};

enum { UPDATE_BLOCK, UPDATE_V, UPDATE_L, UPDATE_SCRATCH };

static double update_work(const yoke_task *task)
{
    const yoke_shape v = task->shape[UPDATE_V];
    return 4.0 * (double)(v.columns - v.first_row) * (double)v.rows * (double)task->shape[UPDATE_BLOCK].rows;
}

static yoke_status update_block(const yoke_task *task)
{
    const int64_t top = task->shape[UPDATE_V].first_row;
    return apply(task, from_row(columns_of(task, UPDATE_V), top), columns_of(task, UPDATE_L),
                 from_row(columns_of(task, UPDATE_BLOCK), top), task->data[UPDATE_SCRATCH]);
}

static const yoke_codelet update = {
    .name = "sem_update",
    .access = { YOKE_READ_WRITE, YOKE_READ, YOKE_READ, YOKE_SCRATCH },
    .work = update_work,
    .host = { update_block },
    .blas = YOKE_BLAS_ON_CUDA_TOO,
};

enum { WHOLE_BLOCK, WHOLE_TRIANGLE, WHOLE_TAU };

static double qr_work(int64_t rows, int64_t columns)
{
    const double n = (double)columns;
    return 2 * n * n * (fmax((double)rows, n) - n / 3);
}

static double whole_work(const yoke_task *task)
{
    return qr_work(task->shape[WHOLE_BLOCK].columns, task->shape[WHOLE_BLOCK].rows);
}

/* What it leaves below the triangle's diagonal is of no use. */
static yoke_status factor_whole(const yoke_task *task)
{
    const yoke_view block = columns_of(task, WHOLE_BLOCK), r = columns_of(task, WHOLE_TRIANGLE);
    YOKE_TRY(yoke_factor_qr(task, block, task->data[WHOLE_TAU]));
    return yoke_copy(task, yoke_view_rows(block, 0, r.columns), yoke_view_rows(r, 0, r.columns));
}

static const yoke_codelet whole = {
    .name = "sem_whole",
    .access = { YOKE_READ_WRITE, YOKE_WRITE, YOKE_WRITE },
    .work = whole_work,
    .host = { factor_whole },
    .blas = YOKE_BLAS_ON_CUDA_TOO,
};

/* ---- The graph ---- */

struct run {
    const yoke_sem_data *data;
    yoke_sem_factor *factor;
    bool on_gpu;
    yoke_array *given, *blocks, *l, *triangle, *scratch;
};

/* It holds the data twice, the triangle, and cuSOLVER's workspace, which is counted in 31 bits. */
static bool fits_gpu(const yoke_runtime *runtime, int64_t rows, int64_t columns)
{
    const yoke_workforce workers = yoke_workforce_of(runtime);
    const double elements = (double)yoke_max(rows, columns) * (double)columns;
    return workers.gpus > 0 && yoke_rank_count(runtime) == 1 && !workers.tile &&
           elements <= fmin(0x1p30, workers.gpu_bytes / sizeof(double) / 8);
}

static yoke_status prepare(yoke_runtime *runtime, void *context)
{
    struct run *run = context;
    const bool is_root = yoke_rank(runtime) == 0;
    const int64_t n = run->factor->sizes.variables;
    /* With few blocks, the chain of panels would be most of the time. */
    const int64_t own_width = n < 4 * (int64_t)BLOCK_COLUMNS ? BLOCK_COLUMNS / 2 : BLOCK_COLUMNS;
    run->on_gpu = fits_gpu(runtime, run->data->rows, n);
    const int64_t width = run->on_gpu ? n : yoke_min(yoke_tuned_tile(runtime, own_width, TUNED_MULTIPLE), n);
    const yoke_layout given = { .rows = run->data->rows,
                                .columns = n,
                                .element_bytes = sizeof(double),
                                .tile_columns = width,
                                .ownership = YOKE_CYCLIC,
                                .memory = is_root ? (void *)run->data->values : NULL };
    yoke_layout layout = { .rows = n, .element_bytes = sizeof(double), .tile_rows = width, .ownership = YOKE_CYCLIC };
    YOKE_TRY(yoke_array_create(runtime, &given, &run->given));
    layout.columns = yoke_max(run->data->rows, n);
    YOKE_TRY(yoke_array_create(runtime, &layout, &run->blocks));
    layout.columns = run->on_gpu ? 1 : width;
    YOKE_TRY(yoke_array_create(runtime, &layout, &run->l));
    layout.columns = run->factor->sizes.stride;
    layout.memory = is_root ? run->factor->triangle : NULL;
    YOKE_TRY(yoke_array_create(runtime, &layout, &run->triangle));
    return yoke_array_share(runtime, NULL, width * width, sizeof(double), &run->scratch);
}

/* The leftmost blocks are the most urgent, since the panels wait for them. */
static void submit_panel(yoke_runtime *runtime, const struct run *run, int64_t k)
{
    yoke_submit(
        runtime,
        &(yoke_call){ .codelet = &panel,
                      .priority = (int)(yoke_tile_count(run->blocks) - k),
                      .tiles = { { run->blocks, k }, { run->l, k }, { run->triangle, k }, { run->scratch, 0 } } });
}

static void submit_update(yoke_runtime *runtime, const struct run *run, int64_t k, int64_t j)
{
    const yoke_tile block = { run->blocks, j }, v = { run->blocks, k }, l = { run->l, k };
    yoke_lend(v, yoke_tile_owner(block));
    yoke_lend(l, yoke_tile_owner(block));
    yoke_submit(runtime, &(yoke_call){ .codelet = &update,
                                       .priority = (int)(yoke_tile_count(run->blocks) - j),
                                       .tiles = { block, v, l, { run->scratch, 0 } } });
}

/* Each panel is submitted right after its last update, ahead of that step's others. */
static yoke_status submit(yoke_runtime *runtime, void *context)
{
    const struct run *run = context;
    const int64_t count = yoke_tile_count(run->blocks);

    if (run->on_gpu) {
        const yoke_tile block = { run->blocks, 0 };
        yoke_submit(runtime, &(yoke_call){ &load, .tiles = { block, { run->given, 0 } }, .on_gpu = true });
        yoke_submit(runtime,
                    &(yoke_call){ &whole, .tiles = { block, { run->triangle, 0 }, { run->l, 0 } }, .on_gpu = true });
        return YOKE_OK;
    }
    yoke_scatter(run->given);
    yoke_submit_each(runtime, &load, NULL, (yoke_array *[]){ run->blocks, run->given });
    submit_panel(runtime, run, 0);
    for (int64_t k = 0; k < count; k++) {
        for (int64_t j = k + 1; j < count; j++) {
            submit_update(runtime, run, k, j);
            if (j == k + 1)
                submit_panel(runtime, run, j);
        }
        yoke_discard((yoke_tile){ run->blocks, k });
        yoke_discard((yoke_tile){ run->l, k });
    }
    yoke_gather(run->triangle);
    return YOKE_OK;
}

yoke_status sem_factor_blocks(yoke_runtime *runtime, const yoke_sem_data *data, yoke_sem_factor *factor)
{
    const int64_t n = factor->sizes.variables, stride = factor->sizes.stride;
    struct run run = { .data = data, .factor = factor };
    YOKE_TRY(yoke_run(runtime, &(yoke_job){ .work = qr_work(data->rows, n),
                                            .bytes = (double)(data->rows + n) * (double)n * sizeof(double),
                                            .speed = YOKE_PRODUCT_SPEED,
                                            .prepare = prepare,
                                            .submit = submit,
                                            .context = &run }));
    for (int64_t c = 0; run.on_gpu && c < yoke_bulk_count(n); c++)
        memset(factor->triangle + c * stride + c + 1, 0, (stride - c - 1) * sizeof(double));
    return YOKE_OK;
}
