/* The dense operations against plain sums, on seeded shapes, layouts and precisions, with each library. */
#include "../fixture.h"

#include <yoke/blas.h>
#include <yoke/graph.h>

enum { MOST = 800, TRIALS = 24, ARENA = 1 << 20 };

/* All operands of a trial lie in one tile, so that a GPU can run it too. */
static double arena[ARENA];
static int64_t arena_used;

static int64_t draw(int64_t most)
{
    return 1 + lrand48() % (lrand48() % 4 ? most : 5);
}

static double get(yoke_view a, int64_t row, int64_t column)
{
    const void *at = yoke_view_part(a, row, column, 1, 1).data;
    return a.precision == YOKE_DOUBLE ? *(const double *)at : *(const float *)at;
}

/* Random, and with NaN between its lines. */
static yoke_view matrix(int64_t rows, int64_t columns, yoke_precision precision)
{
    const bool transposed = lrand48() % 2;
    const int64_t length = transposed ? rows : columns, stride = length + lrand48() % 3;
    const int64_t count = (transposed ? columns : rows) * stride;
    void *data = arena + arena_used;
    arena_used += count;
    assert_true(arena_used <= ARENA);
    for (int64_t i = 0; i < count; i++) {
        const double value = i % stride < length ? (float)(drand48() - 0.5) : NAN;
        if (precision == YOKE_DOUBLE)
            ((double *)data)[i] = value;
        else
            ((float *)data)[i] = (float)value;
    }
    return (yoke_view){ data, rows, columns, stride, precision, transposed };
}

enum { WHOLE = -1 }; /* in place of a triangle */

static double part(yoke_view a, int triangle, int64_t row, int64_t column)
{
    const bool lower = triangle == YOKE_LOWER || triangle == YOKE_UNIT_LOWER;
    if (row == column && triangle >= YOKE_UNIT_LOWER)
        return 1;
    return triangle == WHOLE || (lower ? row >= column : row <= column) ? get(a, row, column) : 0;
}

/* That a b = c, to some roundings of the sum of the terms' magnitudes. */
static yoke_status expect(const char *what, yoke_view a, int of_a, yoke_view b, int of_b, yoke_view c)
{
    for (int64_t i = 0; i < c.rows; i++)
        for (int64_t j = 0; j < c.columns; j++) {
            double sum = 0, size = 1;
            for (int64_t k = 0; k < a.columns; k++) {
                const double term = part(a, of_a, i, k) * part(b, of_b, k, j);
                sum += term;
                size += fabs(term);
            }
            if (!(fabs(sum - get(c, i, j)) <= size * (c.precision == YOKE_DOUBLE ? 1e-14 : 5e-6)))
                return YOKE_FAIL(YOKE_FAILED, "%s: (%d, %d) is %g, not %g", what, (int)i, (int)j, get(c, i, j), sum);
        }
    return YOKE_OK;
}

/* ---- A trial: its operands are drawn, a task works on them, and the results are checked ---- */

enum { A, B, C, ORIGINAL, LU, SWAPPED, SIDES, X, GRAM, QR, REFLECTED, RESTORED, CLEARED, PIVOTS, TAU, OPERANDS };

struct trial {
    yoke_view of[OPERANDS];
    yoke_triangle triangle;
    yoke_array *tile;
};

/* Products are `large` enough for a GPU's tensor cores. */
static struct trial draw_trial(yoke_precision precision, bool large)
{
    const int64_t n = draw(90), m = n + draw(60) - 1, width = draw(100), more = large ? 256 : 0;
    const int64_t k = large ? 256 + 8 * draw(20) : draw(n % 4 ? 40 : MOST - 3);
    const yoke_depth sizes[OPERANDS] = { [A] = { m + more, k },  [B] = { k, n + more }, [C] = { m + more, n + more },
                                         [SIDES] = { n, width }, [X] = { n, width },    [GRAM] = { n, n } };
    struct trial trial = { .triangle = (yoke_triangle)(lrand48() % 4) };
    arena_used = 0;
    for (int i = 0; i < OPERANDS; i++)
        trial.of[i] = matrix(sizes[i].rows ? sizes[i].rows : m, sizes[i].rows ? sizes[i].columns : n,
                             i == ORIGINAL && lrand48() % 2 ? YOKE_SINGLE : precision);
    return trial;
}

/* The factors L and U, or their transposes. */
static yoke_view triangle_in(yoke_view lu, yoke_triangle triangle)
{
    const yoke_view square = yoke_view_rows(lu, 0, lu.columns);
    return triangle == YOKE_UPPER || triangle == YOKE_UNIT_LOWER ? square : yoke_transposed(square);
}

