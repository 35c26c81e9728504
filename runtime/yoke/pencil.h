/* How a kernel finds the pencils of a field in and around its tile. This file is C, CUDA and OpenCL C at once. */
#ifndef YOKE_PENCIL_H
#define YOKE_PENCIL_H

#include <yoke/shape.h>

/* A whole field and its halo. */
typedef struct {
    int64_t rows, columns; /* entries along axes 0 and 1, counting the last face unless the axis is periodic */
    int64_t pencil;        /* doubles from one pencil to the next */
    yoke_depth depth;      /* 0 along an axis that is not cut */
    int32_t periodic_rows, periodic_columns;
} yoke_extent;

/* The part of a field's tile that its halo surrounds: the shape for yoke_halo_index(). */
YOKE_INLINE yoke_shape yoke_surrounded(yoke_extent extent, yoke_shape tile)
{
    tile.rows = yoke_min(tile.rows, extent.rows - tile.first_row);
    tile.columns = yoke_min(tile.columns, extent.columns - tile.first_column);
    return tile;
}

/* Brings any index into 0 to count - 1. It is quick for those within a period of that. */
YOKE_INLINE int64_t yoke_wrap(int64_t index, int64_t count)
{
    while ((uint64_t)index >= (uint64_t)count) /* a loop for each side would be compiled into divisions */
        index += index < 0 ? count : -count;
    return index;
}

/* The pencil at (row, column), counted from the corner of the field's tile and no further from it than the depth that
 * was asked for. Beyond an edge that is not periodic there is none, and the result is null. */
YOKE_INLINE YOKE_GLOBAL const double *yoke_pencil_at(yoke_extent extent, yoke_shape shape,
                                                     YOKE_GLOBAL const double *tile, YOKE_GLOBAL const double *halo,
                                                     int64_t row, int64_t column)
{
    if ((!extent.periodic_rows && (uint64_t)(shape.first_row + row) >= (uint64_t)extent.rows) ||
        (!extent.periodic_columns && (uint64_t)(shape.first_column + column) >= (uint64_t)extent.columns))
        return 0;
    shape = yoke_surrounded(extent, shape);
    if (extent.depth.rows == 0)
        row = yoke_wrap(row, shape.rows);
    if (extent.depth.columns == 0)
        column = yoke_wrap(column, shape.columns);
    if (row >= 0 && row < shape.rows && column >= 0 && column < shape.columns)
        return tile + (row * shape.stride + column) * extent.pencil;
    return halo + yoke_halo_index(shape, extent.depth, row, column) * extent.pencil;
}

#endif
