/* A sequence's tables, and single coordinates of Sobol and Halton points, for hosts and devices alike. The results
 * equal those of generator.h's fills bit for bit.
 *
 * Scrambling has two parts. One is drawn once and lies in the tables: it breaks the correlations between dimensions.
 * The other is a shift, hashed from the replicate's number, which alone makes each point uniform over the cube. So the
 * replicates of one seed are independent and unbiased, and any number of them share the tables.
 */
#ifndef QMC_COORDINATES_H
#define QMC_COORDINATES_H

#include <yoke/random.h>

/* The values of yoke_sequence_kind, which devices do not see. */
enum { QMC_SOBOL, QMC_HALTON, QMC_MT19937 };

/* The head of one block without pointers. The kind's own tables follow it. */
struct qmc_tables {
    int64_t bytes; /* of the whole block; a multiple of 8 */
    int32_t kind, dimensions;
    int64_t stride; /* the dimensions, rounded up to a multiple of QMC_MAX_LANES */
    int64_t scrambled;
    uint64_t seed;
    uint64_t padding[3]; /* to a cache line */
};

enum { QMC_MAX_LANES = 8, SOBOL_INDEX_BITS = 64, SOBOL_FRACTION_BITS = 52 };

/* ---- Arithmetic that each compiler spells in its own way ---- */

#if defined(__OPENCL_VERSION__)
#define qmc_high_product(a, b) mul_hi(a, b)
#define qmc_lowest_bit(word) (63 - (int)clz((word) & -(word)))
#define qmc_bits_as_double(word) as_double(word)
#elif defined(__CUDACC__)
#define qmc_high_product(a, b) __umul64hi(a, b)
#define qmc_lowest_bit(word) (__ffsll((long long)(word)) - 1)
#define qmc_bits_as_double(word) __longlong_as_double((long long)(word))
#else
#define qmc_high_product(a, b) ((uint64_t)(__extension__((unsigned __int128)(a) * (b)) >> 64))
#define qmc_lowest_bit(word) __builtin_ctzll(word)
static inline double qmc_bits_as_double(uint64_t word)
{
    const union {
        uint64_t word;
        double value;
    } both = { word };
    return both.value;
}
#endif

/* ---- Keyed random bits ---- */

YOKE_INLINE uint64_t qmc_shift(YOKE_GLOBAL const struct qmc_tables *tables, uint64_t replicate, int dimension)
{
    return tables->scrambled
               ? yoke_random_bits(yoke_random_bits(yoke_random_bits(tables->seed, 0), replicate), (uint64_t)dimension)
               : 0;
}

/* ---- Sobol ---- */

/* A coordinate is kept as a word: the bits of a double in [1, 2). A step is then an exclusive or of its fraction with
 * direction numbers, and the conversion is one subtraction. */

/* The direction numbers of all dimensions for one bit of the index's Gray code. */
YOKE_INLINE YOKE_GLOBAL const uint64_t *sobol_directions(YOKE_GLOBAL const struct qmc_tables *tables, int bit)
{
    return (YOKE_GLOBAL const uint64_t *)(tables + 1) + bit * tables->stride;
}

/* What turns the word of point `from` into that of point `to`. It depends only on from ^ to, not on the replicate. */
YOKE_INLINE uint64_t sobol_change(YOKE_GLOBAL const struct qmc_tables *tables, uint64_t from, uint64_t to,
                                  int dimension)
{
    uint64_t change = 0;

    for (uint64_t bits = (from ^ to) ^ (from ^ to) >> 1; bits; bits &= bits - 1)
        change ^= sobol_directions(tables, qmc_lowest_bit(bits))[dimension];
    return change;
}

YOKE_INLINE uint64_t sobol_word(YOKE_GLOBAL const struct qmc_tables *tables, uint64_t replicate, uint64_t index,
                                int dimension)
{
    const uint64_t one = 0x3ff0000000000000;

    return (one | qmc_shift(tables, replicate, dimension) >> (64 - SOBOL_FRACTION_BITS)) ^
           sobol_change(tables, 0, index, dimension);
}

/* Scrambled points lie at the centres of their cells of 2^-52, so they are never 0 and their mean is exactly 1/2. */
YOKE_INLINE double sobol_offset(YOKE_GLOBAL const struct qmc_tables *tables)
{
    return tables->scrambled ? 1 - 0x1p-53 : 1;
}

YOKE_INLINE double sobol_value(uint64_t word, double offset)
{
    return qmc_bits_as_double(word) - offset;
}

/* ---- Halton ---- */

