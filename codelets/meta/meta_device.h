/* The Improve function on CUDA and OpenCL. A problem's device file includes this, and defines the three functions
 * declared below. They must give the same costs and moves as its yoke_meta_search.
 *
 * One group improves an element at a time. All its threads call each function together, so these may hold barriers, and
 * a barrier separates the calls. Before including this, the file may define either of the following.
 */
#ifndef YOKE_META_DEVICE_H
#define YOKE_META_DEVICE_H

#include "meta_move.h"

#include <yoke/device.h>

#ifndef YOKE_META_MOST_THREADS
#define YOKE_META_MOST_THREADS 256 /* at least the problem's device_threads */
#endif
#ifndef YOKE_META_SHARED_WORDS
#define YOKE_META_SHARED_WORDS 1
#endif

typedef struct {
    YOKE_GLOBAL const void *instance;
    YOKE_GLOBAL int32_t *solution;
    YOKE_GLOBAL void *state;       /* the problem's device_state_bytes, for this group alone */
    YOKE_LOCAL int64_t *shared;    /* YOKE_META_SHARED_WORDS of the group's memory, kept between calls like `state` */
    YOKE_LOCAL int64_t *reduction; /* for the two functions below */
    int64_t cost;
} yoke_meta_group;

/* Fills the state. Every thread returns the solution's cost. */
YOKE_INLINE int64_t meta_cost(yoke_meta_group group);

/* The threads share one whole neighbourhood, or one of its windows, from `begin` up to `end`, as they like. Each
 * returns the best of its own moves, or yoke_meta_stay(group.cost). */
YOKE_INLINE yoke_meta_move meta_best_move(yoke_meta_group group, int64_t begin, int64_t end);

/* Makes the move, in the solution and the state. */
YOKE_INLINE void meta_apply(yoke_meta_group group, int64_t move);

/* The sum of all threads' values, for each of them. It begins and ends with a barrier. */
YOKE_INLINE int64_t yoke_meta_group_sum(yoke_meta_group group, int64_t value)
{
    const int thread = yoke_thread();

    group.reduction[thread] = value;
    yoke_barrier();
    for (int gap = yoke_thread_count() / 2; gap > 0; gap /= 2) {
        if (thread < gap)
            group.reduction[thread] += group.reduction[thread + gap];
        yoke_barrier();
    }
    const int64_t sum = group.reduction[0];
    yoke_barrier();
    return sum;
}

/* The best of all threads' moves, likewise. */
YOKE_INLINE yoke_meta_move yoke_meta_group_best(yoke_meta_group group, yoke_meta_move own)
{
    YOKE_LOCAL yoke_meta_move *moves = (YOKE_LOCAL yoke_meta_move *)group.reduction;
    const int thread = yoke_thread();

    moves[thread] = own;
    yoke_barrier();
    for (int gap = yoke_thread_count() / 2; gap > 0; gap /= 2) {
        if (thread < gap)
            moves[thread] = yoke_meta_better(moves[thread], moves[thread + gap].cost, moves[thread + gap].index);
        yoke_barrier();
    }
    const yoke_meta_move best = moves[0];
    yoke_barrier();
    return best;
}

YOKE_KERNEL void meta_improve(yoke_meta_arguments args, yoke_shapes shapes, YOKE_GLOBAL const char *instance,
                              YOKE_GLOBAL int64_t *elements, YOKE_GLOBAL int64_t *states)
{
    YOKE_SHARED int64_t shared[YOKE_META_SHARED_WORDS];
    YOKE_SHARED int64_t reduction[2 * YOKE_META_MOST_THREADS];

    for (int64_t row = yoke_group(); row < shapes.of[1].rows; row += yoke_group_count()) {
        YOKE_GLOBAL int64_t *fields = elements + row * shapes.of[1].stride;
        int64_t intensity = fields[YOKE_META_INTENSITY], effort = args.descent.cost_work;
        if (intensity == 0)
            continue;

        yoke_meta_group group = { instance,
                                  (YOKE_GLOBAL int32_t *)(fields + YOKE_META_FIELDS),
                                  states + yoke_group() * args.descent.state_words,
                                  shared,
                                  reduction,
                                  0 };
        group.cost = meta_cost(group);
        yoke_barrier();
        yoke_meta_window window = { 0, 0, 0, false };
        for (window = yoke_meta_next_window(&args.descent, window);
             window.kind < args.descent.neighbourhoods && intensity > 0;
             window = yoke_meta_next_window(&args.descent, window)) {
            const yoke_meta_move best = yoke_meta_group_best(group, meta_best_move(group, window.begin, window.end));

            effort += args.descent.scan_work[window.kind];
            if (best.cost < group.cost) {
                meta_apply(group, best.index);
                group.cost = best.cost;
                intensity--;
                window.gained = true;
            }
            yoke_barrier();
        }
        if (yoke_thread() == 0) {
            fields[YOKE_META_COST] = group.cost;
            fields[YOKE_META_EFFORT] += effort;
        }
        yoke_barrier(); /* without it, PoCL lets every thread follow the first into the branch above */
    }
}

#endif
