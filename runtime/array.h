/* Tiled arrays over StarPU's data handles. A rank registers only the tiles that it touches. */
#ifndef RUNTIME_ARRAY_H
#define RUNTIME_ARRAY_H

#include "runtime.h"

struct tile {
    starpu_data_handle_t handle;
    bool has_contents; /* on this rank, once all that was submitted has run */
    bool borrowed;     /* this rank's copy stays until it is recalled */
    int loans;         /* on the owner: the ranks that have borrowed it */
    int reads;         /* by tasks, since the last write */
    double path_s;     /* the longest chain of tasks that leads to its contents */
};

/* Partial results take theirs from the array that they belong to, whose grid of tiles may differ from their own. */
struct ownership {
    yoke_ownership kind;
    int rank_columns;
    int64_t down, across;
    yoke_shape own;   /* this rank's rectangle, counted in tiles; all of them unless the kind is YOKE_BLOCK */
    uint32_t workers; /* StarPU's mask of those that should run the tasks on these tiles, or 0 for any */
};

struct ownership ownership_make(const yoke_runtime *runtime, const yoke_layout *layout, int64_t down, int64_t across);

struct yoke_array {
    yoke_runtime *runtime;
    yoke_layout layout; /* with the defaults filled in */
    int64_t tiles_across, tiles_down, count;
    int64_t first_tag;
    struct yoke_array *next;
    struct ownership ownership;
    bool attached; /* layout.memory holds only this rank's region */
    bool wanted;   /* in the caller's memory when this job ends */
    uint8_t *lent; /* a bit for each tile and rank, in pages that stay untouched without loans */
    struct tile tiles[];
};

static inline bool array_has_memory(yoke_tile tile)
{
    return tile.array->layout.memory && (!tile.array->attached || yoke_tile_owner(tile) == tile.array->runtime->rank);
}

/* An estimate from above of what StarPU has yet to allocate for the array on this rank. */
double array_pending_bytes(const yoke_array *array);

/* Registers the tile on first use. */
struct tile *array_tile(yoke_tile tile);

/* Counts a submitted task's use of the tile, so that one which is only ever read takes no more and more memory. */
void array_count_use(yoke_tile tile, bool written);

/* Gives a tile some contents after a failure, so that the messages which carry it can still flow. */
void array_fill_in(yoke_tile tile);

/* Sends the tile's present contents from one rank to another. Only the calls on those two do anything. */
void array_send(yoke_tile tile, int from, int to);

/* Whether `rank` has borrowed the tile. Only that rank and the owner know. */
bool array_is_lent(yoke_tile tile, int rank);

/* Frees this rank's copy of a tile that it has neither borrowed nor owns, once the tasks so far have read it. */
void array_drop_copy(yoke_tile tile);

/* Waits until the caller's memory holds what the tasks and messages so far have written. */
void array_bring_back(yoke_array *array);

/* Waits for the array's tasks and messages, and frees it. */
void array_destroy(yoke_array *array);

#endif
