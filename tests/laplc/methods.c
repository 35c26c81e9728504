/* The laplc library against the plain version and exact solutions. Every rank runs every test, and rank 0 has the
 * results. The argument, if any, is the tile setting; see launches.py. */
#include "../fixture.h"
#include "plain.h"

#include <math.h>
#include <string.h>

#define ASSERT_OK(call) assert_string_equal((call) == YOKE_OK ? "" : yoke_error_message(), "")

enum { P, R, C, FIELDS, EXPECTED = FIELDS, ARRAYS };

static yoke_settings settings;
static unsigned short seed[] = { 1, 2, 3 };

struct bench {
    int64_t cells;
    bool is_root;
    double *values[ARRAYS];
    yoke_field *fields[FIELDS];
    yoke_grid *grid;
    yoke_laplc *laplc;
};

/* With random p and c, and their r from the plain version in EXPECTED. */
static struct bench open_bench(yoke_runtime *runtime, struct problem problem)
{
    struct bench bench = { .cells = plain_cells(&problem), .is_root = yoke_rank(runtime) == 0 };
    for (int i = 0; i < ARRAYS; i++)
        bench.values[i] = calloc(bench.cells, sizeof(double));
    for (int64_t i = 0; i < bench.cells; i++) {
        bench.values[P][i] = erand48(seed) - 0.3;
        bench.values[C][i] = problem.has_coefficient ? 0.5 + erand48(seed) : 1;
    }
    if (bench.is_root)
        plain_apply(&problem, bench.values[C], bench.values[P], bench.values[EXPECTED]);
    ASSERT_OK(yoke_grid_create(runtime, problem.dimensions, problem.size, 100, &bench.grid));
    for (int i = 0; i < FIELDS; i++)
        ASSERT_OK(yoke_field_create(bench.grid, YOKE_CELLS, YOKE_WHOLE, bench.values[i], &bench.fields[i]));
    problem.setup.coefficient = problem.has_coefficient ? bench.fields[C] : NULL;
    ASSERT_OK(yoke_laplc_create(bench.grid, &problem.setup, &bench.laplc));
    return bench;
}

static void close_bench(struct bench *bench)
{
    yoke_laplc_free(bench->laplc);
    yoke_grid_free(bench->grid);
    for (int i = 0; i < ARRAYS; i++)
        free(bench->values[i]);
}

static void refresh(struct bench *bench)
{
    for (int i = 0; i < FIELDS; i++)
        ASSERT_OK(yoke_field_refresh(bench->fields[i]));
}

/* The largest difference of a field from EXPECTED on rank 0, and 0 on the others. */
static double error_of(struct bench *bench, int field)
{
    ASSERT_OK(yoke_field_fetch(bench->fields[field]));
    double largest = 0;
    for (int64_t i = 0; bench->is_root && i < bench->cells; i++) {
        const double error = fabs(bench->values[field][i] - bench->values[EXPECTED][i]);
        largest = fmax(largest, isnan(error) ? INFINITY : error);
    }
    return largest;
}

/* Bit a of `form` puts walls on axis a, and bit 3 adds a coefficient. A third size of 0 makes it 2-D. */
static struct problem problem_of(const int64_t size[3], long form)
{
    return (struct problem){ size[2] ? 3 : 2,
                             { size[0], size[1], size[2] ? size[2] : 1 },
                             { { 0.7, 1.1, 0.9 }, { form & 1, form >> 1 & 1, form >> 2 & 1 }, NULL },
                             form >> 3 & 1 };
}

static void assert_applies(yoke_runtime *runtime, const int64_t size[3], long form)
{
    struct bench bench = open_bench(runtime, problem_of(size, form));
    ASSERT_OK(yoke_laplc_apply(bench.laplc, bench.fields[P], bench.fields[R]));
    if (error_of(&bench, R) > 1e-13)
        fail_msg("%d x %d x %d differs in form %ld", (int)size[0], (int)size[1], (int)size[2], form % 16);
    close_bench(&bench);
}

static void apply_matches_the_three_stages(void **state)
{
    const int64_t sizes[][3] = { { 1, 1 },    { 1, 70 },    { 70, 1 },   { 2, 3 },      { 67, 75 },
                                 { 3, 3, 3 }, { 2, 1, 40 }, { 5, 4, 1 }, { 19, 65, 2 }, { 66, 17, 21 } };
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        const long form = nrand48(seed);
        assert_applies(*state, sizes[i], form);
        assert_applies(*state, sizes[i], ~form & 15);
    }
}

/* Rows in several sweeps, and a result that is streamed. */
static void apply_matches_on_large_grids(void **state)
{
    if (settings.tile > 0 && settings.tile < 60)
        return;
    assert_applies(*state, (int64_t[3]){ 3, 9301 }, 10);
    assert_applies(*state, (int64_t[3]){ 9, 29, 8111 }, 12);
}

