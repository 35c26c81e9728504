/* The tiles, arguments and formulas of laplc's codelets. This file is C, CUDA and OpenCL C at once. */
#ifndef LAPLC_TASKS_H
#define LAPLC_TASKS_H

#include <yoke/pencil.h>

/* A codelet that yields totals writes them to its first tile. The second has room for those of each thread of a team,
 * or of each group of a launch. A device runs the kernel once more, as one group, to fold them. */
enum { LAPLC_TOTALS, LAPLC_SPACE, LAPLC_OUT, LAPLC_IN, LAPLC_IN_HALO, LAPLC_C, LAPLC_C_HALO };
enum { LAPLC_THREADS = 256, LAPLC_MOST_GROUPS = 4096 };

struct laplc_grid {
    yoke_extent extent;
    double weight[3];        /* 1 / (2 dx)^2 */
    int32_t periodic_pencil; /* set in 2-D too, where the pencil is one cell */
    int32_t has_coefficient; /* otherwise its tiles are stand-ins */
    int32_t streaming;       /* a rank's fields are too large for its caches */
    int32_t folded_groups;   /* 0, except in the launch that folds totals */
};

/* ---- The operator ---- */

enum { LAPLC_REACH = 2 };

/* With out = laplc(in): the weighted sums of in^2, in out and out^2, and the plain sum of the negative c. */
enum { LAPLC_IN_IN, LAPLC_IN_OUT, LAPLC_OUT_OUT, LAPLC_NEGATIVE, LAPLC_APPLY_TOTALS };

/* How a device divides a tile. The rim is the cells that have neighbours beyond it. */
struct laplc_division {
    int64_t rows, columns; /* within the rim */
    int64_t march;         /* the rows that a thread takes in turn there: fewer where it would leave a GPU idle */
    int64_t rim, marches;  /* threads */
};

YOKE_INLINE struct laplc_division laplc_divide(yoke_shape tile, int64_t pencil)
{
    struct laplc_division parts;
    parts.rows = yoke_max(0, tile.rows - (int64_t)2 * LAPLC_REACH);
    parts.columns = yoke_max(0, tile.columns - (int64_t)2 * LAPLC_REACH);
    const int64_t width = parts.columns * pencil;
    const int shift = parts.rows * width < 1 << 22 ? 2 : parts.rows * width < 1 << 25 ? 4 : 5;
    parts.march = 1 << shift;
    parts.rim = tile.rows * tile.columns * pencil - parts.rows * width;
    parts.marches = ((parts.rows + parts.march - 1) >> shift) * width;
    return parts;
}

/* One axis's term of c r, times (2 dx)^2: the three stages in one. It serves doubles and vectors. */
#define LAPLC_TERM(c_before, c_after, p_before, p, p_after)                                                            \
    ((c_after) * ((p_after) - (p)) + (c_before) * ((p_before) - (p)))

/* The cell whose value an index has, on an axis that is periodic or mirrored about its first and last cells. */
YOKE_INLINE int64_t laplc_image(int64_t index, int64_t count, bool periodic)
{
    if (periodic || count == 1)
        return yoke_wrap(index, count);
    index = yoke_wrap(index, 2 * count - 2);
    return index < count ? index : 2 * count - 2 - index;
}

/* As yoke_pencil_at(), with mirror images beyond walls. */
YOKE_INLINE YOKE_GLOBAL const double *laplc_pencil(yoke_extent extent, yoke_shape shape, YOKE_GLOBAL const double *tile,
                                                   YOKE_GLOBAL const double *halo, int64_t row, int64_t column)
{
    if (!extent.periodic_rows)
        row = laplc_image(shape.first_row + row, extent.rows, false) - shape.first_row;
    if (!extent.periodic_columns)
        column = laplc_image(shape.first_column + column, extent.columns, false) - shape.first_column;
    return yoke_pencil_at(extent, shape, tile, halo, row, column);
}

/* An axis's factor in the weight of a cell. */
YOKE_INLINE double laplc_share(int64_t index, int64_t count, bool periodic)
{
    return !periodic && (index == 0 || index == count - 1) ? 0.5 : 1;
}

/* ---- The null space ---- */

enum { LAPLC_CLASSES = 8 };

/* An axis's bit in the class of a cell. The lowest is the pencil's, or the column's where a pencil is one cell. */
YOKE_INLINE int laplc_parity(int64_t index, int64_t count, bool periodic)
{
    return periodic && count % 2 ? 0 : (int)(index % 2);
}

/* out = keep out + take in - shift[class]. With a factor of 0, what it multiplies may be anything. */
struct laplc_blend_args {
    struct laplc_grid grid;
    double keep, take, shift[LAPLC_CLASSES];
};
enum { LAPLC_BLEND_C = LAPLC_IN + 1 };

/* Of the result: the weighted sum over each class, the weight of each class, and the weighted sum of squares. */
enum { LAPLC_MASSES = 0, LAPLC_WEIGHTS = LAPLC_CLASSES, LAPLC_SQUARES = 2 * LAPLC_CLASSES, LAPLC_BLEND_TOTALS };

/* ---- A step of conjugate residuals ---- */

/* The solution, the residual, the direction, and laplc of the last two. */
enum { LAPLC_X, LAPLC_R, LAPLC_D, LAPLC_LD, LAPLC_LR };

struct laplc_update_args {
    double alpha, beta;
    int64_t pencil;
};

/* Where beta is 0 the old direction is not read, so a start needs none. */
YOKE_INLINE void laplc_update_cell(struct laplc_update_args args, YOKE_GLOBAL double *x, YOKE_GLOBAL double *r,
                                   YOKE_GLOBAL double *d, YOKE_GLOBAL double *ld, double lr)
{
    const double old_x = *x, old_r = *r;
    const double new_d = args.beta != 0 ? old_r + args.beta * *d : old_r;
    const double new_ld = args.beta != 0 ? lr + args.beta * *ld : lr;
    *d = new_d;
    *ld = new_ld;
    *x = old_x + args.alpha * new_d;
    *r = old_r - args.alpha * new_ld;
}

/* ---- Jacobi's method ---- */

/* The most steps of one task. Its totals are the largest change in each. */
enum { LAPLC_FUSED = 8 };

/* A group of a device relaxes a square of this side, of which all but a margin of LAPLC_FUSED comes out right. */
enum { LAPLC_SQUARE = 64, LAPLC_CORE = LAPLC_SQUARE - 2 * LAPLC_FUSED };

struct laplc_relax_args {
    struct laplc_grid grid; /* whose first two weights add up to 1/2 */
    int64_t steps;
};

#define LAPLC_MEAN(weight, up, down, left, right) ((weight)[0] * ((up) + (down)) + (weight)[1] * ((left) + (right)))

#endif
