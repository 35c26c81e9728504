/* The cuda and opencl variants of laplc's codelets. A row of a tile is one run of doubles, along which threads lie side
 * by side. Groups take the pieces of a tile in turn, so that there are never many totals to fold. */
#include "tasks.h"

#include <yoke/device.h>

/* ---- Totals ---- */

YOKE_INLINE double combined(double a, double b, bool largest)
{
    return largest ? fmax(a, b) : a + b;
}

/* Folds the threads' totals into the group's or, in the launch that folds, the groups' into the task's. */
YOKE_INLINE void fold(int folded_groups, const double *own, int count, bool largest, YOKE_LOCAL double *shared,
                      YOKE_GLOBAL double *totals, YOKE_GLOBAL double *space)
{
    const int thread = yoke_thread();
    for (int k = 0; k < count; k++) {
        double total = 0;
        YOKE_UNROLL_FULLY
        for (int i = 0; i < count; i++) /* an index that varied would put `own` in memory */
            total = i == k ? own[i] : total;
        for (int group = thread; group < folded_groups; group += LAPLC_THREADS)
            total = combined(total, space[group * count + k], largest);
        shared[thread] = total;
        yoke_barrier();
        for (int reach = LAPLC_THREADS / 2; reach > 0; reach /= 2) {
            if (thread < reach)
                shared[thread] = combined(shared[thread], shared[thread + reach], largest);
            yoke_barrier();
        }
        if (thread == 0)
            (folded_groups ? totals : space + yoke_group() * count)[k] = shared[0];
    }
}

/* ---- The operator ---- */

/* A field's tile and halo. */
struct input {
    yoke_shape shape;
    YOKE_GLOBAL const double *tile, *halo;
};

/* A field in a cell, and before and after it along each axis: two cells away for p, and one for c. */
struct star {
    double own, before[3], after[3];
};

/* Adds to the sums, in which the cell has the weight c times `share`, and returns the result. */
YOKE_INLINE double evaluate(const struct laplc_grid *grid, const struct star *p, const struct star *c, double share,
                            double *sums)
{
    double scaled = 0;
    YOKE_UNROLL_FULLY
    for (int axis = 0; axis < 3; axis++)
        scaled +=
            grid->weight[axis] * LAPLC_TERM(c->before[axis], c->after[axis], p->before[axis], p->own, p->after[axis]);
    const double result = scaled * yoke_reciprocal(c->own);
    sums[LAPLC_IN_IN] += share * c->own * p->own * p->own;
    sums[LAPLC_IN_OUT] += share * scaled * p->own;
    sums[LAPLC_OUT_OUT] += share * scaled * result;
    sums[LAPLC_NEGATIVE] += c->own < 0 ? c->own : 0;
    return result;
}

/* From entry k of a pencil to the one whose value lies `distance` further. */
YOKE_INLINE int along_pencil(const struct laplc_grid *grid, int k, int distance)
{
    return (int)laplc_image(k + distance, grid->extent.pencil, grid->periodic_pencil) - k;
}

/* A tile has under 2^32 cells, so an index and a shared pointer take half the registers of a thread's own pointer. */
struct cursor {
    uint32_t at, step;
};

YOKE_INLINE struct cursor cursor_at(yoke_shape shape, uint32_t pencil, uint32_t row, uint32_t along)
{
    const uint32_t step = (uint32_t)shape.stride * pencil;
    const struct cursor cursor = { row * step + along, step };
    return cursor;
}

/* Goes down `rows` rows within the rim, from entry `along` of a row, with the values above and below in registers. */
YOKE_INLINE void march(const struct laplc_grid *grid, struct input p_input, struct input c_input, yoke_shape tile,
                       YOKE_GLOBAL double *result, uint32_t row, uint32_t along, int rows, double *sums)
{
    YOKE_GLOBAL const double *ps = p_input.tile, *cs = c_input.tile;
    const uint32_t pencil = (uint32_t)grid->extent.pencil, k = along % pencil;
    const int p_back = along_pencil(grid, k, -2), p_ahead = along_pencil(grid, k, 2);
    const int c_back = along_pencil(grid, k, -1), c_ahead = along_pencil(grid, k, 1);
    const bool has_c = grid->has_coefficient, deep = pencil > 1;
    const double share = laplc_share(k, pencil, grid->periodic_pencil);
    struct cursor p = cursor_at(p_input.shape, pencil, row, along), c = cursor_at(c_input.shape, pencil, row, along);
    struct cursor out = cursor_at(tile, pencil, row, along);
    double p_2 = ps[p.at - 2 * p.step], p_1 = ps[p.at - p.step], p0 = ps[p.at], p1 = ps[p.at + p.step];
    double c_1 = has_c ? cs[c.at - c.step] : 1, c0 = has_c ? cs[c.at] : 1;
#pragma unroll 1
    for (; rows > 0; rows--, p.at += p.step, c.at += c.step, out.at += out.step) {
        const struct star p_star = { p0,
                                     { p_2, ps[p.at - 2 * pencil], deep ? ps[p.at + p_back] : p0 },
                                     { ps[p.at + 2 * p.step], ps[p.at + 2 * pencil], deep ? ps[p.at + p_ahead] : p0 } };
        const struct star c_star = { c0,
                                     { c_1, has_c ? cs[c.at - pencil] : 1, has_c && deep ? cs[c.at + c_back] : 1 },
                                     { has_c ? cs[c.at + c.step] : 1, has_c ? cs[c.at + pencil] : 1,
                                       has_c && deep ? cs[c.at + c_ahead] : 1 } };
        result[out.at] = evaluate(grid, &p_star, &c_star, share, sums);
        p_2 = p_1, p_1 = p0, p0 = p1, p1 = p_star.after[0];
        c_1 = c0, c0 = c_star.after[0];
    }
}

