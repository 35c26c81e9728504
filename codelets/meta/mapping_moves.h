/* The local search of the mapping problem, for every variant. This file is C, CUDA and OpenCL C at once.
 *
 * The first neighbourhood sends a task to another processor, and is numbered by strip, processor and task. The second
 * swaps a task of a busiest processor with another of its block, and the third any two tasks of a block.
 *
 * A move's effect on its own two processors takes a few operations. Only a move that eases those is costed in full.
 */
#ifndef YOKE_MAPPING_MOVES_H
#define YOKE_MAPPING_MOVES_H

#include "mapping_state.h"

/* A thread sifts so many moves at a time, and so many threads share a row of moves. */
#ifdef YOKE_VECTOR_BYTES
enum { MAPPING_CHUNK = MAPPING_STRIP, MAPPING_CREW = 1 };
#else
enum { MAPPING_CHUNK = 1, MAPPING_CREW = MAPPING_STRIP };
#endif

/* ---- The state: each step is shared among the threads, and a barrier separates it from the next ---- */

YOKE_INLINE void mapping_note_home(const struct mapping *m, int64_t task)
{
    m->home_burden[task] = m->burden[m->home[task] * m->tasks + task];
    m->home_traffic[task] = m->traffic[m->home[task] * m->tasks + task];
}

YOKE_INLINE void mapping_fill_tables(const struct mapping *m, int thread, int threads)
{
    for (int64_t task = thread; task < m->tasks; task += threads) {
        for (int64_t p = 0; p < m->processors; p++) {
            double traffic = 0, burden = m->time[p * m->tasks + task];
            for (int end = m->first_end[task]; end < m->first_end[task + 1]; end++) {
                const int there = m->home[m->partner[end]];
                traffic += there == p ? m->volume[end] : 0;
                burden += m->volume[end] * m->link[p * m->processors + there];
            }
            m->traffic[p * m->tasks + task] = traffic;
            m->burden[p * m->tasks + task] = burden;
        }
        mapping_note_home(m, task);
    }
}

YOKE_INLINE void mapping_fill_loads(const struct mapping *m, int thread, int threads)
{
    for (int64_t p = thread; p < m->processors; p += threads) {
        double load = 0;
        for (int64_t task = 0; task < m->tasks; task++)
            load += m->home[task] == p ? m->burden[p * m->tasks + task] : 0;
        m->load[p] = load;
    }
}

/* ---- Costing ---- */

/* `task` goes from processor `from` to `to`, and `other`, unless it is -1, the other way. */
struct mapping_move {
    int64_t task, other, from, to;
    double shared; /* the time of the messages between the two */
};

/* What processor p gains when a task goes from one processor to another. */
YOKE_INLINE double mapping_gain(const struct mapping *m, int64_t task, int64_t from, int64_t to, int64_t p)
{
    const double burden = m->burden[p * m->tasks + task];
    const double detour = m->link[to * m->processors + p] - m->link[from * m->processors + p];
    return m->traffic[p * m->tasks + task] * detour + (p == to ? burden : 0) - (p == from ? burden : 0);
}

/* In a swap each task's gain counts the messages between the two as saved, though they still cross. */
YOKE_INLINE double mapping_load_after(const struct mapping *m, struct mapping_move move, int64_t p)
{
    const double load = m->load[p] + mapping_gain(m, move.task, move.from, move.to, p);
    if (move.other < 0)
        return load;
    return load + mapping_gain(m, move.other, move.to, move.from, p) +
           (p == move.from || p == move.to ? 2 * move.shared : 0);
}

/* The cost after a move, or some higher one as soon as a load reaches the ceiling. */
YOKE_INLINE int64_t mapping_cost_after(const struct mapping *m, struct mapping_move move, double ceiling)
{
    double makespan = 0;
    for (int64_t p = 0; p < m->processors; p++) {
        const double load = mapping_load_after(m, move, p);
        if (load >= ceiling)
            return YOKE_META_INFEASIBLE;
        makespan = load > makespan ? load : makespan;
    }

    const int64_t grains = (int64_t)makespan / MAPPING_GRAIN;
    const double scale = (1 << MAPPING_TIE_BITS) / ((double)(grains + 1) * MAPPING_GRAIN);
    int64_t squares = 0;
    for (int64_t p = 0; p < m->processors; p++) {
        const int64_t share = (int64_t)(mapping_load_after(m, move, p) * scale);
        squares += share * share;
    }
    return (grains << MAPPING_TIE_BITS) +
           yoke_min((squares >> MAPPING_TIE_BITS) / m->processors, (1 << MAPPING_TIE_BITS) - 1);
}

