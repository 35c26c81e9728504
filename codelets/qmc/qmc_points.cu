/* The cuda and opencl variants of yoke_qmc_points(). For Sobol and Halton a thread stays in one dimension, and
 * consecutive threads cover row_step whole points, so that neighbouring threads write neighbouring doubles. */
#include "halton_device.h"
#include "mt_device.h"
#include "points_task.h"

#include <yoke/device.h>

#ifdef __OPENCL_VERSION__
#define bits_of(value) as_ulong(value)
#else
#define bits_of(value) ((uint64_t)__double_as_longlong(value))
#endif

#define POINTS_PARAMETERS                                                                                              \
    struct points_args args, yoke_shapes shapes, YOKE_GLOBAL uint64_t *checksum,                                       \
        YOKE_GLOBAL const struct qmc_tables *tables, YOKE_GLOBAL uint64_t *host_scratch, YOKE_GLOBAL double *out

/* Writes a coordinate, and returns its term of the checksum. */
YOKE_INLINE uint64_t put(struct points_args args, YOKE_GLOBAL double *out, int64_t row, int dimension, double value)
{
    out[(row & args.row_mask) * args.dimensions + dimension] = value;
    return bits_of(value) * points_weight(args.first + row * args.leap, args.dimensions, dimension);
}

YOKE_INLINE void add_to_checksum(YOKE_GLOBAL uint64_t *checksum, YOKE_LOCAL uint64_t *of_group, uint64_t sum)
{
    if (yoke_thread() == 0)
        *of_group = 0;
    yoke_barrier();
    yoke_atomic_add_64_local(of_group, sum);
    yoke_barrier();
    if (yoke_thread() == 0)
        yoke_atomic_add_64(checksum, *of_group);
}

/* ---- Sobol ---- */

enum { BURST = 8 };

/* A thread's points come in bursts whose indices differ in the same three bits. The changes within a burst stay in
 * registers, so that only a new burst reads the tables. The first and last bursts may reach beyond the task. */
YOKE_INLINE uint64_t sobol_bursts(struct points_args args, YOKE_GLOBAL const struct qmc_tables *tables,
                                  YOKE_GLOBAL double *out, int64_t row, int dimension)
{
    const int64_t step = args.row_step;
    const double offset = sobol_offset(tables);
    const uint64_t by_1 = sobol_change(tables, 0, step, dimension), by_2 = sobol_change(tables, 0, 2 * step, dimension),
                   by_4 = sobol_change(tables, 0, 4 * step, dimension);
    const uint64_t weight_step = 2 * step * args.dimensions;
    uint64_t sum = 0;

    row -= (args.first + row) & (BURST - 1) * step;
    uint64_t index = args.first + row, word = sobol_word(tables, 0, index, dimension);
    for (; row < args.count; row += BURST * step, index += BURST * step) {
        const bool whole = row >= 0 && row + (BURST - 1) * step < args.count;
        const uint64_t weight = points_weight(index, args.dimensions, dimension);

        YOKE_UNROLL_FULLY
        for (int i = 0; i < BURST; i++) {
            const double value =
                sobol_value(word ^ (i & 1 ? by_1 : 0) ^ (i & 2 ? by_2 : 0) ^ (i & 4 ? by_4 : 0), offset);
            if (whole || (uint64_t)(row + i * step) < (uint64_t)args.count) {
                out[((row + i * step) & args.row_mask) * args.dimensions + dimension] = value;
                sum += bits_of(value) * (weight + i * weight_step);
            }
        }
        word ^= sobol_change(tables, index, index + BURST * step, dimension);
    }
    return sum;
}

YOKE_INLINE uint64_t sobol_leaps(struct points_args args, YOKE_GLOBAL const struct qmc_tables *tables,
                                 YOKE_GLOBAL double *out, int64_t row, int dimension)
{
    const uint64_t step = args.row_step * args.leap;
    uint64_t index = args.first + row * args.leap, word = sobol_word(tables, 0, index, dimension), sum = 0;

    for (; row < args.count; row += args.row_step, index += step) {
        sum += put(args, out, row, dimension, sobol_value(word, sobol_offset(tables)));
        word ^= sobol_change(tables, index, index + step, dimension);
    }
    return sum;
}

