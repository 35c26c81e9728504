/* The device kernels: a thread for each pair, or a group for each pair where the series are long. */
#include <yoke/device.h>

#include "formulas.h"

/* Pair number `index` of the tile, and the place of its value. */
YOKE_INLINE green_pair load_pair(struct green_args args, yoke_shape tile, YOKE_GLOBAL const double *sources,
                                 YOKE_GLOBAL const double *observers, uint32_t index, int64_t *place)
{
    const int64_t row = index / (uint32_t)tile.columns, column = index % (uint32_t)tile.columns;
    YOKE_GLOBAL const double *source = sources + 3 * (args.matrix ? row : column), *observer = observers + 3 * column;
    const green_pair pair = { { source[0], observer[0] },
                              { source[1], observer[1] },
                              { source[2], observer[2] },
                              fabs(observer[2] - source[2]) };

    *place = 2 * (row * tile.stride + column);
    return pair;
}

/* ---- The census ---- */

YOKE_INLINE void count_oddities(struct green_args args, green_pair pair, YOKE_GLOBAL uint64_t *census)
{
    if (!green_is_valid(args, pair))
        yoke_atomic_add_64(&census[GREEN_INVALID], 1);
    if (green_coincides(args, pair))
        yoke_atomic_add_64(&census[GREEN_COINCIDENT], 1);
}

/* ---- By pairs ---- */

/* The pairs of all lower leaders, given the counts for each leader and for each run of them. */
enum { RUN = 16 };

YOKE_INLINE uint32_t count_before(YOKE_LOCAL const uint32_t *of_leader, YOKE_LOCAL const uint32_t *of_run, int leader)
{
    uint32_t count = 0;
    for (int run = 0; run < leader / RUN; run++)
        count += of_run[run];
    for (int other = leader - leader % RUN; other < leader; other++)
        count += of_leader[other];
    return count;
}

/* A group sorts its pairs by rule, so that those of a warp mostly sum the same terms. The warps then take turns along
 * that order, which gives each its share of the dear pairs. */
YOKE_KERNEL void YOKE_OCCUPANCY(GREEN_GROUP_THREADS, 2)
    green_by_pairs(struct green_args args, yoke_shapes shapes, YOKE_GLOBAL double *values, YOKE_GLOBAL uint64_t *census,
                   YOKE_GLOBAL const double *sources, YOKE_GLOBAL const double *observers,
                   YOKE_GLOBAL const struct green_rule *rules, YOKE_GLOBAL const struct green_mode *modes)
{
    YOKE_SHARED uint32_t of_leader[GREEN_CLASSES], of_run[GREEN_CLASSES / RUN], next[GREEN_CLASSES];
    YOKE_SHARED uint64_t counts[GREEN_TERMS + 1];
    YOKE_SHARED uint16_t sorted[GREEN_MOST_GROUP_PAIRS];
    YOKE_SHARED uint8_t leaders[GREEN_MOST_GROUP_PAIRS];
    const yoke_shape tile = shapes.of[GREEN_VALUES];
    const uint32_t first = (uint32_t)yoke_group() * args.group_pairs;
    const int thread = yoke_thread(), count = (int)yoke_min(args.group_pairs, tile.rows * tile.columns - first);
    int64_t place;

    for (int leader = thread; leader < GREEN_CLASSES; leader += GREEN_GROUP_THREADS)
        of_leader[leader] = 0;
    if (thread <= GREEN_TERMS)
        counts[thread] = 0;
    yoke_barrier();
    for (int i = thread; i < count; i += GREEN_GROUP_THREADS) {
        const green_pair pair = load_pair(args, tile, sources, observers, first + i, &place);
        const int leader = rules[green_class(args.class_base, pair.dz)].leader;
        leaders[i] = (uint8_t)leader;
        yoke_atomic_add(&of_leader[leader], 1u);
        count_oddities(args, pair, census);
    }
    yoke_barrier();
    if (thread < GREEN_CLASSES / RUN) {
        uint32_t sum = 0;
        for (int i = 0; i < RUN; i++)
            sum += of_leader[thread * RUN + i];
        of_run[thread] = sum;
    }
    yoke_barrier();
    for (int leader = thread; leader < GREEN_CLASSES; leader += GREEN_GROUP_THREADS) {
        const uint64_t pairs = of_leader[leader];
        if (pairs == 0)
            continue;
        next[leader] = count_before(of_leader, of_run, leader);
        yoke_atomic_add_64_local(&counts[rules[leader].method], pairs);
        yoke_atomic_add_64_local(&counts[GREEN_TERMS], pairs * (rules[leader].modes + rules[leader].images));
    }
    yoke_barrier();
    for (int i = thread; i < count; i += GREEN_GROUP_THREADS)
        sorted[yoke_atomic_add(&next[leaders[i]], 1u)] = (uint16_t)i;
    if (thread <= GREEN_TERMS)
        yoke_atomic_add_64(&census[thread], counts[thread]);
    yoke_barrier();
    for (int i = thread; i < count; i += GREEN_GROUP_THREADS) {
        const green_pair pair = load_pair(args, tile, sources, observers, first + sorted[i], &place);
        const green_complex value = green_evaluate(args, rules[leaders[sorted[i]]], modes, pair);
        values[place] = value.re;
        values[place + 1] = value.im;
    }
}

/* ---- By terms ---- */

YOKE_KERNEL void green_by_terms(struct green_args args, yoke_shapes shapes, YOKE_GLOBAL double *values,
                                YOKE_GLOBAL uint64_t *census, YOKE_GLOBAL const double *sources,
                                YOKE_GLOBAL const double *observers, YOKE_GLOBAL const struct green_rule *rules,
                                YOKE_GLOBAL const struct green_mode *modes)
{
    YOKE_SHARED double parts[2][GREEN_GROUP_THREADS];
    const int thread = yoke_thread();
    const int share = (int)yoke_divide_up(args.end_mode - args.first_mode, GREEN_GROUP_THREADS);
    int64_t place;
    const green_pair pair =
        load_pair(args, shapes.of[GREEN_VALUES], sources, observers, (uint32_t)yoke_group(), &place);
    const struct green_rule rule = rules[green_class(args.class_base, pair.dz)];
    struct green_args own = args;

    own.first_mode += thread * share;
    own.end_mode = (int)yoke_min(own.first_mode + share, args.end_mode);
    if (own.first_mode == 0) {
        count_oddities(args, pair, census);
        yoke_atomic_add_64(&census[rule.method], 1);
        yoke_atomic_add_64(&census[GREEN_TERMS], rule.modes + rule.images);
    }
    const green_complex part = green_evaluate(own, rule, modes, pair);
    parts[0][thread] = part.re;
    parts[1][thread] = part.im;
    yoke_barrier();
    if (thread < 2) {
        double sum = 0;
        for (int i = GREEN_GROUP_THREADS - 1; i >= 0; i--)
            sum += parts[thread][i];
        values[place + thread] = sum;
    }
}
