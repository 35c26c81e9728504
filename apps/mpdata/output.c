/* The field's files, and the figures of a run. */
#include "program.h"

#include <inttypes.h>
#include <math.h>
#include <yoke/shape.h>

struct mpdata_totals mpdata_add_up(const struct mpdata_state *state, const double *field)
{
    /* A block is summed in doubles and the blocks in long doubles, so that rounding does not grow with the grid. */
    enum { BLOCK = 64 };
    const int64_t count = mpdata_cell_count(&state->job);
    long double mass = 0;
    struct mpdata_totals totals = { .min = INFINITY, .max = -INFINITY };
    for (int64_t first = 0; first < count; first += BLOCK) {
        double sum = 0;
        for (int64_t i = first; i < yoke_min(count, first + BLOCK); i++) {
            const double cell_mass = state->density ? state->density[i] * field[i] : field[i];
            sum += cell_mass;
            totals.absolute_mass += fabs(cell_mass);
            totals.min = field[i] < totals.min ? field[i] : totals.min;
            totals.max = field[i] > totals.max ? field[i] : totals.max;
        }
        mass += sum;
    }
    totals.mass = (double)mass;
    return totals;
}

double mpdata_mass_change(const struct mpdata_job *job, double mass)
{
    return job->absolute_mass > 0 ? (mass - job->mass) / job->absolute_mass : mass;
}

static yoke_status accept_field(const char *path)
{
    const char *inputs[] = { mpdata_options.field, mpdata_options.courant, mpdata_options.velocity,
                             mpdata_options.density };
    for (size_t i = 0; i < sizeof inputs / sizeof *inputs; i++)
        YOKE_TRY(yoke_volume_spare(path, inputs[i]));
    return yoke_volume_accept(path);
}

static yoke_status write_field(const yoke_case *run, const char *path)
{
    const struct mpdata_state *state = run->state;
    return yoke_volume_write(path, &state->field, NULL, &state->slice);
}

const yoke_output mpdata_field_output = { accept_field, write_field };

void mpdata_describe(yoke_case *run)
{
    static const char *const gauges[] = { "auto", "finite", "infinite" };
    const struct mpdata_state *state = run->state;
    const struct mpdata_job *job = &state->job;
    const struct mpdata_totals totals = mpdata_add_up(state, state->field.values);
    const double change = mpdata_mass_change(job, totals.mass);
    char shape[YOKE_SHAPE_TEXT_BYTES];
    yoke_volume_shape(&state->field, shape);

    if (job->gauge == YOKE_MPDATA_GAUGE_AUTO && state->gauge == YOKE_MPDATA_GAUGE_INFINITE && job->iterations > 1)
        yoke_note(run->runtime, "the field has both signs, so the infinite gauge was used");
    fprintf(run->text, "%s cells at step %" PRId64 ": min %.6g, max %.6g, relative mass change %.3g\n", shape,
            job->last, totals.min, totals.max, change);
    json_object_update_new(run->result,
                           json_pack("{so so so sI ss ss so so}", "mass_change", yoke_json_real(change), "min",
                                     yoke_json_real(totals.min), "max", yoke_json_real(totals.max), "steps",
                                     (json_int_t)job->last, "size", shape, "gauge", gauges[state->gauge], "safe_factor",
                                     yoke_json_real(state->safe_factor), "fetch_s", yoke_json_real(state->fetch_s)));
    yoke_digest_reals(run, "field", state->field.values, mpdata_cell_count(job), 1e-10);
}
