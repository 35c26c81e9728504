/* Splits floats into pairs of halves for the tensor cores. Only CUDA runs this file. */
#include "split_device.h"

#include <yoke/device.h>

#include <cuda_fp16.h>

YOKE_KERNEL void find_largest(struct split_args args, yoke_shapes shapes, const float *__restrict__ from,
                              struct split_scales *scales)
{
    float largest = 0;
    for (int64_t line = yoke_group(); line < args.lines; line += yoke_group_count()) {
#pragma unroll 8
        for (int i = yoke_thread(); i < args.length; i += SPLIT_THREADS)
            largest = fmaxf(largest, fabsf(from[line * args.stride + i]));
    }
    for (int apart = YOKE_WARP / 2; apart > 0; apart /= 2)
        largest = fmaxf(largest, __shfl_xor_sync(~0u, largest, apart));
    if (yoke_thread() % YOKE_WARP == 0) /* floats without a sign are in the order of their bits */
        atomicMax((unsigned *)&scales->largest[args.operand], __float_as_uint(largest));
}

/* The power of two that brings `largest` just below 2^15, as far as a float can hold it. */
YOKE_INLINE int scale_exponent(float largest)
{
    return min(14 - max(ilogbf(largest), -127), 127);
}

/* After find_largest() on both operands. */
YOKE_KERNEL void split_floats(struct split_args args, yoke_shapes shapes, const float *__restrict__ from,
                              struct split_scales *scales, __half *__restrict__ halves)
{
    const float scale = ldexpf(1, scale_exponent(scales->largest[args.operand]));
    if (yoke_global_thread() == 0) {
        scales->alpha = ldexpf(args.alpha, -scale_exponent(scales->largest[0]) - scale_exponent(scales->largest[1]));
        scales->beta = args.beta;
    }
    for (int64_t line = yoke_group(); line < args.lines; line += yoke_group_count()) {
#pragma unroll 8
        for (int i = yoke_thread(); i < args.length; i += SPLIT_THREADS) {
            const float value = scale * from[line * args.stride + i];
            const __half high = __float2half_rn(value), low = __float2half_rn(value - __half2float(high));
            YOKE_UNROLL_FULLY
            for (int piece = 0; piece < SPLIT_PIECES; piece++)
                halves[piece * args.piece_step + line * args.halves_stride + i] = piece == args.operand ? low : high;
        }
    }
}
