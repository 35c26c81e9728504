/* Where an array's tiles lie, and which ranks own them. */
#include "array.h"

/* ---- Geometry ---- */

int64_t yoke_tile_count(const yoke_array *array)
{
    return array->count;
}

/* Where tile `index` begins along an axis of `length`, which has `count` tiles of `size`. */
static int64_t tile_begin(bool even, int64_t length, int64_t size, int64_t count, int64_t index)
{
    return even ? length / count * index + yoke_min(index, length % count) : yoke_min(index * size, length);
}

yoke_shape yoke_tile_shape(yoke_tile tile)
{
    const yoke_layout *layout = &tile.array->layout;
    const int64_t across = tile.array->tiles_across, down = tile.array->tiles_down;
    const int64_t i = across == 1 ? tile.index : tile.index / across, j = tile.index - i * across;
    yoke_shape shape = { .first_row = tile_begin(layout->even, layout->rows, layout->tile_rows, down, i),
                         .first_column = tile_begin(layout->even, layout->columns, layout->tile_columns, across, j) };
    shape.rows = tile_begin(layout->even, layout->rows, layout->tile_rows, down, i + 1) - shape.first_row;
    shape.columns = tile_begin(layout->even, layout->columns, layout->tile_columns, across, j + 1) - shape.first_column;
    shape.rows += i == down - 1 ? layout->rim.rows : 0;
    shape.columns += j == across - 1 ? layout->rim.columns : 0;
    shape.stride = array_has_memory(tile) ? layout->stride : shape.columns;
    return shape;
}

yoke_depth yoke_smallest_tile(const yoke_array *array)
{
    const yoke_shape last = yoke_tile_shape((yoke_tile){ (yoke_array *)array, array->count - 1 });
    return (yoke_depth){ last.rows - array->layout.rim.rows, last.columns - array->layout.rim.columns };
}

/* ---- Ownership ---- */

double yoke_effective_ranks(const yoke_runtime *runtime)
{
    const int *before = runtime->rank_shares.before;
    int64_t heaviest = 0;
    for (int rank = 0; rank < runtime->rank_count; rank++)
        heaviest = yoke_max(heaviest, before[rank + 1] - before[rank]);
    return before[runtime->rank_count] / (double)heaviest;
}

/* The columns of the grid of ranks whose largest block has the fewest tiles, and then the shortest edges. */
static int choose_rank_columns(int ranks, int64_t down, int64_t across)
{
    int best = 1;
    int64_t least_area = INT64_MAX, least_edge = 0;
    for (int columns = 1; columns <= yoke_min(ranks, across); columns++) {
        const int64_t height = yoke_divide_up(down, ranks / columns), width = yoke_divide_up(across, columns);
        if (ranks % columns == 0 &&
            (height * width < least_area || (height * width == least_area && height + width < least_edge))) {
            least_area = height * width;
            least_edge = height + width;
            best = columns;
        }
    }
    return best;
}

yoke_ranks yoke_rank_grid(const yoke_runtime *runtime, int most_rows)
{
    const int ranks = runtime->rank_count;
    int rows = most_rows > 0 ? (int)yoke_min(most_rows, ranks) : (int)sqrt(ranks);
    while (ranks % rows)
        rows--;
    const int columns = ranks / rows;
    return (yoke_ranks){ rows, columns, runtime->rank / columns, runtime->rank % columns };
}

