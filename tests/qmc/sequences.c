/* Sobol and Halton against reference points and plain formulas, with each instruction set and however they are split.
 */
#include "../../codelets/qmc/generator.h"
#include "../fixture.h"

#include <stdio.h>
#include <string.h>

/* One coordinate of Sobol or Halton, from the formulas that devices use. */
static double coordinate_of(const struct qmc_tables *tables, uint64_t replicate, uint64_t index, int dimension)
{
    if (tables->kind == QMC_SOBOL)
        return sobol_value(sobol_word(tables, replicate, index, dimension), sobol_offset(tables));
    return halton_value(tables, dimension, halton_start(tables, replicate, index, dimension));
}

enum { JOE_KUO_ROWS = 21200, MOST_VALUES = 1 << 17 };

static const uint64_t STARTS[] = { 0, 1, 1021, 1048500, 4294967290, 1000000000000, 1ull << 63, UINT64_MAX - 100 };
enum { START_COUNT = sizeof STARTS / sizeof *STARTS };

static double expected[MOST_VALUES], actual[MOST_VALUES];
static unsigned short random_state[3] = { 1, 2, 3 };

static int below(int limit)
{
    return (int)(nrand48(random_state) % limit);
}

static yoke_sequence *create(yoke_sequence_spec spec)
{
    yoke_sequence *sequence;

    assert_int_equal(yoke_sequence_create(&spec, &sequence), YOKE_OK);
    return sequence;
}

static yoke_sequence *create_either(int kind, int dimensions, bool scrambled, uint64_t seed)
{
    return create((yoke_sequence_spec){ .kind = kind, .dimensions = dimensions, .scrambled = scrambled, .seed = seed });
}

static void fill(const yoke_sequence *sequence, uint64_t first, uint64_t leap, int64_t count, double *points)
{
    yoke_stream *stream;

    assert_int_equal(yoke_stream_create(sequence, first, leap, &stream), YOKE_OK);
    yoke_stream_fill(stream, count, points);
    yoke_stream_free(stream);
}

/* ---- Reference points ---- */

/* Returns the file without its header line, or skips the test. */
static FILE *open_reference(const char *name)
{
    char path[4096];
    const char *directory = getenv("YOKE_REFERENCE");

    snprintf(path, sizeof path, "%s/qmc/%s", directory ? directory : ".", name);
    FILE *file = fopen(path, "r");
    if (!file)
        skip();
    assert_int_equal(fscanf(file, "%*[^\n]"), 0);
    return file;
}

/* Returns false at the end of the file. */
static bool read_number(FILE *file, double *number)
{
    char text[64];

    if (fscanf(file, "%*[, \t\r\n]%63[^, \t\r\n]", text) != 1)
        return false;
    *number = strtod(text, NULL);
    return true;
}

static void compare_with_file(const char *name, yoke_sequence_spec spec, double tolerance)
{
    FILE *file = open_reference(name);
    yoke_sequence *sequence = create(spec);
    const int64_t d = spec.dimensions;
    int64_t count = 0;
    double index = 0;

    for (; read_number(file, &index); count++)
        for (int64_t j = 0; j < d; j++)
            assert_true(read_number(file, &expected[count * d + j]));
    fclose(file);
    assert_true(count > 0);
    for (int64_t streams = 1; streams <= 3; streams++)
        for (int64_t stream = 0; stream < streams; stream++) {
            const int64_t own = (count - stream + streams - 1) / streams;

            fill(sequence, (uint64_t)index + 1 - count + stream, streams, own, actual);
            for (int64_t i = 0; i < own * d; i++)
                assert_true(fabs(actual[i] - expected[(stream + i / d * streams) * d + i % d]) <= tolerance);
        }
    yoke_sequence_free(sequence);
}

static void points_equal_scipys(void **state)
{
    static const struct {
        const char *name;
        int kind, dimensions;
    } cases[] = {
        { "sobol_d8_from0.csv", YOKE_SOBOL, 8 },
        { "sobol_d5_from1073741820.csv", YOKE_SOBOL, 5 },
        { "sobol_d256_from1000000.csv", YOKE_SOBOL, 256 },
        { "halton_d8_from0.csv", YOKE_HALTON, 8 },
        { "halton_d5_from1000000000000.csv", YOKE_HALTON, 5 },
        { "halton_d256_from1000000.csv", YOKE_HALTON, 256 },
    };
    (void)state;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        compare_with_file(cases[i].name,
                          (yoke_sequence_spec){ .kind = cases[i].kind, .dimensions = cases[i].dimensions },
                          cases[i].kind == YOKE_HALTON ? 1e-15 : 0);
}

