/* Solving a system in the caller's memory: checking and equilibrating it, choosing the precision, and the verdict. */
#include "driver.h"
#include "passes.h"
#include "stored.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct stored {
    struct lu_source source; /* first, for its callbacks to find the rest */
    struct lu_stored matrix;
    double *scales; /* of the rows and then of the columns, on every rank */
    double *sums;   /* likewise, on rank 0 */
    yoke_array *view, *row_scales, *column_scales;
};

/* ---- The matrix as a source ---- */

static yoke_status prepare_load(struct lu_source *source, const struct lu_matrix *matrix)
{
    struct stored *stored = (struct stored *)source;
    yoke_runtime *runtime = source->runtime;
    if (source->row_scales) {
        YOKE_TRY(yoke_array_share(runtime, source->row_scales, source->order, sizeof(double), &stored->row_scales));
        YOKE_TRY(
            yoke_array_share(runtime, source->column_scales, source->order, sizeof(double), &stored->column_scales));
    }
    stored->view = stored->matrix.tiles;
    return stored->matrix.on_gpu ? YOKE_OK : lu_view_create(matrix, stored->matrix.a, source->order, &stored->view);
}

static void load(struct lu_source *source, const struct lu_matrix *matrix)
{
    const struct stored *stored = (struct stored *)source;
    yoke_scatter(stored->view);
    lu_load(matrix, stored->view, stored->row_scales, stored->column_scales);
}

static yoke_status multiply(struct lu_source *source, int64_t columns, const double *x, double *product)
{
    return lu_stored_multiply(&((struct stored *)source)->matrix, columns, x, product);
}

/* ---- Checks ---- */

static yoke_status check_row(const char *name, const double *matrix, int64_t columns, int64_t row)
{
    for (int64_t j = 0; j < columns; j++)
        if (!isfinite(matrix[row * columns + j]))
            return YOKE_FAIL(YOKE_INVALID,
                             "%s holds %s in row %" PRId64 ", column %" PRId64 "; all values must be finite", name,
                             isnan(matrix[row * columns + j]) ? "NaN" : "an infinity", row + 1, j + 1);
    return YOKE_OK;
}

static yoke_status check_arrays(const yoke_lu_system *system, const double *x)
{
    if (!system->a || !system->b || !x)
        return YOKE_FAIL(YOKE_INVALID, "rank 0 must pass the matrix, the right-hand sides and room for the solution");
    for (int64_t i = 0, rows = yoke_bulk_count(system->size); i < rows; i++)
        YOKE_TRY(check_row("the right-hand side", system->b, system->right_sides, i));
    return YOKE_OK;
}

/* A value that is not finite shows in the sum of its row. */
static yoke_status check_sums(const struct stored *stored)
{
    const int64_t order = stored->source.order;
    for (int64_t i = 0; i < order; i++) {
        if (!isfinite(stored->sums[i])) {
            YOKE_TRY(check_row("the matrix", stored->matrix.a, order, i));
            return YOKE_FAIL(YOKE_INVALID, "the sum of row %" PRId64 " of the matrix overflows; scale the system down",
                             i + 1);
        }
    }
    for (int64_t i = 0; i < 2 * order; i++)
        if (stored->sums[i] == 0)
            return YOKE_FAIL(YOKE_INVALID, "the matrix is singular: %s %" PRId64 " is all zeros",
                             i < order ? "row" : "column", i % order + 1);
    return YOKE_OK;
}

/* ---- Equilibration ---- */

/* Of sizes[i] scales[i]. */
static double largest(const double *sizes, const double *scales, int64_t count)
{
    double most = 0;
    for (int64_t i = 0; i < count; i++)
        most = fmax(most, sizes[i] * scales[i]);
    return most;
}

/* Within a factor of 10 of each other, as LAPACK asks, and far from the ends of single precision's range. */
static bool are_balanced(const double *sums, int64_t count)
{
    double least = INFINITY, most = 0;
    for (int64_t i = 0; i < count; i++) {
        least = fmin(least, sums[i]);
        most = fmax(most, sums[i]);
    }
    return most <= 10 * least && least > 0x1p-32 && most < 0x1p32;
}

