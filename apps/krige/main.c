/* yoke-krige: scattered points in, a map of predictions and variances out. */
#include "program.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static struct krige_options options = {
    .model = KRIGE_BEST_MODEL,
    .variogram = { .nugget = NAN, .psill = NAN, .range = NAN, .kappa = NAN, .azimuth_deg = NAN, .ratio = NAN },
    .neighbourhood.count = 10,
    .extent = { NAN },
    .cell = NAN,
};

static const yoke_option table[] = {
    { .help = "Points:" },
    { "x", "COL", "Column of eastings or longitudes, by name or number", .text = &options.columns.x },
    { "y", "COL", "Column of northings or latitudes", .text = &options.columns.y },
    { "z", "COL", "Column of the values to map", .text = &options.columns.z },
    { "crs", "CRS", "The system that x and y are in, such as EPSG:28992", .text = &options.crs },
    { "lonlat", NULL, "x and y are degrees, and distances are km", .flag = &options.lonlat },
    { "planar", NULL, "Treat x and y as a plane even if they seem to be degrees", .flag = &options.planar },
    { "random", "N[,N...]", "Make up N points instead; a list makes several sets", .integer = options.random, .min = 1,
      .max = 1e9, .length = KRIGE_MAX_RANDOM_SETS, .given = &options.random_count },
    { "clustered", NULL, "Put the random points in clusters", .flag = &options.clustered },

    { .help = "Variogram (what is not given is fitted):" },
    { "model", "sph|exp|gau|matern", "Default: the best fit of sph, exp and gau", .choice = &options.model },
    { "nugget", "V", "Semivariance just beyond distance 0", .real = &options.variogram.nugget, YOKE_NOT_NEGATIVE },
    { "psill", "V", "Partial sill: the sill less the nugget", .real = &options.variogram.psill, YOKE_NOT_NEGATIVE },
    { "range", "D", "Range parameter, as in gstat", .real = &options.variogram.range, YOKE_POSITIVE },
    { "kappa", "K", "Smoothness of matern (default: 0.5)", .real = &options.variogram.kappa, .min = 0.05, .max = 10 },
    { "azimuth", "DEG", "Major axis, clockwise from north (default: 0)", .real = &options.variogram.azimuth_deg,
      .min = -360, .max = 360 },
    { "ratio", "R", "Minor range over major range (default: 1)", .real = &options.variogram.ratio, .min = 1e-6,
      .max = 1 },
    { "cutoff", "D", "Longest lag (default: a third of the diagonal)", .real = &options.cutoff, YOKE_POSITIVE },
    { "width", "D", "Width of a lag (default: cutoff / 15)", .real = &options.width, YOKE_POSITIVE },

    { .help = "Neighbourhood:" },
    { "nmax", "N|all", "Use the nearest N points (default: 10)", .integer = &options.neighbourhood.count, .min = 1,
      .max = 1e9, .unlimited = "all" },
    { "maxdist", "D", "Use only points within D", .real = &options.neighbourhood.radius, YOKE_POSITIVE },

    { .help = "Results:" },
    { "output", "FILE",
      "The map, as .tif, .png, .npy or .csv; - is CSV on stdout. May be repeated. {} stands for each "
      "input's name",
      .output = &krige_map_output, .letter = 'o' },
    { "extent", "XMIN,YMIN,XMAX,YMAX", "Outer edges of the map (default: around the points)", .real = options.extent,
      .min = -1e100, .max = 1e100, .length = 4 },
    { "size", "COLSxROWS", "Default: square cells, 500 to 1000 on the longer side", .integer = options.size, .min = 1,
      .max = KRIGE_MAX_SIDE, .length = 2, .separator = 'x' },
    { "cell", "D", "Side of a cell, instead of --size", .real = &options.cell, YOKE_POSITIVE },
    { "cross-validate", NULL, "Also predict each point from the others", .flag = &options.cross_validate },
    { 0 },
};

