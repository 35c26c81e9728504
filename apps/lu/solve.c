/* yoke-lu solve: a system from files or generated, held whole on rank 0. */
#include "program.h"

#include <inttypes.h>
#include <math.h>
#include <yoke/shape.h>

enum { MOST_PRINTED = 20, MOST_CHECKED_COLUMNS = 4 };

/* Below this, fewer than half of the digits of the solution are sure. */
static const double ILL_CONDITIONED = 1e-8;

static yoke_status plan(int file_count)
{
    if (file_count != (lu_options.size ? 0 : 2))
        return YOKE_FAIL(YOKE_INVALID, "solve takes the files A and B, or else --size N; --help has examples");
    if (lu_options.right_sides && !lu_options.size)
        return YOKE_FAIL(YOKE_INVALID, "--right-sides goes with --size; a file B has a right-hand side in each column");
    return YOKE_OK;
}

/* ---- The system ---- */

static yoke_status generate(const yoke_case *run, double available_bytes)
{
    struct lu_state *state = run->state;
    const int64_t size = lu_options.size, width = yoke_max(1, lu_options.right_sides);
    const double bytes = 2 * sizeof(double) * (double)size * (double)(size + width);
    YOKE_TRY(yoke_check_memory(bytes, available_bytes, "the system and its factors", "lower --size"));

    state->matrix = (yoke_dense){ .rows = size, .columns = size };
    state->right_sides = (yoke_dense){ .rows = size, .columns = width };
    YOKE_TRY(lu_allocate_matrix(&state->matrix));
    YOKE_TRY(lu_allocate_matrix(&state->right_sides));
    yoke_lu_hpl_matrix(&(yoke_lu_hpl_system){ .size = size, .seed = run->seed }, state->matrix.values);
    for (int64_t i = 0, count = yoke_bulk_count(size * width); i < count; i++)
        state->right_sides.values[i] = yoke_random_unit(~run->seed, (uint64_t)i) - 0.5;
    return YOKE_OK;
}

static yoke_status read_files(const char *matrix_path, const char *right_path, struct lu_state *state)
{
    yoke_dense *matrix = &state->matrix, *right_sides = &state->right_sides;
    YOKE_TRY(yoke_dense_read(matrix_path, matrix));
    if (matrix->rows != matrix->columns)
        return YOKE_FAIL(YOKE_INVALID, "%s is %" PRId64 " x %" PRId64 "; A must be square", matrix_path, matrix->rows,
                         matrix->columns);
    YOKE_TRY(yoke_dense_read(right_path, right_sides));
    if (right_sides->rows == 1 && right_sides->columns == matrix->rows) /* a vector that was saved as a row */
        *right_sides = (yoke_dense){ matrix->rows, 1, right_sides->values };
    if (right_sides->rows != matrix->rows)
        return YOKE_FAIL(YOKE_INVALID, "%s has %" PRId64 " rows, but %s has %" PRId64, right_path, right_sides->rows,
                         matrix_path, matrix->rows);
    return YOKE_OK;
}

static yoke_status read_system(yoke_case *run)
{
    struct lu_state *state = run->state;
    char *const *words = run->plan->operands;
    const bool holds_system = yoke_rank(run->runtime) == 0;
    const double available_bytes = yoke_leader_bytes(run->runtime);

    yoke_status status = YOKE_OK;
    if (holds_system)
        status = lu_options.size ? generate(run, available_bytes) : read_files(words[1], words[2], state);
    YOKE_TRY(yoke_agree(run->runtime, status));

    state->solution = (yoke_dense){ .rows = state->right_sides.rows, .columns = state->right_sides.columns };
    yoke_broadcast(run->runtime, &state->solution, sizeof state->solution);
    return holds_system ? lu_allocate_matrix(&state->solution) : YOKE_OK;
}

/* ---- The solution ---- */

static yoke_status compute(yoke_case *run)
{
    struct lu_state *state = run->state;
    const yoke_lu_system system = { .size = state->solution.rows,
                                    .right_sides = state->solution.columns,
                                    .a = state->matrix.values,
                                    .b = state->right_sides.values };
    const yoke_status status =
        yoke_lu_solve(run->runtime, &system, &lu_options.method, state->solution.values, &state->report);
    if (status == YOKE_INVALID && !lu_options.size)
        return YOKE_FAIL(status, "%s: %s", run->plan->operands[1], yoke_error_message());
    return status;
}

/* HPL's scaled residual of one column, by plain loops in extended precision. NaN if the solution has one. */
static double plain_residual(const struct lu_state *state, int64_t column)
{
    const int64_t size = state->solution.rows, width = state->solution.columns;
    const double *x = state->solution.values + column, *b = state->right_sides.values + column;
    long double residual = 0, a_norm = 0, x_norm = 0, b_norm = 0;
    for (int64_t i = 0; i < size; i++) {
        const double *row = state->matrix.values + i * size;
        long double difference = b[i * width], row_sum = 0;
        for (int64_t j = 0; j < size; j++) {
            difference -= (long double)row[j] * x[j * width];
            row_sum += fabs(row[j]);
        }
        if (isnan(difference))
            return NAN;
        residual = fmaxl(residual, fabsl(difference));
        a_norm = fmaxl(a_norm, row_sum);
        x_norm = fmaxl(x_norm, fabs(x[i * width]));
        b_norm = fmaxl(b_norm, fabs(b[i * width]));
    }
    return residual > 0 ? (double)(residual / (DBL_EPSILON / 2 * (a_norm * x_norm + b_norm) * size)) : 0;
}

/* Takes columns that are evenly spread, from the first to the last. */
static yoke_status check(yoke_case *run)
{
    const struct lu_state *state = run->state;
    const int64_t width = state->solution.columns, count = yoke_min(width, MOST_CHECKED_COLUMNS);
    for (int64_t i = 0; i < count; i++) {
        const int64_t column = i * (width - 1) / yoke_max(1, count - 1);
        const double residual = plain_residual(state, column);
        if (!(residual < YOKE_LU_RESIDUAL_LIMIT))
            return YOKE_FAIL(YOKE_FAILED, "check failed: column %" PRId64 " has a scaled residual of %.3g", column + 1,
                             residual);
    }
    yoke_note(run->runtime, "check passed: the residual in %" PRId64 " of %" PRId64 " columns", count, width);
    return YOKE_OK;
}

static void describe(yoke_case *run)
{
    const struct lu_state *state = run->state;
    const yoke_lu_report *report = &state->report;
    const int64_t width = state->solution.columns, count = state->solution.rows * width;

    for (int64_t i = 0; count <= MOST_PRINTED && i < count; i++)
        fprintf(run->text, "%22.15g%c", state->solution.values[i], (i + 1) % width ? ' ' : '\n');
    fprintf(run->text, "scaled residual %.3g (sound below %d); condition number about %.3g%s\n",
            report->scaled_residual, YOKE_LU_RESIDUAL_LIMIT, 1 / report->rcond,
            report->equilibrated ? " after scaling rows and columns" : "");
    if (report->rcond < ILL_CONDITIONED)
        fprintf(run->text, "A is ill-conditioned: up to %.0f of the solution's 16 digits may be wrong\n",
                -log10(report->rcond));
}

const struct lu_action lu_solve = { "solve", plan, read_system, compute, check, describe };
