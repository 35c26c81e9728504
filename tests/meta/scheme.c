/* The scheme on a toy problem, whose optimum dynamic programming knows. It prints a digest of some searches, which must
 * be the same however it is launched. */
#include "../../codelets/meta/meta.h"
#include "../fixture.h"
#include "chain.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

extern const yoke_program chain_improve_program;

static yoke_runtime *runtime;
static struct chain chain;
static atomic_long constructions, combinations, mutations, moves_made;

/* ---- The problem ---- */

static void construct(const yoke_meta_element *element, yoke_meta_random *random, int greed)
{
    const struct chain *instance = element->instance;
    constructions++;
    for (int link = 0; link < LINKS; link++) {
        const int first = yoke_meta_draw(random, LABELS), second = yoke_meta_draw(random, LABELS);
        const bool greedy = yoke_meta_draw(random, 100) < greed;
        element->solution[link] = greedy && instance->own[link][second] < instance->own[link][first] ? second : first;
    }
}

static void combine(const yoke_meta_element *element, yoke_meta_random *random, const int32_t *first,
                    const int32_t *second)
{
    const int cut = yoke_meta_draw(random, LINKS);
    combinations++;
    for (int link = 0; link < LINKS; link++)
        element->solution[link] = link < cut ? first[link] : second[link];
}

static void mutate(const yoke_meta_element *element, yoke_meta_random *random)
{
    const int first = yoke_meta_draw(random, LINKS - 3);
    mutations++;
    for (int link = first + yoke_meta_draw(random, 4); link < first + 4; link++)
        element->solution[link] = yoke_meta_draw(random, LABELS);
}

static int64_t cost(const yoke_meta_element *element)
{
    const struct chain *instance = element->instance;
    return instance->offset + fill_costs(instance, element->solution, element->state, 0, 1);
}

static yoke_meta_move best_move(const yoke_meta_element *element, int64_t begin, int64_t end)
{
    yoke_meta_move best = yoke_meta_stay(element->cost);
    for (int64_t move = begin; move < end; move++)
        best = yoke_meta_better(
            best, element->cost + difference(element->instance, element->solution, element->state, move), move);
    return best;
}

static void apply_plainly(const yoke_meta_element *element, int64_t move)
{
    relabel(element->solution, move);
}

static void apply(const yoke_meta_element *element, int64_t move)
{
    moves_made++;
    relabel(element->solution, move);
    cost(element);
}

static const yoke_meta_search fast_search = { cost, best_move, apply }, plain_search = { cost, NULL, apply_plainly };

static yoke_meta_problem chain_problem(uint64_t seed)
{
    yoke_meta_random random = { .key = seed };
    chain.offset = -1000;
    for (int i = 0; i < LINKS * LABELS; i++) {
        chain.own[i / LABELS][i % LABELS] = yoke_meta_draw(&random, 30);
        for (int label = 0; label < LABELS; label++)
            chain.joint[i / LABELS][i % LABELS][label] = yoke_meta_draw(&random, 30);
    }
    return (yoke_meta_problem){ .name = "chain",
                                .instance = &chain,
                                .instance_bytes = sizeof chain,
                                .length = LINKS,
                                .state_bytes = LINKS * sizeof(int64_t),
                                .cost_work = 8 * LINKS,
                                .construct_work = 16 * LINKS,
                                .neighbourhoods = { { SINGLE_MOVES, 30 }, { 0, 0 }, { PAIR_MOVES, 40 } },
                                .construct = construct,
                                .combine = combine,
                                .mutate = mutate,
                                .search = { &fast_search },
                                .program = &chain_improve_program,
                                .device_threads = 32,
                                .device_state_bytes = LINKS * sizeof(int64_t) };
}

static int64_t optimum(void)
{
    int64_t least[LINKS + 1][LABELS] = { 0 }; /* of the links from here on, by the label before */
    for (int link = LINKS - 1; link >= 0; link--)
        for (int before = 0; before < LABELS; before++) {
            least[link][before] = INT64_MAX;
            for (int label = 0; label < LABELS; label++)
                least[link][before] =
                    yoke_min(least[link][before], link_cost(&chain, link, before, label) + least[link + 1][label]);
        }
    return chain.offset + least[0][0];
}

/* ---- Helpers ---- */

static yoke_meta_options short_search(const char *preset, int64_t iterations)
{
    yoke_meta_options options;
    assert_int_equal(yoke_meta_preset(preset, &options), YOKE_OK);
    options.limits = (yoke_meta_limits){ .iterations = iterations };
    return options;
}

struct outcome {
    yoke_meta_step last;
    yoke_meta_ending ending;
    int64_t first_cost, last_gain;
    uint64_t digest; /* of the solution and the costs on the way */
    bool feasible;
};

