/* Dense linear algebra on the tiles of a task, for codelets that set `blas` (codelet.h).
 *
 * A kernel is written once. On a core an operation is shared among the team and has ended when it returns. On a CUDA
 * worker it is queued on the worker's stream, in order with yoke_launch(), and all pointers are the device's.
 *
 * Any view may be transposed or empty. The views of one call have the same kind of element, except in yoke_copy(), and
 * what is written overlaps nothing else. Rows, columns and strides are below 2^31.
 */
#ifndef YOKE_BLAS_H
#define YOKE_BLAS_H

#include <yoke/codelet.h>

typedef enum {
    YOKE_DOUBLE,
    YOKE_SINGLE,
    YOKE_TENSOR, /* as YOKE_SINGLE, but a GPU's tensor cores form large products, less exactly */
} yoke_precision;

static inline size_t yoke_precision_bytes(yoke_precision precision)
{
    return precision == YOKE_DOUBLE ? sizeof(double) : sizeof(float);
}

/* ---- Views ---- */

/* A matrix of rows x columns, whose element (r, c) is at r * stride + c, or at c * stride + r if it is transposed. */
typedef struct {
    void *data;
    int64_t rows, columns, stride;
    yoke_precision precision;
    bool transposed;
} yoke_view;

static inline yoke_view yoke_view_of(const yoke_task *task, int tile, yoke_precision precision)
{
    const yoke_shape shape = task->shape[tile];
    return (yoke_view){ task->data[tile], shape.rows, shape.columns, shape.stride, precision, false };
}

/* The rows x columns of `view` that begin at (row, column). */
static inline yoke_view yoke_view_part(yoke_view view, int64_t row, int64_t column, int64_t rows, int64_t columns)
{
    const int64_t offset = view.transposed ? column * view.stride + row : row * view.stride + column;
    view.data = (char *)view.data + offset * (int64_t)yoke_precision_bytes(view.precision);
    view.rows = rows;
    view.columns = columns;
    return view;
}

static inline yoke_view yoke_view_rows(yoke_view view, int64_t first, int64_t count)
{
    return yoke_view_part(view, first, 0, count, view.columns);
}

static inline yoke_view yoke_view_columns(yoke_view view, int64_t first, int64_t count)
{
    return yoke_view_part(view, 0, first, view.rows, count);
}

static inline yoke_view yoke_transposed(yoke_view view)
{
    return (yoke_view){ view.data, view.columns, view.rows, view.stride, view.precision, !view.transposed };
}

/* ---- Operations ---- */

/* Whether the task runs on a CUDA worker, where its tiles are out of the host's reach. */
bool yoke_on_gpu(const yoke_task *task);

/* to = from, rounded or widened to the precision of `to`. */
yoke_status yoke_copy(const yoke_task *task, yoke_view from, yoke_view to);

yoke_status yoke_clear(const yoke_task *task, yoke_view a);

/* gemm: c = alpha a b + beta c. With a beta of 0, c is not read. */
yoke_status yoke_multiply(const yoke_task *task, double alpha, yoke_view a, yoke_view b, double beta, yoke_view c);

/* The part of a square view that counts, as the view shows it. A unit triangle has ones in place of its diagonal. */
typedef enum { YOKE_LOWER, YOKE_UPPER, YOKE_UNIT_LOWER, YOKE_UNIT_UPPER } yoke_triangle;

/* trsm: b = a^-1 b. For b a^-1, transpose both and name the other triangle. */
yoke_status yoke_solve_triangle(const yoke_task *task, yoke_triangle triangle, yoke_view a, yoke_view b);

/* getrf: replaces a, which has no fewer rows than columns, by L and U of P a = L U, with partial pivoting. Step i swaps
 * rows i and pivots[i] - 1, as in LAPACK. A singular matrix is no failure: U then has a zero on its diagonal. */
yoke_status yoke_factor_lu(const yoke_task *task, yoke_view a, int32_t *pivots);

typedef enum { YOKE_FORWARD, YOKE_BACKWARD } yoke_direction;

/* laswp: makes the first `count` swaps of yoke_factor_lu() in a, or undoes them. */
yoke_status yoke_swap_rows(const yoke_task *task, yoke_view a, const int32_t *pivots, int64_t count,
                           yoke_direction direction);

/* geqrf: replaces a by R and, below it, the reflectors of a = Q R. `tau` gets min(rows, columns) scales, in a's
 * precision. The two QR operations are fastest on transposed views, whose columns are contiguous. */
yoke_status yoke_factor_qr(const yoke_task *task, yoke_view a, void *tau);

/* ormqr: b = Q' b going forward, and b = Q b going backward, for the Q that yoke_factor_qr() left in a and `tau`. */
yoke_status yoke_reflect(const yoke_task *task, yoke_view a, const void *tau, yoke_view b, yoke_direction direction);

#endif
