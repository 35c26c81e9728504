/* yoke_qmc_points() and yoke_qmc_integrate() against a stream and plain loops, published integrals and statistics.
 * With a tile size as its argument, it runs only the tests that depend on the variant and the split. */
#include "../../codelets/qmc/qmc.h"
#include "../fixture.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static const double PI = 3.14159265358979323846;
static yoke_settings settings;

static yoke_sequence *sequence_of(yoke_sequence_kind kind, int dimensions, bool scrambled, uint64_t seed)
{
    const yoke_sequence_spec spec = {
        .kind = kind, .dimensions = dimensions, .scrambled = scrambled && kind != YOKE_MT19937, .seed = seed
    };
    yoke_sequence *sequence;

    assert_int_equal(yoke_sequence_create(&spec, &sequence), YOKE_OK);
    return sequence;
}

static double *stream_points(const yoke_sequence *sequence, int dimensions, yoke_qmc_range range)
{
    double *points = malloc(range.count * dimensions * sizeof *points);
    yoke_stream *stream;

    assert_int_equal(yoke_stream_create(sequence, range.first, range.leap, &stream), YOKE_OK);
    yoke_stream_fill(stream, range.count, points);
    yoke_stream_free(stream);
    return points;
}

/* Frees the sequence. */
static yoke_qmc_integral integrate(yoke_runtime *runtime, yoke_sequence *sequence, yoke_qmc_problem problem)
{
    yoke_qmc_integral integral;

    if (yoke_qmc_integrate(runtime, sequence, &problem, &integral) != YOKE_OK)
        fail_msg("%s", yoke_error_message());
    yoke_sequence_free(sequence);
    return integral;
}

static void assert_near(double actual, double expected, double tolerance)
{
    if (!(fabs(actual - expected) <= tolerance * fabs(expected) + 1e-290))
        fail_msg("%.17g is not %.17g", actual, expected);
}

/* The built-in integrand that `context` names, by its definition. */
static void plain_integrand(int64_t count, int dimensions, const double *points, double *values, void *context)
{
    const yoke_qmc_integrand integrand = *(const yoke_qmc_integrand *)context;

    for (int64_t i = 0; i < count; i++) {
        values[i] = 1;
        for (int j = 0; j < dimensions; j++) {
            const double x = points[i * dimensions + j];
            values[i] *= integrand == YOKE_QMC_F1   ? x * x * x + 0.75
                         : integrand == YOKE_QMC_F2 ? fabs(4 * x - 2)
                         : integrand == YOKE_QMC_F3 ? PI / 2 * sin(PI * fmin(x, 1 - x))
                                                    : (1 + 1. / dimensions) * pow(x, 1. / dimensions);
        }
    }
}

/* ---- On every variant and split ---- */

static void check_points(yoke_runtime *runtime, const yoke_sequence *sequence, int dimensions, yoke_qmc_range range)
{
    const int64_t doubles = range.count * dimensions;
    double *expected = stream_points(sequence, dimensions, range), *points = calloc(doubles, sizeof *points);
    uint64_t sum = 0, stored, dropped;

    for (int64_t i = 0; i < doubles; i++) {
        uint64_t bits;
        memcpy(&bits, &expected[i], sizeof bits);
        sum += bits * (2 * ((range.first + i / dimensions * range.leap) * dimensions + i % dimensions) + 1);
    }
    assert_int_equal(yoke_qmc_points(runtime, sequence, range, yoke_rank(runtime) ? NULL : points, &stored), YOKE_OK);
    assert_int_equal(yoke_qmc_points(runtime, sequence, range, NULL, &dropped), YOKE_OK);
    if (yoke_rank(runtime) == 0)
        assert_int_equal(memcmp(points, expected, doubles * sizeof *points), 0);
    assert_int_equal(stored, sum);
    assert_int_equal(dropped, sum);
    free(points);
    free(expected);
}

static void points_equal_those_of_a_stream(void **state)
{
    static const struct {
        int dimensions;
        yoke_qmc_range range;
    } cases[] = { { 5, { 0, 1, 30001 } },
                  { 1, { 77, 1, 1 } },
                  { 3, { 5, 7, 9000 } },
                  { 2, { 3, 1000003, 2 } },
                  { 301, { UINT64_MAX - 299, 1, 300 } },
                  { 14, { 1000, 1, 7000 } } };

    for (int kind = YOKE_SOBOL; kind <= YOKE_MT19937; kind++)
        for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
            yoke_sequence *sequence = sequence_of(kind, cases[i].dimensions, i % 2 == 0, 11);
            check_points(*state, sequence, cases[i].dimensions, cases[i].range);
            yoke_sequence_free(sequence);
        }
}

