/* yoke-laplc: a field in, and the operator's value or its inverse out. */
#include "program.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <yoke/choice.h>
#include <yoke/shape.h>

/* The least for which a tile with its halo is as fast as a team, and what repays a thread's place in a team. */
enum { TILE_CELLS = 1 << 23, THREAD_CELLS = 1 << 13 };

struct laplc_options laplc_options = { .method = LAPLC_UNSET, .stop.tolerance = 1e-8 };

static yoke_status accept_result(const char *path)
{
    YOKE_TRY(yoke_volume_spare(path, laplc_options.field));
    YOKE_TRY(yoke_volume_spare(path, laplc_options.coefficient));
    YOKE_TRY(yoke_volume_spare(path, laplc_options.guess));
    return yoke_volume_accept(path);
}

static yoke_status write_result(const yoke_case *run, const char *path)
{
    const struct laplc_state *state = run->state;
    yoke_volume result = state->field;
    result.values = state->result;
    return yoke_volume_write(path, &result, laplc_options.method == LAPLC_APPLY ? "r" : "p", &state->slice);
}

static const yoke_output result_output = { accept_result, write_result };

static const yoke_option table[] = {
    { .help = "Input (a FILE is .npy, .nc, .nc:VARIABLE or .nc:VARIABLE:RECORD):" },
    { "field", "FILE", "p to apply the operator to, r to solve for, or Jacobi's edge values and start",
      .text = &laplc_options.field },
    { "size", "NxM[xL]", "Instead of --field: noise, with a random coefficient; for Jacobi, a plate with one hot edge",
      .integer = laplc_options.size, .min = 1, .max = INT32_MAX, .length = AXES, .separator = 'x',
      .given = &laplc_options.size_count },
    { "coefficient", "FILE", "c, which must be positive (default: 1)", .text = &laplc_options.coefficient },
    { "spacing", "D0,D1,D2", "One for each axis or for all (default: from netCDF coordinates, or 1)",
      .real = laplc_options.spacing, .min = 1e-30, .max = 1e30, .length = AXES, .given = &laplc_options.spacing_count },
    { "edges", "periodic|wall", "One word, or a list with one for each axis (default: periodic)",
      .text = &laplc_options.edges },

    { .help = "Solving:" },
    { "method", "gcr|jacobi", "Conjugate residuals (default), or 5-point relaxation of Laplace's equation in 2-D",
      .choice = &laplc_options.method },
    { "tolerance", "T", "Of the relative residual, or of Jacobi's largest change (default: 1e-8)",
      .real = &laplc_options.stop.tolerance, YOKE_POSITIVE },
    { "iterations", "N", "Stop after N at most, and keep the result even if it misses the tolerance",
      .integer = &laplc_options.stop.max_iterations, .min = 1, .max = 1e12 },
    { "guess", "FILE", "Where conjugate residuals start (default: zeros)", .text = &laplc_options.guess },

    { .help = "Results:" },
    { "output", "FILE", "r or p as .npy, .nc or .png. May be repeated", .output = &result_output, .letter = 'o' },
    { "slice", "AXIS[,INDEX]", "The plane in a .png (default: the middle of the shortest axis)",
      .text = &laplc_options.slice },
    { 0 },
};

static yoke_status plan(yoke_plan *cases)
{
    struct laplc_options *options = &laplc_options;
    const char *action = cases->operand_count == 1 ? cases->operands[0] : "";
    const bool applies = strcmp(action, "apply") == 0;
    if (!applies && strcmp(action, "solve") != 0)
        return YOKE_FAIL(YOKE_INVALID, "give either apply or solve, and files as options; --help has examples");
    if (!options->field == !options->size_count)
        return YOKE_FAIL(YOKE_INVALID, "give either --field FILE or --size NxM[xL]");
    if (applies && (options->method != LAPLC_UNSET || options->guess || options->stop.max_iterations))
        return YOKE_FAIL(YOKE_INVALID, "--method, --guess and --iterations belong to solve");
    if (options->method == LAPLC_JACOBI && (options->coefficient || options->edges || options->guess))
        return YOKE_FAIL(YOKE_INVALID, "--method jacobi takes no --coefficient, --edges or --guess; "
                                       "the field holds its fixed edges and its start");
    if (options->method == LAPLC_UNSET)
        options->method = applies ? LAPLC_APPLY : LAPLC_GCR;
    return YOKE_OK;
}

/* Puts the start of an iteration in place, and maps the result's pages before the clock runs. */
static void reset_result(const struct laplc_state *state)
{
    const size_t bytes = (size_t)yoke_bulk_count(yoke_volume_count(&state->field)) * sizeof(double);
    const double *start = laplc_options.method == LAPLC_JACOBI ? state->field.values : state->guess.values;
    if (start)
        memcpy(state->result, start, bytes);
    else if (state->result)
        memset(state->result, 0, bytes);
}

