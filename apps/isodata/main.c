/* yoke-isodata: a multiband image in, a map of its spectral classes out. */
#include "program.h"

#include <math.h>
#include <stdlib.h>
#include <yoke/choice.h>

/* What is negative was not given, and is left to the library. */
static struct {
    yoke_image_choice choice;
    int64_t random[3], memory_bytes;
    int type;
    int64_t classes, iterations, max_classes, min_pixels;
    double converge, merge_distance, split_sd;
    const char *init;
    bool kmeans;
} options = { .choice.band_axis = YOKE_BANDS_UNSTATED,
              .type = -1,
              .classes = -1,
              .iterations = -1,
              .max_classes = -1,
              .min_pixels = -1,
              .converge = -1,
              .merge_distance = -1,
              .split_sd = -1 };

static const yoke_option table[] = {
    { .help = "Image:" },
    { "bands", "LIST", "Bands to use, as in 1,3-5 (default: all but alpha)", .text = &options.choice.bands },
    { "band-axis", "first|last", "Where an .npy array has its bands", .choice = &options.choice.band_axis },
    { "random", "COLSxROWSxBANDS", "Make up an image instead", .integer = options.random, .min = 1, .max = 1e9,
      .length = 3, .separator = 'x' },
    { "type", "uint8|int8|uint16|int16|uint32|int32|float32|float64", "Of its pixels (default: uint8)",
      .choice = &options.type },
    { "memory", "SIZE",
      "Limit of each process, as in 4G; a larger image is read in every pass (default: what is available)",
      .bytes = &options.memory_bytes },

    { .help = "Classes:" },
    { "classes", "K", "Classes to start with (default: 15)", .integer = &options.classes, .min = 1,
      .max = YOKE_ISODATA_MAX_CLASSES, .letter = 'k' },
    { "init", "CSV", "Their means, a row each, as --signatures writes them", .text = &options.init },
    { "iterations", "N", "At most N (default: 15); 0 only assigns the pixels", .integer = &options.iterations, .min = 0,
      .max = 1e6 },
    { "converge", "RATIO|never", "Stop once this share of the pixels keeps its class (default: 0.95)",
      .real = &options.converge, .min = 0, .max = 1, .unlimited = "never" },
    { "kmeans", NULL, "Never drop, merge or split a class", .flag = &options.kmeans },

    { .help = "Thresholds (the defaults follow the data):" },
    { "min-pixels", "N", "Drop a class with fewer pixels", .integer = &options.min_pixels, .min = 0, .max = 1e15 },
    { "merge-distance", "D", "Merge classes whose means are closer", .real = &options.merge_distance,
      YOKE_NOT_NEGATIVE },
    { "split-sd", "S", "Split a class with a larger standard deviation in a band", .real = &options.split_sd,
      YOKE_POSITIVE },
    { "max-classes", "K", "Split no further (default: twice --classes)", .integer = &options.max_classes, .min = 1,
      .max = YOKE_ISODATA_MAX_CLASSES },

    { .help = "Results:" },
    { "output", "FILE", "The map, as .tif, .png or .npy. May be repeated. {} stands for each input's name",
      .output = &isodata_map_output, .letter = 'o' },
    { "signatures", "CSV", "Each class's count, means and standard deviations; - is stdout",
      .output = &isodata_signatures_output },
    { 0 },
};

static yoke_status plan(yoke_plan *cases)
{
    const bool random = options.random[0] > 0;
    if ((cases->operand_count > 0) == random)
        return YOKE_FAIL(YOKE_INVALID, "give either an image or --random COLSxROWSxBANDS; --help has examples");
    if (options.random[2] > YOKE_ISODATA_MAX_BANDS)
        return YOKE_FAIL(YOKE_INVALID, "--random may have at most %d bands", YOKE_ISODATA_MAX_BANDS);
    if (!random && options.type >= 0)
        return YOKE_FAIL(YOKE_INVALID, "--type belongs to --random; a file's pixels keep their own");
    if (random && (options.choice.bands || options.choice.band_axis != YOKE_BANDS_UNSTATED))
        return YOKE_FAIL(YOKE_INVALID, "--bands and --band-axis belong to a file, not to --random");
    if (options.kmeans &&
        (options.min_pixels >= 0 || options.merge_distance >= 0 || options.split_sd >= 0 || options.max_classes >= 0))
        return YOKE_FAIL(YOKE_INVALID, "--kmeans never drops, merges or splits; leave out either it or the thresholds");
    cases->case_count = random ? 1 : cases->operand_count;
    return YOKE_OK;
}