/* The least load that makes a solution dearer than `cost`. */
YOKE_INLINE double mapping_ceiling(int64_t cost)
{
    return (double)((cost >> MAPPING_TIE_BITS) + 1) * MAPPING_GRAIN;
}

YOKE_INLINE int64_t mapping_cost(const struct mapping *m)
{
    const struct mapping_move stay = { 0, -1, m->home[0], m->home[0], 0 };
    return mapping_cost_after(m, stay, INFINITY);
}

YOKE_INLINE struct mapping_move mapping_transfer(const struct mapping *m, int64_t task, int64_t to)
{
    const struct mapping_move move = { task, -1, m->home[task], to, 0 };
    return move;
}

YOKE_INLINE struct mapping_move mapping_swap(const struct mapping *m, int64_t task, int64_t other)
{
    struct mapping_move move = { task, other, m->home[task], m->home[other], 0 };
    for (int end = m->first_end[task]; end < m->first_end[task + 1]; end++)
        move.shared += m->partner[end] == other ? m->volume[end] : 0;
    move.shared *= m->link[move.from * m->processors + move.to];
    return move;
}

/* ---- Scanning ---- */

/* The moves that send some task to processor `to`, and `guest`, unless it is -1, from there to that task's home. */
struct mapping_row {
    int64_t to, guest;
    int64_t first; /* the number that task 0's move would have */
};

/* Whether the task's move keeps its two processors below the ceiling, and lowers either the higher of their loads or
 * the sum of their squares. A swap leaves out the messages between its tasks, which errs on the side of yes. */
YOKE_INLINE bool mapping_eases(const struct mapping *m, struct mapping_row row, int64_t task, double ceiling)
{
    const int32_t home = m->home[task];
    const double link = (m->link + row.to * m->processors)[home], here = m->load[home], there = m->load[row.to];
    double new_here = here - m->home_burden[task] + m->home_traffic[task] * link;
    double new_there = there + m->burden[row.to * m->tasks + task] - m->traffic[row.to * m->tasks + task] * link;
    if (row.guest >= 0) {
        const int32_t at = home * (int32_t)m->tasks + (int32_t)row.guest;
        new_here += m->burden[at] - m->traffic[at] * link;
        new_there += m->home_traffic[row.guest] * link - m->home_burden[row.guest];
    }

    const double higher = new_here > new_there ? new_here : new_there;
    const bool evener = yoke_product(new_here, new_here) + yoke_product(new_there, new_there) <
                        yoke_product(here, here) + yoke_product(there, there);
    return (home != (int32_t)row.to) & (higher < ceiling) & (evener | (higher < here) | (higher < there));
}

YOKE_INLINE yoke_meta_move mapping_scan_row(const struct mapping *m, struct mapping_row row, int64_t from, int64_t to,
                                            int64_t busiest, int thread, yoke_meta_move best)
{
    for (int64_t base = from + thread % MAPPING_CREW; base < to; base += (int64_t)MAPPING_CREW * MAPPING_CHUNK) {
        const int64_t count = yoke_min(MAPPING_CHUNK, to - base);
        const double sieve = mapping_ceiling(best.cost);
        uint64_t passed = 0;
        for (int64_t i = 0; i < count; i++)
            passed |= (uint64_t)mapping_eases(m, row, base + i, sieve) << i;

        for (int64_t task = base; passed; task++, passed >>= 1) {
            if (!(passed & 1))
                continue;
            const double ceiling = mapping_ceiling(best.cost);
            const struct mapping_move move =
                row.guest < 0 ? mapping_transfer(m, task, row.to) : mapping_swap(m, row.guest, task);
            if (mapping_load_after(m, move, busiest) < ceiling)
                best = yoke_meta_better(best, mapping_cost_after(m, move, ceiling), row.first + task);
        }
    }
    return best;
}