/* With p = cos x cos y (cos z) and c = 2 + cos x, r = -dimensions p + sin^2 x cos y (cos z) / c. */
static double manufactured_error(yoke_runtime *runtime, int dimensions, bool walls, int64_t steps)
{
    const int64_t side = steps + walls;
    const double spacing = 2 * M_PI / (double)steps;
    struct problem problem = problem_of((int64_t[3]){ side, side, dimensions == 3 ? side : 0 }, walls ? 15 : 8);
    problem.setup.spacing[0] = problem.setup.spacing[1] = problem.setup.spacing[2] = spacing;
    struct bench bench = open_bench(runtime, problem);
    for (int64_t i = 0; i < bench.cells; i++) {
        const double x = spacing * (double)plain_index(&problem, i, 0);
        const double rest =
            cos(spacing * (double)plain_index(&problem, i, 1)) * cos(spacing * (double)plain_index(&problem, i, 2));
        bench.values[P][i] = cos(x) * rest;
        bench.values[C][i] = 2 + cos(x);
        bench.values[EXPECTED][i] = -dimensions * cos(x) * rest + sin(x) * sin(x) * rest / (2 + cos(x));
    }
    refresh(&bench);
    ASSERT_OK(yoke_laplc_apply(bench.laplc, bench.fields[P], bench.fields[R]));
    const double error = error_of(&bench, R);
    close_bench(&bench);
    return error;
}

static void apply_is_of_second_order(void **state)
{
    for (int form = 0; form < 4; form++) {
        const double coarse = manufactured_error(*state, 2 + form / 2, form % 2, 24);
        const double fine = manufactured_error(*state, 2 + form / 2, form % 2, 48);
        if (yoke_rank(*state) == 0)
            assert_true(fabs(log2(coarse / fine) - 2) < 0.06);
    }
}

/* A constant, and a checkerboard along each axis that has one. */
static double null_vector(const struct problem *problem, int64_t cell)
{
    double value = 3;
    for (int axis = 0; axis < problem->dimensions; axis++)
        if (problem->setup.edges[axis] == YOKE_LAPLC_WALL || problem->size[axis] % 2 == 0)
            value *= 1 + (double)(plain_index(problem, cell, axis) % 2) / (axis + 2);
    return value;
}

static void assert_solves(yoke_runtime *runtime, const int64_t size[3], long form, double pollution)
{
    const struct problem problem = problem_of(size, form);
    struct bench bench = open_bench(runtime, problem);
    for (int64_t i = 0; i < bench.cells; i++) {
        bench.values[R][i] = bench.values[EXPECTED][i] + pollution * null_vector(&problem, i);
        bench.values[P][i] = 5 * null_vector(&problem, i);
    }
    refresh(&bench);
    yoke_laplc_outcome outcome;
    const yoke_laplc_stop stop = { .tolerance = 1e-10 };
    ASSERT_OK(yoke_laplc_solve(bench.laplc, bench.fields[R], bench.fields[P], stop, &outcome));
    assert_true(outcome.converged && outcome.residual <= 1e-10 && outcome.iterations < 200);
    assert_true(pollution ? outcome.null_fraction > 0.9 : outcome.null_fraction < 1e-13);

    ASSERT_OK(yoke_laplc_solve(bench.laplc, bench.fields[R], bench.fields[P], stop, &outcome));
    assert_true(outcome.converged && outcome.iterations == 0);
    ASSERT_OK(yoke_field_fetch(bench.fields[P]));
    plain_apply(&problem, bench.values[C], bench.values[P], bench.values[R]);
    double overlap = 0;
    for (int64_t i = 0; bench.is_root && i < bench.cells; i++) {
        assert_true(fabs(bench.values[R][i] - bench.values[EXPECTED][i]) < 1e-8);
        double weight = bench.values[C][i];
        for (int axis = 0; axis < problem.dimensions; axis++)
            if (problem.setup.edges[axis] == YOKE_LAPLC_WALL && plain_index(&problem, i, axis) % (size[axis] - 1) == 0)
                weight /= 2;
        overlap += weight * bench.values[P][i] * null_vector(&problem, i);
    }
    assert_true(fabs(overlap) < 1e-9);
    close_bench(&bench);
}

static void solve_inverts_apart_from_the_null_space(void **state)
{
    assert_solves(*state, (int64_t[3]){ 18, 17 }, 11, 100);
    assert_solves(*state, (int64_t[3]){ 5, 18 }, 0, 0);
    assert_solves(*state, (int64_t[3]){ 17, 4, 11 }, 13, 10);
    assert_solves(*state, (int64_t[3]){ 4, 16, 5 }, 10, 1);
}

