/* One attempt at a system: factors in one precision, and iterative refinement with residuals in double precision. */
#include "driver.h"

#include <float.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { USUAL_REFINEMENTS = 3, MAX_REFINEMENTS = 30 };

/* One block of right-hand sides in a job: to = C (R A C)^-1 R from, or with neither R nor C outside the brackets. */
struct batch {
    int64_t columns;
    const double *from;
    double *to; /* may be `from` */
    bool transposed, scaled;
    struct lu_matrix matrix;
    yoke_array *from_view, *to_view;
};

/* The infinity norms of a column: as given, and in the equilibrated system. */
struct norms {
    double plain, scaled;
};

struct column {
    struct norms b, x, residual;
    double scale; /* keeps its residual within the range of single precision */
};

struct attempt {
    struct lu_source *source;
    const struct lu_sides *sides;
    yoke_precision precision;
    struct lu_factors factors;
    yoke_pool *pool; /* holds the factors */
    bool factored;

    struct batch batches[2]; /* of the next job */
    int batch_count;
    yoke_array *row_scales, *column_scales;

    double *residual, *probes;
    struct column *columns;
    int probe_solves_left;
    double inverse_norm;
};

/* ---- Checks and memory ---- */

yoke_status lu_check_order(int64_t order)
{
    if (order < 1 || order > YOKE_LU_MAX_SIZE)
        return YOKE_FAIL(YOKE_INVALID, "a system has from 1 to %d unknowns, not %" PRId64, YOKE_LU_MAX_SIZE, order);
    return YOKE_OK;
}

yoke_status lu_check_room(yoke_runtime *runtime, int64_t order, yoke_precision precision)
{
    const double bytes = (double)order * (double)order * (double)yoke_precision_bytes(precision);
    if (bytes < 0x1p26) /* asking would take a noticeable part of the run */
        return YOKE_OK;
    const double available = (double)yoke_available_bytes(runtime) * yoke_rank_count(runtime);
    if (bytes > available)
        return YOKE_FAIL(YOKE_INVALID,
                         "the factors of %" PRId64 " unknowns need at least %.3g GB of memory, and %.3g GB are free; "
                         "use more nodes",
                         order, bytes / 1e9, available / 1e9);
    return YOKE_OK;
}

yoke_status lu_allocate(yoke_runtime *runtime, bool wanted, int64_t count, double **block)
{
    *block = wanted ? calloc(count, sizeof **block) : NULL;
    yoke_prefer_huge_pages(*block, count * sizeof **block);
    return yoke_agree(runtime, *block || !wanted ? YOKE_OK
                                                 : YOKE_FAIL(YOKE_FAILED, "out of memory: %.3g GB more are needed",
                                                             (double)count * sizeof **block / 1e9));
}

double lu_scale_for(double size)
{
    int exponent = 0;
    if (isfinite(size))
        frexp(size, &exponent);
    return ldexp(1, (int)yoke_min(yoke_max(-exponent, DBL_MIN_EXP - 1), DBL_MAX_EXP - 2));
}

/* ---- The jobs ---- */

static yoke_status prepare_factors(yoke_runtime *runtime, void *context)
{
    struct attempt *attempt = context;
    struct lu_source *source = attempt->source;
    YOKE_TRY(
        lu_factors_create(runtime, lu_choose_tiling(runtime, source->order), attempt->precision, &attempt->factors));
    return source->prepare_fill ? source->prepare_fill(source, &attempt->factors.matrix) : YOKE_OK;
}

static void factor_once(struct attempt *attempt)
{
    if (!attempt->factored)
        lu_factor(&attempt->factors);
    attempt->factored = true;
}

/* Factoring overlaps filling, except where the clock must start between the two. */
static yoke_status submit_fill(yoke_runtime *runtime, void *context)
{
    struct attempt *attempt = context;
    (void)runtime;
    attempt->source->fill(attempt->source, &attempt->factors.matrix);
    if (!attempt->source->for_hpl)
        factor_once(attempt);
    return YOKE_OK;
}

