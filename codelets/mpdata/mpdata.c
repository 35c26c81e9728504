/* The task graph: tiles exchange deep halos, and then each takes several steps into a second field. */
#include "mpdata.h"

#include "codelets.h"
#include "step.h"
#include "survey_task.h"
#include "sweep.h"

#include <yoke/stencil.h>

#include <inttypes.h>
#include <stdio.h>

#define ROUNDING 1e-12 /* relative; how far a safe factor may miss 1, or a field its sign */

struct yoke_mpdata {
    yoke_grid *grid;
    yoke_pool *pool; /* which holds this struct too */
    yoke_mpdata_scheme scheme;
    yoke_mpdata_gauge gauge_used;
    struct mpdata_args args;        /* with the most steps that a task may take */
    yoke_field *flow[MPDATA_FIELD]; /* by input; NULL where there is none */
    int64_t versions[MPDATA_FIELD]; /* of the flow, for which the factor holds */
    double safe_factor;
    yoke_grid_halo *halos[MPDATA_INPUTS];
    yoke_array *spare, *scratch, *reports, *nothing;
};

/* ---- Creating ---- */

static yoke_status check_scheme(const yoke_mpdata_scheme *scheme, int dimensions)
{
    if (scheme->iterations < 0 || scheme->iterations > YOKE_MPDATA_MAX_ITERATIONS)
        return YOKE_FAIL(YOKE_INVALID, "the scheme has %d iterations; it may have 1 to %d", scheme->iterations,
                         YOKE_MPDATA_MAX_ITERATIONS);
    if ((unsigned)scheme->gauge > YOKE_MPDATA_GAUGE_INFINITE)
        return YOKE_FAIL(YOKE_INVALID, "there is no gauge numbered %d", (int)scheme->gauge);
    if (scheme->fused_steps < 0)
        return YOKE_FAIL(YOKE_INVALID, "the number of fused steps is %d; it must be 0 or more", scheme->fused_steps);
    for (int axis = 0; axis < dimensions; axis++)
        if ((unsigned)scheme->edges[axis] > YOKE_MPDATA_OPEN)
            return YOKE_FAIL(YOKE_INVALID, "there is no kind of edges numbered %d", (int)scheme->edges[axis]);
    return YOKE_OK;
}

static bool lies_at(const yoke_field *field, const yoke_grid *grid, yoke_place place)
{
    return field && yoke_field_grid(field) == grid && yoke_field_place(field) == place;
}

static yoke_status check_flow(const yoke_mpdata_flow *flow, const yoke_grid *grid)
{
    for (int axis = 0; axis < yoke_grid_dimensions(grid); axis++)
        if (!flow || !lies_at(flow->courant[axis], grid, (yoke_place)axis))
            return YOKE_FAIL(YOKE_INVALID, "the flow needs a field of this grid on the faces across axis %d", axis);
    if (flow->density && !lies_at(flow->density, grid, YOKE_CELLS))
        return YOKE_FAIL(YOKE_INVALID, "the density must be a field of this grid's cells");
    return YOKE_OK;
}

/* More steps save passes over memory and exchanges, but their margins cost work, and their halos memory. */
static int choose_margin(const yoke_mpdata *solver)
{
    const int64_t *size = solver->args.size;
    if (solver->args.dimensions < 3)
        return 8;
    if (yoke_grid_deepest_halo(solver->grid) < 128)
        return 4;
    if (solver->args.iterations == 1 && yoke_min(size[0], size[1]) >= 64)
        return 10; /* donor cell waits for memory */
    return yoke_max(size[0], size[1]) >= 128 ? 6 : 4;
}

static int32_t choose_steps(const yoke_mpdata *solver)
{
    const int reach = mpdata_reach(solver->args), margin = choose_margin(solver);
    const int64_t most = yoke_max(1, yoke_min(yoke_grid_deepest_halo(solver->grid), MPDATA_DEEPEST) / reach);
    const int64_t wanted = yoke_tuned_steps(yoke_grid_runtime(solver->grid), solver->scheme.fused_steps,
                                            yoke_max(1, margin / reach), most);
    return (int32_t)yoke_min(wanted, most);
}

static struct mpdata_args passes_of(const yoke_mpdata_scheme *scheme, int dimensions)
{
    const int iterations = scheme->iterations ? scheme->iterations : 2;
    return (struct mpdata_args){ .dimensions = dimensions,
                                 .iterations = iterations,
                                 .limited = scheme->nonoscillatory && iterations > 1 };
}

