/* The series, on a host's vectors or a device's scalars. This file is C, CUDA and OpenCL C at once.
 * The lanes of a vector share one rule, and no lane's value depends on the others. */
#ifndef GREEN_FORMULAS_H
#define GREEN_FORMULAS_H

#include "special.h"
#include "task.h"

/* The source's and the observer's coordinate along one axis. */
typedef struct {
    green_real source, observer;
} green_axis;

typedef struct {
    green_axis x, y, z;
    green_real dz; /* |z - zs| */
} green_pair;

/* ---- Modes ---- */

/* exp(i n pi y / side) at both points. */
typedef struct {
    green_complex source, observer;
} green_waves;

GREEN_FORMULA green_waves green_waves_at(green_axis axis, double side, int n)
{
    const green_waves waves = { green_phase(axis.source * (n / side)), green_phase(axis.observer * (n / side)) };
    return waves;
}

GREEN_FORMULA green_waves green_next_waves(green_waves waves, green_waves first)
{
    const green_waves next = { green_times(waves.source, first.source), green_times(waves.observer, first.observer) };
    return next;
}

/* exp(g dz) erfc(u + v) + exp(-g dz) erfc(u - v), halved, with u = g / 2E and v = dz E. `bell` is exp(-v^2). */
GREEN_FORMULA green_real green_ewald_decay(struct green_mode mode, double u, green_real v, green_real dz,
                                           green_real bell)
{
    const green_real above = v + (u + 4), below = green_abs(u - v) + 4, inverse = 1 / (above * below);
    const green_real outer = green_erfcx_from(inverse * below), inner = green_erfcx_from(inverse * above);
    const green_real scale = 0.5 * mode.gaussian * bell;

    if (!green_any(v > u))
        return scale * (outer + inner);
    return green_select(v > u, green_exp(-mode.rate * dz) + scale * (outer - inner), scale * (outer + inner));
}

/* The first two terms of exp(-g dz) / g in powers of k^2, times |g|. */
GREEN_FORMULA green_real green_asymptote(struct green_args args, struct green_mode mode, green_real dz)
{
    const double cutoff = mode.n * (GREEN_PI / args.height), half_ratio = 0.5 * args.k * args.k / mode.cutoff_squared;
    return green_exp(-cutoff * dz) * (fabs(mode.rate) / cutoff) * (1 + half_ratio * (1 + cutoff * dz));
}

/* The sum over the task's modes up to the cut-off `limit`. */
GREEN_FORMULA green_complex green_spectral_sum(struct green_args args, int method, double limit,
                                               YOKE_GLOBAL const struct green_mode *modes, green_pair pair)
{
    const int fresh_every = 256; /* rotations, which bounds their drift */
    const double half_inverse_split = 0.5 / args.split;
    const green_real zero = green_constant(0), v = pair.dz * args.split;
    const green_real bell = method == GREEN_EWALD ? green_exp(-v * v) : zero;
    const green_waves first_y = green_waves_at(pair.y, args.height, 1);
    const green_waves first_x = args.plates ? first_y : green_waves_at(pair.x, args.width, 1);
    green_waves along_x = first_x;
    green_complex sum = { zero, zero };

    for (int i = args.first_mode; i < args.end_mode;) {
        const int m = modes[i].m, n = modes[i].n, row_end = (int)yoke_min(modes[i].next_row, args.end_mode);
        if (n == 1 && modes[i].cutoff_squared > limit)
            break;
        if (m > 1)
            along_x = i == args.first_mode || m % fresh_every == 0 ? green_waves_at(pair.x, args.width, m)
                                                                   : green_next_waves(along_x, first_x);
        green_waves along_y = n == 1 ? first_y : green_waves_at(pair.y, args.height, n);
        green_complex row = { zero, zero };

        for (; i < row_end && modes[i].cutoff_squared <= limit; i++) {
            const struct green_mode mode = modes[i];
            const double u = fabs(mode.rate) * half_inverse_split;
            if (mode.n % fresh_every == 0)
                along_y = green_waves_at(pair.y, args.height, mode.n);
            const green_real shape = along_y.source.im * along_y.observer.im * mode.weight;
            green_real term;

            if (mode.rate < 0) {
                const green_complex wave = green_phase(pair.dz * (mode.rate * (-1 / GREEN_PI)));
                row.im = green_fma(shape, wave.re, row.im);
                term = -wave.im;
                if (method == GREEN_EWALD)
                    term -= mode.gaussian * bell * green_faddeeva(green_constant(u), v).im;
            } else if (method == GREEN_EWALD) {
                term = green_ewald_decay(mode, u, v, pair.dz, bell);
            } else {
                term = green_exp(-mode.rate * pair.dz);
            }
            if (method == GREEN_KUMMER)
                term -= green_asymptote(args, mode, pair.dz);
            row.re = green_fma(shape, term, row.re);
            along_y = green_next_waves(along_y, first_y);
        }
        const green_real across = args.plates ? green_constant(1) : along_x.source.im * along_x.observer.im;
        sum.re = green_fma(across, row.re, sum.re);
        sum.im = green_fma(across, row.im, sum.im);
        i = row_end;
    }
    return sum;
}