/* Also checks what must hold of every result. */
static struct outcome solve(const yoke_meta_problem *problem, const yoke_meta_options *options)
{
    yoke_meta_result result;
    int64_t costs[LINKS];
    if (yoke_meta_solve(runtime, problem, options, &result) != YOKE_OK)
        fail_msg("%s", yoke_error_message());
    struct outcome outcome = { result.last, result.ending, result.history[0].cost, 0, 0, result.feasible };

    assert_int_equal(result.last.cost, chain.offset + fill_costs(&chain, result.solution, costs, 0, 1));
    assert_int_equal(result.history[0].iteration, 0);
    assert_memory_equal(&result.history[result.history_count - 1], &result.last, sizeof result.last);
    for (const yoke_meta_step *step = result.history + 1; step < result.history + result.history_count; step++) {
        assert_true(step->iteration > step[-1].iteration && step->effort > step[-1].effort);
        assert_true(step->cost < step[-1].cost || (step->cost == step[-1].cost && step->effort == result.last.effort));
        outcome.last_gain = step->cost < step[-1].cost ? step->iteration : outcome.last_gain;
        outcome.digest = yoke_random_bits(outcome.digest, step->cost);
    }
    for (int link = 0; link < LINKS; link++)
        outcome.digest = yoke_random_bits(outcome.digest, result.solution[link]);
    yoke_meta_result_free(&result);
    return outcome;
}

static void assert_refused(const yoke_meta_problem *problem, const yoke_meta_options *options, const char *reason)
{
    yoke_meta_result result;
    assert_int_equal(yoke_meta_solve(runtime, problem, options, &result), YOKE_INVALID);
    assert_non_null(strstr(yoke_error_message(), reason));
}

/* ---- Tests for every launch ---- */

static void launched_with_any_degrees(void **state)
{
    (void)state;
    yoke_meta_problem problem = chain_problem(1);
    problem.window_moves[2] = PAIR_MOVES / 3 + 1;
    const yoke_meta_degree tables[][YOKE_META_FUNCTIONS] = {
        { { 1, 1 }, { 1, 1 }, { 1, 1 }, { 1, 1 }, { 1, 1 } },
        { { 7, 2 }, { 3, 1 }, { 2, 2 }, { 5, 1 }, { 1, 2 } },
        { { 1, 1 }, { 99, 2 }, { 4, 1 }, { 1, 3 }, { 0, 0 } },
    };
    yoke_meta_options options = short_search(NULL, 2);
    options.parameters.initial = 11;
    options.parameters.initial_share = options.parameters.improve_share = 30;
    options.parameters.mutate_intensity = 1;
    const struct outcome expected = solve(&problem, &options);

    for (size_t i = 0; i < sizeof tables / sizeof *tables; i++) {
        memcpy(options.degrees, tables[i], sizeof options.degrees);
        const struct outcome outcome = solve(&problem, &options);
        assert_int_equal(outcome.digest, expected.digest);
        assert_true(outcome.last.effort == expected.last.effort);
    }
    options.seed++;
    assert_int_not_equal(solve(&problem, &options).digest, expected.digest);
    if (yoke_rank(runtime) == 0)
        printf("digest %016" PRIx64 " effort %.17g\n", expected.digest, expected.last.effort);
}

static void launched_with_a_stop_on_the_last_rank(void **state)
{
    (void)state;
    const yoke_meta_problem problem = chain_problem(2);
    const volatile sig_atomic_t stop = yoke_rank(runtime) == yoke_rank_count(runtime) - 1;
    yoke_meta_options options = short_search("ga", 0);
    options.limits.stop = &stop;

    const struct outcome outcome = solve(&problem, &options);
    assert_int_equal(outcome.ending, YOKE_META_BY_STOP);
    assert_int_equal(outcome.last.iteration, 0);
}

/* ---- Tests on one rank's cores ---- */

static void the_default_finds_the_optimum(void **state)
{
    (void)state;
    for (uint64_t seed = 1; seed <= 4; seed++) {
        const yoke_meta_problem problem = chain_problem(seed);
        yoke_meta_options options = short_search(NULL, 30);
        options.limits.has_target = true;
        options.limits.target = optimum();

        const struct outcome outcome = solve(&problem, &options);
        assert_int_equal(outcome.last.cost, optimum());
        assert_int_equal(outcome.ending, YOKE_META_BY_TARGET);
        assert_true(outcome.feasible);
    }
}

