/* What the graph and the kernels of yoke_qmc_points() share. */
#ifndef QMC_POINTS_TASK_H
#define QMC_POINTS_TASK_H

#include <yoke/shape.h>

/* POINTS_OUT is the caller's tile, or for dropped points a device's buffer, whose rows number a power of two. */
enum { POINTS_CHECKSUM, POINTS_TABLES, POINTS_SCRATCH, POINTS_OUT };

enum { POINTS_THREADS = 256 };

struct points_args {
    uint64_t first, leap; /* of this task */
    int64_t count;
    int64_t row_mask;     /* a device writes point i to row i & row_mask */
    int64_t row_step;     /* between the points of one device thread: a power of two */
    int64_t stretch_rows; /* for Halton: the points that row_step x dimensions threads share */
    int64_t member_bytes; /* of scratch space */
    int32_t kind, dimensions, dropped;
};

/* The checksum's factor for a coordinate. */
YOKE_INLINE uint64_t points_weight(uint64_t index, int dimensions, int dimension)
{
    return 2 * (index * (uint64_t)dimensions + (uint64_t)dimension) + 1;
}

#endif