/* ---- Images ---- */

/* The distances along one axis to an image of each sign. Near a wall the two almost cancel, so they are kept or left
 * out together. */
typedef struct {
    green_real plus, minus;
} green_couple;

/* The source itself, and its reflection in the nearer wall. */
GREEN_FORMULA green_couple green_nearest_couple(green_axis axis, double side)
{
    const green_couple couple = { green_abs(axis.observer - axis.source),
                                  green_min(axis.observer + axis.source,
                                            (side - axis.observer) + (side - axis.source)) };
    return couple;
}

/* The squared distances of couple number 0, 1, 2, ..., in units of 1 / E. They rise with the number. */
GREEN_FORMULA green_couple green_couple_squared(green_couple nearest, double side, double split, int number)
{
    const double period = (number + number % 2) * side, sign = number % 2 ? -1 : 1;
    const green_real plus = (period + sign * nearest.plus) * split, minus = (period + sign * nearest.minus) * split;
    const green_couple squared = { plus * plus, minus * minus };
    return squared;
}

/* The sum of growth^q / q! E(q + 1, x), for both images at once. The upward recurrence loses digits only where exp(-x)
 * has made them negligible. */
GREEN_FORMULA green_real green_line_couple(struct green_args args, green_real plus, green_real minus)
{
    const green_real plus_decay = green_exp(-plus), minus_decay = green_exp(-minus);
    green_real plus_integral = green_e1(plus, plus_decay), minus_integral = green_e1(minus, minus_decay);
    green_real sum = plus_integral - minus_integral;
    double factor = 1;

    for (int q = 1; q < args.orders; q++) {
        const double inverse = green_reciprocals[q - 1];
        factor *= args.growth * inverse;
        plus_integral = green_fma(-plus, plus_integral, plus_decay) * inverse;
        minus_integral = green_fma(-minus, minus_integral, minus_decay) * inverse;
        sum = green_fma(green_constant(factor), plus_integral - minus_integral, sum);
    }
    return sum;
}

/* Re (exp(ikR) erfc(RE + ik / 2E)) / RE, given (RE)^2. */
GREEN_FORMULA green_real green_point_image(struct green_args args, green_real squared)
{
    const green_real distance = green_sqrt(squared);
    const green_real w = green_faddeeva(green_constant(0.5 * args.k / args.split), distance).re;
    return green_exp(args.growth - squared) / distance * w;
}

/* The images along y, at the squared distance `offset` across that axis, up to the squared distance `room` along it. */
GREEN_FORMULA green_real green_image_row(struct green_args args, green_couple nearest, green_real offset,
                                         green_real room)
{
    green_real sum = green_constant(0);

    for (int number = 0;; number++) {
        const green_couple y = green_couple_squared(nearest, args.height, args.split, number);
        const green_mask within = green_min(y.plus, y.minus) < room;
        if (!green_any(within))
            return sum;
        const green_real plus = offset + y.plus, minus = offset + y.minus;
        const green_real couple = args.plates ? green_line_couple(args, plus, minus)
                                              : green_point_image(args, plus) - green_point_image(args, minus);
        sum += green_select(within, couple, green_constant(0));
    }
}

