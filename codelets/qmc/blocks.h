/* The blocks in which host kernels make points, and what making them costs. */
#ifndef QMC_BLOCKS_H
#define QMC_BLOCKS_H

#include "generator.h"

#include <yoke/graph.h>

enum { QMC_BLOCK_MULTIPLE = 64, QMC_LINE_BYTES = 64 };

/* A block fits the first cache if it can, but has enough points to repay the visit to each dimension's tables. */
static inline int64_t qmc_block_points(int dimensions)
{
    const int64_t fitting = INT64_C(2048) / dimensions / QMC_BLOCK_MULTIPLE * QMC_BLOCK_MULTIPLE;
    return yoke_max(yoke_min(fitting, 512), QMC_BLOCK_MULTIPLE);
}

/* Columns lie a cache line further apart than they need, so that a point's coordinates fall into all sets of a cache.
 */
static inline int64_t qmc_block_stride(int dimensions)
{
    return qmc_block_points(dimensions) + QMC_LINE_BYTES / (int64_t)sizeof(double);
}

/* A team member's scratch space begins with a state and a block. This includes the slack for aligning them. */
static inline int64_t qmc_state_and_block_bytes(const struct qmc_tables *tables)
{
    return QMC_LINE_BYTES + (int64_t)qmc_state_bytes(tables) +
           qmc_block_stride(tables->dimensions) * tables->dimensions * (int64_t)sizeof(double);
}

static inline struct qmc_state *qmc_state_in(char *scratch)
{
    return (struct qmc_state *)(scratch + -(uintptr_t)scratch % QMC_LINE_BYTES);
}

static inline double *qmc_block_after(struct qmc_state *state, const struct qmc_tables *tables)
{
    return (double *)((char *)state + qmc_state_bytes(tables));
}

/* Of one coordinate, in the unit of yoke_codelet.work. */
static inline double qmc_coordinate_work(int kind)
{
    return kind == QMC_SOBOL ? 4 : 12;
}

/* Tiles are multiples of so many points. MT19937 jumps to the start of each, which only a long stretch repays. A GPU
 * is so much faster here than its nominal rate that its tiles need a floor too, of `gpu_coordinates`. */
static inline int64_t qmc_tile_multiple(const yoke_runtime *runtime, const struct qmc_tables *tables,
                                        int64_t gpu_coordinates)
{
    const bool jumps = tables->kind == QMC_MT19937, on_gpu = gpu_coordinates > 0 && yoke_workforce_of(runtime).gpus > 0;
    const int64_t coordinates = jumps ? 1 << (on_gpu ? 30 : 23) : on_gpu ? gpu_coordinates : 1;

    return yoke_divide_up(coordinates, (int64_t)tables->dimensions * QMC_BLOCK_MULTIPLE) * QMC_BLOCK_MULTIPLE;
}

/* The same consideration for the groups of a device. */
static inline int64_t qmc_mt_groups(int64_t points, int dimensions)
{
    return (int64_t)fmin(512, ceil((double)points * dimensions / (1 << 17)));
}

static inline uint32_t qmc_task_kind(int kind, int dimensions)
{
    return (uint32_t)(ilogb(dimensions) / 2 << 2 | kind);
}

#endif