static void every_preset_gains_on_its_first_element(void **state)
{
    (void)state;
    const yoke_meta_problem problem = chain_problem(5);
    for (int i = 0; i < YOKE_META_PRESETS; i++) {
        yoke_meta_options options = short_search(yoke_meta_preset_name(i), 3);
        options.parameters.initial = 2;
        options.parameters.initial_intensity = yoke_min(options.parameters.initial_intensity, 5);
        const struct outcome outcome = solve(&problem, &options);
        assert_true(optimum() <= outcome.last.cost && outcome.last.cost < outcome.first_cost);
    }
    assert_null(yoke_meta_preset_name(YOKE_META_PRESETS));
}

static void parameters_count_the_calls(void **state)
{
    (void)state;
    yoke_meta_problem problem = chain_problem(6);
    yoke_meta_options options = short_search(NULL, 3);
    problem.program = NULL;
    options.parameters = (yoke_meta_parameters){ .initial = 20,
                                                 .initial_share = 25,
                                                 .initial_intensity = 2,
                                                 .reference = 6,
                                                 .select_best = 3,
                                                 .select_worst = 2,
                                                 .best_best = 3,
                                                 .best_worst = 6,
                                                 .worst_worst = 1,
                                                 .mutate_share = 20,
                                                 .fresh = 4,
                                                 .diverse = 2 };
    constructions = combinations = mutations = moves_made = 0;
    const struct outcome outcome = solve(&problem, &options);

    assert_int_equal(constructions, 20 + 3 * 4);
    assert_int_equal(combinations, 3 * 10);
    assert_int_equal(mutations, 3 * 2);
    assert_int_equal(moves_made, 2 * constructions / 4);
    /* Each element is costed once, and each move follows one scan of the first neighbourhood. */
    const double calls = (double)(3 * constructions + 2 * combinations + mutations);
    assert_true(fabs(outcome.last.effort - calls - (double)moves_made * SINGLE_MOVES * 30 / problem.cost_work) < 1e-9);
}

static void windows_reach_a_local_optimum_with_less_effort(void **state)
{
    (void)state;
    yoke_meta_problem problem = chain_problem(10);
    yoke_meta_options options = short_search("grasp", 1);
    options.parameters.initial = options.parameters.fresh = 1;
    const double whole_effort = solve(&problem, &options).last.effort;

    yoke_meta_result result;
    int64_t costs[LINKS];
    problem.window_moves[0] = 17;
    problem.window_moves[2] = 100;
    assert_int_equal(yoke_meta_solve(runtime, &problem, &options, &result), YOKE_OK);
    yoke_meta_element element = { .instance = &chain, .solution = result.solution, .state = costs };
    element.cost = cost(&element);
    assert_int_equal(best_move(&element, 0, SINGLE_MOVES + PAIR_MOVES).index, -1);
    assert_true(result.last.effort < whole_effort / 2);
    yoke_meta_result_free(&result);
}

static void a_problem_needs_no_best_move_or_combine(void **state)
{
    (void)state;
    yoke_meta_problem problem = chain_problem(7);
    yoke_meta_options options = short_search("ss", 1);
    problem.combine = NULL;
    options.parameters.initial = 6;
    options.parameters.improve_share = 10;
    const struct outcome fast = solve(&problem, &options);

    problem.program = NULL;
    problem.search[0] = &plain_search;
    assert_int_equal(solve(&problem, &options).digest, fast.digest);
}

/* The reference set shows in the parents that Combine gets. */
static atomic_uint first_labels_seen;

static void construct_uniform(const yoke_meta_element *element, yoke_meta_random *random, int greed)
{
    (void)greed;
    const int label = yoke_meta_draw(random, LABELS);
    for (int link = 0; link < LINKS; link++)
        element->solution[link] = label;
}

static int64_t first_labels_apart(const void *instance, const int32_t *first, const int32_t *second)
{
    (void)instance;
    return abs(first[0] - second[0]);
}

static void note_parents(const yoke_meta_element *element, yoke_meta_random *random, const int32_t *first,
                         const int32_t *second)
{
    first_labels_seen |= 1u << first[0] | 1u << second[0];
    combine(element, random, first, first);
}

static void include_drops_repeats_and_keeps_the_distant(void **state)
{
    (void)state;
    yoke_meta_problem problem = chain_problem(8);
    yoke_meta_options options = short_search("ga", 1);
    problem.construct = construct_uniform;
    problem.combine = note_parents;
    problem.distance = first_labels_apart;
    for (int label = 0; label < LABELS; label++)
        chain.own[0][label] = 10000 * label;
    options.parameters.reference = 3;

    const unsigned expected[] = { 1 << 0 | 1 << 1 | 1 << 2, 1 << 0 | 1 << 1 | 1 << 5, 1 << 0 | 1 << 5 | 1 << 2 };
    for (options.parameters.diverse = 0; options.parameters.diverse < 3; options.parameters.diverse++) {
        first_labels_seen = 0;
        solve(&problem, &options);
        assert_int_equal(first_labels_seen, expected[options.parameters.diverse]);
    }
}

