/* yoke-mpdata: a field and a flow in, the advected field out. */
#include "program.h"

#include <math.h>
#include <stdlib.h>
#include <yoke/choice.h>
#include <yoke/shape.h>

struct mpdata_options mpdata_options = { .example = MPDATA_UNSET, .steps = MPDATA_UNSET, .background = NAN };

static const yoke_option table[] = {
    { .help = "Input (a FILE is .npy, .nc, .nc:VARIABLE or .nc:VARIABLE:RECORD):" },
    { "field", "FILE", "The field to advect, with 1 to 3 axes", .text = &mpdata_options.field },
    { "courant", "C0,C1,C2", "For each axis, a FILE of Courant numbers on the faces, or one number for all faces",
      .text = &mpdata_options.courant },
    { "velocity", "U0,U1,U2", "Or a FILE of velocities in the cells, or one number", .text = &mpdata_options.velocity },
    { "time-step", "DT", "For --velocity", .real = &mpdata_options.time_step, YOKE_POSITIVE },
    { "spacing", "D0,D1,D2", "For --velocity: one for each axis or for all (default: from netCDF coordinates)",
      .real = mpdata_options.spacing, .length = AXES, .given = &mpdata_options.spacing_count },
    { "density", "FILE", "A positive density or Jacobian G; --courant then holds G u dt / dx",
      .text = &mpdata_options.density },
    { "case", "cone|diagonal", "Instead of --field: a rotating cone, or sine waves in a uniform flow",
      .choice = &mpdata_options.example },
    { "size", "NxMxL", "Of the case, with 1 to 3 axes (default: 100x100)", .integer = mpdata_options.size, .min = 1,
      .max = MPDATA_MAX_SIDE, .length = AXES, .separator = 'x', .given = &mpdata_options.size_count },
    { "background", "V", "Added to the case's field (default: 0 for the cone, 2 for the waves)",
      .real = &mpdata_options.background },

    { .help = "The scheme:" },
    { "steps", "N", "Run to step N (default for a case: one turn of the cone, or 100)",
      .integer = &mpdata_options.steps, .min = 0, .max = MPDATA_MAX_STEPS },
    { "iterations", "N", "Passes in a step; 1 is donor cell (default: 2)", .integer = &mpdata_options.iterations,
      .min = 1, .max = YOKE_MPDATA_MAX_ITERATIONS },
    { "nonoscillatory", NULL, "Limit the corrections, so that no new extrema arise",
      .flag = &mpdata_options.nonoscillatory },
    { "gauge", "auto|finite|infinite", "Default: auto, which is infinite for a field with both signs",
      .choice = &mpdata_options.gauge },
    { "edges", "periodic|open", "One word, or a list with one for each axis (default: periodic)",
      .text = &mpdata_options.edges },
    { "fused-steps", "N", "Most steps between halo exchanges (default: chosen)", .integer = &mpdata_options.fused_steps,
      .min = 1, .max = 64 },

    { .help = "Results:" },
    { "output", "FILE", "The last field as .npy, .nc or .png. May be repeated", .output = &mpdata_field_output,
      .letter = 'o' },
    { "slice", "AXIS[,INDEX]", "The plane in a .png (default: the middle of the shortest axis)",
      .text = &mpdata_options.slice },
    { 0 },
};

static yoke_status plan(yoke_plan *cases)
{
    const struct mpdata_options *options = &mpdata_options;
    const bool generated = options->example != MPDATA_UNSET, resumes = cases->snapshots.resume;
    const bool flows = options->courant || options->velocity;
    if (generated ? options->field != NULL : !options->field && (!resumes || flows || options->density))
        return YOKE_FAIL(YOKE_INVALID, "give one of --field FILE, --case NAME and --resume FILE; --help has examples");
    if ((options->courant && options->velocity) || (options->field && !flows))
        return YOKE_FAIL(YOKE_INVALID, "give the flow as either --courant or --velocity");
    if (options->density && !flows)
        return YOKE_FAIL(YOKE_INVALID, "--density needs --courant or --velocity");
    if (!generated && (options->size_count || !isnan(options->background)))
        return YOKE_FAIL(YOKE_INVALID, "--size and --background belong to --case");
    if (options->velocity && options->time_step == 0)
        return YOKE_FAIL(YOKE_INVALID, "--velocity needs --time-step DT");
    if (!options->velocity && (options->time_step > 0 || options->spacing_count))
        return YOKE_FAIL(YOKE_INVALID, "--time-step and --spacing belong to --velocity; Courant numbers include both");
    if (options->field && !resumes && options->steps == MPDATA_UNSET)
        return YOKE_FAIL(YOKE_INVALID, "give the number of time steps as --steps N");
    return YOKE_OK;
}

static yoke_status read_whole(yoke_case *run)
{
    struct mpdata_state *state = run->state;
    YOKE_TRY(run->plan->snapshots.resume ? mpdata_resume(run) : mpdata_start(run));
    YOKE_TRY(yoke_slice_parse(mpdata_options.slice, &state->field, &state->slice));
    if (run->checked || run->plan->repeats > 1) {
        YOKE_TRY(yoke_volume_allocate(mpdata_cell_bytes(&state->job), &state->start));
        yoke_bulk_copy(state->start, state->field.values, mpdata_cell_bytes(&state->job));
    }
    return YOKE_OK;
}

