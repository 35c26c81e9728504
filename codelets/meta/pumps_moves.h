/* The local search of the pumps problem, for every variant. This file is C, CUDA and OpenCL C at once. */
#ifndef YOKE_PUMPS_MOVES_H
#define YOKE_PUMPS_MOVES_H

#include "pumps_state.h"

/* Added to the cost of starting a pump that already runs. Real costs stay well below it. */
#define PUMPS_NEVER ((int64_t)1 << 62)

/* A running pump, and what stopping it leaves. */
struct pumps_stop {
    int period, well;
    struct pumps_site after;
};

YOKE_INLINE struct pumps_site pumps_at_well(const struct pumps *p, struct pumps_site site, int64_t well)
{
    site.overdraft = p->overdraft[well];
    return site;
}

/* The cost of the stop together with a start, from the constraints of the started cell as the stop leaves them. */
YOKE_INLINE int64_t pumps_start_cost(const struct pumps *p, struct pumps_site site, int64_t period, int64_t well)
{
    const int64_t cost = pumps_cost(p, pumps_switched(p, site, period, well, true).totals);
    return cost + PUMPS_NEVER * p->running[period * p->wells + well];
}

/* Whether some start of these may leave a feasible schedule that is cheaper than `cost`. It errs on the side of yes. */
YOKE_INLINE bool pumps_may_gain(const struct pumps *p, struct pumps_site site, int64_t period, int64_t from, int64_t to,
                                int64_t cost)
{
    const int64_t least_flow = yoke_max(p->demand - site.totals.volume, site.shortfall);
    const int64_t first = period * p->wells, most_price = cost - site.totals.price - 1;
    int64_t signs = -1; /* a start is out if any of its margins is negative */

    for (int64_t well = from; well < to; well++)
        signs &= (p->flow[well] - least_flow) | (most_price - p->price[first + well]) |
                 -(p->overdraft[well] + p->flow[well]) | -(site.salinity + p->salt[first + well]) |
                 -p->running[first + well];
    return signs >= 0;
}

/* Folds in the starts of the wells from `from` up to `to` in one period, where well 0 is move `first`. Few rows hold a
 * better move, so a vector pass finds the lowest cost, and only then a second one its place. */
YOKE_INLINE yoke_meta_move pumps_scan_wells(const struct pumps *p, const struct pumps_stop *stop, int period,
                                            int64_t from, int64_t to, int64_t first, yoke_meta_move best)
{
    struct pumps_site site = stop->after;
    if (period != stop->period) {
        site.shortfall = p->shortfall[period];
        site.salinity = p->salinity[period];
    }

    if (best.cost < YOKE_META_INFEASIBLE && !pumps_may_gain(p, site, period, from, to, best.cost))
        return best;

    /* The stopped well itself is a shift, or no move at all. */
    const int64_t stopped = stop->well;
    int64_t lowest = PUMPS_NEVER;
#ifdef YOKE_VECTOR_BYTES
#pragma omp simd reduction(min : lowest)
#endif
    for (int64_t well = from; well < to; well++) {
        const int64_t cost = pumps_start_cost(p, pumps_at_well(p, site, well), period, well);
        lowest = yoke_min(lowest, well == stopped ? PUMPS_NEVER : cost);
    }
    for (int64_t well = from; well < to && lowest < best.cost; well++)
        if (well != stopped && pumps_start_cost(p, pumps_at_well(p, site, well), period, well) == lowest)
            best = yoke_meta_better(best, lowest, first + well);
    return best;
}

YOKE_INLINE yoke_meta_move pumps_scan_shifts(const struct pumps *p, const struct pumps_stop *stop, int64_t from,
                                             int64_t to, int64_t first, yoke_meta_move best)
{
    struct pumps_site site = stop->after;
    for (int64_t shift = from; shift < to; shift++) {
        const int64_t period = pumps_following(p, stop->period, (int)shift);
        if (site.totals.price + p->price[period * p->wells + stop->well] >= best.cost)
            continue;
        site.shortfall = p->shortfall[period];
        site.salinity = p->salinity[period];
        best = yoke_meta_better(best, pumps_start_cost(p, site, period, stop->well), first + shift);
    }
    return best;
}

/* Folds in the partners from `from` up to `to` of one stop, where partner 0 is move `first`. */
YOKE_INLINE yoke_meta_move pumps_scan_partners(const struct pumps *p, const struct pumps_stop *stop, int kind, int from,
                                               int to, int64_t first, yoke_meta_move best)
{
    if (kind == PUMPS_EXCHANGE)
        return pumps_scan_wells(p, stop, stop->period, from, to, first, best);
    /* No start in another period mends this one. */
    if (best.cost < YOKE_META_INFEASIBLE && (stop->after.shortfall > 0 || stop->after.salinity > 0))
        return best;
    if (kind == PUMPS_SHIFT)
        return pumps_scan_shifts(p, stop, from, to, first, best);
    for (int row = from / p->wells, at = row * p->wells; at < to; row++, at += p->wells)
        best = pumps_scan_wells(p, stop, pumps_following(p, stop->period, row), yoke_max(from - at, 0),
                                yoke_min(to - at, p->wells), first + at, best);
    return best;
}

/* The best of one thread's share of the moves from `begin` up to `end`. It meets them in ascending order. */
YOKE_INLINE yoke_meta_move pumps_scan(const struct pumps *p, int64_t cost, int64_t begin, int64_t end, int thread,
                                      int threads)
{
    yoke_meta_move best = yoke_meta_stay(cost);
    if (begin == end)
        return best;
    int64_t within = begin;
    const int kind = pumps_kind(p, &within);
    const int64_t partners = pumps_partners(p, kind), origin = begin - within;

    for (int cell = (int)(within / partners) + thread; origin + cell * partners < end; cell += threads) {
        const bool running = p->running[cell];
        if (kind != PUMPS_FLIP && !running)
            continue;
        const int period = cell / p->wells, well = cell % p->wells;
        const int64_t first = origin + cell * partners;
        const struct pumps_stop stop = { period, well,
                                         pumps_switched(p, pumps_site_at(p, period, well), period, well, !running) };
        if (kind == PUMPS_FLIP)
            best = yoke_meta_better(best, pumps_cost(p, stop.after.totals), first);
        else
            best = pumps_scan_partners(p, &stop, kind, (int)yoke_max(begin - first, 0),
                                       (int)yoke_min(end - first, partners), first, best);
    }
    return best;
}

YOKE_INLINE void pumps_apply(const struct pumps *p, int64_t move)
{
    const int kind = pumps_kind(p, &move);
    const int cell = (int)(move / pumps_partners(p, kind)), partner = (int)(move % pumps_partners(p, kind));
    const int period = cell / p->wells, well = cell % p->wells;

    pumps_switch(p, period, well);
    if (kind == PUMPS_SHIFT)
        pumps_switch(p, pumps_following(p, period, partner), well);
    else if (kind == PUMPS_EXCHANGE)
        pumps_switch(p, period, partner);
    else if (kind == PUMPS_TRADE)
        pumps_switch(p, pumps_following(p, period, partner / p->wells), partner % p->wells);
}

#endif