static yoke_status prepare_batches(yoke_runtime *runtime, void *context)
{
    struct attempt *attempt = context;
    const struct lu_source *source = attempt->source;
    if (source->row_scales) {
        YOKE_TRY(yoke_array_share(runtime, source->row_scales, source->order, sizeof(double), &attempt->row_scales));
        YOKE_TRY(
            yoke_array_share(runtime, source->column_scales, source->order, sizeof(double), &attempt->column_scales));
    }
    for (struct batch *batch = attempt->batches; batch < attempt->batches + attempt->batch_count; batch++) {
        YOKE_TRY(lu_matrix_create(runtime, attempt->factors.matrix.tiling, batch->columns, attempt->precision,
                                  &batch->matrix));
        YOKE_TRY(lu_view_create(&batch->matrix, batch->from, batch->columns, &batch->from_view));
        YOKE_TRY(lu_view_create(&batch->matrix, batch->to, batch->columns, &batch->to_view));
    }
    return YOKE_OK;
}

static yoke_status submit_batches(yoke_runtime *runtime, void *context)
{
    struct attempt *attempt = context;
    (void)runtime;
    factor_once(attempt);
    for (struct batch *batch = attempt->batches; batch < attempt->batches + attempt->batch_count; batch++) {
        yoke_scatter(batch->from_view);
        lu_load(&batch->matrix, batch->from_view, batch->scaled ? attempt->row_scales : NULL, NULL);
        lu_substitute(&attempt->factors, &batch->matrix, batch->transposed,
                      batch->transposed ? LU_BY_ROWS : LU_BY_COLUMNS);
        lu_store(&batch->matrix, batch->to_view, batch->scaled ? attempt->column_scales : NULL);
        yoke_gather(batch->to_view);
    }
    return YOKE_OK;
}

/* Solves for `columns` right-hand sides, which may be none. A solve with few of them is a chain of tasks that leaves
 * workers free, so the condition estimate's next solve goes along. */
static yoke_status substitute(struct attempt *attempt, int64_t columns, const double *from, double *to)
{
    const int64_t order = attempt->source->order;
    const int probe_solves = attempt->probe_solves_left;
    double *probes = attempt->probes;

    attempt->batches[0] = (struct batch){ .columns = columns, .from = from, .scaled = true };
    attempt->batches[0].to = to;
    attempt->batch_count = columns > 0;
    if (probe_solves > 0)
        attempt->batches[attempt->batch_count++] =
            (struct batch){ .columns = LU_PROBES, .from = probes, .to = probes, .transposed = probe_solves == 2 };
    const yoke_job job = { .work = (attempt->factored ? 0 : yoke_lu_operations(order)) +
                                   2.0 * (double)order * (double)order * (double)(columns + LU_PROBES),
                           .prepare = prepare_batches,
                           .submit = submit_batches,
                           .context = attempt };
    YOKE_TRY(yoke_run(attempt->source->runtime, &job));

    if (probe_solves > 0 && probes)
        attempt->inverse_norm = fmax(attempt->inverse_norm,
                                     probe_solves == 2 ? lu_probes_turn(order, probes) : lu_probes_end(order, probes));
    attempt->probe_solves_left -= probe_solves > 0;
    return YOKE_OK;
}

/* ---- Refinement ---- */

/* NaN counts as infinite. */
static void widen(struct norms *norms, double value, double scale)
{
    const double size = isnan(value) ? INFINITY : fabs(value);
    norms->plain = size > norms->plain ? size : norms->plain;
    norms->scaled = size * scale > norms->scaled ? size * scale : norms->scaled;
}

enum { NORMED_COLUMNS = 64 }; /* the fewest that a thread takes */

static void form_residual_columns(int64_t begin, int64_t end, void *context)
{
    const struct attempt *attempt = context;
    const struct lu_source *source = attempt->source;
    const struct lu_sides *sides = attempt->sides;
    const int64_t first = begin * NORMED_COLUMNS, last = yoke_min(end * NORMED_COLUMNS, sides->columns);

    for (int64_t i = 0; i < source->order; i++) {
        const double row_scale = source->row_scales ? source->row_scales[i] : 1;
        const double unknown_scale = source->row_scales ? 1 / source->column_scales[i] : 1;
        for (int64_t j = first, at = i * sides->columns + first; j < last; j++, at++) {
            attempt->residual[at] = sides->b[at] - attempt->residual[at];
            widen(&attempt->columns[j].b, sides->b[at], row_scale);
            widen(&attempt->columns[j].x, sides->x[at], unknown_scale);
            widen(&attempt->columns[j].residual, attempt->residual[at], row_scale);
        }
    }
}

