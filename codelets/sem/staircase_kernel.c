/* Householder reflections that span only the steps of a staircase, and the two kernels that rest on them. */
#include "staircase.h"

#include <yoke/simd.h>

enum { LANES = YOKE_F64_LANES };

/* ---- A vector against a group of columns ---- */

/* Some rows of a column, as whole aligned vectors of which the first and the last are zero outside those rows. */
struct span {
    const double *values;
    int64_t first, last;
    yoke_f64 at_first, at_last;
};

static inline struct span span_of(const double *values, int64_t begin, int64_t end)
{
    const int64_t first = begin & -(int64_t)LANES, last = (end - 1) & -(int64_t)LANES;
    const yoke_i64 inside = ~yoke_mask_first(begin - first) & yoke_mask_first(end - first);
    return (struct span){ values, first, last, yoke_f64_load_where(inside, values + first),
                          yoke_f64_load_where(yoke_mask_first(last > first ? end - last : 0), values + last) };
}

static inline void add_products(yoke_f64 sums[], yoke_f64 v, const double *group, int64_t stride, int count)
{
    YOKE_UNROLL_FULLY
    for (int c = 0; c < count; c++)
        sums[c] = yoke_f64_fma(v, yoke_f64_load(group + c * stride), sums[c]);
}

static inline void add_multiples(const double weights[], yoke_f64 v, double *group, int64_t stride, int count)
{
    YOKE_UNROLL_FULLY
    for (int c = 0; c < count; c++)
        yoke_f64_store(group + c * stride,
                       yoke_f64_fma(v, yoke_f64_splat(weights[c]), yoke_f64_load(group + c * stride)));
}

/* Two sets of sums hide the latency of the additions. */
static inline __attribute__((always_inline)) void dot_span(struct span v, const double *group, int64_t stride,
                                                           int count, double dots[])
{
    yoke_f64 even[SEM_GROUP] = { 0 }, odd[SEM_GROUP] = { 0 };
    int64_t i = v.first + LANES;
    add_products(even, v.at_first, group + v.first, stride, count);
    add_products(odd, v.at_last, group + v.last, stride, count);
    for (; i + LANES < v.last; i += (int64_t)2 * LANES) {
        add_products(even, yoke_f64_load(v.values + i), group + i, stride, count);
        add_products(odd, yoke_f64_load(v.values + i + LANES), group + i + LANES, stride, count);
    }
    if (i < v.last)
        add_products(even, yoke_f64_load(v.values + i), group + i, stride, count);
    YOKE_UNROLL_FULLY
    for (int c = 0; c < count; c++)
        dots[c] = yoke_f64_sum(even[c] + odd[c]);
}

static inline __attribute__((always_inline)) void add_span(struct span v, const double weights[], double *group,
                                                           int64_t stride, int count)
{
    add_multiples(weights, v.at_first, group + v.first, stride, count);
    for (int64_t i = v.first + LANES; i < v.last; i += LANES)
        add_multiples(weights, yoke_f64_load(v.values + i), group + i, stride, count);
    if (v.last > v.first)
        add_multiples(weights, v.at_last, group + v.last, stride, count);
}

static double squares_of(const double *column, int64_t begin, int64_t end)
{
    double squares = 0;
    if (begin < end)
        dot_span(span_of(column, begin, end), column, 0, 1, &squares);
    return squares;
}

/* ---- Staircases ---- */

static inline __attribute__((always_inline)) void reflect(const struct sem_staircase *stairs, int64_t by, double *group,
                                                          int count)
{
    const struct sem_step step = stairs->steps[by];
    const int64_t stride = stairs->stride;
    if (step.reflection.scale == 0)
        return;
    const struct span tail =
        span_of(stairs->values + by * stride, yoke_max(step.pivot + 1, stairs->gap_end), step.height);
    double weights[SEM_GROUP], heads[SEM_GROUP];
    dot_span(tail, group, stride, count, weights);
    YOKE_UNROLL_FULLY
    for (int c = 0; c < count; c++) {
        heads[c] = group[c * stride + step.pivot];
        weights[c] = -step.reflection.scale * (weights[c] + step.reflection.lead * heads[c]);
    }
    add_span(tail, weights, group, stride, count);
    YOKE_UNROLL_FULLY
    for (int c = 0; c < count; c++)
        group[c * stride + step.pivot] = heads[c] + weights[c] * step.reflection.lead;
}

