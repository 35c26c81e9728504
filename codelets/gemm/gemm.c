/* The task graphs of a matrix product: SUMMA over block-cyclic tiles, or a sum over slices of a long inner dimension.
 */
#include "plan.h"

#include <inttypes.h>
#include <string.h>
#include <yoke/blas.h>

/* How many steps' tiles may be on a rank beside those that it is multiplying. */
enum { STEPS_AHEAD = 2 };

/* ---- Codelets ---- */

enum { TILE_C, TILE_A, TILE_B };

static double task_work(const yoke_task *task)
{
    return yoke_gemm_work(task->shape[TILE_A].rows, task->shape[TILE_A].columns, task->shape[TILE_B].columns);
}

/* Thin tiles are bound by memory. */
static uint32_t task_is_thin(const yoke_task *task)
{
    const yoke_shape *a = &task->shape[TILE_A], *b = &task->shape[TILE_B];
    return yoke_min(yoke_min(a->rows, a->columns), b->columns) < 64;
}

static yoke_status multiply_tiles(const yoke_task *task, double beta)
{
    const yoke_view a = yoke_view_of(task, TILE_A, YOKE_DOUBLE), b = yoke_view_of(task, TILE_B, YOKE_DOUBLE);
    yoke_view c = yoke_view_of(task, TILE_C, YOKE_DOUBLE);
    if (c.rows != a.rows) /* a partial result, which is all in one row */
        c = (yoke_view){ c.data, a.rows, b.columns, b.columns, YOKE_DOUBLE, false };
    return yoke_multiply(task, 1, a, b, beta, c);
}

static yoke_status set_product(const yoke_task *task)
{
    return multiply_tiles(task, 0);
}

static yoke_status add_product(const yoke_task *task)
{
    return multiply_tiles(task, 1);
}

static const yoke_codelet multiply = { .name = "gemm_multiply",
                                       .access = { YOKE_WRITE, YOKE_READ, YOKE_READ },
                                       .work = task_work,
                                       .kind = task_is_thin,
                                       .host = { set_product },
                                       .blas = YOKE_BLAS_ON_CUDA_TOO };
static const yoke_codelet update = { .name = "gemm_update",
                                     .access = { YOKE_READ_WRITE, YOKE_READ, YOKE_READ },
                                     .work = task_work,
                                     .kind = task_is_thin,
                                     .host = { add_product },
                                     .blas = YOKE_BLAS_ON_CUDA_TOO };

/* ---- Arrays ---- */

struct graph {
    yoke_gemm_product product; /* with strides filled in, and matrices on rank 0 only */
    struct gemm_plan plan;
    int64_t down, steps, across; /* tiles along the rows, the inner dimension and the columns */
    yoke_array *a, *b, *c;
    double *sum; /* of the slices */
};

static yoke_status make_array(yoke_runtime *runtime, const struct gemm_plan *plan, yoke_layout layout,
                              yoke_array **array)
{
    layout.element_bytes = sizeof(double);
    layout.ownership = plan->sliced ? YOKE_CYCLIC : YOKE_BLOCK_CYCLIC;
    layout.rank_rows = plan->ranks.rows;
    return yoke_array_create(runtime, &layout, array);
}

static yoke_status prepare(yoke_runtime *runtime, void *context)
{
    struct graph *graph = context;
    const yoke_gemm_product *product = &graph->product;
    const struct gemm_plan plan = graph->plan = gemm_plan_make(runtime, product);
    graph->down = yoke_divide_up(product->rows, plan.tile_rows);
    graph->steps = yoke_divide_up(product->inner, plan.tile_inner);
    graph->across = yoke_divide_up(product->columns, plan.tile_columns);

    const yoke_layout a = { product->rows,
                            product->inner,
                            .tile_rows = plan.tile_rows,
                            .tile_columns = plan.tile_inner,
                            .memory = (void *)product->a,
                            .stride = product->a_stride };
    const yoke_layout b = { product->inner,
                            product->columns,
                            .tile_rows = plan.tile_inner,
                            .tile_columns = plan.tile_columns,
                            .memory = (void *)product->b,
                            .stride = product->b_stride };
    const yoke_layout c = { product->rows,
                            product->columns,
                            .tile_rows = plan.tile_rows,
                            .tile_columns = plan.tile_columns,
                            .memory = product->c,
                            .stride = product->c_stride };
    YOKE_TRY(make_array(runtime, &plan, a, &graph->a));
    YOKE_TRY(make_array(runtime, &plan, b, &graph->b));
    if (!plan.sliced)
        return make_array(runtime, &plan, c, &graph->c);
    graph->sum = yoke_allocate(runtime, c.rows * c.columns, sizeof(double));
    return graph->sum ? yoke_array_partials(graph->b, c.rows * c.columns, sizeof(double), &graph->c) : YOKE_FAILED;
}

