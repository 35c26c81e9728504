/* The pumps problem's instance, and its callbacks outside the local search. */
#include "pumps_model.h"
#include "pumps_state.h"

#include <stdlib.h>
#include <string.h>

YOKE_META_DECLARE_SEARCHES(pumps_search);
extern const yoke_program pumps_improve_program;

/* The flow of all wells together. Rounding each well's to it loses under a tenth of the tolerance, and the penalties of
 * the most periods stay below 2^61. */
#define TOTAL_FLOW 0x1p44

enum { TRADE_PARTNERS = 512, CELL_BITS = 20, WINDOW_CELLS = 128 };

/* ---- Making schedules ---- */

static struct pumps view_of(const yoke_meta_element *element)
{
    return pumps_view(element->instance, element->solution, element->state);
}

static double draw_unit(yoke_meta_random *random)
{
    return yoke_meta_draw(random, 1 << 30) * 0x1p-30;
}

static int compare_keys(const void *first, const void *second)
{
    const int64_t a = *(const int64_t *)first, b = *(const int64_t *)second;
    return (a > b) - (a < b);
}

/* A key that sorts like the rank, and ends in the cell. */
static int64_t make_key(double rank, int64_t cell)
{
    int64_t bits;
    memcpy(&bits, &rank, sizeof bits);
    return ((bits < 0 ? bits ^ INT64_MAX : bits) & -((int64_t)1 << CELL_BITS)) | cell;
}

/* Starts pumps in the order of the keys, within the limits, until the period has its minimum flow or, for period -1,
 * the demand is met. Fresh water may let in a salty well that was passed over, hence the second pass. */
static void start_in_order(const struct pumps *p, int64_t *keys, int64_t count, int goal)
{
    qsort(keys, (size_t)count, sizeof *keys, compare_keys);
    for (int64_t i = 0; i < 2 * count && (goal < 0 ? p->totals->volume < p->demand : p->shortfall[goal] > 0); i++) {
        const int cell = (int)(keys[i % count] & ((1 << CELL_BITS) - 1));
        const int period = cell / p->wells, well = cell % p->wells;
        if (!p->running[cell] && p->overdraft[well] + p->flow[well] <= 0 && p->salinity[period] + p->salt[cell] <= 0)
            pumps_switch(p, period, well);
    }
}

/* Meets first each period's minimum flow and then the demand, with the water that seems cheapest. */
static void construct(const yoke_meta_element *element, yoke_meta_random *random, int greed)
{
    const struct pumps p = view_of(element);
    const int cells = p.wells * p.periods;
    int64_t *keys = element->scratch;
    const double noise = 0.02 + (100 - greed) / 100.;

    memset(p.running, 0, (size_t)cells * sizeof *p.running);
    *p.totals = pumps_fill(&p, 0, 1);
    for (int cell = 0; cell < cells; cell++) {
        const double rate = (double)p.price[cell] / (double)(p.flow[cell % p.wells] + 1);
        keys[cell] = make_key(greed ? rate * (1 + noise * draw_unit(random)) : draw_unit(random), cell);
    }
    for (int i = 0, first = yoke_meta_draw(random, p.periods); i < p.periods; i++) {
        const int64_t period = (first + i) % p.periods;
        start_in_order(&p, keys + period * p.wells, p.wells, (int)period);
    }
    start_in_order(&p, keys, cells, -1);
}

/* Whole periods come from either parent, which keeps their flows and blends within the limits. */
static void combine(const yoke_meta_element *element, yoke_meta_random *random, const int32_t *first,
                    const int32_t *second)
{
    const struct pumps p = view_of(element);
    const int share = 1 + yoke_meta_draw(random, 4);
    for (int64_t period = 0; period < p.periods; period++)
        memcpy(p.running + period * p.wells, (yoke_meta_draw(random, 8) < share ? second : first) + period * p.wells,
               (size_t)p.wells * sizeof *first);
}

/* Switches a few pumps in one period, or lets two periods trade some wells, which keeps the wells' volumes. */
static void mutate(const yoke_meta_element *element, yoke_meta_random *random)
{
    const struct pumps p = view_of(element);
    for (int changes = 1 + yoke_meta_draw(random, 3); changes > 0; changes--) {
        int32_t *one = p.running + (int64_t)yoke_meta_draw(random, p.periods) * p.wells;
        int32_t *other = p.running + (int64_t)yoke_meta_draw(random, p.periods) * p.wells;
        const bool trade = one != other && yoke_meta_draw(random, 2);
        for (int count = 1 + yoke_meta_draw(random, trade ? p.wells : 4); count > 0; count--) {
            const int well = yoke_meta_draw(random, p.wells), was = one[well];
            one[well] = trade ? other[well] : !was;
            if (trade)
                other[well] = was;
        }
    }
}

/* ---- The instance ---- */

