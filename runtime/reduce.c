/* Reductions in a fixed order. At level s of the tree, tile i takes in tile i + s, for each i that 2 s divides. A rank
 * folds its own subtrees without a message, and the messages between ranks form a tree of logarithmic depth.
 * Where tiles are dealt in turn, most edges of that tree are messages. Exact sums avoid them with a tree of ranks. */
#include "array.h"
#include "ranks.h"

#include <stdlib.h>
#include <string.h>

void yoke_add_doubles(void *into, const void *from, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        ((double *)into)[i] += ((const double *)from)[i];
}

void yoke_add_int64s(void *into, const void *from, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        ((int64_t *)into)[i] += ((const int64_t *)from)[i];
}

void yoke_max_doubles(void *into, const void *from, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        ((double *)into)[i] = fmax(((double *)into)[i], ((const double *)from)[i]);
}

/* A simulated tile has no contents, so its messages carry the stand-in. */
static void *contents_of(const yoke_array *partials, int64_t index, void *stand_in)
{
    return YOKE_OUTCOME(starpu_data_handle_to_pointer(partials->tiles[index].handle, STARPU_MAIN_RAM), stand_in);
}

static void combine_nothing(void *into, const void *from, int64_t count)
{
    (void)into;
    (void)from;
    (void)count;
}

static yoke_status check_partials(yoke_array *partials)
{
    if (partials->layout.tile_rows != 1 || partials->tiles_across != 1)
        return YOKE_FAIL(YOKE_INVALID, "a reduction needs an array whose tiles are its rows");
    for (int64_t i = yoke_next_own_tile(partials, -1); i < partials->count; i = yoke_next_own_tile(partials, i))
        if (!array_tile((yoke_tile){ partials, i })->has_contents)
            return YOKE_FAIL(YOKE_INVALID, "a reduction reads a tile that no task has written");
    return YOKE_OK;
}

/* Every rank goes through a level in rising order, so the blocking messages cannot form a cycle. */
static void fold_level(yoke_array *partials, int64_t step, yoke_combine *combine, void *incoming)
{
    yoke_runtime *runtime = partials->runtime;
    const int64_t columns = partials->layout.columns;
    const size_t bytes = columns * partials->layout.element_bytes;
    for (int64_t i = yoke_next_own_tile(partials, -1); i < partials->count; i = yoke_next_own_tile(partials, i)) {
        const int64_t partner = i ^ step;
        if (i % step != 0 || partner >= partials->count)
            continue;
        const int other = yoke_tile_owner((yoke_tile){ partials, partner });
        if (i < partner && other == runtime->rank) {
            combine(contents_of(partials, i, incoming), contents_of(partials, partner, incoming), columns);
        } else if (i < partner) {
            ranks_copy(other, runtime->rank, incoming, bytes);
            combine(contents_of(partials, i, incoming), incoming, columns);
        } else if (other != runtime->rank) {
            ranks_copy(runtime->rank, other, contents_of(partials, i, incoming), bytes);
            runtime->measurement.bytes_transferred += (int64_t)bytes;
        }
    }
}

/* After a success, this rank's tiles are in main memory and the caller's until release_partials(). */
static yoke_status acquire_partials(yoke_array *partials)
{
    const yoke_status status = job_wait(partials->runtime);
    YOKE_TRY(yoke_agree(partials->runtime, status == YOKE_OK ? check_partials(partials) : status));
    const bool has_devices = partials->runtime->workers.first_cpu > 0; /* whose copies should overlap */
    for (int64_t i = -1; has_devices && (i = yoke_next_own_tile(partials, i)) < partials->count;)
        starpu_data_fetch_on_node(partials->tiles[i].handle, STARPU_MAIN_RAM, true);
    for (int64_t i = yoke_next_own_tile(partials, -1); i < partials->count; i = yoke_next_own_tile(partials, i))
        starpu_data_acquire(partials->tiles[i].handle, STARPU_RW);
    return YOKE_OK;
}

static void release_partials(yoke_array *partials)
{
    for (int64_t i = yoke_next_own_tile(partials, -1); i < partials->count; i = yoke_next_own_tile(partials, i))
        starpu_data_release(partials->tiles[i].handle);
}

yoke_status yoke_reduce(yoke_array *partials, yoke_combine *combine, void *result)
{
    YOKE_TRY(acquire_partials(partials));
    for (int64_t step = 1; step < partials->count; step *= 2)
        fold_level(partials, step, YOKE_OUTCOME(combine, combine_nothing), result);
    const size_t bytes = partials->layout.columns * partials->layout.element_bytes;
    if (yoke_simulated_platform())
        memset(result, 0, bytes);
    else if (partials->runtime->rank == 0)
        memcpy(result, contents_of(partials, 0, result), bytes);
    release_partials(partials);
    ranks_broadcast(0, result, bytes);
    return YOKE_OK;
}

/* At level s, rank r takes in the sum of rank r + s, for each r that 2 s divides. */
static void fold_ranks(const yoke_array *partials, yoke_combine *combine, void *sum, void *incoming)
{
    yoke_runtime *runtime = partials->runtime;
    const size_t bytes = partials->layout.columns * partials->layout.element_bytes;
    for (int step = 1; step < runtime->rank_count && runtime->rank % step == 0; step *= 2) {
        const int partner = runtime->rank ^ step;
        if (partner < runtime->rank) {
            ranks_copy(runtime->rank, partner, sum, bytes);
            runtime->measurement.bytes_transferred += (int64_t)bytes;
        } else if (partner < runtime->rank_count) {
            ranks_copy(partner, runtime->rank, incoming, bytes);
            combine(sum, incoming, partials->layout.columns);
        }
    }
}

yoke_status yoke_reduce_exact(yoke_array *partials, yoke_combine *combine, void *result)
{
    const size_t bytes = partials->layout.columns * partials->layout.element_bytes;
    combine = YOKE_OUTCOME(combine, combine_nothing);
    void *incoming = malloc(bytes);
    job_fail(partials->runtime, incoming ? YOKE_OK : YOKE_FAIL(YOKE_FAILED, "out of memory"));
    const yoke_status status = acquire_partials(partials);
    if (status == YOKE_OK) {
        memset(result, 0, bytes);
        for (int64_t i = yoke_next_own_tile(partials, -1); i < partials->count; i = yoke_next_own_tile(partials, i))
            combine(result, contents_of(partials, i, result), partials->layout.columns);
        release_partials(partials);
        fold_ranks(partials, combine, result, incoming);
        ranks_broadcast(0, result, bytes);
    }
    free(incoming);
    return status;
}
