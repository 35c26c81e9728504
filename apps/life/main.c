/* yoke-life: a pattern or a random soup in, later generations out. */
#include "program.h"

#include <math.h>
#include <stdlib.h>
#include <yoke/choice.h>
#include <yoke/shape.h>

struct life_options life_options = {
    .density = NAN, .generations = LIFE_UNSET, .edges = LIFE_UNSET, .frames = 101, .pixels = 1024
};

static const yoke_option table[] = {
    { .help = "The run (what is not given comes from the pattern's file):" },
    { "random", "DENSITY", "Start from a soup with this share of live cells", .real = &life_options.density, .min = 0,
      .max = 1 },
    { "size", "COLSxROWS", "Default: room for the pattern to grow, or 1024x1024 for a soup",
      .integer = life_options.size, .min = 1, .max = YOKE_LIFE_MAX_SIDE, .length = 2, .separator = 'x' },
    { "generations", "N", "Run to generation N (default: 100)", .integer = &life_options.generations, .min = 0,
      .max = LIFE_MAX_GENERATIONS },
    { "rule", "B3/S23", "Neighbour counts for birth and survival (default: B3/S23)", .text = &life_options.rule_text },
    { "edges", "torus|dead", "Default: torus, but dead around a pattern with no size", .choice = &life_options.edges },

    { .help = "Results:" },
    { "output", "FILE",
      "The last generation as .rle, .png or .npy, or the run as .gif; - is RLE on stdout. May be repeated",
      .output = &life_grid_output, .letter = 'o' },
    { "populations", "CSV", "The population of every generation", .output = &life_populations_output },
    { "frames", "N", "Most frames in a GIF (default: 101)", .integer = &life_options.frames, .min = 2, .max = 1e5 },
    { "pixels", "N", "Most pixels on a picture's side (default: 1024)", .integer = &life_options.pixels, .min = 1,
      .max = 32768 },
    { 0 },
};

/* A suffix of the rule stands for --size and --edges. */
static yoke_status plan_rule(struct life_options *options)
{
    yoke_universe universe;
    YOKE_TRY(yoke_universe_parse(options->rule_text, &universe));
    options->rule = universe.rule;
    if (universe.columns && !options->size[0]) {
        options->size[0] = universe.columns;
        options->size[1] = universe.rows;
    }
    if (universe.columns && options->edges == LIFE_UNSET)
        options->edges = (int)universe.edges;
    return YOKE_OK;
}

static yoke_status plan(yoke_plan *cases)
{
    const int sources = cases->operand_count + !isnan(life_options.density);
    if (sources > 1 || (sources == 0 && !cases->snapshots.resume))
        return YOKE_FAIL(YOKE_INVALID, "give one pattern, or --random DENSITY, or --resume FILE; --help has examples");
    return life_options.rule_text ? plan_rule(&life_options) : YOKE_OK;
}

/* Thin bands are mostly halo. A team shares the width of a band instead. */
static void prefer_teams(yoke_runtime *runtime, const yoke_universe *universe)
{
    enum { BAND_CELLS = 1 << 23, THREAD_CELLS = 1 << 17, THREAD_COLUMNS = 512 };
    const int64_t cells = universe->columns * universe->rows;
    yoke_prefer_teams(runtime, cells / BAND_CELLS, yoke_min(cells / THREAD_CELLS, universe->columns / THREAD_COLUMNS));
}

static yoke_status read_case(yoke_case *run)
{
    struct life_state *state = run->state;
    struct life_job *job = &state->job;
    yoke_step *const begin = run->plan->snapshots.resume ? life_resume : life_start;
    const bool leads = yoke_rank(run->runtime) == 0;
    state->available_bytes = yoke_leader_bytes(run->runtime);
    YOKE_TRY(yoke_agree(run->runtime, leads ? begin(run) : YOKE_OK));
    yoke_broadcast(run->runtime, job, sizeof *job);

    state->generation = job->first;
    run->work = (double)job->universe.columns * (double)job->universe.rows * (double)(job->last - job->first);
    prefer_teams(run->runtime, &job->universe);
    if (state->start.cells)
        yoke_bulk_copy(state->start.cells, state->grid.cells, life_grid_bytes(&state->grid));
    return leads ? YOKE_OK : life_allocate(run);
}

