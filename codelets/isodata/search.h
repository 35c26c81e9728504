/* The host's search for the nearest class of each pixel in a block, which is VECTORS vectors for each band. */
#ifndef ISODATA_SEARCH_H
#define ISODATA_SEARCH_H

#include "assign_task.h"

#include <yoke/simd_f32.h>

#define SPECIALISED static inline __attribute__((always_inline))

enum { VECTORS = 4, BLOCK = VECTORS * YOKE_F32_LANES, ROW = YOKE_VECTOR_BYTES == 64 ? LABEL_RUN : LABEL_RUN / 2 };

struct search {
    int candidates;
    float nearest, farthest;
    const isodata_weight *weights;
    yoke_f32 (*row_least)[VECTORS]; /* room for each row of candidates */
};

/* The ranks of `count` candidates, whose weights begin at `item`. */
SPECIALISED void rank(const isodata_weight *item, yoke_f32 (*block)[VECTORS], int bands, int count, yoke_f32 *ranks)
{
    YOKE_UNROLL_FULLY
    for (int i = 0; i < count * VECTORS; i++)
        ranks[i] = yoke_f32_splat(item[i / VECTORS].value);
    for (int band = 0; band < bands; band++) {
        yoke_f32 x[VECTORS];
        item += CANDIDATE_MULTIPLE;
        YOKE_UNROLL_FULLY
        for (int v = 0; v < VECTORS; v++)
            x[v] = count > 1 ? yoke_f32_in_register(block[band][v]) : block[band][v];
        YOKE_UNROLL_FULLY
        for (int i = 0; i < count * VECTORS; i++)
            ranks[i] = yoke_f32_fma(x[i % VECTORS], yoke_f32_splat(item[i / VECTORS].value), ranks[i]);
    }
}

/* Sets the least rank in the row of candidates from `first` on, and lowers that of each column. */
SPECIALISED void rank_row(const struct search *search, yoke_f32 (*block)[VECTORS], int bands, int first, int at_once,
                          yoke_f32 *column_least)
{
    const isodata_weight *item = search->weights + isodata_weight_index(bands, first, WEIGHT_NORM);
    yoke_f32 ranks[ROW * VECTORS] = { 0 }, least[VECTORS];

    YOKE_UNROLL_FULLY
    for (int64_t column = 0; column < ROW; column += at_once) {
        rank(item + column, block, bands, at_once, &ranks[column * VECTORS]);
        YOKE_UNROLL_FULLY
        for (int64_t i = column * VECTORS; i < (column + at_once) * VECTORS; i++) {
            least[i % VECTORS] = i < VECTORS ? ranks[i] : yoke_f32_min(least[i % VECTORS], ranks[i]);
            column_least[i] = yoke_f32_min(column_least[i], ranks[i]);
        }
    }
    YOKE_UNROLL_FULLY
    for (int v = 0; v < VECTORS; v++)
        search->row_least[first / ROW][v] = least[v];
}

/* The labels of a block, with 0 where single precision cannot tell. The candidates form rows of consecutive labels. One
 * alone is within the slack of the least rank just if one row and one column are, and those are far fewer to test.
 * Each that is adds its part of the label and takes a VOTE, so a third makes the sum negative. */
SPECIALISED yoke_i8 vote(const struct search *search, yoke_f32 (*block)[VECTORS], int bands, int at_once,
                         const yoke_f32 *slack)
{
    enum { VOTE = 4 * (LABEL_MASK + 1) };
    yoke_f32 column_least[ROW * VECTORS], least[VECTORS], limit[VECTORS];
    yoke_i32 votes[VECTORS];

    YOKE_UNROLL_FULLY
    for (int i = 0; i < ROW * VECTORS; i++)
        column_least[i] = yoke_f32_splat(ISODATA_FAR);
    for (int first = 0; first < search->candidates; first += ROW)
        rank_row(search, block, bands, first, at_once, column_least);
    YOKE_UNROLL_FULLY
    for (int i = 0; i < ROW * VECTORS; i++)
        least[i % VECTORS] = i < VECTORS ? column_least[i] : yoke_f32_min(least[i % VECTORS], column_least[i]);
    YOKE_UNROLL_FULLY
    for (int v = 0; v < VECTORS; v++) {
        limit[v] = least[v] + slack[v];
        votes[v] = (yoke_i32){ 0 } + 2 * VOTE;
    }
    YOKE_UNROLL_FULLY
    for (int i = 0; i < ROW * VECTORS; i++)
        votes[i % VECTORS] =
            yoke_i32_add_if_at_most(votes[i % VECTORS], i / VECTORS - VOTE, column_least[i], limit[i % VECTORS]);
    for (int first = 0, row = 0; first < search->candidates; first += ROW, row++) {
        const int32_t term = search->weights[isodata_weight_index(bands, first, WEIGHT_LABEL)].label - VOTE;
        YOKE_UNROLL_FULLY
        for (int v = 0; v < VECTORS; v++)
            votes[v] = yoke_i32_add_if_at_most(votes[v], term, search->row_least[row][v], limit[v]);
    }
    return yoke_i32_pack(votes);
}

SPECIALISED yoke_i8 search_block(const struct search *search, yoke_f32 (*block)[VECTORS], int bands, int at_once)
{
    yoke_f32 norm[VECTORS], slack[VECTORS];

    YOKE_UNROLL_FULLY
    for (int v = 0; v < VECTORS; v++)
        norm[v] = yoke_f32_splat(ISODATA_TINY);
    for (int band = 0; band < bands; band++) {
        YOKE_UNROLL_FULLY
        for (int v = 0; v < VECTORS; v++)
            norm[v] = yoke_f32_fma(block[band][v], block[band][v], norm[v]);
    }
    YOKE_UNROLL_FULLY
    for (int v = 0; v < VECTORS; v++)
        slack[v] = ISODATA_SLACK(yoke_f32_min, bands, search->nearest, yoke_f32_splat(search->farthest), norm[v]);
    return vote(search, block, bands, at_once, slack);
}

/* Colour pixels lie in so small a cube that the slack of its farthest corner serves for all. */
static inline float colour_slack(const struct search *search)
{
    float norm = 0;
    for (int band = 0; band < COLOUR_BANDS; band++) {
        const float reach = fmaxf(search->weights[band].value, UINT8_MAX - search->weights[band].value);
        norm += reach * reach;
    }
    return ISODATA_SLACK(fminf, COLOUR_BANDS, search->nearest, search->farthest, norm);
}

#endif