/* For any cell. One copy of the search serves all four sides. */
YOKE_INLINE struct star find_star(const struct laplc_grid *grid, struct input input, int row, int column, int k,
                                  int reach)
{
    YOKE_GLOBAL const double *own = input.tile + (row * input.shape.stride + column) * grid->extent.pencil + k;
    struct star star = { *own,
                         { 0, 0, own[along_pencil(grid, k, -reach)] },
                         { 0, 0, own[along_pencil(grid, k, reach)] } };
    YOKE_GLOBAL const double *sides[4];
#pragma unroll 1
    for (int side = 0; side < 4; side++) {
        const int distance = side % 2 ? reach : -reach, down = side < 2 ? distance : 0, across = distance - down;
        sides[side] =
            (uint32_t)(row + down) < input.shape.rows && (uint32_t)(column + across) < input.shape.columns
                ? own + (down * input.shape.stride + across) * grid->extent.pencil
                : laplc_pencil(grid->extent, input.shape, input.tile, input.halo, row + down, column + across) + k;
    }
    YOKE_UNROLL_FULLY
    for (int axis = 0; axis < 2; axis++) {
        star.before[axis] = *sides[2 * axis];
        star.after[axis] = *sides[2 * axis + 1];
    }
    return star;
}

/* The index of the i-th row or column that is not among the `inner` ones. */
YOKE_INLINE int in_rim(uint32_t i, int64_t inner)
{
    return (int)(i < LAPLC_REACH ? i : i + inner);
}

/* The first threads take a cell of the rim each: its whole rows, and then the ends of the others. The rest march. */
YOKE_KERNEL void YOKE_OCCUPANCY(LAPLC_THREADS, 4)
    laplc_apply(struct laplc_grid grid, yoke_shapes shapes, YOKE_GLOBAL double *totals, YOKE_GLOBAL double *space,
                YOKE_GLOBAL double *out, YOKE_GLOBAL const double *p_tile, YOKE_GLOBAL const double *p_halo,
                YOKE_GLOBAL const double *c_tile, YOKE_GLOBAL const double *c_halo)
{
    YOKE_SHARED double shared[LAPLC_THREADS];
    const yoke_shape tile = shapes.of[LAPLC_OUT];
    const struct input p = { shapes.of[LAPLC_IN], p_tile, p_halo }, c = { shapes.of[LAPLC_C], c_tile, c_halo };
    const uint32_t pencil = (uint32_t)grid.extent.pencil;
    const struct laplc_division parts = laplc_divide(tile, pencil);
    const int64_t threads = grid.folded_groups ? 0 : parts.rim + parts.marches,
                  apart = yoke_group_count() * LAPLC_THREADS;
    double sums[LAPLC_APPLY_TOTALS] = { 0 };

    int64_t i = yoke_global_thread();
    for (; i < yoke_min(parts.rim, threads); i += apart) {
        const uint32_t place = (uint32_t)i / pencil, whole = (uint32_t)((tile.rows - parts.rows) * tile.columns);
        const uint32_t width = (uint32_t)(place < whole ? tile.columns : tile.columns - parts.columns);
        const uint32_t rest = place < whole ? place : place - whole;
        const int row = place < whole ? in_rim(rest / width, parts.rows) : (int)(LAPLC_REACH + rest / width);
        const int column = in_rim(rest % width, place < whole ? 0 : parts.columns), k = (int)((uint32_t)i % pencil);
        const struct star ones = { 1, { 1, 1, 1 }, { 1, 1, 1 } }, p_star = find_star(&grid, p, row, column, k, 2);
        const struct star c_star = grid.has_coefficient ? find_star(&grid, c, row, column, k, 1) : ones;
        const double share =
            laplc_share(tile.first_row + row, grid.extent.rows, grid.extent.periodic_rows) *
            laplc_share(tile.first_column + column, grid.extent.columns, grid.extent.periodic_columns) *
            laplc_share(k, pencil, grid.periodic_pencil);
        out[(row * tile.stride + column) * pencil + k] = evaluate(&grid, &p_star, &c_star, share, sums);
    }
    for (; i < threads; i += apart) {
        const uint32_t width = (uint32_t)parts.columns * pencil, number = (uint32_t)(i - parts.rim);
        const uint32_t done = number / width * (uint32_t)parts.march;
        march(&grid, p, c, tile, out, LAPLC_REACH + done, LAPLC_REACH * pencil + number % width,
              (int)yoke_min(parts.march, parts.rows - done), sums);
    }
    fold(grid.folded_groups, sums, LAPLC_APPLY_TOTALS, false, shared, totals, space);
}

