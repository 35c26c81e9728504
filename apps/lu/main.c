/* yoke-lu: dense linear systems from files, and the HPL benchmark. */
#include "program.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { PASSES_WORK = 1200 }; /* for an element, in operations: fresh memory, copies, swaps and panels */

struct lu_options lu_options;

static yoke_command command;
static const struct lu_action *action;

yoke_status lu_allocate_matrix(yoke_dense *matrix)
{
    matrix->values = yoke_bulk_allocate((size_t)(matrix->rows * matrix->columns) * sizeof(double));
    if (!matrix->values)
        return YOKE_FAIL(YOKE_FAILED, "not enough memory for a matrix of %" PRId64 " x %" PRId64, matrix->rows,
                         matrix->columns);
    return YOKE_OK;
}

static yoke_status write_solution(const yoke_case *run, const char *path)
{
    return yoke_dense_write(path, &((const struct lu_state *)run->state)->solution);
}

static const yoke_output solution_output = { yoke_dense_accept, write_solution };

static const yoke_option table[] = {
    { "size", "N", "Generate a random N x N system", .integer = &lu_options.size, .min = 1, .max = YOKE_LU_MAX_SIZE },
    { "right-sides", "N", "Its right-hand sides, for solve (default: 1)", .integer = &lu_options.right_sides, .min = 1,
      .max = YOKE_LU_MAX_SIZE },
    { "refine", NULL,
      "Factor in single precision and refine to a double-precision residual; if that fails, factor again in double",
      .flag = &lu_options.method.refine },
    { "output", "FILE", "The solution as .mtx, .npy or .csv; - is Matrix Market on stdout. May be repeated",
      .output = &solution_output, .letter = 'o' },
    { 0 },
};

static yoke_status plan(yoke_plan *cases)
{
    const char *word = cases->operand_count ? cases->operands[0] : "";
    action = strcmp(word, lu_solve.name) == 0 ? &lu_solve : strcmp(word, lu_hpl.name) == 0 ? &lu_hpl : NULL;
    if (!action)
        return YOKE_FAIL(YOKE_INVALID, "begin with solve or hpl, as in \"solve A.mtx B.mtx\"; --help has examples");
    if (cases->operand_count > 1)
        command.no_output = "the solution was not saved; add -o X.mtx, -o X.npy or -o X.csv";
    return action->plan(cases->operand_count - 1);
}

static yoke_status read_system(yoke_case *run)
{
    return action->read(run);
}

static yoke_status compute(yoke_case *run)
{
    const yoke_dense *solution = &((const struct lu_state *)run->state)->solution;
    YOKE_TRY(action->compute(run));

    const double size = (double)solution->rows;
    run->work = yoke_lu_operations(solution->rows) + 2 * size * size * (double)(solution->columns - 1);
    return YOKE_OK;
}

static yoke_status check(yoke_case *run)
{
    return yoke_rank(run->runtime) == 0 ? action->check(run) : YOKE_OK;
}

static void describe(yoke_case *run)
{
    const struct lu_state *state = run->state;
    const yoke_lu_report *report = &state->report;
    json_object_update_new(
        run->result,
        json_pack("{so so sI sI si sb sb sI si si}", "scaled_residual", yoke_json_real(report->scaled_residual),
                  "rcond", yoke_json_real(report->rcond), "size", (json_int_t)state->solution.rows, "right_sides",
                  (json_int_t)state->solution.columns, "refinements", report->refinements, "fell_back",
                  report->fell_back, "equilibrated", report->equilibrated, "block", (json_int_t)report->block,
                  "process_rows", report->process_rows, "process_columns", report->process_columns));
    action->describe(run);
    if (report->fell_back)
        fputs("factored in double precision, as refinement did not converge or B is too wide for it to pay\n",
              run->text);
    else if (lu_options.method.refine)
        fprintf(run->text, "factored in single precision; refinement steps: %d\n", report->refinements);

    /* Two sound solutions differ by rounding times the condition number. */
    yoke_digest_reals(run, "solution", state->solution.values, state->solution.rows * state->solution.columns,
                      fmax(1e-6, 100 * DBL_EPSILON / report->rcond));
}

static void release(yoke_case *run)
{
    struct lu_state *state = run->state;
    yoke_bulk_free(state->matrix.values);
    yoke_bulk_free(state->right_sides.values);
    yoke_bulk_free(state->solution.values);
}

/* Beside the factors and the substitution there are the residuals, and a few passes over each matrix. */
static double system_work(const yoke_case *run)
{
    const yoke_dense *solution = &((const struct lu_state *)run->state)->solution;
    const double size = (double)solution->rows, columns = (double)solution->columns;
    return yoke_lu_operations(solution->rows) + size * (4 * size * columns + PASSES_WORK * (size + 2 * columns));
}

static double refined_work(const yoke_case *run)
{
    return lu_options.method.refine ? system_work(run) : 0;
}

static const yoke_job_kind kinds[] = {
    { "refined",
      "solve --size {size} --refine",
      { 1000, 1450, 2000, 2800 },
      { 1300 },
      refined_work,
      "lu_update",
      .tiles = true,
      .teams = true },
    { "double",
      "solve --size {size}",
      { 800, 1400, 2400 },
      { 1900 },
      system_work,
      "lu_update",
      .tiles = true,
      .teams = true },
    { 0 },
};

static yoke_command command = {
    .name = "yoke-lu",
    .usage = "solve A B\nsolve --size N\nhpl --size N",
    .doc = "Solves dense A X = B by Gaussian elimination with partial pivoting. solve reads Matrix Market (plain or "
           "gzipped), .npy or .csv files, and gives the residual and a condition estimate. hpl solves a random system "
           "whose solution is all ones, and prints HPL's result line and test. --tile is the width of a panel.",
    .example = "  yoke-lu solve A.mtx B.mtx -o X.mtx\n"
               "  yoke-lu solve A.npy b.csv --refine -o x.csv\n"
               "  mpirun -n 4 yoke-lu hpl --size 20000\n",
    .calibration = "hpl --size 1500\n"
                   "hpl --size 1500 --refine\n"
                   "solve --size 1000 --right-sides 50\n"
                   "solve --size 1000 --refine\n",
    .tuning = kinds,
    .options = table,
    .rate_unit = "flop/s",
    .state_bytes = sizeof(struct lu_state),
    .simulable = true,
    .plan = plan,
    .read = read_system,
    .compute = compute,
    .check = check,
    .describe = describe,
    .release = release,
};

int main(int argc, char **argv)
{
    return yoke_main(&command, argc, argv);
}