static void each_limit_ends_the_search(void **state)
{
    (void)state;
    const yoke_meta_problem problem = chain_problem(9);
    yoke_meta_options options = short_search("ga", 7);
    const struct outcome counted = solve(&problem, &options);
    assert_int_equal(counted.ending, YOKE_META_BY_ITERATIONS);
    assert_int_equal(counted.last.iteration, 7);

    options.limits = (yoke_meta_limits){ .effort = counted.last.effort - 1 };
    struct outcome outcome = solve(&problem, &options);
    assert_int_equal(outcome.ending, YOKE_META_BY_EFFORT);
    assert_int_equal(outcome.digest, counted.digest);

    options.limits = (yoke_meta_limits){ .stagnation = 3 };
    outcome = solve(&problem, &options);
    assert_int_equal(outcome.ending, YOKE_META_BY_STAGNATION);
    assert_int_equal(outcome.last.iteration, outcome.last_gain + 3);

    options.limits = (yoke_meta_limits){ .seconds = 0.01 };
    assert_string_equal(yoke_meta_ending_name(solve(&problem, &options).ending), "time");
}

static void a_penalty_makes_the_result_infeasible(void **state)
{
    (void)state;
    const yoke_meta_problem problem = chain_problem(10);
    const yoke_meta_options options = short_search("ga", 1);
    chain.offset = YOKE_META_INFEASIBLE;
    assert_false(solve(&problem, &options).feasible);
}

#define ASSERT_REFUSED_WITH(change, reason)                                                                            \
    do {                                                                                                               \
        yoke_meta_problem problem = chain_problem(1);                                                                  \
        yoke_meta_options options = short_search(NULL, 1);                                                             \
        change;                                                                                                        \
        assert_refused(&problem, &options, reason);                                                                    \
    } while (0)

static void bad_requests_are_refused(void **state)
{
    (void)state;
    assert_int_equal(yoke_meta_preset("tabu", &(yoke_meta_options){ 0 }), YOKE_INVALID);
    ASSERT_REFUSED_WITH(problem.name = "a/b", "name");
    ASSERT_REFUSED_WITH(problem.length = 0, "length is 0");
    ASSERT_REFUSED_WITH(problem.cost_work = NAN, "cost_work");
    ASSERT_REFUSED_WITH(problem.mutate = NULL, "`mutate`");
    ASSERT_REFUSED_WITH(problem.search[0] = NULL, "`search`");
    ASSERT_REFUSED_WITH(problem.device_threads = 48, "power of two");
    ASSERT_REFUSED_WITH(problem.window_moves[2] = -1, "window_moves is -1");
    ASSERT_REFUSED_WITH(problem.neighbourhoods[1].moves = -1, "moves is -1");
    ASSERT_REFUSED_WITH(options.parameters.mutate_share = 101, "mutate_share is 101");
    ASSERT_REFUSED_WITH(options.parameters.select_worst = 0, "select_worst is 0");
    ASSERT_REFUSED_WITH(options.parameters.diverse = options.parameters.reference, "diverse");
    ASSERT_REFUSED_WITH(options.limits.iterations = 0, "no end condition");
    ASSERT_REFUSED_WITH(options.degrees[YOKE_META_INCLUDE].tasks = 2, "Include");
    ASSERT_REFUSED_WITH((problem.length = 1 << 28, options.parameters.initial = 1 << 20), "GB");
}

/* An argument is a pattern that chooses among the tests. */
int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(launched_with_any_degrees),
        cmocka_unit_test(launched_with_a_stop_on_the_last_rank),
        cmocka_unit_test(the_default_finds_the_optimum),
        cmocka_unit_test(every_preset_gains_on_its_first_element),
        cmocka_unit_test(parameters_count_the_calls),
        cmocka_unit_test(windows_reach_a_local_optimum_with_less_effort),
        cmocka_unit_test(a_problem_needs_no_best_move_or_combine),
        cmocka_unit_test(include_drops_repeats_and_keeps_the_distant),
        cmocka_unit_test(each_limit_ends_the_search),
        cmocka_unit_test(a_penalty_makes_the_result_infeasible),
        cmocka_unit_test(bad_requests_are_refused),
    };
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    const int failures = yoke_open(NULL, &runtime) == YOKE_OK ? cmocka_run_group_tests(tests, NULL, NULL) : 1;

    return yoke_close(runtime) != YOKE_OK || failures > 0;
}
