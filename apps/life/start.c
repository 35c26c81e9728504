/* Generation 0: the choice of the universe, its memory, and its cells. */
#include "program.h"

#include "../io/pattern.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <yoke/shape.h>
#include <zlib.h>

enum { DEFAULT_GENERATIONS = 100, DEFAULT_SIDE = 1024, MIN_MARGIN = 8, MAX_MARGIN = 2048 };

/* ---- Memory ---- */

static bool allocate_cells(yoke_life_grid *grid)
{
    grid->cells = yoke_bulk_zeros(life_grid_bytes(grid));
    return grid->cells;
}

yoke_status life_allocate(yoke_case *run)
{
    struct life_state *state = run->state;
    const struct life_job *job = &state->job;
    state->grid = state->start = (yoke_life_grid){ job->universe.columns, job->universe.rows, NULL };

    const int grids = yoke_rank(run->runtime) != 0 ? 0 : run->checked || run->plan->repeats > 1 ? 2 : 1;
    const size_t counts = job->counts ? (size_t)job->last + 1 : 0;
    const double bytes = grids * (double)life_grid_bytes(&state->grid) + (double)(counts * sizeof *state->populations);
    const char *what = counts ? "the grid and its populations" : "the grid";
    YOKE_TRY(yoke_check_memory(bytes, state->available_bytes, what, "give a smaller --size"));
    if ((grids >= 1 && !allocate_cells(&state->grid)) || (grids >= 2 && !allocate_cells(&state->start)) ||
        (counts && !(state->populations = calloc(counts, sizeof *state->populations))))
        return YOKE_FAIL(YOKE_FAILED, "not enough memory for %s", what);
    return YOKE_OK;
}

/* ---- The universe ---- */

static void apply_options(const struct life_options *options, yoke_universe *universe)
{
    if (options->rule_text)
        universe->rule = options->rule;
    if (options->edges != LIFE_UNSET)
        universe->edges = (yoke_life_edges)options->edges;
    if (options->size[0]) {
        universe->columns = options->size[0];
        universe->rows = options->size[1];
    }
}

/* Nothing travels faster than a cell a generation, so a margin of that width makes the plane as good as unbounded. */
static void surround(const yoke_case *run, const yoke_pattern *pattern, struct life_job *job)
{
    const int64_t margin = yoke_max(MIN_MARGIN, yoke_min(job->last, MAX_MARGIN));
    job->universe.edges = YOKE_LIFE_DEAD;
    job->universe.columns = yoke_min(pattern->columns + 2 * margin, YOKE_LIFE_MAX_SIDE);
    job->universe.rows = yoke_min(pattern->rows + 2 * margin, YOKE_LIFE_MAX_SIDE);
    if (margin < job->last)
        yoke_note(run->runtime,
                  "the pattern has %d cells of room on each side, and may reach the edges; --size gives more",
                  MAX_MARGIN);
}

/* ---- The cells ---- */

/* A place in the file counts only on the grid that the file names. */
static yoke_status place(const yoke_pattern *pattern, const yoke_life_grid *grid, int64_t *left, int64_t *top)
{
    if (pattern->columns > grid->columns || pattern->rows > grid->rows)
        return YOKE_FAIL(YOKE_INVALID,
                         "%s has %" PRId64 "x%" PRId64 " cells, and does not fit a grid of %" PRId64 "x%" PRId64
                         "; give a larger --size",
                         pattern->path, pattern->columns, pattern->rows, grid->columns, grid->rows);

    const bool placed =
        pattern->placed && pattern->universe.columns == grid->columns && pattern->universe.rows == grid->rows;
    const int64_t from_left = placed ? pattern->left : -(pattern->columns / 2);
    const int64_t from_top = placed ? pattern->top : -(pattern->rows / 2);
    if (from_left < -(grid->columns / 2) || from_left > grid->columns || from_top < -(grid->rows / 2) ||
        from_top > grid->rows)
        return YOKE_FAIL(YOKE_INVALID,
                         "%s: Pos=%" PRId64 ",%" PRId64 " lies outside the grid; remove it to centre the pattern",
                         pattern->path, from_left, from_top);
    *left = grid->columns / 2 + from_left;
    *top = grid->rows / 2 + from_top;
    return YOKE_OK;
}

static yoke_status load(yoke_case *run, const yoke_pattern *pattern)
{
    struct life_state *state = run->state;
    if (!state->job.universe.columns) {
        state->job.universe = pattern->universe;
        if (!pattern->universe.columns && !life_options.size[0])
            surround(run, pattern, &state->job);
    }
    apply_options(&life_options, &state->job.universe);
    YOKE_TRY(life_allocate(run));

    int64_t left, top;
    YOKE_TRY(place(pattern, &state->grid, &left, &top));
    return yoke_pattern_read(pattern, &state->grid, left, top);
}

static yoke_status start_from_file(yoke_case *run)
{
    yoke_pattern pattern;
    yoke_status status = yoke_pattern_open(run->plan->operands[0], &pattern);
    if (status == YOKE_OK)
        status = load(run, &pattern);
    yoke_pattern_close(&pattern);
    return status;
}

static yoke_status start_at_random(yoke_case *run)
{
    struct life_state *state = run->state;
    yoke_universe *universe = &state->job.universe;
    if (!universe->columns) {
        YOKE_TRY(yoke_universe_parse("Life", universe));
        universe->columns = universe->rows = DEFAULT_SIDE;
    }
    apply_options(&life_options, universe);
    YOKE_TRY(life_allocate(run));
    return yoke_life_randomize(&state->grid, life_options.density, run->seed);
}

yoke_status life_populate(yoke_case *run, uint64_t *origin)
{
    const struct life_state *state = run->state;
    YOKE_TRY(isnan(life_options.density) ? start_from_file(run) : start_at_random(run));
    if (origin)
        *origin = crc32_z(0, (const Bytef *)state->grid.cells, yoke_bulk_count((int64_t)life_grid_bytes(&state->grid)));
    return YOKE_OK;
}

yoke_status life_start(yoke_case *run)
{
    struct life_state *state = run->state;
    const char *snapshot = run->plan->snapshots.path;
    if (snapshot)
        YOKE_TRY(life_spare_unfinished_run(snapshot));
    state->job = (struct life_job){
        .last = life_options.generations == LIFE_UNSET ? DEFAULT_GENERATIONS : life_options.generations,
        .counts = life_options.counts,
        .animates = life_options.animates,
    };
    YOKE_TRY(life_populate(run, snapshot ? &state->job.origin : NULL));
    if (state->job.counts)
        state->populations[0] = yoke_life_population(&state->grid);
    return YOKE_OK;
}