static void set_scaled_norms(struct stored *stored)
{
    struct lu_source *source = &stored->source;
    if (stored->matrix.a) {
        source->scaled_norm = largest(stored->sums, stored->scales, source->order);
        source->scaled_one_norm = largest(stored->sums + source->order, stored->scales + source->order, source->order);
    }
}

static yoke_status take_sums(const struct stored *stored)
{
    const int64_t order = stored->source.order;
    struct lu_sums sums = { 0 };
    if (stored->matrix.a)
        sums = (struct lu_sums){ stored->scales, stored->scales + order, stored->sums, stored->sums + order };
    return lu_stored_sums(&stored->matrix, &sums);
}

static yoke_status take_plain_sums(const struct stored *stored)
{
    for (int64_t i = 0; i < 2 * stored->source.order; i++)
        stored->scales[i] = 1;
    return take_sums(stored);
}

enum side { ROWS, COLUMNS };

/* Scales rows and columns in turn to sums near 1, starting from the latest sums. Powers of two round nothing. */
static yoke_status equilibrate(struct stored *stored, enum side first_side, int turns)
{
    struct lu_source *source = &stored->source;
    for (int turn = 0; turn < turns; turn++) {
        const int64_t first = (first_side + turn) % 2 * source->order;
        for (int64_t i = first; stored->matrix.a && i < first + source->order; i++)
            stored->scales[i] = lu_scale_for(stored->sums[i]);
        YOKE_TRY(take_sums(stored));
    }
    yoke_broadcast(source->runtime, stored->scales, 2 * source->order * sizeof(double));
    source->row_scales = stored->scales;
    source->column_scales = stored->scales + source->order;
    set_scaled_norms(stored);
    return YOKE_OK;
}

/* Finds the norms, and the scales if any are needed. A well-scaled matrix is read once. */
static yoke_status survey(struct stored *stored)
{
    struct lu_source *source = &stored->source;
    yoke_runtime *runtime = source->runtime;
    const int64_t order = source->order;

    YOKE_TRY(lu_allocate(runtime, true, 2 * order, &stored->scales));
    YOKE_TRY(lu_allocate(runtime, stored->matrix.a, 2 * order, &stored->sums));
    YOKE_TRY(take_plain_sums(stored));
    YOKE_TRY(yoke_agree(runtime, stored->matrix.a ? YOKE_OUTCOME(check_sums(stored), YOKE_OK) : YOKE_OK));
    set_scaled_norms(stored);
    source->norm = source->scaled_norm;
    bool balanced = stored->matrix.a && are_balanced(stored->sums, order) && are_balanced(stored->sums + order, order);
    yoke_broadcast(runtime, &balanced, sizeof balanced);
    return YOKE_OUTCOME(balanced, true) ? YOKE_OK : equilibrate(stored, ROWS, 2);
}

/* ---- The two precisions ---- */

/* Single-precision factors cannot tell a singular matrix from one whose condition is 10^8, and refinement converges
 * with either if B is in its range. So a random column, which is in no singular matrix's range, is refined beside B. */
static yoke_status solve_in_single(struct stored *stored, const struct lu_sides *given, yoke_lu_report *report,
                                   bool *solved)
{
    struct lu_source *source = &stored->source;
    const int64_t order = source->order, columns = given->columns + 1, rows = yoke_bulk_count(order);
    const size_t row_bytes = given->columns * sizeof(double);
    double *b;

    YOKE_TRY(lu_allocate(source->runtime, given->b, 2 * order * columns, &b));
    const struct lu_sides sides = { columns, given->columns, b, b ? b + order * columns : NULL };
    for (int64_t i = 0; b && given->b && i < rows; i++) {
        memcpy(b + i * columns, given->b + i * given->columns, row_bytes);
        b[i * columns + given->columns] = lu_random_entry(lu_random_row(0, -1), i) / stored->scales[i];
    }
    const yoke_status status = lu_attempt(source, YOKE_TENSOR, &sides, report, solved);
    *solved = status == YOKE_OK && *solved && report->rcond > 0x1p10 * LU_EPSILON; /* close calls are for doubles */
    for (int64_t i = 0; b && given->x && *solved && i < rows; i++)
        memcpy(given->x + i * given->columns, sides.x + i * columns, row_bytes);
    free(b);
    return status;
}

/* Scaling the rows first can leave a sparse matrix with unlike columns looking singular, so that verdict waits for a
 * second, more thorough equilibration. */
