/* --check: the operator in its three stages, a cell at a time. */
#include "program.h"

#include <inttypes.h>
#include <math.h>

enum { MOST_CHECKED = 1 << 20, CLASSES = 1 << AXES };
static const double rounding = 1e-13; /* of the largest term of a sum */

typedef struct {
    int64_t at[AXES];
} cell;

static cell cell_of(const struct laplc_job *job, int64_t index)
{
    return (cell){ { index / job->size[2] / job->size[1], index / job->size[2] % job->size[1], index % job->size[2] } };
}

static double value_at(const struct laplc_job *job, const double *values, cell place)
{
    return values ? values[(place.at[0] * job->size[1] + place.at[1]) * job->size[2] + place.at[2]] : 1;
}

static bool is_on_edge(const struct laplc_job *job, cell place, int axis)
{
    return place.at[axis] == 0 || place.at[axis] == job->size[axis] - 1;
}

static bool is_on_wall(const struct laplc_job *job, cell place, int axis)
{
    return job->walls[axis] && is_on_edge(job, place, axis);
}

/* A move through a wall stays on it, which makes differences there one-sided. */
static cell moved(const struct laplc_job *job, cell place, int axis, int by)
{
    const int64_t size = job->size[axis], to = place.at[axis] + by;
    if (!job->walls[axis] || (to >= 0 && to < size))
        place.at[axis] = (to + size) % size;
    return place;
}

static double flux(const struct laplc_state *state, const double *p, cell place, int axis)
{
    const struct laplc_job *job = &state->job;
    if (is_on_wall(job, place, axis))
        return 0;
    const double rise = value_at(job, p, moved(job, place, axis, 1)) - value_at(job, p, moved(job, place, axis, -1));
    return -value_at(job, state->coefficient.values, place) * rise / (2 * job->spacing[axis]);
}

static double plain_laplc(const struct laplc_state *state, const double *p, cell place)
{
    const struct laplc_job *job = &state->job;
    double divergence = 0;
    for (int axis = 0; axis < job->dimensions; axis++)
        divergence +=
            (flux(state, p, moved(job, place, axis, 1), axis) - flux(state, p, moved(job, place, axis, -1), axis)) /
            ((is_on_wall(job, place, axis) ? 1 : 2) * job->spacing[axis]);
    return -divergence / value_at(job, state->coefficient.values, place);
}

static double largest_of(const struct laplc_state *state, const double *values)
{
    double largest = 0;
    for (int64_t i = 0; i < yoke_volume_count(&state->field); i++)
        largest = fmax(largest, fabs(values[i]));
    return largest;
}

/* How much rounding may add to the operator in a cell, for values up to `largest`. */
static double noise(const struct laplc_state *state, cell place, double largest)
{
    const struct laplc_job *job = &state->job;
    const double *c = state->coefficient.values;
    double gain = 0;
    for (int axis = 0; axis < job->dimensions; axis++)
        gain += (value_at(job, c, moved(job, place, axis, 1)) + value_at(job, c, moved(job, place, axis, -1))) /
                (job->spacing[axis] * job->spacing[axis]);
    return rounding * largest * gain / value_at(job, c, place);
}

/* Half of a sample's indices lie within two cells of an edge. */
static cell sample(const struct laplc_job *job, uint64_t seed, int64_t item)
{
    cell place;
    for (int axis = 0; axis < AXES; axis++) {
        const uint64_t bits = yoke_seeded_bits(~seed, AXES * item + axis), size = job->size[axis];
        place.at[axis] = (int64_t)((bits & 1 ? bits / 2 : 2 * size - 2 + bits / 2 % 4) % size);
    }
    return place;
}

