/* yoke-2sls: data and a model of simultaneous equations in, and estimates with their tests out. */
#include "program.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* For a value of the data, in operations. Wide data are copied into fresh memory, and go through slow panels. */
enum { NARROW_VALUE_WORK = 100, WIDE_VALUE_WORK = 1500 };

struct tsls_options tsls_options = { .endogenous_terms = -1, .exogenous_terms = -1 };

static const yoke_option table[] = {
    { .help = "A model as zero patterns, instead of MODEL.txt:" },
    { "b-pattern", "FILE", "B as .csv, .mtx or .npy: a non-zero at (i, j) puts endogenous variable j in equation i",
      .text = &tsls_options.b_path },
    { "g-pattern", "FILE", "G, the same for the exogenous variables", .text = &tsls_options.g_path },
    { "intercept", NULL, "Add an intercept to each of these equations", .flag = &tsls_options.intercept },

    { .help = "A generated model:" },
    { "size", "EQUATIONSxEXOGENOUSxROWS", "Generate the model and its data", .integer = tsls_options.size, .length = 3,
      .separator = 'x', .min = 1, .max = YOKE_SEM_MAX_ROWS },
    { "endogenous-terms", "N", "In each equation (default: 2)", .integer = &tsls_options.endogenous_terms,
      .max = YOKE_SEM_MAX_VARIABLES },
    { "exogenous-terms", "N", "In each equation, beside the intercept (default: 5)",
      .integer = &tsls_options.exogenous_terms, .max = YOKE_SEM_MAX_VARIABLES },

    { .help = "Results:" },
    { "output", "FILE", "The estimates as .csv, or the readable tables as .txt; - is CSV on stdout. May be repeated",
      .output = &tsls_estimates_output, .letter = 'o' },
    { "fit", "CSV", "Each equation's fit, Sargan test and identification", .output = &tsls_fit_output },
    { "first-stage", "CSV", "The F test of each endogenous term's instruments", .output = &tsls_first_stage_output },
    { "save-model", "FILE", "The model as formulas", .output = &tsls_model_output },
    { "save-data", "CSV", "The rows and columns that were used", .output = &tsls_data_output },
    { 0 },
};

static yoke_status plan(yoke_plan *cases)
{
    const bool generated = tsls_options.size[0], patterns = tsls_options.b_path || tsls_options.g_path;
    const int operands = generated ? 0 : patterns ? 1 : 2;
    if (cases->operand_count != operands || (patterns && (generated || !tsls_options.b_path || !tsls_options.g_path)))
        return YOKE_FAIL(YOKE_INVALID, "give DATA.csv and MODEL.txt, or DATA.csv with --b-pattern and --g-pattern, or "
                                       "--size; --help has examples");
    if (tsls_options.intercept && !patterns)
        return YOKE_FAIL(YOKE_INVALID, "--intercept goes with patterns; a formula has one unless it says - 1");
    if (!generated && (tsls_options.endogenous_terms >= 0 || tsls_options.exogenous_terms >= 0))
        return YOKE_FAIL(YOKE_INVALID, "--endogenous-terms and --exogenous-terms go with --size");
    return YOKE_OK;
}

static yoke_status read_files(char *const *paths, struct tsls_state *state)
{
    yoke_data_file data = { .path = paths[0] };
    YOKE_TRY(yoke_table_open(data.path, &data.table));
    yoke_status status = tsls_options.b_path ? yoke_patterns_read(tsls_options.b_path, tsls_options.g_path,
                                                                  tsls_options.intercept, &data, &state->system)
                                             : yoke_formulas_read(paths[1], &data, &state->system);
    if (status == YOKE_OK)
        status = yoke_sample_read(&data, &state->system, &state->sample);
    yoke_table_close(data.table);
    return status;
}

static yoke_status load(yoke_case *run, double available_bytes)
{
    struct tsls_state *state = run->state;
    const yoke_sample *sample = &state->sample;
    YOKE_TRY(tsls_options.size[0] ? tsls_generate(run->seed, available_bytes, &state->system, &state->sample)
                                  : read_files(run->plan->operands, state));
    if (sample->dropped)
        yoke_note(run->runtime, "dropped %" PRId64 " of %" PRId64 " rows for missing values", sample->dropped,
                  sample->rows + sample->dropped);
    if (sample->rows <= state->system.exogenous)
        yoke_note(run->runtime,
                  "%" PRId64 " rows are too few for %" PRId64 " instruments: if these fit every row, the "
                  "estimates are those of ordinary least squares",
                  sample->rows, state->system.exogenous);
    state->fits = calloc((size_t)state->system.equation_count, sizeof *state->fits);
    state->coefficients = calloc((size_t)state->system.term_count, sizeof *state->coefficients);
    return state->fits && state->coefficients ? YOKE_OK : TSLS_NO_MEMORY();
}