static yoke_status plan_variogram(yoke_variogram *variogram)
{
    if (!isnan(variogram->kappa) && options.model == KRIGE_BEST_MODEL)
        options.model = YOKE_MATERN;
    if (!isnan(variogram->kappa) && options.model != YOKE_MATERN)
        return YOKE_FAIL(YOKE_INVALID, "--kappa belongs to --model matern");
    if (!isnan(variogram->azimuth_deg) && isnan(variogram->ratio))
        return YOKE_FAIL(YOKE_INVALID, "--azimuth has no effect without --ratio, the minor range over the major one");

    variogram->kappa = isnan(variogram->kappa) ? 0.5 : variogram->kappa;
    variogram->azimuth_deg = isnan(variogram->azimuth_deg) ? 0 : variogram->azimuth_deg;
    variogram->ratio = isnan(variogram->ratio) ? 1 : variogram->ratio;
    return YOKE_OK;
}

/* Random points fill the map, so that a benchmark has no empty margins. */
static void plan_random_extent(void)
{
    const double plane[] = { 0, 0, options.size[0] ? (double)options.size[0] : 1000,
                             options.size[1] ? (double)options.size[1] : 1000 };
    const double globe[] = { -180, -90, 180, 90 };
    memcpy(options.extent, options.lonlat ? globe : plane, sizeof options.extent);
}

static yoke_status plan(yoke_plan *cases)
{
    if ((cases->operand_count > 0) == (options.random_count > 0))
        return YOKE_FAIL(YOKE_INVALID, "give either a file of points or --random N; --help has examples");
    if (options.clustered && !options.random_count)
        return YOKE_FAIL(YOKE_INVALID, "--clustered belongs to --random N");
    if (options.lonlat && options.planar)
        return YOKE_FAIL(YOKE_INVALID, "give either --lonlat or --planar");
    if (options.size[0] && !isnan(options.cell))
        return YOKE_FAIL(YOKE_INVALID, "give either --size or --cell");
    if (!isnan(options.extent[0]) && (options.extent[0] >= options.extent[2] || options.extent[1] >= options.extent[3]))
        return YOKE_FAIL(YOKE_INVALID, "--extent is empty; its order is XMIN,YMIN,XMAX,YMAX");

    if (options.random_count && isnan(options.extent[0]))
        plan_random_extent();
    cases->case_count = cases->operand_count + options.random_count;
    return plan_variogram(&options.variogram);
}

static const char *name_case(const yoke_plan *cases, int index)
{
    static char random_names[KRIGE_MAX_RANDOM_SETS][YOKE_NAME_BYTES];
    if (cases->operand_count)
        return cases->operands[index];
    snprintf(random_names[index], sizeof random_names[index], "random%" PRId64, options.random[index]);
    return random_names[index];
}

/* One block holds both bands. */
static yoke_status allocate_map(struct krige_state *state, double available_bytes)
{
    const size_t huge_page_bytes = (size_t)2 << 20;
    const int64_t cells = state->raster.columns * state->raster.rows;
    const size_t bytes = 2 * (size_t)cells * sizeof(double);

    YOKE_TRY(yoke_check_memory((double)yoke_bulk_count((int64_t)bytes), available_bytes, "the map",
                               "give a smaller --size, or map it in parts with --extent"));
    if (!(state->prediction = yoke_bulk_aligned(huge_page_bytes, bytes)))
        return YOKE_FAIL(YOKE_FAILED, "not enough memory for the map");
    state->variance = state->prediction + cells;
    return YOKE_OK;
}

static bool holds_a_point(const yoke_raster *raster, const yoke_points *points)
{
    for (int64_t i = 0; i < points->count; i++)
        if (points->x[i] >= raster->x_min && points->x[i] <= raster->x_max && points->y[i] >= raster->y_min &&
            points->y[i] <= raster->y_max)
            return true;
    return false;
}

