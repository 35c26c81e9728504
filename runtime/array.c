#include "array.h"
#include "devices.h"
#include "pool.h"
#include "ranks.h"
#include "simulation.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_TILES = 1 << 26, HANDLE_BYTES = 24 << 10 };

static yoke_status check_layout(const yoke_layout *layout, int rank_count)
{
    if (layout->rows < 1 || layout->columns < 1 || layout->element_bytes < 1 || layout->tile_rows < 1 ||
        layout->tile_columns < 1 || layout->stride < layout->columns + layout->rim.columns)
        return YOKE_FAIL(YOKE_INVALID, "an array of %" PRId64 " x %" PRId64 " elements has an empty or negative size",
                         layout->rows, layout->columns);
    /* StarPU counts a tile's elements in 32 bits, and MPI a message's bytes in 31. */
    const double elements =
        (double)(layout->tile_rows + layout->rim.rows) * (double)(layout->tile_columns + layout->rim.columns);
    const bool travels = rank_count > 1 && layout->ownership != YOKE_REPLICATED;
    if (elements > UINT32_MAX || (layout->memory && layout->stride > UINT32_MAX) ||
        (travels && elements * (double)layout->element_bytes > INT32_MAX))
        return YOKE_FAIL(YOKE_INVALID,
                         "a tile of %" PRId64 " x %" PRId64 " elements is too large; choose a smaller one",
                         layout->tile_rows, layout->tile_columns);
    if ((double)layout->rows * (double)layout->columns / elements > MAX_TILES)
        return YOKE_FAIL(YOKE_INVALID, "tiles of %" PRId64 " x %" PRId64 " elements make over %d; choose larger ones",
                         layout->tile_rows, layout->tile_columns, MAX_TILES);
    return YOKE_OK;
}

yoke_status yoke_array_create(yoke_runtime *runtime, const yoke_layout *given, yoke_array **array)
{
    yoke_layout layout = *given;
    layout.tile_rows = layout.tile_rows ? yoke_min(layout.tile_rows, layout.rows) : layout.rows;
    layout.tile_columns = layout.tile_columns ? yoke_min(layout.tile_columns, layout.columns) : layout.columns;
    layout.stride = layout.stride ? layout.stride : layout.columns + layout.rim.columns;
    YOKE_TRY(check_layout(&layout, runtime->rank_count));

    const int64_t across = yoke_divide_up(layout.columns, layout.tile_columns);
    const int64_t count = across * yoke_divide_up(layout.rows, layout.tile_rows);
    const int64_t loan_bytes = yoke_divide_up(count * runtime->rank_count, CHAR_BIT);
    *array = calloc(1, sizeof **array + count * sizeof(struct tile) + loan_bytes);
    if (!*array)
        return YOKE_FAIL(YOKE_FAILED, "out of memory for %" PRId64 " tiles", count);
    yoke_pool *pool = runtime->job.pool;
    **array = (yoke_array){ .runtime = runtime,
                            .layout = layout,
                            .tiles_across = across,
                            .tiles_down = count / across,
                            .count = count,
                            .first_tag = runtime->next_tag,
                            .next = pool->arrays,
                            .ownership = ownership_make(runtime, &layout, count / across, across) };
    (*array)->lent = (uint8_t *)((*array)->tiles + count);
    pool->arrays = *array;
    runtime->next_tag += count;
    return YOKE_OK;
}

yoke_status yoke_array_share(yoke_runtime *runtime, const void *table, int64_t count, size_t element_bytes,
                             yoke_array **array)
{
    /* Devices have no empty buffers. */
    if (count == 0 && !(table = yoke_allocate(runtime, ++count, element_bytes)))
        return YOKE_FAILED;
    const yoke_layout layout = { .rows = 1,
                                 .columns = count,
                                 .element_bytes = element_bytes,
                                 .ownership = YOKE_REPLICATED,
                                 .memory = (void *)table };
    return yoke_array_create(runtime, &layout, array);
}

