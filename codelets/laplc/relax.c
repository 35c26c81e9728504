/* Jacobi's method. A round takes several steps from one array into another, and reports the largest change in each. The
 * round in which one falls below the tolerance is run again up to that step, so the result is that of single steps. */
#include "operator.h"

_Static_assert((int)LAPLC_FUSED <= (int)YOKE_THINNEST_TILE, "the halo of a round must fit any tile");

struct relaxation {
    yoke_laplc *laplc;
    yoke_field *field;
    yoke_laplc_stop stop;
    int64_t usual_steps;
    yoke_laplc_outcome *outcome;
};

static void submit_round(yoke_laplc *laplc, int64_t steps, yoke_array *from, yoke_array *to)
{
    const double *weight = laplc->args.weight, twice_sum = 2 * (weight[0] + weight[1]);
    const struct laplc_relax_args args = { .grid = { .extent = yoke_grid_halo_extent(laplc->deep_halo),
                                                     .weight = { weight[0] / twice_sum, weight[1] / twice_sum } },
                                           .steps = steps };
    yoke_array *halo = yoke_grid_halo_exchange(laplc->deep_halo, from);
    yoke_submit_each(laplc->runtime, &laplc_relax_codelet, &args,
                     (yoke_array *[]){ laplc->changes, laplc->space, to, from, halo });
}

static yoke_status submit(yoke_runtime *runtime, void *context)
{
    const struct relaxation *relaxation = context;
    yoke_laplc *laplc = relaxation->laplc;
    yoke_laplc_outcome *outcome = relaxation->outcome;
    const yoke_laplc_stop stop = relaxation->stop;
    yoke_array *field = yoke_field_write(relaxation->field), *from = field, *to = laplc->other;

    double totals[LAPLC_BLEND_TOTALS]; /* a largest change would overlook NaN */
    YOKE_TRY(laplc_blend_pass(laplc, (struct laplc_blend_args){ .take = 1 }, field, to, totals));
    if (!isfinite(totals[LAPLC_SQUARES]))
        return YOKE_FAIL(YOKE_INVALID, "the field has a value that is NaN, infinite or beyond 1e150");

    while (!outcome->converged && outcome->iterations < stop.max_iterations) {
        const int64_t planned = yoke_min(LAPLC_FUSED, stop.max_iterations - outcome->iterations);
        double changes[LAPLC_FUSED];
        submit_round(laplc, planned, from, to);
        YOKE_TRY(yoke_reduce(laplc->changes, yoke_max_doubles, changes));
        int64_t steps = 0;
        while (steps < planned && !outcome->converged) {
            outcome->residual = changes[steps++];
            outcome->converged = !yoke_iterates(runtime, !(outcome->residual < stop.tolerance),
                                                outcome->iterations + steps, relaxation->usual_steps);
        }
        if (steps < planned)
            submit_round(laplc, steps, from, to);
        outcome->iterations += steps;
        yoke_array *latest = to;
        to = from;
        from = latest;
    }
    if (from != field)
        submit_round(laplc, 0, from, field);
    return YOKE_OK;
}

static yoke_status prepare(yoke_runtime *runtime, void *context)
{
    (void)runtime;
    yoke_laplc *laplc = context;
    YOKE_TRY(yoke_grid_array(laplc->grid, YOKE_CELLS, &laplc->other));
    YOKE_TRY(yoke_array_partials(laplc->other, LAPLC_FUSED, sizeof(double), &laplc->changes));
    return yoke_grid_halo_create(laplc->grid, YOKE_CELLS, LAPLC_FUSED, (bool[]){ false, false }, &laplc->deep_halo);
}

yoke_status yoke_laplc_relax(yoke_laplc *laplc, yoke_field *p, yoke_laplc_stop stop, yoke_laplc_outcome *outcome)
{
    *outcome = (yoke_laplc_outcome){ 0 };
    YOKE_TRY(laplc_check_field(laplc->grid, p, "p"));
    if (yoke_grid_dimensions(laplc->grid) != 2)
        return YOKE_FAIL(YOKE_INVALID, "Jacobi's 5-point method needs a 2-D grid; conjugate residuals solve in 3-D");
    if (laplc->coefficient)
        return YOKE_FAIL(YOKE_INVALID, "Jacobi's method takes no coefficient; conjugate residuals do");
    const double usual = laplc_usual_iterations(laplc, YOKE_LAPLC_RELAX);
    YOKE_TRY(laplc_complete_stop(&stop, 1000 + 6 * usual));
    YOKE_TRY(laplc_prepare_once(laplc, prepare, &laplc->relax_pool));
    const double steps = fmin(usual, (double)stop.max_iterations);
    return yoke_run(laplc->runtime,
                    &(yoke_job){ .work = LAPLC_RELAX_WORK * laplc->cells * steps,
                                 .submit = submit,
                                 .context = &(struct relaxation){ laplc, p, stop, (int64_t)usual, outcome } });
}
