/* The task that assigns a window's pixels to classes: what its host and device kernels share. */
#ifndef ISODATA_ASSIGN_TASK_H
#define ISODATA_ASSIGN_TASK_H

#include <yoke/shape.h>

enum { TILE_PIXELS, TILE_MEANS, TILE_WEIGHTS, TILE_LABELS, TILE_SUMS, TILE_SCRATCH };

/* As yoke_pixel_type. Those up to PIXEL_I16 are narrow: exact as floats, and summed as they are. */
enum { PIXEL_U8, PIXEL_I8, PIXEL_U16, PIXEL_I16, PIXEL_U32, PIXEL_I32, PIXEL_F32, PIXEL_F64 };

enum { COLOUR_BANDS = 3 }; /* of bytes, for which there are kernels of their own */

/* What a task does to the sums. */
enum {
    SUM_ALL,   /* adds every pixel to its class */
    SUM_MOVES, /* moves the pixels whose label changes, and counts them */
    SUM_NONE,
};

struct assign_args {
    int64_t rows, columns;
    double sum_scale, square_scale; /* a wide pixel x counts as x sum_scale, and its square as x x square_scale */
    float scale;                    /* a power of two that brings wide pixels near 1 */
    float nearest, farthest;        /* the least and the largest |m|^2 of a class */
    int32_t bands, type;
    int32_t candidates; /* up to the last that can win */
    int32_t summing;
    int32_t all_valid;  /* the labels have no contents yet */
    int32_t first_sums; /* nor have the sums */
    int32_t calm; /* for the model: the pass before moved about 2^-calm of the pixels, and summing those takes time */
};

YOKE_INLINE int32_t isodata_narrow_pixel(YOKE_GLOBAL const void *pixels, int type, int64_t at)
{
    switch (type) {
    case PIXEL_U8:
        return ((YOKE_GLOBAL const uint8_t *)pixels)[at];
    case PIXEL_I8:
        return ((YOKE_GLOBAL const int8_t *)pixels)[at];
    case PIXEL_U16:
        return ((YOKE_GLOBAL const uint16_t *)pixels)[at];
    default:
        return ((YOKE_GLOBAL const int16_t *)pixels)[at];
    }
}

YOKE_INLINE double isodata_pixel(YOKE_GLOBAL const void *pixels, int type, int64_t at)
{
    switch (type) {
    case PIXEL_U32:
        return ((YOKE_GLOBAL const uint32_t *)pixels)[at];
    case PIXEL_I32:
        return ((YOKE_GLOBAL const int32_t *)pixels)[at];
    case PIXEL_F32:
        return ((YOKE_GLOBAL const float *)pixels)[at];
    case PIXEL_F64:
        return ((YOKE_GLOBAL const double *)pixels)[at];
    default:
        return isodata_narrow_pixel(pixels, type, at);
    }
}

YOKE_INLINE int isodata_pixel_bytes(int type)
{
    return type <= PIXEL_I8 ? 1 : type <= PIXEL_I16 ? 2 : type <= PIXEL_F32 ? 4 : 8;
}

/* ---- The nearest class ---- */

/* In a table, CANDIDATE_MULTIPLE candidates lie side by side, item after item. Some that cannot win fill it up. The
 * items of the means are their bands. */
enum { CANDIDATE_MULTIPLE = 8 };

YOKE_INLINE int isodata_index(int items, int candidate, int item)
{
    const int place = candidate & (CANDIDATE_MULTIPLE - 1);
    return (candidate - place) * items + item * CANDIDATE_MULTIPLE + place;
}

/* The weights are the centre c of the image, and then a table whose items are the label, |m|^2 and -2 m, where
 * m = (mean - c) scale. */
typedef union {
    float value;
    int32_t label;
} isodata_weight;

enum { WEIGHT_LABEL, WEIGHT_NORM, WEIGHT_BANDS };
enum { LABEL_MASK = 255 };

/* Candidates come in runs of so many consecutive labels, in which those of no class cannot win. */
enum { LABEL_RUN = 4 };

YOKE_INLINE int isodata_weight_index(int bands, int candidate, int item)
{
    const int centre_items = (bands + CANDIDATE_MULTIPLE - 1) / CANDIDATE_MULTIPLE;
    return isodata_index(WEIGHT_BANDS + bands, candidate, centre_items + item);
}

/* The search for the nearest class starts from this distance. */
#define ISODATA_FAR 0x1p126F

/* It starts |x|^2 from this, which makes the slack cover underflow. */
#define ISODATA_TINY 0x1p-80F