yoke_status yoke_array_partials(const yoke_array *tiled, int64_t columns, size_t element_bytes, yoke_array **array)
{
    const yoke_layout layout = { .rows = tiled->count,
                                 .columns = columns,
                                 .element_bytes = element_bytes,
                                 .tile_rows = 1,
                                 .ownership = tiled->layout.ownership };
    YOKE_TRY(yoke_array_create(tiled->runtime, &layout, array));
    (*array)->ownership = tiled->ownership;
    return YOKE_OK;
}

yoke_status yoke_array_attach(yoke_array *array, void *memory, int64_t stride)
{
    const int64_t columns = yoke_own_region(array).columns;
    for (int64_t i = 0; i < array->count; i++)
        if (array->tiles[i].handle)
            return YOKE_FAIL(YOKE_INVALID, "memory is attached to an array that is already in use");
    if (stride < columns || stride > UINT32_MAX)
        return YOKE_FAIL(YOKE_INVALID, "a stride of %" PRId64 " does not suit rows of %" PRId64, stride, columns);
    array->layout.memory = memory;
    array->layout.stride = stride;
    array->attached = true;
    return YOKE_OK;
}

void array_bring_back(yoke_array *array)
{
    for (int waits = 0; waits < 2; waits++) { /* first all transfers are started, so that they overlap */
        for (int64_t i = 0; i < array->count; i++) {
            const struct tile *tile = &array->tiles[i];
            if (!tile->has_contents || !array_has_memory((yoke_tile){ array, i }))
                continue;
            if (waits && starpu_data_acquire(tile->handle, STARPU_R) == 0)
                starpu_data_release(tile->handle);
            else if (!waits && array->runtime->workers.first_cpu > 0)
                starpu_data_prefetch_on_node(tile->handle, STARPU_MAIN_RAM, true);
        }
    }
}

double array_pending_bytes(const yoke_array *array)
{
    const yoke_runtime *runtime = array->runtime;
    const yoke_layout *layout = &array->layout;
    double own_bytes = 0, other_bytes = 0;
    for (int64_t i = 0; i < array->count; i++) {
        const yoke_tile tile = { (yoke_array *)array, i };
        const yoke_shape shape = yoke_tile_shape(tile);
        const double elements = array_has_memory(tile) ? 0 : (double)shape.rows * (double)shape.columns;
        const double bytes = array->tiles[i].handle ? 0 : HANDLE_BYTES + elements * (double)layout->element_bytes;
        *(yoke_tile_owner(tile) == runtime->rank ? &own_bytes : &other_bytes) += bytes;
    }
    if (layout->ownership == YOKE_REPLICATED && !layout->memory) /* scratch space, which each worker has */
        return own_bytes * runtime->workers.count;
    /* Copies of other ranks' tiles come and go, but rank 0 keeps a handle for each that it gathers. */
    const double share_bytes = (own_bytes + other_bytes) / runtime->rank_count;
    return own_bytes + (runtime->rank == 0 && layout->memory ? other_bytes : fmin(other_bytes, share_bytes));
}

void array_destroy(yoke_array *array)
{
    for (struct tile *tile = array->tiles; tile < array->tiles + array->count; tile++)
        if (tile->handle)
            starpu_data_unregister_no_coherency(tile->handle);
    free(array);
}

/* ---- Handles and messages ---- */

struct tile *array_tile(yoke_tile tile)
{
    yoke_array *array = tile.array;
    struct tile *state = &array->tiles[tile.index];
    if (state->handle)
        return state;
    const yoke_layout *layout = &array->layout;
    const yoke_shape shape = yoke_tile_shape(tile);
    const yoke_shape origin = array->attached ? yoke_own_region(array) : (yoke_shape){ 0 };
    const int64_t offset =
        (shape.first_row - origin.first_row) * shape.stride + shape.first_column - origin.first_column;
    const bool has_memory = array_has_memory(tile);
    const uintptr_t address = has_memory ? (uintptr_t)layout->memory + offset * layout->element_bytes : 0;
    struct starpu_matrix_interface matrix = { .id = STARPU_MATRIX_INTERFACE_ID,
                                              .ptr = address,
                                              .dev_handle = address,
                                              .nx = shape.columns,
                                              .ny = shape.rows,
                                              .ld = shape.stride,
                                              .elemsize = layout->element_bytes,
                                              .allocsize = shape.rows * shape.columns * layout->element_bytes };
    starpu_data_register(&state->handle, has_memory ? STARPU_MAIN_RAM : -1, &matrix,
                         SIMULATED ? simulation_tile_interface() : devices_tile_interface());
    if (array->runtime->settings.trace_directory) { /* pj_dump cannot read a message whose data has no name */
        starpu_data_set_name(state->handle, "tile");
        starpu_data_set_coordinates(state->handle, 2, (int)(tile.index % array->tiles_across),
                                    (int)(tile.index / array->tiles_across));
    }
    state->has_contents = has_memory;
    return state;
}

