/* The cuda and opencl variants of yoke_qmc_integrate(). Coordinates never leave the multiprocessor.
 *
 * A group takes consecutive positions, and leaves a tally for each stage that they meet, at slots[group + the tally's
 * number]. Both numbers only grow along the positions, so no slot is used twice. A second kernel joins them.
 */
#include "halton_device.h"
#include "integrate_task.h"
#include "mt_device.h"

#include <yoke/device.h>

#define qmc_fma fma
#define qmc_abs fabs
#define qmc_constant(value) (value)

#define INTEGRATE_PARAMETERS                                                                                           \
    struct integrate_args args, yoke_shapes shapes, YOKE_GLOBAL struct qmc_tally *tallies,                             \
        YOKE_GLOBAL const struct qmc_tables *tables, YOKE_GLOBAL struct qmc_tally *slots

/* CUDA keeps a run in registers only if its loops are unrolled. PoCL would take many seconds to compile the long ones.
 */
#ifdef __OPENCL_VERSION__
#define UNROLL_RUN
#else
#define UNROLL_RUN YOKE_UNROLL_FULLY
#endif

/* A group takes a sweep of consecutive points at a time, and each thread a run of them, a chunk of dimensions at a
 * time. */
enum { CHUNK = 64, RUN = INTEGRATE_THREAD_POINTS, SWEEP = INTEGRATE_THREADS * RUN };

/* ---- The integrands ---- */

YOKE_INLINE double factor(int integrand, double x)
{
    if (integrand != QMC_F3)
        return integrand == QMC_F1 ? QMC_F1_FACTOR(x) : integrand == QMC_F2 ? QMC_F2_FACTOR(x) : x;

    const double sine[] = QMC_SINE_COEFFICIENTS, u = fma(-x, x, x);
    double sum = sine[0];
    YOKE_UNROLL_FULLY
    for (int i = 1; i < QMC_SINE_TERMS; i++)
        sum = fma(sum, u, sine[i]);
    return u * sum;
}

/* A point's value so far is product times 2^exponent. */
struct partial {
    double product;
    int exponent;
};

YOKE_INLINE void rescale(int integrand, int dimension, struct partial *points, int count)
{
    if (integrand != QMC_F4 || dimension % QMC_RESCALE_PERIOD != QMC_RESCALE_PERIOD - 1)
        return;
    YOKE_UNROLL_FULLY
    for (int i = 0; i < count; i++) {
        const bool small = points[i].product < 0x1p-400;
        points[i].product *= small ? 0x1p400 : 1.;
        points[i].exponent -= small ? 400 : 0;
    }
}

/* ---- Tallies ---- */

YOKE_INLINE void count_in(struct integrate_args args, struct qmc_tally *tally, struct partial point)
{
    const double value = args.integrand != QMC_F4
                             ? yoke_product(point.product, 1) /* a fused sum would spoil the error term */
                             : exp(fma(fma((double)point.exponent, QMC_LN_2, log(point.product)), 1. / args.dimensions,
                                       args.log_factor));
    const struct qmc_tally one = { value, -0., value * value, value, value };

    *tally = qmc_join(*tally, one);
}

/* Where in its sweep point i of this thread's run lies. Halton's neighbours share the lines of its tables. */
YOKE_INLINE int place_in_sweep(int kind, int i)
{
    return kind == QMC_SOBOL ? yoke_thread() * RUN + i : i * INTEGRATE_THREADS + yoke_thread();
}

/* Counts those of a thread's run whose places lie from `from` up to `to`. */
YOKE_INLINE void count_run_in(struct integrate_args args, int kind, struct qmc_tally *tally, const struct partial *run,
                              int from, int to)
{
    UNROLL_RUN
    for (int i = 0; i < RUN; i++)
        if (place_in_sweep(kind, i) >= from && place_in_sweep(kind, i) < to)
            count_in(args, tally, run[i]);
}

/* Joins the tallies of all threads. */
YOKE_INLINE void write_tally(YOKE_LOCAL struct qmc_tally *space, struct qmc_tally own, YOKE_GLOBAL struct qmc_tally *to)
{
    const int thread = yoke_thread();

    space[thread] = own;
    for (int apart = INTEGRATE_THREADS / 2; apart > 0; apart /= 2) {
        yoke_barrier();
        if (thread < apart)
            space[thread] = qmc_join(space[thread], space[thread + apart]);
    }
    if (thread == 0)
        *to = space[0];
    yoke_barrier();
}