static void the_full_file_extends_the_built_in_directions(void **state)
{
    static yoke_sobol_direction rows[JOE_KUO_ROWS];
    FILE *file = open_reference("new-joe-kuo-6.21201");

    (void)state;
    for (int row = 0; row < JOE_KUO_ROWS; row++) {
        double numbers[3 + YOKE_SOBOL_MAX_DEGREE] = { 0 };

        for (int i = 0; i < 3 + numbers[1]; i++)
            assert_true(read_number(file, &numbers[i]));
        rows[row] = (yoke_sobol_direction){ .degree = (int)numbers[1], .polynomial = (uint32_t)numbers[2] };
        for (int i = 0; i < rows[row].degree; i++)
            rows[row].initial[i] = (uint32_t)numbers[3 + i];
    }
    fclose(file);
    yoke_sequence_spec spec = { .dimensions = JOE_KUO_ROWS + 1, .directions = rows, .direction_count = JOE_KUO_ROWS };
    compare_with_file("sobol_d21201_from1000.csv", spec, 0);

    spec.dimensions = YOKE_SOBOL_BUILT_IN_DIMENSIONS;
    yoke_sequence *given = create(spec), *built_in = create_either(YOKE_SOBOL, spec.dimensions, false, 0);
    assert_memory_equal(qmc_tables_of(given), qmc_tables_of(built_in), qmc_tables_of(given)->bytes);
    yoke_sequence_free(given);
    yoke_sequence_free(built_in);
}

/* ---- Plain formulas, at any index ---- */

static long double radical_inverse(uint64_t index, unsigned base)
{
    long double sum = 0, weight = 1;

    for (; index; index /= base)
        sum += index % base * (weight /= base);
    return sum;
}

static unsigned prime_after(unsigned number)
{
    number++;
    for (unsigned divisor = 2; divisor * divisor <= number; divisor++)
        if (number % divisor == 0) {
            number++;
            divisor = 1;
        }
    return number;
}

static void halton_is_the_radical_inverse(void **state)
{
    enum { DIMENSIONS = 700, POINTS = 110 };
    yoke_sequence *sequence = create_either(YOKE_HALTON, DIMENSIONS, false, 0);

    (void)state;
    for (int start = 0; start < START_COUNT; start++) {
        fill(sequence, STARTS[start], 1, POINTS, actual);
        for (unsigned j = 0, base = 2; j < DIMENSIONS; j++, base = prime_after(base))
            for (unsigned i = 0; i < POINTS; i++) {
                assert_true(fabsl(actual[i * DIMENSIONS + j] - radical_inverse(STARTS[start] + i, base)) < 1e-15);
                assert_true(actual[i * DIMENSIONS + j] < 1);
            }
    }
    yoke_sequence_free(sequence);
}

/* The first two generating matrices are the identity and Pascal's triangle modulo 2. */
static void sobol_follows_its_matrices(void **state)
{
    yoke_sequence *sequence = create_either(YOKE_SOBOL, 2, false, 0);

    (void)state;
    for (int start = 0; start < START_COUNT; start++) {
        fill(sequence, STARTS[start], 1, 200, actual);
        for (uint64_t i = 0; i < 200; i++) {
            const uint64_t index = STARTS[start] + i, gray = index ^ index >> 1;
            double x = 0, y = 0;

            for (int digit = 0; digit < 52; digit++) {
                int parity = 0;
                for (int bit = 0; bit < 64; bit++)
                    parity ^= (bit & digit) == digit && gray >> bit & 1;
                x += ldexp((double)(gray >> digit & 1), -1 - digit);
                y += ldexp(parity, -1 - digit);
            }
            assert_true(actual[2 * i] == x && actual[2 * i + 1] == y);
        }
    }
    yoke_sequence_free(sequence);
}

/* Each call of a random split, in rows or columns and with any build, writes its points and nothing else. */
static void check_split(const struct qmc_tables *tables, uint64_t replicate, uint64_t index, uint64_t leap)
{
    static qmc_rows_filler *const rows[YOKE_ISA_COUNT] = YOKE_HOST_KERNELS(qmc_fill_rows);
    static qmc_columns_filler *const columns[YOKE_ISA_COUNT] = YOKE_HOST_KERNELS(qmc_fill_columns);
    struct qmc_state *state = malloc(qmc_state_bytes(tables));
    const int d = tables->dimensions;
    yoke_isa best;

    assert_int_equal(yoke_host_isa(&best), YOKE_OK);
    qmc_start(state, tables, replicate, index, leap);
    for (int call = 0; call < 6; call++) {
        const int count = below(below(2) ? 20 : 600), stride = count + below(3), isa = below((int)best + 1);
        const int skipped = below(9), size = skipped + d * stride + 8;
        const bool in_rows = below(2);

        for (int i = 0; i < size; i++)
            expected[i] = actual[i] = -1;
        for (int i = 0; i < count; i++, index += leap)
            for (int j = 0; j < d; j++)
                expected[skipped + (in_rows ? i * d + j : j * stride + i)] = coordinate_of(tables, replicate, index, j);
        if (in_rows)
            rows[isa](state, count, actual + skipped);
        else
            columns[isa](state, count, actual + skipped, stride);
        assert_memory_equal(actual, expected, size * sizeof *actual);
    }
    free(state);
}