static yoke_tile tile_of_a(const struct graph *graph, int64_t i, int64_t k)
{
    return (yoke_tile){ graph->a, i * graph->steps + k };
}

static yoke_tile tile_of_b(const struct graph *graph, int64_t k, int64_t j)
{
    return (yoke_tile){ graph->b, k * graph->across + j };
}

/* ---- SUMMA ---- */

/* Column k of A's tiles goes along the rows of ranks, and row k of B's along the columns. */
static void spread_step(const struct graph *graph, int64_t k)
{
    for (int64_t i = 0; i < graph->down; i++)
        yoke_deal(tile_of_a(graph, i, k));
    for (int64_t j = 0; j < graph->across; j++)
        yoke_deal(tile_of_b(graph, k, j));
    const yoke_ranks ranks = graph->plan.ranks;
    for (int64_t i = ranks.row; i < graph->down; i += ranks.rows)
        for (int column = 0; column < yoke_min(ranks.columns, graph->across); column++)
            yoke_lend(tile_of_a(graph, i, k), ranks.row * ranks.columns + column);
    for (int64_t j = ranks.column; j < graph->across; j += ranks.columns)
        for (int row = 0; row < yoke_min(ranks.rows, graph->down); row++)
            yoke_lend(tile_of_b(graph, k, j), row * ranks.columns + ranks.column);
}

static void discard_step(const struct graph *graph, int64_t k)
{
    for (int64_t i = 0; i < graph->down; i++)
        yoke_discard(tile_of_a(graph, i, k));
    for (int64_t j = 0; j < graph->across; j++)
        yoke_discard(tile_of_b(graph, k, j));
}

/* Step k on the tile of C in the given row and column of this rank's own. */
static void update_tile(yoke_runtime *runtime, const struct graph *graph, int64_t row, int64_t column, int64_t k)
{
    const yoke_ranks ranks = graph->plan.ranks;
    const int64_t i = row * ranks.rows + ranks.row, j = column * ranks.columns + ranks.column;
    const yoke_tile c = { graph->c, i * graph->across + j };
    yoke_submit(runtime, &(yoke_call){ .codelet = k > 0 ? &update : &multiply,
                                       .tiles = { c, tile_of_a(graph, i, k), tile_of_b(graph, k, j) },
                                       .priority = (int)(graph->steps - k) });
    if (k == graph->steps - 1)
        yoke_evict(c);
}

static void submit_summa(yoke_runtime *runtime, const struct graph *graph)
{
    const yoke_ranks ranks = graph->plan.ranks;
    const int64_t rows = yoke_divide_up(graph->down - ranks.row, ranks.rows);
    const int64_t columns = yoke_divide_up(graph->across - ranks.column, ranks.columns);
    for (int64_t k = 0; k < graph->steps; k++) {
        if (yoke_rank_count(runtime) > 1)
            yoke_pace(runtime, STEPS_AHEAD * (rows + 1) * (columns + 1));
        spread_step(graph, k);
        /* In a growing square, the first s^2 tasks need only 2 s tiles to have arrived. */
        for (int64_t side = 0; side < yoke_max(rows, columns); side++) {
            for (int64_t row = 0; side < columns && row < yoke_min(side, rows); row++)
                update_tile(runtime, graph, row, side, k);
            for (int64_t column = 0; side < rows && column < yoke_min(side + 1, columns); column++)
                update_tile(runtime, graph, side, column, k);
        }
        discard_step(graph, k);
    }
    yoke_gather(graph->c);
}