static yoke_status read_input(yoke_case *run)
{
    struct tsls_state *state = run->state;
    const double available_bytes = yoke_leader_bytes(run->runtime);
    YOKE_TRY(yoke_agree(run->runtime, yoke_rank(run->runtime) == 0 ? load(run, available_bytes) : YOKE_OK));
    yoke_broadcast(run->runtime, &state->sample.rows, sizeof state->sample.rows);
    return yoke_system_share(run->runtime, &state->system);
}

static yoke_status compute(yoke_case *run)
{
    struct tsls_state *state = run->state;
    const yoke_system *system = &state->system;
    const yoke_sem_data data = { state->sample.rows, system->exogenous, system->endogenous, state->sample.values };
    run->work = (double)system->equation_count;
    yoke_sem_factor_free(state->factor);
    state->factor = NULL;
    YOKE_TRY(yoke_sem_factorize(run->runtime, &data, &state->factor));
    return yoke_sem_solve(run->runtime, state->factor, system->equations, system->equation_count, state->fits,
                          state->coefficients);
}

static void release(yoke_case *run)
{
    struct tsls_state *state = run->state;
    yoke_system_free(&state->system);
    yoke_sem_factor_free(state->factor);
    yoke_bulk_free(state->sample.values);
    free(state->fits);
    free(state->coefficients);
}

/* The QR of the data, passes over them, and a small QR for each equation, of at most as many rows as instruments. */
static double system_work(const yoke_case *run, double value_work)
{
    const struct tsls_state *state = run->state;
    const yoke_system *system = &state->system;
    const double n = (double)(system->exogenous + system->endogenous), rows = fmax((double)state->sample.rows, n);
    double work = 2 * n * n * (rows - n / 3) + value_work * rows * n;
    for (int64_t e = 0; e < system->equation_count; e++) {
        const double terms = (double)system->equations[e].term_count;
        work += 20 * (terms + 1) * n + 10 * terms * terms * (double)system->exogenous;
    }
    return work;
}

static double narrow_work(const yoke_case *run)
{
    const yoke_system *system = &((const struct tsls_state *)run->state)->system;
    return system->exogenous + system->endogenous <= YOKE_SEM_NARROW_COLUMNS ? system_work(run, NARROW_VALUE_WORK) : 0;
}

static double wide_work(const yoke_case *run)
{
    return system_work(run, WIDE_VALUE_WORK);
}

static const yoke_job_kind kinds[] = {
    { "narrow",
      "--size 20x40x{size}",
      { 40000, 100000, 250000 },
      { 60000 },
      narrow_work,
      "sem_band",
      .tiles = true,
      .host_only = true },
    { "wide",
      "--size {size}x{size}x2500",
      { 150, 350, 800 },
      { 230 },
      wide_work,
      "sem_update",
      .tiles = true,
      .teams = true },
    { 0 },
};

static const yoke_command command = {
    .name = "yoke-2sls",
    .usage = "DATA.csv MODEL.txt\nDATA.csv --b-pattern B --g-pattern G\n--size EQUATIONSxEXOGENOUSxROWS",
    .doc =
        "Estimates simultaneous equations, Y = Y B' + X G' + u, by two-stage least squares. MODEL.txt has a line such "
        "as \"demand: consump ~ price + income\" for each equation, and a line such as \"instruments: ~ income + "
        "trend\" with all exogenous variables. If an equation is not identified, the others are still solved and "
        "the exit status is 2.",
    .example = "  yoke-2sls kmenta.csv kmenta.txt -o estimates.csv --fit fit.csv\n"
               "  yoke-2sls data.csv --b-pattern B.csv --g-pattern G.csv --intercept\n"
               "  mpirun -n 4 yoke-2sls --size 1000x1000x5000 -o estimates.csv --check\n",
    .calibration = "--size 30x60x1500\n"
                   "--size 300x300x2000\n"
                   "--size 200x200x1000 --endogenous-terms 30 --exogenous-terms 50\n",
    .tuning = kinds,
    .options = table,
    .rate_unit = "equations/s",
    .state_bytes = sizeof(struct tsls_state),
    .simulable = true,
    .plan = plan,
    .read = read_input,
    .compute = compute,
    .check = tsls_check,
    .describe = tsls_describe,
    .judge = tsls_judge,
    .release = release,
};

int main(int argc, char **argv)
{
    return yoke_main(&command, argc, argv);
}
