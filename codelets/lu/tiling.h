/* Where the rows of a tiled matrix lie. This file is C, CUDA and OpenCL C at once. */
#ifndef LU_TILING_H
#define LU_TILING_H

#include <yoke/shape.h>

/* Blocks of `block` rows are dealt to the process rows in turn. As in HPL's local matrices, tile (p, j) holds all the
 * blocks that process row p has of block column j, one below the other. With one process row, it is the whole column.
 * Tiles have equal heights, so some end in rows that are not in use. */
struct lu_tiling {
    int64_t order, block, process_rows;
};

/* The rows of block k: `block`, or fewer in the last. */
YOKE_INLINE int64_t lu_block_rows(struct lu_tiling tiling, int64_t k)
{
    return yoke_min(tiling.block, tiling.order - k * tiling.block);
}

/* How many of the matrix's rows before `row` process row p holds. For one of its own, that is its place in a tile. */
YOKE_INLINE int64_t lu_rows_before(struct lu_tiling tiling, int64_t p, int64_t row)
{
    const int64_t cycle = tiling.block * tiling.process_rows;
    return row / cycle * tiling.block + yoke_min(yoke_max(row % cycle - p * tiling.block, 0), tiling.block);
}

/* The matrix's row that process row p holds at `place`. */
YOKE_INLINE int64_t lu_global_row(struct lu_tiling tiling, int64_t p, int64_t place)
{
    return (place / tiling.block * tiling.process_rows + p) * tiling.block + place % tiling.block;
}

/* The process row of a task's tile, which has lu_rows_before(tiling, p, tiling.order) rows in use. */
YOKE_INLINE int64_t lu_process_row(yoke_shape tile)
{
    return tile.first_row / tile.rows;
}

#endif
