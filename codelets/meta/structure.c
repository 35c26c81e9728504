/* The sem problem's callbacks outside the local search. */
#include "structure_table.h"

YOKE_META_DECLARE_SEARCHES(structure_search);

enum { FIRST_FREE = STRUCTURE_INTERCEPT + 1, GREEDY_PASSES = 2, MOST_MUTATIONS = 4 };

/* Drops endogenous terms at random until all equations are identified, which one without them always is. */
static void repair(const struct structure_model *model, yoke_meta_random *random)
{
    const int32_t count = (int32_t)model->instance->equations;
    for (int64_t equation; (equation = structure_unidentified(model)) >= 0;) {
        int32_t *terms = structure_row_of(model, equation) + model->instance->exogenous;
        int32_t at = yoke_meta_draw(random, count), passed = 0;
        for (; passed < count && !terms[at]; passed++)
            at = (at + 1) % count;
        if (passed == count)
            return;
        terms[at] = 0;
    }
}

/* Any variable that may come or go in the equation. */
static int64_t draw_variable(const struct structure *instance, int64_t equation, yoke_meta_random *random)
{
    const int64_t variable = FIRST_FREE + yoke_meta_draw(random, (int32_t)instance->variables - FIRST_FREE - 1);
    return variable + (variable >= instance->exogenous + equation);
}

static void flip_and_score(struct table *table, int64_t variable)
{
    table_flip(table, variable);
    table_score(table);
}

/* Each equation starts with a few random terms. Then `greed` percent of the variables, in turn, come or go if that
 * suits the equation by itself. */
static void construct(const yoke_meta_element *element, yoke_meta_random *random, int greed)
{
    const struct structure_model model = structure_model_of(element);
    const struct structure *instance = model.instance;
    const int32_t width = (int32_t)instance->variables;
    memset(model.pattern, 0, instance->equations * width * sizeof *model.pattern);
    for (int64_t e = 0; e < instance->equations; e++) {
        struct table table = table_of(&model, e);
        flip_and_score(&table, STRUCTURE_INTERCEPT);
        for (int terms = yoke_meta_draw(random, (int32_t)yoke_min(instance->exogenous, 6)); terms > 0; terms--) {
            const int64_t variable = draw_variable(instance, e, random);
            if (!table.is_term[variable] && isfinite(table.scores[variable]))
                flip_and_score(&table, variable);
        }
        for (int32_t turn = 0, first = yoke_meta_draw(random, width); turn < GREEDY_PASSES * width; turn++) {
            const int32_t variable = (first + turn) % width;
            if (yoke_meta_draw(random, 100) < greed && table.scores[variable] < table.scores[table.response])
                flip_and_score(&table, variable);
        }
    }
    repair(&model, random);
}

/* An equation's terms make sense together, so the child takes whole equations. */
static void combine(const yoke_meta_element *element, yoke_meta_random *random, const int32_t *first,
                    const int32_t *second)
{
    const struct structure_model model = structure_model_of(element);
    const int64_t width = model.instance->variables;
    for (int64_t e = 0; e < model.instance->equations; e++)
        memcpy(structure_row_of(&model, e), (yoke_meta_draw(random, 2) ? first : second) + e * width,
               width * sizeof *first);
    repair(&model, random);
}

static void mutate(const yoke_meta_element *element, yoke_meta_random *random)
{
    const struct structure_model model = structure_model_of(element);
    for (int flips = 2 + yoke_meta_draw(random, MOST_MUTATIONS - 1); flips > 0; flips--) {
        const int64_t equation = yoke_meta_draw(random, (int32_t)model.instance->equations);
        structure_row_of(&model, equation)[draw_variable(model.instance, equation, random)] ^= 1;
    }
    repair(&model, random);
}

void yoke_structure_pose(const void *instance, yoke_meta_problem *problem)
{
    enum { CALL_WORK = 4000 };
    const struct structure *sizes = instance;
    const double count = (double)sizes->equations, width = (double)sizes->variables;
    const double terms = 3 + width / 6; /* AIC keeps one idle term in six */
    const double fit_work = CALL_WORK + 4 * terms * terms * width + 4 * count * (width + count);
    const double pass_work = CALL_WORK + 4 * width * width; /* through a tableau */
    *problem = (yoke_meta_problem){
        .name = "sem",
        .instance = instance,
        .instance_bytes = structure_instance_bytes(sizes),
        .length = sizes->equations * sizes->variables,
        .state_bytes = sizes->equations * structure_fit_length(sizes) * sizeof(double),
        .scratch_bytes = structure_scratch_bytes(sizes),
        .cost_work = count * fit_work,
        .construct_work = 4 * count * (4 * terms) * pass_work, /* on the narrowest vectors */
        .neighbourhoods = { { sizes->equations, (count + terms + 6) * pass_work },
                            { sizes->equations, (count + 4 * terms) * pass_work } },
        .construct = construct,
        .combine = combine,
        .mutate = mutate,
        .search = YOKE_META_SEARCHES(structure_search),
        .window_moves = { 1, 1 },
    };
}
