/* yoke-green: sources and observers in, and the Green's function between them out. */
#include "program.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct green_options green_options = { .problem = { .a = NAN, .b = NAN, .k = NAN }, .near = 0.5, .clump = 1 };

static const yoke_option table[] = {
    { .help = "The walls and the wave, unless PAIRS.csv has these columns (lengths in any one unit):" },
    { "a", "A", "Distance between the plates, or the guide's side along x", .real = &green_options.problem.a,
      YOKE_POSITIVE },
    { "b", "B", "The guide's side along y", .real = &green_options.problem.b, YOKE_POSITIVE },
    { "k", "K", "Wavenumber, 2 pi over the wavelength", .real = &green_options.problem.k, YOKE_NOT_NEGATIVE },

    { .help = "The points, in place of PAIRS.csv:" },
    { "sources", "CSV", "Columns x, y, z; for plates y, z", .text = &green_options.sources },
    { "observers", "CSV", "The same; each is paired with every source", .text = &green_options.observers },
    { "field", "COLSxROWS", "Observers on a grid: columns along z, and rows from wall to wall through the first source",
      .integer = green_options.field, .min = 1, .max = 1e6, .length = 2, .separator = 'x' },
    { "source", "[X,]Y", "The source of --field, at z = 0, in place of --sources", .real = green_options.source,
      YOKE_NOT_NEGATIVE, .length = 2, .given = &green_options.source_given },
    { "length", "L", "The extent of --field along z (default: that of square cells)", .real = &green_options.length,
      YOKE_POSITIVE },
    { "random", "N", "Generate a list of N pairs", .integer = &green_options.random, .min = 1, .max = GREEN_MAX_PAIRS },
    { "near", "SHARE", "Those with |dz| from 0.0001 a to 0.1 a; the rest have 0.5 a to 5 a (default: 0.5)",
      .real = &green_options.near, .min = 0, .max = 1 },
    { "clump", "N", "So many pairs in a row are all near or all far (default: 1)", .integer = &green_options.clump,
      .min = 1, .max = GREEN_MAX_PAIRS },
    { "size", "MxN", "Generate M sources and N observers, over a length of 4 a", .integer = green_options.size,
      .min = 1, .max = 1e9, .length = 2, .separator = 'x' },

    { .help = "The series:" },
    { "method", "auto|ewald|kummer|modal", "Default: for each pair the cheaper of ewald and modal",
      .choice = &green_options.method },
    { "tolerance", "T", "What a series may leave out, relative to its leading terms (default: 1e-13)",
      .real = &green_options.problem.tolerance, .min = 1e-16, .max = 0.1 },
    { "terms", "N", "Sum N modes for every pair instead", .integer = &green_options.problem.terms, .min = 1,
      .max = YOKE_GREEN_MAX_TERMS },
    { "split", "E", "Ewald's parameter, an inverse length (default: from a, b and k)",
      .real = &green_options.problem.split, YOKE_POSITIVE },

    { .help = "Results:" },
    { "output", "FILE", "The values as .csv or .npy, or the field as .png; - is CSV on stdout. May be repeated",
      .output = &green_output, .letter = 'o' },
    { "part", "re|im|abs", "What the picture shows (default: re)", .choice = &green_options.part },
    { 0 },
};

static yoke_status plan_points(const struct green_options *options)
{
    const bool field = options->field[0], source = options->source_given;
    const int inputs = !!options->pairs + !!options->random + !!options->size[0] + !!options->observers + field;
    if (inputs != 1 || (options->observers && !options->sources) || (options->sources && !options->observers && !field))
        return YOKE_FAIL(YOKE_INVALID, "give one of PAIRS.csv, --sources with --observers, --field, --random and "
                                       "--size; --help has examples");
    if ((source || options->length > 0) && !field)
        return YOKE_FAIL(YOKE_INVALID, "--source and --length belong to --field");
    if (source && options->sources)
        return YOKE_FAIL(YOKE_INVALID, "give --source or --sources, not both");
    if (source && options->source_given != 1 + green_is_guide())
        return YOKE_FAIL(YOKE_INVALID, "--source takes Y for plates, and X,Y for a guide");
    return YOKE_OK;
}

/* Generated points get plates a unit apart, or WR-90 in millimetres, with a few modes propagating. The user's own
 * points have a unit that only the user knows. */
static yoke_status plan_walls(struct green_options *options)
{
    yoke_green_problem *problem = &options->problem;
    const bool guide = green_is_guide();
    if (!guide && !isnan(problem->b))
        return YOKE_FAIL(YOKE_INVALID, "plates have no --b; --a is the distance between them");
    if (options->pairs)
        return YOKE_OK;
    if (!options->sources) {
        problem->a = !isnan(problem->a) ? problem->a : guide ? 22.86 : 1;
        problem->b = !isnan(problem->b) ? problem->b : problem->a / 2.25;
        problem->k = !isnan(problem->k) ? problem->k : (guide ? 16 : 8) / problem->a;
    }
    if (isnan(problem->a) || isnan(problem->k) || (guide && isnan(problem->b)))
        return YOKE_FAIL(YOKE_INVALID, "--sources needs %s", guide ? "--a, --b and --k" : "--a and --k");
    return yoke_green_check(problem);
}

