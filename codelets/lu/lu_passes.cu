/* The passes over a matrix on a device, which keep it there from its first reading to the last residual. */
#include "elements.h"

#include <yoke/device.h>

struct place {
    int64_t row, column;
};

/* The element of this thread, whose row may be past the tile's last. A tile has fewer than 2^32 elements. */
YOKE_INLINE struct place place_in(yoke_shape tile)
{
    const uint32_t index = (uint32_t)yoke_global_thread(), columns = (uint32_t)tile.columns;
    const struct place place = { index / columns, index % columns };
    return place;
}

/* The sum of `own` over the threads that are a multiple of `apart` from this one, for the first `apart` threads.
 * Unless it is inlined, PoCL makes the group's array one that all groups share. */
__attribute__((always_inline)) YOKE_INLINE double fold(YOKE_LOCAL double *space, double own, int apart)
{
    for (int half_way = LU_THREADS / 2; half_way >= apart; half_way /= 2) {
        space[yoke_thread()] = own;
        yoke_barrier();
        own += space[(yoke_thread() + half_way) % LU_THREADS];
        yoke_barrier();
    }
    return own;
}

YOKE_KERNEL void lu_copy(struct lu_copy_args args, yoke_shapes shapes, YOKE_GLOBAL double *view,
                         YOKE_GLOBAL void *matrix, YOKE_GLOBAL const double *row_scales,
                         YOKE_GLOBAL const double *column_scales)
{
    const yoke_shape shape = shapes.of[LU_COPY_VIEW];
    const struct place at = place_in(shape);
    if (at.row >= shape.rows)
        return;
    const int64_t in_view = at.row * shape.stride + at.column;
    const int64_t in_matrix = (args.first + at.row) * shapes.of[LU_COPY_MATRIX].stride + at.column;
    const double row_scale = args.scales_rows ? row_scales[shape.first_row + at.row] : 1;
    const double column_scale = args.scales_columns ? column_scales[shape.first_column + at.column] : 1;
    if (args.stores)
        view[in_view] = row_scale * lu_get(matrix, args.in_double, in_matrix);
    else
        lu_put(matrix, args.in_double, in_matrix, view[in_view] * row_scale * column_scale);
}

/* The first groups take a strip of columns each, and the others a row. */
YOKE_KERNEL void lu_sums(yoke_shapes shapes, YOKE_GLOBAL const double *a, YOKE_GLOBAL const double *row_weights,
                         YOKE_GLOBAL const double *column_weights, YOKE_GLOBAL double *of_rows,
                         YOKE_GLOBAL double *of_columns)
{
    YOKE_SHARED double space[LU_THREADS];
    const yoke_shape tile = shapes.of[LU_SUMS_A];
    const int64_t row = yoke_group() - yoke_divide_up(tile.columns, LU_STRIP);
    const int64_t column = yoke_group() * LU_STRIP + yoke_thread() % LU_STRIP;
    double sum = 0;
    if (row >= 0) {
#pragma unroll 4
        for (int64_t j = yoke_thread(); j < tile.columns; j += LU_THREADS)
            sum += fabs(a[row * tile.stride + j]) * column_weights[j];
    } else if (column < tile.columns) {
#pragma unroll 8
        for (int64_t i = yoke_thread() / LU_STRIP; i < tile.rows; i += LU_THREADS / LU_STRIP)
            sum += fabs(a[i * tile.stride + column]) * row_weights[i];
    }
    sum = fold(space, sum, row >= 0 ? 1 : LU_STRIP);
    if (row >= 0 && yoke_thread() == 0)
        of_rows[row] += sum;
    if (row < 0 && yoke_thread() < LU_STRIP && column < tile.columns)
        of_columns[column] += sum;
}

YOKE_KERNEL void lu_generate(struct lu_generate_args args, yoke_shapes shapes, YOKE_GLOBAL void *matrix)
{
    const yoke_shape tile = shapes.of[0];
    const struct place at = place_in(tile);
    if (at.row >= tile.rows)
        return;
    const uint64_t key = lu_random_row(args.seed, lu_global_row(args.tiling, lu_process_row(tile), at.row));
    lu_put(matrix, args.in_double, at.row * tile.stride + at.column,
           lu_random_entry(key, tile.first_column + at.column));
}

/* A group takes a row. */
YOKE_KERNEL void lu_regenerate(uint64_t seed, yoke_shapes shapes, YOKE_GLOBAL const double *x,
                               YOKE_GLOBAL double *pairs)
{
    YOKE_SHARED double space[LU_THREADS];
    const yoke_shape band = shapes.of[LU_REGENERATE_RESULT];
    const uint64_t key = lu_random_row(seed, band.first_row + yoke_group());
    double product = 0, size = 0;
    for (int64_t j = yoke_thread(); j < shapes.of[LU_REGENERATE_X].columns; j += LU_THREADS) {
        const double entry = lu_random_entry(key, j);
        product += entry * x[j];
        size += fabs(entry);
    }
    product = fold(space, product, 1);
    size = fold(space, size, 1);
    if (yoke_thread() == 0) {
        pairs[yoke_group() * band.stride] = product;
        pairs[yoke_group() * band.stride + 1] = size;
    }
}
