/* yoke-mcsolve: a sparse system in, and estimates of its solution with their standard errors out. */
#include "program.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { MOST_PRINTED = 20 };

struct mcsolve_options mcsolve_options = { .row_entries = 71, .right_sides = 1, .norm = 0.5 };

static yoke_status write_solution(const yoke_case *run, const char *path)
{
    return yoke_dense_write(path, &((const struct mcsolve_state *)run->state)->solution);
}

static yoke_status write_errors(const yoke_case *run, const char *path)
{
    return yoke_dense_write(path, &((const struct mcsolve_state *)run->state)->errors);
}

static const yoke_output solution_output = { yoke_dense_accept, write_solution };
static const yoke_output errors_output = { yoke_dense_accept, write_errors };

static const yoke_option table[] = {
    { .help = "The problem:" },
    { "inverse", NULL, "Estimate the inverse of A", .flag = &mcsolve_options.inverse },
    { "rows", "LIST", "Only these rows of the result, counted from 1, as in 1,5-9", .text = &mcsolve_options.rows },
    { "size", "N", "Generate an N x N system with a known solution", .integer = &mcsolve_options.size, .min = 1,
      .max = YOKE_MCSOLVE_MAX_SIZE },
    { "row-entries", "N", "Its non-zeros in each row (default: 71)", .integer = &mcsolve_options.row_entries, .min = 1,
      .max = YOKE_MCSOLVE_MAX_SIZE },
    { "right-sides", "N", "Its right-hand sides (default: 1)", .integer = &mcsolve_options.right_sides, .min = 1,
      .max = YOKE_MCSOLVE_MAX_SIZE },
    { "norm", "R", "Its sum of |H| along each row (default: 0.5)", .real = &mcsolve_options.norm, .min = 1e-9,
      .max = 1e9 },

    { .help = "The chains:" },
    { "chains", "N", "For each row, rounded up to a multiple of 32 (default: 1024); with --tolerance, the most",
      .integer = &mcsolve_options.chains, .min = 1, .max = YOKE_MCSOLVE_MAX_CHAINS },
    { "tolerance", "T", "Add chains until no standard error exceeds T times the largest value in its column",
      .real = &mcsolve_options.tolerance, YOKE_POSITIVE },
    { "sequence", "sobol|halton|mt19937", "Default: sobol", .choice = &mcsolve_options.sequence },
    { "dimensions", "D", "Steps that follow the sequence; later ones are pseudo-random (default: 32)",
      .integer = &mcsolve_options.dimensions, .min = 1, .max = YOKE_MCSOLVE_MAX_DIMENSIONS },
    { "walk", "auto|rows|columns", "Default: columns for point sources, and otherwise rows",
      .choice = &mcsolve_options.walk },
    { "max-steps", "N", "Refuse a system whose walks are longer (default: 100000)",
      .integer = &mcsolve_options.max_steps, .min = 1, .max = 1e9 },

    { .help = "Results:" },
    { "output", "FILE", "The estimates as .mtx, .npy or .csv; - is Matrix Market on stdout. May be repeated",
      .output = &solution_output, .letter = 'o' },
    { "errors", "FILE", "Their standard errors, in the same formats", .output = &errors_output },
    { 0 },
};

static yoke_status plan(yoke_plan *cases)
{
    if (cases->operand_count != (mcsolve_options.size ? 0 : mcsolve_options.inverse ? 1 : 2))
        return YOKE_FAIL(YOKE_INVALID, "give A and B, or A and --inverse, or --size N; --help has examples");
    return YOKE_OK;
}

static yoke_mcsolve_problem problem_of(const struct mcsolve_state *state)
{
    const yoke_sparse *matrix = &state->matrix;
    return (yoke_mcsolve_problem){
        .matrix = { matrix->rows, matrix->row_starts, matrix->entry_columns, matrix->values },
        .right_sides = state->right_sides.values,
        .right_side_count = state->right_sides.columns,
        .rows = state->rows,
        .row_count = state->solution.rows,
    };
}

static yoke_mcsolve_options options_of(const yoke_case *run)
{
    return (yoke_mcsolve_options){ .generator = mcsolve_options.sequence,
                                   .dimensions = (int)mcsolve_options.dimensions,
                                   .seed = run->seed,
                                   .walk = (yoke_walk)mcsolve_options.walk,
                                   .chains = mcsolve_options.chains,
                                   .tolerance = mcsolve_options.tolerance,
                                   .max_steps = mcsolve_options.max_steps };
}

static yoke_status compute(yoke_case *run)
{
    struct mcsolve_state *state = run->state;
    const yoke_mcsolve_problem problem = problem_of(state);
    const yoke_mcsolve_options options = options_of(run);
    const yoke_status status =
        yoke_mcsolve(run->runtime, &problem, &options, state->solution.values, state->errors.values, &state->report);
    run->work = (double)state->report.steps;
    if (status != YOKE_OK && state->report.diagnosis.verdict != YOKE_WALKS_CONVERGE && run->plan->operand_count)
        return YOKE_FAIL(status, "%s: %s", run->plan->operands[0], yoke_error_message());
    return status;
}