static const char *name_case(const yoke_plan *cases, int index)
{
    return cases->operand_count ? cases->operands[index] : "random";
}

static yoke_isodata_options choose_method(void)
{
    yoke_isodata_options method = yoke_isodata_defaults();
    method.classes = options.classes < 0 ? method.classes : (int)options.classes;
    method.iterations = options.iterations < 0 ? method.iterations : (int)options.iterations;
    method.converge = options.converge < 0 ? method.converge : fmin(options.converge, 2);
    method.max_classes = options.max_classes < 0 ? method.max_classes : (int)options.max_classes;
    method.kmeans = options.kmeans;
    method.min_pixels = options.min_pixels;
    method.merge_distance = options.merge_distance;
    method.split_sd = options.split_sd;
    return method;
}

/* Only rank 0 reads the file, which may be its standard input. Collective. */
static yoke_status share_initial_means(yoke_runtime *runtime, struct isodata_state *state)
{
    yoke_isodata_options *method = &state->method;
    const size_t class_bytes = (size_t)state->source.shape.bands * sizeof(double);
    method->initial_means = state->initial_means = calloc(YOKE_ISODATA_MAX_CLASSES, class_bytes);
    yoke_status status = state->initial_means ? YOKE_OK : YOKE_FAIL(YOKE_FAILED, "out of memory");
    if (status == YOKE_OK && yoke_rank(runtime) == 0)
        status = isodata_read_means(options.init, state);
    YOKE_TRY(yoke_agree(runtime, status));
    yoke_broadcast(runtime, &method->classes, sizeof method->classes);
    yoke_broadcast(runtime, state->initial_means, (size_t)method->classes * class_bytes);
    if (options.classes >= 0 && options.classes != method->classes)
        return YOKE_FAIL(YOKE_INVALID, "%s has %d classes, and --classes is %d; leave that out", options.init,
                         method->classes, (int)options.classes);
    return YOKE_OK;
}

/* A small image has too few windows to keep all cores busy in each pass. */
static void prefer_teams(yoke_runtime *runtime, const struct isodata_state *state)
{
    const double window_work = 8e6, thread_work = 1e5; /* in one pass */
    const double pass_work = yoke_isodata_work(&state->source.shape, &state->method) / (state->method.iterations + 2);
    yoke_prefer_teams(runtime, (int64_t)(pass_work / window_work), (int64_t)(pass_work / thread_work));
}

static yoke_status read_case(yoke_case *run)
{
    struct isodata_state *state = run->state;
    state->method = choose_method();
    state->source = (struct isodata_source){
        .shape = { options.random[0], options.random[1], (int)options.random[2],
                   options.type < 0 ? YOKE_PIXEL_UINT8 : (yoke_pixel_type)options.type },
        .path = run->plan->operand_count ? run->plan->operands[run->index] : NULL,
        .seed = run->seed,
        .choice = options.choice,
    };
    YOKE_TRY(yoke_agree(run->runtime, isodata_open_source(run->runtime, &state->source)));
    if (options.init)
        YOKE_TRY(share_initial_means(run->runtime, state));
    prefer_teams(run->runtime, state);
    return isodata_plan_memory(run->runtime, options.memory_bytes, state);
}

static yoke_status read_window(void *context, int reader, int64_t first_row, int64_t rows, void *pixels, uint8_t *valid)
{
    return isodata_read_window(&((struct isodata_state *)context)->source, reader, first_row, rows, pixels, valid);
}

