/* What host and device share of the passes over all elements of a matrix. This file is C, CUDA and OpenCL C at once. */
#ifndef LU_ELEMENTS_H
#define LU_ELEMENTS_H

#include "tiling.h"

#include <yoke/random.h>

/* A device's group sums down LU_STRIP columns. */
enum { LU_THREADS = 256, LU_STRIP = 16 };

/* ---- Copies between a view of the caller's doubles and a matrix ---- */

/* A task's tiles. A stand-in takes the place of scales that are not given. */
enum { LU_COPY_VIEW, LU_COPY_MATRIX, LU_COPY_ROW_SCALES, LU_COPY_COLUMN_SCALES };

struct lu_copy_args {
    int64_t first; /* the row of the matrix's tile at which the view's tile lies */
    int32_t in_double, stores, scales_rows, scales_columns;
};

YOKE_INLINE double lu_get(YOKE_GLOBAL const void *data, bool in_double, int64_t index)
{
    return in_double ? ((YOKE_GLOBAL const double *)data)[index] : ((YOKE_GLOBAL const float *)data)[index];
}

YOKE_INLINE void lu_put(YOKE_GLOBAL void *data, bool in_double, int64_t index, double value)
{
    if (in_double)
        ((YOKE_GLOBAL double *)data)[index] = value;
    else
        ((YOKE_GLOBAL float *)data)[index] = (float)value;
}

/* ---- Sums ---- */

/* Tiles: part of A, the weights r of its rows and c of its columns, the sums of |a_ij| c_j along its rows, and the sums
 * of r_i |a_ij| down its columns. Both are added to, and the last has a row for each member of a team. */
enum { LU_SUMS_A, LU_SUMS_ROW_WEIGHTS, LU_SUMS_COLUMN_WEIGHTS, LU_SUMS_OF_ROWS, LU_SUMS_OF_COLUMNS };

/* ---- Generated entries ---- */

YOKE_INLINE uint64_t lu_random_row(uint64_t seed, int64_t row)
{
    return yoke_random_bits(yoke_random_bits(seed, 0), (uint64_t)row);
}

/* Uniform in [-0.5, 0.5). The bits become the fraction of a number in [1, 2), which vectorises everywhere. */
YOKE_INLINE double lu_random_entry(uint64_t row_key, int64_t column)
{
    const union {
        uint64_t bits;
        double value;
    } number = { yoke_random_bits(row_key, (uint64_t)column) >> 12 | (uint64_t)0x3ff << 52 };
    return number.value - 1.5;
}

/* Its one tile is of an lu_matrix. The rows that are not in use get the entries that a larger matrix has there. */
struct lu_generate_args {
    uint64_t seed;
    struct lu_tiling tiling;
    int64_t in_double;
};

/* The argument is the seed. Tiles: x, and for a band of rows the pairs of (A x)_i and the sum of |a_ij|. */
enum { LU_REGENERATE_X, LU_REGENERATE_RESULT };

#endif