static bool take_step(struct sem_step *step, double *column, int64_t pivot, int64_t gap_end)
{
    const double head = pivot < step->height ? column[pivot] : 0;
    const double tail_squares = squares_of(column, yoke_max(pivot + 1, gap_end), step->height);
    if (head * head + tail_squares <= step->floor) {
        step->pivot = -1;
        step->reflection.scale = 0;
        return false;
    }
    step->pivot = pivot;
    step->reflection = sem_reflection_of(head, tail_squares);
    column[pivot] = step->reflection.diagonal;
    return true;
}

/* Left-looking: a group takes all earlier reflections while it is in the cache, and then makes its own. */
int64_t YOKE_ISA_NAME(sem_triangularize)(const struct sem_staircase *stairs)
{
    int64_t rank = 0;
    for (int64_t first = 0; first < stairs->columns; first += SEM_GROUP) {
        const int64_t end = yoke_min(first + SEM_GROUP, stairs->columns);
        for (int64_t by = 0; by < yoke_min(first, stairs->step_count); by++)
            reflect(stairs, by, stairs->values + first * stairs->stride, SEM_GROUP);
        for (int64_t by = first; by < yoke_min(end, stairs->step_count); by++) {
            rank += take_step(&stairs->steps[by], stairs->values + by * stairs->stride, rank, stairs->gap_end);
            for (int64_t c = by + 1; c < end; c++)
                reflect(stairs, by, stairs->values + c * stairs->stride, 1);
        }
    }
    return rank;
}

/* Two groups of spare vectors follow the columns, and then come the steps. */
static struct sem_staircase staircase_in(double *slot, int64_t rows, int64_t columns)
{
    double *values = slot + -(uintptr_t)slot / sizeof(double) % SEM_LINE;
    const int64_t stride = sem_stride(rows), padded = sem_round_up(columns, SEM_GROUP);
    memset(values + columns * stride, 0, (padded - columns) * stride * sizeof(double));
    return (struct sem_staircase){ .values = values,
                                   .stride = stride,
                                   .columns = columns,
                                   .step_count = columns,
                                   .steps = (struct sem_step *)(values + (padded + (int64_t)2 * SEM_GROUP) * stride) };
}

static void set_column(const struct sem_staircase *stairs, int64_t column, const double *from, int64_t height)
{
    double *to = stairs->values + column * stairs->stride;
    memcpy(to, from, height * sizeof(double));
    memset(to + height, 0, (sem_round_up(height, SEM_LINE) - height) * sizeof(double));
}

/* ---- Rows that join a triangle ---- */

YOKE_HOST_KERNEL(sem_absorb)
{
    const struct sem_absorb_args *args = task->args;
    const int64_t n = args->variables, stride = sem_stride(n), top = sem_round_up(n, SEM_LINE);
    const yoke_shape shape = task->shape[SEM_ABSORBED_ROWS];
    const int64_t rows = args->from_triangle ? n : shape.rows;
    const int64_t down = args->from_triangle ? 1 : shape.stride, across = args->from_triangle ? stride : 1;
    const double *from = task->data[SEM_ABSORBED_ROWS];
    double *triangle = task->data[SEM_ABSORBED_TRIANGLE];
    struct sem_staircase stairs =
        staircase_in(task->data[SEM_ABSORBED_SCRATCH], top + yoke_min(rows, SEM_CHUNK_ROWS), n);
    stairs.gap_end = top;

    if (args->into_empty)
        memset(triangle, 0, n * stride * sizeof(double));
    for (int64_t c = 0; c < n; c++)
        set_column(&stairs, c, triangle + c * stride, n);
    for (int64_t done = 0; done < rows; done += SEM_CHUNK_ROWS) {
        const int64_t count = yoke_min(rows - done, SEM_CHUNK_ROWS);
        for (int64_t c = 0; c < n; c++) {
            double *to = stairs.values + c * stairs.stride + top;
            for (int64_t r = 0; r < count; r++)
                to[r] = from[(done + r) * down + c * across];
            memset(to + count, 0, (sem_round_up(count, SEM_LINE) - count) * sizeof(double));
            stairs.steps[c] = (struct sem_step){ .height = top + (args->from_triangle ? c + 1 : count), .floor = -1 };
        }
        YOKE_ISA_NAME(sem_triangularize)(&stairs);
    }
    for (int64_t c = 0; c < n; c++)
        memcpy(triangle + c * stride, stairs.values + c * stairs.stride, n * sizeof(double));
    return YOKE_OK;
}

