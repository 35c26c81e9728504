/* The tasks that pass once over a system's matrix, whether it is in memory or generated. */
#ifndef LU_PASSES_H
#define LU_PASSES_H

#include "elements.h"

#include <yoke/codelet.h>

/* The rows of a task: enough to make the cost of a task small, and few enough to give every worker some. */
static inline int64_t lu_band_rows(int64_t order)
{
    return yoke_min(yoke_max(order / 256 * 8, 256), 512);
}

/* The groups of a launch that has a thread for each element of a tile. */
static inline int64_t lu_groups_for(yoke_shape tile)
{
    return yoke_divide_up(tile.rows * tile.columns, LU_THREADS);
}

extern const yoke_program lu_passes_program;

YOKE_DECLARE_HOST_KERNELS(yoke_lu_copy);
YOKE_DECLARE_HOST_KERNELS(yoke_lu_sums);
YOKE_DECLARE_HOST_KERNELS(yoke_lu_generate);
YOKE_DECLARE_HOST_KERNELS(yoke_lu_regenerate);

/* Tiles: part of A, some columns of X, and those of A X. The `dots` kernel takes whole rows of A, and X transposed. */
enum { LU_PRODUCT_A, LU_PRODUCT_X, LU_PRODUCT_RESULT };
YOKE_DECLARE_HOST_KERNELS(yoke_lu_dots);

#endif
