/* The pumps problem in fixed point, and the cost of switching one pump. This file is C, CUDA and OpenCL C at once.
 *
 * A cell is a well in a period. A volume is a flow for one period, so both have one unit. An infeasible schedule costs
 * its price and a penalty for each broken constraint, so that a repair takes the cheaper of two equal remedies.
 */
#ifndef YOKE_PUMPS_STATE_H
#define YOKE_PUMPS_STATE_H

#include "meta_move.h"

/* The arrays of struct pumps follow it, in their order there. */
struct pumps_instance {
    int64_t wells, periods;
    int64_t reach; /* a trade starts a pump in one of so many periods after that of the pump that it stops */
    int64_t demand;
    int64_t fine;       /* for breaking a constraint at all: more than any move saves */
    int64_t idle_price; /* added to all prices, so that negative tariffs leave none below 0 */
    double price_unit;
};

struct pumps_totals {
    int64_t price, volume;
    int64_t penalty; /* of the wells and the periods, but not of the demand */
};

struct pumps {
    int32_t wells, periods, reach;
    int64_t demand, fine;
    YOKE_GLOBAL const int64_t *flow, *max_volume;   /* by well */
    YOKE_GLOBAL const int64_t *min_flow, *max_salt; /* by period */
    YOKE_GLOBAL const int64_t *price, *salt; /* by cell; salt is flow times the conductivity's excess over the limit */

    YOKE_GLOBAL int32_t *running;
    YOKE_GLOBAL struct pumps_totals *totals;
    YOKE_GLOBAL int64_t *overdraft;            /* by well; these three are positive where a constraint is broken */
    YOKE_GLOBAL int64_t *shortfall, *salinity; /* by period */
};

YOKE_INLINE struct pumps pumps_view(YOKE_GLOBAL const void *instance, YOKE_GLOBAL int32_t *solution,
                                    YOKE_GLOBAL void *state)
{
    YOKE_GLOBAL const struct pumps_instance *head = (YOKE_GLOBAL const struct pumps_instance *)instance;
    struct pumps p;

    p.wells = (int32_t)head->wells;
    p.periods = (int32_t)head->periods;
    p.reach = (int32_t)head->reach;
    p.demand = head->demand;
    p.fine = head->fine;
    p.flow = (YOKE_GLOBAL const int64_t *)(head + 1);
    p.max_volume = p.flow + p.wells;
    p.min_flow = p.max_volume + p.wells;
    p.max_salt = p.min_flow + p.periods;
    p.price = p.max_salt + p.periods;
    p.salt = p.price + head->wells * head->periods;
    p.running = solution;
    p.totals = (YOKE_GLOBAL struct pumps_totals *)state;
    p.overdraft = (YOKE_GLOBAL int64_t *)(p.totals + 1);
    p.shortfall = p.overdraft + p.wells;
    p.salinity = p.shortfall + p.periods;
    return p;
}

YOKE_INLINE int64_t pumps_penalty(const struct pumps *p, int64_t violation)
{
    return violation > 0 ? violation + p->fine : 0;
}

YOKE_INLINE int64_t pumps_cost(const struct pumps *p, struct pumps_totals totals)
{
    const int64_t penalty = totals.penalty + pumps_penalty(p, p->demand - totals.volume);
    return totals.price + (penalty > 0 ? YOKE_META_INFEASIBLE + penalty : 0);
}

/* Fills one thread's share of the state but for the totals, and returns its part of those. */
YOKE_INLINE struct pumps_totals pumps_fill(const struct pumps *p, int thread, int threads)
{
    const int64_t idle_price = ((YOKE_GLOBAL const struct pumps_instance *)p->flow - 1)->idle_price;
    struct pumps_totals part = { thread == 0 ? idle_price : 0, 0, 0 };

    for (int period = thread; period < p->periods; period += threads) {
        int64_t flow = 0, salt = 0;
        for (int64_t well = 0, cell = (int64_t)period * p->wells; well < p->wells; well++, cell++) {
            const int64_t mask = -(int64_t)p->running[cell];
            flow += mask & p->flow[well];
            salt += mask & p->salt[cell];
            part.price += mask & p->price[cell];
        }
        p->shortfall[period] = p->min_flow[period] - flow;
        p->salinity[period] = salt - p->max_salt[period];
        part.volume += flow;
        part.penalty += pumps_penalty(p, p->shortfall[period]) + pumps_penalty(p, p->salinity[period]);
    }
    for (int well = thread; well < p->wells; well += threads) {
        int64_t runs = 0;
        for (int64_t period = 0; period < p->periods; period++)
            runs += p->running[period * p->wells + well];
        p->overdraft[well] = runs * p->flow[well] - p->max_volume[well];
        part.penalty += pumps_penalty(p, p->overdraft[well]);
    }
    return part;
}

