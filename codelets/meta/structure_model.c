/* The instance of the sem problem, and the algebra of one model. */
#include "structure_model.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* ---- Models ---- */

size_t structure_instance_bytes(const struct structure *instance)
{
    return sizeof *instance + instance->variables * instance->variables * sizeof(double) + instance->factor_bytes;
}

/* Its columns fill whole vectors, and each of its four parts may have a row of padding. The scores take another row,
 * and the pivot another column. */
static size_t table_bytes(const struct structure *instance)
{
    enum { MOST_LANES = 8 };
    const int64_t columns = MOST_LANES * yoke_divide_up(structure_fit_length(instance), MOST_LANES);
    return (columns + 1) * (3 * instance->variables + 4 + 1) * sizeof(double);
}

size_t structure_scratch_bytes(const struct structure *instance)
{
    const int64_t count = instance->equations, entries = count * instance->variables;
    const int64_t doubles = (count + 1) * structure_fit_length(instance) + instance->variables;
    return table_bytes(instance) + instance->factor_bytes + doubles * sizeof(double) +
           entries * (sizeof(int64_t) + sizeof(int32_t)) +
           count * (sizeof(yoke_sem_equation) + sizeof(yoke_sem_verdict));
}

struct structure_model structure_model_of(const yoke_meta_element *element)
{
    const struct structure *instance = element->instance;
    const int64_t count = instance->equations;
    const double *packed = instance->tables + instance->variables * instance->variables;
    char *room = (char *)element->scratch + table_bytes(instance);
    struct structure_model model = { .instance = instance,
                                     .factor = yoke_sem_unpack(packed, room),
                                     .pattern = element->solution,
                                     .table = element->scratch,
                                     .fits = element->state,
                                     .basis = (double *)(room + instance->factor_bytes) };
    model.trial = model.basis + count * structure_fit_length(instance);
    model.estimates = model.trial + structure_fit_length(instance);
    model.terms = (int64_t *)(model.estimates + instance->variables);
    model.equations = (yoke_sem_equation *)(model.terms + count * instance->variables);
    model.verdicts = (yoke_sem_verdict *)(model.equations + count);
    model.copy = (int32_t *)(model.verdicts + count);
    return model;
}

static yoke_sem_equation list_terms(const struct structure_model *model, int64_t equation)
{
    const int64_t width = model->instance->variables;
    int64_t *terms = model->terms + equation * width, count = 0;
    for (int64_t variable = 0; variable < width; variable++)
        if (model->pattern[equation * width + variable])
            terms[count++] = variable;
    return (yoke_sem_equation){ model->instance->exogenous + equation, count, terms };
}

int64_t structure_fit(const struct structure_model *model, int64_t equation, double *fit)
{
    const struct structure *instance = model->instance;
    const yoke_sem_equation listed = list_terms(model, equation);
    yoke_sem_verdict verdict;
    if (yoke_sem_estimate(model->factor, &listed, &verdict, model->estimates, fit) != YOKE_OK ||
        verdict != YOKE_SEM_IDENTIFIED)
        return -1;

    double *row = fit + instance->variables;
    memset(row, 0, instance->equations * sizeof *row);
    row[equation] = 1;
    for (int64_t j = 0; j < listed.term_count; j++) {
        const int64_t other = listed.terms[j] - instance->exogenous;
        if (other >= 0)
            row[other] = -model->estimates[j] * instance->scales[other] / instance->scales[equation];
    }
    return listed.term_count;
}

int64_t structure_unidentified(const struct structure_model *model)
{
    const int64_t count = model->instance->equations;
    for (int64_t e = 0; e < count; e++)
        model->equations[e] = list_terms(model, e);
    if (yoke_sem_identify(model->instance->exogenous, count, model->equations, count, model->verdicts) != YOKE_OK)
        return 0;
    for (int64_t e = 0; e < count; e++)
        if (model->verdicts[e] != YOKE_SEM_IDENTIFIED)
            return e;
    return -1;
}

/* ---- Costs ---- */

/* Loops of fixed length are vectorised at -O2. */
enum { LANES = 4 };

