/* yoke-qmc: points of the Sobol, Halton and MT19937 sequences, and integrals over the unit cube. */
#include "program.h"

#include <dlfcn.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

struct qmc_options qmc_options = {
    .scramble = QMC_UNSET, .function = QMC_UNSET, .count = 1 << 16, .leap = 1, .exact = NAN
};

const char *const qmc_sequence_names[QMC_KINDS] = { "sobol", "halton", "mt19937" };

static yoke_status accept_output(const char *path)
{
    qmc_options.writes = true;
    return qmc_options.integrates ? qmc_accept_stages(path) : qmc_accept_points(path);
}

static yoke_status write_output(const yoke_case *run, const char *path)
{
    return qmc_options.integrates ? qmc_write_stages(run, path) : qmc_write_points(run, path);
}

static const yoke_output output = { accept_output, write_output };

static const yoke_option table[] = {
    { .help = "The points:" },
    { "sequence", "sobol|halton|mt19937", "Default: sobol", .choice = &qmc_options.sequence },
    { "dimensions", "D", "Coordinates of a point", .integer = &qmc_options.dimensions, .min = 1,
      .max = YOKE_SEQUENCE_MAX_DIMENSIONS },
    { "count", "N", "Points, in each replicate of an integral (default: 65536)", .integer = &qmc_options.count,
      .min = 1, .max = 1e15 },
    { "size", "N", "The same as --count", .integer = &qmc_options.count, .min = 1, .max = 1e15 },
    { "start", "I", "Index of the first point, below 2^64 (default: 0)", .text = &qmc_options.start_text },
    { "leap", "L", "Take every Lth point (points only; default: 1)", .integer = &qmc_options.leap, .min = 1,
      .max = 1e15 },
    { "scramble", "none|random", "Of Sobol and Halton, from --seed (default: none for points, random for integrate)",
      .choice = &qmc_options.scramble },
    { "directions", "FILE", "Sobol direction numbers in Joe and Kuo's format (default: built in)",
      .text = &qmc_options.directions },

    { .help = "The integral:" },
    { "function", "F1|F2|F3|F4",
      "The product over the coordinates of x^3 + 3/4, |4x - 2|, (pi/2) sin(pi x) or (1 + 1/d) x^(1/d)",
      .choice = &qmc_options.function },
    { "integrand", "LIB.so", "A shared library that defines yoke_integrand()", .text = &qmc_options.integrand },
    { "replicates", "R", "Independent randomisations (default: 32, or 1 if unscrambled)",
      .integer = &qmc_options.replicates, .min = 1, .max = YOKE_QMC_MOST_REPLICATES },
    { "confidence", "P", "Of the interval (default: 0.95)", .real = &qmc_options.confidence, .min = 0.5,
      .max = 0.999999 },
    { "exact", "V", "The true integral of --integrand, for the plot", .real = &qmc_options.exact },

    { .help = "Results:" },
    { "output", "FILE",
      "Points as .npy or .csv, or an integral's convergence as .csv or .svg; - is CSV on stdout. May be repeated",
      .output = &output, .letter = 'o' },
    { "plot", "SVG", "Error against the number of points, for all three sequences", .output = &qmc_plot_output },
    { 0 },
};

/* A long double holds every index exactly, whether it is written in full or as 1e18. */
static yoke_status plan_start(struct qmc_options *options)
{
    _Static_assert(LDBL_MANT_DIG >= 64, "an index needs 64 bits");
    char *end;
    const long double start = strtold(options->start_text, &end);
    if (*end || !(start >= 0 && start <= UINT64_MAX) || start != truncl(start))
        return YOKE_FAIL(YOKE_INVALID, "--start is \"%s\"; give a whole number from 0 to 2^64 - 1",
                         options->start_text);
    options->start = (uint64_t)start;
    return YOKE_OK;
}

static yoke_status plan_integral(struct qmc_options *options)
{
    const bool built_in = options->function != QMC_UNSET;
    if (built_in == (options->integrand != NULL))
        return YOKE_FAIL(YOKE_INVALID, "give either --function F1|F2|F3|F4 or --integrand LIB.so");
    if (options->leap != 1)
        return YOKE_FAIL(YOKE_INVALID, "--leap spoils the balance of an integral's points; leave it out");
    if (built_in && !isnan(options->exact))
        return YOKE_FAIL(YOKE_INVALID, "--exact is for --integrand; F1 to F4 integrate to 1");
    if (options->scramble == 0 && options->sequence != YOKE_MT19937 && options->replicates > 1)
        return YOKE_FAIL(YOKE_INVALID, "replicates of unscrambled points are all alike; leave out --scramble none");
    options->exact = built_in ? 1 : options->exact;
    return YOKE_OK;
}