double yoke_mpdata_work(const yoke_mpdata_scheme *scheme, int dimensions, int64_t cells, int64_t steps)
{
    const struct mpdata_args args = passes_of(scheme, dimensions);
    return (double)cells * (double)steps * mpdata_cell_work(&args);
}

static void describe(yoke_mpdata *solver, const yoke_mpdata_flow *flow)
{
    struct mpdata_args *args = &solver->args;
    *args = passes_of(&solver->scheme, yoke_grid_dimensions(solver->grid));
    args->has_density = flow->density != NULL;
    for (int axis = 0; axis < YOKE_MAX_DIMENSIONS; axis++) {
        args->size[axis] = yoke_grid_box(solver->grid).size[axis];
        args->open[axis] = axis < args->dimensions && solver->scheme.edges[axis] == YOKE_MPDATA_OPEN;
        solver->flow[MPDATA_COURANT + axis] = axis < args->dimensions ? flow->courant[axis] : NULL;
    }
    args->steps = choose_steps(solver);
    args->window_doubles = mpdata_window_doubles();
    solver->flow[MPDATA_DENSITY] = flow->density;
    solver->gauge_used = solver->scheme.gauge;
}

static struct mpdata_args in_gauge(struct mpdata_args args, yoke_mpdata_gauge gauge)
{
    args.infinite = gauge == YOKE_MPDATA_GAUGE_INFINITE && args.iterations > 1;
    args.iterations = args.infinite ? 2 : args.iterations;
    return args;
}

/* `context` points to a plan of the solver, and then to the solver. */
static yoke_status prepare(yoke_runtime *runtime, void *context)
{
    yoke_mpdata **result = context, *solver = yoke_allocate(runtime, 1, sizeof *solver);
    if (!solver)
        return YOKE_FAILED;
    *solver = **result;
    *result = solver;

    struct mpdata_args *args = &solver->args;
    const bool periodic[] = { !args->open[0], !args->open[1], !args->open[2] };
    for (int input = 0; input < MPDATA_INPUTS; input++) {
        if (!mpdata_has_input(*args, input))
            continue;
        const yoke_place place = input < MPDATA_DENSITY ? (yoke_place)(input - MPDATA_COURANT) : YOKE_CELLS;
        YOKE_TRY(yoke_grid_halo_create(solver->grid, place, (int64_t)args->steps * mpdata_reach(*args), periodic,
                                       &solver->halos[input]));
        args->extent[input] = yoke_grid_halo_extent(solver->halos[input]);
    }
    yoke_array *tiles = yoke_grid_tiles(solver->grid);
    const int64_t scratch = yoke_max((int64_t)yoke_team_size(runtime) * MPDATA_WINDOW_DOUBLES,
                                     mpdata_device_scratch(*args, yoke_tile_shape((yoke_tile){ tiles, 0 })));
    YOKE_TRY(yoke_array_share(runtime, NULL, scratch, sizeof(double), &solver->scratch));
    YOKE_TRY(yoke_array_share(runtime, NULL, 0, sizeof(double), &solver->nothing));
    YOKE_TRY(yoke_array_partials(tiles, (int64_t)MPDATA_SLOTS * MPDATA_FINDINGS, sizeof(double), &solver->reports));
    return yoke_grid_array(solver->grid, YOKE_CELLS, &solver->spare);
}

yoke_status yoke_mpdata_create(yoke_grid *grid, const yoke_mpdata_scheme *scheme, const yoke_mpdata_flow *flow,
                               yoke_mpdata **solver)
{
    yoke_runtime *runtime = yoke_grid_runtime(grid);
    yoke_mpdata plan = { .grid = grid, .scheme = scheme ? *scheme : (yoke_mpdata_scheme){ 0 } }, *made = &plan;
    *solver = NULL;
    YOKE_TRY(yoke_agree(runtime, check_scheme(&plan.scheme, yoke_grid_dimensions(grid))));
    YOKE_TRY(yoke_agree(runtime, check_flow(flow, grid)));
    describe(&plan, flow);
    yoke_pool *pool;
    YOKE_TRY(yoke_run(runtime, &(yoke_job){ .prepare = prepare, .context = &made, .keep = &pool }));
    made->pool = pool;
    *solver = made;
    return YOKE_OK;
}

