/* The Green's functions against the reference tables, a plain sum in long double, and each other. */
#include "../../codelets/green/green.h"
#include "../fixture.h"

#include <complex.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#define PI 3.14159265358979323846264338327950288L

enum { MOST = 6000 };

static yoke_runtime *runtime;
static yoke_green_point sources[MOST], observers[MOST];
static yoke_green_value values[MOST], others[MOST];

static const yoke_green_problem problems[] = {
    { .geometry = YOKE_GREEN_PLATES, .a = 1 },
    { .geometry = YOKE_GREEN_PLATES, .a = 3e-3, .k = 1500 },
    { .geometry = YOKE_GREEN_PLATES, .a = 2, .k = 400 },
    { .geometry = YOKE_GREEN_GUIDE, .a = 1, .b = 1 },
    { .geometry = YOKE_GREEN_GUIDE, .a = 22.86, .b = 10.16, .k = 0.45 },
    { .geometry = YOKE_GREEN_GUIDE, .a = 0.05, .b = 1, .k = 30 },
    { .geometry = YOKE_GREEN_GUIDE, .a = 1, .b = 0.7, .k = 60 },
};
enum { PROBLEMS = sizeof problems / sizeof *problems };

static double height_of(const yoke_green_problem *problem)
{
    return problem->geometry == YOKE_GREEN_PLATES ? problem->a : problem->b;
}

static double uniform(void)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (double)(state >> 11) * 0x1p-53;
}

/* The distances along z run from `nearest` heights to 3, evenly in their logarithm. */
static void draw(const yoke_green_problem *problem, int count, double nearest)
{
    const double height = height_of(problem);
    for (int i = 0; i < count; i++) {
        sources[i] =
            (yoke_green_point){ problem->a * uniform(), height * uniform(), 0.1 * nearest * height * uniform() };
        observers[i] = (yoke_green_point){ problem->a * uniform(), height * uniform(),
                                           (i % 2 ? -3 : 3) * height * pow(nearest / 3, uniform()) };
    }
}

static yoke_green_report evaluate(yoke_green_problem problem, int count, yoke_green_value *results)
{
    yoke_green_report report;
    if (yoke_green_pairs(runtime, &problem, count, sources, observers, results, &report) != YOKE_OK)
        fail_msg("%s", yoke_error_message());
    yoke_broadcast(runtime, results, count * sizeof *results);
    return report;
}

/* The bound that green.h states. */
static double bound(const yoke_green_problem *problem, int pair, yoke_green_value value)
{
    const yoke_green_point from = sources[pair], to = observers[pair];
    const double tolerance = problem->tolerance ? problem->tolerance : YOKE_GREEN_DEFAULT_TOLERANCE;
    const double distance = hypot(hypot(to.x - from.x, to.y - from.y), to.z - from.z);
    const double scale = problem->geometry == YOKE_GREEN_PLATES ? 1 : 1 / fmin(fmin(problem->a, problem->b), distance);
    return (tolerance + 1e-14 * (1 + problem->k * (fabs(to.z - from.z) + fmax(problem->a, problem->b)))) *
           (hypot(value.re, value.im) + scale);
}

static void assert_near(yoke_green_value value, yoke_green_value expected, double allowed)
{
    const double error = hypot(value.re - expected.re, value.im - expected.im);
    if (!(error <= allowed))
        fail_msg("%.17g%+.17gi is off by %g, and only %g is allowed", value.re, value.im, error, allowed);
}

static void assert_agree(const yoke_green_problem *problem, int count)
{
    for (int i = 0; i < count; i++)
        assert_near(values[i], others[i], bound(problem, i, others[i]));
}

static bool read_row(FILE *file, yoke_green_problem *problem, yoke_green_value *expected)
{
    const bool guide = problem->geometry == YOKE_GREEN_GUIDE;
    double *const fields[] = { &problem->a,   guide ? &problem->b : NULL,
                               &problem->k,   guide ? &sources->x : NULL,
                               &sources->y,   guide ? &observers->x : NULL,
                               &observers->y, &observers->z,
                               &expected->re, &expected->im };
    char line[400], *at = line;

    if (!fgets(line, sizeof line, file))
        return false;
    sources->z = 0;
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
        if (fields[i])
            *fields[i] = strtod(at + (i > 0), &at);
    return true;
}

