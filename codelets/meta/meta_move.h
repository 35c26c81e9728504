/* What the metaheuristic's host and device code share. This file is C, CUDA and OpenCL C at once. */
#ifndef YOKE_META_MOVE_H
#define YOKE_META_MOVE_H

#include <yoke/shape.h>

/* Feasible costs lie below this. An infeasible solution costs this plus a measure of its violation, below 2^62. */
#define YOKE_META_INFEASIBLE ((int64_t)1 << 61)

enum { YOKE_META_NEIGHBOURHOODS = 4 }; /* the most that a problem may have */

typedef struct {
    int64_t cost; /* of the solution after the move */
    int64_t index;
} yoke_meta_move;

/* Where a search for the best move starts: staying at `cost`, which only a cheaper move beats. */
YOKE_INLINE yoke_meta_move yoke_meta_stay(int64_t cost)
{
    const yoke_meta_move stay = { cost, -1 };
    return stay;
}

/* The cheaper move, or of two that cost the same the one with the lower index. Any order of comparing gives one best.
 */
YOKE_INLINE yoke_meta_move yoke_meta_better(yoke_meta_move best, int64_t cost, int64_t index)
{
    if (cost < best.cost || (cost == best.cost && index < best.index)) {
        best.cost = cost;
        best.index = index;
    }
    return best;
}

/* ---- The rest is between the scheme and its kernels ---- */

/* A tile has a row of int64_t for each element: these fields, and then its solution. */
enum {
    YOKE_META_COST,
    YOKE_META_INTENSITY, /* the most moves that Improve may make; with 0 it skips the element */
    YOKE_META_EFFORT,    /* spent on it so far */
    YOKE_META_FIELDS,
};

typedef struct {
    int64_t ends[YOKE_META_NEIGHBOURHOODS];      /* of each neighbourhood's moves */
    int64_t windows[YOKE_META_NEIGHBOURHOODS];   /* the moves of one scan */
    int64_t scan_work[YOKE_META_NEIGHBOURHOODS]; /* of those */
    int64_t neighbourhoods;
    int64_t cost_work;
    int64_t state_words; /* between the states of a device's groups */
} yoke_meta_descent;

/* Where a descent is. It is over when `kind` is the number of neighbourhoods, and all zeros stand before its start. */
typedef struct {
    int64_t begin, end; /* the moves to scan */
    int kind;
    bool gained; /* in this pass through the neighbourhood */
} yoke_meta_window;

/* A pass that gained is followed by the first neighbourhood, and any other by the next. */
YOKE_INLINE yoke_meta_window yoke_meta_next_window(const yoke_meta_descent *descent, yoke_meta_window window)
{
    window.begin = window.end;
    if (window.end == descent->ends[window.kind]) {
        window.begin = window.gained ? 0 : window.end;
        window.kind = window.gained ? 0 : window.kind + 1;
        window.gained = false;
    }
    if (window.kind < descent->neighbourhoods)
        window.end = yoke_min(window.begin + descent->windows[window.kind], descent->ends[window.kind]);
    return window;
}

/* A task's arguments, as a device sees them. */
typedef struct {
    yoke_meta_descent descent;
    int64_t for_host[7];
} yoke_meta_arguments;

#endif