static double dot(const double *first, const double *second, int64_t length)
{
    double sums[LANES] = { 0 }, rest = 0;
    int64_t i = 0;
    for (; i + LANES <= length; i += LANES)
        for (int lane = 0; lane < LANES; lane++)
            sums[lane] += first[i + lane] * second[i + lane];
    for (; i < length; i++)
        rest += first[i] * second[i];
    return (sums[0] + sums[2]) + (sums[1] + sums[3]) + rest;
}

static void subtract(double *restrict vector, double weight, const double *restrict other, int64_t length)
{
    int64_t i = 0;
    for (; i + LANES <= length; i += LANES)
        for (int lane = 0; lane < LANES; lane++)
            vector[i + lane] -= weight * other[i + lane];
    for (; i < length; i++)
        vector[i] -= weight * other[i];
}

/* A step of modified Gram-Schmidt. Returns the length that remained. */
static double orthonormalize(const double *basis, int64_t stride, int64_t count, double *vector, int64_t length)
{
    for (const double *unit = basis; unit < basis + count * stride; unit += stride)
        subtract(vector, dot(unit, vector, length), unit, length);
    const double norm = sqrt(dot(vector, vector, length)), scale = 1 / norm;
    for (int64_t i = 0; i < length; i++)
        vector[i] *= scale;
    return norm;
}

/* Puts a fit in row `count` of the basis. Returns the logarithm of what it adds to the residuals' volume over what it
 * adds to that of the coefficients. Summed over the equations, that is ln sqrt(det N S) - ln |det(I - B)|. */
static double extend_basis(const struct structure_model *model, int64_t count, const double *fit)
{
    const int64_t stride = structure_fit_length(model->instance), width = model->instance->variables;
    double *row = memcpy(model->basis + count * stride, fit, stride * sizeof *fit);
    return log(orthonormalize(model->basis, stride, count, row, width) /
               orthonormalize(model->basis + width, stride, count, row + width, stride - width));
}

int64_t structure_criterion(const struct structure_model *model, int64_t tried)
{
    const struct structure *instance = model->instance;
    const double rows = (double)instance->rows, count = (double)instance->equations;
    double logarithms = 0, parameters = count * (count + 1) / 2;
    for (int64_t e = 0; e < instance->equations; e++)
        logarithms += extend_basis(model, e, e == tried ? model->trial : structure_fit_of(model, e));
    for (int64_t i = 0; i < instance->equations * instance->variables; i++)
        parameters += model->pattern[i];
    const double value = rows * (2 * logarithms + count * (1 + log(2 * M_PI / rows))) + instance->penalty * parameters;
    return fabs(value / YOKE_STRUCTURE_UNIT) < (double)YOKE_META_INFEASIBLE ? llround(value / YOKE_STRUCTURE_UNIT)
                                                                            : YOKE_META_INFEASIBLE;
}

int64_t structure_cost(const yoke_meta_element *element)
{
    const struct structure_model model = structure_model_of(element);
    for (int64_t e = 0; e < model.instance->equations; e++)
        if (structure_fit(&model, e, structure_fit_of(&model, e)) < 0)
            return YOKE_META_INFEASIBLE;
    return structure_unidentified(&model) < 0 ? structure_criterion(&model, -1) : YOKE_META_INFEASIBLE;
}

/* ---- The instance ---- */

static yoke_status refuse_variable(const yoke_structure_data *data, int64_t variable, const char *remedy)
{
    char number[32];
    snprintf(number, sizeof number, "variable %" PRId64, variable);
    return YOKE_FAIL(YOKE_INVALID, "\"%s\" is constant or a linear combination of other variables; %s",
                     data->names ? data->names[variable] : number, remedy);
}

