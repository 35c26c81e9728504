/* The operator on the host. It works on lines: stretches of a row's memory whose neighbours are stretches too. A line
 * is made of pieces along the fastest axis: many pencils in 3-D, and one part of a row in 2-D. Only the vectors that
 * hold an end of a piece need masks, and the values beyond it. */
#include "totals.h"

#include <yoke/simd.h>

enum {
    LANES = YOKE_F64_LANES,
    /* Of a row in one sweep down the tile. Five rows of p and three of c then stay in the second-level cache. */
    SWEEP_CELLS = 9216,
    SWEEP_PENCILS = 8,     /* at least, so that most pencils across axis 1 are still there */
    STREAMED_CELLS = 1024, /* a shorter line has too few whole cache lines to write past the caches */
    CACHE_LINE_CELLS = 8,
    FAR_CELLS = 448, /* how far prefetches from memory run ahead */
    NEAR_CELLS = 96, /* and those from the second-level cache */
};

/* A field on a line. Pairs are the neighbour before and the one after: two cells away for p, and one for c. */
struct values {
    const double *own, *across[2][2];
    /* For the cells that are 0 and 1 from an end of their piece: indexed like `own`, it gives the neighbour beyond. */
    const double *beyond[2][LAPLC_REACH];
};

struct line {
    int64_t cells, piece;
    int64_t next; /* to the line that is worked on next */
    double *out;
    struct values p, c;
    yoke_f64 lane_places;       /* lane numbers modulo `piece` */
    double share, end_share[2]; /* of the weight: from the other axes, and at either end of a piece */
};

struct sums {
    yoke_f64 of[LAPLC_APPLY_TOTALS];
};

/* What is fixed when a loop is compiled. A partial vector may also reach beyond the line. */
struct form {
    int dimensions;
    bool has_coefficient, has_ends, partial;
};

/* The cells from i on. */
struct vector {
    int64_t i;
    yoke_i64 mask;        /* of the lanes that count, if it is partial */
    yoke_f64 from_end[2]; /* of their pieces, if it has ends */
};

#define SPECIALISED static inline __attribute__((always_inline))

SPECIALISED yoke_f64 load(struct form form, const struct vector *at, const double *from)
{
    return form.partial ? yoke_f64_load_where(at->mask, from + at->i) : yoke_f64_load(from + at->i);
}

SPECIALISED yoke_f64 load_along(struct form form, const struct vector *at, const struct values *values, int side,
                                int reach)
{
    const double *from = values->own + at->i + (side ? reach : -reach);
    yoke_f64 loaded =
        form.partial ? yoke_f64_load_where(at->mask & (at->from_end[side] >= reach), from) : yoke_f64_load(from);
    YOKE_UNROLL_FULLY
    for (int k = 0; k < reach * form.has_ends; k++) {
        const yoke_i64 near = form.partial ? at->mask & (at->from_end[side] == k) : at->from_end[side] == k;
        loaded = yoke_f64_select(near, yoke_f64_load_where(near, values->beyond[side][k] + at->i), loaded);
    }
    return loaded;
}

/* `place` is that of cell i in its piece. */
SPECIALISED struct vector vector_at(const struct line *line, int64_t i, int64_t place)
{
    const yoke_f64 last = yoke_f64_splat((double)(line->piece - 1)), sum = line->lane_places + (double)place;
    const yoke_f64 places = yoke_f64_by_sign(sum - last, sum - last - 1, sum);
    return (struct vector){ .i = i, .from_end = { places, last - places } };
}

SPECIALISED yoke_f64 evaluate(struct form form, const struct line *line, const double *weight, const struct vector *at,
                              struct sums *sums)
{
    const yoke_f64 zero = { 0 }, one = yoke_f64_splat(1), p = load(form, at, line->p.own);
    const bool has_c = form.has_coefficient;
    yoke_f64 scaled = weight[form.dimensions - 1] * LAPLC_TERM(has_c ? load_along(form, at, &line->c, 0, 1) : one,
                                                               has_c ? load_along(form, at, &line->c, 1, 1) : one,
                                                               load_along(form, at, &line->p, 0, 2), p,
                                                               load_along(form, at, &line->p, 1, 2));
    YOKE_UNROLL_FULLY
    for (int axis = 0; axis < form.dimensions - 1; axis++)
        scaled += weight[axis] * LAPLC_TERM(has_c ? load(form, at, line->c.across[axis][0]) : one,
                                            has_c ? load(form, at, line->c.across[axis][1]) : one,
                                            load(form, at, line->p.across[axis][0]), p,
                                            load(form, at, line->p.across[axis][1]));
    yoke_f64 c = has_c ? load(form, at, line->c.own) : one, share = one;
    YOKE_UNROLL_FULLY
    for (int side = 0; side < 2 * form.has_ends; side++)
        share = yoke_f64_by_sign(at->from_end[side], share, yoke_f64_splat(line->end_share[side]));
    if (form.partial) {
        c = yoke_f64_select(at->mask, c, one);
        scaled = yoke_f64_select(at->mask, scaled, zero);
    }
    const yoke_f64 out = has_c ? scaled / c : scaled;
    sums->of[LAPLC_IN_IN] = yoke_f64_fma(share * p, c * p, sums->of[LAPLC_IN_IN]);
    sums->of[LAPLC_IN_OUT] = yoke_f64_fma(share * scaled, p, sums->of[LAPLC_IN_OUT]);
    sums->of[LAPLC_OUT_OUT] = yoke_f64_fma(share * scaled, out, sums->of[LAPLC_OUT_OUT]);
    if (has_c)
        sums->of[LAPLC_NEGATIVE] += yoke_f64_min(c, zero);
    return out;
}