void yoke_mpdata_free(yoke_mpdata *solver)
{
    if (solver)
        yoke_pool_free(solver->pool);
}

yoke_mpdata_gauge yoke_mpdata_gauge_used(const yoke_mpdata *solver)
{
    return solver->gauge_used;
}

/* ---- Surveying ---- */

/* Combines the reports. If they name a cell, it fails with `fault` as the cause. */
static yoke_status collect(const yoke_mpdata *solver, const char *fault, double findings[MPDATA_FINDINGS])
{
    double slots[MPDATA_SLOTS][MPDATA_FINDINGS];
    YOKE_TRY(yoke_reduce(solver->reports, yoke_max_doubles, slots));
    for (int slot = 0; slot < MPDATA_SLOTS; slot++)
        yoke_max_doubles(findings, slots[slot], MPDATA_FINDINGS);
    if (findings[MPDATA_FAULT] == 0)
        return YOKE_OK;

    const int64_t *size = solver->args.size, cell = (int64_t)findings[MPDATA_FAULT] - 1;
    const int64_t index[] = { cell / size[2] / size[1], cell / size[2] % size[1], cell % size[2] };
    char place[80] = "";
    for (int axis = 0, used = 0; axis < YOKE_MAX_DIMENSIONS && axis < solver->args.dimensions; axis++)
        used += snprintf(place + used, sizeof place - used, "%s%" PRId64, axis ? ", " : "", index[axis]);
    return YOKE_FAIL(YOKE_INVALID, "cell [%s] %s", place, fault);
}

/* Fills in the flow and its halos, which are exchanged only if it has changed. */
static void list_inputs(const yoke_mpdata *solver, yoke_array *arrays[])
{
    for (int input = 0; input < MPDATA_INPUTS; input++) {
        const yoke_field *field = input < MPDATA_FIELD ? solver->flow[input] : NULL;
        arrays[input] = field ? yoke_field_read(field) : solver->nothing;
        arrays[MPDATA_HALO + input] = field ? yoke_field_halo(solver->halos[input], field) : solver->nothing;
    }
}

static yoke_status survey_flow(yoke_runtime *runtime, void *context)
{
    yoke_mpdata *solver = context;
    bool known = true;
    for (int input = 0; input < MPDATA_FIELD; input++)
        known &= !solver->flow[input] || solver->versions[input] == yoke_field_version(solver->flow[input]);
    if (known)
        return YOKE_OK;

    yoke_array *arrays[YOKE_MAX_TILES] = { [MPDATA_FLOW_REPORT] = solver->reports };
    list_inputs(solver, arrays);
    arrays[MPDATA_FIELD] = solver->spare; /* for its shape */
    yoke_submit_each(runtime, &mpdata_survey_flow, &solver->args, arrays);
    double findings[MPDATA_FINDINGS] = { 0 };
    YOKE_TRY(collect(solver,
                     solver->args.has_density
                         ? "has a density that is not positive and finite, or a Courant number that is not finite"
                         : "has a Courant number that is not finite",
                     findings));
    solver->safe_factor = findings[MPDATA_ABOVE] > 0 ? 1 / findings[MPDATA_ABOVE] : INFINITY;
    for (int input = 0; input < MPDATA_FIELD; input++)
        solver->versions[input] = solver->flow[input] ? yoke_field_version(solver->flow[input]) : 0;
    return YOKE_OK;
}

yoke_status yoke_mpdata_safe_factor(yoke_mpdata *solver, double *factor)
{
    YOKE_TRY(yoke_run(yoke_grid_runtime(solver->grid), &(yoke_job){ .submit = survey_flow, .context = solver }));
    *factor = solver->safe_factor;
    return YOKE_OK;
}

static yoke_status check_stability(yoke_runtime *runtime, yoke_mpdata *solver)
{
    YOKE_TRY(survey_flow(runtime, solver));
    if (solver->safe_factor >= 1 - ROUNDING)
        return YOKE_OK;
    const double unit = pow(10, floor(log10(solver->safe_factor)) - 3); /* rounded down, the advice is safe too */
    return YOKE_FAIL(YOKE_INVALID, "the flow is too fast for a stable run; multiply the time step by %.4g or less",
                     floor(solver->safe_factor / unit) * unit);
}

