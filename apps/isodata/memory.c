/* How --memory is divided among the process itself, the readers, the labels and the library. */
#include "program.h"

#include <inttypes.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>
#include <yoke/shape.h>

#define MIB (INT64_C(1) << 20)

static const int64_t runtime_bytes = 72 * MIB; /* StarPU has yet to start, and to load the OpenCL drivers */
static const int64_t least_bytes = 24 * MIB;   /* to work in, and to draw the largest PNG */
static const int64_t few_labels = 2 * MIB;

static int64_t resident_bytes(void)
{
    char text[64] = "", *rest;
    FILE *file = fopen("/proc/self/statm", "re"); /* the size, then the resident size, in pages */
    const bool read = file && fgets(text, sizeof text, file);
    if (file)
        fclose(file);
    return read && strtoll(text, &rest, 10) ? strtoll(rest, NULL, 10) * sysconf(_SC_PAGESIZE) : 0;
}

static int64_t image_bytes(const yoke_image *shape)
{
    return shape->columns * shape->rows * shape->bands * (int64_t)yoke_pixel_bytes(shape->type);
}

/* A reader is quickest if the cache holds the row of blocks that it is in. Readers and cache get at most a quarter of
 * the memory, and stay small beside the image. Returns what they take. */
static int64_t plan_readers(const struct isodata_source *source, int64_t free_bytes, yoke_isodata_io *io)
{
    cpu_set_t cores;
    io->readers =
        (int)yoke_min(sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1, ISODATA_MAX_READERS);
    if (!source->path)
        return 0;

    const yoke_image_file *file = &source->files[0];
    const int64_t share = yoke_min(free_bytes / 4, yoke_max(image_bytes(&source->shape) / 6, 8 * MIB));
    const int64_t wanted = file->block_rows * file->row_bytes * 5 / 4 + MIB;
    io->readers = file->sequential ? 1 : (int)yoke_max(1, yoke_min(io->readers, share / (wanted + file->buffer_bytes)));
    io->row_multiple = file->block_rows;
    const int64_t cache_bytes = yoke_min(io->readers * wanted, free_bytes / 4);
    yoke_image_limit_cache(file, cache_bytes);
    return cache_bytes + io->readers * file->buffer_bytes;
}

static void generate_rows(int64_t begin, int64_t end, void *context)
{
    struct isodata_state *state = context;
    const yoke_image *shape = &state->source.shape;
    isodata_generate(&state->source, begin, end - begin,
                     (char *)state->pixels + image_bytes(shape) / shape->rows * begin);
}

/* Huge pages spare the passes over the image most misses of the TLB. */
static yoke_status generate_whole(struct isodata_state *state)
{
    const yoke_image *shape = &state->source.shape;
    state->pixels = yoke_bulk_aligned(2 * MIB, (size_t)image_bytes(shape));
    if (!state->pixels)
        return YOKE_FAIL(YOKE_FAILED, "not enough memory for the image; give a smaller --memory");
    yoke_bulk_split(shape->rows, (size_t)(image_bytes(shape) / shape->rows), generate_rows, state);
    return YOKE_OK;
}

static yoke_status plan_streaming(int64_t limit_bytes, struct isodata_state *state)
{
    const int64_t used_bytes = YOKE_OUTCOME(resident_bytes(), 32 * MIB);
    int64_t free_bytes = limit_bytes - used_bytes - runtime_bytes - limit_bytes / 32; /* the allocator's slack */
    free_bytes -= plan_readers(&state->source, yoke_max(free_bytes, least_bytes), &state->io);
    if (free_bytes < least_bytes)
        return YOKE_FAIL(YOKE_INVALID, "%" PRId64 " MiB of memory are too few; give --memory %" PRId64 "M or more",
                         limit_bytes / MIB, (limit_bytes + (least_bytes - free_bytes) * 3 / 2) / MIB + 4);
    state->io.memory_bytes = free_bytes - few_labels;
    return YOKE_OK;
}

yoke_status isodata_plan_memory(yoke_runtime *runtime, int64_t limit_bytes, struct isodata_state *state)
{
    if (limit_bytes == 0) /* a tenth is left to the rest of the machine */
        limit_bytes = yoke_available_bytes(runtime) / 10 * 9;
    YOKE_TRY(yoke_agree(runtime, plan_streaming(limit_bytes, state)));
    yoke_broadcast(runtime, &state->io.memory_bytes, sizeof state->io.memory_bytes); /* so that all choose alike */

    /* Beside the labels here, the library has its own and the sums of its tiles. Every rank would make up the
     * whole image, so many ranks make up only their own windows. */
    const yoke_image *shape = &state->source.shape;
    const int64_t pixels = shape->columns * shape->rows;
    const bool whole =
        !state->source.path && image_bytes(shape) + 3 * pixels <= state->io.memory_bytes / yoke_rank_count(runtime);
    if (yoke_rank(runtime) == 0)
        YOKE_TRY(isodata_open_labels(shape, whole || pixels <= few_labels, &state->labels));
    return whole ? generate_whole(state) : YOKE_OK;
}
