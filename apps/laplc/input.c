/* The field, the coefficient and the first guess: read, or made from the seed. */
#include "../io/axes.h"
#include "program.h"

#include <math.h>
#include <string.h>

/* Counts the arrays that are still to come, among them the library's work fields. */
static yoke_status check_memory(const yoke_volume *field, double available_bytes)
{
    static const int arrays_of[] = { [LAPLC_GCR] = 7, [LAPLC_JACOBI] = 3, [LAPLC_APPLY] = 3 };
    const struct laplc_options *options = &laplc_options;
    const bool lacks_coefficient = options->field && !options->coefficient && options->method != LAPLC_JACOBI;
    const int arrays =
        arrays_of[options->method] - lacks_coefficient - (field->values != NULL) + (options->guess != NULL);
    const double cells = (double)field->size[0] * (double)field->size[1] * (double)field->size[2];
    const double bytes = cells * sizeof(double) * arrays;
    return yoke_check_memory(bytes, available_bytes, "the fields", "use fewer cells");
}

static yoke_status allocate(const yoke_volume *like, double **values)
{
    return yoke_volume_allocate((size_t)yoke_volume_count(like) * sizeof(double), values);
}

struct generation {
    const yoke_volume *field;
    double *coefficient; /* or NULL */
    uint64_t seed;
};

/* For Jacobi's method, a plate with one hot edge. Otherwise noise, with a coefficient between 1 and 2. */
static void generate_cells(int64_t begin, int64_t end, void *context)
{
    const struct generation made = *(const struct generation *)context;
    const bool plate = laplc_options.method == LAPLC_JACOBI;
    for (int64_t i = begin; i < end; i++)
        made.field->values[i] = plate ? i < made.field->size[1] : yoke_random_unit(made.seed, 2 * i) - 0.5;
    for (int64_t i = begin; made.coefficient && i < end; i++)
        made.coefficient[i] = 1 + yoke_random_unit(made.seed, 2 * i + 1);
}

static yoke_status generate(struct laplc_state *state, uint64_t seed)
{
    const bool with_coefficient = laplc_options.method != LAPLC_JACOBI && !laplc_options.coefficient;
    YOKE_TRY(allocate(&state->field, &state->field.values));
    if (with_coefficient)
        YOKE_TRY(allocate(&state->field, &state->coefficient.values));
    struct generation generation = { &state->field, with_coefficient ? state->coefficient.values : NULL, seed };
    yoke_bulk_split(yoke_volume_count(&state->field), sizeof(double), generate_cells, &generation);
    return YOKE_OK;
}

static yoke_status read_like(const yoke_volume *field, const char *name, yoke_volume *volume)
{
    char shape[YOKE_SHAPE_TEXT_BYTES], wanted[YOKE_SHAPE_TEXT_BYTES];
    YOKE_TRY(yoke_volume_read(name, volume));
    if (strcmp(yoke_volume_shape(volume, shape), yoke_volume_shape(field, wanted)) != 0)
        return YOKE_FAIL(YOKE_INVALID, "%s has %s values, but the field has %s", name, shape, wanted);
    return YOKE_OK;
}

static yoke_status read_coefficient(struct laplc_state *state, const char *name)
{
    YOKE_TRY(read_like(&state->field, name, &state->coefficient));
    return yoke_volume_require_positive(name, state->coefficient.values, yoke_volume_count(&state->field),
                                        "coefficient");
}

static yoke_status describe_grid(const yoke_volume *field, struct laplc_job *job)
{
    const struct laplc_options *options = &laplc_options;
    if (field->dimensions < 2)
        return YOKE_FAIL(YOKE_INVALID, "%s has fewer than 2 axes; give 2 or 3",
                         options->field ? options->field : "--size");
    if (field->dimensions > 2 && options->method == LAPLC_JACOBI)
        return YOKE_FAIL(YOKE_INVALID, "--method jacobi needs a field of 2 axes, and this has 3");
    job->dimensions = field->dimensions;
    memcpy(job->size, field->size, sizeof job->size);
    for (int axis = 0; axis < job->dimensions; axis++) {
        double spacing;
        YOKE_TRY(yoke_axes_spacing(field, options->spacing, options->spacing_count, axis, &spacing));
        if (isnan(spacing))
            return YOKE_FAIL(YOKE_INVALID,
                             "%s has no evenly spaced coordinates in m or km along axis %d; give --spacing",
                             options->field, axis);
        job->spacing[axis] = spacing == 0 ? 1 : fabs(spacing);
    }
    return options->edges ? yoke_axes_edges(options->edges, "wall", job->dimensions, job->walls) : YOKE_OK;
}

yoke_status laplc_load(yoke_case *run, double available_bytes)
{
    const struct laplc_options *options = &laplc_options;
    struct laplc_state *state = run->state;
    yoke_volume *field = &state->field;
    if (options->field) {
        YOKE_TRY(yoke_volume_read(options->field, field));
    } else {
        field->dimensions = options->size_count;
        for (int axis = 0; axis < AXES; axis++)
            field->size[axis] = axis < field->dimensions ? options->size[axis] : 1;
    }
    YOKE_TRY(describe_grid(field, &state->job));
    YOKE_TRY(yoke_slice_parse(options->slice, field, &state->slice));
    YOKE_TRY(check_memory(field, available_bytes));
    if (options->coefficient)
        YOKE_TRY(read_coefficient(state, options->coefficient));
    if (options->guess)
        YOKE_TRY(read_like(field, options->guess, &state->guess));
    if (!options->field)
        YOKE_TRY(generate(state, run->seed));
    state->job.has_coefficient = state->coefficient.values != NULL;
    return allocate(field, &state->result);
}