/* A dimension counts in a radix that is its prime, or a power of it if the prime is small. A digit's image is what it
 * becomes behind the point: a power's digit is looked up, reversed and permuted, and a prime's is multiplied modulo the
 * prime. The replicate's shift is added to the index, which makes a random start. */
struct halton_radix {
    uint64_t radix, reciprocal; /* (2^64 - 1) / radix */
    double inverse;             /* 1 / radix */
    uint32_t multiplier;
    uint32_t images_at; /* in doubles from the head of the tables, or 0 for a prime */
};

/* An index, split so that most steps change only its last two digits. */
struct halton_cursor {
    uint64_t lower, upper; /* the remainder and quotient by the radix squared */
    double upper_value;    /* the radical inverse of `upper` */
};

#define HALTON_LARGEST (1 - 0x1p-53)

YOKE_INLINE YOKE_GLOBAL const struct halton_radix *halton_radix_of(YOKE_GLOBAL const struct qmc_tables *tables,
                                                                   int dimension)
{
    return (YOKE_GLOBAL const struct halton_radix *)(tables + 1) + dimension;
}

/* Removes and returns the last digit. The quotient from the reciprocal is at most 1 too small. */
YOKE_INLINE uint64_t halton_take_digit(YOKE_GLOBAL const struct halton_radix *radix, uint64_t *number)
{
    const uint64_t quotient = qmc_high_product(*number, radix->reciprocal), rest = *number - quotient * radix->radix;
    const bool short_by_one = rest >= radix->radix;

    *number = quotient + short_by_one;
    return short_by_one ? rest - radix->radix : rest;
}

YOKE_INLINE double halton_image(YOKE_GLOBAL const struct qmc_tables *tables,
                                YOKE_GLOBAL const struct halton_radix *radix, uint64_t digit)
{
    if (radix->images_at)
        return ((YOKE_GLOBAL const double *)tables)[radix->images_at + digit];
    uint64_t product = digit * radix->multiplier;
    return (double)(int32_t)halton_take_digit(radix, &product);
}

YOKE_INLINE double halton_inverse(YOKE_GLOBAL const struct qmc_tables *tables,
                                  YOKE_GLOBAL const struct halton_radix *radix, uint64_t number)
{
    double value = 0;

    for (double weight = radix->inverse; number; weight *= radix->inverse)
        value += yoke_product(halton_image(tables, radix, halton_take_digit(radix, &number)), weight);
    return value;
}

/* Moves the cursor on by `steps`. */
YOKE_INLINE void halton_advance(YOKE_GLOBAL const struct qmc_tables *tables, int dimension,
                                struct halton_cursor *cursor, uint64_t steps)
{
    YOKE_GLOBAL const struct halton_radix *radix = halton_radix_of(tables, dimension);
    const uint64_t square = radix->radix * radix->radix;

    if (steps < square - cursor->lower) {
        cursor->lower += steps;
        return;
    }
    cursor->lower += halton_take_digit(radix, &steps);
    cursor->lower += halton_take_digit(radix, &steps) * radix->radix;
    cursor->upper += steps;
    if (cursor->lower >= square) {
        cursor->lower -= square;
        cursor->upper++;
    }
    cursor->upper_value = halton_inverse(tables, radix, cursor->upper);
}

/* A scrambled start is at least 1, and the sum with the index does not wrap, so some digit is not 0. */
YOKE_INLINE struct halton_cursor halton_start(YOKE_GLOBAL const struct qmc_tables *tables, uint64_t replicate,
                                              uint64_t index, int dimension)
{
    struct halton_cursor cursor = { (uint64_t)tables->scrambled, 0, 0 };

    halton_advance(tables, dimension, &cursor, qmc_shift(tables, replicate, dimension));
    halton_advance(tables, dimension, &cursor, index);
    return cursor;
}

/* The radical inverse of a number whose last digit is `digit`, from that of the digits before. */
YOKE_INLINE double halton_prepend(YOKE_GLOBAL const struct qmc_tables *tables,
                                  YOKE_GLOBAL const struct halton_radix *radix, uint64_t digit, double others)
{
    return yoke_product(halton_image(tables, radix, digit) + others, radix->inverse);
}

YOKE_INLINE double halton_value(YOKE_GLOBAL const struct qmc_tables *tables, int dimension, struct halton_cursor cursor)
{
    YOKE_GLOBAL const struct halton_radix *radix = halton_radix_of(tables, dimension);
    uint64_t middle = cursor.lower;
    const uint64_t last = halton_take_digit(radix, &middle);
    const double value = halton_prepend(tables, radix, last, halton_prepend(tables, radix, middle, cursor.upper_value));

    return value < HALTON_LARGEST ? value : HALTON_LARGEST;
}

#endif
