/* The presets, and the checks on what a caller passes. */
#include "tasks.h"

#include <inttypes.h>
#include <string.h>

/* ---- Presets ---- */

enum { GRASP = 1, GENETIC = 2, SCATTER = 4 };

static const struct {
    const char *name;
    int methods;
} presets[YOKE_META_PRESETS] = {
    { "grasp", GRASP },
    { "ga", GENETIC },
    { "ss", SCATTER },
    { "grasp+ga", GRASP | GENETIC },
    { "grasp+ss", GRASP | SCATTER },
    { "ga+ss", GENETIC | SCATTER },
    { "grasp+ga+ss", GRASP | GENETIC | SCATTER },
};

const char *yoke_meta_preset_name(int index)
{
    return index >= 0 && index < YOKE_META_PRESETS ? presets[index].name : NULL;
}

/* Each method sets the parameters that make it what it is, and a hybrid has those of all its methods. */
static yoke_meta_parameters parameters_of(int methods)
{
    yoke_meta_parameters parameters = { .initial = 64, .reference = 1 };
    if (methods & (GRASP | SCATTER)) {
        parameters.initial_share = 100;
        parameters.initial_intensity = YOKE_META_FULL_DESCENT;
    }
    if (methods & GRASP) {
        parameters.greed = 70;
        parameters.fresh = methods == GRASP ? 64 : 8;
    }
    if (methods & GENETIC) {
        parameters.reference = parameters.select_best = parameters.best_best = 64;
        parameters.mutate_share = 50;
    }
    if (methods & SCATTER) {
        parameters.reference = 16;
        parameters.select_best = parameters.select_worst = parameters.diverse = 8;
        parameters.best_best = 28;
        parameters.best_worst = 24;
        parameters.worst_worst = 4;
        parameters.improve_share = 100;
        parameters.improve_intensity = YOKE_META_FULL_DESCENT;
        parameters.mutate_intensity = methods & GENETIC ? YOKE_META_FULL_DESCENT : 0;
    }
    return parameters;
}

yoke_status yoke_meta_preset(const char *name, yoke_meta_options *options)
{
    int index = name ? 0 : YOKE_META_PRESETS - 1;
    while (name && index < YOKE_META_PRESETS && strcmp(name, presets[index].name) != 0)
        index++;
    if (index == YOKE_META_PRESETS)
        return YOKE_FAIL(YOKE_INVALID,
                         "there is no preset \"%s\"; use grasp, ga, ss, grasp+ga, grasp+ss, ga+ss or grasp+ga+ss",
                         name);

    /* Children that are not improved cost little and gain little, so they get more iterations. */
    const yoke_meta_parameters parameters = parameters_of(presets[index].methods);
    const int64_t patience = parameters.best_best > 0 && parameters.improve_share == 0 ? 100 : 20;
    *options = (yoke_meta_options){ .seed = 1,
                                    .parameters = parameters,
                                    .limits = { .iterations = 50 * patience, .stagnation = patience } };
    return YOKE_OK;
}

const char *yoke_meta_ending_name(yoke_meta_ending ending)
{
    static const char *const names[] = { "target", "iterations", "stagnation", "effort", "time", "stop" };
    return (size_t)ending < sizeof names / sizeof *names ? names[ending] : NULL;
}

/* ---- Checks ---- */

struct range {
    const char *name;
    double value, least, most;
};

static yoke_status check_ranges(const char *owner, const struct range *ranges, size_t count)
{
    for (const struct range *range = ranges; range < ranges + count; range++)
        if (!(range->value >= range->least && range->value <= range->most))
            return YOKE_FAIL(YOKE_INVALID, "%s %s is %.15g; it may be from %.15g to %.15g", owner, range->name,
                             range->value, range->least, range->most);
    return YOKE_OK;
}

#define RANGE(owner, field, least, most)                                                                               \
    {                                                                                                                  \
#field, (double)(owner)->field, least, most                                                                    \
    }
#define CHECK_RANGES(owner, ranges) check_ranges(owner, ranges, sizeof(ranges) / sizeof *(ranges))

static const double most_work = 1e13; /* of one call, so that efforts fit their integers */