static yoke_status plan(yoke_plan *cases)
{
    struct green_options *options = &green_options;
    const char *geometry = cases->operand_count ? cases->operands[0] : "";
    const bool guide = strcmp(geometry, "guide") == 0;
    if ((!guide && strcmp(geometry, "plates") != 0) || cases->operand_count > 2)
        return YOKE_FAIL(YOKE_INVALID, "give plates or guide, and then at most one file; --help has examples");
    if (options->problem.terms && options->problem.tolerance > 0)
        return YOKE_FAIL(YOKE_INVALID, "give --tolerance or --terms, not both");
    options->problem.geometry = guide ? YOKE_GREEN_GUIDE : YOKE_GREEN_PLATES;
    options->problem.method = (yoke_green_method)options->method;
    options->pairs = cases->operand_count == 2 ? cases->operands[1] : NULL;
    YOKE_TRY(plan_points(options));
    return plan_walls(options);
}

static void add_report(yoke_green_report *total, const yoke_green_report *part)
{
    total->terms += part->terms;
    total->ewald_pairs += part->ewald_pairs;
    total->kummer_pairs += part->kummer_pairs;
    total->modal_pairs += part->modal_pairs;
    total->coincident_pairs += part->coincident_pairs;
    total->by_terms |= part->by_terms;
    if (part->propagating_modes > total->propagating_modes)
        total->propagating_modes = part->propagating_modes;
    total->split = fmax(total->split, part->split);
}

static yoke_status compute(yoke_case *run)
{
    struct green_state *state = run->state;
    const struct green_job *job = &state->job;
    run->work = (double)job->pair_count;
    if (job->matrix)
        return yoke_green_matrix(run->runtime, &state->groups->problem, job->source_count, state->sources,
                                 job->observer_count, state->observers, state->values, &state->report);

    const bool leads = yoke_rank(run->runtime) == 0;
    state->report = (yoke_green_report){ 0 };
    for (const struct green_group *group = state->groups; group < state->groups + job->group_count; group++) {
        yoke_green_report report;
        YOKE_TRY(yoke_green_pairs(
            run->runtime, &group->problem, group->count, leads ? state->sources + group->first : NULL,
            leads ? state->observers + group->first : NULL, leads ? state->values + group->first : NULL, &report));
        add_report(&state->report, &report);
    }
    return YOKE_OK;
}

static void release(yoke_case *run)
{
    struct green_state *state = run->state;
    free(state->groups);
    yoke_bulk_free(state->sources);
    yoke_bulk_free(state->observers);
    yoke_bulk_free(state->values);
    free(state->places);
}

/* A list may have a group for each pair, so a few groups stand for all. */
static double list_work(const yoke_case *run)
{
    enum { SAMPLED_GROUPS = 8 };
    const struct green_state *state = run->state;
    const struct green_job *job = &state->job;
    double work = 0, pairs = 0;
    for (int64_t i = 0; i < job->group_count; i += 1 + job->group_count / SAMPLED_GROUPS) {
        const struct green_group *group = &state->groups[i];
        work += yoke_green_work(&group->problem, false, group->count, state->sources + group->first, group->count,
                                state->observers + group->first);
        pairs += (double)group->count;
    }
    return pairs > 0 ? work * (double)job->pair_count / pairs : 0;
}

static double matrix_work(const yoke_case *run)
{
    const struct green_state *state = run->state;
    const struct green_job *job = &state->job;
    if (!job->matrix)
        return 0;
    return yoke_green_work(&state->groups->problem, true, job->source_count, state->sources, job->observer_count,
                           state->observers);
}

static const yoke_job_kind kinds[] = {
    { "matrix",
      "guide --size {size}x{size}",
      { 350, 620, 1100 },
      { 830 },
      matrix_work,
      "green_sum",
      .tiles = true,
      .teams = true },
    { "list",
      "guide --random {size}",
      { 100000, 300000, 1000000 },
      { 170000 },
      list_work,
      "green_sum",
      .tiles = true,
      .teams = true },
    { 0 },
};

static const yoke_command command = {
    .name = "yoke-green",
    .usage = "plates|guide PAIRS.csv\n"
             "plates|guide --sources CSV --observers CSV\n"
             "plates|guide --field COLSxROWS\n"
             "plates|guide --random N",
    .doc = "Evaluates the Helmholtz Green's function of a line source between parallel plates, or of a point source in "
           "a rectangular guide, with G = 0 on the walls and the time factor exp(-i omega t). PAIRS.csv has the "
           "columns a,k,ys,y,dz for plates, and a,b,k,xs,ys,x,y,dz for a guide.",
    .example = "  yoke-green plates pairs.csv -o values.csv\n"
               "  yoke-green guide --a 22.86 --b 10.16 --k 0.7 --sources s.csv --observers o.csv -o matrix.npy\n"
               "  yoke-green plates --k 20 --source 0.3 --field 1200x300 -o field.png\n"
               "  mpirun -n 4 yoke-green guide --random 1e7 --check\n",
    .calibration = "plates --random 200000\n"
                   "plates --random 2000 --method kummer\n"
                   "plates --size 400x400\n"
                   "guide --random 100000\n"
                   "guide --size 300x300\n"
                   "guide --random 8 --method modal --terms 500000\n",
    .tuning = kinds,
    .options = table,
    .rate_unit = "pairs/s",
    .no_output = "the values were not saved; add -o values.csv, -o values.npy or -o field.png",
    .state_bytes = sizeof(struct green_state),
    .simulable = true,
    .plan = plan,
    .read = green_read,
    .compute = compute,
    .check = green_check,
    .describe = green_describe,
    .release = release,
};

int main(int argc, char **argv)
{
    return yoke_main(&command, argc, argv);
}
