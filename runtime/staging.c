/* A device can only copy from and to pinned memory. CUDA passes any other through a pinned buffer, with one thread and
 * while the worker waits; pinning the caller's memory would take as long as that. Here a tile is cut into pieces, which
 * are dealt to a few lanes. A lane is a stream and a pinned buffer. While a team of threads fills or empties one
 * buffer, the bus serves the others, and the worker goes on launching kernels. */
#include "staging.h"

#include <yoke/shape.h>

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

enum { LANES = 4, MOST_THREADS = 8, PIECE_BYTES = 8 << 20, SHARE_BYTES = 128 << 10, LEAST_BYTES = 512 << 10 };

struct lane {
    cudaStream_t stream;
    cudaEvent_t done;
    char *buffer;
};

static struct stage {
    struct lane lanes[LANES];
    struct lane bypass; /* without a buffer, for the copies that are left to CUDA */
    int next_lane;
    bool open;
} stages[STARPU_MAXCUDADEVS];

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* any thread may start a copy */
static int threads;
static cpu_set_t cores;

/* Bytes `begin` to `end` of a tile, counted as if its rows had no gaps. */
struct piece {
    char *host, *buffer;
    int64_t row_bytes, pitch, begin, end;
    enum cudaMemcpyKind kind;
};

/* ---- Between the tile and a buffer ---- */

static void copy_share(const struct piece *piece, int64_t begin, int64_t end)
{
    while (begin < end) {
        const int64_t column = begin % piece->row_bytes, bytes = yoke_min(piece->row_bytes - column, end - begin);
        char *host = piece->host + begin / piece->row_bytes * piece->pitch + column;
        char *buffer = piece->buffer + (begin - piece->begin);
        if (piece->kind == cudaMemcpyHostToDevice)
            memcpy(buffer, host, bytes);
        else
            memcpy(host, buffer, bytes);
        begin += bytes;
    }
}

/* CUDA calls this on a thread of its own, which has inherited the one core of the worker that first needed it. */
static void copy_piece(void *argument)
{
    const struct piece *piece = argument;
    static _Thread_local bool unbound;
    if (!unbound)
        unbound = sched_setaffinity(0, sizeof cores, &cores) == 0;
#pragma omp parallel for num_threads(threads) schedule(dynamic)
    for (int64_t begin = piece->begin; begin < piece->end; begin += SHARE_BYTES)
        copy_share(piece, begin, yoke_min(begin + SHARE_BYTES, piece->end));
    free(argument);
}

/* ---- Between a buffer and the device ---- */

static bool queue_piece(const struct lane *lane, struct piece piece, char *device)
{
    struct piece *kept = malloc(sizeof *kept);
    if (!kept)
        return false;
    piece.buffer = lane->buffer;
    *kept = piece;
    const size_t bytes = piece.end - piece.begin;
    const bool upward = piece.kind == cudaMemcpyHostToDevice;
    if ((!upward && cudaMemcpyAsync(lane->buffer, device + piece.begin, bytes, piece.kind, lane->stream)) ||
        cudaLaunchHostFunc(lane->stream, copy_piece, kept)) {
        free(kept);
        return false;
    }
    return !upward || !cudaMemcpyAsync(device + piece.begin, lane->buffer, bytes, piece.kind, lane->stream);
}

/* StarPU watches `stream` for the end of a copy, so it must wait for what the lane has so far. Under the lock. */
static bool follow(cudaStream_t stream, const struct lane *lane)
{
    return !cudaEventRecord(lane->done, lane->stream) && !cudaStreamWaitEvent(stream, lane->done, 0);
}

static bool queue_tile(struct stage *stage, struct piece whole, char *device, cudaStream_t stream)
{
    const int64_t pieces = yoke_divide_up(whole.end, PIECE_BYTES);
    bool queued = true;
    pthread_mutex_lock(&lock);
    for (int64_t i = 0; queued && i < pieces; i++) {
        const struct lane *lane = &stage->lanes[stage->next_lane];
        stage->next_lane = (stage->next_lane + 1) % LANES;
        struct piece piece = whole;
        piece.begin = i * PIECE_BYTES;
        piece.end = yoke_min(piece.begin + PIECE_BYTES, whole.end);
        queued = queue_piece(lane, piece, device);
        if (queued && i >= pieces - LANES)
            queued = follow(stream, lane);
    }
    pthread_mutex_unlock(&lock);
    for (int i = 0; !queued && i < LANES; i++) /* no piece may outlive the copy that replaces it */
        cudaStreamSynchronize(stage->lanes[i].stream);
    return queued;
}

static bool is_pinned(const void *host)
{
    struct cudaPointerAttributes attributes;
    return cudaPointerGetAttributes(&attributes, host) == cudaSuccess && attributes.type != cudaMemoryTypeUnregistered;
}

