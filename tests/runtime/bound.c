/* The area bound against assignments solved by hand, and against a search over all splits. */
#include "runtime/bound.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

static void assert_just_below(double bound_s, double optimum_s, double tolerance)
{
    assert_true(bound_s <= optimum_s * (1 + 1e-12) && bound_s >= optimum_s * (1 - tolerance));
}

static void rates_add_up(void **state)
{
    (void)state;
    struct load load = { .time_s = { 80, 10, 1, 4 } };
    assert_just_below(area_bound_s(&load, 1, (int64_t[]){ 4, 0, 0, 0 }), 20, 0);
    assert_just_below(area_bound_s(&load, 1, (int64_t[]){ 1, 1, 0, 0 }), 1 / (1 / 80.0 + 1 / 10.0), 1e-5);
    assert_just_below(area_bound_s(&load, 1, (int64_t[]){ 8, 2, 1, 1 }), 1 / (0.1 + 0.2 + 1 + 0.25), 1e-5);
}

static void work_for_the_host_stays_there(void **state)
{
    (void)state;
    struct load loads[] = { { .time_s = { 5, 5, INFINITY, INFINITY } }, { .time_s = { 100, 100, 1, 1 } } };
    assert_just_below(area_bound_s(loads, 2, (int64_t[]){ 0, 1, 1, 0 }), 5, 1e-5);
}

/* Side by side, each worker could keep to the load that it is good at. */
static void phases_follow_each_other(void **state)
{
    (void)state;
    struct load loads[] = { { { 1, 4 }, 7 }, { { 8, 2 }, 7 }, { { 1, 4 }, 7 } };
    assert_just_below(area_bound_s(loads, 3, (int64_t[]){ 1, 1, 0, 0 }), 2, 1e-5);
    loads[0] = loads[2] = (struct load){ { 1, 4 }, 7 };
    loads[1] = (struct load){ { 8, 2 }, 3 };
    assert_just_below(area_bound_s(loads, 3, (int64_t[]){ 1, 1, 0, 0 }), 2 / (1 / 2.0 + 1 / 8.0), 1e-5);
}

static void two_loads_match_a_search(void **state)
{
    (void)state;
    enum { STEPS = 400 };
    unsigned short seed[] = { 1, 2, 3 };
    for (int trial = 0; trial < 20; trial++) {
        struct load loads[] = { { .time_s = { 1 + 9 * erand48(seed), 1 + 9 * erand48(seed) } },
                                { .time_s = { 1 + 9 * erand48(seed), 1 + 9 * erand48(seed) } } };
        double best_s = INFINITY;
        for (int i = 0; i <= STEPS; i++) {
            for (int j = 0; j <= STEPS; j++) {
                const double a = (double)i / STEPS, b = (double)j / STEPS;
                best_s = fmin(best_s, fmax((a * loads[0].time_s[0] + b * loads[1].time_s[0]) / 2,
                                           (1 - a) * loads[0].time_s[1] + (1 - b) * loads[1].time_s[1]));
            }
        }
        assert_just_below(area_bound_s(loads, 2, (int64_t[]){ 2, 1, 0, 0 }), best_s, 0.01);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(rates_add_up), cmocka_unit_test(work_for_the_host_stays_there),
                                        cmocka_unit_test(phases_follow_each_other),
                                        cmocka_unit_test(two_loads_match_a_search) };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