static yoke_status write_window(void *context, int64_t first_row, int64_t rows, const uint8_t *labels)
{
    return isodata_put_labels(&((struct isodata_state *)context)->labels, first_row, rows, labels);
}

static yoke_status compute(yoke_case *run)
{
    struct isodata_state *state = run->state;
    const yoke_image *shape = &state->source.shape;
    yoke_isodata_result *result = &state->result;
    state->io.read = read_window;
    state->io.write = write_window;
    state->io.context = state;

    yoke_isodata_free(result);
    YOKE_TRY(state->pixels
                 ? yoke_isodata(run->runtime, shape, state->pixels, NULL, &state->method, state->labels.memory, result)
                 : yoke_isodata_stream(run->runtime, shape, &state->io, &state->method, result));
    run->read_s = result->read_s;
    run->write_s = result->write_s;
    run->files_in_tasks = true;
    run->work = (double)shape->columns * (double)shape->rows * fmax(result->iterations, 1);
    return YOKE_OK;
}

static void release(yoke_case *run)
{
    struct isodata_state *state = run->state;
    isodata_close_source(&state->source);
    isodata_close_labels(&state->labels);
    yoke_isodata_free(&state->result);
    free(state->initial_means);
    yoke_bulk_free(state->pixels);
}

static double job_work(const yoke_case *run)
{
    const struct isodata_state *state = run->state;
    return yoke_isodata_work(&state->source.shape, &state->method);
}

/* Values of 32 bits or more take over half as long again as narrower ones. */
static double wide_work(const yoke_case *run)
{
    const struct isodata_state *state = run->state;
    return yoke_pixel_bytes(state->source.shape.type) > sizeof(int16_t) ? job_work(run) : 0;
}

static const yoke_job_kind tuning[] = {
    { "wide", "--random {size}x{size}x6 --type float32 --iterations 10 --converge never", .install = { 400, 700, 1200 },
      .validate = { 540 }, .work = wide_work, .codelet = "isodata_assign", .tiles = true, .teams = true },
    { "image", "--random {size}x{size}x6 --iterations 10 --converge never", .install = { 500, 900, 1600 },
      .validate = { 700, 1200 }, .work = job_work, .codelet = "isodata_assign", .tiles = true, .teams = true },
    { 0 },
};

static const yoke_command command = {
    .name = "yoke-isodata",
    .usage = "IMAGE...\n--random COLSxROWSxBANDS",
    .doc = "Sorts the pixels of a multiband image into classes of like spectra, by ISODATA or k-means. IMAGE is any "
           "raster that GDAL reads, or an .npy array. Pixels that are nodata, masked or NaN in any band are left out.",
    .example = "  yoke-isodata olinda_l7.tif -o classes.tif -o classes.png --signatures classes.csv\n"
               "  yoke-isodata june.tif --init classes.csv --iterations 0 -o june_classes.tif\n"
               "  mpirun -n 4 yoke-isodata mosaic.vrt --bands 2-5 --kmeans --memory 4G -o classes.tif\n",
    .calibration = "--random 2000x2000x6 --iterations 5 --converge never\n"
                   "--random 2000x2000x3 --iterations 5 --converge never\n"
                   "--random 1000x1000x12 --type uint16 --iterations 5 --converge never\n"
                   "--random 1000x1000x6 --type float32 --iterations 5 --converge never\n",
    .tuning = tuning,
    .options = table,
    .rate_unit = "pixel-iterations/s",
    .no_output = "the map was not saved; add -o classes.tif or -o classes.png",
    .state_bytes = sizeof(struct isodata_state),
    .simulable = true,
    .plan = plan,
    .case_name = name_case,
    .read = read_case,
    .compute = compute,
    .check = isodata_check,
    .describe = isodata_describe,
    .release = release,
};

int main(int argc, char **argv)
{
    return yoke_main(&command, argc, argv);
}
