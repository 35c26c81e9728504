/* A grid in the caller's memory: checking, filling and counting it. */
#include "grid.h"
#include "step.h"

#include <inttypes.h>
#include <yoke/outcome.h>
#include <yoke/random.h>

yoke_status life_check_grid(const yoke_life_grid *grid, bool needs_cells)
{
    if (yoke_min(grid->columns, grid->rows) < 1 || yoke_max(grid->columns, grid->rows) > YOKE_LIFE_MAX_SIDE)
        return YOKE_FAIL(YOKE_INVALID, "the grid is %" PRId64 " x %" PRId64 "; a side must have from 1 to %d cells",
                         grid->columns, grid->rows, YOKE_LIFE_MAX_SIDE);
    if (needs_cells && !grid->cells)
        return YOKE_FAIL(YOKE_INVALID, "the grid has no memory for its cells");
    return YOKE_OK;
}

void life_clear_spare_bits(const yoke_life_grid *grid)
{
    const int64_t words = yoke_life_row_words(grid->columns);
    for (int64_t row = 0, rows = yoke_bulk_count(grid->rows); row < rows; row++)
        grid->cells[row * words + words - 1] &= life_low_bits(grid->columns - 64 * (words - 1));
}

/* Compares a random 32-bit number for each of 64 cells with the threshold, from the highest digit down. Each digit
 * decides half of the remaining cells, so few are drawn: for a density of one half, only one. */
static uint64_t random_word(uint64_t key, uint64_t word, uint32_t threshold)
{
    uint64_t alive = 0, undecided = UINT64_MAX;
    for (uint64_t digit = 0; threshold && undecided; digit++, threshold <<= 1) {
        const uint64_t bits = yoke_random_bits(key, 32 * word + digit), limit = threshold >> 31 ? UINT64_MAX : 0;
        alive |= undecided & limit & ~bits;
        undecided &= ~(bits ^ limit);
    }
    return alive;
}

struct soup {
    const yoke_life_grid *grid;
    int64_t threshold;
    uint64_t seed;
};

static void randomize_rows(int64_t begin, int64_t end, void *context)
{
    const struct soup soup = *(const struct soup *)context;
    const int64_t words = yoke_life_row_words(soup.grid->columns);
    for (int64_t row = begin; row < end; row++) {
        const uint64_t key = yoke_random_bits(yoke_random_bits(soup.seed, 0), row);
        uint64_t *cells = soup.grid->cells + row * words;
        for (int64_t word = 0; word < words; word++)
            cells[word] = soup.threshold > UINT32_MAX ? UINT64_MAX : random_word(key, word, soup.threshold);
    }
}

yoke_status yoke_life_randomize(const yoke_life_grid *grid, double density, uint64_t seed)
{
    YOKE_TRY(life_check_grid(grid, true));
    if (!(density >= 0 && density <= 1))
        return YOKE_FAIL(YOKE_INVALID, "the density is %g; it must be from 0 to 1", density);

    struct soup soup = { grid, llround(0x1p32 * density), seed };
    yoke_bulk_split(grid->rows, yoke_life_row_words(grid->columns) * sizeof *grid->cells, randomize_rows, &soup);
    life_clear_spare_bits(grid);
    return YOKE_OK;
}

int64_t yoke_life_population(const yoke_life_grid *grid)
{
    const int64_t words = yoke_life_row_words(grid->columns);
    int64_t population = 0;
    for (int64_t row = 0, rows = yoke_bulk_count(grid->rows); row < rows; row++)
        for (int64_t word = 0; word < words; word++)
            population +=
                __builtin_popcountll(grid->cells[row * words + word] & life_low_bits(grid->columns - 64 * word));
    return population;
}