/* ---- Slices ---- */

static yoke_status submit_slices(yoke_runtime *runtime, const struct graph *graph)
{
    for (int64_t k = 0; k < graph->steps; k++) {
        const yoke_tile a = tile_of_a(graph, 0, k), b = tile_of_b(graph, k, 0);
        yoke_deal(a);
        yoke_deal(b);
        yoke_submit(runtime, &(yoke_call){ .codelet = &multiply, .tiles = { { graph->c, k }, a, b } });
        discard_step(graph, k);
    }
    YOKE_TRY(yoke_reduce(graph->c, yoke_add_doubles, graph->sum));
    const yoke_gemm_product *product = &graph->product;
    for (int64_t i = 0; product->c && i < product->rows; i++)
        memcpy(product->c + i * product->c_stride, graph->sum + i * product->columns,
               product->columns * sizeof(double));
    return YOKE_OK;
}

static yoke_status submit(yoke_runtime *runtime, void *context)
{
    const struct graph *graph = context;
    if (graph->plan.sliced)
        return submit_slices(runtime, graph);
    submit_summa(runtime, graph);
    return YOKE_OK;
}

/* ---- The call ---- */

static yoke_status accept_matrix(char name, const double *values, int64_t rows, int64_t columns, int64_t *stride)
{
    *stride = *stride ? *stride : columns;
    if (rows < 0 || columns < 0 || rows > INT32_MAX || columns > INT32_MAX)
        return YOKE_FAIL(YOKE_INVALID, "%c is %" PRId64 " x %" PRId64 "; sizes go from 0 to %d", name, rows, columns,
                         INT32_MAX);
    if (*stride < columns || *stride > INT32_MAX)
        return YOKE_FAIL(YOKE_INVALID, "the stride of %c is %" PRId64 "; it must be from %" PRId64 " to %d", name,
                         *stride, columns, INT32_MAX);
    return values || rows * columns == 0 ? YOKE_OK : YOKE_FAIL(YOKE_INVALID, "%c is NULL", name);
}

static yoke_status accept_product(const yoke_gemm_product *given, yoke_gemm_product *product)
{
    if (!given)
        return YOKE_FAIL(YOKE_INVALID, "rank 0 gives no product");
    *product = *given;
    YOKE_TRY(accept_matrix('A', product->a, product->rows, product->inner, &product->a_stride));
    YOKE_TRY(accept_matrix('B', product->b, product->inner, product->columns, &product->b_stride));
    YOKE_TRY(accept_matrix('C', product->c, product->rows, product->columns, &product->c_stride));
    if (product->c && (product->c == product->a || product->c == product->b))
        return YOKE_FAIL(YOKE_INVALID, "C is the same array as A or B; the product needs room of its own");
    return YOKE_OK;
}

yoke_status yoke_gemm_multiply(yoke_runtime *runtime, const yoke_gemm_product *product)
{
    struct graph graph = { 0 };
    yoke_gemm_product *own = &graph.product;
    const bool is_root = yoke_rank(runtime) == 0;
    YOKE_TRY(yoke_agree(runtime, is_root ? accept_product(product, own) : YOKE_OK));
    yoke_broadcast(runtime, own, sizeof *own);
    if (!is_root)
        own->a = own->b = own->c = NULL;

    if (own->rows == 0 || own->inner == 0 || own->columns == 0) {
        for (int64_t i = 0; own->c && i < own->rows; i++)
            memset(own->c + i * own->c_stride, 0, own->columns * sizeof(double));
        return YOKE_OK;
    }
    const double elements =
        (double)own->inner * (double)(own->rows + own->columns) + (double)(own->rows * own->columns);
    return yoke_run(runtime, &(yoke_job){ .work = yoke_gemm_work(own->rows, own->inner, own->columns),
                                          .bytes = elements * sizeof(double),
                                          .speed = YOKE_PRODUCT_SPEED,
                                          .prepare = prepare,
                                          .submit = submit,
                                          .context = &graph });
}