static yoke_status check_searches(const yoke_meta_problem *problem)
{
    if (!problem->search[0])
        return YOKE_FAIL(YOKE_INVALID, "the problem has no generic `search`");
    bool has_moves = false;
    for (int i = 0; i < YOKE_META_NEIGHBOURHOODS; i++) {
        const yoke_meta_neighbourhood *neighbourhood = &problem->neighbourhoods[i];
        const double work = problem->search[0]->best_move ? neighbourhood->move_work : problem->cost_work;
        const struct range ranges[] = { RANGE(neighbourhood, moves, 0, most_work),
                                        { "window_moves", (double)problem->window_moves[i], 0, most_work },
                                        { "total work", (double)neighbourhood->moves * work, 0, most_work } };
        YOKE_TRY(CHECK_RANGES("a neighbourhood's", ranges));
        has_moves |= neighbourhood->moves > 0;
    }
    for (int isa = 0; isa < YOKE_ISA_COUNT; isa++)
        if (problem->search[isa] && (!problem->search[isa]->cost || (has_moves && !problem->search[isa]->apply)))
            return YOKE_FAIL(YOKE_INVALID, "the problem's `search` needs `cost`, and `apply` if there are moves");
    return YOKE_OK;
}

yoke_status meta_check_problem(const yoke_meta_problem *problem)
{
    static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
    const size_t name_bytes = problem->name ? strspn(problem->name, letters) : 0;
    if (name_bytes == 0 || name_bytes > META_NAME_BYTES || problem->name[name_bytes])
        return YOKE_FAIL(YOKE_INVALID, "the problem's name must be 1 to %d letters, digits and underscores",
                         META_NAME_BYTES);
    if (!problem->instance || !problem->construct || !problem->mutate)
        return YOKE_FAIL(YOKE_INVALID, "the problem needs `instance`, `construct` and `mutate`");
    const int threads = problem->device_threads;
    if (problem->program && (threads < 1 || threads > 1024 || (threads & (threads - 1))))
        return YOKE_FAIL(YOKE_INVALID, "the problem's device_threads is %d; use a power of two up to 1024", threads);

    const struct range ranges[] = {
        RANGE(problem, instance_bytes, 1, UINT32_MAX),     RANGE(problem, length, 1, 1 << 28),
        RANGE(problem, state_bytes, 0, UINT32_MAX),        RANGE(problem, scratch_bytes, 0, UINT32_MAX),
        RANGE(problem, device_state_bytes, 0, UINT32_MAX), RANGE(problem, cost_work, 1, most_work),
        RANGE(problem, construct_work, 0, most_work),
    };
    YOKE_TRY(CHECK_RANGES("the problem's", ranges));
    return check_searches(problem);
}

static yoke_status check_parameters(const yoke_meta_parameters *given)
{
    const double most = YOKE_META_MOST_ELEMENTS, full = YOKE_META_FULL_DESCENT;
    const struct range ranges[] = {
        RANGE(given, initial, 1, most),
        RANGE(given, greed, 0, 100),
        RANGE(given, initial_share, 0, 100),
        RANGE(given, initial_intensity, 0, full),
        RANGE(given, reference, 1, most),
        RANGE(given, best_best, 0, most),
        RANGE(given, best_worst, 0, most),
        RANGE(given, worst_worst, 0, most),
        RANGE(given, select_best, given->best_best > 0 || given->best_worst > 0, most),
        RANGE(given, select_worst, given->best_worst > 0 || given->worst_worst > 0, most),
        RANGE(given, improve_share, 0, 100),
        RANGE(given, improve_intensity, 0, full),
        RANGE(given, mutate_share, 0, 100),
        RANGE(given, mutate_intensity, 0, full),
        RANGE(given, fresh, 0, most),
        RANGE(given, diverse, 0, given->reference - 1.0),
    };
    return CHECK_RANGES("the parameter", ranges);
}

yoke_status meta_check_options(const yoke_meta_options *options)
{
    const yoke_meta_limits *limits = &options->limits;
    const struct range ends[] = { RANGE(limits, iterations, 0, INFINITY), RANGE(limits, stagnation, 0, INFINITY),
                                  RANGE(limits, effort, 0, INFINITY), RANGE(limits, seconds, 0, INFINITY) };
    YOKE_TRY(check_parameters(&options->parameters));
    YOKE_TRY(CHECK_RANGES("the limit on", ends));
    if (!limits->iterations && !limits->stagnation && limits->effort == 0 && limits->seconds == 0 &&
        !limits->has_target && !limits->stop)
        return YOKE_FAIL(YOKE_INVALID, "the search has no end condition; limit its iterations, effort or time");

    for (int function = 0; function < YOKE_META_FUNCTIONS; function++) {
        const yoke_meta_degree *degree = &options->degrees[function];
        const struct range ranges[] = {
            RANGE(degree, tasks, 0, function == YOKE_META_INCLUDE ? 1 : YOKE_META_MOST_ELEMENTS),
            RANGE(degree, threads, 0, YOKE_META_MOST_ELEMENTS),
        };
        YOKE_TRY(
            CHECK_RANGES(function == YOKE_META_INCLUDE ? "Include's number of" : "a function's number of", ranges));
    }
    return YOKE_OK;
}