/* `place` is that of `begin` in its piece, give or take a few pieces. */
SPECIALISED void apply_at_end(struct form form, const struct line *line, const double *weight, int64_t begin,
                              int64_t end, int64_t place, struct sums *sums)
{
    form.has_ends = form.partial = true;
    for (int64_t i = begin; i < end; i += LANES) {
        struct vector at = vector_at(line, i, yoke_wrap(place + i - begin, line->piece));
        at.mask = yoke_mask_first(end - i);
        yoke_f64_store_where(at.mask, line->out + i, evaluate(form, line, weight, &at, sums));
    }
}

/* The line furthest down comes from memory, and so do those beside a sweep in 3-D. The processor does not find them
 * among so many others. */
SPECIALISED void foresee(struct form form, const struct values *values, int64_t i, int64_t far)
{
    if (form.dimensions == 3) {
        __builtin_prefetch(values->across[0][1] + far);
        __builtin_prefetch(values->across[1][0] + far);
        __builtin_prefetch(values->across[1][1] + far);
    } else {
        __builtin_prefetch(values->across[0][1] + far, 0, 2);
        __builtin_prefetch(values->across[0][1] + i + NEAR_CELLS);
        __builtin_prefetch(values->across[0][0] + i + NEAR_CELLS);
        __builtin_prefetch(values->own + i + NEAR_CELLS);
    }
}

SPECIALISED void store(double *to, yoke_f64 out, bool streaming)
{
    if (streaming) {
        yoke_f64_stream(to, out);
    } else {
        __builtin_prefetch(to + FAR_CELLS, 1);
        yoke_f64_store(to, out);
    }
}

/* Streamed vectors begin where the output is aligned, so the rounding of their sums depends on its address. */
SPECIALISED void apply_to_line(struct form form, const struct line *line, const double *weight, bool streaming,
                               struct sums *totals)
{
    const int64_t cells = line->cells, piece = line->piece;
    streaming &= cells >= STREAMED_CELLS;
    const int64_t to_aligned = (int64_t)(-(uintptr_t)(line->out + LAPLC_REACH) / sizeof(double) % CACHE_LINE_CELLS);
    const int64_t begin = streaming ? LAPLC_REACH + to_aligned : yoke_min(LANES, cells);
    const int64_t end = begin + yoke_max(0, cells - LAPLC_REACH - begin) / LANES * LANES;
    const int64_t stride = yoke_wrap(LANES, piece);
    struct form with_ends = form;
    with_ends.has_ends = true;
    struct sums sums = { 0 };

    apply_at_end(form, line, weight, 0, begin, 0, &sums);
    /* A vector is stored only after the next one's loads. Arrays often begin at the same place in a page, and then the
     * processor may take those loads, which reach back two cells, to depend on the store. */
    yoke_f64 waiting = { 0 };
    for (int64_t i = begin, place = yoke_wrap(begin, piece); i < end; i += LANES) {
        const int64_t far = i + FAR_CELLS + (i + FAR_CELLS < cells ? 0 : line->next - cells);
        foresee(form, &line->p, i, far);
        if (form.has_coefficient)
            foresee(form, &line->c, i, far);
        const yoke_f64 before = waiting;
        if (form.dimensions == 2 || (place >= LAPLC_REACH && place + LANES + LAPLC_REACH <= piece)) {
            waiting = evaluate(form, line, weight, &(struct vector){ .i = i }, &sums);
        } else {
            const struct vector at = vector_at(line, i, place);
            waiting = evaluate(with_ends, line, weight, &at, &sums);
        }
        if (i > begin)
            store(line->out + i - LANES, before, streaming);
        place += place + stride < piece ? stride : stride - piece;
    }
    if (end > begin)
        store(line->out + end - LANES, waiting, streaming);
    apply_at_end(form, line, weight, end, cells, end - cells, &sums);
    YOKE_UNROLL_FULLY
    for (int k = 0; k < LAPLC_APPLY_TOTALS; k++)
        totals->of[k] += line->share * sums.of[k];
}

/* A field's tile and halo. */
struct input {
    yoke_shape shape;
    const double *tile, *halo;
};

SPECIALISED const double *pencil_of(const yoke_extent *extent, const struct input *input, int64_t row, int64_t column)
{
    if ((uint64_t)row < (uint64_t)input->shape.rows && (uint64_t)column < (uint64_t)input->shape.columns)
        return input->tile + (row * input->shape.stride + column) * extent->pencil;
    return laplc_pencil(*extent, input->shape, input->tile, input->halo, row, column);
}