static yoke_status solve_in_double(struct stored *stored, const struct lu_sides *sides, yoke_lu_report *report)
{
    enum { THOROUGH_TURNS = 20 };
    bool converged;

    YOKE_TRY(lu_attempt(&stored->source, YOKE_DOUBLE, sides, report, &converged));
    if (report->rcond >= LU_EPSILON || !report->equilibrated)
        return YOKE_OK;
    YOKE_TRY(take_plain_sums(stored));
    YOKE_TRY(equilibrate(stored, COLUMNS, THOROUGH_TURNS));
    return lu_attempt(&stored->source, YOKE_DOUBLE, sides, report, &converged);
}

/* A large residual comes first, since factors that have grown spoil the condition estimate too. */
static yoke_status judge(const yoke_lu_report *report)
{
    if (isfinite(report->scaled_residual) && report->scaled_residual >= YOKE_LU_RESIDUAL_LIMIT)
        return YOKE_FAIL(YOKE_INVALID,
                         "the scaled residual is %.2g even after refinement, and must be below %d: the solution "
                         "underflows, or partial pivoting is unstable for this matrix",
                         report->scaled_residual, YOKE_LU_RESIDUAL_LIMIT);
    if (report->rcond < LU_EPSILON)
        return YOKE_FAIL(YOKE_INVALID,
                         "the matrix is singular to working precision: its reciprocal condition number is %.2g, and "
                         "must be at least %.2g; look for equations that repeat others",
                         report->rcond, LU_EPSILON);
    if (!isfinite(report->scaled_residual))
        return YOKE_FAIL(YOKE_INVALID, "the solution overflows; scale the right-hand side down");
    return YOKE_OK;
}

/* Single precision saves n^3 / 3 operations' worth of time, and four steps of refinement cost 12 n^2 for each column.
 */
static bool is_worth_refining(int64_t order, int64_t columns)
{
    return columns <= yoke_max(order / 36, 16);
}

static yoke_status run(struct stored *stored, const struct lu_sides *sides, bool refine, yoke_lu_report *report)
{
    const bool tries_single = refine && is_worth_refining(stored->source.order, sides->columns);
    bool solved = false;

    YOKE_TRY(lu_stored_open(&stored->matrix, sides->columns, tries_single ? YOKE_TENSOR : YOKE_DOUBLE));
    YOKE_TRY(survey(stored));
    if (tries_single)
        YOKE_TRY(solve_in_single(stored, sides, report, &solved));
    if (!solved)
        YOKE_TRY(solve_in_double(stored, sides, report));
    report->fell_back = refine && !solved;
    return judge(report);
}

yoke_status yoke_lu_solve(yoke_runtime *runtime, const yoke_lu_system *system, const yoke_lu_options *options,
                          double *x, yoke_lu_report *report)
{
    const double start_s = yoke_now_s();
    const bool leads = yoke_rank(runtime) == 0;
    const struct lu_sides sides = { system->right_sides, system->right_sides, leads ? system->b : NULL,
                                    leads ? x : NULL };
    struct stored stored = { .source = { .runtime = runtime,
                                         .order = system->size,
                                         .prepare_fill = prepare_load,
                                         .fill = load,
                                         .multiply = multiply },
                             .matrix = { runtime, system->size, leads ? system->a : NULL } };
    yoke_lu_report outcome = { 0 };

    YOKE_TRY(lu_check_order(system->size));
    if (system->right_sides < 1 || system->right_sides > YOKE_LU_MAX_SIZE)
        return YOKE_FAIL(YOKE_INVALID, "a system has from 1 to %d right-hand sides, not %" PRId64, YOKE_LU_MAX_SIZE,
                         system->right_sides);
    YOKE_TRY(yoke_agree(runtime, leads ? check_arrays(system, x) : YOKE_OK));
    const yoke_status status = run(&stored, &sides, options && options->refine, &outcome);
    yoke_pool_free(stored.matrix.pool);
    free(stored.scales);
    free(stored.sums);
    outcome.solve_s = yoke_now_s() - start_s;
    yoke_broadcast(runtime, &outcome.solve_s, sizeof outcome.solve_s);
    if (status == YOKE_OK && report)
        *report = outcome;
    return status;
}
