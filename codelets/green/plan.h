/* What is decided before any task runs: the rule for each class of pairs, the modes, and the work. */
#ifndef GREEN_PLAN_H
#define GREEN_PLAN_H

#include "green.h"
#include "task.h"

struct green_plan {
    yoke_green_problem problem;
    struct green_args args;
    struct green_rule rules[GREEN_CLASSES]; /* `modes` is above YOKE_GREEN_MAX_TERMS where a class is refused */
    double images;                          /* of a pair under Ewald's method, on average */
    int64_t propagating_modes;
};

/* Checks the problem too. */
yoke_status green_make_plan(const yoke_green_problem *problem, struct green_plan *plan);

/* Lists the modes of a rule, which include those of any rule that has fewer. */
void green_list_modes(const struct green_plan *plan, struct green_rule rule, struct green_mode *modes);

/* The least |z - zs| of a class. */
double green_class_distance(const struct green_plan *plan, int index);

/* Beyond this |z|, the phase has few digits left. */
double green_farthest_z(double height, double k);

/* ---- The points, which only rank 0 has ---- */

/* The values have a row for each source of a matrix, and one row for a list. */
struct green_points {
    const yoke_green_point *sources, *observers;
    int64_t rows, columns;
    bool matrix;
};

/* Names the first point that is not valid. */
yoke_status green_check_points(const yoke_green_problem *problem, struct green_points points);

/* Counts the pairs of each class under its leader. */
void green_count_pairs(const struct green_plan *plan, struct green_points points, int64_t pairs[GREEN_CLASSES]);

/* A rule whose modes serve all the pairs. Fails if there would be too many. */
yoke_status green_find_longest(const struct green_plan *plan, struct green_points points, struct green_rule *longest);

struct green_estimate {
    double pairs;
    double work, ewald_work; /* of one pair, on average */
    double variance;         /* that sampling gives `work` */
};

/* The work of a tile of the values, or of all, from a sample of the pairs. */
struct green_estimate green_estimate_tile(const struct green_plan *plan, struct green_points points, yoke_shape tile);
double green_estimate_work(const struct green_plan *plan, struct green_points points);

/* Draws the estimates of tiles towards their mean, by the share of their spread that sampling explains. */
void green_pool_estimates(struct green_estimate *estimates, int64_t count);

#endif