static void check_table(const char *name, yoke_green_geometry geometry, int row_count)
{
    const char *directory = getenv("YOKE_REFERENCE");
    char path[4096];
    snprintf(path, sizeof path, "%s/green/%s", directory ? directory : ".", name);
    FILE *file = fopen(path, "r");
    if (!file) {
        skip();
        return;
    }
    yoke_green_problem problem = { .geometry = geometry };
    yoke_green_value expected;
    int rows = 0;
    for (read_row(file, &problem, &expected); read_row(file, &problem, &expected); rows++)
        for (problem.method = YOKE_GREEN_AUTOMATIC; problem.method <= YOKE_GREEN_MODAL; problem.method++) {
            if ((problem.method == YOKE_GREEN_KUMMER && geometry == YOKE_GREEN_GUIDE) ||
                (problem.method == YOKE_GREEN_MODAL && fabs(observers->z) < 0.005 * problem.a))
                continue;
            evaluate(problem, 1, values);
            assert_near(*values, expected, 1e-11 * hypot(expected.re, expected.im));
        }
    fclose(file);
    assert_int_equal(rows, row_count);
}

static void every_reference_row_is_met_by_every_method(void **state)
{
    (void)state;
    check_table("parallel_plate.csv", YOKE_GREEN_PLATES, 60);
    check_table("rectangular.csv", YOKE_GREEN_GUIDE, 40);
}

static long double complex plain_term(const yoke_green_problem *problem, int pair, int m, int n)
{
    const yoke_green_point from = sources[pair], to = observers[pair];
    const long double across = m * PI / problem->a, up = n * PI / height_of(problem), k = problem->k;
    const long double excess = across * across + up * up - k * k;
    const long double complex g = excess > 0 ? sqrtl(excess) : -I * sqrtl(-excess);
    const long double along_x = m ? 2 / problem->a * sinl(across * from.x) * sinl(across * to.x) : 1;
    return along_x * sinl(up * from.y) * sinl(up * to.y) * cexpl(-g * fabs(to.z - from.z)) / (g * height_of(problem));
}

static yoke_green_value rounded(long double complex sum)
{
    return (yoke_green_value){ (double)creall(sum), (double)cimagl(sum) };
}

static void ewald_equals_a_plain_sum(void **state)
{
    (void)state;
    for (int p = 0; p < PROBLEMS; p++) {
        yoke_green_problem problem = problems[p];
        problem.method = YOKE_GREEN_EWALD;
        draw(&problem, 5, 0.5);
        evaluate(problem, 5, values);
        for (int i = 0; i < 5; i++) {
            const double most = (problem.k + 40 / fabs(observers[i].z - sources[i].z)) / (double)PI + 1;
            const int guide = problem.geometry == YOKE_GREEN_GUIDE;
            long double complex sum = 0;
            for (int m = guide; m <= guide * most * problem.a; m++)
                for (int n = 1; n <= most * height_of(&problem); n++)
                    sum += plain_term(&problem, i, m, n);
            others[i] = rounded(sum);
        }
        assert_agree(&problem, 5);
    }
}

static void methods_splits_and_tolerances_agree(void **state)
{
    (void)state;
    for (int p = 0; p < PROBLEMS; p++) {
        yoke_green_problem problem = problems[p], precise = problems[p];
        const int count = 300;
        draw(&problem, count, 1e-5);
        const yoke_green_report report = evaluate(problem, count, values);
        assert_true(report.ewald_pairs > 0 && report.modal_pairs > 0);
        assert_int_equal(report.ewald_pairs + report.modal_pairs, count);
        precise.split = 1.4 * report.split;
        precise.tolerance = 1e-16;
        evaluate(precise, count, others);
        assert_agree(&problem, count);

        problem.tolerance = 1e-6;
        assert_true(evaluate(problem, count, values).terms < report.terms);
        assert_agree(&problem, count);
        if (problem.geometry == YOKE_GREEN_PLATES) {
            problem.method = YOKE_GREEN_KUMMER;
            assert_true(evaluate(problem, count, values).kummer_pairs > 0);
            assert_agree(&problem, count);
        }
    }
}