static yoke_status choose_gauge(yoke_runtime *runtime, yoke_mpdata *solver, const yoke_field *field)
{
    yoke_submit_each(runtime, &mpdata_survey_field, &solver->args,
                     (yoke_array *[]){ yoke_field_read(field), solver->reports });
    double findings[MPDATA_FINDINGS] = { 0 };
    YOKE_TRY(collect(solver, "of the field is not finite, or is beyond 1e90 in magnitude", findings));
    const double above = findings[MPDATA_ABOVE], below = findings[MPDATA_BELOW];
    const bool both_signs = fmin(above, below) > ROUNDING * fmax(above, below);
    if (both_signs && solver->scheme.gauge == YOKE_MPDATA_GAUGE_FINITE && solver->args.iterations > 1)
        return YOKE_FAIL(YOKE_INVALID, "the field has both signs, from %g to %g, so it needs the infinite gauge",
                         -below, above);
    if (solver->scheme.gauge == YOKE_MPDATA_GAUGE_AUTO)
        solver->gauge_used = both_signs ? YOKE_MPDATA_GAUGE_INFINITE : YOKE_MPDATA_GAUGE_FINITE;
    return YOKE_OK;
}

/* ---- Advancing ---- */

struct advance {
    yoke_mpdata *solver;
    yoke_field *field;
    int64_t steps;
};

/* Rounds go from the field to the spare one and back, so an even number of them saves a copy. */
static void submit_steps(yoke_runtime *runtime, const yoke_mpdata *solver, yoke_array *field, int64_t steps)
{
    struct mpdata_args args = in_gauge(solver->args, solver->gauge_used);
    yoke_array *arrays[YOKE_MAX_TILES] = { [MPDATA_NEXT] = solver->spare, [MPDATA_SCRATCH] = solver->scratch };
    list_inputs(solver, arrays);
    arrays[MPDATA_FIELD] = field;

    int64_t rounds = (steps - 1) / args.steps + 1;
    if (rounds > 1 && rounds != steps)
        rounds += rounds % 2;
    for (; rounds > 0; rounds--) {
        yoke_array *now = arrays[MPDATA_FIELD];
        args.steps = (int32_t)((steps - 1) / rounds + 1);
        arrays[MPDATA_HALO + MPDATA_FIELD] = yoke_grid_halo_exchange(solver->halos[MPDATA_FIELD], now);
        yoke_submit_each(runtime, &mpdata_step, &args, arrays);
        arrays[MPDATA_FIELD] = arrays[MPDATA_NEXT];
        arrays[MPDATA_NEXT] = now;
        steps -= args.steps;
    }
    if (arrays[MPDATA_FIELD] != field)
        yoke_submit_each(runtime, &mpdata_copy, &args, (yoke_array *[]){ solver->spare, field });
}

static yoke_status submit_advance(yoke_runtime *runtime, void *context)
{
    const struct advance *advance = context;
    YOKE_TRY(check_stability(runtime, advance->solver));
    YOKE_TRY(choose_gauge(runtime, advance->solver, advance->field));
    if (advance->steps > 0)
        submit_steps(runtime, advance->solver, yoke_field_write(advance->field), advance->steps);
    return YOKE_OK;
}

static yoke_status check_advance(const struct advance *advance)
{
    if (!lies_at(advance->field, advance->solver->grid, YOKE_CELLS))
        return YOKE_FAIL(YOKE_INVALID, "the field to advance must be one of the cells of the solver's grid");
    if (advance->field == advance->solver->flow[MPDATA_DENSITY])
        return YOKE_FAIL(YOKE_INVALID, "the field to advance is the solver's own density");
    if (advance->steps < 0)
        return YOKE_FAIL(YOKE_INVALID, "the number of steps is %" PRId64 "; it must be 0 or more", advance->steps);
    return YOKE_OK;
}

yoke_status yoke_mpdata_advance(yoke_mpdata *solver, yoke_field *field, int64_t steps)
{
    yoke_runtime *runtime = yoke_grid_runtime(solver->grid);
    struct advance advance = { solver, field, steps };
    YOKE_TRY(yoke_agree(runtime, check_advance(&advance)));
    const int64_t *size = solver->args.size;
    const double work = yoke_mpdata_work(&solver->scheme, solver->args.dimensions, size[0] * size[1] * size[2], steps);
    return yoke_run(runtime, &(yoke_job){ .work = work, .submit = submit_advance, .context = &advance });
}
