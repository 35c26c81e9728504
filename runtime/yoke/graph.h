/* Task graphs: a job makes tiled arrays and submits codelets on their tiles. The same graph runs on one rank or many.
 *
 * A job cannot hang on an error. All that may fail on some ranks only belongs in `prepare`, after which the ranks
 * agree whether to go on. A failure in a task skips the remaining kernels while the graph's messages still flow, and
 * is reported when the job ends.
 */
#ifndef YOKE_GRAPH_H
#define YOKE_GRAPH_H

#include <yoke/codelet.h>
#include <yoke/outcome.h>

/* ---- Jobs ---- */

typedef struct yoke_pool yoke_pool;

typedef struct {
    /* Of the whole job on all ranks, in the unit of yoke_codelet.work, and the same on every rank. It decides whether
     * devices are worth starting, and scales the progress. */
    double work;
    /* Allocates, and makes the arrays, in the same order on every rank. */
    yoke_status (*prepare)(yoke_runtime *runtime, void *context);
    /* Submits the graph. It may fail only in ways that every rank sees alike. */
    yoke_status (*submit)(yoke_runtime *runtime, void *context);
    void *context;
    bool host_only; /* its work has no device kernels, so it starts no device and its tiles suit cores */
    /* If set, what `prepare` made outlives the job, for later jobs to use, and *keep holds it (NULL on failure). Its
     * tiles stay on the devices in between; see yoke_fetch(). No device starts while there is such a pool, so `work`
     * should count the jobs to come. */
    yoke_pool **keep;
    /* Optional, and the same on every rank: for deciding whether devices are worth starting, and what tiles suit. */
    double bytes; /* of its input and output, which a GPU would have to copy */
    double speed; /* of a core on this work, as a multiple of the nominal 16e9 operations a second with AVX-512 */
} yoke_job;

enum { YOKE_PRODUCT_SPEED = 5 }; /* that of work which is mostly matrix products in double precision */

/* Starts StarPU if need be, runs the job to its end, brings tiles back to the caller's memory, and frees the job's
 * arrays and allocations. Collective. */
yoke_status yoke_run(yoke_runtime *runtime, const yoke_job *job);

/* Frees what a job kept, without bringing tiles back. yoke_close() does so for any that are left. Collective. */
void yoke_pool_free(yoke_pool *pool);

/* Zeroed memory that lasts until the job ends, aligned for any vector. Sets the error message if it returns NULL. */
void *yoke_allocate(yoke_runtime *runtime, int64_t count, size_t element_bytes);

/* How many of `items` (rows, say) a tile should hold, for tasks that suit the workers present: between 1 and `items`,
 * and the same on every rank. It is the user's tile setting if there is one, and otherwise a multiple of `multiple`
 * unless one tile holds all. For use in `prepare`. */
int64_t yoke_tile_size(const yoke_runtime *runtime, int64_t items, double work_per_item, int64_t multiple);

/* The size of the fewest equal tiles, of at most `most` items, that the GPUs can share evenly; 1 without GPUs. It suits
 * kernels that need a large task to fill a GPU, as a size or as yoke_tile_size()'s `multiple`. For use in `prepare`. */
int64_t yoke_gpu_share(const yoke_runtime *runtime, int64_t items, int64_t most);

/* For an algorithm that finds its own tile size: the user's tile setting if there is one, and otherwise `own` times the
 * tuned factor, to the nearest positive multiple of `multiple`. Without a factor it is `own` as it is. The same on
 * every rank. yoke_tile_size() and grids apply the factor by themselves. */
int64_t yoke_tuned_tile(const yoke_runtime *runtime, int64_t own, int64_t multiple);

/* The number of steps to fuse: `asked` if that is positive, and otherwise `own` times the tuned factor, between 1 and
 * `most`. The same on every rank. */
int64_t yoke_tuned_steps(const yoke_runtime *runtime, int64_t asked, int64_t own, int64_t most);

/* What an algorithm needs that shapes its own tiles. For use in `prepare`. */
typedef struct {
    int64_t tile;               /* the user's setting, or 0 */
    int64_t host_workers, gpus; /* on all ranks; the GPUs are CUDA workers */
    double gpu_bytes;           /* what the smallest GPU has for tiles; infinite without one */
    bool mixed;                 /* some host workers run the cpu variant, and some mic */
} yoke_workforce;

yoke_workforce yoke_workforce_of(const yoke_runtime *runtime);

/* The team_size of this rank's host tasks, by which to size their scratch space. For use in `prepare`. */
int yoke_team_size(const yoke_runtime *runtime);

/* All tiles over those of the rank that owns most: the rank count, where the ranks weigh the same. For `prepare`. */
double yoke_effective_ranks(const yoke_runtime *runtime);

/* ---- Arrays ---- */

typedef struct yoke_array yoke_array;

