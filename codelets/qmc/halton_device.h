/* Halton's coordinates for a device thread that keeps to one dimension and one step. Its last two digits and their
 * images then move by 32-bit sums, with no division and no branch. The results equal halton_value()'s. */
#ifndef QMC_HALTON_DEVICE_H
#define QMC_HALTON_DEVICE_H

#include "coordinates.h"

/* The last digit and the one before it. The images are those of a prime; a power looks its own up. */
struct halton_digits {
    uint32_t of[2], image[2];
};

/* Removes them from the number. */
YOKE_INLINE struct halton_digits halton_take_digits(YOKE_GLOBAL const struct halton_radix *radix, uint64_t *number)
{
    struct halton_digits digits;

    YOKE_UNROLL_FULLY
    for (int k = 0; k < 2; k++) {
        digits.of[k] = (uint32_t)halton_take_digit(radix, number);
        uint64_t product = (uint64_t)digits.of[k] * radix->multiplier;
        digits.image[k] = (uint32_t)halton_take_digit(radix, &product);
    }
    return digits;
}

/* For a number below twice the modulus. */
YOKE_INLINE uint32_t halton_wrap(uint32_t number, uint32_t modulus)
{
    return min(number, number - modulus);
}

/* Returns the carry. */
YOKE_INLINE bool halton_add(struct halton_radix radix, struct halton_digits *digits, struct halton_digits step)
{
    const uint32_t modulus = (uint32_t)radix.radix;
    bool carry = false;

    YOKE_UNROLL_FULLY
    for (int k = 0; k < 2; k++) {
        const uint32_t sum = digits->of[k] + step.of[k] + carry;
        const uint32_t change = carry ? halton_wrap(step.image[k] + radix.multiplier, modulus) : step.image[k];

        digits->of[k] = halton_wrap(sum, modulus);
        digits->image[k] = halton_wrap(digits->image[k] + change, modulus);
        carry = sum >= modulus;
    }
    return carry;
}

/* The coordinate, from the radical inverse of the digits before these. */
YOKE_INLINE double halton_finish(YOKE_GLOBAL const struct qmc_tables *tables, struct halton_radix radix,
                                 struct halton_digits digits, double value)
{
    YOKE_GLOBAL const double *images = (YOKE_GLOBAL const double *)tables + radix.images_at;

    YOKE_UNROLL_FULLY
    for (int k = 1; k >= 0; k--)
        value = yoke_product((radix.images_at ? images[digits.of[k]] : digits.image[k]) + value, radix.inverse);
    return value < HALTON_LARGEST ? value : HALTON_LARGEST;
}

#endif
