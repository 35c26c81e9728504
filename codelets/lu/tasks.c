#include "tasks.h"

#include <string.h>

enum { MOVE_THREADS = 128 };

extern const yoke_program lu_move_program;

static uint32_t step_kind(const yoke_task *task)
{
    return ((const struct lu_step *)task->args)->precision;
}

/* ---- Whole block columns ---- */

/* The rows of a block column from step k's first on. */
static yoke_view remainder_of(const yoke_task *task, int tile, int64_t k)
{
    const struct lu_step *step = task->args;
    const int64_t first = k * step->tiling.block;
    return yoke_view_rows(yoke_view_of(task, tile, step->precision), first, step->tiling.order - first);
}

static double panel_work_at(struct lu_tiling tiling, int64_t k)
{
    const double rows = (double)(tiling.order - k * tiling.block), width = (double)lu_block_rows(tiling, k);
    return width * (width * (rows - width / 3) + LU_ELEMENT_WORK * rows);
}

static double panel_work(const yoke_task *task)
{
    const struct lu_step *step = task->args;
    return panel_work_at(step->tiling, step->k);
}

static yoke_status factor_column(const yoke_task *task, int tile, int64_t k)
{
    const struct lu_step *step = task->args;
    const yoke_view column = yoke_view_columns(remainder_of(task, tile, k), 0, lu_block_rows(step->tiling, k));
    return yoke_factor_lu(task, column, task->data[tile + 1]);
}

static yoke_status panel(const yoke_task *task)
{
    return factor_column(task, 0, ((const struct lu_step *)task->args)->k);
}

static double swap_work(const yoke_task *task)
{
    const struct lu_step *step = task->args;
    return 2.0 * LU_ELEMENT_WORK * (double)(lu_block_rows(step->tiling, step->k) * task->shape[1].columns);
}

static yoke_status swap_in(const yoke_task *task, int tile, yoke_direction direction)
{
    const struct lu_step *step = task->args;
    return yoke_swap_rows(task, remainder_of(task, tile, step->k), task->data[0], lu_block_rows(step->tiling, step->k),
                          direction);
}

static yoke_status swap(const yoke_task *task)
{
    return swap_in(task, 1, YOKE_FORWARD);
}

static yoke_status unswap(const yoke_task *task)
{
    return swap_in(task, 1, YOKE_BACKWARD);
}

static double update_work(const yoke_task *task)
{
    const struct lu_step *step = task->args;
    const double rows = (double)(step->tiling.order - step->k * step->tiling.block);
    const double width = (double)lu_block_rows(step->tiling, step->k);
    return width * (2 * rows - width + 2 * LU_ELEMENT_WORK) * (double)task->shape[2].columns;
}

/* With the rows swapped, A1 = L1^-1 A1 in the step's block, and A2 -= L2 A1 below it. */
static yoke_status update(const yoke_task *task)
{
    const struct lu_step *step = task->args;
    const yoke_view l = remainder_of(task, 1, step->k), a = remainder_of(task, 2, step->k);
    const int64_t width = l.columns, below = a.rows - width;
    const yoke_view a1 = yoke_view_rows(a, 0, width);

    YOKE_TRY(swap_in(task, 2, YOKE_FORWARD));
    YOKE_TRY(yoke_solve_triangle(task, YOKE_UNIT_LOWER, yoke_view_rows(l, 0, width), a1));
    return yoke_multiply(task, -1, yoke_view_rows(l, width, below), a1, 1, yoke_view_rows(a, width, below));
}

static double look_ahead_work(const yoke_task *task)
{
    const struct lu_step *step = task->args;
    return update_work(task) + panel_work_at(step->tiling, step->k + 1);
}

static yoke_status look_ahead(const yoke_task *task)
{
    YOKE_TRY(update(task));
    return factor_column(task, 2, ((const struct lu_step *)task->args)->k + 1);
}

/* ---- Rows of tiles ---- */

/* Against few columns, the time goes into reading A. */
static double product_work(int64_t rows, int64_t depth, int64_t columns)
{
    return (double)rows * (double)depth * (2.0 * (double)columns + LU_ELEMENT_WORK);
}

static double triangle_work(const yoke_task *task)
{
    const struct lu_triangle_args *args = task->args;
    return product_work(args->b.count, args->b.count, task->shape[1].columns) / 2;
}

static uint32_t triangle_kind(const yoke_task *task)
{
    return ((const struct lu_triangle_args *)task->args)->precision;
}

static yoke_status triangle(const yoke_task *task)
{
    const struct lu_triangle_args *args = task->args;
    const yoke_view a = yoke_view_rows(yoke_view_of(task, 0, args->precision), args->a_first, args->b.count);
    const yoke_view b = yoke_view_rows(yoke_view_of(task, 1, args->precision), args->b.first, args->b.count);
    return yoke_solve_triangle(task, args->triangle, args->transposed ? yoke_transposed(a) : a, b);
}

static double subtract_work(const yoke_task *task)
{
    const struct lu_subtract_args *args = task->args;
    return product_work(args->c.count, args->b.count, task->shape[2].columns);
}

static uint32_t subtract_kind(const yoke_task *task)
{
    return ((const struct lu_subtract_args *)task->args)->precision;
}

