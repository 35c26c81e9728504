/* --check: a few columns by Jacobi's iteration, which converges whenever the walks do. */
#include "program.h"

#include <math.h>
#include <stdlib.h>
#include <yoke/shape.h>

enum { SAMPLED_COLUMNS = 3, MAX_SWEEPS = 10000000 };

/* Student's t with 31 degrees of freedom exceeds this once in a million times. */
static const double max_ratio = 6;

static double right_side(const struct mcsolve_state *state, int64_t row, int64_t column)
{
    const yoke_dense *sides = &state->right_sides;
    return sides->values ? sides->values[row * sides->columns + column] : row == column;
}

/* Iterates in `x` and `next`, and returns the largest magnitude in x. */
static double solve_column(const struct mcsolve_state *state, int64_t column, double *x, double *next)
{
    const yoke_sparse *matrix = &state->matrix;
    double largest = 0, change = INFINITY;
    for (int sweep = 0; sweep < MAX_SWEEPS && change > 1e-12 * largest; sweep++) {
        for (int64_t row = 0; row < matrix->rows; row++) {
            double rest = right_side(state, row, column), diagonal = 0;
            for (int64_t i = matrix->row_starts[row]; i < matrix->row_starts[row + 1]; i++)
                if (matrix->entry_columns[i] == row)
                    diagonal = matrix->values[i];
                else
                    rest -= matrix->values[i] * x[matrix->entry_columns[i]];
            next[row] = rest / diagonal;
        }
        change = 0;
        for (int64_t row = 0; row < matrix->rows; row++) {
            change = fmax(change, fabs(next[row] - x[row]));
            largest = fmax(largest, fabs(next[row]));
            x[row] = next[row];
        }
    }
    return largest;
}

/* The root mean square of a column's errors over that of its standard errors. Where sources are sparse, a standard
 * error cannot tell of those that no chain met, so it is taken to be at least one chain's share. */
static double error_ratio(const struct mcsolve_state *state, int64_t column, const double *x, double largest)
{
    int64_t sources = 0;
    for (int64_t row = 0; row < state->matrix.rows; row++)
        sources += right_side(state, row, column) != 0;
    if (largest == 0)
        largest = 1;
    const double least = 1e-7 + (2 * sources <= state->matrix.rows ? 1 / (double)state->report.chains : 0);
    double squares = 0, variances = 0;
    for (int64_t i = 0; i < state->solution.rows; i++) {
        const int64_t place = i * state->solution.columns + column;
        squares += pow((state->solution.values[place] - x[mcsolve_row(state, i)]) / largest, 2);
        variances += pow(fmax(state->errors.values[place] / largest, least), 2);
    }
    return sqrt(squares / variances);
}

yoke_status mcsolve_check(yoke_case *run)
{
    struct mcsolve_state *state = run->state;
    if (yoke_rank(run->runtime) != 0)
        return YOKE_OK;
    const int64_t size = state->matrix.rows, columns = state->solution.columns;
    const int64_t samples = yoke_min(SAMPLED_COLUMNS, columns);
    for (int64_t i = 0; i < samples; i++) {
        /* Of the inverse, the first sample is a column whose diagonal entry was estimated. */
        const int64_t column =
            mcsolve_options.inverse && i == 0 ? mcsolve_row(state, 0) : i * (columns - 1) / yoke_max(1, samples - 1);
        double *x = calloc(2 * (size_t)size, sizeof *x);
        if (!x)
            return YOKE_FAIL(YOKE_FAILED, "not enough memory for --check");
        const double ratio = error_ratio(state, column, x, solve_column(state, column, x, x + size));
        free(x);
        if (!(ratio <= max_ratio))
            return YOKE_FAIL(YOKE_FAILED, "check failed: column %ld is %.3g standard errors from Jacobi's iteration",
                             (long)column + 1, ratio);
        state->check_ratio = fmax(state->check_ratio, ratio);
    }
    yoke_note(run->runtime, "check passed: the errors against Jacobi's iteration are at most %.2g standard errors",
              state->check_ratio);
    return YOKE_OK;
}
