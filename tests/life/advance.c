/* Life against a plain stepper with a byte for each cell, on seeded random grids and rules. */
#include "../../codelets/life/life.h"
#include "../fixture.h"

#include <math.h>
#include <string.h>

static const yoke_life_rule CONWAY = { 1 << 3, 1 << 2 | 1 << 3 };

static yoke_runtime *runtime;
static int64_t tile_rows;
static unsigned short random_state[3] = { 1, 2, 3 };

static int below(int limit)
{
    return (int)(nrand48(random_state) % limit);
}

static yoke_life_rule random_rule(void)
{
    const uint16_t birth = below(512);
    return (yoke_life_rule){ birth, below(512) };
}

static size_t bytes_of(yoke_life_grid grid)
{
    return grid.rows * yoke_life_row_words(grid.columns) * sizeof *grid.cells;
}

static yoke_life_grid random_grid(int64_t columns, int64_t rows, double density, uint64_t seed)
{
    yoke_life_grid grid = { columns, rows, NULL };
    grid.cells = test_malloc(bytes_of(grid));
    assert_int_equal(yoke_life_randomize(&grid, density, seed), YOKE_OK);
    return grid;
}

static uint64_t *word_of(yoke_life_grid grid, int64_t row, int64_t column)
{
    return &grid.cells[row * yoke_life_row_words(grid.columns) + column / 64];
}

static bool cell_of(yoke_life_grid grid, int64_t row, int64_t column)
{
    return *word_of(grid, row, column) >> column % 64 & 1;
}

/* Unpacks the grid within a frame of one cell, and packs the next generation in its place. Returns the population. */
static int64_t plain_step(yoke_life_grid grid, yoke_life_rule rule, yoke_life_edges edges)
{
    const int64_t width = grid.columns + 2;
    uint8_t *frame = calloc(grid.rows + 2, width), *corner = frame + width + 1;
    int64_t population = 0;

    for (int64_t row = 0; row < grid.rows; row++) {
        uint8_t *line = corner + row * width;
        for (int64_t column = 0; column < grid.columns; column++)
            line[column] = cell_of(grid, row, column);
        line[-1] = edges == YOKE_LIFE_TORUS && line[grid.columns - 1];
        line[grid.columns] = edges == YOKE_LIFE_TORUS && line[0];
    }
    if (edges == YOKE_LIFE_TORUS) {
        memcpy(frame, frame + grid.rows * width, width);
        memcpy(frame + (grid.rows + 1) * width, frame + width, width);
    }
    memset(grid.cells, 0, bytes_of(grid));
    for (int64_t row = 0; row < grid.rows; row++)
        for (int64_t column = 0; column < grid.columns; column++) {
            const uint8_t *at = corner + row * width + column, *up = at - width, *down = at + width;
            const int neighbours = up[-1] + up[0] + up[1] + at[-1] + at[1] + down[-1] + down[0] + down[1];
            const int alive = (*at ? rule.survival : rule.birth) >> neighbours & 1;
            *word_of(grid, row, column) |= (uint64_t)alive << column % 64;
            population += alive;
        }
    free(frame);
    return population;
}

static void advance(yoke_life_grid grid, yoke_life_rule rule, yoke_life_edges edges, int64_t generations,
                    int64_t *populations)
{
    grid.cells = yoke_rank(runtime) == 0 ? grid.cells : NULL;
    if (yoke_life_advance(runtime, &grid, rule, edges, generations, populations) != YOKE_OK)
        fail_msg("%s", yoke_error_message());
}

/* The first `uncounted` generations are a call of their own, without populations. */
static void check(int columns, int rows, yoke_life_rule rule, yoke_life_edges edges, int uncounted, int counted)
{
    const int seed = below(1000);
    const yoke_life_grid grid = random_grid(columns, rows, 0.4, seed), plain = random_grid(columns, rows, 0.4, seed);
    int64_t *populations = test_calloc(counted, sizeof *populations);
    bool same = true;

    for (int64_t row = 0; row < rows && columns % 64; row++)
        *word_of(grid, row, columns) |= UINT64_MAX << columns % 64; /* spare bits must not matter */
    advance(grid, rule, edges, uncounted, NULL);
    advance(grid, rule, edges, counted, populations);
    for (int generation = -uncounted; generation < counted; generation++) {
        const int64_t population = plain_step(plain, rule, edges);
        same &= generation < 0 || populations[generation] == population;
    }
    if (!same || (yoke_rank(runtime) == 0 && memcmp(grid.cells, plain.cells, bytes_of(grid)) != 0))
        fail_msg("the %s differ: %d x %d, birth %#x, survival %#x, edges %d, %d + %d generations",
                 same ? "cells" : "populations", columns, rows, rule.birth, rule.survival, edges, uncounted, counted);
    test_free(populations);
    test_free(plain.cells);
    test_free(grid.cells);
}

static void check_rules_and_edges(int columns, int rows, int generations)
{
    for (yoke_life_edges edges = YOKE_LIFE_TORUS; edges <= YOKE_LIFE_DEAD; edges++) {
        const int uncounted = below(generations / 2);
        check(columns, rows, CONWAY, edges, uncounted, generations - uncounted);
        check(columns, rows, random_rule(), edges, uncounted, generations - uncounted);
    }
}