static yoke_status subtract(const yoke_task *task)
{
    const struct lu_subtract_args *args = task->args;
    const struct lu_rows rows = args->transposed ? args->b : args->c;
    const yoke_view a = yoke_view_rows(yoke_view_of(task, 0, args->precision), rows.first, rows.count);
    const yoke_view b = yoke_view_rows(yoke_view_of(task, 1, args->precision), args->b.first, args->b.count);
    const yoke_view c = yoke_view_rows(yoke_view_of(task, 2, args->precision), args->c.first, args->c.count);
    return yoke_multiply(task, -1, args->transposed ? yoke_transposed(a) : a, b, 1, c);
}

/* ---- Between process rows ---- */

static int64_t slot_count(const struct lu_move_args *args)
{
    return 2 * lu_block_rows(args->step.tiling, args->step.k);
}

static yoke_status move_rows(const yoke_task *task)
{
    const struct lu_move_args *args = task->args;
    const uint32_t *from = task->data[1];
    uint32_t *to = task->data[2];
    for (int64_t slot = 0; slot < slot_count(args); slot++) {
        const struct lu_move move = lu_move_of_slot(*args, task->data[0], slot);
        if (move.from >= 0)
            memcpy(to + move.to * task->shape[2].stride * args->element_words,
                   from + move.from * task->shape[1].stride * args->element_words,
                   task->shape[2].columns * args->element_words * sizeof *to);
    }
    return YOKE_OK;
}

static yoke_status launch_move_rows(const yoke_task *task)
{
    return yoke_launch(task, "lu_move_rows", slot_count(task->args), MOVE_THREADS);
}

static int64_t blocks_width(const yoke_task *task)
{
    const struct lu_step *step = task->args;
    return yoke_min(lu_block_rows(step->tiling, step->k), task->shape[0].columns);
}

static double blocks_work(const yoke_task *task)
{
    const struct lu_step *step = task->args;
    const int64_t rows = yoke_divide_up(step->tiling.order - step->k * step->tiling.block, step->tiling.process_rows);
    return LU_ELEMENT_WORK * (double)(rows * blocks_width(task));
}

static yoke_status copy_blocks(const yoke_task *task)
{
    const struct lu_blocks_args *args = task->args;
    const struct lu_tiling tiling = args->step.tiling;
    const int64_t p = args->process_row, k = args->step.k, width = blocks_width(task);
    const yoke_view from = yoke_view_of(task, 0, args->step.precision),
                    to = yoke_view_of(task, 1, args->step.precision);
    const int64_t end = lu_rows_before(tiling, p, tiling.order);
    for (int64_t local = lu_rows_before(tiling, p, k * tiling.block); local < end; local += tiling.block) {
        const int64_t row = lu_global_row(tiling, p, local), rows = yoke_min(tiling.block, end - local);
        YOKE_TRY(yoke_copy(task, yoke_view_part(from, args->from_panel ? row : local, 0, rows, width),
                           yoke_view_part(to, args->to_panel ? row : local, 0, rows, width)));
    }
    return YOKE_OK;
}

/* ---- The codelets ---- */

#define R YOKE_READ
#define W YOKE_WRITE
#define RW YOKE_READ_WRITE
#define TASK(text, kernel, args, work_function, kind_function, ...)                                                    \
    .name = (text), .access = { __VA_ARGS__ }, .args_bytes = sizeof(struct args), .work = (work_function),             \
    .kind = (kind_function), .host = { kernel }, .blas = YOKE_BLAS_ON_CUDA_TOO
#define MOVE_TASK(text, ...)                                                                                           \
    TASK(text, move_rows, lu_move_args, swap_work, step_kind, __VA_ARGS__), .program = &lu_move_program,               \
                                                                            .device = launch_move_rows

/* clang-format off */
const yoke_codelet
    lu_panel_codelet = { TASK("lu_panel", panel, lu_step, panel_work, step_kind, RW, W) },
    lu_swap_codelet = { TASK("lu_swap", swap, lu_step, swap_work, step_kind, R, RW) },
    lu_unswap_codelet = { TASK("lu_unswap", unswap, lu_step, swap_work, step_kind, R, RW) },
    lu_update_codelet = { TASK("lu_update", update, lu_step, update_work, step_kind, R, R, RW) },
    lu_look_ahead_codelet = { TASK("lu_look_ahead", look_ahead, lu_step, look_ahead_work, step_kind, R, R, RW, W) },
    lu_triangle_codelet = { TASK("lu_triangle", triangle, lu_triangle_args, triangle_work, triangle_kind, R, RW) },
    lu_subtract_codelet = { TASK("lu_subtract", subtract, lu_subtract_args, subtract_work, subtract_kind, R, R, RW) },
    lu_offer_codelet = { MOVE_TASK("lu_offer", R, R, W) },
    lu_move_codelet = { MOVE_TASK("lu_move", R, R, RW) },
    lu_first_blocks_codelet = { TASK("lu_first_blocks", copy_blocks, lu_blocks_args, blocks_work, step_kind, R, W) },
    lu_blocks_codelet = { TASK("lu_blocks", copy_blocks, lu_blocks_args, blocks_work, step_kind, R, RW) };
/* clang-format on */
