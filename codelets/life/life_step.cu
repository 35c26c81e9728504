/* The device kernels. A launch is one round, in which a group keeps its window in registers. Words pass sideways within
 * a warp, and the sums of each warp's first and last rows pass up and down through the group's memory. */
#include <yoke/device.h>

typedef uint32_t life_bits;
#include "circuit.h"

enum { ROWS = LIFE_THREAD_ROWS };

struct group_memory {
    /* By the generation's parity, so that one barrier in each is enough. */
    life_sum first[2][LIFE_GROUP_THREADS], last[2][LIFE_GROUP_THREADS];
    uint32_t populations[LIFE_ROUND][YOKE_WARP];
};

/* Where a thread's cells are: a word of 32 columns, in ROWS rows. */
struct place {
    int64_t row, word;
    uint32_t columns; /* a bit for each that lies within the grid */
    uint32_t kept;    /* a bit for each row, unless it lies in the window's margin */
};

/* One side of a round. The scratch space holds the band and its halo as one run of rows. */
struct side {
    YOKE_GLOBAL uint64_t *cells, *halo, *scratch;
    bool is_scratch;
};

YOKE_INLINE YOKE_GLOBAL uint64_t *row_on(struct side side, struct life_args args, yoke_shape band, int64_t row)
{
    if (side.is_scratch)
        return side.scratch + (args.depth > 0 ? args.depth + row : life_wrap(row, band.rows)) * band.columns;
    return life_row(args, band, side.cells, side.halo, row);
}

/* A bit for each of the thread's rows that is in the range. */
YOKE_INLINE uint32_t rows_in(struct place place, life_rows rows)
{
    return (uint32_t)(life_low_bits(rows.end - place.row) & ~life_low_bits(rows.begin - place.row));
}

YOKE_INLINE struct place find_place(struct life_args args, yoke_shape band)
{
    const int lane = yoke_thread() % YOKE_WARP, warp = yoke_thread() / YOKE_WARP;
    const int group = (int)yoke_group(), across = (int)life_groups_across(band);
    const int64_t top = group / across * LIFE_GROUP_ROWS - life_reach(args);
    const life_rows inner = { top, top + LIFE_GROUP_ROWS };
    struct place place;
    place.row = top - LIFE_ROUND + warp * ROWS;
    place.word = group % across * LIFE_GROUP_WORDS + lane - 1;
    place.columns = place.word < 0 ? 0 : (uint32_t)life_low_bits(args.columns - 32 * place.word);
    place.kept = lane > 0 && lane <= LIFE_GROUP_WORDS && place.word < 2 * band.columns ? rows_in(place, inner) : 0;
    return place;
}

YOKE_INLINE bool is_within_band(struct place place, yoke_shape band)
{
    return place.row >= 0 && place.row + ROWS <= band.rows;
}

YOKE_INLINE YOKE_GLOBAL uint32_t *word_on(struct side side, struct life_args args, yoke_shape band, int64_t row,
                                          int64_t word)
{
    return (YOKE_GLOBAL uint32_t *)row_on(side, args, band, row) + word;
}

/* Nearly all threads move whole words at even steps. The others loop over a copy in memory, since an index that is not
 * a constant would take `cells` out of the registers. */
YOKE_INLINE void load(uint32_t *cells, struct side from, struct life_args args, yoke_shape band, struct place place)
{
    const uint32_t rows = rows_in(place, life_rows_within(args, band, life_reach(args) + args.round));
    const int64_t stride = 2 * (from.is_scratch ? band.columns : band.stride);
    const bool whole = place.columns == ~0u || (args.torus && args.columns % 32 == 0);
    const int64_t word = whole ? life_wrap(place.word, args.columns / 32) : 0;
    uint32_t copy[ROWS];

    if (whole && is_within_band(place, band)) {
        YOKE_GLOBAL const uint32_t *first = word_on(from, args, band, place.row, word);
        YOKE_UNROLL_FULLY
        for (int i = 0; i < ROWS; i++)
            cells[i] = first[i * stride];
        return;
    }
    if (whole) {
#pragma unroll 4
        for (int i = 0; i < ROWS; i++)
            copy[i] = rows >> i & 1 ? *word_on(from, args, band, place.row + i, word) : 0;
    } else {
#pragma unroll 1
        for (int i = 0; i < ROWS; i++)
            copy[i] = rows >> i & 1 ? life_read(args, row_on(from, args, band, place.row + i), 32 * place.word) : 0;
    }
    YOKE_UNROLL_FULLY
    for (int i = 0; i < ROWS; i++)
        cells[i] = copy[i];
}

YOKE_INLINE void store(const uint32_t *cells, struct side to, struct life_args args, yoke_shape band,
                       struct place place)
{
    const uint32_t rows = place.kept & rows_in(place, life_rows_within(args, band, life_reach(args)));
    const int64_t stride = 2 * (to.is_scratch ? band.columns : band.stride);
    uint32_t copy[ROWS];

    if (is_within_band(place, band)) {
        YOKE_GLOBAL uint32_t *first = word_on(to, args, band, place.row, place.word);
        YOKE_UNROLL_FULLY
        for (int i = 0; i < ROWS; i++)
            if (rows >> i & 1)
                first[i * stride] = cells[i] & place.columns;
        return;
    }
    YOKE_UNROLL_FULLY
    for (int i = 0; i < ROWS; i++)
        copy[i] = cells[i];
#pragma unroll 1
    for (int i = 0; i < ROWS; i++)
        if (rows >> i & 1)
            *word_on(to, args, band, place.row + i, place.word) = copy[i] & place.columns;
}