static void check_stages(yoke_runtime *runtime, yoke_sequence *sequence, int dimensions, yoke_qmc_problem problem)
{
    double *points = stream_points(sequence, dimensions, (yoke_qmc_range){ problem.first, 1, problem.points });
    const yoke_qmc_integral integral = integrate(runtime, sequence, problem);
    long double sum = 0;
    int stage = 0;

    for (int64_t count = 1; count <= problem.points; count++) {
        double value;
        plain_integrand(1, dimensions, points + (count - 1) * dimensions, &value, &problem.integrand);
        sum += value;
        if ((count & (count - 1)) == 0 || count == problem.points) {
            assert_int_equal(integral.stages[stage].points, count);
            assert_near(integral.stages[stage++].estimate, (double)(sum / count), 1e-12);
        }
    }
    assert_int_equal(integral.stage_count, stage);
    assert_int_equal(integral.verdict, YOKE_QMC_NO_ERROR_BAR);
    assert_true(isnan(integral.standard_error));
    free(points);
}

static void every_stage_equals_a_plain_loop(void **state)
{
    static const struct {
        int dimensions;
        uint64_t first;
        int64_t points;
    } cases[] = { { 1, 0, 1 }, { 3, 0, 9001 }, { 70, 4000, 128 }, { 1100, 0, 5 }, { 14, 3000, 6000 } };

    for (int kind = YOKE_SOBOL; kind <= YOKE_MT19937; kind++)
        for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
            for (int f = YOKE_QMC_F1; f <= YOKE_QMC_F4; f++) {
                const yoke_qmc_problem problem = {
                    .integrand = f, .first = cases[i].first, .points = cases[i].points, .replicates = 1
                };
                const bool scrambled = i % 2 == 0 || (i == 3 && f != YOKE_QMC_F4);
                check_stages(*state, sequence_of(kind, cases[i].dimensions, scrambled, 5), cases[i].dimensions,
                             problem);
            }
}

static void a_callback_equals_the_built_in_integrand(void **state)
{
    for (int kind = YOKE_SOBOL; kind <= YOKE_MT19937; kind++) {
        yoke_qmc_integrand integrand = YOKE_QMC_F1;
        yoke_qmc_problem problem = { integrand, plain_integrand, &integrand, .points = 17000, .replicates = 3 };
        const yoke_qmc_integral built_in = integrate(*state, sequence_of(kind, 4, true, 9), problem);
        problem.integrand = YOKE_QMC_CALLBACK;
        const yoke_qmc_integral own = integrate(*state, sequence_of(kind, 4, true, 9), problem);

        for (int stage = 0; stage < own.stage_count; stage++) {
            assert_near(built_in.stages[stage].estimate, own.stages[stage].estimate, 1e-13);
            assert_near(built_in.stages[stage].standard_error, own.stages[stage].standard_error, 1e-8);
        }
        assert_near(built_in.largest_share, own.largest_share, 1e-9);
        assert_near(own.high - own.estimate, 4.302652729749 * own.standard_error, 1e-8);
    }
}

/* Large values that cancel exactly over a power of two of Sobol points, and small ones that a plain sum loses. */
static void cancelling(int64_t count, int dimensions, const double *points, double *values, void *context)
{
    (void)context;
    for (int64_t i = 0; i < count; i++)
        values[i] = (points[i * dimensions] < 0.5 ? -1e15 : 1e15) + (points[i * dimensions] < 0.25 ? 0.125 : 0);
}

static void the_sum_does_not_depend_on_the_split(void **state)
{
    const yoke_qmc_problem problem = { .function = cancelling, .points = 1 << 15 };
    assert_true(integrate(*state, sequence_of(YOKE_SOBOL, 1, false, 0), problem).estimate == 0.125 / 4);
}

/* x to the power that `context` holds. */
static void power(int64_t count, int dimensions, const double *points, double *values, void *context)
{
    for (int64_t i = 0; i < count; i++)
        values[i] = pow(points[i * dimensions], *(const double *)context);
}

static void bad_input_is_refused(void **state)
{
    double exponent = -0.5;
    const struct {
        yoke_qmc_problem problem;
        const char *words;
    } cases[] = { { { .points = 8 }, "no function" },
                  { { .integrand = YOKE_QMC_F1 }, "0 points" },
                  { { .integrand = YOKE_QMC_F1, .points = 8, .replicates = 2 }, "scramble" },
                  { { .integrand = YOKE_QMC_F1, .points = 8, .confidence = 95 }, "confidence" },
                  { { .integrand = YOKE_QMC_F1, .points = 8, .first = UINT64_MAX - 6 }, "last index" },
                  { { .function = power, .context = &exponent, .points = 30000 }, "infinite at point 0" } };
    yoke_sequence *sequence = sequence_of(YOKE_SOBOL, 2, false, 0);
    yoke_qmc_integral integral;

    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_int_equal(yoke_qmc_integrate(*state, sequence, &cases[i].problem, &integral), YOKE_INVALID);
        assert_non_null(strstr(yoke_error_message(), cases[i].words));
    }
    assert_int_equal(yoke_qmc_points(*state, sequence, (yoke_qmc_range){ 1, UINT64_MAX, 2 }, NULL, NULL), YOKE_INVALID);
    yoke_sequence_free(sequence);
}