static void print_estimates(FILE *text, const struct mcsolve_state *state)
{
    const int64_t columns = state->solution.columns;
    for (int64_t i = 0; i < state->solution.rows * columns; i++)
        fprintf(text, "(%" PRId64 ", %" PRId64 ") %.9g +- %.2g\n", mcsolve_row(state, i / columns) + 1, i % columns + 1,
                state->solution.values[i], state->errors.values[i]);
}

static void describe(yoke_case *run)
{
    const struct mcsolve_state *state = run->state;
    const yoke_mcsolve_report *report = &state->report;
    const int64_t count = state->solution.rows * state->solution.columns;
    const bool by_rows = report->walk == YOKE_WALK_ROWS;
    double largest = 0;
    for (int64_t i = 0; i < count; i++)
        largest = state->errors.values[i] > largest ? state->errors.values[i] : largest;

    json_object_update_new(run->result,
                           json_pack("{sI so so ss sI so so so}", "chains", (json_int_t)report->chains, "max_std_error",
                                     yoke_json_real(largest), "relative_error", yoke_json_real(report->relative_error),
                                     "walk", by_rows ? "rows" : "columns", "steps", (json_int_t)report->steps, "radius",
                                     yoke_json_real(report->diagnosis.radius), "variance_radius",
                                     yoke_json_real(report->diagnosis.variance_radius), "walk_s",
                                     yoke_json_real(report->walk_s)));
    if (count <= MOST_PRINTED)
        print_estimates(run->text, state);
    fprintf(run->text, "%" PRId64 " chains from each %s, %" PRId64 " steps in all; largest standard error %.3g\n",
            report->chains, by_rows ? "row" : "right-hand side", report->steps, largest);
    if (mcsolve_options.size && !mcsolve_options.inverse) {
        const double error = mcsolve_true_error(run);
        json_object_set_new(run->result, "rms_error", yoke_json_real(error));
        fprintf(run->text, "root mean square of the true error %.3g\n", error);
    }
    if (run->checked)
        json_object_set_new(run->result, "check_ratio", yoke_json_real(state->check_ratio));
    yoke_digest_reals(run, "solution", state->solution.values, count, 1e-9);
}

static void release(yoke_case *run)
{
    struct mcsolve_state *state = run->state;
    yoke_sparse_free(&state->matrix);
    free(state->right_sides.values);
    free(state->rows);
    free(state->solution.values);
    free(state->errors.values);
}

static double solve_work(const yoke_case *run)
{
    const yoke_mcsolve_problem problem = problem_of(run->state);
    const yoke_mcsolve_options options = options_of(run);
    return yoke_mcsolve_work(&problem, &options);
}

static double inverse_work(const yoke_case *run)
{
    return mcsolve_options.inverse ? solve_work(run) : 0;
}

static const yoke_job_kind kinds[] = {
    { "inverse",
      "--size {size} --inverse",
      { 200, 500, 1200 },
      { 350 },
      inverse_work,
      "mcsolve_walk",
      .tiles = true,
      .teams = true },
    { "solve", "--size {size}", { 200, 500, 1200 }, { 350 }, solve_work, "mcsolve_walk", .tiles = true, .teams = true },
    { 0 },
};

static const yoke_command command = {
    .name = "yoke-mcsolve",
    .usage = "A B\nA --inverse\n--size N",
    .doc =
        "Estimates the solution of sparse A X = B, chosen rows of it, or the inverse of A, by Markov chains along the "
        "non-zeros of H = I - D^-1 A. A and B are Matrix Market (plain or gzipped), .npy or .csv files.",
    .example = "  yoke-mcsolve A.mtx B.mtx --tolerance 1e-3 -o X.mtx --errors E.mtx\n"
               "  yoke-mcsolve A.mtx.gz --inverse --rows 1,5-9 -o rows.npy\n"
               "  mpirun -n 4 yoke-mcsolve --size 100000 --right-sides 10 --rows 1-100 --check\n",
    .calibration = "--size 4000 --chains 128\n"
                   "--size 4000 --right-sides 100 --chains 64\n"
                   "--size 500 --inverse --walk rows\n"
                   "--size 500 --inverse --walk columns\n",
    .tuning = kinds,
    .options = table,
    .rate_unit = "steps/s",
    .no_output = "the estimates were not saved; add -o X.mtx or -o X.npy",
    .state_bytes = sizeof(struct mcsolve_state),
    .simulable = true,
    .plan = plan,
    .read = mcsolve_read,
    .compute = compute,
    .check = mcsolve_check,
    .describe = describe,
    .release = release,
};

int main(int argc, char **argv)
{
    return yoke_main(&command, argc, argv);
}
