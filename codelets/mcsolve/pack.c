/* The packed matrix: cumulative probabilities, the tables that bracket a draw among them, and where chains start. */
#include "system.h"

#include <stdlib.h>
#include <yoke/outcome.h>

_Static_assert(sizeof(mcsolve_state) == 64, "a state fills one cache line");

/* A state whose jumps are being written, from number `first` of the packed matrix on. */
struct builder {
    mcsolve_jump *jumps;
    uint32_t first, count;
    double total, so_far; /* of the magnitudes */
    int64_t draws;
};

static struct builder begin_state(const mcsolve_packed *packed, int64_t first, double total)
{
    return (struct builder){ .jumps = packed->jumps + first, .first = (uint32_t)first, .total = total };
}

/* An entry that no draw would pick is left out. */
static inline void add_jump(struct builder *builder, int64_t target, double value)
{
    if (value == 0)
        return;
    builder->so_far += fabs(value);
    const int64_t draws = yoke_min((int64_t)(builder->so_far / builder->total * 0x1p32 + 0.5), INT64_C(1) << 32);
    if (draws > builder->draws)
        builder->jumps[builder->count++] =
            (mcsolve_jump){ (uint32_t)(draws - 1), (uint32_t)(2 * target + (value < 0)) };
    builder->draws = draws;
}

static void end_state(struct builder builder, double sum, mcsolve_state *state)
{
    uint32_t ending[MCSOLVE_CELLS] = { 0 }; /* the jumps whose last draw lies in each cell */
    uint32_t shift = 0, widest = 0;

    *state = (mcsolve_state){ .sum = sum, .first = builder.first, .count = builder.count };
    if (builder.count == 0)
        return;
    builder.jumps[builder.count - 1].last_draw = UINT32_MAX;
    while ((builder.count - 1) >> shift > UINT8_MAX)
        shift++;
    for (uint32_t k = 0; k + 1 < builder.count; k++)
        ending[builder.jumps[k].last_draw >> (32 - MCSOLVE_CELL_BITS)]++;
    for (uint32_t cell = 0, passed = 0; cell < MCSOLVE_CELLS; cell++) {
        const uint32_t before = passed >> shift;
        passed += ending[cell];
        state->cells[cell + 1] = (uint8_t)(passed >> shift);
        widest = (passed >> shift) - before > widest ? (passed >> shift) - before : widest;
    }
    state->shift = (uint8_t)shift;
    state->depth = (uint8_t)(shift + (widest ? 32 - __builtin_clz(widest) : 0));
}

struct packing {
    const mcsolve_oriented *oriented;
    const double *right_sides;
    const mcsolve_packed *packed;
};

/* Each row has room for all its entries but the diagonal, so that the rows can be packed in any order. */
static void pack_rows(int64_t begin, int64_t end, void *context)
{
    const struct packing *packing = context;
    const mcsolve_oriented *oriented = packing->oriented;
    const mcsolve_packed *packed = packing->packed;
    const yoke_csr matrix = oriented->matrix;

    for (int64_t row = begin; row < end; row++) {
        const double diagonal = oriented->diagonal[row], sign = -copysign(1, diagonal);
        struct builder builder =
            begin_state(packed, matrix.row_starts[row] - row, oriented->sums[row] * fabs(diagonal));
        for (int64_t k = matrix.row_starts[row]; k < matrix.row_starts[row + 1] && builder.total > 0; k++)
            if (matrix.columns[k] != row)
                add_jump(&builder, matrix.columns[k], sign * matrix.values[k]);
        end_state(builder, oriented->sums[row], &packed->states[row]);
        for (int64_t i = row * packed->width; !packed->scatters && i < (row + 1) * packed->width; i++)
            packed->sources[i] = packing->right_sides[i] / diagonal;
    }
}

/* A column of B is a state like any other, which its chains leave with weight 1. Their jumps begin at `first`. B is
 * read in its own order, so all columns are built side by side. */
