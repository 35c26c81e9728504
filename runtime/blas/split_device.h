/* The arguments of the kernels in split.cu.
 *
 * Tensor cores multiply half-precision numbers ten times faster than a GPU multiplies floats, and sum them as floats.
 * Scaled into their range, a float is the sum of a high and a low half, up to 22 bits. One product of three times the
 * depth then gives a b = (low(a) high(a) high(a)) (high(b); low(b); high(b)). The small terms come first, because the
 * tensor cores truncate their sums.
 */
#ifndef RUNTIME_BLAS_SPLIT_DEVICE_H
#define RUNTIME_BLAS_SPLIT_DEVICE_H

#include <yoke/shape.h>

enum { SPLIT_THREADS = 256, SPLIT_PIECES = 3 };

/* A group takes some of the operand's contiguous lines. */
struct split_args {
    int64_t lines, length, stride;
    int64_t halves_stride, piece_step;
    int32_t operand; /* 0 for a and 1 for b, which is also the place of its low halves */
    float alpha, beta;
};

/* It starts as zeros. */
struct split_scales {
    float largest[2];  /* magnitude in each operand */
    float alpha, beta; /* for the product of the halves */
};

#endif