static void solve_ends_where_there_is_nothing_to_gain(void **state)
{
    const struct problem problem = problem_of((int64_t[3]){ 6, 7 }, 10);
    struct bench bench = open_bench(*state, problem);
    yoke_laplc_outcome outcome;
    yoke_field *r = bench.fields[R], *p = bench.fields[P];
    for (int scale = 0; scale < 2; scale++) {
        for (int64_t i = 0; i < bench.cells; i++) {
            bench.values[R][i] = scale * null_vector(&problem, i);
            bench.values[P][i] = erand48(seed);
            bench.values[EXPECTED][i] = 0;
        }
        refresh(&bench);
        ASSERT_OK(yoke_laplc_solve(bench.laplc, r, p, (yoke_laplc_stop){ 0 }, &outcome));
        assert_true(outcome.converged && outcome.null_fraction == scale && error_of(&bench, P) == 0);
    }
    bench.values[R][9] += 1;
    refresh(&bench);
    ASSERT_OK(yoke_laplc_solve(bench.laplc, r, p, (yoke_laplc_stop){ .max_iterations = 3 }, &outcome));
    assert_true(!outcome.converged && outcome.iterations == 3 && outcome.residual < 1);
    ASSERT_OK(yoke_laplc_solve(bench.laplc, r, p, (yoke_laplc_stop){ .tolerance = 1e-30 }, &outcome));
    assert_true(outcome.iterations < 200 && outcome.residual < 1e-13);
    close_bench(&bench);
}

static void assert_relaxes(yoke_runtime *runtime, const int64_t size[3], yoke_laplc_stop stop)
{
    const struct problem problem = problem_of(size, 0);
    struct bench bench = open_bench(runtime, problem);
    memcpy(bench.values[EXPECTED], bench.values[P], bench.cells * sizeof(double));
    int64_t steps = 0;
    double change = INFINITY;
    for (; change >= stop.tolerance && steps < stop.max_iterations; steps++)
        change = plain_relax(&problem, bench.values[EXPECTED]);
    yoke_laplc_outcome outcome;
    ASSERT_OK(yoke_laplc_relax(bench.laplc, bench.fields[P], stop, &outcome));
    assert_int_equal(outcome.iterations, steps);
    assert_int_equal(outcome.converged, change < stop.tolerance);
    assert_true(fabs(outcome.residual - change) < 1e-14 && error_of(&bench, P) < 1e-14);
    close_bench(&bench);
}

static void relax_matches_single_steps(void **state)
{
    assert_relaxes(*state, (int64_t[3]){ 2, 20 }, (yoke_laplc_stop){ 1e-3, 9 });
    assert_relaxes(*state, (int64_t[3]){ 9, 7 }, (yoke_laplc_stop){ 1e-6, 999 });
    assert_relaxes(*state, (int64_t[3]){ 101, 67 }, (yoke_laplc_stop){ 0.2, 999 });
    assert_relaxes(*state, (int64_t[3]){ 17, 1013 }, (yoke_laplc_stop){ 1e-9, 19 });
}

static void assert_refused(yoke_status status, const char *cause)
{
    assert_int_equal(status, YOKE_INVALID);
    if (!strstr(yoke_error_message(), cause))
        fail_msg("\"%s\" does not mention \"%s\"", yoke_error_message(), cause);
}

static void bad_input_is_refused_and_does_no_harm(void **state)
{
    struct bench bench = open_bench(*state, problem_of((int64_t[3]){ 20, 19 }, 9));
    yoke_field *p = bench.fields[P], *r = bench.fields[R];
    yoke_laplc_outcome outcome;
    const struct {
        int field;
        double value;
        const char *cause;
    } faults[] = { { C, -1, "negative" }, { C, 0, "is 0" }, { C, NAN, "NaN" }, { P, INFINITY, "infinite" } };
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) {
        double *cell = &bench.values[faults[i].field][370], good = *cell;
        *cell = faults[i].value;
        refresh(&bench);
        assert_refused(yoke_laplc_apply(bench.laplc, p, r), faults[i].cause);
        *cell = good;
    }
    refresh(&bench);
    assert_refused(yoke_laplc_apply(bench.laplc, p, p), "different");
    assert_refused(yoke_laplc_relax(bench.laplc, p, (yoke_laplc_stop){ 0 }, &outcome), "no coefficient");
    assert_refused(yoke_laplc_solve(bench.laplc, r, p, (yoke_laplc_stop){ .tolerance = -1 }, &outcome), "tolerance");
    ASSERT_OK(yoke_laplc_apply(bench.laplc, p, r));
    assert_true(error_of(&bench, R) < 1e-13);
    bench.values[R][3] = NAN;
    refresh(&bench);
    assert_refused(yoke_laplc_solve(bench.laplc, r, p, (yoke_laplc_stop){ 0 }, &outcome), "right-hand side");
    close_bench(&bench);
}

static int open_with_settings(void **state)
{
    return yoke_open(&settings, (yoke_runtime **)state);
}

int main(int argc, char **argv)
{
    settings.tile = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(apply_matches_the_three_stages),
        cmocka_unit_test(apply_matches_on_large_grids),
        cmocka_unit_test(apply_is_of_second_order),
        cmocka_unit_test(solve_inverts_apart_from_the_null_space),
        cmocka_unit_test(solve_ends_where_there_is_nothing_to_gain),
        cmocka_unit_test(relax_matches_single_steps),
        cmocka_unit_test(bad_input_is_refused_and_does_no_harm),
    };
    return cmocka_run_group_tests(tests, open_with_settings, close_runtime);
}
