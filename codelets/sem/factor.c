/* Factoring the data: the checks before the QR, and the search for collinear instruments after it. */
#include "factor.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <yoke/outcome.h>

/* Squares and their sums stay far from overflow and underflow. */
static const double LARGEST = 1e100, SMALLEST = 1e-100;

yoke_status sem_check_variables(int64_t exogenous, int64_t endogenous)
{
    if (exogenous < 0 || endogenous < 0 || exogenous > YOKE_SEM_MAX_VARIABLES - endogenous ||
        exogenous + endogenous == 0)
        return YOKE_FAIL(YOKE_INVALID,
                         "there are %" PRId64 " exogenous and %" PRId64 " endogenous variables; together they must be "
                         "from 1 to %d",
                         exogenous, endogenous, YOKE_SEM_MAX_VARIABLES);
    return YOKE_OK;
}

static yoke_status check_data(const yoke_sem_data *data, int64_t available_bytes)
{
    YOKE_TRY(sem_check_variables(data->exogenous, data->endogenous));
    if (data->rows < 1 || data->rows > YOKE_SEM_MAX_ROWS)
        return YOKE_FAIL(YOKE_INVALID, "the data have %" PRId64 " rows; they must have from 1 to %d", data->rows,
                         YOKE_SEM_MAX_ROWS);
    const int64_t n = data->exogenous + data->endogenous;
    if (2 * n * n * (int64_t)sizeof(double) > available_bytes)
        return YOKE_FAIL(YOKE_FAILED, "out of memory for the factor of %" PRId64 " variables", n);
    return YOKE_OK;
}

static yoke_status check_column(const yoke_sem_data *data, int64_t column)
{
    double largest = 0;
    for (int64_t r = 0, count = yoke_bulk_count(data->rows); r < count; r++) {
        const double value = data->values[r * (data->exogenous + data->endogenous) + column];
        if (!(fabs(value) <= LARGEST))
            return YOKE_FAIL(YOKE_INVALID,
                             "variable %" PRId64 " is %g in row %" PRId64 "; values must be finite and within %g",
                             column, value, r, LARGEST);
        largest = fmax(largest, fabs(value));
    }
    if (largest > 0 && largest < SMALLEST)
        return YOKE_FAIL(YOKE_INVALID, "variable %" PRId64 " is nowhere above %g; rescale it", column, SMALLEST);
    return YOKE_OK;
}

/* One pass, about the first row so that a large mean cancels nothing. Only an odd sum leads to a look at its column. */
static yoke_status survey(const yoke_sem_data *data, yoke_sem_factor *factor)
{
    static sem_offset_adder *const add_offsets[YOKE_ISA_COUNT] = YOKE_HOST_KERNELS(sem_add_offsets);
    const int64_t n = factor->sizes.variables;
    if (!data->values)
        return YOKE_FAIL(YOKE_INVALID, "the data have no values");
    const double *origin = data->values, rows = (double)data->rows;
    double *sums = calloc(2 * n, sizeof *sums);
    if (!sums)
        return YOKE_FAIL(YOKE_FAILED, "out of memory for the variables' means");
    double *squares = sums + n;
    add_offsets[factor->isa](data->values, yoke_bulk_count(data->rows), n, sums, squares);
    yoke_status status = YOKE_OK;
    for (int64_t c = 0; c < n && status == YOKE_OK; c++) {
        const double centered = squares[c] - sums[c] * sums[c] / rows, mean = origin[c] + sums[c] / rows;
        const double total = centered + rows * mean * mean;
        factor->variables[c].centered = centered;
        factor->variables[c].floor = YOKE_SEM_TOLERANCE * YOKE_SEM_TOLERANCE * total;
        if (!(total > SMALLEST && total < LARGEST))
            status = check_column(data, c);
    }
    free(sums);
    return status;
}

static size_t triangle_bytes(struct sem_sizes sizes)
{
    return sem_round_up(sizes.variables, SEM_GROUP) * sizes.stride * sizeof(double);
}

static yoke_status create(const yoke_sem_data *data, yoke_sem_factor **result)
{
    const int64_t n = data->exogenous + data->endogenous;
    yoke_sem_factor *factor = *result = calloc(1, sizeof *factor + n * sizeof *factor->variables);
    if (factor) {
        factor->rows = data->rows;
        factor->sizes = (struct sem_sizes){ .exogenous = data->exogenous, .variables = n, .stride = sem_stride(n) };
        factor->triangle = aligned_alloc(SEM_LINE * sizeof(double), triangle_bytes(factor->sizes));
    }
    if (!factor || !factor->triangle)
        return YOKE_FAIL(YOKE_FAILED, "out of memory for the factor of %" PRId64 " variables", n);
    yoke_prefer_huge_pages(factor->triangle, triangle_bytes(factor->sizes));
    /* Tasks clear the variables' own columns, and so share their page faults. */
    const int64_t stride = factor->sizes.stride;
    memset(factor->triangle + n * stride, 0, (sem_round_up(n, SEM_GROUP) - n) * stride * sizeof(double));
    return yoke_host_isa(&factor->isa);
}

/* A collinear instrument took a row of T in an arbitrary direction. Without a pivot for it, the instruments after it
 * form a staircase, and making that triangular moves the direction to the first-stage residuals. */
