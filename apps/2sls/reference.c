/* --check: the two stages as in a textbook, by Gram-Schmidt on the original rows, for a sample of the equations. */
#include "program.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_CHECKED = 32 };

/* Of the change that replacing the whole response could make to a figure. */
static const double tolerance = 1e-8;

/* Orthonormal vectors, one after the other. */
struct basis {
    int64_t length, count;
    double *vectors;
};

struct reference {
    const struct tsls_state *state;
    struct basis instruments, terms; /* the terms are in the coordinates of the instruments */
    double *column, *projection;     /* of the lengths of those two */
    double *triangle;                /* R of the projected terms, column after column */
    double *solution;
};

static double dot(const double *a, const double *b, int64_t length)
{
    double sums[4] = { 0 };
    int64_t i = 0;
    for (; i + 4 <= length; i += 4)
        for (int lane = 0; lane < 4; lane++)
            sums[lane] += a[i + lane] * b[i + lane];
    for (; i < length; i++)
        sums[0] += a[i] * b[i];
    return sums[0] + sums[1] + sums[2] + sums[3];
}

/* Takes the basis out of `vector`, twice if much cancels, and returns the norm of the rest. */
static double project(const struct basis *basis, double *restrict vector, double *coordinates)
{
    double norm = sqrt(dot(vector, vector, basis->length));
    memset(coordinates, 0, (size_t)basis->count * sizeof *coordinates);
    for (int pass = 0; pass < 2; pass++) {
        for (int64_t j = 0; j < basis->count; j++) {
            const double *unit = basis->vectors + j * basis->length, along = dot(unit, vector, basis->length);
            for (int64_t i = 0; i < basis->length; i++)
                vector[i] -= along * unit[i];
            coordinates[j] += along;
        }
        const double before = norm;
        norm = sqrt(dot(vector, vector, basis->length));
        if (norm > before / 2)
            break;
    }
    return norm;
}

static void extend(struct basis *basis, const double *rest, double norm)
{
    for (int64_t i = 0; i < basis->length; i++)
        basis->vectors[basis->count * basis->length + i] = rest[i] / norm;
    basis->count++;
}

static double value(const struct tsls_state *state, int64_t row, int64_t variable)
{
    return state->sample.values[row * (state->system.exogenous + state->system.endogenous) + variable];
}

/* The first stage. Returns the norm of its residuals, which stay in `column`. */
static double regress(struct reference *reference, int64_t variable)
{
    for (int64_t row = 0; row < reference->instruments.length; row++)
        reference->column[row] = value(reference->state, row, variable);
    return project(&reference->instruments, reference->column, reference->projection);
}

/* The second stage, which leaves the estimates in `solution`. Returns the norm of the response. */
static double estimate(struct reference *reference, const yoke_sem_equation *equation)
{
    const int64_t count = equation->term_count;
    double *solution = reference->solution;
    reference->terms.count = 0;
    for (int64_t j = 0; j < count; j++) {
        double *column = reference->triangle + j * count;
        regress(reference, equation->terms[j]);
        column[j] = project(&reference->terms, reference->projection, column);
        extend(&reference->terms, reference->projection, column[j]);
    }
    const double unexplained = regress(reference, equation->response);
    const double explained = sqrt(dot(reference->projection, reference->projection, reference->terms.length));
    project(&reference->terms, reference->projection, solution);
    for (int64_t j = count - 1; j >= 0; j--) {
        solution[j] /= reference->triangle[j * count + j];
        for (int64_t i = 0; i < j; i++)
            solution[i] -= solution[j] * reference->triangle[j * count + i];
    }
    return hypot(explained, unexplained);
}

static double residual_norm(struct reference *reference, const yoke_sem_equation *equation)
{
    double ssr = 0;
    for (int64_t row = 0; row < reference->instruments.length; row++) {
        double residual = value(reference->state, row, equation->response);
        for (int64_t j = 0; j < equation->term_count; j++)
            residual -= reference->solution[j] * value(reference->state, row, equation->terms[j]);
        ssr += residual * residual;
    }
    return sqrt(ssr);
}

/* The norm of row `term` of R's inverse, which is the standard error over sigma. */
static double sensitivity(struct reference *reference, int64_t count, int64_t term)
{
    double *row = reference->projection;
    for (int64_t j = term; j < count; j++) {
        const double *column = reference->triangle + j * count;
        row[j] = ((j == term) - dot(row + term, column + term, j - term)) / column[j];
    }
    return sqrt(dot(row + term, row + term, count - term));
}

static yoke_status compare(const char *what, const char *label, double found, double wanted, double scale)
{
    if (fabs(found - wanted) <= tolerance * scale)
        return YOKE_OK;
    return YOKE_FAIL(YOKE_FAILED, "check failed: %s in equation %s is %.15g, but the reference has %.15g", what, label,
                     found, wanted);
}

static yoke_status check_equation(struct reference *reference, int64_t index)
{
    const struct tsls_state *state = reference->state;
    const yoke_sem_equation *equation = &state->system.equations[index];
    const char *label = state->system.labels[index];
    const int64_t count = equation->term_count, df = state->sample.rows - count;
    const double response = estimate(reference, equation), residuals = residual_norm(reference, equation);
    const double size = fmax(response, residuals);
    YOKE_TRY(compare("the norm of the residuals", label, sqrt(state->fits[index].ssr), residuals, size));
    for (int64_t j = 0; j < count; j++) {
        const yoke_sem_coefficient *term = tsls_coefficients(state, index) + j;
        const double gain = sensitivity(reference, count, j);
        YOKE_TRY(compare("an estimate", label, term->estimate, reference->solution[j], gain * size));
        if (df > 0)
            YOKE_TRY(compare("a standard error", label, term->standard_error, gain * residuals / sqrt((double)df),
                             gain * size));
    }
    return YOKE_OK;
}

static yoke_status check_equations(struct reference *reference, uint64_t seed)
{
    const struct tsls_state *state = reference->state;
    for (int64_t j = 0; j < state->system.exogenous; j++)
        if (!yoke_sem_is_collinear(state->factor, j))
            extend(&reference->instruments, reference->column, regress(reference, j));
    const int64_t count = state->system.equation_count, step = (count + MOST_CHECKED - 1) / MOST_CHECKED;
    for (int64_t i = (int64_t)(yoke_seeded_bits(seed, 0) % (uint64_t)step); i < count; i += step)
        if (state->fits[i].verdict == YOKE_SEM_IDENTIFIED)
            YOKE_TRY(check_equation(reference, i));
    return YOKE_OK;
}

yoke_status tsls_check(yoke_case *run)
{
    const struct tsls_state *state = run->state;
    if (yoke_rank(run->runtime) != 0)
        return YOKE_OK;
    /* An identified equation has at most as many terms as there are instruments. */
    const int64_t rows = state->sample.rows, rank = yoke_sem_instrument_rank(state->factor);
    double *memory = calloc((size_t)((rank + 1) * (rows + 2 * rank)), sizeof *memory);
    if (!memory)
        return TSLS_NO_MEMORY();
    struct reference reference = { .state = state, .instruments = { .length = rows, .vectors = memory } };
    reference.column = memory + rank * rows;
    reference.terms = (struct basis){ .length = rank, .vectors = reference.column + rows };
    reference.projection = reference.terms.vectors + rank * rank;
    reference.triangle = reference.projection + rank;
    reference.solution = reference.triangle + rank * rank;
    const yoke_status status = check_equations(&reference, run->seed);
    free(memory);
    if (status == YOKE_OK)
        yoke_note(run->runtime, "check passed: sampled equations agree with a plain solver");
    return status;
}