/* The rows of ranks divide the rows of tiles by their summed weights, and each divides the columns among its ranks. */
struct ownership ownership_make(const yoke_runtime *runtime, const yoke_layout *layout, int64_t down, int64_t across)
{
    struct ownership ownership = { layout->ownership, 1, down, across, { .rows = down, .columns = across }, 0 };
    if (ownership.kind == YOKE_BLOCK_CYCLIC)
        ownership.rank_columns = yoke_rank_grid(runtime, layout->rank_rows).columns;
    if (ownership.kind != YOKE_BLOCK)
        return ownership;
    const struct shares *shares = &runtime->rank_shares;
    const int rank = runtime->rank, width = choose_rank_columns(runtime->rank_count, down, across);
    const struct parties all = { 0, runtime->rank_count }, row = { rank / width * width, rank / width * width + width };
    yoke_shape *own = &ownership.own;
    ownership.rank_columns = width;
    own->first_row = shares_run_begin(shares, all, row.first, down);
    own->rows = shares_run_begin(shares, all, row.end, down) - own->first_row;
    own->first_column = shares_run_begin(shares, row, rank, across);
    own->columns = shares_run_begin(shares, row, rank + 1, across) - own->first_column;
    return ownership;
}

int yoke_tile_owner(yoke_tile tile)
{
    const yoke_runtime *runtime = tile.array->runtime;
    const struct ownership *ownership = &tile.array->ownership;
    const struct shares *shares = &runtime->rank_shares;
    if (runtime->rank_count == 1 || ownership->kind == YOKE_REPLICATED)
        return runtime->rank;
    if (ownership->kind == YOKE_CYCLIC)
        return shares_turn_owner(shares, tile.index);
    const int width = ownership->rank_columns;
    if (ownership->kind == YOKE_BLOCK_CYCLIC)
        return (int)(tile.index / ownership->across % (runtime->rank_count / width) * width +
                     tile.index % ownership->across % width);
    const struct parties all = { 0, runtime->rank_count };
    const int first = shares_run_owner(shares, all, tile.index / ownership->across, ownership->down) / width * width;
    return shares_run_owner(shares, (struct parties){ first, first + width }, tile.index % ownership->across,
                            ownership->across);
}

/* The first number from `first` on that leaves `remainder`. */
static int64_t next_congruent(int64_t first, int remainder, int modulus)
{
    return first + (remainder + modulus - first % modulus) % modulus;
}

static int64_t next_block_cyclic(const yoke_array *array, int64_t first)
{
    const int64_t across = array->ownership.across;
    const yoke_ranks grid = yoke_rank_grid(array->runtime, array->runtime->rank_count / array->ownership.rank_columns);
    int64_t i = first / across, j = next_congruent(first % across, grid.column, grid.columns);
    if (i % grid.rows != grid.row || j >= across) {
        i = next_congruent(i + 1, grid.row, grid.rows);
        j = grid.column;
    }
    return j < across ? yoke_min(i * across + j, array->count) : array->count;
}

int64_t yoke_next_own_tile(const yoke_array *array, int64_t index)
{
    const struct ownership *ownership = &array->ownership;
    const yoke_shape *own = &ownership->own;
    if (ownership->kind == YOKE_CYCLIC)
        return yoke_min(shares_next_turn(&array->runtime->rank_shares, array->runtime->rank, index + 1), array->count);
    if (ownership->kind == YOKE_BLOCK_CYCLIC)
        return next_block_cyclic(array, index + 1);
    int64_t i = (index + 1) / ownership->across, j = yoke_max((index + 1) % ownership->across, own->first_column);
    if (i < own->first_row || j >= own->first_column + own->columns) {
        i = yoke_max(i + 1, own->first_row);
        j = own->first_column;
    }
    return i < own->first_row + own->rows && own->columns > 0 ? i * ownership->across + j : array->count;
}

yoke_shape yoke_own_region(const yoke_array *array)
{
    const yoke_shape *own = &array->ownership.own;
    if (own->rows == 0 || own->columns == 0)
        return (yoke_shape){ 0 };
    const int64_t across = array->ownership.across, first = own->first_row * across + own->first_column;
    yoke_shape region = yoke_tile_shape((yoke_tile){ (yoke_array *)array, first });
    const yoke_shape last =
        yoke_tile_shape((yoke_tile){ (yoke_array *)array, first + (own->rows - 1) * across + own->columns - 1 });
    region.rows = last.first_row + last.rows - region.first_row;
    region.stride = region.columns = last.first_column + last.columns - region.first_column;
    return region;
}