static yoke_status drop_collinear(yoke_sem_factor *factor)
{
    static sem_triangularizer *const triangularize[YOKE_ISA_COUNT] = YOKE_HOST_KERNELS(sem_triangularize);
    const struct sem_sizes sizes = factor->sizes;
    struct sem_step *steps = calloc(sizes.variables, sizeof *steps);
    if (!steps)
        return YOKE_FAIL(YOKE_FAILED, "out of memory for the instruments");
    for (int64_t c = 0; c < sizes.exogenous; c++)
        steps[c] = (struct sem_step){ .height = c + 1, .floor = factor->variables[c].floor };
    triangularize[factor->isa](&(struct sem_staircase){ .values = factor->triangle,
                                                        .stride = sizes.stride,
                                                        .columns = sizes.variables,
                                                        .step_count = sizes.exogenous,
                                                        .steps = steps });
    int64_t rank = 0;
    for (int64_t c = 0; c < sizes.variables; c++) {
        double *column = factor->triangle + c * sizes.stride;
        rank += c < sizes.exogenous && YOKE_OUTCOME(steps[c].pivot >= 0, true) && rank < factor->rows;
        factor->variables[c].height = rank;
        for (int64_t i = rank; i <= c; i++) {
            column[i] = c < sizes.exogenous ? 0 : column[i];
            factor->variables[c].outside += column[i] * column[i];
        }
    }
    factor->sizes.rank = rank;
    free(steps);
    return YOKE_OK;
}

static yoke_status factorize(yoke_runtime *runtime, const yoke_sem_data *data, yoke_sem_factor **result)
{
    const bool is_root = yoke_rank(runtime) == 0;
    YOKE_TRY(yoke_agree(runtime, check_data(data, yoke_available_bytes(runtime))));
    const yoke_status created = create(data, result);
    YOKE_TRY(yoke_agree(runtime, created));
    YOKE_TRY(created);
    yoke_sem_factor *factor = *result;
    YOKE_TRY(yoke_agree(runtime, is_root ? survey(data, factor) : YOKE_OK));
    YOKE_TRY(factor->sizes.variables <= YOKE_SEM_NARROW_COLUMNS ? sem_factor_bands(runtime, data, factor)
                                                                : sem_factor_blocks(runtime, data, factor));
    YOKE_TRY(yoke_agree(runtime, is_root ? drop_collinear(factor) : YOKE_OK));
    yoke_broadcast(runtime, &factor->sizes, sizeof factor->sizes);
    yoke_broadcast(runtime, factor->variables, factor->sizes.variables * sizeof *factor->variables);
    yoke_broadcast(runtime, factor->triangle, triangle_bytes(factor->sizes));
    return YOKE_OK;
}

yoke_status yoke_sem_factorize(yoke_runtime *runtime, const yoke_sem_data *data, yoke_sem_factor **factor)
{
    *factor = NULL;
    const yoke_status status = factorize(runtime, data, factor);
    if (status != YOKE_OK) {
        yoke_sem_factor_free(*factor);
        *factor = NULL;
    }
    return status;
}

/* A packed factor is the struct with its variables, and then the triangle. */
static size_t header_bytes(const yoke_sem_factor *factor)
{
    return sizeof *factor + factor->sizes.variables * sizeof *factor->variables;
}

static yoke_status pack(const yoke_sem_data *data, yoke_sem_factor *factor, void **block, size_t *bytes)
{
    factor->isa = YOKE_ISA_GENERIC;
    YOKE_TRY(survey(data, factor));
    YOKE_TRY(sem_factor_here(data, factor));
    YOKE_TRY(drop_collinear(factor));
    *bytes = header_bytes(factor) + triangle_bytes(factor->sizes);
    yoke_sem_factor *packed = *block = malloc(*bytes);
    if (!packed)
        return YOKE_FAIL(YOKE_FAILED, "out of memory for the packed factor");
    memcpy(mempcpy(packed, factor, header_bytes(factor)), factor->triangle, triangle_bytes(factor->sizes));
    packed->triangle = NULL;
    return YOKE_OK;
}

yoke_status yoke_sem_pack(const yoke_sem_data *data, void **block, size_t *bytes)
{
    yoke_sem_factor *factor = NULL;
    *block = NULL;
    YOKE_TRY(check_data(data, INT64_MAX));
    yoke_status status = create(data, &factor);
    if (status == YOKE_OK)
        status = pack(data, factor, block, bytes);
    yoke_sem_factor_free(factor);
    return status;
}

const yoke_sem_factor *yoke_sem_unpack(const void *block, void *room)
{
    yoke_sem_factor *factor = memcpy(room, block, header_bytes(block));
    factor->triangle = (double *)((const char *)block + header_bytes(block));
    return factor;
}

void yoke_sem_factor_free(yoke_sem_factor *factor)
{
    if (factor)
        free(factor->triangle);
    free(factor);
}

int64_t yoke_sem_instrument_rank(const yoke_sem_factor *factor)
{
    return factor->sizes.rank;
}

bool yoke_sem_is_collinear(const yoke_sem_factor *factor, int64_t exogenous_variable)
{
    const int64_t c = exogenous_variable;
    return c >= 0 && c < factor->sizes.exogenous &&
           factor->variables[c].height == (c > 0 ? factor->variables[c - 1].height : 0);
}

int64_t yoke_sem_residual_length(const yoke_sem_factor *factor)
{
    return factor->sizes.variables;
}