static yoke_status check_applied(const struct laplc_state *state, uint64_t seed)
{
    const struct laplc_job *job = &state->job;
    const int64_t count = yoke_volume_count(&state->field);
    const double largest = largest_of(state, state->field.values);
    for (int64_t i = 0; i < count && i < MOST_CHECKED; i++) {
        const cell place = count <= MOST_CHECKED ? cell_of(job, i) : sample(job, seed, i);
        const double got = value_at(job, state->result, place), wanted = plain_laplc(state, state->field.values, place);
        if (!(fabs(got - wanted) <= noise(state, place, largest)))
            return YOKE_FAIL(YOKE_FAILED, "check failed: cell %" PRId64 ",%" PRId64 ",%" PRId64 " is %.17g, not %.17g",
                             place.at[0], place.at[1], place.at[2], got, wanted);
    }
    return YOKE_OK;
}

/* The weighted squares of a field about its mean in each class of cells, by Welford's update. */
struct spread {
    double weight[CLASSES], mean[CLASSES], squares;
};

static void spread_add(struct spread *spread, int parities, double weight, double value)
{
    const double deviation = value - spread->mean[parities];
    spread->weight[parities] += weight;
    spread->mean[parities] += deviation * (weight / spread->weight[parities]);
    spread->squares += weight * deviation * (value - spread->mean[parities]);
}

static yoke_status check_solved(const struct laplc_state *state)
{
    const struct laplc_job *job = &state->job;
    const double largest = largest_of(state, state->result);
    struct spread given = { 0 }, left = { 0 };
    double noise_squares = 0;
    for (int64_t i = 0; i < yoke_volume_count(&state->field); i++) {
        const cell place = cell_of(job, i);
        const double r = state->field.values[i];
        double weight = value_at(job, state->coefficient.values, place);
        int parities = 0;
        for (int axis = 0; axis < job->dimensions; axis++) {
            weight /= is_on_wall(job, place, axis) ? 2 : 1;
            parities = 2 * parities + (place.at[axis] % 2 && (job->walls[axis] || job->size[axis] % 2 == 0));
        }
        spread_add(&given, parities, weight, r);
        spread_add(&left, parities, weight, r - plain_laplc(state, state->result, place));
        noise_squares += weight * pow(noise(state, place, largest) + rounding * fabs(r), 2);
    }
    if (!(sqrt(left.squares) <= 1.01 * state->outcome.residual * sqrt(given.squares) + sqrt(noise_squares)))
        return YOKE_FAIL(YOKE_FAILED, "check failed: the residual is %.3g, not %.3g",
                         sqrt(left.squares / given.squares), state->outcome.residual);
    return YOKE_OK;
}

/* The edges must be as they were, and a further step can change no cell more than the last step did. */
static yoke_status check_relaxed(const struct laplc_state *state)
{
    const struct laplc_job *job = &state->job;
    const double most = state->outcome.residual + rounding * largest_of(state, state->result);
    const double down = pow(job->spacing[0], -2), across = pow(job->spacing[1], -2);
    for (int64_t i = 0; i < yoke_volume_count(&state->field); i++) {
        const cell place = cell_of(job, i);
        const double *p = state->result + i;
        const bool fixed = is_on_edge(job, place, 0) || is_on_edge(job, place, 1);
        const double wanted =
            fixed ? state->field.values[i]
                  : (down * (p[-job->size[1]] + p[job->size[1]]) + across * (p[-1] + p[1])) / (2 * (down + across));
        if (!(fabs(*p - wanted) <= (fixed ? 0 : most)))
            return YOKE_FAIL(YOKE_FAILED, "check failed: cell %" PRId64 ",%" PRId64 " is %.17g, not %.17g", place.at[0],
                             place.at[1], *p, wanted);
    }
    return YOKE_OK;
}

yoke_status laplc_check(yoke_case *run)
{
    const struct laplc_state *state = run->state;
    if (!state->result)
        return YOKE_OK;
    if (laplc_options.method == LAPLC_APPLY)
        YOKE_TRY(check_applied(state, run->seed));
    else
        YOKE_TRY(laplc_options.method == LAPLC_GCR ? check_solved(state) : check_relaxed(state));
    yoke_note(run->runtime, "check passed: the result agrees with a plain stencil");
    return YOKE_OK;
}