static void a_matrix_equals_its_list_and_is_reciprocal(void **state)
{
    (void)state;
    enum { SIDE = 67, COUNT = SIDE * SIDE };
    for (int p = 1; p < PROBLEMS; p += 3) {
        yoke_green_point points[SIDE];
        yoke_green_report report;
        draw(&problems[p], SIDE, 1e-2);
        memcpy(points, observers, sizeof points);
        assert_int_equal(yoke_green_matrix(runtime, &problems[p], SIDE, points, SIDE, points, others, &report),
                         YOKE_OK);
        yoke_broadcast(runtime, others, sizeof others);
        for (int i = 0; i < COUNT; i++) {
            sources[i] = points[i % SIDE];
            observers[i] = points[i / SIDE];
        }
        assert_int_equal(evaluate(problems[p], COUNT, values).terms, report.terms);
        assert_int_equal(report.coincident_pairs, SIDE);
        for (int i = 0; i < COUNT; i += SIDE + 1) {
            assert_true(values[i].re == INFINITY && others[i].re == INFINITY && values[i].im > 0);
            values[i].re = others[i].re = 0;
        }
        assert_agree(&problems[p], COUNT);
    }
}

static void long_series_are_split_by_terms(void **state)
{
    (void)state;
    for (int p = 1; p < PROBLEMS; p += 3) {
        yoke_green_problem problem = problems[p];
        yoke_green_report report;
        draw(&problem, 3, 0.1);
        sources[1] = sources[2] = sources[0];
        observers[1].z = sources->z + (problem.geometry == YOKE_GREEN_PLATES ? 1e-4 * problem.a : 0.03 * problem.b);
        evaluate(problem, 3, others);
        problem.method = YOKE_GREEN_MODAL;
        assert_int_equal(yoke_green_matrix(runtime, &problem, 3, observers, 1, sources, values, &report), YOKE_OK);
        yoke_broadcast(runtime, values, 3 * sizeof *values);
        assert_true(report.by_terms);
        assert_agree(&problem, 3);

        problem.method = YOKE_GREEN_EWALD;
        problem.terms = 20000;
        assert_true(evaluate(problem, 3, values).by_terms);
        assert_agree(&problem, 3);
    }
}

/* So many pairs are checked by the tasks alone. */
static void long_lists_and_thin_matrices_are_counted(void **state)
{
    (void)state;
    enum { LONG = 70001 };
    static yoke_green_point points[LONG];
    static yoke_green_value results[2 * LONG];
    const yoke_green_problem *problem = &problems[0];
    yoke_green_report report;

    for (int i = 0; i < LONG; i++)
        points[i] = (yoke_green_point){ 0, 0.5, 100.0 * i };
    assert_int_equal(yoke_green_matrix(runtime, problem, LONG, points, 2, points, results, &report), YOKE_OK);
    assert_int_equal(report.coincident_pairs, 2);
    assert_int_equal(report.modal_pairs, 2 * LONG - 2);
    assert_int_equal(yoke_green_pairs(runtime, problem, LONG - 1, points, points + 1, results, &report), YOKE_OK);
    assert_int_equal(report.modal_pairs, LONG - 1);

    enum { SHORT = 1000 };
    const yoke_green_point bad[] = {
        { 0, 2, 0 }, { 0, NAN, 0 }, { 0, -1e300, 0 }, { 0, 0.5, INFINITY }, { 0, 0.5, NAN }
    };
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) {
        points[SHORT] = bad[i];
        points[SHORT - 1].z = 0;
        assert_int_equal(yoke_green_pairs(runtime, problem, SHORT, points, points + 1, results, NULL), YOKE_INVALID);
        assert_non_null(strstr(yoke_error_message(), i < 3 ? "observer 1000: y = " : "observer 1000: z = "));
    }
}

static void fixed_terms_are_the_lowest_modes(void **state)
{
    (void)state;
    static const int lowest[][2] = { { 1, 1 }, { 1, 2 }, { 2, 1 }, { 2, 2 }, { 1, 3 }, { 3, 1 } };
    yoke_green_problem problem = { .geometry = YOKE_GREEN_GUIDE, .a = 1, .b = 1, .k = 5, .method = YOKE_GREEN_MODAL };
    long double complex sum = 0;

    draw(&problem, 1, 0.1);
    observers->z = sources->z;
    for (problem.terms = 1; problem.terms <= 6; problem.terms++) {
        sum += plain_term(&problem, 0, lowest[problem.terms - 1][0], lowest[problem.terms - 1][1]);
        assert_int_equal(evaluate(problem, 1, values).terms, problem.terms);
        assert_near(*values, rounded(sum), 1e-14);
    }
}

