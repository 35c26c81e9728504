/* The bound is a linear program, solved through its dual. Give each variant v a price p[v] for a second of all its
 * workers together, with the prices summing to 1. Any schedule of length T then costs at most T, and at least the sum
 * over the loads of the cheapest variant's cost. So every choice of prices gives a true bound, and the best gives the
 * program's optimum. The sum is concave in the prices, so nested golden-section searches find it. */
#include "bound.h"

#include <stdlib.h>

struct problem {
    const struct load *loads;
    int load_count;
    const int64_t *workers;
    int variant_count;
    enum variant variants[VARIANT_COUNT]; /* those with workers */
    double prices[VARIANT_COUNT];
};

static double least_cost(const struct problem *problem)
{
    double sum = 0;
    for (const struct load *load = problem->loads; load < problem->loads + problem->load_count; load++) {
        double least = INFINITY;
        for (int i = 0; i < problem->variant_count; i++) {
            const enum variant variant = problem->variants[i];
            if (isfinite(load->time_s[variant]))
                least = fmin(least, problem->prices[i] * load->time_s[variant] / (double)problem->workers[variant]);
        }
        sum += isfinite(least) ? least : 0;
    }
    return sum;
}

static double best_cost(struct problem *problem, int first, double budget);

static double cost_at(struct problem *problem, int first, double price, double budget)
{
    problem->prices[first] = price;
    return best_cost(problem, first + 1, budget - price);
}

/* The greatest cost over all ways to divide `budget` among the prices from `first` on. */
static double best_cost(struct problem *problem, int first, double budget)
{
    if (first == problem->variant_count - 1) {
        problem->prices[first] = budget;
        return least_cost(problem);
    }
    const double ratio = (sqrt(5) - 1) / 2;
    double low = 0, high = budget, left = high - ratio * high, right = ratio * high;
    double left_cost = cost_at(problem, first, left, budget), right_cost = cost_at(problem, first, right, budget);
    for (int i = 0; i < 32; i++) {
        if (left_cost < right_cost) {
            low = left, left = right, left_cost = right_cost;
            right = low + ratio * (high - low);
            right_cost = cost_at(problem, first, right, budget);
        } else {
            high = right, right = left, right_cost = left_cost;
            left = high - ratio * (high - low);
            left_cost = cost_at(problem, first, left, budget);
        }
    }
    return fmax(left_cost, right_cost);
}

static double phase_bound_s(const struct load *loads, int count, const int64_t workers[VARIANT_COUNT])
{
    struct problem problem = { .loads = loads, .load_count = count, .workers = workers };
    for (enum variant variant = 0; variant < VARIANT_COUNT; variant++)
        if (workers[variant] > 0)
            problem.variants[problem.variant_count++] = variant;
    return problem.variant_count > 0 ? best_cost(&problem, 0, 1) : 0;
}

static int compare_phases(const void *first, const void *second)
{
    const struct load *a = first, *b = second;
    return (a->phase > b->phase) - (a->phase < b->phase);
}

double area_bound_s(struct load *loads, int count, const int64_t workers[VARIANT_COUNT])
{
    double sum_s = 0;
    qsort(loads, count, sizeof *loads, compare_phases);
    for (int first = 0, end = 0; first < count; first = end) {
        while (end < count && loads[end].phase == loads[first].phase)
            end++;
        sum_s += phase_bound_s(loads + first, end - first, workers);
    }
    return sum_s;
}