/* A rank's share of the tiles follows its weight: its workers' nominal speed, or YOKE_RANK_WEIGHTS. Rank 0 owns tile 0.
 */
typedef enum {
    YOKE_BLOCK,      /* the ranks form a grid, in which each owns one rectangle of tiles */
    YOKE_CYCLIC,     /* the tiles are dealt to the ranks in turn, which evens out irregular work */
    YOKE_REPLICATED, /* every rank has its own copy of every tile */
    /* Tile (i, j) is on the rank in row i mod P and column j mod Q of a P x Q grid, whatever the ranks weigh. */
    YOKE_BLOCK_CYCLIC,
} yoke_ownership;

/* The ranks as a grid, in which they are numbered row by row, and this rank's place in it. */
typedef struct {
    int rows, columns;
    int row, column;
} yoke_ranks;

/* The grid with the most rows, up to `most_rows`, that divide the rank count. With 0 it is the squarest one that has no
 * more rows than columns. */
yoke_ranks yoke_rank_grid(const yoke_runtime *runtime, int most_rows);

/* A row-major array cut into tiles, which are numbered row by row. Tiles at the far edges may be smaller. */
typedef struct {
    int64_t rows, columns;
    size_t element_bytes;
    int64_t tile_rows, tile_columns; /* 0: all of them */
    bool even;                       /* as many tiles, but of sizes that differ by at most one row or column */
    yoke_depth rim;                  /* further rows and columns, which the last tiles take on top of their own */
    yoke_ownership ownership;
    int rank_rows; /* YOKE_BLOCK_CYCLIC uses yoke_rank_grid() of this */
    /* The whole array, of which the tiles are then views. Where this is NULL, a tile is allocated by the first task
     * that writes it. Ranks may differ in this. */
    void *memory;
    int64_t stride; /* of `memory`, in elements; 0: `columns` and the rim */
} yoke_layout;

typedef struct {
    yoke_array *array;
    int64_t index;
} yoke_tile;

/* The array lasts until the job ends. For use in `prepare`. */
yoke_status yoke_array_create(yoke_runtime *runtime, const yoke_layout *given, yoke_array **array);

/* A replicated array of one row and one tile, over a table that every rank holds and that tasks only read.
 * With `table` NULL it serves as scratch space. */
yoke_status yoke_array_share(yoke_runtime *runtime, const void *table, int64_t count, size_t element_bytes,
                             yoke_array **array);

/* Replaces the contents of such a table, between the tasks submitted so far and those to come. Waits for the former. */
void yoke_array_update(yoke_array *shared, const void *contents);

/* An array of one row of `columns` elements for each tile of `tiled`, on that tile's rank: its partial result. */
yoke_status yoke_array_partials(const yoke_array *tiled, int64_t columns, size_t element_bytes, yoke_array **array);

int64_t yoke_tile_count(const yoke_array *array);
yoke_shape yoke_tile_shape(yoke_tile tile);
int yoke_tile_owner(yoke_tile tile); /* this rank, for a replicated array */

/* The elements that this rank owns, of a YOKE_BLOCK array. They may be none. */
yoke_shape yoke_own_region(const yoke_array *array);

/* Makes this rank's tiles views of memory that holds only its own region, before any of them is used. */
yoke_status yoke_array_attach(yoke_array *array, void *memory, int64_t stride);

/* This rank's next tile after `index`, or yoke_tile_count() if there is none. Start from -1. */
int64_t yoke_next_own_tile(const yoke_array *array, int64_t index);

/* ---- Submitting ---- */

typedef struct {
    const yoke_codelet *codelet;
    const void *args; /* copied */
    yoke_tile tiles[YOKE_MAX_TILES];
    /* Of the ready tasks, the higher go first under the schedulers that sort them (dmdas, prio, lws). The default,
     * dmda, takes tasks as they become ready, so submit the urgent ones first too. */
    int priority;
    /* Keeps the task off the cores of a rank whose GPU can run it. A scheduler weighs one task at a time, so it would
     * leave a cheap pass over a tile on a core even though all later tasks need the tile on the GPU. */
    bool on_gpu;
} yoke_call;

/* Submits one task, which runs on the rank that owns the tiles it writes; tiles that it reads are sent there. The
 * ranks that own any of its tiles must make the call, unless they have lent them, and the others may. It blocks while
 * enough tasks are waiting, so memory does not grow with the length of the graph. Where there is no worker for a
 * host-only codelet, the calling thread runs it. */
void yoke_submit(yoke_runtime *runtime, const yoke_call *call);

/* Submits a task for each of this rank's tiles of the first array that the codelet writes. The task takes the tile of
 * the same number from each array, or the only tile of an array that has just one. */
void yoke_submit_each(yoke_runtime *runtime, const yoke_codelet *codelet, const void *args, yoke_array *const arrays[]);

