/* Generated models. Equation i has an intercept, the endogenous variables that follow y_i, and a run of exogenous ones
 * that begins where the previous equation's ends, both cyclically. The intercepts are 1, the coefficients in G are 1,
 * and those in B alternate in sign, with magnitudes that sum to 1/2. */
#include "program.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { LANES = 16 }; /* rows that are solved together */

typedef double lanes[LANES];

struct shape {
    int64_t equations, exogenous, rows;
    int64_t endogenous_terms, exogenous_terms;
};

static int64_t least(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static yoke_status choose_shape(double available_bytes, struct shape *shape)
{
    *shape = (struct shape){ tsls_options.size[0], tsls_options.size[1], tsls_options.size[2],
                             tsls_options.endogenous_terms, tsls_options.exogenous_terms };
    if (shape->endogenous_terms < 0)
        shape->endogenous_terms = least(2, least(shape->equations, shape->exogenous) - 1);
    if (shape->exogenous_terms < 0)
        shape->exogenous_terms = least(5, shape->exogenous / (shape->endogenous_terms + 1));
    if (shape->endogenous_terms >= shape->equations || shape->exogenous_terms > shape->exogenous)
        return YOKE_FAIL(YOKE_INVALID,
                         "this --size allows at most %" PRId64 " endogenous and %" PRId64 " exogenous terms",
                         shape->equations - 1, shape->exogenous);

    const double values = (double)shape->rows * (double)(1 + shape->exogenous + shape->equations);
    const double terms = (double)shape->equations * (double)(1 + shape->endogenous_terms + shape->exogenous_terms);
    const double bytes = 2 * values * sizeof(double) + terms * (sizeof(int64_t) + sizeof(yoke_sem_coefficient));
    return yoke_check_memory(bytes, available_bytes, "the model and its data", "lower --size");
}

static yoke_status make_system(const struct shape *shape, yoke_system *system)
{
    const int64_t count = 1 + shape->endogenous_terms + shape->exogenous_terms;
    *system = (yoke_system){ .exogenous = 1 + shape->exogenous,
                             .endogenous = shape->equations,
                             .equation_count = shape->equations,
                             .term_count = shape->equations * count };
    YOKE_TRY(yoke_system_allocate(system));
    for (int j = 0; j < system->exogenous + system->endogenous; j++)
        YOKE_TRY(yoke_system_name(system, j, j ? j - 1 : YOKE_INTERCEPT, ""));
    for (int64_t i = 0; i < shape->equations; i++) {
        int64_t *term = system->terms + i * count;
        system->equations[i] = (yoke_sem_equation){ system->exogenous + i, count, term };
        *term++ = 0;
        for (int64_t j = 1; j <= shape->endogenous_terms; j++)
            *term++ = system->exogenous + (i + j) % shape->equations;
        for (int64_t j = 0; j < shape->exogenous_terms; j++)
            *term++ = 1 + (i * shape->exogenous_terms + j) % shape->exogenous;
    }
    return yoke_system_label(system);
}

static void add_lanes(double *restrict sum, double weight, const double *restrict values)
{
    for (int lane = 0; lane < LANES; lane++)
        sum[lane] += weight * values[lane];
}

/* One Gauss-Seidel sweep over y = B y + sources, which at least halves the error. Returns whether y has settled. */
static bool sweep(const yoke_system *system, int64_t endogenous_terms, lanes *sources, lanes *values)
{
    bool settled = true;
    for (int64_t i = system->equation_count - 1; i >= 0; i--) {
        const yoke_sem_equation *equation = &system->equations[i];
        lanes sum = { 0 };
        add_lanes(sum, 1, sources[i]);
        for (int64_t j = 1; j <= endogenous_terms; j++)
            add_lanes(sum, (j % 2 ? 0.5 : -0.5) / (double)endogenous_terms, values[equation->terms[j]]);
        for (int lane = 0; lane < LANES; lane++) {
            settled &= fabs(sum[lane] - values[equation->response][lane]) < 1e-6;
            values[equation->response][lane] = sum[lane];
        }
    }
    return settled;
}

/* The exogenous variables and the errors are uniform, with mean 0 and variance 1. */
static void make_rows(uint64_t seed, const struct shape *shape, const yoke_system *system, int64_t first,
                      lanes *sources, lanes *values)
{
    const int64_t width = system->exogenous + system->endogenous;
    for (int64_t j = 0; j < width; j++)
        for (int lane = 0; lane < LANES; lane++)
            values[j][lane] = j ? sqrt(12) * (yoke_random_unit(seed, (uint64_t)((first + lane) * width + j)) - 0.5) : 1;
    for (int64_t i = 0; i < system->equation_count; i++) {
        const yoke_sem_equation *equation = &system->equations[i];
        for (int lane = 0; lane < LANES; lane++)
            sources[i][lane] = 1 + values[equation->response][lane];
        for (int64_t j = 1 + shape->endogenous_terms; j < equation->term_count; j++)
            add_lanes(sources[i], 1, values[equation->terms[j]]);
    }
    while (!sweep(system, shape->endogenous_terms, sources, values))
        continue;
}

yoke_status tsls_generate(uint64_t seed, double available_bytes, yoke_system *system, yoke_sample *sample)
{
    struct shape shape;
    YOKE_TRY(choose_shape(available_bytes, &shape));
    YOKE_TRY(make_system(&shape, system));
    const int64_t width = system->exogenous + system->endogenous;
    *sample = (yoke_sample){ .rows = shape.rows,
                             .values = yoke_bulk_allocate((size_t)(shape.rows * width) * sizeof(double)) };
    lanes *block = sample->values ? calloc((size_t)(width + shape.equations), sizeof *block) : NULL;
    if (!block)
        return TSLS_NO_MEMORY();
    for (int64_t first = 0; first < yoke_bulk_count(shape.rows); first += LANES) {
        make_rows(seed, &shape, system, first, block + width, block);
        for (int64_t row = first; row < least(first + LANES, shape.rows); row++)
            for (int64_t j = 0; j < width; j++)
                sample->values[row * width + j] = block[j][row - first];
    }
    free(block);
    return YOKE_OK;
}