static yoke_status plan(yoke_plan *cases)
{
    struct qmc_options *options = &qmc_options;
    const char *action = cases->operand_count == 1 ? cases->operands[0] : "";
    options->integrates = strcmp(action, "integrate") == 0;
    if (!options->integrates && strcmp(action, "points") != 0)
        return YOKE_FAIL(YOKE_INVALID, "give one command, points or integrate; --help has examples");
    if (!options->dimensions)
        return YOKE_FAIL(YOKE_INVALID, "give --dimensions D, the number of coordinates of a point");
    if (options->start_text)
        YOKE_TRY(plan_start(options));
    if ((uint64_t)options->count - 1 > (UINT64_MAX - options->start) / (uint64_t)options->leap)
        return YOKE_FAIL(YOKE_INVALID, "the last point lies beyond index 2^64 - 1; lower --start, --count or --leap");
    if (options->scramble == QMC_UNSET)
        options->scramble = options->integrates;
    if (options->integrates)
        return plan_integral(options);
    if (options->function != QMC_UNSET || options->integrand || options->replicates || options->confidence > 0 ||
        !isnan(options->exact))
        return YOKE_FAIL(YOKE_INVALID, "--function, --integrand, --replicates, --confidence and --exact are for "
                                       "yoke-qmc integrate");
    return YOKE_OK;
}

/* Only rank 0 need see the file. Collective. */
static yoke_status load_directions(yoke_case *run)
{
    struct qmc_job *state = run->state;
    const int dimensions = state->spec.dimensions;
    const size_t bytes = (size_t)dimensions * sizeof *state->directions;
    state->directions = calloc(1, bytes);
    yoke_status status = state->directions ? YOKE_OK : YOKE_FAIL(YOKE_FAILED, "not enough memory for --directions");
    if (status == YOKE_OK && yoke_rank(run->runtime) == 0)
        status = qmc_read_directions(qmc_options.directions, dimensions, state->directions);
    YOKE_TRY(yoke_agree(run->runtime, status));
    yoke_broadcast(run->runtime, state->directions, bytes);
    state->spec.directions = state->directions;
    state->spec.direction_count = dimensions - 1;
    return YOKE_OK;
}

static yoke_status read_case(yoke_case *run)
{
    struct qmc_job *state = run->state;
    yoke_broadcast(run->runtime, &qmc_options.plots, sizeof qmc_options.plots);
    state->spec = (yoke_sequence_spec){ .kind = (yoke_sequence_kind)qmc_options.sequence,
                                        .dimensions = (int)qmc_options.dimensions,
                                        .scrambled = qmc_options.scramble,
                                        .seed = run->seed };
    const bool uses_sobol = state->spec.kind == YOKE_SOBOL || qmc_options.plots;
    if (qmc_options.directions && !uses_sobol)
        return YOKE_FAIL(YOKE_INVALID, "--directions is for --sequence sobol");
    if (qmc_options.directions)
        YOKE_TRY(load_directions(run));
    else if (uses_sobol && state->spec.dimensions > YOKE_SOBOL_BUILT_IN_DIMENSIONS)
        return YOKE_FAIL(YOKE_INVALID,
                         "Sobol has %d dimensions built in; for %d, give Joe and Kuo's file new-joe-kuo-6.21201 as "
                         "--directions",
                         YOKE_SOBOL_BUILT_IN_DIMENSIONS, state->spec.dimensions);
    return qmc_options.integrates ? qmc_prepare_integral(run) : qmc_prepare_points(run);
}

static void free_sequences(struct qmc_job *state)
{
    for (int kind = 0; kind < QMC_KINDS; kind++) {
        yoke_sequence_free(state->sequences[kind]);
        state->sequences[kind] = NULL;
    }
}

