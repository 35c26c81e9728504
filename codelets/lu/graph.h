/* What the graphs of factorisation and substitution share. */
#ifndef LU_GRAPH_H
#define LU_GRAPH_H

#include "factor.h"
#include "tasks.h"

/* A block-cyclic array in the precision of `matrix`, whose tiles are allocated when first written. */
yoke_status lu_array_create(const struct lu_matrix *matrix, int64_t tiles_down, yoke_depth tile, int64_t columns,
                            yoke_array **array);

/* For the tasks of a chain, which a core would only hold up where there is a GPU. */
static inline void lu_submit(const struct lu_matrix *matrix, yoke_call call)
{
    call.on_gpu = true;
    yoke_submit(matrix->runtime, &call);
}

/* The process row that has block k. */
static inline int64_t lu_holder(struct lu_tiling tiling, int64_t k)
{
    return k % tiling.process_rows;
}

/* Those of the matrix's rows from `first` up to `end` that process row p has, as rows of its tiles. */
static inline struct lu_rows lu_local_rows(struct lu_tiling tiling, int64_t p, int64_t first, int64_t end)
{
    const int64_t begin = lu_rows_before(tiling, p, yoke_min(first, tiling.order));
    return (struct lu_rows){ begin, lu_rows_before(tiling, p, yoke_min(end, tiling.order)) - begin };
}

/* Block k, as rows of its holder's tiles. */
static inline struct lu_rows lu_local_block(struct lu_tiling tiling, int64_t k)
{
    return lu_local_rows(tiling, lu_holder(tiling, k), k * tiling.block, (k + 1) * tiling.block);
}

static inline struct lu_step lu_step_of(const struct lu_matrix *matrix, int64_t k)
{
    return (struct lu_step){ matrix->tiling, k, matrix->precision };
}

static inline yoke_tile lu_pivots(const struct lu_factors *factors, int64_t k)
{
    return (yoke_tile){ factors->pivots, lu_holder(factors->matrix.tiling, k) * factors->matrix.block_columns + k };
}

/* Makes or undoes the swaps of step k in block column j of `matrix`. */
void lu_swap(const struct lu_factors *factors, int64_t k, const struct lu_matrix *matrix, int64_t j,
             yoke_direction direction);

/* Ends the loans of block column k and its pivots, after a step that worked on so many block columns. Borrowed tiles
 * take memory, so on several ranks it also waits for the workers to come within a few steps. */
void lu_end_step(const struct lu_factors *factors, int64_t k, int64_t columns);

#endif