static void fills_equal_single_coordinates(void **state)
{
    static const uint64_t leaps[] = { 1, 1, 1, 1, 2, 7, 4096, 1000003, UINT64_MAX / 3 };

    (void)state;
    for (int trial = 0; trial < 300; trial++) {
        yoke_sequence *sequence = create_either(below(2), 1 + below(below(2) ? 10 : 80), below(2), trial);

        check_split(qmc_tables_of(sequence), below(3), STARTS[below(START_COUNT)],
                    leaps[below(sizeof leaps / sizeof *leaps)]);
        yoke_sequence_free(sequence);
    }
}

/* ---- Scrambling ---- */

/* The first columns x rows points have one in each cell of that grid over the first two dimensions. */
static void check_one_point_in_each_cell(int kind, int columns, int rows, uint64_t seed)
{
    yoke_sequence *sequence = create_either(kind, 2, true, seed);
    bool taken[1024] = { false };

    fill(sequence, 0, 1, (int64_t)columns * rows, actual);
    for (int i = 0; i < 2 * columns * rows; i += 2) {
        const int cell = (int)(actual[i] * columns) * rows + (int)(actual[i + 1] * rows);
        assert_false(taken[cell]);
        taken[cell] = true;
    }
    yoke_sequence_free(sequence);
}

static void scrambling_keeps_the_strata(void **state)
{
    (void)state;
    for (int seed = 0; seed <= 10; seed++) {
        check_one_point_in_each_cell(YOKE_SOBOL, 1 << seed, 1024 >> seed, seed);
        check_one_point_in_each_cell(YOKE_HALTON, 32, 27, seed);
    }
}

/* Chi-squared on 16 x 16 cells has the mean 255 and the deviation 22.6. */
static void check_uniform(const struct qmc_tables *tables, uint64_t index, int dimension)
{
    enum { SIDE = 16, PER_CELL = 50 };
    int counts[SIDE * SIDE] = { 0 };
    double chi_squared = 0;

    for (int replicate = 0; replicate < SIDE * SIDE * PER_CELL; replicate++) {
        const double x = coordinate_of(tables, replicate, index, dimension);
        const double y = coordinate_of(tables, replicate, index, dimension + 1);

        assert_true(x > 0 && x < 1 && y > 0 && y < 1);
        counts[(int)(x * SIDE) * SIDE + (int)(y * SIDE)]++;
    }
    for (int cell = 0; cell < SIDE * SIDE; cell++)
        chi_squared += pow(counts[cell] - PER_CELL, 2) / PER_CELL;
    assert_in_range((int)chi_squared, 165, 355);
}

static void each_point_is_uniform_over_the_replicates(void **state)
{
    (void)state;
    for (int kind = YOKE_SOBOL; kind <= YOKE_HALTON; kind++) {
        yoke_sequence *sequence = create_either(kind, 40, true, 5);

        for (int start = 0; start < START_COUNT; start++)
            check_uniform(qmc_tables_of(sequence), STARTS[start], 5 * start);
        yoke_sequence_free(sequence);
    }
    const struct qmc_tables scrambled = { .scrambled = true };
    assert_true(sobol_value(0x3ff0000000000000, sobol_offset(&scrambled)) > 0);
    assert_true(sobol_value(0x3fffffffffffffff, sobol_offset(&scrambled)) < 1);
}

static void bad_requests_are_refused(void **state)
{
    static const yoke_sobol_direction rows[] = { { 19, 0, { 1 } }, { 2, 2, { 1, 3 } }, { 2, 1, { 1, 2 } } };
    static const struct {
        yoke_sequence_spec spec;
        const char *message;
    } cases[] = {
        { { .kind = YOKE_HALTON }, "dimensions, not 0" },
        { { .kind = 7, .dimensions = 1 }, "numbered 7" },
        { { .dimensions = 3668 }, "serve 3667 dimensions" },
        { { .dimensions = 3, .directions = rows, .direction_count = 1 }, "serve 2 dimensions" },
        { { .dimensions = 2, .directions = rows, .direction_count = 1 }, "degree 19" },
        { { .dimensions = 2, .directions = rows + 1, .direction_count = 1 }, "must be below 2" },
        { { .dimensions = 2, .directions = rows + 2, .direction_count = 1 }, "must be odd" },
    };
    yoke_sequence *sequence;
    yoke_stream *stream;

    (void)state;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_int_equal(yoke_sequence_create(&cases[i].spec, &sequence), YOKE_INVALID);
        assert_non_null(strstr(yoke_error_message(), cases[i].message));
    }
    sequence = create_either(YOKE_SOBOL, 1, false, 0);
    assert_int_equal(yoke_stream_create(sequence, 0, 0, &stream), YOKE_INVALID);
    yoke_sequence_free(sequence);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(points_equal_scipys),
        cmocka_unit_test(the_full_file_extends_the_built_in_directions),
        cmocka_unit_test(halton_is_the_radical_inverse),
        cmocka_unit_test(sobol_follows_its_matrices),
        cmocka_unit_test(fills_equal_single_coordinates),
        cmocka_unit_test(scrambling_keeps_the_strata),
        cmocka_unit_test(each_point_is_uniform_over_the_replicates),
        cmocka_unit_test(bad_requests_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