YOKE_KERNEL void YOKE_OCCUPANCY(POINTS_THREADS, 4) qmc_sobol_points(POINTS_PARAMETERS)
{
    YOKE_SHARED uint64_t of_group;
    const int row = (int)yoke_global_thread() / args.dimensions,
              dimension = (int)yoke_global_thread() % args.dimensions;
    uint64_t sum = 0;

    if (row < args.row_step)
        sum = args.leap == 1 ? sobol_bursts(args, tables, out, row, dimension)
                             : sobol_leaps(args, tables, out, row, dimension);
    add_to_checksum(checksum, &of_group, sum);
}

/* ---- Halton ---- */

/* Takes every row_step-th point from `row` up to `end`. */
YOKE_INLINE uint64_t halton_steps(struct points_args args, YOKE_GLOBAL const struct qmc_tables *tables,
                                  YOKE_GLOBAL double *out, int64_t row, int64_t end, int dimension)
{
    YOKE_GLOBAL const struct halton_radix *stored = halton_radix_of(tables, dimension);
    const struct halton_radix radix = *stored;
    struct halton_cursor cursor = halton_start(tables, 0, args.first + row * args.leap, dimension);
    uint64_t upper_step = args.row_step * args.leap, sum = 0;
    const struct halton_digits step = halton_take_digits(stored, &upper_step);
    struct halton_digits digits = halton_take_digits(stored, &cursor.lower);

    for (; row < end; row += args.row_step) {
        sum += put(args, out, row, dimension, halton_finish(tables, radix, digits, cursor.upper_value));
        const bool carry = halton_add(radix, &digits, step);
        if (carry || upper_step) {
            cursor.upper += upper_step + carry;
            cursor.upper_value = halton_inverse(tables, stored, cursor.upper);
        }
    }
    return sum;
}

/* Only short steps keep carries rare, so each set of threads has a stretch of its own. */
YOKE_KERNEL void qmc_halton_points(POINTS_PARAMETERS)
{
    YOKE_SHARED uint64_t of_group;
    const int lane = (int)yoke_global_thread() / args.dimensions,
              dimension = (int)yoke_global_thread() % args.dimensions;
    const int64_t begin = lane / (int)args.row_step * args.stretch_rows;
    const uint64_t sum = halton_steps(args, tables, out, begin + lane % (int)args.row_step,
                                      yoke_min(begin + args.stretch_rows, args.count), dimension);

    add_to_checksum(checksum, &of_group, sum);
}

/* ---- MT19937 ---- */

enum { MT_LONGEST_WALK = 1 << 18 }; /* in doubles: beyond it, a fresh start reaches the next point sooner */

/* A group runs through its stretch of the stream, and keeps the points that the leap meets. */
YOKE_KERNEL void qmc_mt_points(POINTS_PARAMETERS)
{
    YOKE_SHARED uint32_t space[MT_GROUP_WORDS];
    YOKE_SHARED uint64_t of_group;
    const int64_t share = yoke_divide_up(args.count, yoke_group_count());
    const int64_t end = yoke_min(args.count, (yoke_group() + 1) * share);
    const bool walks = args.leap == 1 || args.leap <= MT_LONGEST_WALK / args.dimensions;
    const uint32_t period = walks ? (uint32_t)args.leap * args.dimensions : args.dimensions;
    uint64_t sum = 0;

    for (int64_t begin = yoke_group() * share; begin < end; begin = walks ? end : begin + 1) {
        mt_group mt = mt_group_start(space, tables->seed, 0, args.first + begin * args.leap, args.dimensions);
        int64_t row = begin;
        uint32_t phase = 0;

        for (int64_t left = (walks ? end - 1 - begin : 0) * period + args.dimensions; left > 0;
             left -= MT_GROUP_DOUBLES) {
            const int batch = (int)yoke_min(left, MT_GROUP_DOUBLES);

            mt_group_next(&mt, batch);
            for (int i = yoke_thread(); i < batch; i += POINTS_THREADS) {
                const int dimension = (int)((phase + i) % period);
                if (dimension < args.dimensions)
                    sum += put(args, out, row + (phase + i) / period, dimension, mt_group_double(&mt, i));
            }
            row += (phase + batch) / period;
            phase = (phase + batch) % period;
        }
    }
    add_to_checksum(checksum, &of_group, sum);
}