YOKE_INLINE int64_t group_begin(struct integrate_args args, int64_t group)
{
    return yoke_min(args.begin + group * args.group_points, args.end);
}

/* A group for each tally. */
YOKE_KERNEL void qmc_fold_tallies(INTEGRATE_PARAMETERS)
{
    YOKE_SHARED struct qmc_tally space[INTEGRATE_THREADS];
    const int number = (int)yoke_group(), stage = number % args.stages;
    const int64_t origin = number / args.stages * args.points;
    const int64_t begin = yoke_max(origin + ((int64_t)1 << stage) / 2, args.begin) - args.begin;
    const int64_t end = yoke_min(origin + yoke_min((int64_t)1 << stage, args.points), args.end) - args.begin;
    struct qmc_tally tally = qmc_empty_tally();

    if (begin < end)
        for (int64_t group = begin / args.group_points + yoke_thread(); group * args.group_points < end;
             group += INTEGRATE_THREADS)
            tally = qmc_join(tally, slots[group + number]);
    write_tally(space, tally, &tallies[number]);
}

/* ---- Sobol ---- */

/* A sweep's indices differ in three hexadecimal digits, of which the thread's number gives the upper two. For a chunk
 * of the dimensions, the group keeps the word of the sweep's first point, what each value of those two digits changes
 * in it, and the four direction numbers that step through the last. A coordinate then costs one exclusive or. */
enum { STEPS_AT = 0, MIDDLE_AT = 4, UPPER_AT = 20, FIRST_AT = 36, CHUNK_WORDS = 37 };

/* If `kept`, the chunk is that of the sweep before, and only its first point moves. */
YOKE_INLINE void load_sobol(YOKE_LOCAL uint64_t *chunk, YOKE_GLOBAL const struct qmc_tables *tables, int replicate,
                            uint64_t index, int first, int width, bool kept)
{
    const int thread = yoke_thread();

    yoke_barrier();
    if (thread < width) {
        YOKE_LOCAL uint64_t *word = &chunk[thread * CHUNK_WORDS + FIRST_AT];
        *word = kept ? *word ^ sobol_change(tables, index - SWEEP, index, thread)
                     : sobol_word(tables, replicate, index, first + thread);
    }
    for (int i = thread; !kept && i < FIRST_AT * CHUNK; i += INTEGRATE_THREADS) {
        const int j = i % CHUNK, at = i / CHUNK;
        const int differing = at < MIDDLE_AT  ? (2 << at) - 1
                              : at < UPPER_AT ? (at - MIDDLE_AT) << 4
                                              : (at - UPPER_AT) << 8;
        if (j < width)
            chunk[j * CHUNK_WORDS + at] = sobol_change(tables, 0, differing, first + j);
    }
    yoke_barrier();
}

YOKE_INLINE void multiply_by_sobol(YOKE_LOCAL const uint64_t *chunk, int width, int integrand, double offset,
                                   struct partial *run)
{
    for (int j = 0; j < width; j++, chunk += CHUNK_WORDS) {
        uint64_t word = chunk[FIRST_AT] ^ chunk[MIDDLE_AT + yoke_thread() % 16] ^ chunk[UPPER_AT + yoke_thread() / 16];

        YOKE_UNROLL_FULLY
        for (int i = 0; i < RUN; i++) {
            run[i].product *= factor(integrand, sobol_value(word, offset));
            word ^= chunk[STEPS_AT + (i % 2 == 0 ? 0 : i % 4 == 1 ? 1 : i % 8 == 3 ? 2 : 3)];
        }
        rescale(integrand, j, run, RUN);
    }
}

/* ---- Halton ---- */

/* No radix is below 41, so the digits before the last two take at most so many values in a sweep. */
enum { UPPERS = (SWEEP - 2) / (41 * 41) + 2 };

/* What the group keeps of each dimension of a chunk. */
struct halton_sweep {
    uint64_t lower; /* of the first point */
    struct halton_digits step;
    double upper_values[UPPERS];
};