/* The search takes half the tolerance, so what it accepts passes yoke_pumps_verify() whatever the rounding. */
static void pack_constraints(const yoke_pumps_model *model, struct pumps_instance *head, int64_t *flow, int64_t *salt)
{
    const int64_t wells = model->wells, periods = model->periods;
    int64_t *max_volume = flow + wells, *min_flow = max_volume + wells, *max_salt = min_flow + periods;
    const double scale = TOTAL_FLOW / pumps_total_flow(model), slack = TOTAL_FLOW * YOKE_PUMPS_TOLERANCE / 2;
    const double highest = pumps_highest_conductivity(model);

    head->demand = llround(model->demand / model->period_h * scale - slack * (double)periods);
    for (int64_t well = 0; well < wells; well++) {
        flow[well] = yoke_max(llround(model->flow[well] * scale), 1);
        max_volume[well] = pumps_most_runs(model, well) * flow[well];
    }
    for (int64_t period = 0; period < periods; period++) {
        const double limit = pumps_entry(model->max_conductivity, period, INFINITY);
        min_flow[period] = llround(pumps_entry(model->min_flow, period, 0) * scale - slack);
        max_salt[period] = (int64_t)slack;
        for (int64_t well = 0; well < wells && limit < highest; well++)
            salt[period * wells + well] =
                llround(model->flow[well] * scale * (model->conductivity[well] - limit) / highest);
    }
}

/* The dearest cell costs a quarter of the penalty for lacking an average well's flow. */
static void pack_prices(const yoke_pumps_model *model, struct pumps_instance *head, int64_t *price)
{
    const double dearest = TOTAL_FLOW / 4 / (double)model->wells;
    double power = 0, tariff = 0;
    for (int64_t well = 0; well < model->wells; well++)
        power = fmax(power, model->power[well]);
    for (int64_t period = 0; period < model->periods; period++)
        tariff = fmax(tariff, fabs(model->tariff[period]));

    head->fine = (int64_t)(2 * dearest);
    head->price_unit = power * tariff * model->period_h / dearest;
    for (int64_t cell = 0; cell < model->wells * model->periods && head->price_unit > 0; cell++) {
        price[cell] =
            llround(model->power[cell % model->wells] / power * model->tariff[cell / model->wells] / tariff * dearest);
        head->idle_price -= yoke_min(price[cell], 0);
    }
}

double yoke_pumps_real_cost(const void *instance, int64_t cost)
{
    const struct pumps_instance *head = instance;
    return (double)(cost - head->idle_price) * head->price_unit;
}

static size_t instance_bytes(int64_t wells, int64_t periods)
{
    return sizeof(struct pumps_instance) + (size_t)(2 * (wells + periods + wells * periods)) * sizeof(int64_t);
}

yoke_status yoke_pumps_pack(const yoke_pumps_model *model, void **instance, size_t *bytes)
{
    YOKE_TRY(pumps_check_model(model));
    const int64_t wells = model->wells, periods = model->periods, cells = wells * periods;
    *bytes = instance_bytes(wells, periods);
    struct pumps_instance *head = *instance = calloc(1, *bytes);
    if (!head)
        return YOKE_FAIL(YOKE_FAILED, "not enough memory for %lld wells", (long long)wells);

    int64_t *flow = (int64_t *)(head + 1), *price = flow + 2 * (wells + periods);
    head->wells = wells;
    head->periods = periods;
    head->reach = yoke_min(periods - 1, yoke_divide_up(TRADE_PARTNERS, wells));
    pack_constraints(model, head, flow, price + cells);
    pack_prices(model, head, price);
    return YOKE_OK;
}

void yoke_pumps_pose(const void *instance, yoke_meta_problem *problem)
{
    const struct pumps_instance *head = instance;
    const int64_t wells = head->wells, periods = head->periods, cells = wells * periods;
    const int64_t shifts = pumps_shifts(periods);
    const size_t state_bytes = sizeof(struct pumps_totals) + (size_t)(wells + 2 * periods) * sizeof(int64_t);
    *problem = (yoke_meta_problem){
        .name = "pumps",
        .instance = head,
        .instance_bytes = instance_bytes(wells, periods),
        .length = cells,
        .state_bytes = state_bytes,
        .scratch_bytes = (size_t)cells * sizeof(int64_t),
        .cost_work = 8. * (double)cells,
        .construct_work = 400. * (double)cells,
        .neighbourhoods = { [PUMPS_FLIP] = { cells, 40 },
                            [PUMPS_SHIFT] = { cells * shifts, 2 },
                            [PUMPS_EXCHANGE] = { cells * wells, 4 },
                            [PUMPS_TRADE] = { cells * wells * head->reach, 2 } },
        .construct = construct,
        .combine = combine,
        .mutate = mutate,
        .search = YOKE_META_SEARCHES(pumps_search),
        .program = &pumps_improve_program,
        .device_threads = WINDOW_CELLS,
        .device_state_bytes = state_bytes,
        .window_moves = { [PUMPS_FLIP] = WINDOW_CELLS,
                          [PUMPS_SHIFT] = WINDOW_CELLS * shifts,
                          [PUMPS_EXCHANGE] = WINDOW_CELLS * wells,
                          [PUMPS_TRADE] = WINDOW_CELLS * wells * head->reach },
    };
}