/* x = (pixel - c) scale, with a relative error of one rounding. */
YOKE_INLINE float isodata_centred(YOKE_GLOBAL const void *pixels, int type, int64_t at, float centre, float scale)
{
    if (type <= PIXEL_I16)
        return (float)isodata_narrow_pixel(pixels, type, at) - centre;
    const double pixel = isodata_pixel(pixels, type, at);
    return type == PIXEL_F32 ? ((float)pixel - centre) * scale : (float)((pixel - centre) * scale);
}

/* Kernels rank the classes by |m|^2 - 2 x.m in single precision, which is the squared distance less the `norm` |x|^2.
 * With u = 2^-24, that is off by less than (bands + 4) u (|x|^2 + 2 |m|^2). A class that can win is no farther from x
 * than the one with the least |m|, so its |m|^2 is at most 8 |x|^2 + 2 nearest. It surely wins if all others exceed it
 * by this slack, which is two such errors and a tenth. `lesser` takes the minimum of two floats or vectors. */
#define ISODATA_SLACK(lesser, bands, nearest, farthest, norm)                                                          \
    ((float)((bands) + 4) * (2.2F * 0x1p-24F) * ((norm) + lesser(2 * (farthest), 16 * (norm) + 4 * (nearest))))

/* The label that double precision gives to the pixel whose first band is at `at`. A tie goes to the lowest. */
YOKE_INLINE int isodata_nearest(struct assign_args args, YOKE_GLOBAL const void *pixels, int type, int64_t at,
                                YOKE_GLOBAL const double *means, YOKE_GLOBAL const isodata_weight *weights)
{
    double least = INFINITY;
    int nearest = 0;
    for (int first = 0; first < args.candidates; first += CANDIDATE_MULTIPLE) {
        double distance[CANDIDATE_MULTIPLE] = { 0 };
        for (int band = 0; band < args.bands; band++) {
            const double pixel = isodata_pixel(pixels, type, at + band * args.columns);
            YOKE_GLOBAL const double *mean = means + isodata_index(args.bands, first, band);
            YOKE_UNROLL_FULLY
            for (int i = 0; i < CANDIDATE_MULTIPLE; i++)
                distance[i] += yoke_product(pixel - mean[i], pixel - mean[i]);
        }
        for (int i = 0; i < CANDIDATE_MULTIPLE; i++) {
            nearest = distance[i] < least ? first + i : nearest;
            least = distance[i] < least ? distance[i] : least;
        }
    }
    return weights[isodata_weight_index(args.bands, nearest, WEIGHT_LABEL)].label;
}

/* ---- Sums ---- */

/* Sums are integers, so no order of adding changes them. Each label has a record for each band and then one whose
 * SUM_LOW is its count. Label 0 counts the pixels that have moved. A sum is high 2^32 + low. */
enum { SUM_LOW, SQUARE_LOW, SUM_HIGH, SQUARE_HIGH, RECORD_WORDS };

/* Wide pixels and their squares are scaled to magnitudes below 2^59, so that 2^35 high parts fit in a word. */
enum { FIXED_POINT_BITS = 59 };

YOKE_INLINE int isodata_record(int bands, int label, int band)
{
    return (label * (bands + 1) + band) * RECORD_WORDS;
}

struct terms {
    int64_t word[RECORD_WORDS];
};

/* What one band of a pixel adds to its record. The high parts of a narrow pixel are 0. */
YOKE_INLINE struct terms isodata_terms(struct assign_args args, YOKE_GLOBAL const void *pixels, int type, int64_t at)
{
    if (type <= PIXEL_I16) {
        const int64_t value = isodata_narrow_pixel(pixels, type, at);
        const struct terms narrow = { { value, value * value, 0, 0 } };
        return narrow;
    }
    const double pixel = isodata_pixel(pixels, type, at);
    const int64_t value = (int64_t)(pixel * args.sum_scale), square = (int64_t)(pixel * pixel * args.square_scale);
    const struct terms wide = { { value & 0xffffffff, square & 0xffffffff, value >> 32, square >> 32 } };
    return wide;
}

/* A host thread's scratch space is sums of its own, a tally for each record, and a block of pixels as floats. */
enum { BLOCK_WORDS = 32 };

YOKE_INLINE int64_t isodata_words_before_block(int64_t sum_words)
{
    return yoke_divide_up(sum_words + sum_words / RECORD_WORDS, BLOCK_WORDS) * BLOCK_WORDS;
}

YOKE_INLINE int64_t isodata_scratch_words(int bands, int64_t sum_words)
{
    return isodata_words_before_block(sum_words) + (int64_t)(bands + 1) * BLOCK_WORDS;
}

/* A device group takes up to GROUP_PATCHES patches, which pay for clearing its sums and adding them up. A thread takes
 * one column of a patch. */
enum { PATCH_ROWS = 4, PATCH_COLUMNS = 256, GROUP_PATCHES = 16 };

#endif
