/* The field, the density and the flow, from files and options. */
#include "../io/axes.h"
#include "program.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* ---- Memory ---- */

/* A run holds at least two fields and the Courant numbers. */
yoke_status mpdata_check_memory(const struct mpdata_state *state)
{
    const struct mpdata_job *job = &state->job;
    const double cells = (double)job->size[0] * (double)job->size[1] * (double)job->size[2];
    const double bytes = cells * sizeof(double) * (double)(2 + job->dimensions);
    return yoke_check_memory(bytes, state->available_bytes, "the fields", "use fewer cells or more nodes");
}

void mpdata_free_arrays(struct mpdata_state *state)
{
    yoke_volume_free(&state->field);
    for (int axis = 0; axis < AXES; axis++)
        yoke_bulk_free(state->courant[axis]);
    yoke_bulk_free(state->density);
    yoke_bulk_free(state->start);
}

/* ---- Arrays on the field's grid ---- */

/* Reads an array of the cells, or of the faces across an axis. */
static yoke_status read_like(const yoke_volume *field, const char *name, yoke_place place, double **values)
{
    yoke_volume volume, wanted = *field;
    if (place != YOKE_CELLS)
        wanted.size[place]++;
    YOKE_TRY(yoke_volume_read(name, &volume));
    *values = volume.values;
    free(volume.source);
    if (volume.dimensions == wanted.dimensions && memcmp(volume.size, wanted.size, sizeof wanted.size) == 0)
        return YOKE_OK;

    char shape[YOKE_SHAPE_TEXT_BYTES], wanted_shape[YOKE_SHAPE_TEXT_BYTES];
    yoke_volume_shape(&volume, shape);
    yoke_volume_shape(&wanted, wanted_shape);
    if (place == YOKE_CELLS)
        return YOKE_FAIL(YOKE_INVALID, "%s has %s values, but the field has %s", name, shape, wanted_shape);
    return YOKE_FAIL(YOKE_INVALID,
                     "%s has %s values, but the faces across axis %d need %s; values in the cells go in --velocity",
                     name, shape, (int)place, wanted_shape);
}

static yoke_status read_density(struct mpdata_state *state, const char *name)
{
    state->job.has_density = true;
    YOKE_TRY(read_like(&state->field, name, YOKE_CELLS, &state->density));
    return yoke_volume_require_positive(name, state->density, mpdata_cell_count(&state->job), "density");
}

/* ---- The flow ---- */

static bool parse_number(const char *text, double *number)
{
    char *end;
    *number = strtod(text, &end);
    return end != text && !*end && isfinite(*number);
}

/* The first and last faces of a periodic axis are one face, so they must agree, to single precision. */
static yoke_status refuse_seam(const struct mpdata_job *job, int axis, const char *name, const double *courant)
{
    const int64_t stride = axis == 0 ? job->size[1] * job->size[2] : axis == 1 ? job->size[2] : 1;
    const int64_t length = job->size[axis], lines = mpdata_cell_count(job) / length;
    for (int64_t line = 0; line < lines; line++) {
        const double *first = courant + line / stride * stride * (length + 1) + line % stride,
                     *last = first + length * stride;
        if (fabs(*first - *last) > 1e-6 * fmax(1, fabs(*first)))
            return YOKE_FAIL(YOKE_INVALID,
                             "%s has %g on a first face of axis %d and %g on the last, so it is not periodic; "
                             "make them equal, or give --edges open",
                             name, *first, axis, *last);
    }
    return YOKE_OK;
}

static yoke_status take_courant(struct mpdata_state *state, int axis, const char *item)
{
    struct mpdata_job *job = &state->job;
    double number;
    job->stored[axis] = !parse_number(item, &number);
    if (!job->stored[axis]) {
        job->uniform[axis] = number;
        return YOKE_OK;
    }
    YOKE_TRY(read_like(&state->field, item, (yoke_place)axis, &state->courant[axis]));
    return job->edges[axis] == YOKE_MPDATA_PERIODIC ? refuse_seam(job, axis, item, state->courant[axis]) : YOKE_OK;
}

static yoke_status find_spacing(const yoke_volume *field, int axis, double *spacing)
{
    YOKE_TRY(yoke_axes_spacing(field, mpdata_options.spacing, mpdata_options.spacing_count, axis, spacing));
    if (isnan(*spacing) || *spacing == 0)
        return YOKE_FAIL(YOKE_INVALID,
                         "--velocity needs a --spacing other than 0, as the field has no evenly spaced "
                         "coordinates in m or km along axis %d",
                         axis);
    return YOKE_OK;
}

/* G u in the cells. */
static yoke_status read_momentum(const struct mpdata_state *state, const char *item, double **momentum)
{
    double number;
    const bool uniform = parse_number(item, &number);
    YOKE_TRY(uniform ? yoke_volume_allocate(mpdata_cell_bytes(&state->job), momentum)
                     : read_like(&state->field, item, YOKE_CELLS, momentum));
    for (int64_t i = 0, cells = yoke_bulk_count(mpdata_cell_count(&state->job)); i < cells; i++)
        (*momentum)[i] = (uniform ? number : (*momentum)[i]) * (state->density ? state->density[i] : 1);
    return YOKE_OK;
}

static yoke_status take_velocity(struct mpdata_state *state, int axis, const char *item)
{
    struct mpdata_job *job = &state->job;
    double spacing, *momentum = NULL;
    job->stored[axis] = true;
    job->time_step = mpdata_options.time_step;
    YOKE_TRY(find_spacing(&state->field, axis, &spacing));
    YOKE_TRY(yoke_volume_allocate(mpdata_face_bytes(job, axis), &state->courant[axis]));
    yoke_status status = read_momentum(state, item, &momentum);
    if (status == YOKE_OK)
        status = yoke_mpdata_courant((int)job->dimensions, job->size, axis, momentum, job->time_step / spacing,
                                     (yoke_mpdata_edges)job->edges[axis], state->courant[axis]);
    yoke_bulk_free(momentum);
    return status;
}

static yoke_status read_flow(struct mpdata_state *state)
{
    const bool velocities = mpdata_options.velocity;
    const char *list = velocities ? mpdata_options.velocity : mpdata_options.courant;
    if (yoke_axes_count(list) != state->job.dimensions)
        return YOKE_FAIL(YOKE_INVALID, "--%s needs one item for each of the field's %d axes, and has %d",
                         velocities ? "velocity" : "courant", state->field.dimensions, yoke_axes_count(list));
    for (int axis = 0; axis < state->job.dimensions && axis < AXES; axis++) {
        char item[4096];
        const size_t length = strcspn(list, ",");
        snprintf(item, sizeof item, "%.*s", (int)length, list);
        YOKE_TRY((velocities ? take_velocity : take_courant)(state, axis, item));
        list += length + 1;
    }
    return YOKE_OK;
}

static yoke_status read_field(struct mpdata_state *state)
{
    YOKE_TRY(yoke_volume_read(mpdata_options.field, &state->field));
    state->job.dimensions = state->field.dimensions;
    memcpy(state->job.size, state->field.size, sizeof state->job.size);
    return YOKE_OK;
}

yoke_status mpdata_load(struct mpdata_state *state)
{
    const struct mpdata_options *options = &mpdata_options;
    YOKE_TRY(options->field ? read_field(state) : mpdata_make_case(state));
    if (options->edges)
        YOKE_TRY(yoke_axes_edges(options->edges, "open", (int)state->job.dimensions, state->job.edges));
    if (options->density)
        YOKE_TRY(read_density(state, options->density));
    return options->courant || options->velocity ? read_flow(state) : YOKE_OK;
}