static int copy_tile(const struct starpu_matrix_interface *from, unsigned from_node,
                     const struct starpu_matrix_interface *to, unsigned to_node, cudaStream_t stream,
                     enum cudaMemcpyKind kind)
{
    const bool upward = kind == cudaMemcpyHostToDevice;
    const struct starpu_matrix_interface *host = upward ? from : to, *device = upward ? to : from;
    struct stage *stage = &stages[starpu_memory_node_get_devid(upward ? to_node : from_node)];
    const size_t row_bytes = host->nx * host->elemsize, bytes = row_bytes * host->ny;
    const bool gapless = host->ld == host->nx || host->ny == 1;
    const struct piece whole = { .host = (char *)host->ptr,
                                 .row_bytes = (int64_t)(gapless ? bytes : row_bytes),
                                 .pitch = (int64_t)(host->ld * host->elemsize),
                                 .end = (int64_t)bytes,
                                 .kind = kind };
    starpu_interface_data_copy(from_node, to_node, bytes);
    if (stage->open && bytes >= LEAST_BYTES && !is_pinned(whole.host) &&
        queue_tile(stage, whole, (char *)device->ptr, stream))
        return -EAGAIN;

    /* CUDA holds the worker until such a copy's turn has come, which in `stream` is after all the staged ones. */
    cudaStream_t own = stage->open ? stage->bypass.stream : stream;
    const int outcome =
        gapless ? starpu_cuda_copy_async_sync((void *)from->ptr, from_node, (void *)to->ptr, to_node, bytes, own, kind)
                : starpu_cuda_copy2d_async_sync((void *)from->ptr, from_node, (void *)to->ptr, to_node, row_bytes,
                                                to->ny, from->ld * from->elemsize, to->ld * to->elemsize, own, kind);
    pthread_mutex_lock(&lock);
    if (own != stream && !follow(stream, &stage->bypass))
        cudaStreamSynchronize(own);
    pthread_mutex_unlock(&lock);
    return outcome;
}

static int upload(void *from, unsigned from_node, void *to, unsigned to_node, cudaStream_t stream)
{
    return copy_tile(from, from_node, to, to_node, stream, cudaMemcpyHostToDevice);
}

static int download(void *from, unsigned from_node, void *to, unsigned to_node, cudaStream_t stream)
{
    return copy_tile(from, from_node, to, to_node, stream, cudaMemcpyDeviceToHost);
}

struct starpu_data_interface_ops *staging_tile_interface(void)
{
    static struct starpu_data_copy_methods methods;
    static struct starpu_data_interface_ops interface;
    if (!interface.copy_methods) {
        methods = *starpu_interface_matrix_ops.copy_methods;
        methods.ram_to_cuda_async = upload;
        methods.cuda_to_ram_async = download;
        interface = starpu_interface_matrix_ops;
        interface.copy_methods = &methods;
    }
    return &interface;
}

/* ---- Opening and closing ---- */

/* The workers of one device share a thread. */
static struct stage *own_stage(void)
{
    return &stages[starpu_worker_get_devid(starpu_worker_get_id())];
}

static bool open_lane(struct lane *lane)
{
    return !cudaStreamCreateWithFlags(&lane->stream, cudaStreamNonBlocking) &&
           !cudaEventCreateWithFlags(&lane->done, cudaEventDisableTiming);
}

static void close_lane(const struct lane *lane)
{
    if (lane->stream) {
        cudaStreamSynchronize(lane->stream);
        cudaStreamDestroy(lane->stream);
    }
    if (lane->done)
        cudaEventDestroy(lane->done);
    if (lane->buffer)
        cudaFreeHost(lane->buffer);
}

void staging_open(const struct placement *placement)
{
    struct stage *stage = own_stage();
    if (stage->open)
        return;
    pthread_mutex_lock(&lock);
    cpu_set_t own; /* the copying threads leave this worker its core */
    CPU_ZERO(&own);
    if (placement->slots > 1 && sched_getaffinity(0, sizeof own, &own) == 0)
        CPU_AND(&own, &own, &placement->cores);
    cores = placement->cores;
    if (CPU_COUNT(&own) == 1)
        CPU_XOR(&cores, &cores, &own);
    threads = (int)yoke_min(MOST_THREADS, CPU_COUNT(&cores));
    pthread_mutex_unlock(&lock);
    stage->open = open_lane(&stage->bypass);
    for (struct lane *lane = stage->lanes; stage->open && lane < stage->lanes + LANES; lane++)
        stage->open = !cudaHostAlloc((void **)&lane->buffer, PIECE_BYTES, cudaHostAllocDefault) && open_lane(lane);
    /* An empty piece starts the threads, which the first job would otherwise wait for. */
    struct piece *empty = stage->open ? calloc(1, sizeof *empty) : NULL;
    if (!empty || cudaLaunchHostFunc(stage->lanes[0].stream, copy_piece, empty)) {
        free(empty);
        staging_close();
    }
}

void staging_close(void)
{
    struct stage *stage = own_stage();
    for (struct lane *lane = stage->lanes; lane < stage->lanes + LANES; lane++)
        close_lane(lane);
    close_lane(&stage->bypass);
    *stage = (struct stage){ 0 };
}