/* ---- Equations ---- */

/* Back substitution with the leading `order` columns, for `count` vectors. */
static inline __attribute__((always_inline)) void substitute(const struct sem_staircase *stairs, int64_t order,
                                                             double *group, int count)
{
    const int64_t stride = stairs->stride;
    for (int64_t j = order - 1; j >= 0; j--) {
        const double *column = stairs->values + j * stride;
        const double inverse = 1 / column[j];
        double weights[SEM_GROUP];
        YOKE_UNROLL_FULLY
        for (int c = 0; c < count; c++)
            weights[c] = -group[c * stride + j] * inverse;
        if (j > 0)
            add_span(span_of(column, 0, j), weights, group, stride, count);
        YOKE_UNROLL_FULLY
        for (int c = 0; c < count; c++)
            group[c * stride + j] = -weights[c];
    }
}

static struct sem_staircase staircase_of(const struct sem_problem *problem)
{
    struct sem_staircase stairs = staircase_in(problem->slot, problem->sizes.variables, problem->plan.terms + 1);
    stairs.step_count = problem->plan.terms;
    return stairs;
}

static double *spare_of(const struct sem_staircase *stairs)
{
    return stairs->values + sem_round_up(stairs->columns, SEM_GROUP) * stairs->stride;
}

/* The rows of Q'u from `begin` on. */
static void find_residuals(const struct sem_problem *problem, int64_t begin, double *residuals)
{
    const struct sem_sizes sizes = problem->sizes;
    memcpy(residuals + begin, problem->triangle + problem->plan.response * sizes.stride + begin,
           (sizes.variables - begin) * sizeof(double));
    for (int64_t j = 0; j < problem->plan.terms; j++) {
        const int64_t variable = problem->terms[j];
        const int64_t end = variable < sizes.exogenous ? problem->variables[variable].height : variable + 1;
        const double *column = problem->triangle + variable * sizes.stride;
        const double estimate = problem->raw[sem_raw_index(j, SEM_ESTIMATE)];
#pragma omp simd
        for (int64_t i = begin; i < end; i++)
            residuals[i] -= estimate * column[i];
    }
}

void YOKE_ISA_NAME(sem_estimate)(const struct sem_problem *problem, double *residuals)
{
    const struct sem_sizes sizes = problem->sizes;
    const struct sem_staircase stairs = staircase_of(problem);
    const int64_t n = problem->plan.terms;
    for (int64_t j = 0; j < n; j++) {
        const struct sem_variable variable = problem->variables[problem->terms[j]];
        set_column(&stairs, j, problem->triangle + problem->terms[j] * sizes.stride, variable.height);
        stairs.steps[j] = (struct sem_step){ .height = variable.height, .floor = variable.floor };
    }
    set_column(&stairs, n, problem->triangle + problem->plan.response * sizes.stride, sizes.rank);

    if (YOKE_ISA_NAME(sem_triangularize)(&stairs) < n) {
        int64_t dependent = 0;
        while (stairs.steps[dependent].pivot >= 0)
            dependent++;
        problem->raw[SEM_DEPENDENT] = (double)dependent;
        return;
    }
    double *response = stairs.values + n * stairs.stride;
    problem->raw[SEM_DEPENDENT] = -1;
    problem->raw[SEM_INSIDE_SSR] = squares_of(response, n, sizes.rank);
    substitute(&stairs, n, response, 1);
    for (int64_t j = 0; j < n; j++)
        problem->raw[sem_raw_index(j, SEM_ESTIMATE)] = response[j];
    if (residuals)
        find_residuals(problem, 0, residuals);
}