static double work_of(const yoke_case *run, int method)
{
    const struct laplc_job *job = &((const struct laplc_state *)run->state)->job;
    return yoke_laplc_work((yoke_laplc_method)method, job->dimensions, job->size, job->spacing, laplc_options.stop);
}

static yoke_status read_case(yoke_case *run)
{
    struct laplc_state *state = run->state;
    struct laplc_job *job = &state->job;
    const double available_bytes = yoke_leader_bytes(run->runtime);
    YOKE_TRY(yoke_agree(run->runtime, yoke_rank(run->runtime) == 0 ? laplc_load(run, available_bytes) : YOKE_OK));
    yoke_broadcast(run->runtime, job, sizeof *job);
    reset_result(state);

    const int64_t cells = job->size[0] * job->size[1] * job->size[2];
    yoke_prefer_teams(run->runtime, cells / TILE_CELLS, cells / THREAD_CELLS);
    yoke_tune_case(run);
    const double sweeps = work_of(run, laplc_options.method) / work_of(run, LAPLC_APPLY);
    return yoke_grid_create(run->runtime, job->dimensions, job->size, sweeps, &state->grid);
}

/* All that one computation makes, so that each repeat pays for its transfers. */
struct problem {
    yoke_field *given, *result;
    yoke_laplc_setup setup;
    yoke_laplc *laplc;
};

static yoke_status pose(const struct laplc_state *state, struct problem *problem)
{
    for (int axis = 0; axis < state->job.dimensions; axis++) {
        problem->setup.spacing[axis] = state->job.spacing[axis];
        problem->setup.edges[axis] = state->job.walls[axis] ? YOKE_LAPLC_WALL : YOKE_LAPLC_PERIODIC;
    }
    if (state->job.has_coefficient)
        YOKE_TRY(yoke_field_create(state->grid, YOKE_CELLS, YOKE_WHOLE, state->coefficient.values,
                                   &problem->setup.coefficient));
    if (laplc_options.method != LAPLC_JACOBI)
        YOKE_TRY(yoke_field_create(state->grid, YOKE_CELLS, YOKE_WHOLE, state->field.values, &problem->given));
    YOKE_TRY(yoke_field_create(state->grid, YOKE_CELLS, YOKE_WHOLE, state->result, &problem->result));
    return yoke_laplc_create(state->grid, &problem->setup, &problem->laplc);
}

static yoke_status work_out(struct laplc_state *state, struct problem *problem)
{
    YOKE_TRY(pose(state, problem));
    if (laplc_options.method == LAPLC_APPLY)
        YOKE_TRY(yoke_laplc_apply(problem->laplc, problem->given, problem->result));
    else if (laplc_options.method == LAPLC_GCR)
        YOKE_TRY(
            yoke_laplc_solve(problem->laplc, problem->given, problem->result, laplc_options.stop, &state->outcome));
    else
        YOKE_TRY(yoke_laplc_relax(problem->laplc, problem->result, laplc_options.stop, &state->outcome));
    return yoke_field_fetch(problem->result);
}

static yoke_status compute(yoke_case *run)
{
    struct laplc_state *state = run->state;
    const yoke_laplc_outcome *outcome = &state->outcome;
    const double start_s = yoke_now_s();
    if (outcome->iterations > 0)
        reset_result(state);
    run->read_s = yoke_now_s() - start_s;

    struct problem problem = { 0 };
    const yoke_status status = work_out(state, &problem);
    yoke_laplc_free(problem.laplc);
    yoke_field_free(problem.result);
    yoke_field_free(problem.given);
    yoke_field_free(problem.setup.coefficient);
    YOKE_TRY(status);

    const int64_t *size = state->job.size;
    run->work = (double)(size[0] * size[1] * size[2]) * (double)yoke_max(1, outcome->iterations);
    if (laplc_options.method != LAPLC_APPLY && !outcome->converged && !laplc_options.stop.max_iterations)
        return YOKE_FAIL(YOKE_FAILED,
                         "the residual is still %.3g after %" PRId64 " iterations; give a --tolerance above "
                         "that, or --iterations N to keep the last iterate",
                         outcome->residual, outcome->iterations);
    return YOKE_OK;
}

static void describe_outcome(yoke_case *run, const yoke_laplc_outcome *outcome)
{
    const bool relaxed = laplc_options.method == LAPLC_JACOBI;
    if (!outcome->converged)
        yoke_note(run->runtime, "the result misses the tolerance of %g", laplc_options.stop.tolerance);
    if (laplc_options.field && outcome->null_fraction > laplc_options.stop.tolerance)
        yoke_note(run->runtime,
                  "%.3g of the field's norm is a constant or checkerboard, which no p can give; it was left out",
                  outcome->null_fraction);
    fprintf(run->text, "%s %.3g after %" PRId64 " iterations; ", relaxed ? "largest change" : "residual",
            outcome->residual, outcome->iterations);
    json_object_set_new(run->result, "converged", json_boolean(outcome->converged));
    if (!relaxed)
        json_object_set_new(run->result, "null_fraction", yoke_json_real(outcome->null_fraction));
}