/* ---- Once ---- */

static void integrals_match_the_reference(void **state)
{
    const char *directory = getenv("YOKE_REFERENCE");
    char path[4096], line[512];
    int rows = 0;

    snprintf(path, sizeof path, "%s/qmc/integrals.tsv", directory ? directory : "");
    FILE *file = fopen(path, "r");
    if (!file) {
        skip();
        return;
    }
    for (; fgets(line, sizeof line, file); rows++) {
        char *cell = strchr(line, '\t');
        const int dimensions = (int)strtol(cell, &cell, 10);
        yoke_qmc_problem problem = { .first = strtoull(cell, &cell, 10) };

        problem.points = strtoll(cell, &cell, 10);
        for (problem.integrand = YOKE_QMC_F1; rows > 0 && problem.integrand <= YOKE_QMC_F4; problem.integrand++) {
            yoke_sequence *sequence = sequence_of(line[0] == 's' ? YOKE_SOBOL : YOKE_HALTON, dimensions, false, 0);
            assert_near(integrate(*state, sequence, problem).estimate, strtod(cell, &cell), 1e-12);
        }
    }
    fclose(file);
    assert_true(rows > 1);
}

/* The bounds on the coverage lie 3.3 standard deviations from 95%. False alarms must be rare. */
static void intervals_cover_at_their_nominal_rate(void **state)
{
    enum { SEEDS = 600 };

    for (int kind = YOKE_SOBOL; kind <= YOKE_MT19937; kind++) {
        int covered = 0, trusted = 0;
        for (int seed = 0; seed < SEEDS; seed++) {
            const yoke_qmc_problem problem = { .integrand = YOKE_QMC_F1 + seed % 4, .points = 512 };
            const yoke_qmc_integral integral = integrate(*state, sequence_of(kind, 3, true, seed), problem);
            covered += integral.low <= 1 && 1 <= integral.high;
            trusted += integral.verdict == YOKE_QMC_TRUSTED;
        }
        assert_in_range(covered, 552, 588);
        assert_in_range(trusted, SEEDS * 95 / 100, SEEDS);
    }
}

static void heavy_tails_and_constants_are_named(void **state)
{
    double exponent = -0.9;
    const yoke_qmc_problem singular = { .function = power, .context = &exponent, .points = 1024 };
    const yoke_qmc_problem peaked = { .integrand = YOKE_QMC_F2, .points = 1024 };

    for (int seed = 0; seed < 30; seed++) {
        assert_int_equal(integrate(*state, sequence_of(seed % 3, 1, true, seed), singular).verdict,
                         YOKE_QMC_HEAVY_TAILS);
        assert_int_equal(integrate(*state, sequence_of(seed % 3, 64, true, seed), peaked).verdict,
                         YOKE_QMC_HEAVY_TAILS);
    }
    exponent = -0.1; /* a mild singularity, whose intervals cover only 88% of the time with Sobol points */
    for (int seed = 0; seed < 30; seed++)
        assert_int_equal(integrate(*state, sequence_of(YOKE_SOBOL, 1, true, seed), singular).verdict,
                         YOKE_QMC_HEAVY_TAILS);
    exponent = 0;
    assert_int_equal(integrate(*state, sequence_of(YOKE_SOBOL, 1, true, 0), singular).verdict, YOKE_QMC_NO_VARIATION);
}

static int open_with_settings(void **state)
{
    return yoke_open(&settings, (yoke_runtime **)state);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(points_equal_those_of_a_stream),
        cmocka_unit_test(every_stage_equals_a_plain_loop),
        cmocka_unit_test(a_callback_equals_the_built_in_integrand),
        cmocka_unit_test(the_sum_does_not_depend_on_the_split),
        cmocka_unit_test(bad_input_is_refused),
    };
    const struct CMUnitTest long_tests[] = {
        cmocka_unit_test(integrals_match_the_reference),
        cmocka_unit_test(intervals_cover_at_their_nominal_rate),
        cmocka_unit_test(heavy_tails_and_constants_are_named),
    };

    if (argc == 1)
        return cmocka_run_group_tests(long_tests, open_runtime, close_runtime);
    settings.tile = strtol(argv[1], NULL, 10);
    return cmocka_run_group_tests(tests, open_with_settings, close_runtime);
}