static void release_unmoved(void *handle)
{
    starpu_data_release_on_node(handle, STARPU_ACQUIRE_NO_NODE);
}

/* A StarPU that can trace remembers each reader of a tile until the next write. A write on no node makes it forget
 * them, and leaves all copies valid. It does hold back later readers, so it is rarer for a table that all tasks read.
 */
void array_count_use(yoke_tile tile, bool written)
{
    struct tile *state = array_tile(tile);
    const int most_reads = tile.array->count == 1 ? 1 << 14 : 1 << 10;
    state->reads = written ? 0 : state->reads + 1;
    if (state->reads < most_reads)
        return;
    state->reads = 0;
    if (!SIMULATED)
        starpu_data_acquire_on_node_cb(state->handle, STARPU_ACQUIRE_NO_NODE, STARPU_RW, release_unmoved,
                                       state->handle);
}

void array_fill_in(yoke_tile tile)
{
    struct tile *state = array_tile(tile);
    if (!state->has_contents && starpu_data_acquire(state->handle, STARPU_W) == 0)
        starpu_data_release(state->handle);
    state->has_contents = true;
}

void array_send(yoke_tile tile, int from, int to)
{
    yoke_runtime *runtime = tile.array->runtime;
    if (from == to || tile.array->layout.ownership == YOKE_REPLICATED || (runtime->rank != from && runtime->rank != to))
        return;
    struct tile *state = array_tile(tile);
    const int64_t tag = tile.array->first_tag + tile.index;
    if (runtime->rank == to) {
        ranks_receive_tile(state->handle, tag, from);
        state->has_contents = true;
        return;
    }
    if (!state->has_contents) {
        job_fail(runtime, YOKE_FAIL(YOKE_INVALID, "a tile is sent to another rank before any task has written it"));
        array_fill_in(tile);
    }
    ranks_send_tile(state->handle, tag, to);
    runtime->measurement.bytes_transferred += (int64_t)starpu_data_get_size(state->handle);
}

void array_drop_copy(yoke_tile tile)
{
    struct tile *state = &tile.array->tiles[tile.index];
    if (yoke_tile_owner(tile) != tile.array->runtime->rank && state->has_contents && !state->borrowed) {
        starpu_data_invalidate_submit(state->handle);
        state->has_contents = false;
    }
}

/* ---- Loans and hints ---- */

static uint8_t *loan_byte(yoke_tile tile, int rank, uint8_t *mask)
{
    const int64_t bit = tile.index * tile.array->runtime->rank_count + rank;
    *mask = 1U << bit % CHAR_BIT;
    return &tile.array->lent[bit / CHAR_BIT];
}

bool array_is_lent(yoke_tile tile, int rank)
{
    const struct tile *state = &tile.array->tiles[tile.index];
    uint8_t mask;
    return rank == tile.array->runtime->rank ? state->borrowed : state->loans && (*loan_byte(tile, rank, &mask) & mask);
}

/* Only the owner and the borrower keep a record. */
static void record_loan(yoke_tile tile, int borrower)
{
    const int here = tile.array->runtime->rank;
    struct tile *state = &tile.array->tiles[tile.index];
    if (here == borrower)
        state->borrowed = true;
    if (here == yoke_tile_owner(tile)) {
        uint8_t mask, *byte = loan_byte(tile, borrower, &mask);
        *byte |= mask;
        state->loans++;
    }
}

