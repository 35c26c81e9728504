/* Factorisation and substitution against plain Gaussian elimination, on any number of ranks. */
#include "../../codelets/lu/factor.h"
#include "../fixture.h"

#include <float.h>

enum { SOLVES = 6 };

/* The first two leave L as the factorisation does, and the last two come after it has had all swaps. */
static const struct {
    bool transposed;
    lu_orientation orientation;
} solves[SOLVES] = { { false, LU_BY_COLUMNS }, { true, LU_BY_ROWS },     { false, LU_BY_ROWS },
                     { true, LU_BY_COLUMNS },  { false, LU_BY_COLUMNS }, { true, LU_BY_ROWS } };

struct problem {
    int64_t order, block, rows_per_rank, sides, window;
    yoke_precision precision;

    double *a, *b, *lu, *x[SOLVES];
    struct lu_factors factors;
    struct lu_matrix work;
    yoke_array *a_view, *b_view, *lu_view, *x_views[SOLVES];
};

static yoke_status prepare(yoke_runtime *runtime, void *context)
{
    struct problem *p = context;
    const bool holds = yoke_rank(runtime) == 0;
    const struct lu_tiling given = { p->order, p->block, p->rows_per_rank * yoke_rank_grid(runtime, 0).rows };
    const struct lu_tiling tiling = p->block ? given : lu_choose_tiling(runtime, p->order);

    YOKE_TRY(lu_factors_create(runtime, tiling, p->precision, &p->factors));
    if (p->window && yoke_rank_count(runtime) == 1)
        p->factors.window = p->window;
    YOKE_TRY(lu_matrix_create(runtime, tiling, p->sides, p->precision, &p->work));
    for (int s = 0; s < SOLVES; s++)
        YOKE_TRY(lu_view_create(&p->work, holds ? p->x[s] : NULL, p->sides, &p->x_views[s]));
    YOKE_TRY(lu_view_create(&p->work, holds ? p->b : NULL, p->sides, &p->b_view));
    YOKE_TRY(lu_view_create(&p->factors.matrix, holds ? p->a : NULL, p->order, &p->a_view));
    return lu_view_create(&p->factors.matrix, holds ? p->lu : NULL, p->order, &p->lu_view);
}

static yoke_status submit(yoke_runtime *runtime, void *context)
{
    (void)runtime;
    struct problem *p = context;

    yoke_scatter(p->a_view);
    yoke_scatter(p->b_view);
    lu_load(&p->factors.matrix, p->a_view, NULL, NULL);
    lu_factor(&p->factors);
    for (int s = 0; s < SOLVES; s++) {
        lu_load(&p->work, p->b_view, NULL, NULL);
        lu_substitute(&p->factors, &p->work, solves[s].transposed, solves[s].orientation);
        lu_store(&p->work, p->x_views[s], NULL);
        yoke_gather(p->x_views[s]);
    }
    lu_store(&p->factors.matrix, p->lu_view, NULL);
    yoke_gather(p->lu_view);
    return YOKE_OK;
}

static double *random_matrix(int64_t rows, int64_t columns, unsigned short seed)
{
    unsigned short state[3] = { seed, 7, 11 };
    double *a = calloc(rows * columns, sizeof *a);
    assert_non_null(a);
    for (int64_t i = 0; i < rows * columns; i++)
        a[i] = erand48(state) - 0.5;
    return a;
}

static void eliminate_plainly(double *a, int64_t n)
{
    for (int64_t k = 0; k < n; k++) {
        int64_t pivot = k;
        for (int64_t i = k; i < n; i++)
            pivot = fabs(a[i * n + k]) > fabs(a[pivot * n + k]) ? i : pivot;
        for (int64_t j = 0; j < n; j++) {
            const double kept = a[k * n + j];
            a[k * n + j] = a[pivot * n + j];
            a[pivot * n + j] = kept;
        }
        for (int64_t i = k + 1; i < n; i++) {
            a[i * n + k] /= a[k * n + k];
            for (int64_t j = k + 1; j < n; j++)
                a[i * n + j] -= a[i * n + k] * a[k * n + j];
        }
    }
}