YOKE_INLINE void step_once(const life_table *table, uint32_t *cells, int parity, YOKE_LOCAL struct group_memory *memory,
                           YOKE_LOCAL uint32_t *warp_space)
{
    const int thread = yoke_thread();
    uint32_t before[ROWS], after[ROWS];
    life_sum sums[ROWS + 2];

    yoke_warp_neighbours(warp_space, cells, ROWS, before, after);
    YOKE_UNROLL_FULLY
    for (int i = 0; i < ROWS; i++)
        sums[i + 1] =
            life_add(yoke_funnel_shift(cells[i], before[i], 31), cells[i], yoke_funnel_shift(after[i], cells[i], 1));
    memory->first[parity][thread] = sums[1];
    memory->last[parity][thread] = sums[ROWS];
    yoke_barrier();
    sums[0] = memory->last[parity][(thread + LIFE_GROUP_THREADS - YOKE_WARP) % LIFE_GROUP_THREADS];
    sums[ROWS + 1] = memory->first[parity][(thread + YOKE_WARP) % LIFE_GROUP_THREADS];
    YOKE_UNROLL_FULLY
    for (int i = 0; i < ROWS; i++)
        cells[i] = life_next(table, sums[i], sums[i + 1], sums[i + 2], cells[i]);
}

YOKE_INLINE void keep_only(uint32_t *cells, uint32_t rows, uint32_t columns)
{
    if ((rows & columns) == ~0u)
        return;
    YOKE_UNROLL_FULLY
    for (int i = 0; i < ROWS; i++)
        cells[i] &= rows >> i & 1 ? columns : 0;
}

/* Counts a margin's height of rows at a time, which nearly all threads take either whole or not at all. */
YOKE_INLINE uint32_t count(const uint32_t *cells, uint32_t rows, uint32_t columns)
{
    const uint32_t whole = (uint32_t)life_low_bits(LIFE_ROUND);
    uint32_t total = 0;
    YOKE_UNROLL_FULLY
    for (int first = 0; first < ROWS; first += LIFE_ROUND) {
        const uint32_t taken = rows >> first & whole;
        if (taken == whole && columns == ~0u) {
            YOKE_UNROLL_FULLY
            for (int i = first; i < first + LIFE_ROUND; i++)
                total += yoke_popcount(cells[i]);
        } else if (taken) {
            YOKE_UNROLL_FULLY
            for (int i = first; i < first + LIFE_ROUND; i++)
                total += rows >> i & 1 ? yoke_popcount(cells[i] & columns) : 0;
        }
    }
    return total;
}

YOKE_INLINE void run_round(const life_table *table, struct life_args args, yoke_shape band, struct side side,
                           YOKE_GLOBAL uint64_t *populations, YOKE_LOCAL struct group_memory *memory,
                           YOKE_LOCAL uint32_t *warp_space)
{
    const struct place place = find_place(args, band);
    const uint32_t counted = place.kept & rows_in(place, life_rows_within(args, band, 0));
    const uint32_t alive = rows_in(place, life_rows_within(args, band, args.rows));
    const int thread = yoke_thread(), lane = thread % YOKE_WARP;
    uint32_t cells[ROWS];

    for (int done = thread / YOKE_WARP; done < LIFE_ROUND; done += LIFE_GROUP_WARPS)
        memory->populations[done][lane] = 0;
    load(cells, side, args, band, place);
    for (int done = 0; done < args.round; done++) {
        step_once(table, cells, done % 2, memory, warp_space);
        if (!args.torus)
            keep_only(cells, alive, place.columns);
        if (args.counting)
            yoke_atomic_add(&memory->populations[done][lane], count(cells, counted, place.columns));
    }
    side.is_scratch = !side.is_scratch;
    store(cells, side, args, band, place);
    yoke_barrier();
    if (args.counting && thread < args.round) {
        uint32_t total = 0;
        for (int i = 0; i < YOKE_WARP; i++)
            total += memory->populations[thread][(thread + i) % YOKE_WARP];
        yoke_atomic_add_64(&populations[args.slot + thread], total);
    }
}

YOKE_KERNEL void YOKE_OCCUPANCY(LIFE_GROUP_THREADS, 2)
    life_round_conway(struct life_args args, yoke_shapes shapes, YOKE_GLOBAL uint64_t *cells,
                      YOKE_GLOBAL uint64_t *halo, YOKE_GLOBAL uint64_t *populations, YOKE_GLOBAL uint64_t *scratch)
{
    YOKE_SHARED struct group_memory memory;
    YOKE_WARP_SPACE(warp_space, ROWS * LIFE_GROUP_THREADS);
    const struct side from = { cells, halo, scratch, args.from_scratch != 0 };
    run_round(0, args, shapes.of[LIFE_BAND], from, populations, &memory, warp_space);
}

YOKE_KERNEL void YOKE_OCCUPANCY(LIFE_GROUP_THREADS, 2)
    life_round_any(struct life_args args, yoke_shapes shapes, YOKE_GLOBAL uint64_t *cells, YOKE_GLOBAL uint64_t *halo,
                   YOKE_GLOBAL uint64_t *populations, YOKE_GLOBAL uint64_t *scratch)
{
    YOKE_SHARED struct group_memory memory;
    YOKE_WARP_SPACE(warp_space, ROWS * LIFE_GROUP_THREADS);
    const struct side from = { cells, halo, scratch, args.from_scratch != 0 };
    const life_table table = life_tabulate(args);
    run_round(&table, args, shapes.of[LIFE_BAND], from, populations, &memory, warp_space);
}
