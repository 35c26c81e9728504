/* Assigns a window's pixels on a device. A thread holds the distances of a few pixels to a few classes in registers.
 * A group gathers its sums in shared memory where they fit, in as many copies as fit, so that threads seldom collide.
 */
#include "assign_task.h"

#include <yoke/device.h>

enum { SHARED_WORDS = 4000 };

/* OpenCL is compiled on first use, so only CUDA is forced to unroll. */
#ifdef __OPENCL_VERSION__
#define UNROLL
#define UNROLL_BANDS
#define bits_of as_int
#define float_of as_float
#else
#define UNROLL YOKE_UNROLL_FULLY
#define UNROLL_BANDS _Pragma("unroll 3")
#define bits_of __float_as_int
#define float_of __int_as_float
#endif

#define ASSIGN_PARAMETERS                                                                                              \
    struct assign_args args, yoke_shapes shapes, YOKE_GLOBAL const void *pixels, YOKE_GLOBAL const double *means,      \
        YOKE_GLOBAL const isodata_weight *weights, YOKE_GLOBAL uint8_t *labels, YOKE_GLOBAL int64_t *sums,             \
        YOKE_GLOBAL int64_t *scratch
#define ASSIGN_ARGUMENTS args, shapes, pixels, means, weights, labels, sums, scratch

/* One item of the table of weights, which loads as whole vectors. */
struct __attribute__((aligned(16))) item {
    isodata_weight of[CANDIDATE_MULTIPLE];
};

/* The labels of the pixels whose first bands are `at`, a byte each, with 0 where single precision cannot tell.
 * A distance carries its label in its lowest byte, which moves it by less than 2^-15 of itself. */
YOKE_INLINE uint32_t search(struct assign_args args, YOKE_GLOBAL const void *pixels,
                            YOKE_GLOBAL const isodata_weight *weights, const int *at)
{
    YOKE_GLOBAL const struct item *items =
        (YOKE_GLOBAL const struct item *)(weights + isodata_weight_index(args.bands, 0, 0));
    float norm[PATCH_ROWS];
    int best[PATCH_ROWS], second[PATCH_ROWS];

    UNROLL
    for (int p = 0; p < PATCH_ROWS; p++)
        best[p] = second[p] = bits_of(ISODATA_FAR);
#pragma unroll 1
    for (int first = 0; first < args.candidates; first += CANDIDATE_MULTIPLE, items += WEIGHT_BANDS + args.bands) {
        const struct item norms = items[WEIGHT_NORM];
        float distance[PATCH_ROWS][CANDIDATE_MULTIPLE];

        UNROLL
        for (int p = 0; p < PATCH_ROWS; p++) {
            norm[p] = ISODATA_TINY;
            UNROLL
            for (int c = 0; c < CANDIDATE_MULTIPLE; c++)
                distance[p][c] = norms.of[c].value;
        }
        UNROLL_BANDS
        for (int band = 0; band < args.bands; band++) {
            const struct item factors = items[WEIGHT_BANDS + band];
            UNROLL
            for (int p = 0; p < PATCH_ROWS; p++) {
                const float x = isodata_centred(pixels, args.type, at[p] + band * (int)args.columns,
                                                weights[band].value, args.scale);
                norm[p] += x * x;
                UNROLL
                for (int c = 0; c < CANDIDATE_MULTIPLE; c++)
                    distance[p][c] += x * factors.of[c].value;
            }
        }
        const struct item labels = items[WEIGHT_LABEL];
        UNROLL
        for (int i = 0; i < PATCH_ROWS * CANDIDATE_MULTIPLE; i++) {
            const int p = i % PATCH_ROWS, c = i / PATCH_ROWS;
            const int tagged = (bits_of(distance[p][c] + norm[p]) & ~LABEL_MASK) | labels.of[c].label;
            second[p] = min(second[p], max(best[p], tagged));
            best[p] = min(best[p], tagged);
        }
    }
    uint32_t found = 0;
    UNROLL
    for (int p = 0; p < PATCH_ROWS; p++) {
        const float limit = float_of(best[p]) + ISODATA_SLACK(fmin, args.bands, args.nearest, args.farthest, norm[p]);
        found |= float_of(second[p]) * (1 - 0x1.1p-14F) > limit ? (uint32_t)(best[p] & LABEL_MASK) << 8 * p : 0;
    }
    return found;
}

/* Where a thread adds: to its copy in shared memory if there is one. */
struct tally {
    bool shared;
    YOKE_LOCAL int64_t *copy;
    YOKE_GLOBAL int64_t *sums;
};

YOKE_INLINE void add(struct tally tally, int word, int64_t term)
{
    if (tally.shared)
        yoke_atomic_add_64_local((YOKE_LOCAL uint64_t *)tally.copy + word, term);
    else
        yoke_atomic_add_64((YOKE_GLOBAL uint64_t *)tally.sums + word, term);
}

