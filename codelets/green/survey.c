/* What rank 0 learns of the points outside the tasks. It visits them all only where a sample will not do, since one
 * core cannot look at pairs as fast as a GPU sums them. */
#include "plan.h"

#include <inttypes.h>
#include <string.h>

enum { SAMPLES = 256, MOST_SAMPLES = 8192 }; /* of a tile, and of a whole job */

/* ---- Checking ---- */

yoke_status yoke_green_check_point(const yoke_green_problem *problem, yoke_green_point point)
{
    const bool plates = problem->geometry == YOKE_GREEN_PLATES;
    const double height = plates ? problem->a : problem->b, farthest = green_farthest_z(height, problem->k);

    if (!plates && !(point.x >= 0 && point.x <= problem->a))
        return YOKE_FAIL(YOKE_INVALID, "x = %.15g is outside the walls at 0 and %.15g", point.x, problem->a);
    if (!(point.y >= 0 && point.y <= height))
        return YOKE_FAIL(YOKE_INVALID, "y = %.15g is outside the walls at 0 and %.15g", point.y, height);
    if (!(fabs(point.z) <= farthest))
        return YOKE_FAIL(YOKE_INVALID, "z = %g; it must be finite, and within %g of 0", point.z, farthest);
    return YOKE_OK;
}

static yoke_status check_each(const yoke_green_problem *problem, const char *role, const yoke_green_point *points,
                              int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        if (yoke_green_check_point(problem, points[i]) != YOKE_OK)
            return YOKE_FAIL(YOKE_INVALID, "%s %" PRId64 ": %s", role, i + 1, yoke_error_message());
    return YOKE_OK;
}

yoke_status green_check_points(const yoke_green_problem *problem, struct green_points points)
{
    YOKE_TRY(check_each(problem, "source", points.sources, points.matrix ? points.rows : points.columns));
    return check_each(problem, "observer", points.observers, points.columns);
}

/* ---- The rules that the pairs take ---- */

static const struct green_rule *rule_at(const struct green_plan *plan, struct green_points points, int64_t row,
                                        int64_t column)
{
    const double dz = points.observers[column].z - points.sources[points.matrix ? row : column].z;
    return &plan->rules[green_class(plan->args.class_base, dz)];
}

void green_count_pairs(const struct green_plan *plan, struct green_points points, int64_t pairs[GREEN_CLASSES])
{
    memset(pairs, 0, GREEN_CLASSES * sizeof *pairs);
    for (int64_t row = 0; row < points.rows; row++)
        for (int64_t column = 0; column < points.columns; column++)
            pairs[rule_at(plan, points, row, column)->leader]++;
}

/* Of the classes that have pairs, or of all if `pairs` is NULL. */
static struct green_rule longest_of(const struct green_plan *plan, const int64_t *pairs)
{
    struct green_rule longest = { 0 };
    for (int index = 0; index < GREEN_CLASSES; index++)
        if ((!pairs || pairs[index] > 0) && plan->rules[index].modes > longest.modes)
            longest = plan->rules[index];
    return longest;
}

static yoke_status refuse_rule(const struct green_plan *plan, struct green_rule rule, int64_t pairs)
{
    if (rule.method == GREEN_EWALD)
        return YOKE_FAIL(YOKE_INVALID, "Ewald's sum needs more than %d modes at k = %g with the split %g; lower either",
                         YOKE_GREEN_MAX_TERMS, plan->args.k, plan->args.split);
    return YOKE_FAIL(YOKE_INVALID,
                     "the series needs more than %d terms for |z - zs| below %.3g (%" PRId64 " of the pairs); %s",
                     YOKE_GREEN_MAX_TERMS, green_class_distance(plan, rule.leader + 1), pairs,
                     plan->problem.method == YOKE_GREEN_AUTOMATIC
                         ? "lower k or loosen the tolerance"
                         : "use Ewald's method, a looser tolerance or a fixed number of terms");
}

/* With more pairs than modes, listing the modes for any distance costs less than finding out which distances occur. */
yoke_status green_find_longest(const struct green_plan *plan, struct green_points points, struct green_rule *longest)
{
    int64_t pairs[GREEN_CLASSES];

    *longest = longest_of(plan, NULL);
    if (longest->modes <= yoke_min(points.rows * points.columns, YOKE_GREEN_MAX_TERMS))
        return YOKE_OK;
    green_count_pairs(plan, points, pairs);
    *longest = longest_of(plan, pairs);
    return longest->modes > YOKE_GREEN_MAX_TERMS ? refuse_rule(plan, *longest, pairs[longest->leader]) : YOKE_OK;
}

/* ---- Work ---- */

/* The sample steps by the golden ratio, which no regular pattern of points can keep in step with. */
static struct green_estimate sample(const struct green_plan *plan, struct green_points points, yoke_shape tile,
                                    int64_t most_samples)
{
    const int64_t pairs = tile.rows * tile.columns, samples = yoke_min(pairs, most_samples);
    const double weight = 1 / (double)samples;
    struct green_estimate estimate = { .pairs = (double)pairs };
    double square = 0;

    for (int64_t i = 0; i < samples; i++) {
        const int64_t at = samples == pairs ? i : (int64_t)((uint32_t)(i * 0x9E3779B9) * 0x1p-32 * (double)pairs);
        const struct green_rule *rule =
            rule_at(plan, points, tile.first_row + at / tile.columns, tile.first_column + at % tile.columns);
        estimate.work += weight * rule->work;
        estimate.ewald_work += rule->method == GREEN_EWALD ? weight * rule->work : 0;
        square += weight * rule->work * rule->work;
    }
    estimate.variance = fmax(0, square - estimate.work * estimate.work) * (weight - 1 / estimate.pairs);
    return estimate;
}

struct green_estimate green_estimate_tile(const struct green_plan *plan, struct green_points points, yoke_shape tile)
{
    return sample(plan, points, tile, SAMPLES);
}

/* A few near pairs hold much of the work, so a tile's sample would be some 15% off. */
double green_estimate_work(const struct green_plan *plan, struct green_points points)
{
    const yoke_shape all = { .rows = points.rows, .columns = points.columns };
    const struct green_estimate estimate =
        sample(plan, points, all, yoke_max(SAMPLES, yoke_min(all.rows * all.columns / 128, MOST_SAMPLES)));
    return estimate.pairs * estimate.work;
}

/* Where near and far pairs are well mixed, all tiles cost the same, and their samples differ by chance alone. */
void green_pool_estimates(struct green_estimate *estimates, int64_t count)
{
    struct green_estimate mean = { 0 };
    double spread = 0;

    for (int64_t i = 0; i < count; i++) {
        mean.work += estimates[i].work / (double)count;
        mean.ewald_work += estimates[i].ewald_work / (double)count;
        mean.variance += estimates[i].variance / (double)count;
    }
    for (int64_t i = 0; i < count; i++)
        spread += pow(estimates[i].work - mean.work, 2) / (double)count;
    const double chance = spread > mean.variance ? mean.variance / spread : 1;
    for (int64_t i = 0; i < count; i++) {
        estimates[i].work += chance * (mean.work - estimates[i].work);
        estimates[i].ewald_work += chance * (mean.ewald_work - estimates[i].ewald_work);
    }
}