/* Turns the product A x into the residual b - A x, and takes the norms of each column. */
static void form_residual(struct attempt *attempt)
{
    const int64_t columns = attempt->sides->columns;
    memset(attempt->columns, 0, columns * sizeof *attempt->columns);
    yoke_bulk_split(yoke_divide_up(columns, NORMED_COLUMNS),
                    sizeof(double) * 3 * NORMED_COLUMNS * attempt->source->order, form_residual_columns, attempt);
}

/* |r| / (|A| |x| + |b|) in units of LU_EPSILON. The denominator may exceed the range of a double. */
static double backward_error(double residual, double a, double x, double b)
{
    if (!isfinite(residual) || !isfinite(x))
        return INFINITY;
    return residual == 0 ? 0 : (double)(residual / ((long double)a * x + b)) / LU_EPSILON;
}

/* The largest backward errors. That of the equilibrated system notices the equations that the plain one overlooks. */
struct errors {
    double reported, worst;
};

static yoke_status measure(struct attempt *attempt, struct errors *errors)
{
    struct lu_source *source = attempt->source;
    const struct lu_sides *sides = attempt->sides;

    *errors = (struct errors){ 0 };
    YOKE_TRY(source->multiply(source, sides->columns, sides->x, attempt->residual));
    if (attempt->residual) {
        form_residual(attempt);
        for (int64_t j = 0; j < sides->columns; j++) {
            const struct column *c = &attempt->columns[j];
            const double plain = backward_error(c->residual.plain, source->norm, c->x.plain, c->b.plain);
            const double scaled = backward_error(c->residual.scaled, source->scaled_norm, c->x.scaled, c->b.scaled);
            errors->reported = fmax(errors->reported, j < sides->reported ? plain : 0);
            errors->worst = fmax(errors->worst, fmax(plain, scaled));
        }
    }
    yoke_broadcast(source->runtime, errors, sizeof *errors);
    return YOKE_OK;
}

/* x += A^-1 residual. */
static yoke_status correct(struct attempt *attempt)
{
    const int64_t columns = attempt->sides->columns, count = yoke_bulk_count(attempt->source->order * columns);
    double *residual = attempt->residual;

    for (int64_t j = 0; residual && j < columns; j++)
        attempt->columns[j].scale = lu_scale_for(attempt->columns[j].residual.scaled);
    for (int64_t at = 0; residual && at < count; at += columns)
        for (int64_t j = 0; j < columns; j++)
            residual[at + j] *= attempt->columns[j].scale;
    YOKE_TRY(substitute(attempt, columns, residual, residual));
    for (int64_t at = 0; residual && at < count; at += columns)
        for (int64_t j = 0; j < columns; j++)
            attempt->sides->x[at + j] += residual[at + j] / attempt->columns[j].scale;
    return YOKE_OK;
}

static yoke_status solve_first(struct attempt *attempt)
{
    const struct lu_sides *sides = attempt->sides;
    if (attempt->precision == YOKE_DOUBLE)
        return substitute(attempt, sides->columns, sides->b, sides->x);
    if (attempt->residual) { /* as a correction to zero, which scales the columns */
        memset(sides->x, 0, yoke_bulk_count(attempt->source->order * sides->columns) * sizeof *sides->x);
        form_residual(attempt);
    }
    return correct(attempt);
}

/* Refinement aims at the backward error that elimination in double precision reaches on a random matrix, about
 * sqrt(n) / 2. It goes on while each step halves the error, and may stall a little short, where rounding in the
 * residual itself shows. Double-precision factors need it only if elimination has let their entries grow. */