/* Brings the tile from one rank to another, unless `borrower` has it already, and records the loan. */
static void send_on_loan(yoke_tile tile, int from, int to, int borrower)
{
    if (from == to || tile.array->layout.ownership == YOKE_REPLICATED || array_is_lent(tile, borrower))
        return;
    array_send(tile, from, to);
    record_loan(tile, borrower);
}

void yoke_lend(yoke_tile tile, int rank)
{
    send_on_loan(tile, yoke_tile_owner(tile), rank, rank);
}

/* The tree numbers the audience from the owner on, and member i gets the tile from member (i - 1) / 2. */
void yoke_spread(yoke_tile tile, yoke_audience audience)
{
    const int ranks = tile.array->runtime->rank_count, owner = yoke_tile_owner(tile);
    const int columns = tile.array->ownership.rank_columns;
    const int span = audience == YOKE_TO_ROW ? columns : ranks, stride = audience == YOKE_TO_COLUMN ? columns : 1;
    const int first = owner / span * span;
    for (int i = 1; tile.array->layout.ownership != YOKE_REPLICATED && i < span / stride; i++) {
        const int borrower = first + (owner + i * stride) % span;
        array_send(tile, first + (owner + (i - 1) / 2 * stride) % span, borrower);
        record_loan(tile, borrower);
    }
}

void yoke_deal(yoke_tile tile)
{
    send_on_loan(tile, 0, yoke_tile_owner(tile), 0);
}

void yoke_recall(yoke_tile tile)
{
    struct tile *state = &tile.array->tiles[tile.index];
    for (int rank = 0; state->loans && rank < tile.array->runtime->rank_count; rank++) {
        uint8_t mask, *byte = loan_byte(tile, rank, &mask);
        *byte &= ~mask;
    }
    state->loans = 0;
    if (state->borrowed) {
        state->borrowed = false;
        array_drop_copy(tile);
    }
}

void yoke_discard(yoke_tile tile)
{
    struct tile *state = &tile.array->tiles[tile.index];
    yoke_recall(tile);
    if (state->has_contents)
        starpu_data_invalidate_submit(state->handle);
    state->has_contents = false;
}

void yoke_evict(yoke_tile tile)
{
    const struct tile *state = &tile.array->tiles[tile.index];
    if (state->has_contents && tile.array->runtime->workers.first_cpu > 0)
        starpu_data_wont_use(state->handle);
}

/* ---- Whole arrays ---- */

int64_t yoke_next_gathered_tile(const yoke_array *array, int64_t index)
{
    return array->runtime->rank == 0 ? index + 1 : yoke_next_own_tile(array, index);
}

void yoke_scatter(yoke_array *array)
{
    for (int64_t i = yoke_next_gathered_tile(array, -1); i < array->count; i = yoke_next_gathered_tile(array, i))
        array_send((yoke_tile){ array, i }, 0, yoke_tile_owner((yoke_tile){ array, i }));
}

void yoke_gather_tile(yoke_tile tile)
{
    array_send(tile, yoke_tile_owner(tile), 0);
    yoke_fetch(tile.array);
}

void yoke_gather(yoke_array *array)
{
    for (int64_t i = yoke_next_gathered_tile(array, -1); i < array->count; i = yoke_next_gathered_tile(array, i))
        yoke_gather_tile((yoke_tile){ array, i });
    yoke_fetch(array);
}

void yoke_fetch(yoke_array *array)
{
    array->wanted = true;
}

void yoke_refresh(yoke_array *array)
{
    for (int64_t i = 0; i < array->count; i++) {
        struct tile *tile = &array->tiles[i];
        if (tile->handle && array_has_memory((yoke_tile){ array, i }) &&
            starpu_data_acquire(tile->handle, STARPU_W) == 0) {
            starpu_data_release(tile->handle);
            tile->has_contents = true;
        }
    }
}

void yoke_array_update(yoke_array *shared, const void *contents)
{
    struct tile *state = array_tile((yoke_tile){ shared, 0 });
    starpu_do_schedule();
    starpu_data_acquire(state->handle, STARPU_W);
    memmove(starpu_data_handle_to_pointer(state->handle, STARPU_MAIN_RAM), contents,
            starpu_data_get_size(state->handle));
    starpu_data_release(state->handle);
    state->has_contents = true;
}
