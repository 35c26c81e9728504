/* yoke-lu hpl: a random system whose solution is all ones, with the result in the columns that HPL prints. */
#include "program.h"

#include <inttypes.h>
#include <math.h>

static yoke_status plan(int file_count)
{
    if (file_count || !lu_options.size || lu_options.right_sides)
        return YOKE_FAIL(YOKE_INVALID, "hpl takes --size N, and makes its own matrix and right-hand side");
    return YOKE_OK;
}

static yoke_status make_room(yoke_case *run)
{
    struct lu_state *state = run->state;
    state->solution = (yoke_dense){ .rows = lu_options.size, .columns = 1 };
    return yoke_rank(run->runtime) == 0 ? lu_allocate_matrix(&state->solution) : YOKE_OK;
}

static yoke_status compute(yoke_case *run)
{
    struct lu_state *state = run->state;
    const yoke_lu_hpl_system system = { .size = lu_options.size, .seed = run->seed };
    YOKE_TRY(yoke_lu_hpl(run->runtime, &system, &lu_options.method, state->solution.values, &state->report));
    if (!(state->report.scaled_residual < YOKE_LU_RESIDUAL_LIMIT))
        return YOKE_FAIL(YOKE_FAILED, "HPL's test FAILED: the scaled residual is %.3g, and must be below %d",
                         state->report.scaled_residual, YOKE_LU_RESIDUAL_LIMIT);
    return YOKE_OK;
}

/* The condition number of a random matrix is about n, but exceeds t n with a probability of about 1 / t. */
static yoke_status check(yoke_case *run)
{
    const yoke_dense *solution = &((const struct lu_state *)run->state)->solution;
    const double size = (double)solution->rows, limit = 1e4 * size * size * DBL_EPSILON;
    for (int64_t i = 0; i < solution->rows; i++)
        if (!(fabs(solution->values[i] - 1) <= limit))
            return YOKE_FAIL(YOKE_FAILED, "check failed: unknown %" PRId64 " is %.17g, not 1", i + 1,
                             solution->values[i]);
    yoke_note(run->runtime, "check passed: every unknown is within %.2g of 1", limit);
    return YOKE_OK;
}

static void print_rule(FILE *text, char mark)
{
    for (int i = 0; i < 80; i++)
        fputc(mark, text);
    fputc('\n', text);
}

/* Scripts find HPL's line by its first letters, which stand for wall time and a row-major grid of ranks. */
static void describe(yoke_case *run)
{
    const yoke_lu_report *report = &((const struct lu_state *)run->state)->report;
    const double gflops = yoke_lu_operations(lu_options.size) / report->solve_s / 1e9;
    const char *variant = lu_options.method.refine && !report->fell_back ? "WRyoke32" : "WRyoke64";

    json_object_update_new(run->result,
                           json_pack("{so so so}", "solve_s", yoke_json_real(report->solve_s), "gflops",
                                     yoke_json_real(gflops), "forward_error", yoke_json_real(report->forward_error)));
    print_rule(run->text, '=');
    fprintf(run->text, "%-8s%12s %5s %5s %5s %18s %22s\n", "T/V", "N", "NB", "P", "Q", "Time", "Gflops");
    print_rule(run->text, '-');
    fprintf(run->text, "%-8s%12" PRId64 " %5" PRId64 " %5d %5d %18.2f %22.4e\n", variant, lu_options.size,
            report->block, report->process_rows, report->process_columns, report->solve_s, gflops);
    print_rule(run->text, '-');
    fprintf(run->text, "||Ax-b||_oo/(eps*(||A||_oo*||x||_oo+||b||_oo)*N)= %16.8e ...... PASSED\n",
            report->scaled_residual);
    print_rule(run->text, '=');
    fprintf(run->text, "largest |x - 1| %.3g\n", report->forward_error);
}

const struct lu_action lu_hpl = { "hpl", plan, make_room, compute, check, describe };