/* The totals, and the constraints that one cell bears on. */
struct pumps_site {
    struct pumps_totals totals;
    int64_t overdraft, shortfall, salinity;
};

YOKE_INLINE struct pumps_site pumps_site_at(const struct pumps *p, int64_t period, int64_t well)
{
    const struct pumps_site site = { { p->totals->price, p->totals->volume, p->totals->penalty },
                                     p->overdraft[well],
                                     p->shortfall[period],
                                     p->salinity[period] };
    return site;
}

YOKE_INLINE int64_t pumps_site_penalty(const struct pumps *p, struct pumps_site site)
{
    return pumps_penalty(p, site.overdraft) + pumps_penalty(p, site.shortfall) + pumps_penalty(p, site.salinity);
}

/* What starting or stopping the pump makes of them. */
YOKE_INLINE struct pumps_site pumps_switched(const struct pumps *p, struct pumps_site site, int64_t period,
                                             int64_t well, bool start)
{
    const int64_t cell = period * p->wells + well;
    const int64_t flow = p->flow[well], price = p->price[cell], salt = p->salt[cell];

    site.totals.penalty -= pumps_site_penalty(p, site);
    site.totals.price += start ? price : -price;
    site.totals.volume += start ? flow : -flow;
    site.overdraft += start ? flow : -flow;
    site.shortfall -= start ? flow : -flow;
    site.salinity += start ? salt : -salt;
    site.totals.penalty += pumps_site_penalty(p, site);
    return site;
}

YOKE_INLINE void pumps_switch(const struct pumps *p, int period, int well)
{
    const int cell = period * p->wells + well;
    const struct pumps_site site = pumps_switched(p, pumps_site_at(p, period, well), period, well, !p->running[cell]);

    p->running[cell] ^= 1;
    *p->totals = site.totals;
    p->overdraft[well] = site.overdraft;
    p->shortfall[period] = site.shortfall;
    p->salinity[period] = site.salinity;
}

/* ---- Numbering the moves ---- */

/* A flip switches one pump. The others stop one and start another: the same well in another period, another well in
 * the same period, or another well in a later one. */
enum { PUMPS_FLIP, PUMPS_SHIFT, PUMPS_EXCHANGE, PUMPS_TRADE, PUMPS_KINDS };

/* A shift goes to one of so many periods that follow, of which the first comes after the last. */
YOKE_INLINE int64_t pumps_shifts(int64_t periods)
{
    return yoke_min(periods - 1, 512);
}

/* Number 0, 1, 2, ... of those that follow a period. */
YOKE_INLINE int pumps_following(const struct pumps *p, int period, int number)
{
    return period + 1 + number - (period + 1 + number < p->periods ? 0 : p->periods);
}

/* The moves of a kind are numbered by the cell that they switch first, which has so many. */
YOKE_INLINE int64_t pumps_partners(const struct pumps *p, int kind)
{
    if (kind == PUMPS_FLIP || kind == PUMPS_SHIFT)
        return kind == PUMPS_FLIP ? 1 : pumps_shifts(p->periods);
    return kind == PUMPS_EXCHANGE ? p->wells : (int64_t)p->wells * p->reach;
}

/* Returns the kind of *move, and makes that its number within the kind. */
YOKE_INLINE int pumps_kind(const struct pumps *p, int64_t *move)
{
    int kind = PUMPS_FLIP;
    while (kind < PUMPS_TRADE && *move >= pumps_partners(p, kind) * p->wells * p->periods)
        *move -= pumps_partners(p, kind++) * p->wells * p->periods;
    return kind;
}

#endif
