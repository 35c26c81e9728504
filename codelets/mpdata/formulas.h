/* The formulas of MPDATA, on a host's vectors or a device's scalars. This file is C, CUDA and OpenCL C at once.
 * A face lies between a `left` and a `right` cell, and a cell between a `low` and a `high` face on each axis. */
#ifndef MPDATA_FORMULAS_H
#define MPDATA_FORMULAS_H

#if defined(__OPENCL_VERSION__) || defined(__CUDACC__)
#include <yoke/device.h>
typedef double mpdata_real;
#define mpdata_constant(value) ((double)(value))
#define mpdata_abs fabs
#define mpdata_sqrt sqrt
#define mpdata_fma fma
#define mpdata_product yoke_product
#define mpdata_quotient(a, b) yoke_product(a, yoke_reciprocal(b))

/* Cheaper than fmin and fmax, which must look for NaN. */
YOKE_INLINE double mpdata_min(double a, double b)
{
    return a < b ? a : b;
}

YOKE_INLINE double mpdata_max(double a, double b)
{
    return a > b ? a : b;
}

YOKE_INLINE double mpdata_by_sign(double x, double if_positive, double otherwise)
{
    return x > 0 ? if_positive : otherwise;
}
#else
#include <yoke/simd.h>
typedef yoke_f64 mpdata_real;
#define mpdata_constant yoke_f64_splat
#define mpdata_abs yoke_f64_abs
#define mpdata_sqrt yoke_f64_sqrt
#define mpdata_fma yoke_f64_fma
#define mpdata_product(a, b) ((a) * (b))
#define mpdata_quotient(a, b) ((a) / (b))
#define mpdata_min yoke_f64_min
#define mpdata_max yoke_f64_max
#define mpdata_by_sign yoke_f64_by_sign
#endif

#define MPDATA_EPSILON 1e-15

YOKE_INLINE mpdata_real mpdata_positive(mpdata_real x)
{
    return mpdata_max(x, mpdata_constant(0));
}

YOKE_INLINE mpdata_real mpdata_negative(mpdata_real x)
{
    return mpdata_min(x, mpdata_constant(0));
}

/* The donor-cell flux. A pass is psi -= sum over the axes of (high flux - low flux) / G. */
YOKE_INLINE mpdata_real mpdata_flux(mpdata_real courant, mpdata_real left, mpdata_real right)
{
    return mpdata_product(courant, mpdata_by_sign(courant, left, right));
}

/* The flux of a corrective pass. */
YOKE_INLINE mpdata_real mpdata_corrective_flux(mpdata_real velocity, mpdata_real left, mpdata_real right, bool infinite)
{
    return infinite ? velocity : mpdata_flux(velocity, left, right);
}

/* What a face sees along one transverse axis. Each member is a sum over the face's two cells. */
typedef struct {
    mpdata_real courant;      /* of their four faces across that axis */
    mpdata_real above, below; /* of mpdata_magnitude() of their neighbours at +1 and at -1 */
} mpdata_transverse;

/* The finite gauge takes magnitudes, which serves negative fields and keeps every ratio within 1. */
YOKE_INLINE mpdata_real mpdata_magnitude(mpdata_real psi, bool infinite)
{
    return infinite ? psi : mpdata_abs(psi);
}

/* The antidiffusive velocity (|C| - C^2 / G) A - C / (2 G) sum(mean transverse C times B), from the velocities of the
 * pass before. `left` and `right` are mpdata_magnitude(), `inverse_density` is 2 / (G left + G right), and `count` is
 * the number of transverse axes. The ratios A and B share one division. */
YOKE_INLINE mpdata_real mpdata_antidiffusive(mpdata_real courant, mpdata_real left, mpdata_real right,
                                             const mpdata_transverse *across, int count, mpdata_real inverse_density,
                                             bool infinite)
{
    const mpdata_real scaled = courant * inverse_density;
    const mpdata_real along = mpdata_fma(-courant, scaled, mpdata_abs(courant)) * (right - left);
    if (count == 0)
        return infinite ? 0.5 * along : mpdata_quotient(along, right + left + MPDATA_EPSILON);

    mpdata_real cross = across[0].courant * (across[0].above - across[0].below);
    mpdata_real cross_divisor = across[0].above + across[0].below + MPDATA_EPSILON;
    if (count == 2) {
        const mpdata_real second = across[1].courant * (across[1].above - across[1].below);
        const mpdata_real second_divisor = across[1].above + across[1].below + MPDATA_EPSILON;
        cross = infinite ? cross + second : mpdata_fma(cross, second_divisor, second * cross_divisor);
        cross_divisor *= second_divisor;
    }
    if (infinite)
        return 0.5 * along - 0.03125 * scaled * cross;
    const mpdata_real divisor = right + left + MPDATA_EPSILON;
    return mpdata_quotient(mpdata_fma(-0.125 * scaled * divisor, cross, along * cross_divisor),
                           divisor * cross_divisor);
}

/* The shares of its corrective inflow and outflow that a cell can bear, at most 1. */
typedef struct {
    mpdata_real in, out;
} mpdata_shares;

/* `lowest` and `highest` are over the cell and its face neighbours, at the start of the step and now. `inflow` sums
 * positive(low flux) - negative(high flux) over the axes, and `outflow` positive(high flux) - negative(low flux). */
YOKE_INLINE mpdata_shares mpdata_bearable(mpdata_real psi, mpdata_real lowest, mpdata_real highest, mpdata_real inflow,
                                          mpdata_real outflow, mpdata_real density)
{
    const mpdata_real in = inflow + MPDATA_EPSILON, out = outflow + MPDATA_EPSILON;
    const mpdata_real both = mpdata_quotient(density, in * out);
    const mpdata_shares shares = { mpdata_min((highest - psi) * out * both, mpdata_constant(1)),
                                   mpdata_min((psi - lowest) * in * both, mpdata_constant(1)) };
    return shares;
}

/* The limited velocity. It goes by the direction of the flux, which in a negative field is against the velocity. */
YOKE_INLINE mpdata_real mpdata_limit(mpdata_real velocity, mpdata_real flux, mpdata_shares left, mpdata_shares right)
{
    const mpdata_real forward = mpdata_min(left.out, right.in), backward = mpdata_min(left.in, right.out);
    return velocity * mpdata_by_sign(flux, forward, backward);
}

#endif