GREEN_FORMULA green_real green_spatial_sum(struct green_args args, green_pair pair)
{
    const green_real v = pair.dz * args.split, room = args.reach + args.lowest_rate * pair.dz - v * v;
    const green_couple nearest_y = green_nearest_couple(pair.y, args.height);
    if (args.plates)
        return green_image_row(args, nearest_y, v * v, room) * (0.25 / GREEN_PI);

    const green_couple nearest_x = green_nearest_couple(pair.x, args.width);
    green_real sum = green_constant(0);
    for (int number = 0;; number++) {
        const green_couple x = green_couple_squared(nearest_x, args.width, args.split, number);
        const green_real room_left = room - green_min(x.plus, x.minus);
        if (!green_any(room_left > 0))
            return sum * (args.split * (0.25 / GREEN_PI));
        for (int sign = 1; sign >= -1; sign -= 2)
            sum += (double)sign * green_image_row(args, nearest_y, v * v + (sign > 0 ? x.plus : x.minus), room_left);
    }
}

/* ---- The whole ---- */

/* The sum of green_asymptote() over all modes. */
GREEN_FORMULA green_real green_summed_asymptote(struct green_args args, green_pair pair)
{
    const double unit = GREEN_PI / args.height, weight = 0.5 * (args.k / unit) * (args.k / unit);
    const green_couple y = green_nearest_couple(pair.y, args.height);
    const green_real depth = pair.dz * unit;
    return (green_polylogarithms(depth, y.plus * unit, weight) - green_polylogarithms(depth, y.minus * unit, weight)) *
           (0.5 / GREEN_PI);
}

GREEN_FORMULA green_mask green_on_wall(green_axis axis, double side)
{
    return (axis.source == 0) | (axis.observer == 0) | (axis.source == side) | (axis.observer == side);
}

GREEN_FORMULA green_mask green_is_within(green_axis axis, double least, double most)
{
    return (axis.source >= least) & (axis.source <= most) & (axis.observer >= least) & (axis.observer <= most);
}

/* Whether yoke_green_check_point() accepts both points. The sums end for any others too. */
GREEN_FORMULA green_mask green_is_valid(struct green_args args, green_pair pair)
{
    const green_mask valid =
        green_is_within(pair.y, 0, args.height) & green_is_within(pair.z, -args.farthest_z, args.farthest_z);
    return args.plates ? valid : valid & green_is_within(pair.x, 0, args.width);
}

GREEN_FORMULA green_mask green_coincides(struct green_args args, green_pair pair)
{
    const green_mask alike = (pair.dz == 0) & (pair.y.source == pair.y.observer);
    return args.plates ? alike : alike & (pair.x.source == pair.x.observer);
}

/* This task's part of G. */
GREEN_FORMULA green_complex green_evaluate(struct green_args args, struct green_rule rule,
                                           YOKE_GLOBAL const struct green_mode *modes, green_pair pair)
{
    green_complex value;

    if (rule.method == GREEN_MODAL) {
        value = green_spectral_sum(args, GREEN_MODAL, rule.limit, modes, pair);
    } else if (rule.method == GREEN_EWALD) {
        value = green_spectral_sum(args, GREEN_EWALD, rule.limit, modes, pair);
        if (args.first_mode == 0)
            value.re += green_spatial_sum(args, pair);
    } else {
        value = green_spectral_sum(args, GREEN_KUMMER, rule.limit, modes, pair);
        if (args.first_mode == 0)
            value.re += green_summed_asymptote(args, pair);
    }

    green_mask on_wall = green_on_wall(pair.y, args.height);
    if (!args.plates)
        on_wall |= green_on_wall(pair.x, args.width);
    value.re = green_select(green_coincides(args, pair), green_constant(INFINITY), value.re);
    value.re = green_select(on_wall, green_constant(0), value.re);
    value.im = green_select(on_wall, green_constant(0), value.im);
    return value;
}

#endif