/* ---- The solver's other passes ---- */

/* A tile has under 2^32 cells, so these divide in 32 bits. */
#define CELL(pointer, tile) ((pointer) + (row * shapes.of[tile].stride * pencil + along))

YOKE_KERNEL void laplc_update(struct laplc_update_args args, yoke_shapes shapes, YOKE_GLOBAL double *x,
                              YOKE_GLOBAL double *r, YOKE_GLOBAL double *d, YOKE_GLOBAL double *ld,
                              YOKE_GLOBAL const double *lr)
{
    const int64_t pencil = args.pencil, width = shapes.of[LAPLC_X].columns * pencil, i = yoke_global_thread();
    const int64_t row = (uint32_t)i / (uint32_t)width, along = i - row * width;
    if (i < shapes.of[LAPLC_X].rows * width)
        laplc_update_cell(args, CELL(x, LAPLC_X), CELL(r, LAPLC_R), CELL(d, LAPLC_D), CELL(ld, LAPLC_LD),
                          *CELL(lr, LAPLC_LR));
}

YOKE_KERNEL void laplc_blend(struct laplc_blend_args args, yoke_shapes shapes, YOKE_GLOBAL double *totals,
                             YOKE_GLOBAL double *space, YOKE_GLOBAL double *out, YOKE_GLOBAL const double *in,
                             YOKE_GLOBAL const double *c)
{
    YOKE_SHARED double shared[LAPLC_THREADS];
    const yoke_extent extent = args.grid.extent;
    const yoke_shape tile = shapes.of[LAPLC_OUT];
    const int64_t pencil = extent.pencil, width = tile.columns * pencil;
    const int64_t cells = args.grid.folded_groups ? 0 : tile.rows * width;
    double sums[LAPLC_BLEND_TOTALS] = { 0 };

    for (int64_t i = yoke_global_thread(); i < cells; i += yoke_group_count() * LAPLC_THREADS) {
        const int64_t row = (uint32_t)i / (uint32_t)width, along = i - row * width;
        const int64_t column = (uint32_t)along / (uint32_t)pencil, k = along - column * pencil;
        int kind = 2 * laplc_parity(tile.first_row + row, extent.rows, extent.periodic_rows) +
                   laplc_parity(tile.first_column + column, extent.columns, extent.periodic_columns);
        kind = pencil > 1 ? 2 * kind + laplc_parity(k, pencil, args.grid.periodic_pencil) : kind;
        const double weight = (args.grid.has_coefficient ? *CELL(c, LAPLC_BLEND_C) : 1) *
                              laplc_share(tile.first_row + row, extent.rows, extent.periodic_rows) *
                              laplc_share(tile.first_column + column, extent.columns, extent.periodic_columns) *
                              laplc_share(k, pencil, args.grid.periodic_pencil);
        double value = (args.keep != 0 ? args.keep * *CELL(out, LAPLC_OUT) : 0) +
                       (args.take != 0 ? args.take * *CELL(in, LAPLC_IN) : 0);
        YOKE_UNROLL_FULLY
        for (int each = 0; each < LAPLC_CLASSES; each++) {
            if (each == kind) {
                value -= args.shift[each];
                sums[LAPLC_MASSES + each] += weight * value;
                sums[LAPLC_WEIGHTS + each] += weight;
            }
        }
        sums[LAPLC_SQUARES] += weight * value * value;
        *CELL(out, LAPLC_OUT) = value;
    }
    fold(args.grid.folded_groups, sums, LAPLC_BLEND_TOTALS, false, shared, totals, space);
}

/* ---- Jacobi's method ---- */

enum { RUN = LAPLC_SQUARE * LAPLC_SQUARE / LAPLC_THREADS }; /* a thread's cells, down one column of the square */

