#include "reference.h"
#include "../cli/cli.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* An element of a vector, and the sum of the magnitudes of the terms that made it. */
struct sum {
    long double value, magnitude;
};

static struct sum row_times(const yoke_dense *matrix, int64_t row, const struct sum *vector)
{
    const double *values = matrix->values + row * matrix->columns;
    struct sum sum = { 0 };
    for (int64_t j = 0; j < matrix->columns; j++) {
        sum.value += values[j] * vector[j].value;
        sum.magnitude += fabs(values[j]) * vector[j].magnitude;
    }
    return sum;
}

yoke_status gemm_check(const yoke_dense *a, const yoke_dense *b, const yoke_dense *c, uint64_t seed)
{
    struct sum *x = calloc(b->columns + b->rows, sizeof *x);
    if (!x)
        return YOKE_FAIL(YOKE_FAILED, "not enough memory for --check");
    struct sum *bx = x + b->columns;
    for (int64_t j = 0; j < b->columns; j++)
        x[j].value = x[j].magnitude = 0.5 + yoke_random_unit(~seed, j);
    for (int64_t k = 0; k < b->rows; k++)
        bx[k] = row_times(b, k, x);

    const long double relative = DBL_EPSILON * (long double)(b->rows + 2) + LDBL_EPSILON * (long double)b->columns;
    const long double underflow = DBL_TRUE_MIN * (long double)(b->rows * b->columns);
    yoke_status status = YOKE_OK;
    for (int64_t i = 0; status == YOKE_OK && i < c->rows; i++) {
        const struct sum wanted = row_times(a, i, bx), got = row_times(c, i, x);
        if (!(fabsl(got.value - wanted.value) <= relative * wanted.magnitude + underflow))
            status = YOKE_FAIL(YOKE_FAILED, "check failed: row %" PRId64 " of C x is %.17Lg, not %.17Lg", i + 1,
                               got.value, wanted.value);
    }
    free(x);
    return status;
}