/* An identity among the variables would make the likelihood infinite. */
static yoke_status find_scales(const yoke_structure_data *data, const struct structure_model *model, double *scales)
{
    const int64_t width = model->instance->variables;
    for (int64_t variable = 0; variable < data->exogenous; variable++) {
        if (yoke_sem_is_collinear(model->factor, variable))
            return refuse_variable(data, variable, "leave it out");
        model->terms[variable] = variable;
    }
    for (int64_t e = 0; e < data->endogenous; e++) {
        const yoke_sem_equation reduced = { data->exogenous + e, data->exogenous, model->terms };
        double *residuals = model->basis + e * width, squares = 0;
        YOKE_TRY(yoke_sem_estimate(model->factor, &reduced, model->verdicts, NULL, residuals));
        for (const double *row = data->values; row < data->values + data->rows * width; row += width)
            squares += row[reduced.response] * row[reduced.response];
        scales[e] = sqrt(dot(residuals, residuals, width));
        if (!(orthonormalize(model->basis, width, e, residuals, width) > YOKE_SEM_TOLERANCE * sqrt(squares)))
            return refuse_variable(data, reduced.response, "an identity has no likelihood, so leave it out");
    }
    return YOKE_OK;
}

/* A variable is the residual of an equation without terms. */
static yoke_status compress_variables(const struct structure_model *model, struct structure *instance)
{
    const double tolerance = 10 * YOKE_SEM_TOLERANCE; /* so that the estimator accepts what the search does */
    const int64_t width = instance->variables;
    for (int64_t variable = 0; variable < width; variable++) {
        const yoke_sem_equation empty = { .response = variable };
        YOKE_TRY(yoke_sem_estimate(model->factor, &empty, model->verdicts, NULL, model->trial));
        instance->floors[variable] = tolerance * tolerance * dot(model->trial, model->trial, width);
        for (int64_t row = 0; row < width; row++)
            instance->tables[row * width + variable] = model->trial[row];
    }
    return YOKE_OK;
}

static yoke_status check_data(const yoke_structure_data *data)
{
    if (data->endogenous < 1 || data->endogenous > YOKE_STRUCTURE_MAX_EQUATIONS || data->exogenous < 2 ||
        data->exogenous > YOKE_STRUCTURE_MAX_VARIABLES - data->endogenous)
        return YOKE_FAIL(YOKE_INVALID,
                         "there are %" PRId64 " endogenous variables and %" PRId64 " exogenous ones beside the "
                         "intercept; the search takes 1 to %d of the first, 1 or more of the second, and %d in all",
                         data->endogenous, data->exogenous - 1, YOKE_STRUCTURE_MAX_EQUATIONS,
                         YOKE_STRUCTURE_MAX_VARIABLES - 1);
    if (data->rows <= data->exogenous + data->endogenous)
        return YOKE_FAIL(YOKE_INVALID, "%" PRId64 " rows are too few; these variables need at least %" PRId64,
                         data->rows, data->exogenous + data->endogenous + 1);
    if (!(data->penalty >= 0 && data->penalty <= 1e6))
        return YOKE_FAIL(YOKE_INVALID, "the penalty is %g; it must be from 0 to 1e6", data->penalty);
    return YOKE_OK;
}

yoke_status yoke_structure_create(const yoke_structure_data *data, void **instance, size_t *bytes)
{
    void *packed;
    size_t packed_bytes;
    *instance = NULL;
    YOKE_TRY(check_data(data));
    YOKE_TRY(yoke_sem_pack(&(yoke_sem_data){ data->rows, data->exogenous, data->endogenous, data->values }, &packed,
                           &packed_bytes));
    const struct structure header = { .rows = data->rows,
                                      .exogenous = data->exogenous,
                                      .equations = data->endogenous,
                                      .variables = data->exogenous + data->endogenous,
                                      .factor_bytes = (int64_t)packed_bytes,
                                      .penalty = data->penalty,
                                      .term_price = exp(fmin(data->penalty / (double)data->rows, 100)) };
    *bytes = structure_instance_bytes(&header);
    struct structure *made = malloc(*bytes);
    void *scratch = malloc(structure_scratch_bytes(&header));
    yoke_status status = YOKE_FAILED;
    if (made && scratch) {
        *made = header;
        memcpy(made->tables + header.variables * header.variables, packed, packed_bytes);
        const struct structure_model model =
            structure_model_of(&(yoke_meta_element){ .instance = made, .scratch = scratch });
        status = find_scales(data, &model, made->scales);
        status = status == YOKE_OK ? compress_variables(&model, made) : status;
    } else {
        status = YOKE_FAIL(status, "out of memory for the factored data");
    }
    free(packed);
    free(scratch);
    if (status == YOKE_OK)
        *instance = made;
    else
        free(made);
    return status;
}