static void grids_smaller_than_a_margin(void **state)
{
    (void)state;
    static const int sizes[][2] = {
        { 1, 1 }, { 2, 1 }, { 1, 2 }, { 3, 3 }, { 1, 37 }, { 37, 1 }, { 7, 5 }, { 15, 17 }
    };
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++)
        check_rules_and_edges(sizes[i][0], sizes[i][1], 20);
}

static void widths_around_words_and_windows(void **state)
{
    (void)state;
    static const int widths[] = { 32, 63, 64, 65, 192, 193, 447, 449, 960, 961, 1920, 1935, 2885 };
    for (size_t i = 0; i < sizeof widths / sizeof *widths; i++)
        check_rules_and_edges(widths[i], 9 + below(30), 18);
}

static void tall_grids_take_several_rounds_in_a_task(void **state)
{
    (void)state;
    check_rules_and_edges(131, 803, 75);
    check_rules_and_edges(1024, 530, 35);
}

/* Thin bands are too low to fold, and would take many tasks. */
static void narrow_grids_fold(void **state)
{
    (void)state;
    if (tile_rows > 0 && tile_rows < 20)
        skip();
    for (int i = 0; i < 6; i++)
        check_rules_and_edges(1 + below(10 << i), 100 + below(500), 36);
}

static void birth_from_nothing_stops_at_dead_edges(void **state)
{
    (void)state;
    check(70, 45, (yoke_life_rule){ 1, 0 }, YOKE_LIFE_DEAD, 0, 19);
    check(70, 45, (yoke_life_rule){ 0x1ff, 1 << 8 }, YOKE_LIFE_DEAD, 0, 19);
    check(70, 45, (yoke_life_rule){ 0x1ff, 0x1ff }, YOKE_LIFE_TORUS, 0, 19);
}

/* Under B1357/S1357 the population never settles. The grid is one band, since thin ones would take too many tasks. */
static void long_runs_span_several_reductions(void **state)
{
    (void)state;
    const bool is_cut = tile_rows > 0 && tile_rows < 11;
    check(13, is_cut ? (int)tile_rows : 11, (yoke_life_rule){ 0xaa, 0xaa }, YOKE_LIFE_TORUS, 0, 16500);
}

static void random_cells_depend_on_seed_and_position(void **state)
{
    (void)state;
    const yoke_life_grid large = random_grid(1001, 300, 0.3, 7), small = random_grid(70, 20, 0.3, 7);
    const yoke_life_grid other = random_grid(70, 20, 0.3, 8);

    for (int64_t cell = 0; cell < small.rows * small.columns; cell++)
        assert_int_equal(cell_of(small, cell / 70, cell % 70), cell_of(large, cell / 70, cell % 70));
    assert_memory_not_equal(small.cells, other.cells, bytes_of(small));
    assert_true(fabs((double)yoke_life_population(&large) - 0.3 * 300300) < 4 * sqrt(0.3 * 0.7 * 300300));
    for (int density = 0; density <= 1; density++) {
        assert_int_equal(yoke_life_randomize(&small, density, 7), YOKE_OK);
        assert_int_equal(yoke_life_population(&small), density * 70 * 20);
    }
    test_free(other.cells);
    test_free(small.cells);
    test_free(large.cells);
}

static void assert_refused(yoke_status status, const char *reason)
{
    assert_int_equal(status, YOKE_INVALID);
    assert_non_null(strstr(yoke_error_message(), reason));
}

static void bad_requests_are_refused(void **state)
{
    (void)state;
    uint64_t word = 0;
    const yoke_life_grid grid = { 1, 1, &word }, empty = { 0, 1, &word }, huge = { 1, INT64_MAX, &word };
    const yoke_life_grid missing = { 1, 1, NULL };

    assert_refused(yoke_life_advance(runtime, &empty, CONWAY, YOKE_LIFE_TORUS, 1, NULL), "a side");
    assert_refused(yoke_life_advance(runtime, &huge, CONWAY, YOKE_LIFE_TORUS, 1, NULL), "a side");
    assert_refused(yoke_life_advance(runtime, &missing, CONWAY, YOKE_LIFE_TORUS, 1, NULL), "no memory");
    assert_refused(yoke_life_advance(runtime, &grid, (yoke_life_rule){ 512, 0 }, YOKE_LIFE_TORUS, 1, NULL), "rule");
    assert_refused(yoke_life_advance(runtime, &grid, CONWAY, (yoke_life_edges)2, 1, NULL), "edges");
    assert_refused(yoke_life_advance(runtime, &grid, CONWAY, YOKE_LIFE_TORUS, -1, NULL), "generations");
    assert_refused(yoke_life_randomize(&grid, NAN, 0), "density");
}

/* The environment chooses the variant, and an argument the tile size. */
int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(grids_smaller_than_a_margin),
        cmocka_unit_test(widths_around_words_and_windows),
        cmocka_unit_test(tall_grids_take_several_rounds_in_a_task),
        cmocka_unit_test(narrow_grids_fold),
        cmocka_unit_test(birth_from_nothing_stops_at_dead_edges),
        cmocka_unit_test(long_runs_span_several_reductions),
        cmocka_unit_test(random_cells_depend_on_seed_and_position),
        cmocka_unit_test(bad_requests_are_refused),
    };
    tile_rows = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
    const yoke_settings settings = { .tile = tile_rows };
    const int failures = yoke_open(&settings, &runtime) == YOKE_OK ? cmocka_run_group_tests(tests, NULL, NULL) : 1;

    return yoke_close(runtime) != YOKE_OK || failures > 0;
}
