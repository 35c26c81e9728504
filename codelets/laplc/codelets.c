/* The table of laplc's codelets, and how devices launch them. */
#include "codelets.h"

YOKE_DECLARE_HOST_KERNELS(laplc_apply);
YOKE_DECLARE_HOST_KERNELS(laplc_update);
YOKE_DECLARE_HOST_KERNELS(laplc_blend);
YOKE_DECLARE_HOST_KERNELS(laplc_relax);
extern const yoke_program laplc_device_program;

/* Of a task whose arguments begin with the grid. */
static int64_t cells_of(const yoke_task *task)
{
    const struct laplc_grid *grid = task->args;
    return task->shape[LAPLC_OUT].rows * task->shape[LAPLC_OUT].columns * grid->extent.pencil;
}

/* Short lines spend their time at their ends. */
static uint32_t line_kind(const yoke_task *task)
{
    const struct laplc_grid *grid = task->args;
    const int64_t line = grid->extent.pencil > 1 ? grid->extent.pencil : task->shape[LAPLC_OUT].columns;
    return (uint32_t)ilogb((double)yoke_min(line, 256)) / 2 << 2 | (grid->extent.pencil > 1) << 1 |
           grid->has_coefficient;
}

/* `grid` is the start of a copy of the task's arguments. */
static yoke_status launch_and_fold(const yoke_task *task, struct laplc_grid *grid, const char *kernel, int64_t pieces)
{
    const int64_t groups = yoke_divide_up(pieces, yoke_divide_up(pieces, LAPLC_MOST_GROUPS));
    YOKE_TRY(yoke_launch(task, kernel, groups, LAPLC_THREADS));
    grid->folded_groups = (int32_t)groups;
    return yoke_launch_with(task, grid, kernel, 1, LAPLC_THREADS);
}

/* ---- The operator ---- */

static double apply_work(const yoke_task *task)
{
    return LAPLC_APPLY_WORK * (double)cells_of(task);
}

static yoke_status apply_on_device(const yoke_task *task)
{
    struct laplc_grid grid = *(const struct laplc_grid *)task->args;
    const struct laplc_division parts = laplc_divide(task->shape[LAPLC_OUT], grid.extent.pencil);
    return launch_and_fold(task, &grid, "laplc_apply", yoke_divide_up(parts.rim + parts.marches, LAPLC_THREADS));
}

const yoke_codelet laplc_apply_codelet = {
    .name = "laplc_apply",
    .access = { YOKE_WRITE, YOKE_SCRATCH, YOKE_WRITE, YOKE_READ, YOKE_READ, YOKE_READ, YOKE_READ },
    .args_bytes = sizeof(struct laplc_grid),
    .work = apply_work,
    .kind = line_kind,
    .host = YOKE_HOST_KERNELS(laplc_apply),
    .program = &laplc_device_program,
    .device = apply_on_device,
};

/* ---- The solver's other passes ---- */

static int64_t updated_cells(const yoke_task *task)
{
    const struct laplc_update_args *args = task->args;
    return task->shape[LAPLC_X].rows * task->shape[LAPLC_X].columns * args->pencil;
}

static double update_work(const yoke_task *task)
{
    return LAPLC_UPDATE_WORK * (double)updated_cells(task);
}

static yoke_status update_on_device(const yoke_task *task)
{
    return yoke_launch(task, "laplc_update", yoke_divide_up(updated_cells(task), LAPLC_THREADS), LAPLC_THREADS);
}

const yoke_codelet laplc_update_codelet = {
    .name = "laplc_update",
    .access = { YOKE_READ_WRITE, YOKE_READ_WRITE, YOKE_READ_WRITE, YOKE_READ_WRITE, YOKE_READ },
    .args_bytes = sizeof(struct laplc_update_args),
    .work = update_work,
    .host = YOKE_HOST_KERNELS(laplc_update),
    .program = &laplc_device_program,
    .device = update_on_device,
};

static double blend_work(const yoke_task *task)
{
    return LAPLC_BLEND_WORK * (double)cells_of(task);
}

static yoke_status blend_on_device(const yoke_task *task)
{
    struct laplc_blend_args args = *(const struct laplc_blend_args *)task->args;
    return launch_and_fold(task, &args.grid, "laplc_blend",
                           yoke_divide_up(cells_of(task), (int64_t)16 * LAPLC_THREADS));
}

const yoke_codelet laplc_blend_codelet = {
    .name = "laplc_blend",
    .access = { YOKE_WRITE, YOKE_SCRATCH, YOKE_READ_WRITE, YOKE_READ, YOKE_READ },
    .args_bytes = sizeof(struct laplc_blend_args),
    .work = blend_work,
    .kind = line_kind,
    .host = YOKE_HOST_KERNELS(laplc_blend),
    .program = &laplc_device_program,
    .device = blend_on_device,
};

/* ---- Jacobi's method ---- */

/* Reading and writing the tile cost as much as two steps. */
static double relax_work(const yoke_task *task)
{
    const struct laplc_relax_args *args = task->args;
    return LAPLC_RELAX_WORK * (double)cells_of(task) * (double)(args->steps + 2);
}

static yoke_status relax_on_device(const yoke_task *task)
{
    struct laplc_relax_args args = *(const struct laplc_relax_args *)task->args;
    const yoke_shape tile = task->shape[LAPLC_OUT];
    return launch_and_fold(task, &args.grid, "laplc_relax",
                           yoke_divide_up(tile.rows, LAPLC_CORE) * yoke_divide_up(tile.columns, LAPLC_CORE));
}

const yoke_codelet laplc_relax_codelet = {
    .name = "laplc_relax",
    .access = { YOKE_WRITE, YOKE_SCRATCH, YOKE_WRITE, YOKE_READ, YOKE_READ },
    .args_bytes = sizeof(struct laplc_relax_args),
    .work = relax_work,
    .kind = line_kind,
    .host = YOKE_HOST_KERNELS(laplc_relax),
    .program = &laplc_device_program,
    .device = relax_on_device,
};