/* Sends a tile to `rank`, unless it has it already. All tasks there then read that one copy, and the owner need not
 * submit them. The owner and that rank must make the call, and the others may. */
void yoke_lend(yoke_tile tile, int rank);

/* Lends a tile that is not on loan to the owner's whole row of ranks, or its whole column, in a YOKE_BLOCK_CYCLIC
 * array, or to all ranks. They pass it on down a binary tree, so none sends it more than twice. All of them must make
 * the call, and the others may. */
typedef enum { YOKE_TO_ROW, YOKE_TO_COLUMN, YOKE_TO_ALL } yoke_audience;
void yoke_spread(yoke_tile tile, yoke_audience audience);

/* Sends a tile from its place in rank 0's `memory` to its owner, and leaves it on loan to rank 0, whose tasks then read
 * it where it is. Those two ranks must make the call, and the others may. */
void yoke_deal(yoke_tile tile);

/* Ends a tile's loans, and frees each copy once the tasks submitted so far have read it. A task that writes a tile on
 * loan fails the job. The owner and the borrowers must make the call, and the others may. */
void yoke_recall(yoke_tile tile);

/* No task will read the tile's present contents after those submitted so far, so its buffers can serve other tiles. It
 * ends the loans too, and is called like yoke_recall(). A view's `memory` may be left out of date. */
void yoke_discard(yoke_tile tile);

/* A hint that after the tasks submitted so far, this rank will not use the tile for a while. A device then writes it
 * back while it computes, and gives up its space first. */
void yoke_evict(yoke_tile tile);

/* Waits until at most `tasks` of this rank's are unfinished. A copy takes its memory as soon as it is asked for, so a
 * graph that lends tiles step after step calls this between the steps. */
void yoke_pace(yoke_runtime *runtime, int64_t tasks);

/* Sends every tile from its place in rank 0's `memory` to its owner. Collective. */
void yoke_scatter(yoke_array *array);

/* Sends every tile to its place in rank 0's `memory`, where it is when the job ends. Collective. */
void yoke_gather(yoke_array *array);

/* The same for one tile, which can then travel while later ones are computed. Rank 0 and the owner must make the call,
 * and the others may. */
void yoke_gather_tile(yoke_tile tile);

/* This rank's next tile after `index`, like yoke_next_own_tile(), but on rank 0 the next of all. */
int64_t yoke_next_gathered_tile(const yoke_array *array, int64_t index);

/* For a kept array, whose `memory` is otherwise out of date between jobs: has this rank's tiles there when the job
 * ends. yoke_gather() implies it. */
void yoke_fetch(yoke_array *array);

/* For a kept array: the caller has changed its `memory`, which is now right throughout. Call it before any task. */
void yoke_refresh(yoke_array *array);

/* Folds `count` elements of `from` into `into`. */
typedef void yoke_combine(void *into, const void *from, int64_t count);
yoke_combine yoke_add_doubles, yoke_add_int64s, yoke_max_doubles;

/* Combines all tiles of `partials`, which it overwrites, and copies the outcome to `result` on every rank. The order
 * is a fixed binary tree over the tile numbers, so rounding depends on neither the schedule nor the rank count.
 * Waits for the outcome, and fails if a task has failed on any rank. In a simulation it is all zeros. Collective. */
yoke_status yoke_reduce(yoke_array *partials, yoke_combine *combine, void *result);

/* The same for a `combine` whose outcome does not depend on the order, and to which zero bytes add nothing. Each rank
 * then sends one message, however the tiles are dealt. */
yoke_status yoke_reduce_exact(yoke_array *partials, yoke_combine *combine, void *result);

/* ---- Halos ---- */

/* Copies of what surrounds each tile of an array, for stencils. A task that has a halo of depth d can take d steps of
 * a stencil of reach 1 before the next exchange. Since it reads its neighbours only there, it may update its tile in
 * place. Only the edges of tiles are ever copied or sent. */
typedef struct yoke_halo yoke_halo;

typedef struct {
    yoke_depth depth; /* at most yoke_smallest_tile(); with no columns, only the tiles above and below take part */
    /* A period leaves out the array's rim. Without one, the halo is zero beyond the first and last row or column. */
    bool periodic_rows, periodic_columns;
} yoke_halo_layout;

/* The fewest rows and the fewest columns that any tile has. */
yoke_depth yoke_smallest_tile(const yoke_array *array);

/* A halo for arrays that are tiled and owned like `like`, whose element size must be a multiple of 4. It lasts until
 * the job ends. For use in `prepare`. */
yoke_status yoke_halo_create(const yoke_array *like, const yoke_halo_layout *layout, yoke_halo **result);

/* Submits the tasks and messages that fill the halo from `array`, and returns it as an array that has a tile for each
 * tile, laid out as yoke_halo_index() says. It waits for nothing. Collective. */
yoke_array *yoke_halo_exchange(yoke_halo *halo, yoke_array *array);

#endif
