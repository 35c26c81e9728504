/* Tiled matrices, their LU factorisation and substitution with it: the parts from which the drivers build their jobs.
 *
 * Functions that return a status belong in a job's `prepare`, and the others in its `submit`, where they do not
 * wait for their results. All are collective. What they make lasts as long as the job's arrays.
 */
#ifndef LU_FACTOR_H
#define LU_FACTOR_H

#include "tiling.h"

#include <yoke/blas.h>
#include <yoke/graph.h>

/* The tiling that suits the workers and ranks present. The user's tile setting is the block. Its process rows are a
 * multiple of the rows of ranks, as they must be, and no more than its blocks. For use in `prepare`. */
struct lu_tiling lu_choose_tiling(const yoke_runtime *runtime, int64_t order);

/* The `speed` of a job that factors. */
static inline double lu_speed(yoke_precision precision)
{
    return YOKE_PRODUCT_SPEED * (precision == YOKE_DOUBLE ? 1 : 2);
}

/* ---- Matrices ---- */

/* A matrix of `tiling.order` rows: a system's own, or its right-hand sides. Its tiles are `tiling.block` wide and
 * block-cyclic over the ranks. To generate one, pass `array` to yoke_submit_each(); tiling.h places the rows. */
struct lu_matrix {
    yoke_runtime *runtime;
    struct lu_tiling tiling;
    yoke_precision precision;
    int64_t columns, block_columns;
    /* Right-hand sides of one block column are smaller than the factors' tiles, so they go to those. They have a
     * tile in each column of ranks, and are in the first except during substitution. Otherwise this is 1. */
    int64_t stations;
    yoke_array *array;
    yoke_array *offers; /* with several process rows: for each tile, room for the rows that one step's swaps move */
};

yoke_status lu_matrix_create(yoke_runtime *runtime, struct lu_tiling tiling, int64_t columns, yoke_precision precision,
                             struct lu_matrix *matrix);

static inline yoke_tile lu_tile(const struct lu_matrix *matrix, int64_t process_row, int64_t block_column)
{
    return (yoke_tile){ matrix->array, process_row * matrix->block_columns * matrix->stations + block_column };
}

/* An array over rank 0's row-major doubles, from which to load matrices of the shape of `like` or in which to store
 * them. Other ranks pass NULL. Its tiles are whole block columns with one process row, and square blocks otherwise. */
yoke_status lu_view_create(const struct lu_matrix *like, const double *memory, int64_t stride, yoke_array **view);

/* matrix(i, j) = row_scales(i) view(i, j) column_scales(j), rounded to the matrix's precision. The scales are doubles
 * from yoke_array_share(), or NULL for ones. A view that has not been stored in needs yoke_scatter() first. */
void lu_load(const struct lu_matrix *matrix, yoke_array *view, yoke_array *row_scales, yoke_array *column_scales);

/* view(i, j) = row_scales(i) matrix(i, j). yoke_gather() then brings the view to rank 0. */
void lu_store(const struct lu_matrix *matrix, yoke_array *view, yoke_array *row_scales);

/* ---- Factors ---- */

struct lu_factors {
    struct lu_matrix matrix; /* to be filled with A; lu_factor() leaves L and U in its place */
    yoke_array *pivots;      /* a tile for each step */
    yoke_array *panels;      /* with several process rows: where a block column is gathered to be factored */
    yoke_array *parts;       /* and from where it goes back to other ranks */
    int64_t window; /* the block columns that are finished together: all, or those that a lone rank's GPU holds */
    bool lower_is_swapped; /* whether each block column of L has had the swaps of later steps too */
};

yoke_status lu_factors_create(yoke_runtime *runtime, struct lu_tiling tiling, yoke_precision precision,
                              struct lu_factors *factors);

/* P A = L U, with partial pivoting. A zero pivot is no failure: solutions then hold infinities or NaNs. */
void lu_factor(struct lu_factors *factors);

/* Of the triangles with which one solves. Column-oriented substitution takes each solved block out of all that remain,
 * and row-oriented substitution takes all solved blocks out of the next. The tiles are columns, so the tasks are
 * fewest and largest by columns for A, and by rows for its transpose. */
typedef enum { LU_BY_COLUMNS, LU_BY_ROWS } lu_orientation;

/* Overwrites `sides`, B, with the X of A X = B, or of A' X = B. It has the tiling and precision of the factors. */
void lu_substitute(struct lu_factors *factors, const struct lu_matrix *sides, bool transposed,
                   lu_orientation orientation);

#endif