/* With Z'PZ = R'R, the diagonal of its inverse holds the sums of squares of the rows of R^-1. */
static void find_variances(const struct sem_staircase *stairs, double *raw)
{
    const int64_t n = stairs->step_count, stride = stairs->stride;
    double *group = spare_of(stairs), *sums = group + SEM_GROUP * stride;
    memset(sums, 0, n * sizeof(double));
    for (int64_t first = 0; first < n; first += SEM_GROUP) {
        const int64_t order = yoke_min(first + SEM_GROUP, n);
        for (int64_t c = 0; c < SEM_GROUP; c++) {
            memset(group + c * stride, 0, sem_round_up(order, SEM_LINE) * sizeof(double));
            group[c * stride + first + c] = first + c < n;
        }
        substitute(stairs, order, group, SEM_GROUP);
        for (int64_t c = 0; c < SEM_GROUP; c++)
#pragma omp simd
            for (int64_t i = 0; i < order; i++)
                sums[i] += group[c * stride + i] * group[c * stride + i];
    }
    for (int64_t j = 0; j < n; j++)
        raw[sem_raw_index(j, SEM_VARIANCE)] = sums[j];
}

static void fit(const struct sem_problem *problem)
{
    YOKE_ISA_NAME(sem_estimate)(problem, NULL);
    if (problem->raw[SEM_DEPENDENT] >= 0)
        return;
    const struct sem_staircase stairs = staircase_of(problem);
    find_variances(&stairs, problem->raw);
    for (int64_t j = problem->plan.exogenous_terms; j < problem->plan.terms; j++)
        problem->raw[sem_raw_index(j, SEM_EXPLAINED)] =
            squares_of(stairs.values + j * stairs.stride, problem->plan.exogenous_terms, j + 1);

    double *residuals = spare_of(&stairs);
    memset(residuals, 0, stairs.stride * sizeof(double));
    find_residuals(problem, problem->sizes.rank, residuals);
    problem->raw[SEM_OUTSIDE_SSR] = squares_of(residuals, problem->sizes.rank, problem->sizes.variables);
}

static yoke_status fit_share(const yoke_task *task, yoke_share share, void *context)
{
    (void)context;
    const struct sem_args *args = task->args;
    const yoke_shape batch = task->shape[SEM_RAW];
    for (int64_t e = share.begin; e < share.end; e++) {
        const struct sem_plan plan = ((const struct sem_plan *)task->data[SEM_PLANS])[batch.first_row + e];
        if (plan.wanted)
            fit(&(struct sem_problem){ .sizes = args->sizes,
                                       .triangle = task->data[SEM_TRIANGLE],
                                       .variables = task->data[SEM_VARIABLES],
                                       .plan = plan,
                                       .terms = (const int32_t *)task->data[SEM_TERMS] + plan.first_term,
                                       .slot = (double *)task->data[SEM_SCRATCH] + share.member * args->slot_doubles,
                                       .raw = (double *)task->data[SEM_RAW] + e * batch.stride });
    }
    return YOKE_OK;
}

YOKE_HOST_KERNEL(sem_fit)
{
    return yoke_team_split(task, task->shape[SEM_RAW].rows, 1, fit_share, NULL);
}

void YOKE_ISA_NAME(sem_add_offsets)(const double *values, int64_t rows, int64_t columns, double *sums, double *squares)
{
    for (int64_t r = 0; r < rows; r++) {
#pragma omp simd
        for (int64_t c = 0; c < columns; c++) {
            const double offset = values[r * columns + c] - values[c];
            sums[c] += offset;
            squares[c] += offset * offset;
        }
    }
}