static void walls_give_zero_and_coincident_points_the_limit(void **state)
{
    (void)state;
    for (int p = 0; p < PROBLEMS; p++) {
        draw(&problems[p], 4, 0.01);
        observers[0] = observers[1] = sources[1] = sources[0];
        observers[1].z += 1e-12 * problems[p].a;
        observers[2].y = height_of(&problems[p]);
        sources[3].y = 0;
        observers[3] = sources[3];
        assert_int_equal(evaluate(problems[p], 4, values).coincident_pairs, 2);
        assert_true(values[0].re == INFINITY && isfinite(values[1].re));
        assert_true(fabs(values[0].im - values[1].im) <= 1e-13 * values[0].im);
        assert_true(values[2].re == 0 && values[2].im == 0 && values[3].re == 0 && values[3].im == 0);
    }
}

static void assert_refused(yoke_green_problem problem, yoke_green_point observer, const char *reason)
{
    const yoke_green_point source = { 0.5, 0.5, 0 };
    assert_int_equal(yoke_green_pairs(runtime, &problem, 1, &source, &observer, values, NULL), YOKE_INVALID);
    assert_non_null(strstr(yoke_error_message(), reason));
}

static void bad_requests_are_refused(void **state)
{
    (void)state;
    const yoke_green_point inside = { 0.3, 0.3, 0 };
    const yoke_green_problem guide = problems[3];

    assert_refused((yoke_green_problem){ .a = 0 }, inside, "side a");
    assert_refused((yoke_green_problem){ .a = 1, .k = NAN }, inside, "wavenumber");
    assert_refused((yoke_green_problem){ .a = 1, .k = 1e300 }, inside, "modes propagate");
    assert_refused((yoke_green_problem){ .a = 1, .k = 2 * (double)PI }, inside, "cut-off of mode (0, 2)");
    assert_refused((yoke_green_problem){ .geometry = YOKE_GREEN_GUIDE, .a = 1, .b = 1, .k = 5 * (double)PI }, inside,
                   "cut-off of mode (3, 4)");
    assert_refused((yoke_green_problem){ .a = 1, .tolerance = 1 }, inside, "tolerance");
    assert_refused((yoke_green_problem){ .a = 1, .terms = -1 }, inside, "terms");
    assert_refused((yoke_green_problem){ .a = 1, .k = 100, .split = 1 }, inside, "split");
    assert_refused((yoke_green_problem){ .a = 1, .method = YOKE_GREEN_MODAL }, inside, "use Ewald's");
    assert_refused(guide, (yoke_green_point){ 1.5, 0.3, 0 }, "observer 1: x = 1.5 is outside");
    assert_refused(guide, (yoke_green_point){ 0.3, NAN, 0 }, "outside");
    assert_refused(guide, (yoke_green_point){ 0.3, 0.3, INFINITY }, "finite");
    assert_int_equal(yoke_green_matrix(runtime, &guide, 0, NULL, 5, NULL, NULL, NULL), YOKE_OK);
}

/* The environment chooses the variant, and an argument the tile size. */
int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_reference_row_is_met_by_every_method),
        cmocka_unit_test(ewald_equals_a_plain_sum),
        cmocka_unit_test(methods_splits_and_tolerances_agree),
        cmocka_unit_test(a_matrix_equals_its_list_and_is_reciprocal),
        cmocka_unit_test(long_series_are_split_by_terms),
        cmocka_unit_test(long_lists_and_thin_matrices_are_counted),
        cmocka_unit_test(fixed_terms_are_the_lowest_modes),
        cmocka_unit_test(walls_give_zero_and_coincident_points_the_limit),
        cmocka_unit_test(bad_requests_are_refused),
    };
    const yoke_settings settings = { .tile = argc > 1 ? strtol(argv[1], NULL, 10) : 0 };
    const int failures = yoke_open(&settings, &runtime) == YOKE_OK ? cmocka_run_group_tests(tests, NULL, NULL) : 1;

    return yoke_close(runtime) != YOKE_OK || failures > 0;
}