static void describe(yoke_case *run)
{
    const struct laplc_state *state = run->state;
    const bool applied = laplc_options.method == LAPLC_APPLY;
    const int64_t count = yoke_volume_count(&state->field);
    double min = INFINITY, max = -INFINITY;
    for (int64_t i = 0; i < count; i++) {
        min = state->result[i] < min ? state->result[i] : min;
        max = state->result[i] > max ? state->result[i] : max;
    }
    json_object_update_new(run->result, json_pack("{sI so so so}", "iterations", (json_int_t)state->outcome.iterations,
                                                  "residual", yoke_json_real(state->outcome.residual), "min",
                                                  yoke_json_real(min), "max", yoke_json_real(max)));
    if (!applied)
        describe_outcome(run, &state->outcome);
    fprintf(run->text, "%s from %.9g to %.9g\n", applied ? "r" : "p", min, max);
    /* Variants round differently, so they may stop an iteration apart. */
    yoke_digest_reals(run, applied ? "r" : "p", state->result, count,
                      1e-11 + (applied ? 0 : 100 * laplc_options.stop.tolerance));
}

static void release(yoke_case *run)
{
    struct laplc_state *state = run->state;
    yoke_grid_free(state->grid);
    yoke_volume_free(&state->field);
    yoke_volume_free(&state->coefficient);
    yoke_volume_free(&state->guess);
    yoke_bulk_free(state->result);
}

static double solve_work(const yoke_case *run)
{
    return laplc_options.method == LAPLC_GCR ? work_of(run, LAPLC_GCR) : 0;
}

/* Fields that stay in the caches take half the time, however many iterations there are. */
static double cached_solve_work(const yoke_case *run)
{
    enum { CACHED_CELLS = 750000 };
    const int64_t *size = ((const struct laplc_state *)run->state)->job.size;
    return size[0] * size[1] * size[2] <= CACHED_CELLS ? solve_work(run) : 0;
}

static double jacobi_work(const yoke_case *run)
{
    return laplc_options.method == LAPLC_JACOBI ? work_of(run, LAPLC_JACOBI) : 0;
}

static double apply_work(const yoke_case *run)
{
    return work_of(run, LAPLC_APPLY);
}

static const yoke_job_kind tuning[] = {
    { "small_solve", "solve --size {size}x{size}x{size} --iterations 60", .install = { 48, 76 }, .validate = { 60 },
      .work = cached_solve_work, .codelet = "laplc_update", .tiles = true, .teams = true },
    { "solve", "solve --size {size}x{size}x{size} --iterations 10", .install = { 100, 135 }, .validate = { 120 },
      .work = solve_work, .codelet = "laplc_update", .tiles = true, .teams = true },
    { "jacobi", "solve --method jacobi --size {size}x{size} --iterations 400", .install = { 400, 800 },
      .validate = { 600 }, .work = jacobi_work, .codelet = "laplc_relax", .tiles = true, .teams = true },
    { "apply", "apply --size {size}x{size}", .install = { 1400, 2400 }, .validate = { 1800 }, .work = apply_work,
      .codelet = "laplc_apply", .tiles = true, .teams = true },
    { 0 },
};

static const yoke_command command = {
    .name = "yoke-laplc",
    .usage = "apply\nsolve",
    .doc =
        "Applies or inverts EULAG's pressure operator, r = (1/c) div(c grad p), in 2 or 3 dimensions. Axes are counted "
        "from 0, in the order of the array's indices.",
    .example = "  yoke-laplc apply --field p.npy --coefficient c.npy --spacing 50,50,20 -o r.npy\n"
               "  yoke-laplc solve --field in.nc:div --edges wall,periodic,periodic -o p.nc\n"
               "  yoke-laplc solve --method jacobi --size 100x150 -o plate.png\n"
               "  mpirun -n 4 yoke-laplc solve --size 128x128x128 --check\n",
    .calibration = "apply --size 3000x3000 --repeat 4\n"
                   "solve --size 1024x1024 --iterations 20\n"
                   "solve --size 128x128x128 --iterations 20\n"
                   "solve --size 1024x1024 --method jacobi --iterations 100\n",
    .tuning = tuning,
    .options = table,
    .rate_unit = "cells/s",
    .no_output = "the result was not saved; add -o out.npy, -o out.nc or -o out.png",
    .state_bytes = sizeof(struct laplc_state),
    .simulable = true,
    .plan = plan,
    .read = read_case,
    .compute = compute,
    .check = laplc_check,
    .describe = describe,
    .release = release,
};

int main(int argc, char **argv)
{
    return yoke_main(&command, argc, argv);
}