static yoke_status pack_right_sides(const double *right_sides, int64_t first, mcsolve_packed *packed)
{
    const int64_t count = packed->start_count;
    struct builder *columns = mcsolve_allocate(count, sizeof *columns);

    if (!columns || !(packed->masses = mcsolve_allocate(count, sizeof *packed->masses))) {
        free(columns);
        return YOKE_FAILED;
    }
    for (int64_t row = 0; row < packed->size; row++)
        for (int64_t c = 0; c < count; c++) {
            packed->masses[c] += fabs(right_sides[row * count + c]);
            columns[c].count += right_sides[row * count + c] != 0;
        }
    for (int64_t c = 0; c < count; c++) {
        const int64_t entries = columns[c].count;
        columns[c] = begin_state(packed, first, packed->masses[c]);
        first += entries;
    }
    for (int64_t row = 0; row < packed->size; row++)
        for (int64_t c = 0; c < count; c++)
            add_jump(&columns[c], row, right_sides[row * count + c]);
    for (int64_t c = 0; c < count; c++)
        end_state(columns[c], 1, &packed->states[packed->size + c]);
    free(columns);
    return YOKE_OK;
}

static yoke_status allocate_tables(mcsolve_packed *packed)
{
    packed->states = mcsolve_reserve(packed->state_count, sizeof *packed->states);
    packed->jumps = mcsolve_reserve(packed->jump_count, sizeof *packed->jumps);
    packed->starts = mcsolve_reserve(packed->start_count, sizeof *packed->starts);
    packed->sources = mcsolve_reserve(packed->source_count, sizeof *packed->sources);
    packed->masses = NULL;
    return packed->states && packed->jumps && packed->starts && packed->sources ? YOKE_OK : YOKE_FAILED;
}

yoke_status mcsolve_pack(const yoke_mcsolve_problem *problem, const mcsolve_oriented *oriented, mcsolve_packed *packed)
{
    const int64_t size = problem->matrix.size, sides = problem->right_side_count;
    const int64_t matrix_jumps = oriented->matrix.row_starts[size] - size;
    const bool by_rows = oriented->walk == YOKE_WALK_ROWS;
    const bool gathers = by_rows && problem->right_sides, from_sides = !by_rows && problem->right_sides;

    *packed = (mcsolve_packed){ .size = size,
                                .width = gathers ? sides : size,
                                .state_count = size + (from_sides ? sides : 0),
                                .jump_count = matrix_jumps,
                                .start_count = by_rows ? problem->row_count : sides,
                                .source_count = gathers ? size * sides : 0,
                                .scatters = !gathers };
    for (int64_t i = 0; from_sides && i < size * sides; i++)
        packed->jump_count += problem->right_sides[i] != 0;
    YOKE_TRY(allocate_tables(packed));

    const size_t row_bytes = sizeof *packed->states + (matrix_jumps + packed->source_count) / size * sizeof(double);
    yoke_bulk_split(size, row_bytes, pack_rows, &(struct packing){ oriented, problem->right_sides, packed });
    for (int64_t i = 0; i < packed->start_count; i++)
        packed->starts[i] = (uint32_t)(by_rows && problem->rows ? problem->rows[i] : from_sides ? size + i : i);
    return from_sides ? pack_right_sides(problem->right_sides, matrix_jumps, packed) : YOKE_OK;
}

yoke_status mcsolve_send(yoke_runtime *runtime, mcsolve_packed *packed)
{
    yoke_broadcast(runtime, packed, sizeof *packed);
    YOKE_TRY(yoke_agree(runtime, yoke_rank(runtime) == 0 ? YOKE_OK : allocate_tables(packed)));
    yoke_broadcast(runtime, packed->states, packed->state_count * sizeof *packed->states);
    yoke_broadcast(runtime, packed->jumps, packed->jump_count * sizeof *packed->jumps);
    yoke_broadcast(runtime, packed->starts, packed->start_count * sizeof *packed->starts);
    yoke_broadcast(runtime, packed->sources, packed->source_count * sizeof *packed->sources);
    return YOKE_OK;
}

void mcsolve_packed_free(mcsolve_packed *packed)
{
    free(packed->states);
    free(packed->jumps);
    free(packed->starts);
    free(packed->sources);
    free(packed->masses);
}
