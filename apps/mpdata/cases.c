/* The built-in cases, and the flows that follow from a formula. */
#include "program.h"

#include <math.h>
#include <yoke/shape.h>

enum { DEFAULT_SIDE = 100, DEFAULT_STEPS = 100 };

static const double cone_height = 4, diagonal_courant = 0.125;

/* At 100 x 100 the cone has radius 15 and stands at (75, 50). In 3-D it is a ball in the middle of the last axis. */
static void make_cone(const struct mpdata_job *job, double background, double *values)
{
    const int64_t *size = job->size;
    const double side = (double)yoke_min(size[0], size[1]), radius = 15 * side / 100;
    for (int64_t i = 0; i < size[0]; i++)
        for (int64_t j = 0; j < size[1]; j++)
            for (int64_t k = 0; k < size[2]; k++) {
                const double x = (double)(2 * i + 1 - size[0]) / 2 - side / 4, y = (double)(2 * j + 1 - size[1]) / 2,
                             z = (double)(2 * k + 1 - size[2]) / 2;
                *values++ = background + cone_height * fmax(0, 1 - sqrt(x * x + y * y + z * z) / radius);
            }
}

/* The product of one sine wave along each axis, built up in place from the last axis. */
static void make_waves(const struct mpdata_job *job, double background, double *values)
{
    int64_t done = 1;
    values[0] = 1;
    for (int axis = AXES - 1; axis >= 0; done *= job->size[axis--])
        for (int64_t i = job->size[axis] - 1; i >= 0 && job->size[axis] > 1; i--) {
            const double wave = sin(2 * M_PI * ((double)i + 0.5) / (double)job->size[axis]);
            for (int64_t cell = 0; cell < done; cell++)
                values[i * done + cell] = wave * values[cell];
        }
    for (int64_t cell = 0; cell < done; cell++)
        values[cell] += background;
}

yoke_status mpdata_make_case(struct mpdata_state *state)
{
    const struct mpdata_options *options = &mpdata_options;
    const bool cone = options->example == MPDATA_CONE;
    struct mpdata_job *job = &state->job;
    job->dimensions = state->field.dimensions = options->size_count ? options->size_count : 2;
    for (int axis = 0; axis < AXES; axis++)
        job->size[axis] = state->field.size[axis] = axis >= job->dimensions ? 1
                                                    : options->size_count   ? options->size[axis]
                                                                            : DEFAULT_SIDE;
    if (cone && job->dimensions == 1)
        return YOKE_FAIL(YOKE_INVALID, "the cone needs 2 or 3 axes, as in --size 100x100");
    YOKE_TRY(mpdata_check_memory(state));
    YOKE_TRY(yoke_volume_allocate(mpdata_cell_bytes(job), &state->field.values));

    const double background = !isnan(options->background) ? options->background : cone ? 0 : 2;
    if (yoke_bulk_count(mpdata_cell_count(job)) > 0)
        (cone ? make_cone : make_waves)(job, background, state->field.values);
    job->last = DEFAULT_STEPS;
    if (options->courant || options->velocity)
        return YOKE_OK;
    if (cone) {
        job->rotation = 0.5 / (double)yoke_max(job->size[0], job->size[1]);
        job->last = (int64_t)(2 * M_PI / job->rotation);
    }
    for (int axis = 0; !cone && axis < job->dimensions; axis++)
        job->uniform[axis] = diagonal_courant;
    return YOKE_OK;
}

double mpdata_formula_courant(const struct mpdata_job *job, int axis, const int64_t face[AXES])
{
    if (axis == 2)
        return job->uniform[axis];
    const double offset = (double)(2 * face[1 - axis] + 1 - job->size[1 - axis]) / 2;
    return job->uniform[axis] + (axis == 0 ? -job->rotation : job->rotation) * offset;
}

struct flow_part {
    const struct mpdata_job *job;
    int axis;
    yoke_box faces;
    double *values;
};

static void fill_rows(int64_t begin, int64_t end, void *context)
{
    const struct flow_part *part = context;
    const yoke_box faces = part->faces;
    double *values = part->values + begin * faces.size[1] * faces.size[2];
    for (int64_t i = begin; i < end; i++)
        for (int64_t j = 0; j < faces.size[1]; j++) {
            const double courant = mpdata_formula_courant(part->job, part->axis,
                                                          (int64_t[AXES]){ faces.first[0] + i, faces.first[1] + j });
            for (int64_t k = 0; k < faces.size[2]; k++)
                *values++ = courant;
        }
}

yoke_status mpdata_make_flow(yoke_case *run)
{
    struct mpdata_state *state = run->state;
    for (int axis = 0; axis < state->job.dimensions && axis < AXES; axis++) {
        if (state->job.stored[axis])
            continue;
        yoke_box faces = yoke_grid_region(state->grid);
        faces.size[axis]++;
        const size_t row_bytes = (size_t)(faces.size[1] * faces.size[2]) * sizeof(double);
        YOKE_TRY(yoke_volume_allocate((size_t)faces.size[0] * row_bytes, &state->courant[axis]));
        yoke_bulk_split(faces.size[0], row_bytes, fill_rows,
                        &(struct flow_part){ &state->job, axis, faces, state->courant[axis] });
    }
    return YOKE_OK;
}
