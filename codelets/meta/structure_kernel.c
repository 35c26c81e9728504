/* The local search of the sem problem. A move reworks one equation: in the first neighbourhood terms come and go for as
 * long as that helps, and in the second each may give way to another. */
#include "structure_table.h"

/* Keeps a search from wandering among equivalent models, which differ by rounding. */
static const double LEAST_GAIN = 10 * YOKE_STRUCTURE_UNIT;

static bool stays_identified(const struct structure_model *model, int32_t *is_term)
{
    *is_term ^= 1;
    const bool identified = structure_unidentified(model) < 0;
    *is_term ^= 1;
    return identified;
}

/* Flips the variable of the lowest score that keeps the model identified, if that beats the score of `rival`. */
static bool flip_best(const struct structure_model *model, struct table *table, int64_t rival)
{
    const double bar = table->scores[rival] * (1 - LEAST_GAIN / (double)model->instance->rows);
    for (;;) {
        int64_t best = 0;
        for (int64_t k = 1; k < model->instance->variables; k++)
            best = table->scores[k] < table->scores[best] ? k : best;
        if (!(table->scores[best] < bar))
            return false;
        if (stays_identified(model, &table->is_term[best])) {
            table_flip(table, best);
            return true;
        }
        table->scores[best] = INFINITY;
    }
}

/* The bound ends any cycle that rounding might make. */
static bool flip_terms(const struct structure_model *model, struct table *table)
{
    int64_t flips = 0;
    do
        table_score(table);
    while (flip_best(model, table, table->response) && ++flips < 2 * model->instance->variables);
    return flips > 0;
}

static bool exchange_terms(const struct structure_model *model, struct table *table)
{
    bool changed = false;
    for (int64_t dropped = STRUCTURE_INTERCEPT + 1; dropped < model->instance->variables; dropped++) {
        if (!table->is_term[dropped])
            continue;
        table_drop(table, dropped);
        table_score(table);
        for (int64_t k = 0; k < model->instance->variables; k++)
            table->scores[k] = table->is_term[k] || k == table->response ? INFINITY : table->scores[k];
        if (flip_best(model, table, dropped))
            changed = true;
        else
            table_add(table, dropped);
    }
    return changed;
}

/* Makes a move in the pattern, and leaves the equation's fit in the trial. Returns whether it found a change. */
static bool change_equation(const struct structure_model *model, int64_t move)
{
    const int64_t count = model->instance->equations, equation = move % count;
    struct table table = table_of(model, equation);

    table_take_out_others(&table, model);
    for (int64_t k = 0; k < model->instance->variables; k++)
        if (table.is_term[k])
            table_add(&table, k);
    return (move < count ? flip_terms(model, &table) : exchange_terms(model, &table)) &&
           structure_fit(model, equation, model->trial) >= 0;
}

static yoke_meta_move best_move(const yoke_meta_element *element, int64_t begin, int64_t end)
{
    struct structure_model model = structure_model_of(element);
    const struct structure *instance = model.instance;
    yoke_meta_move best = yoke_meta_stay(element->cost);
    for (int64_t move = begin; move < end && element->cost < YOKE_META_INFEASIBLE; move++) {
        model.pattern =
            memcpy(model.copy, element->solution, instance->equations * instance->variables * sizeof *model.copy);
        if (change_equation(&model, move))
            best = yoke_meta_better(best, structure_criterion(&model, move % instance->equations), move);
    }
    return best;
}

static void apply(const yoke_meta_element *element, int64_t move)
{
    const struct structure_model model = structure_model_of(element);
    if (change_equation(&model, move))
        memcpy(structure_fit_of(&model, move % model.instance->equations), model.trial,
               structure_fit_length(model.instance) * sizeof *model.trial);
}

extern const yoke_meta_search YOKE_ISA_NAME(structure_search);
const yoke_meta_search YOKE_ISA_NAME(structure_search) = { structure_cost, best_move, apply };