/* Finds a field's line at (row, column), and what is `reach` away from it. */
SPECIALISED void surround(struct form form, const struct laplc_grid *grid, const struct input *input, int64_t row,
                          int64_t column, int64_t piece, int reach, struct values *values)
{
    const yoke_extent *extent = &grid->extent;
    values->own = pencil_of(extent, input, row, column);
    YOKE_UNROLL_FULLY
    for (int side = 0; side < 2; side++) {
        const int distance = side ? reach : -reach;
        values->across[0][side] = pencil_of(extent, input, row + distance, column);
        if (form.dimensions == 3)
            values->across[1][side] = pencil_of(extent, input, row, column + distance);
        YOKE_UNROLL_FULLY
        for (int k = 0; k < reach; k++) {
            const int64_t place = side ? piece - 1 - k : k, other = place + distance;
            const double *beyond = form.dimensions == 3 ? values->own + laplc_image(other, piece, grid->periodic_pencil)
                                                        : pencil_of(extent, input, row, column + other);
            values->beyond[side][k] = beyond - place;
        }
    }
}

/* In 3-D, a pencil whose neighbours lie beyond the tile is a line of its own. */
static int64_t line_end(int64_t column, int64_t sweep_end, int64_t columns)
{
    return column < LAPLC_REACH || column >= columns - LAPLC_REACH ? column + 1
                                                                   : yoke_min(sweep_end, columns - LAPLC_REACH);
}

SPECIALISED void apply_to_rows(struct form form, const yoke_task *task, yoke_share rows)
{
    const struct laplc_grid grid = *(const struct laplc_grid *)task->args;
    const yoke_extent extent = grid.extent;
    const yoke_shape tile = task->shape[LAPLC_OUT];
    const struct input p = { task->shape[LAPLC_IN], task->data[LAPLC_IN], task->data[LAPLC_IN_HALO] };
    const struct input c = { task->shape[LAPLC_C], task->data[LAPLC_C], task->data[LAPLC_C_HALO] };
    const int64_t sweeps = yoke_divide_up(tile.columns, yoke_max(SWEEP_CELLS / extent.pencil, SWEEP_PENCILS));
    const bool flat = form.dimensions == 2;
    const double wall = laplc_share(0, extent.pencil, grid.periodic_pencil);
    struct sums totals = { 0 };
    struct line line = { 0 };

    for (int64_t sweep = 0; sweep < sweeps; sweep++) {
        const int64_t first = tile.columns * sweep / sweeps, sweep_end = tile.columns * (sweep + 1) / sweeps;
        line.piece = flat ? sweep_end - first : extent.pencil;
        for (int lane = 0; lane < LANES; lane++)
            line.lane_places[lane] = (double)(lane % line.piece);
        for (int64_t row = rows.begin; row < rows.end; row++) {
            for (int64_t column = first, end; column < sweep_end; column = end) {
                end = flat ? sweep_end : line_end(column, sweep_end, tile.columns);
                line.cells = (end - column) * extent.pencil;
                line.out = (double *)task->data[LAPLC_OUT] + (row * tile.stride + column) * extent.pencil;
                surround(form, &grid, &p, row, column, line.piece, 2, &line.p);
                if (form.has_coefficient)
                    surround(form, &grid, &c, row, column, line.piece, 1, &line.c);
                const double left = laplc_share(tile.first_column + column, extent.columns, extent.periodic_columns);
                const double right = laplc_share(tile.first_column + end - 1, extent.columns, extent.periodic_columns);
                line.share = laplc_share(tile.first_row + row, extent.rows, extent.periodic_rows) * (flat ? 1 : left);
                line.end_share[0] = flat ? left : wall;
                line.end_share[1] = flat ? right : wall;
                line.next =
                    end < sweep_end ? line.cells : p.shape.stride * extent.pencil - (column - first) * extent.pencil;
                apply_to_line(form, &line, grid.weight, grid.streaming, &totals);
            }
        }
    }
    yoke_stream_fence();
    for (int k = 0; k < LAPLC_APPLY_TOTALS; k++)
        laplc_own_totals(task, rows)[k] = yoke_f64_sum(totals.of[k]);
}

static yoke_status apply_share(const yoke_task *task, yoke_share rows, void *context)
{
    (void)context;
    const struct laplc_grid *grid = task->args;
    if (grid->extent.pencil == 1 && grid->has_coefficient)
        apply_to_rows((struct form){ .dimensions = 2, .has_coefficient = true }, task, rows);
    else if (grid->extent.pencil == 1)
        apply_to_rows((struct form){ .dimensions = 2, .has_coefficient = false }, task, rows);
    else if (grid->has_coefficient)
        apply_to_rows((struct form){ .dimensions = 3, .has_coefficient = true }, task, rows);
    else
        apply_to_rows((struct form){ .dimensions = 3, .has_coefficient = false }, task, rows);
    return YOKE_OK;
}

YOKE_HOST_KERNEL(laplc_apply)
{
    return laplc_split(task, task->shape[LAPLC_OUT].rows, apply_share, false);
}