static yoke_status advance(yoke_case *run, int64_t generations)
{
    struct life_state *state = run->state;
    const yoke_universe *universe = &state->job.universe;
    int64_t *populations = state->job.counts ? state->populations + state->generation + 1 : NULL;
    state->generation += generations;
    return yoke_life_advance(run->runtime, &state->grid, universe->rule, universe->edges, generations, populations);
}

/* Puts back the input of a repeat, which counts as reading it. */
static void restart(yoke_case *run)
{
    struct life_state *state = run->state;
    const double start_s = yoke_now_s();
    if (state->start.cells && state->generation != state->job.first)
        yoke_bulk_copy(state->grid.cells, state->start.cells, life_grid_bytes(&state->grid));
    state->generation = state->job.first;
    yoke_animation_clear(&state->animation);
    run->read_s += yoke_now_s() - start_s;
}

static yoke_status compute(yoke_case *run)
{
    const struct life_job *job = &((struct life_state *)run->state)->job;
    const int64_t frame_every = yoke_max(1, yoke_divide_up(job->last - job->first, life_options.frames - 1));
    const yoke_course course = { .first = job->first,
                                 .last = job->last,
                                 .frame_every = job->animates ? frame_every : 0,
                                 .advance = advance,
                                 .take_frame = life_take_frame,
                                 .save = life_save };
    restart(run);
    return yoke_follow(run, &course);
}

static void release(yoke_case *run)
{
    struct life_state *state = run->state;
    yoke_bulk_free(state->grid.cells);
    yoke_bulk_free(state->start.cells);
    free(state->populations);
    yoke_animation_clear(&state->animation);
}

static double job_work(const yoke_case *run)
{
    const struct life_state *state = run->state;
    return yoke_life_work(&state->grid, state->job.universe.rule, state->job.last - state->job.first);
}

static const yoke_job_kind tuning[] = {
    { "grid", "--random 0.5 --size {size}x{size} --generations 1024", .install = { 1400, 2200, 3400, 5600 },
      .validate = { 1792, 4096 }, .work = job_work, .codelet = "life_step", .tiles = true, .fuses = true,
      .teams = true },
    { 0 },
};

static const yoke_command command = {
    .name = LIFE_PROGRAM,
    .usage = "PATTERN\n--random DENSITY\n--resume FILE",
    .doc =
        "Runs Conway's Game of Life, or any other birth and survival rule, on a torus or between dead edges. PATTERN "
        "is an RLE or .cells file, or - for stdin.",
    .example = "  yoke-life gosper_gun.rle --size 100x70 --generations 300 -o gun.gif\n"
               "  yoke-life --random 0.5 --size 16384x16384 --populations soup.csv -o soup.png\n"
               "  mpirun -n 4 yoke-life big.rle --generations 1e6 --snapshot run.snap\n"
               "  yoke-life --resume run.snap --snapshot run.snap -o last.rle\n",
    .calibration = "--random 0.5 --size 4096x4096 --generations 128\n"
                   "--random 0.5 --size 16384x16384 --generations 64\n"
                   "--random 0.5 --size 1024x1024 --generations 256\n",
    .tuning = tuning,
    .options = table,
    .rate_unit = "cell-updates/s",
    .no_output = "the grid was not saved; add -o last.rle, -o last.png or -o run.gif",
    .state_bytes = sizeof(struct life_state),
    .resumable = true,
    .simulable = true,
    .plan = plan,
    .read = read_case,
    .compute = compute,
    .check = life_check,
    .describe = life_describe,
    .release = release,
};

int main(int argc, char **argv)
{
    return yoke_main(&command, argc, argv);
}