YOKE_INLINE void load_halton(YOKE_LOCAL struct halton_sweep *chunk, YOKE_GLOBAL const struct qmc_tables *tables,
                             int replicate, uint64_t index, int first, int width)
{
    yoke_barrier();
    for (int i = yoke_thread(); i < width * UPPERS; i += INTEGRATE_THREADS) {
        const int j = i / UPPERS, carries = i % UPPERS;
        YOKE_GLOBAL const struct halton_radix *radix = halton_radix_of(tables, first + j);
        const struct halton_cursor cursor = halton_start(tables, replicate, index, first + j);
        uint64_t step = INTEGRATE_THREADS;

        chunk[j].upper_values[carries] = halton_inverse(tables, radix, cursor.upper + carries);
        if (carries == 0) {
            chunk[j].lower = cursor.lower;
            chunk[j].step = halton_take_digits(radix, &step);
        }
    }
    yoke_barrier();
}

YOKE_INLINE void multiply_by_halton(YOKE_LOCAL const struct halton_sweep *chunk,
                                    YOKE_GLOBAL const struct qmc_tables *tables, int first, int width, int integrand,
                                    struct partial *run)
{
    for (int j = 0; j < width; j++, chunk++) {
        const struct halton_radix radix = *halton_radix_of(tables, first + j);
        const struct halton_digits step = chunk->step;
        uint64_t number = chunk->lower + yoke_thread();
        struct halton_digits digits = halton_take_digits(halton_radix_of(tables, first + j), &number);
        YOKE_LOCAL const double *upper_value = chunk->upper_values + (int)number;

        UNROLL_RUN
        for (int i = 0; i < RUN; i++) {
            run[i].product *= factor(integrand, halton_finish(tables, radix, digits, *upper_value));
            upper_value += halton_add(radix, &digits, step);
        }
        rescale(integrand, j, run, RUN);
    }
}

/* ---- Either: sweeps begin at multiples of their size ---- */

YOKE_INLINE void multiply_as(int kind, int integrand, YOKE_LOCAL const void *chunk,
                             YOKE_GLOBAL const struct qmc_tables *tables, int first, int width, struct partial *run)
{
    if (kind == QMC_SOBOL)
        multiply_by_sobol((YOKE_LOCAL const uint64_t *)chunk, width, integrand, sobol_offset(tables), run);
    else
        multiply_by_halton((YOKE_LOCAL const struct halton_sweep *)chunk, tables, first, width, integrand, run);
}

/* Gives each integrand its own loop. */
YOKE_INLINE void multiply(int kind, int integrand, YOKE_LOCAL const void *chunk,
                          YOKE_GLOBAL const struct qmc_tables *tables, int first, int width, struct partial *run)
{
    if (integrand == QMC_F1)
        multiply_as(kind, QMC_F1, chunk, tables, first, width, run);
    else if (integrand == QMC_F2)
        multiply_as(kind, QMC_F2, chunk, tables, first, width, run);
    else if (integrand == QMC_F3)
        multiply_as(kind, QMC_F3, chunk, tables, first, width, run);
    else
        multiply_as(kind, QMC_F4, chunk, tables, first, width, run);
}

YOKE_INLINE void integrate_sweeps(struct integrate_args args, int kind, YOKE_GLOBAL const struct qmc_tables *tables,
                                  YOKE_LOCAL void *chunk, YOKE_LOCAL struct qmc_tally *space,
                                  YOKE_GLOBAL struct qmc_tally *slots)
{
    const int64_t end = group_begin(args, yoke_group() + 1);

    for (int64_t position = group_begin(args, yoke_group()); position < end;) {
        const struct qmc_stretch stretch = qmc_stretch_at(args, position, end);
        struct qmc_tally tally = qmc_empty_tally();

        for (int64_t done = -(int64_t)(stretch.index % SWEEP); done < stretch.count; done += SWEEP) {
            const uint64_t index = stretch.index + done;
            const int from = (int)yoke_max(-done, 0), to = (int)yoke_min(stretch.count - done, SWEEP);
            const bool needed = place_in_sweep(kind, RUN - 1) >= from && place_in_sweep(kind, 0) < to;
            struct partial run[RUN];

            YOKE_UNROLL_FULLY
            for (int i = 0; i < RUN; i++) {
                run[i].product = 1;
                run[i].exponent = 0;
            }
            for (int first = 0; first < args.dimensions; first += CHUNK) {
                const int width = (int)yoke_min(CHUNK, args.dimensions - first);
                if (kind == QMC_SOBOL)
                    load_sobol((YOKE_LOCAL uint64_t *)chunk, tables, stretch.replicate, index, first, width,
                               done > 0 && args.dimensions <= CHUNK);
                else
                    load_halton((YOKE_LOCAL struct halton_sweep *)chunk, tables, stretch.replicate, index, first,
                                width);
                multiply(kind, args.integrand, chunk, tables, first, needed ? width : 0, run);
            }
            count_run_in(args, kind, &tally, run, from, to);
        }
        write_tally(space, tally, &slots[yoke_group() + stretch.tally]);
        position += stretch.count;
    }
}