static yoke_status create_sequences(struct qmc_job *state)
{
    free_sequences(state);
    for (int kind = 0; kind < QMC_KINDS; kind++) {
        yoke_sequence_spec spec = state->spec;
        spec.kind = (yoke_sequence_kind)kind;
        spec.scrambled = spec.scrambled && kind != YOKE_MT19937;
        if (kind == qmc_options.sequence || qmc_options.plots)
            YOKE_TRY(yoke_sequence_create(&spec, &state->sequences[kind]));
    }
    return YOKE_OK;
}

/* Making the tables is part of the measured work. */
static yoke_status compute(yoke_case *run)
{
    YOKE_TRY(yoke_agree(run->runtime, create_sequences(run->state)));
    return qmc_options.integrates ? qmc_integrate(run) : qmc_make_points(run);
}

static yoke_status check(yoke_case *run)
{
    return qmc_options.integrates ? qmc_check_integral(run) : qmc_check_points(run);
}

static void describe(yoke_case *run)
{
    json_object_update_new(run->result,
                           json_pack("{ss sI sI}", "sequence", qmc_sequence_names[qmc_options.sequence], "dimensions",
                                     (json_int_t)qmc_options.dimensions, "count", (json_int_t)qmc_options.count));
    (qmc_options.integrates ? qmc_describe_integral : qmc_describe_points)(run);
}

static void release(yoke_case *run)
{
    struct qmc_job *state = run->state;
    free_sequences(state);
    free(state->directions);
    free(state->points);
    if (state->library)
        dlclose(state->library);
}

static double points_work(const yoke_case *run)
{
    const yoke_sequence_spec *spec = &((const struct qmc_job *)run->state)->spec;
    return qmc_options.integrates ? 0 : yoke_qmc_points_work(spec->kind, spec->dimensions, qmc_options.count);
}

/* A plot integrates with every sequence. The cost of a user's integrand is unknown, so it is not tuned. */
static double integral_work(const yoke_case *run)
{
    const struct qmc_job *state = run->state;
    yoke_sequence_spec spec = state->spec;
    double work = 0;
    for (int kind = 0; kind < QMC_KINDS && !qmc_options.integrand; kind++) {
        spec.kind = (yoke_sequence_kind)kind;
        if (kind == qmc_options.sequence || qmc_options.plots)
            work += yoke_qmc_integrate_work(&spec, &state->problem);
    }
    return work;
}

static const yoke_job_kind tuning[] = {
    { "points", "points --dimensions 16 --count {size}", .install = { 6000000, 18000000, 54000000 },
      .validate = { 30000000 }, .work = points_work, .codelet = "qmc_drop", .tiles = true, .teams = true },
    { "integral", "integrate --function F1 --dimensions 16 --count {size}", .install = { 120000, 360000, 1080000 },
      .validate = { 200000 }, .work = integral_work, .codelet = "qmc_integrate", .tiles = true, .teams = true },
    { 0 },
};

static const yoke_command command = {
    .name = "yoke-qmc",
    .usage = "points --dimensions D\nintegrate --dimensions D --function F\nintegrate --dimensions D --integrand LIB",
    .doc = "Makes points of the Sobol, Halton or MT19937 sequence, or integrates over the unit cube with them and "
           "gives a standard error. Without -o, points are made in buffers and dropped.",
    .example = "  yoke-qmc points --sequence halton --dimensions 5 --count 1000 -o points.csv\n"
               "  yoke-qmc integrate --function F3 --dimensions 8 --plot error.svg\n"
               "  mpirun -n 4 yoke-qmc integrate --integrand my.so --dimensions 16 --count 1e7\n",
    .calibration = "points --sequence sobol --dimensions 32 --count 4194304\n"
                   "points --sequence halton --dimensions 32 --count 1048576\n"
                   "points --sequence mt19937 --dimensions 32 --count 1048576\n"
                   "integrate --sequence sobol --function F1 --dimensions 32\n"
                   "integrate --sequence halton --function F3 --dimensions 16\n"
                   "integrate --sequence mt19937 --function F2 --dimensions 16\n",
    .tuning = tuning,
    .options = table,
    .rate_unit = "numbers/s",
    .state_bytes = sizeof(struct qmc_job),
    .simulable = true,
    .plan = plan,
    .read = read_case,
    .compute = compute,
    .check = check,
    .describe = describe,
    .release = release,
};

int main(int argc, char **argv)
{
    return yoke_main(&command, argc, argv);
}