/* A team needs no halo between its members, which thin tiles would spend much of their time on. */
static void prefer_teams(yoke_runtime *runtime, const struct mpdata_job *job)
{
    enum { THICK = 192, TILE_CELLS = 1 << 20, THREAD_CELLS = 1 << 12 };
    const int64_t cells = mpdata_cell_count(job);
    const int64_t thick_tiles = yoke_max(1, job->size[0] / THICK) * yoke_max(1, job->size[1] / THICK);
    yoke_prefer_teams(runtime, yoke_min(thick_tiles, cells / TILE_CELLS), cells / THREAD_CELLS);
}

static yoke_status read_case(yoke_case *run)
{
    struct mpdata_state *state = run->state;
    struct mpdata_job *job = &state->job;
    state->available_bytes = yoke_leader_bytes(run->runtime);
    YOKE_TRY(yoke_agree(run->runtime, yoke_rank(run->runtime) == 0 ? read_whole(run) : YOKE_OK));
    yoke_broadcast(run->runtime, job, sizeof *job);

    const double steps = (double)(job->last - job->first);
    state->step = job->first;
    run->work = (double)mpdata_cell_count(job) * steps;
    prefer_teams(run->runtime, job);
    yoke_tune_case(run);
    YOKE_TRY(
        yoke_grid_create(run->runtime, (int)job->dimensions, job->size, steps * (double)job->iterations, &state->grid));
    return mpdata_make_flow(run);
}

/* Puts back the input of a repeat, which counts as reading it. */
static void restart(yoke_case *run)
{
    struct mpdata_state *state = run->state;
    const double start_s = yoke_now_s();
    if (state->start && state->step != state->job.first)
        yoke_bulk_copy(state->field.values, state->start, mpdata_cell_bytes(&state->job));
    state->step = state->job.first;
    state->gauge = (yoke_mpdata_gauge)state->job.gauge;
    state->fetch_s = 0;
    run->read_s += yoke_now_s() - start_s;
}

static yoke_status compute(yoke_case *run)
{
    struct mpdata_state *state = run->state;
    const yoke_course course = {
        .first = state->job.first, .last = state->job.last, .advance = mpdata_advance, .save = mpdata_save
    };
    restart(run);
    yoke_status status = mpdata_open_solver(state, state->field.values);
    if (status == YOKE_OK)
        status = yoke_follow(run, &course);
    mpdata_close_solver(state);
    return status;
}

static void release(yoke_case *run)
{
    struct mpdata_state *state = run->state;
    if (state->grid)
        yoke_grid_free(state->grid);
    mpdata_free_arrays(state);
}

static double job_work(const yoke_case *run)
{
    const struct mpdata_job *job = &((const struct mpdata_state *)run->state)->job;
    const yoke_mpdata_scheme scheme = { .iterations = (int)job->iterations, .nonoscillatory = job->nonoscillatory };
    return yoke_mpdata_work(&scheme, (int)job->dimensions, mpdata_cell_count(job), job->last - job->first);
}

static double volume_work(const yoke_case *run)
{
    return ((const struct mpdata_state *)run->state)->job.dimensions == 3 ? job_work(run) : 0;
}

static const yoke_job_kind tuning[] = {
    { "volume", "--case diagonal --size {size}x{size}x{size} --steps 24", .install = { 40, 54, 74, 104 },
      .validate = { 60 }, .work = volume_work, .codelet = "mpdata_step", .tiles = true, .fuses = true, .teams = true },
    { "plane", "--case cone --size {size}x{size} --steps 96", .install = { 280, 420, 640, 960 }, .validate = { 500 },
      .work = job_work, .codelet = "mpdata_step", .tiles = true, .fuses = true, .teams = true },
    { 0 },
};

static const yoke_command command = {
    .name = MPDATA_PROGRAM,
    .doc = "Advects a field in 1 to 3 dimensions with MPDATA: a donor-cell pass, then corrective passes that keep its "
           "sign "
           "and make it second-order accurate. Axes are counted from 0, in the order of the array's indices.",
    .example = "  yoke-mpdata --case cone --nonoscillatory -o cone.png\n"
               "  yoke-mpdata --field psi.npy --courant c0.npy,c1.npy --steps 500 -o last.npy\n"
               "  yoke-mpdata --field in.nc:q --velocity in.nc:v,in.nc:u --time-step 30 \\\n"
               "      --edges open --steps 120 -o out.nc\n"
               "  mpirun -n 4 yoke-mpdata --case diagonal --size 256x256x256 --snapshot run.snap\n",
    .calibration = "--case diagonal --size 90x90x375 --steps 12 --iterations 1\n"
                   "--case diagonal --size 90x90x375 --steps 12\n"
                   "--case diagonal --size 128x128x128 --steps 12 --nonoscillatory\n"
                   "--case cone --size 1024x1024 --steps 24\n",
    .tuning = tuning,
    .options = table,
    .rate_unit = "cell-steps/s",
    .no_output = "the field was not saved; add -o last.npy, -o last.nc or -o last.png",
    .state_bytes = sizeof(struct mpdata_state),
    .resumable = true,
    .simulable = true,
    .plan = plan,
    .read = read_case,
    .compute = compute,
    .check = mpdata_check,
    .describe = mpdata_describe,
    .release = release,
};

int main(int argc, char **argv)
{
    return yoke_main(&command, argc, argv);
}