static yoke_status read_case(yoke_case *run)
{
    struct krige_state *state = run->state;
    const double available_bytes = yoke_leader_bytes(run->runtime);
    YOKE_TRY(krige_get_points(&options, run, state));
    YOKE_TRY(krige_choose_raster(&options, &state->points, &state->raster));
    if (!isnan(options.extent[0]) && !holds_a_point(&state->raster, &state->points))
        yoke_note(run->runtime, "no point lies within --extent; the first is at %.10g, %.10g", state->points.x[0],
                  state->points.y[0]);
    if (run->checked)
        YOKE_TRY(krige_check_is_feasible(&options, &state->points));
    run->work = (double)state->raster.columns * (double)state->raster.rows;
    return yoke_rank(run->runtime) == 0 ? allocate_map(state, available_bytes) : YOKE_OK;
}

static yoke_status compute(yoke_case *run)
{
    struct krige_state *state = run->state;
    YOKE_TRY(krige_choose_variogram(&options, run->runtime, state));
    if (options.cross_validate)
        YOKE_TRY(yoke_krige_validate(run->runtime, &state->points, &state->variogram, &options.neighbourhood,
                                     &state->validation));
    return yoke_krige(run->runtime, &state->points, &state->variogram, &options.neighbourhood, &state->raster,
                      state->prediction, state->variance);
}

static yoke_status check(yoke_case *run)
{
    return yoke_rank(run->runtime) == 0 ? krige_check(&options, run) : YOKE_OK;
}

static void describe(yoke_case *run)
{
    krige_describe(&options, run);
}

static void release(yoke_case *run)
{
    struct krige_state *state = run->state;
    yoke_points_free(&state->file);
    yoke_bulk_free(state->prediction);
}

static double job_work(const yoke_case *run)
{
    const struct krige_state *state = run->state;
    const yoke_points *points = &state->points;
    const yoke_variogram_model model =
        options.model == KRIGE_BEST_MODEL ? YOKE_EXPONENTIAL : (yoke_variogram_model)options.model;
    return yoke_krige_work(points, model, &options.neighbourhood, &state->raster) +
           (options.cross_validate ? yoke_krige_work(points, model, &options.neighbourhood, NULL) : 0) +
           (krige_needs_lags(&options) ? yoke_variogram_work(points->count) : 0);
}

static double global_work(const yoke_case *run)
{
    const struct krige_state *state = run->state;
    return yoke_krige_is_global(&options.neighbourhood, state->points.count) ? job_work(run) : 0;
}

static const yoke_job_kind tuning[] = {
    { "global", "--random 300 --nmax all --size {size}x{size}", .install = { 90, 240 }, .validate = { 150 },
      .work = global_work, .codelet = "krige_global_predict", .tiles = true, .teams = true },
    { "local", "--random 2000 --size {size}x{size}", .install = { 450, 900, 1800 }, .validate = { 640 },
      .work = job_work, .codelet = "krige_local", .tiles = true, .teams = true },
    { 0 },
};

static const yoke_command command = {
    .name = "yoke-krige",
    .usage = "POINTS...\n--random N",
    .doc = "Maps scattered measurements by ordinary kriging: a prediction and its variance for each cell. POINTS is a "
           "CSV file, a vector layer, or - for stdin. Given only that, it fits a variogram, picks a grid, and prints "
           "its choices as options.",
    .example = "  yoke-krige meuse.csv --crs EPSG:28992 -o zinc.tif -o zinc.png\n"
               "  yoke-krige wells.gpkg --z depth --model exp --nmax 30 --cross-validate\n"
               "  mpirun -n 4 yoke-krige day*.csv --size 1440x720 -o 'maps/{}.tif'\n",
    .calibration = "--random 20000 --size 600x600 --cross-validate\n"
                   "--random 5000 --size 200x200 --nmax 32\n"
                   "--random 800 --size 120x120 --nmax all --cross-validate\n",
    .tuning = tuning,
    .options = table,
    .rate_unit = "cells/s",
    .no_output = "the map was not saved; add -o map.tif, -o map.png, or -o - for CSV on stdout",
    .state_bytes = sizeof(struct krige_state),
    .simulable = true,
    .plan = plan,
    .case_name = name_case,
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
