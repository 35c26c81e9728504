/* The common subset of CUDA and OpenCL C 1.2, in which each device kernel is written once.
 *
 * A kernel takes its codelet's argument struct, the shapes of the task's tiles, and a pointer for each tile:
 *
 *     YOKE_KERNEL void scale(struct scale_args args, yoke_shapes shapes, YOKE_GLOBAL double *x)
 *
 * The argument struct holds only doubles, floats and fixed-width integers, so that it has one layout everywhere.
 */
#ifndef YOKE_DEVICE_H
#define YOKE_DEVICE_H

#include <yoke/shape.h>

typedef struct {
    yoke_shape of[YOKE_MAX_TILES];
} yoke_shapes;

/* YOKE_SHARED declares a variable of the whole group, at a kernel's outermost scope. YOKE_LOCAL points to one.
 * YOKE_OCCUPANCY, before a kernel's name, limits its registers so that so many groups fit a multiprocessor. */
#ifdef __OPENCL_VERSION__
#define YOKE_KERNEL __kernel
#define YOKE_OCCUPANCY(threads, groups)
#define YOKE_SHARED __local
#define YOKE_LOCAL __local
#define yoke_thread() ((int)get_local_id(0))
#define yoke_thread_count() ((int)get_local_size(0))
#define yoke_group() ((int64_t)get_group_id(0))
#define yoke_group_count() ((int64_t)get_num_groups(0))
#define yoke_barrier() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#else
#define YOKE_KERNEL extern "C" __global__
#define YOKE_OCCUPANCY(threads, groups) __launch_bounds__(threads, groups)
#define YOKE_SHARED __shared__
#define YOKE_LOCAL
#define yoke_thread() ((int)threadIdx.x)
#define yoke_thread_count() ((int)blockDim.x)
#define yoke_group() ((int64_t)blockIdx.x)
#define yoke_group_count() ((int64_t)gridDim.x)
#define yoke_barrier() __syncthreads()
#endif

/* This thread's number among all those of the launch. */
#define yoke_global_thread() (yoke_group() * yoke_thread_count() + yoke_thread())

/* ---- Quicker forms ---- */

/* 1 / x to a unit in the last place, where both are normal numbers. Unlike a division it has no branch. */
YOKE_INLINE double yoke_reciprocal(double x)
{
#ifdef __OPENCL_VERSION__
    return 1 / x;
#else
    double rough;
    asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(rough) : "d"(x));
    const double error = fma(-x, rough, 1.0);
    return fma(rough, fma(error, error, error), rough);
#endif
}

/* The value itself, but what is computed from it stays in its branch instead of filling registers ahead of the loop. */
YOKE_INLINE int yoke_opaque(int value)
{
#ifndef __OPENCL_VERSION__
    asm volatile("" : "+r"(value));
#endif
    return value;
}

/* ---- Atomic sums ---- */

/* Adds to a uint32_t in the group's memory or in a tile, and yields what it held before. */
#ifdef __OPENCL_VERSION__
#define yoke_atomic_add(to, value) atomic_add(to, value)
#else
#define yoke_atomic_add(to, value) atomicAdd(to, value)
#endif

/* OpenCL 1.2 and CUDA's shared memory have no 64-bit atomic sums, so the high half and the carry are added on their
 * own. The sum is right after the next barrier, or once the kernel ends. */
YOKE_INLINE void yoke_atomic_add_64_local(YOKE_LOCAL uint64_t *to, uint64_t value)
{
    YOKE_LOCAL uint32_t *halves = (YOKE_LOCAL uint32_t *)to;
    const uint32_t high = (uint32_t)((value + yoke_atomic_add(&halves[0], (uint32_t)value)) >> 32);
    if (high)
        yoke_atomic_add(&halves[1], high);
}

YOKE_INLINE void yoke_atomic_add_64(YOKE_GLOBAL uint64_t *to, uint64_t value)
{
#ifdef __OPENCL_VERSION__
    __global uint32_t *halves = (__global uint32_t *)to;
    atomic_add(&halves[1], (uint32_t)((value + atomic_add(&halves[0], (uint32_t)value)) >> 32));
#else
    atomicAdd((unsigned long long *)to, (unsigned long long)value);
#endif
}

/* ---- Bits ---- */

/* YOKE_TERNARY is as in simd_bits.h, for 32-bit words. The funnel shift gives bits `count` to `count` + 31 of the 64
 * bits of `high` and `low`, for a count from 1 to 31. */
#ifdef __OPENCL_VERSION__
#define YOKE_TERNARY(FORMULA, a, b, c) FORMULA(a, b, c)
#define yoke_funnel_shift(high, low, count) ((high) << (32 - (count)) | (low) >> (count))
#define yoke_popcount(word) popcount(word)
#else
template <int table> YOKE_INLINE uint32_t yoke_lop3(uint32_t a, uint32_t b, uint32_t c)
{
    asm("lop3.b32 %0, %0, %1, %2, %3;" : "+r"(a) : "r"(b), "r"(c), "n"(table));
    return a;
}
#define YOKE_TERNARY(FORMULA, a, b, c) yoke_lop3<FORMULA(0xf0, 0xcc, 0xaa) & 0xff>(a, b, c)
#define yoke_funnel_shift(high, low, count) __funnelshift_r(low, high, count)
#define yoke_popcount(word) __popc(word)
#endif

/* ---- Warps ---- */

/* A warp is 32 consecutive threads, its lanes. OpenCL has none, so there the words pass through the group's memory:
 * every thread of the group must make each call, and the kernel declares YOKE_WARP_SPACE for the most words that the
 * group passes in one call. */
enum { YOKE_WARP = 32 };

#ifdef __OPENCL_VERSION__
#define YOKE_WARP_SPACE(name, words) YOKE_SHARED uint32_t name[words]
#else
#define YOKE_WARP_SPACE(name, words) uint32_t *const name = 0
#endif

/* Gets `count` words from each of the lanes before and after this one. The first and last lanes get their own. */
YOKE_INLINE void yoke_warp_neighbours(YOKE_LOCAL uint32_t *space, const uint32_t *own, int count, uint32_t *before,
                                      uint32_t *after)
{
#ifdef __OPENCL_VERSION__
    const int thread = yoke_thread(), lane = thread % YOKE_WARP;
    for (int i = 0; i < count; i++)
        space[i * yoke_thread_count() + thread] = own[i];
    yoke_barrier();
    for (int i = 0; i < count; i++) {
        before[i] = space[i * yoke_thread_count() + thread - (lane > 0)];
        after[i] = space[i * yoke_thread_count() + thread + (lane < YOKE_WARP - 1)];
    }
    yoke_barrier();
#else
    YOKE_UNROLL_FULLY
    for (int i = 0; i < count; i++) {
        before[i] = __shfl_up_sync(~0u, own[i], 1);
        after[i] = __shfl_down_sync(~0u, own[i], 1);
    }
#endif
}

#endif