static yoke_status perform(const yoke_task *task)
{
    struct trial trial = *(const struct trial *)task->args;
    yoke_view *of = trial.of;
    for (int i = 0; i < OPERANDS; i++)
        of[i].data = (double *)task->data[0] + ((double *)of[i].data - arena);

    YOKE_TRY(yoke_multiply(task, 0.25, of[A], of[B], 0, of[C]));
    YOKE_TRY(yoke_multiply(task, 0.5, of[A], of[B], 2, of[C]));

    const int64_t n = of[LU].columns;
    YOKE_TRY(yoke_copy(task, of[ORIGINAL], of[LU]));
    YOKE_TRY(yoke_copy(task, of[ORIGINAL], of[SWAPPED]));
    YOKE_TRY(yoke_factor_lu(task, of[LU], of[PIVOTS].data));
    YOKE_TRY(yoke_swap_rows(task, of[SWAPPED], of[PIVOTS].data, n, YOKE_FORWARD));
    YOKE_TRY(yoke_copy(task, of[SWAPPED], of[QR]));
    YOKE_TRY(yoke_swap_rows(task, of[QR], of[PIVOTS].data, n, YOKE_BACKWARD));

    YOKE_TRY(yoke_copy(task, of[SIDES], of[X]));
    YOKE_TRY(yoke_solve_triangle(task, trial.triangle, triangle_in(of[LU], trial.triangle), of[X]));

    YOKE_TRY(yoke_multiply(task, 1, yoke_transposed(of[QR]), of[QR], 0, of[GRAM]));
    YOKE_TRY(yoke_copy(task, of[QR], of[REFLECTED]));
    YOKE_TRY(yoke_factor_qr(task, of[QR], of[TAU].data));
    YOKE_TRY(yoke_reflect(task, of[QR], of[TAU].data, of[REFLECTED], YOKE_FORWARD));
    YOKE_TRY(yoke_copy(task, of[REFLECTED], of[RESTORED]));
    YOKE_TRY(yoke_reflect(task, of[QR], of[TAU].data, of[RESTORED], YOKE_BACKWARD));
    return yoke_clear(task, of[CLEARED]);
}

static yoke_status check(const struct trial *trial)
{
    const yoke_view *of = trial->of;
    const int64_t m = of[LU].rows, n = of[LU].columns;
    YOKE_TRY(expect("product", of[A], WHOLE, of[B], WHOLE, of[C]));
    YOKE_TRY(expect("LU", of[LU], YOKE_UNIT_LOWER, triangle_in(of[LU], YOKE_UPPER), YOKE_UPPER, of[SWAPPED]));
    for (int64_t i = 0; i < m * n; i++)
        if (fabs(part(of[LU], YOKE_UNIT_LOWER, i / n, i % n)) > 1)
            return YOKE_FAIL(YOKE_FAILED, "pivot %d is not the largest", (int)(i % n));
    YOKE_TRY(expect("triangle", triangle_in(of[LU], trial->triangle), trial->triangle, of[X], WHOLE, of[SIDES]));
    /* With a = Q R and b = Q' a, b' R = a' a. */
    YOKE_TRY(expect("QR", yoke_transposed(of[REFLECTED]), WHOLE, of[QR], YOKE_UPPER, of[GRAM]));
    YOKE_TRY(expect("Q Q'", yoke_transposed(of[RESTORED]), WHOLE, of[ORIGINAL], WHOLE, of[GRAM]));
    return expect("clearing", yoke_view_columns(of[LU], 0, 0), WHOLE, of[LU], WHOLE, of[CLEARED]);
}

static double work(const yoke_task *task)
{
    (void)task;
    return 1e8;
}

static const yoke_codelet codelet = { .name = "test_blas",
                                      .access = { YOKE_READ_WRITE },
                                      .args_bytes = sizeof(struct trial),
                                      .work = work,
                                      .host = { perform },
                                      .blas = YOKE_BLAS_ON_CUDA_TOO };

static yoke_status prepare(yoke_runtime *runtime, void *context)
{
    const yoke_layout layout = { .rows = 1, .columns = arena_used, .element_bytes = sizeof *arena, .memory = arena };
    return yoke_array_create(runtime, &layout, &((struct trial *)context)->tile);
}

static yoke_status submit(yoke_runtime *runtime, void *context)
{
    struct trial *trial = context;
    yoke_submit(runtime, &(yoke_call){ &codelet, trial, { { trial->tile, 0 } }, .on_gpu = true });
    return YOKE_OK;
}

static yoke_status count_gpus(yoke_runtime *runtime, void *count)
{
    *(int64_t *)count = yoke_workforce_of(runtime).gpus;
    return YOKE_OK;
}

static void run_trials(bool on_gpu)
{
    yoke_runtime *runtime;
    int64_t gpus = 0;
    assert_int_equal(yoke_open(NULL, &runtime), YOKE_OK);
    assert_int_equal(yoke_run(runtime, &(yoke_job){ 1e9, count_gpus, .context = &gpus }), YOKE_OK);
    for (int i = 0; i < TRIALS && (gpus > 0 || !on_gpu); i++) {
        const bool large = on_gpu && i % 2;
        struct trial trial = draw_trial(large ? YOKE_TENSOR : i % 4 < 2 ? YOKE_DOUBLE : YOKE_SINGLE, large);
        if (yoke_run(runtime, &(yoke_job){ 1e9, prepare, submit, .context = &trial }) || check(&trial))
            fail_msg("trial %d: %s", i, yoke_error_message());
    }
    assert_int_equal(yoke_close(runtime), YOKE_OK);
    if (on_gpu && gpus == 0)
        skip();
}

static void operations_match_plain_sums(void **state)
{
    (void)state;
    const char *const names[] = { "YOKE_BLAS", "YOKE_NMIC", "YOKE_CPU_ISA", "YOKE_TEAM" };
    const char *const settings[][4] = {
        { "yoke", "", "", "1" }, { "yoke", "0", "", "2" }, { "yoke", "0", "generic", "1" }, { "openblas", "", "", "2" }
    };
    setenv("STARPU_NCUDA", "0", 1);
    for (int i = 0; i < 4; i++) {
        for (int j = 0; j < 4; j++)
            setenv(names[j], settings[i][j], 1);
        srand48(i);
        run_trials(false);
    }
}

static void operations_match_on_a_gpu(void **state)
{
    (void)state;
    setenv("STARPU_NCUDA", "1", 1);
    srand48(0);
    run_trials(true);
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(operations_match_plain_sums),
                                        cmocka_unit_test(operations_match_on_a_gpu) };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