/* Adds a pixel to the class `to`, and takes it from the class `from` unless that is 0. */
YOKE_INLINE void move_pixel(struct assign_args args, YOKE_GLOBAL const void *pixels, int at, int from, int to,
                            struct tally tally)
{
    for (int band = 0; band < args.bands; band++) {
        const struct terms terms = isodata_terms(args, pixels, args.type, at + band * (int)args.columns);
        UNROLL
        for (int word = 0; word < RECORD_WORDS; word++) {
            if (terms.word[word])
                add(tally, isodata_record(args.bands, to, band) + word, terms.word[word]);
            if (terms.word[word] && from)
                add(tally, isodata_record(args.bands, from, band) + word, -terms.word[word]);
        }
    }
    add(tally, isodata_record(args.bands, to, args.bands) + SUM_LOW, 1);
    if (from)
        add(tally, isodata_record(args.bands, from, args.bands) + SUM_LOW, -1);
}

/* Assigns the thread's pixels of a patch, and counts those that move. A window is small enough for 32-bit indices. */
YOKE_INLINE int assign_column(ASSIGN_PARAMETERS, int row, int column, struct tally tally)
{
    const int pixel_stride = (int)shapes.of[TILE_PIXELS].stride, label_stride = (int)shapes.of[TILE_LABELS].stride;
    const int rows = min((int)args.rows - row, (int)PATCH_ROWS);
    uint32_t before = 0, pending = 0;
    int at[PATCH_ROWS], moved = 0;

    labels += row * label_stride + column;
    UNROLL
    for (int p = 0; p < PATCH_ROWS; p++) {
        at[p] = (row + min(p, rows - 1)) * pixel_stride + column;
        before |= (uint32_t)(p >= rows ? 0 : args.all_valid ? 1 : labels[p * label_stride]) << 8 * p;
    }
    const uint32_t found = search(args, pixels, weights, at);
    const uint32_t changed = args.summing == SUM_ALL || args.all_valid ? ~0u : found ^ before;
    UNROLL
    for (int p = 0; p < PATCH_ROWS; p++)
        pending |= (uint8_t)(before >> 8 * p) && (uint8_t)(changed >> 8 * p) ? 1 << p : 0;

    /* Few pixels change, so a warp mostly passes through this once, whichever rows its threads need. */
    for (; pending; pending &= pending - 1) {
        const int p = yoke_popcount(~pending & (pending - 1)), own = at[0] + p * pixel_stride;
        const int from = (uint8_t)(before >> 8 * p), sure = (uint8_t)(found >> 8 * p);
        const int to = sure ? sure : isodata_nearest(args, pixels, args.type, own, means, weights);
        const bool moves = args.summing == SUM_MOVES && to != from;
        labels[p * label_stride] = (uint8_t)to;
        moved += moves;
        if (moves || args.summing == SUM_ALL)
            move_pixel(args, pixels, own, moves ? from : 0, to, tally);
    }
    return moved;
}

YOKE_INLINE void assign_patches(ASSIGN_PARAMETERS, YOKE_LOCAL int64_t *shared)
{
    const int words = (int)shapes.of[TILE_SUMS].columns, stride = words | 1; /* odd, to spread over the banks */
    const int copies = SHARED_WORDS / stride;
    const struct tally tally = { copies > 0, shared + yoke_thread() % max(copies, 1) * stride, sums };
    const int across = (int)yoke_divide_up(args.columns, PATCH_COLUMNS);
    const int patches = across * (int)yoke_divide_up(args.rows, PATCH_ROWS);
    int moved = 0;

    for (int i = yoke_thread(); i < copies * stride; i += PATCH_COLUMNS)
        shared[i] = 0;
    yoke_barrier();
    for (int patch = (int)yoke_group(); patch < patches; patch += (int)yoke_group_count()) {
        const int column = patch % across * PATCH_COLUMNS + yoke_thread();
        if (column < args.columns)
            moved += assign_column(ASSIGN_ARGUMENTS, patch / across * PATCH_ROWS, column, tally);
    }
    if (moved)
        add(tally, isodata_record(args.bands, 0, args.bands) + SUM_LOW, moved);
    yoke_barrier();
    for (int word = yoke_thread(); word < words && copies > 0; word += PATCH_COLUMNS) {
        int64_t sum = 0;
        for (int copy = 0; copy < copies; copy++)
            sum += shared[copy * stride + word];
        if (sum)
            yoke_atomic_add_64((YOKE_GLOBAL uint64_t *)sums + word, sum);
    }
}

/* A kernel for each usual kind of image, in which the compiler knows what that fixes. */
#define ASSIGN_KERNEL(name, groups, known_type, known_bands)                                                           \
    YOKE_KERNEL void YOKE_OCCUPANCY(PATCH_COLUMNS, groups) name(ASSIGN_PARAMETERS)                                     \
    {                                                                                                                  \
        YOKE_SHARED int64_t shared[SHARED_WORDS];                                                                      \
        args.type = known_type;                                                                                        \
        args.bands = known_bands;                                                                                      \
        assign_patches(ASSIGN_ARGUMENTS, shared);                                                                      \
    }

ASSIGN_KERNEL(isodata_assign_colour, 3, PIXEL_U8, COLOUR_BANDS)
ASSIGN_KERNEL(isodata_assign_u8, 2, PIXEL_U8, args.bands)
ASSIGN_KERNEL(isodata_assign_u16, 2, PIXEL_U16, args.bands)
ASSIGN_KERNEL(isodata_assign_any, 2, args.type, args.bands)
