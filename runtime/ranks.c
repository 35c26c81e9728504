/* ranks.h over MPI, but for tiles. */
#include "config.h"

#include "cap.h"
#include "environment.h"
#include "ranks.h"
#include "ranks_tiles.h"

#include <stdlib.h>
#include <string.h>

#ifdef HAVE_SANITIZERS
#include <sanitizer/lsan_interface.h>
#define LEAK_SANITIZER(action) __lsan_##action()
#else
#define LEAK_SANITIZER(action)
#endif

/* MPI counts in int, so long messages go in pieces. */
enum { PIECE_BYTES = 1 << 30 };

/* Of addresses, for Open MPI's plug-ins, threads and shared segments. */
static const double start_bytes = 160 * MEBIBYTE;

static bool joined;
static int own_rank, rank_count = 1;
/* Private communicators, so that our messages cannot meet the caller's, nor StarPU's thread the calling thread's. */
static MPI_Comm everyone, node, transfers;

/* MPI cannot start twice, so it outlives a runtime. Finalising waits for the other ranks: a rank that exits with its
 * runtime open skips that, and the launcher ends the others. */
static void finalize_at_exit(void)
{
    int finalized;
    MPI_Finalized(&finalized);
    if (finalized || joined)
        return;
    LEAK_SANITIZER(do_leak_check); /* while MPI still holds what it will never free */
    MPI_Finalize();
}

static void start_mpi(void)
{
    /* StarPU's MPI thread polls. Where it shares a core with a worker, it must yield or it takes half of that core. */
    environment_default("OMPI_MCA_mpi_yield_when_idle", "1");
    int provided;
    LEAK_SANITIZER(disable);
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
    LEAK_SANITIZER(enable);
    environment_restore();
    atexit(finalize_at_exit);
}

yoke_status ranks_join(int *rank, int *count)
{
    int started, finalized, provided;
    MPI_Initialized(&started);
    MPI_Finalized(&finalized);
    *rank = 0;
    *count = 1;
    if (finalized || !(started || getenv("OMPI_COMM_WORLD_SIZE") || getenv("PMI_SIZE") || getenv("PMIX_RANK")))
        return YOKE_OK;
    if (!started) {
        YOKE_TRY(cap_check(start_bytes, "MPI"));
        start_mpi();
    }
    joined = true;
    MPI_Comm_dup(MPI_COMM_WORLD, &everyone);
    MPI_Comm_dup(MPI_COMM_WORLD, &transfers);
    MPI_Comm_split_type(everyone, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_rank(everyone, &own_rank);
    MPI_Comm_size(everyone, &rank_count);
    *rank = own_rank;
    *count = rank_count;
    MPI_Query_thread(&provided);
    if (rank_count > 1 && provided < MPI_THREAD_MULTIPLE)
        return YOKE_FAIL(YOKE_INVALID, "MPI runs without MPI_THREAD_MULTIPLE, which several ranks need");
    return YOKE_OK;
}

void ranks_leave(void)
{
    if (joined) {
        MPI_Comm_free(&node);
        MPI_Comm_free(&transfers);
        MPI_Comm_free(&everyone);
    }
    joined = false;
    own_rank = 0;
    rank_count = 1;
}

bool ranks_launched(void)
{
    return joined;
}

int ranks_on_node(int *count)
{
    int rank = 0;
    *count = 1;
    if (joined) {
        MPI_Comm_rank(node, &rank);
        MPI_Comm_size(node, count);
    }
    return rank;
}

void ranks_broadcast(int root, void *bytes, size_t count)
{
    for (size_t done = 0; joined && done < count; done += PIECE_BYTES)
        MPI_Bcast((char *)bytes + done, yoke_min(PIECE_BYTES, count - done), MPI_BYTE, root, everyone);
}

int ranks_min(int value)
{
    if (joined)
        MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_MIN, everyone);
    return value;
}

void ranks_max(double *values, int count)
{
    if (joined)
        MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_DOUBLE, MPI_MAX, everyone);
}

void ranks_sum(int64_t *values, int count)
{
    if (joined)
        MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_INT64_T, MPI_SUM, everyone);
}

void *ranks_gather(const void *items, int count, size_t item_bytes, bool on_node, int *total)
{
    const int own_bytes = count * (int)item_bytes;
    if (!joined) {
        void *copy = malloc(own_bytes + 1);
        *total = count;
        return copy ? memcpy(copy, items, own_bytes) : NULL;
    }
    MPI_Comm group = on_node ? node : everyone;
    int members;
    MPI_Comm_size(group, &members);
    int bytes[members], offsets[members], all_bytes = 0;
    MPI_Allgather(&own_bytes, 1, MPI_INT, bytes, 1, MPI_INT, group);
    for (int i = 0; i < members; i++) {
        offsets[i] = all_bytes;
        all_bytes += bytes[i];
    }
    void *all = malloc(all_bytes + 1);
    int allocated = all != NULL;
    MPI_Allreduce(MPI_IN_PLACE, &allocated, 1, MPI_INT, MPI_MIN, group);
    if (!allocated) {
        free(all);
        return NULL;
    }
    MPI_Allgatherv(items, own_bytes, MPI_BYTE, all, bytes, offsets, MPI_BYTE, group);
    *total = all_bytes / (int)item_bytes;
    return all;
}

void ranks_copy(int from, int to, void *bytes, size_t count)
{
    for (size_t done = 0; done < count; done += PIECE_BYTES) {
        const int piece = yoke_min(PIECE_BYTES, count - done);
        if (own_rank == from)
            MPI_Send((char *)bytes + done, piece, MPI_BYTE, to, 0, everyone);
        else
            MPI_Recv((char *)bytes + done, piece, MPI_BYTE, from, 0, everyone, MPI_STATUS_IGNORE);
    }
}

MPI_Comm ranks_tile_communicator(void)
{
    return transfers;
}