/* Each equation holds to a few roundings of its own terms. */
static void check_solution(const struct problem *p, const double *x, bool transposed)
{
    const int64_t n = p->order;
    const double epsilon = p->precision == YOKE_DOUBLE ? DBL_EPSILON : FLT_EPSILON;
    for (int64_t i = 0; i < n * p->sides; i++) {
        const int64_t row = i / p->sides, column = i % p->sides;
        double residual = p->b[i], size = fabs(residual);
        for (int64_t j = 0; j < n; j++) {
            const double term = p->a[transposed ? j * n + row : row * n + j] * x[j * p->sides + column];
            residual -= term;
            size += fabs(term);
        }
        assert_true(fabs(residual) <= 64 * epsilon * size);
    }
}

/* Any other choice of pivots would give other factors. In single precision a near tie may fall the other way. */
static void check_factors(const struct problem *p)
{
    const int64_t n = p->order;
    for (int64_t i = 0; i < n * n; i++)
        assert_true(i % n >= i / n || fabs(p->lu[i]) <= 1 + FLT_EPSILON);
    eliminate_plainly(p->a, n);
    for (int64_t i = 0; p->precision == YOKE_DOUBLE && i < n * n; i++)
        assert_true(fabs(p->lu[i] - p->a[i]) <= 1e-10);
}

static void check(yoke_runtime *runtime, struct problem p)
{
    p.a = random_matrix(p.order, p.order, 1);
    p.b = random_matrix(p.order, p.sides, 2);
    p.lu = random_matrix(p.order, p.order, 3);
    for (int s = 0; s < SOLVES; s++)
        p.x[s] = random_matrix(p.order, p.sides, 4);
    for (int64_t i = 0; p.order > 1 && i < p.order; i++)
        p.a[i * p.order + i] = 0; /* so that it takes pivoting */

    const yoke_job job = { .work = pow((double)p.order, 3), .prepare = prepare, .submit = submit, .context = &p };
    if (yoke_run(runtime, &job) != YOKE_OK)
        fail_msg("%s", yoke_error_message());
    for (int s = 0; s < SOLVES; s++) {
        if (yoke_rank(runtime) == 0)
            check_solution(&p, p.x[s], solves[s].transposed);
        free(p.x[s]);
    }
    if (yoke_rank(runtime) == 0)
        check_factors(&p);
    free(p.a);
    free(p.b);
    free(p.lu);
}

static void test_chosen_tilings(void **state)
{
    const int64_t orders[] = { 1, 2, 65, 203 };
    for (size_t i = 0; i < sizeof orders / sizeof *orders; i++)
        check(*state, (struct problem){ .order = orders[i], .sides = 3, .precision = YOKE_DOUBLE });
}

static void test_uneven_blocks(void **state)
{
    check(*state, (struct problem){ .order = 83, .block = 17, .rows_per_rank = 1, .sides = 37 });
    check(*state, (struct problem){ .order = 5, .block = 1, .rows_per_rank = 1, .sides = 1 });
}

static void test_more_process_rows_than_ranks(void **state)
{
    check(*state, (struct problem){ .order = 73, .block = 12, .rows_per_rank = 3, .sides = 13 });
}

static void test_windows(void **state)
{
    check(*state, (struct problem){ .order = 59, .block = 8, .rows_per_rank = 1, .sides = 8, .window = 1 });
    check(*state, (struct problem){ .order = 59, .block = 8, .rows_per_rank = 2, .sides = 1, .window = 3 });
}

static void test_single_precision(void **state)
{
    for (int64_t rows = 1; rows <= 2; rows++)
        check(*state, (struct problem){
                          .order = 75, .block = 16, .rows_per_rank = rows, .sides = 2, .precision = YOKE_SINGLE });
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_chosen_tilings),
        cmocka_unit_test(test_uneven_blocks),
        cmocka_unit_test(test_more_process_rows_than_ranks),
        cmocka_unit_test(test_windows),
        cmocka_unit_test(test_single_precision),
    };
    return cmocka_run_group_tests(tests, open_runtime, close_runtime);
}