/* A bit for each cell of a run from `begin` up to `end`, which may lie beyond it. */
YOKE_INLINE uint32_t run_bits(int64_t begin, int64_t end)
{
    return ~0u << yoke_min(yoke_max(begin, 0), RUN) & ~(~0u << yoke_min(yoke_max(end, 0), RUN));
}

/* The square lies in the group's memory, and each thread keeps its run in registers as well. */
YOKE_KERNEL void YOKE_OCCUPANCY(LAPLC_THREADS, 2)
    laplc_relax(struct laplc_relax_args args, yoke_shapes shapes, YOKE_GLOBAL double *totals, YOKE_GLOBAL double *space,
                YOKE_GLOBAL double *out, YOKE_GLOBAL const double *in, YOKE_GLOBAL const double *halo)
{
    YOKE_SHARED double square[LAPLC_SQUARE * LAPLC_SQUARE];
    const yoke_extent extent = args.grid.extent;
    const yoke_shape tile = shapes.of[LAPLC_IN];
    const int x = yoke_thread() % LAPLC_SQUARE, y = yoke_thread() / LAPLC_SQUARE * RUN;
    const int64_t across = yoke_divide_up(tile.columns, LAPLC_CORE);
    const int64_t squares = args.grid.folded_groups ? 0 : across * yoke_divide_up(tile.rows, LAPLC_CORE);
    YOKE_LOCAL double *own = square + y * LAPLC_SQUARE + x;
    double largest[LAPLC_FUSED] = { 0 };

    for (int64_t piece = yoke_group(); piece < squares; piece += yoke_group_count()) {
        const int64_t top = piece / across * LAPLC_CORE - LAPLC_FUSED + y;
        const int64_t column = piece % across * LAPLC_CORE - LAPLC_FUSED + x;
        const bool column_moves = x > 0 && x < LAPLC_SQUARE - 1 && tile.first_column + column > 0 &&
                                  tile.first_column + column < extent.columns - 1;
        const bool inside = top >= 0 && top + RUN <= tile.rows && column >= 0 && column < tile.columns;
#pragma unroll 1
        for (int i = 0; i < RUN && !inside; i++) {
            const bool near = top + i < tile.rows + LAPLC_FUSED && column < tile.columns + LAPLC_FUSED;
            YOKE_GLOBAL const double *cell = near ? yoke_pencil_at(extent, tile, in, halo, top + i, column) : 0;
            own[i * LAPLC_SQUARE] = cell ? *cell : 0;
        }
        double run[RUN];
        YOKE_UNROLL_FULLY
        for (int i = 0; i < RUN; i++)
            run[i] = inside ? in[(top + i) * tile.stride + column] : own[i * LAPLC_SQUARE];
        const int64_t in_grid = tile.first_row + top;
        const uint32_t moving = column_moves ? run_bits(1 - in_grid, extent.rows - 1 - in_grid) : 0;
        const bool in_core = x >= LAPLC_FUSED && x < LAPLC_SQUARE - LAPLC_FUSED && column < tile.columns;
        const uint32_t counted =
            in_core ? run_bits(LAPLC_FUSED - y, yoke_min(LAPLC_SQUARE - LAPLC_FUSED - y, tile.rows - top)) : 0;
        for (int step = 0; step < args.steps; step++) {
            YOKE_UNROLL_FULLY
            for (int i = 0; i < RUN; i++)
                own[i * LAPLC_SQUARE] = run[i];
            yoke_barrier();
            double up = y > 0 ? own[-LAPLC_SQUARE] : 0, change = 0;
            const double below = y + RUN < LAPLC_SQUARE ? own[RUN * LAPLC_SQUARE] : 0;
            YOKE_UNROLL_FULLY
            for (int i = 0; i < RUN; i++) {
                const double old = run[i], down = i + 1 < RUN ? run[(i + 1) % RUN] : below;
                const double mean = LAPLC_MEAN(args.grid.weight, up, down, own[i * LAPLC_SQUARE - (x > 0)],
                                               own[i * LAPLC_SQUARE + (x < LAPLC_SQUARE - 1)]);
                run[i] = moving >> i & 1 ? mean : old;
                const double own_change = fabs(run[i] - old);
                change = counted >> i & (own_change > change) ? own_change : change;
                up = old;
            }
            largest[step] = fmax(largest[step], change);
            yoke_barrier();
        }
        YOKE_UNROLL_FULLY
        for (int i = 0; i < RUN; i++)
            if (counted >> i & 1)
                out[(top + i) * shapes.of[LAPLC_OUT].stride + column] = run[i];
    }
    yoke_barrier();
    fold(args.grid.folded_groups, largest, LAPLC_FUSED, true, square, totals, space);
}