static yoke_status solve_and_refine(struct attempt *attempt, yoke_lu_report *report, bool *converged)
{
    const struct lu_source *source = attempt->source;
    const bool in_double = attempt->precision == YOKE_DOUBLE, as_it_is = in_double && source->for_hpl;
    const double order = (double)source->order, start_s = yoke_now_s();
    const double aim = in_double ? fmax(order, 4) : sqrt(order) / 2, enough = in_double ? aim : fmax(sqrt(order), 4);
    struct errors errors;

    YOKE_TRY(solve_first(attempt));
    const double solved_s = yoke_now_s();
    YOKE_TRY(measure(attempt, &errors));
    for (double before = INFINITY; !as_it_is && report->refinements < MAX_REFINEMENTS; report->refinements++) {
        const bool gains = errors.worst > aim && errors.worst < before / 2;
        if (!(in_double ? gains : yoke_iterates(source->runtime, gains, report->refinements, USUAL_REFINEMENTS)))
            break;
        before = errors.worst;
        YOKE_TRY(correct(attempt));
        YOKE_TRY(measure(attempt, &errors));
    }
    report->solve_s = (as_it_is ? solved_s : yoke_now_s()) - start_s;
    report->scaled_residual = errors.reported / order;
    *converged = errors.worst <= enough;
    return YOKE_OK;
}

/* ---- The attempt ---- */

static yoke_status allocate(struct attempt *attempt)
{
    const struct lu_source *source = attempt->source;
    yoke_runtime *runtime = source->runtime;
    const bool leads = yoke_rank(runtime) == 0;
    const int64_t columns = attempt->sides->columns;

    YOKE_TRY(lu_check_room(runtime, source->order, attempt->precision));
    YOKE_TRY(lu_allocate(runtime, leads, source->order * columns, &attempt->residual));
    YOKE_TRY(lu_allocate(runtime, leads && !source->for_hpl, source->order * LU_PROBES, &attempt->probes));
    attempt->columns = calloc(columns, sizeof *attempt->columns);
    return yoke_agree(runtime, attempt->columns ? YOKE_OK : YOKE_FAIL(YOKE_FAILED, "out of memory"));
}

static yoke_status run(struct attempt *attempt, yoke_lu_report *report, bool *converged)
{
    const struct lu_source *source = attempt->source;
    yoke_runtime *runtime = source->runtime;
    const yoke_job fill = { .work = yoke_lu_operations(source->order),
                            .bytes = sizeof(double) * (double)source->order * (double)source->order,
                            .speed = lu_speed(attempt->precision),
                            .prepare = prepare_factors,
                            .submit = submit_fill,
                            .context = attempt,
                            .keep = &attempt->pool };

    YOKE_TRY(allocate(attempt));
    YOKE_TRY(yoke_run(runtime, &fill));
    const struct lu_tiling tiling = attempt->factors.matrix.tiling;
    const yoke_ranks grid = yoke_rank_grid(runtime, (int)tiling.process_rows);
    *report = (yoke_lu_report){ .forward_error = NAN,
                                .equilibrated = source->row_scales != NULL,
                                .block = tiling.block,
                                .process_rows = grid.rows,
                                .process_columns = grid.columns };
    if (attempt->probes)
        lu_probes_begin(source->order, attempt->probes);
    YOKE_TRY(solve_and_refine(attempt, report, converged));
    while (attempt->probe_solves_left > 0)
        YOKE_TRY(substitute(attempt, 0, NULL, NULL));
    const double condition = YOKE_OUTCOME(source->scaled_one_norm * attempt->inverse_norm, (double)source->order);
    report->rcond = source->for_hpl ? NAN : fmin(1, 1 / condition);
    yoke_broadcast(runtime, report, sizeof *report);
    return YOKE_OK;
}

yoke_status lu_attempt(struct lu_source *source, yoke_precision precision, const struct lu_sides *sides,
                       yoke_lu_report *report, bool *converged)
{
    struct attempt attempt = {
        .source = source, .sides = sides, .precision = precision, .probe_solves_left = source->for_hpl ? 0 : 2
    };
    const yoke_status status = run(&attempt, report, converged);

    yoke_pool_free(attempt.pool);
    free(attempt.residual);
    free(attempt.probes);
    free(attempt.columns);
    return status;
}