/* The best of one thread's share of the moves from `begin` up to `end`. */
YOKE_INLINE yoke_meta_move mapping_scan(const struct mapping *m, int64_t cost, int64_t begin, int64_t end, int thread,
                                        int threads)
{
    const int64_t transfers = mapping_transfers(m->tasks, m->processors), swaps = m->tasks * m->block;
    const int crew = thread / MAPPING_CREW, crews = threads / MAPPING_CREW;
    yoke_meta_move best = yoke_meta_stay(cost);
    int64_t busiest = 0;
    for (int64_t p = 1; p < m->processors; p++)
        busiest = m->load[p] > m->load[busiest] ? p : busiest;

    if (begin < transfers) {
        for (int64_t number = begin / MAPPING_STRIP + crew; number * MAPPING_STRIP < end; number += crews) {
            const int64_t start = (int64_t)((int32_t)number / (int32_t)m->processors) * MAPPING_STRIP;
            const struct mapping_row row = { (int32_t)number % (int32_t)m->processors, -1,
                                             number * MAPPING_STRIP - start };
            best = mapping_scan_row(m, row, yoke_max(begin - row.first, start),
                                    yoke_min(end - row.first, yoke_min(start + MAPPING_STRIP, m->tasks)), busiest,
                                    thread, best);
        }
        return best;
    }

    const bool any = begin >= transfers + swaps;
    const int64_t origin = transfers + (any ? swaps : 0);
    for (int64_t guest = (begin - origin) / m->block + crew; origin + guest * m->block < end; guest += crews) {
        if (any == (m->load[m->home[guest]] == m->load[busiest]))
            continue;
        const int64_t start = guest / m->block * m->block;
        const struct mapping_row row = { m->home[guest], guest, origin + guest * m->block - start };
        best = mapping_scan_row(m, row, yoke_max(begin - row.first, any ? guest + 1 : start),
                                yoke_min(end - row.first, yoke_min(start + m->block, m->tasks)), busiest, thread, best);
    }
    return best;
}

/* ---- Moving ---- */

YOKE_INLINE struct mapping_move mapping_decode(const struct mapping *m, int64_t index)
{
    const int64_t transfers = mapping_transfers(m->tasks, m->processors), number = index / MAPPING_STRIP;
    if (index < transfers)
        return mapping_transfer(m, number / m->processors * MAPPING_STRIP + index % MAPPING_STRIP,
                                number % m->processors);
    index = (index - transfers) % (m->tasks * m->block);
    const int64_t task = index / m->block;
    return mapping_swap(m, task, task / m->block * m->block + index % m->block);
}

YOKE_INLINE void mapping_update_partners(const struct mapping *m, int64_t task, int64_t from, int64_t to, int64_t p)
{
    const double detour = m->link[to * m->processors + p] - m->link[from * m->processors + p];
    for (int end = m->first_end[task]; end < m->first_end[task + 1]; end++) {
        m->burden[p * m->tasks + m->partner[end]] += m->volume[end] * detour;
        m->traffic[p * m->tasks + m->partner[end]] += m->volume[end] * ((p == to) - (p == from));
    }
}

/* A step of the state, which mapping_settle() must follow. A processor's rows depend on no other's. */
YOKE_INLINE void mapping_make(const struct mapping *m, struct mapping_move move, int thread, int threads)
{
    for (int64_t p = thread; p < m->processors; p += threads) {
        m->load[p] = mapping_load_after(m, move, p);
        mapping_update_partners(m, move.task, move.from, move.to, p);
        if (move.other >= 0)
            mapping_update_partners(m, move.other, move.to, move.from, p);
    }
    if (thread == 0)
        m->home[move.task] = (int32_t)move.to;
    if (thread == 0 && move.other >= 0)
        m->home[move.other] = (int32_t)move.from;
}

/* For one thread, since a task may be among the partners more than once. */
YOKE_INLINE void mapping_note_homes_around(const struct mapping *m, int64_t task)
{
    mapping_note_home(m, task);
    for (int end = m->first_end[task]; end < m->first_end[task + 1]; end++)
        mapping_note_home(m, m->partner[end]);
}

YOKE_INLINE void mapping_settle(const struct mapping *m, struct mapping_move move)
{
    mapping_note_homes_around(m, move.task);
    if (move.other >= 0)
        mapping_note_homes_around(m, move.other);
}

#endif