YOKE_KERNEL void YOKE_OCCUPANCY(INTEGRATE_THREADS, 2) qmc_sobol_integrate(INTEGRATE_PARAMETERS)
{
    YOKE_SHARED uint64_t chunk[CHUNK * CHUNK_WORDS];
    YOKE_SHARED struct qmc_tally space[INTEGRATE_THREADS];
    integrate_sweeps(args, QMC_SOBOL, tables, chunk, space, slots);
}

YOKE_KERNEL void YOKE_OCCUPANCY(INTEGRATE_THREADS, 2) qmc_halton_integrate(INTEGRATE_PARAMETERS)
{
    YOKE_SHARED struct halton_sweep chunk[CHUNK];
    YOKE_SHARED struct qmc_tally space[INTEGRATE_THREADS];
    integrate_sweeps(args, QMC_HALTON, tables, chunk, space, slots);
}

/* ---- MT19937 ---- */

/* Spreads the first factors of the points over the banks of the group's memory. */
#define PADDED(i) ((i) + (i) / 16u)

/* The group makes the factors of as many whole points at a time as it can offer, or of a part of one. Then a thread
 * multiplies those of each point. */
YOKE_INLINE struct qmc_tally tally_mt(struct integrate_args args, mt_group *mt, YOKE_LOCAL double *factors,
                                      int64_t count)
{
    const int most_points = (int)yoke_max(1, yoke_min(INTEGRATE_THREADS, MT_GROUP_DOUBLES / args.dimensions));
    struct qmc_tally tally = qmc_empty_tally();

    for (int64_t done = 0; done < count; done += most_points) {
        const int points = (int)yoke_min(most_points, count - done), thread = yoke_thread();
        struct partial point = { 1, 0 };

        for (int first = 0; first < args.dimensions; first += MT_GROUP_DOUBLES) {
            const int width = (int)yoke_min(MT_GROUP_DOUBLES, args.dimensions - first);

            mt_group_next(mt, points * width);
            for (int i = thread; i < points * width; i += INTEGRATE_THREADS)
                factors[PADDED(i)] = factor(args.integrand, mt_group_double(mt, i));
            yoke_barrier();
#pragma unroll 8
            for (int j = 0; j < (thread < points ? width : 0); j++) {
                point.product *= factors[PADDED(thread * width + j)];
                rescale(args.integrand, j, &point, 1);
            }
        }
        if (thread < points)
            count_in(args, &tally, point);
    }
    return tally;
}

YOKE_KERNEL void qmc_mt_integrate(INTEGRATE_PARAMETERS)
{
    YOKE_SHARED uint32_t ring[MT_GROUP_WORDS];
    YOKE_SHARED double factors[PADDED(MT_GROUP_DOUBLES)];
    YOKE_SHARED struct qmc_tally space[INTEGRATE_THREADS];
    const int64_t end = group_begin(args, yoke_group() + 1);

    for (int64_t position = group_begin(args, yoke_group()); position < end;) {
        const struct qmc_stretch head = qmc_stretch_at(args, position, end);
        const int64_t limit = yoke_min(end, (head.replicate + 1) * args.points);
        mt_group mt = mt_group_start(ring, tables->seed, head.replicate, head.index, args.dimensions);

        while (position < limit) {
            const struct qmc_stretch stretch = qmc_stretch_at(args, position, limit);
            write_tally(space, tally_mt(args, &mt, factors, stretch.count), &slots[yoke_group() + stretch.tally]);
            position += stretch.count;
        }
    }
}
