/* The ISODATA iteration. */
#include "assign.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { USUAL_ITERATIONS = 6 };

struct run {
    struct assigner assigner;
    yoke_isodata_options options;
    yoke_isodata_result *result;
};

size_t yoke_pixel_bytes(yoke_pixel_type type)
{
    return isodata_pixel_bytes(type);
}

yoke_isodata_options yoke_isodata_defaults(void)
{
    return (yoke_isodata_options){
        .classes = 15, .iterations = 15, .converge = 0.95, .min_pixels = -1, .merge_distance = -1, .split_sd = -1
    };
}

void yoke_isodata_free(yoke_isodata_result *result)
{
    free(result->counts);
    free(result->means);
    free(result->sds);
    *result = (yoke_isodata_result){ 0 };
}

/* ---- Checking ---- */

static yoke_status check_image(const yoke_image *image)
{
    if (image->columns < 1 || image->rows < 1 || image->rows > YOKE_ISODATA_MAX_PIXELS / image->columns)
        return YOKE_FAIL(YOKE_INVALID,
                         "the image has %" PRId64 " x %" PRId64 " pixels; it must have from 1 to %" PRId64,
                         image->columns, image->rows, YOKE_ISODATA_MAX_PIXELS);
    if (image->bands < 1 || image->bands > YOKE_ISODATA_MAX_BANDS)
        return YOKE_FAIL(YOKE_INVALID, "the image has %d bands; it must have from 1 to %d", image->bands,
                         YOKE_ISODATA_MAX_BANDS);
    if ((unsigned)image->type > YOKE_PIXEL_FLOAT64)
        return YOKE_FAIL(YOKE_INVALID, "there is no pixel type %d", (int)image->type);
    return YOKE_OK;
}

static yoke_status check_options(const yoke_isodata_options *options, int bands)
{
    if (options->classes < 1 || options->classes > YOKE_ISODATA_MAX_CLASSES)
        return YOKE_FAIL(YOKE_INVALID, "the number of classes is %d; it must be from 1 to %d", options->classes,
                         YOKE_ISODATA_MAX_CLASSES);
    if (options->max_classes &&
        (options->max_classes < options->classes || options->max_classes > YOKE_ISODATA_MAX_CLASSES))
        return YOKE_FAIL(YOKE_INVALID, "the largest number of classes is %d; it must be from the initial %d to %d",
                         options->max_classes, options->classes, YOKE_ISODATA_MAX_CLASSES);
    if (options->iterations < 0)
        return YOKE_FAIL(YOKE_INVALID, "the number of iterations is %d; it cannot be negative", options->iterations);
    if (!(options->converge >= 0))
        return YOKE_FAIL(YOKE_INVALID, "the share of unchanged pixels to stop at is %g; it must be 0 or more",
                         options->converge);
    if (isnan(options->merge_distance) || isnan(options->split_sd))
        return YOKE_FAIL(YOKE_INVALID, "the threshold for merging or for splitting is not a number");
    for (int i = 0; options->initial_means && i < options->classes * bands; i++)
        if (!(fabs(options->initial_means[i]) < 1e30))
            return YOKE_FAIL(YOKE_INVALID,
                             "the initial mean of class %d is %g in band %d; its magnitude must be below 1e30",
                             i / bands + 1, options->initial_means[i], i % bands + 1);
    return YOKE_OK;
}

/* ---- The job ---- */

static yoke_status prepare(yoke_runtime *runtime, void *context)
{
    struct run *run = context;
    const struct classes *classes = &run->assigner.classes;
    yoke_isodata_result *result = run->result;
    result->counts = calloc(classes->capacity, sizeof *result->counts);
    result->means = calloc((size_t)classes->capacity * classes->bands, sizeof *result->means);
    result->sds = calloc((size_t)classes->capacity * classes->bands, sizeof *result->sds);
    if (!result->counts || !result->means || !result->sds)
        return YOKE_FAIL(YOKE_FAILED, "out of memory");
    return isodata_prepare(runtime, &run->assigner, run->options.classes);
}

static yoke_status iterate(struct run *run)
{
    struct assigner *assigner = &run->assigner;
    const yoke_isodata_options *options = &run->options;
    yoke_isodata_result *result = run->result;
    const struct thresholds thresholds = isodata_thresholds(&assigner->classes, options);

    isodata_seed(&assigner->classes, options);
    while (result->iterations < options->iterations) {
        const bool first = ++result->iterations == 1, last = result->iterations == options->iterations;
        YOKE_TRY(isodata_assign(assigner, first ? SUM_ALL : SUM_MOVES, false));
        result->unchanged = first ? 0 : (double)(result->valid_pixels - assigner->moved) / (double)result->valid_pixels;
        isodata_move_means(&assigner->classes);
        const bool restructured =
            !options->kmeans &&
            YOKE_OUTCOME(isodata_restructure(&assigner->classes, &thresholds, !last, result), false);
        if (restructured) /* many pixels are about to move, which the next pass's footprint must show */
            assigner->moved = result->valid_pixels;
        const bool unsettled = restructured || result->unchanged < options->converge;
        if (options->converge <= 1 &&
            !yoke_iterates(assigner->windows.runtime, unsettled, result->iterations, USUAL_ITERATIONS))
            break;
    }
    return YOKE_OK;
}

/* Settles the classes' numbers, and labels the pixels with them. */
static yoke_status label(struct run *run)
{
    struct classes *classes = &run->assigner.classes;
    const struct windows *windows = &run->assigner.windows;
    yoke_isodata_result *result = run->result;
    const bool renumbered = result->dropped + result->merged + result->split > 0;
    if (renumbered)
        isodata_sort(classes);
    result->classes = run->options.classes + result->split - result->dropped - result->merged;
    memcpy(result->means, isodata_row(classes, classes->means, 1), sizeof(double) * result->classes * classes->bands);
    if (windows->io.on_classes && yoke_rank(windows->runtime) == 0)
        windows->io.on_classes(windows->io.context, result->classes, result->means);
    YOKE_TRY(
        isodata_assign(&run->assigner, renumbered || windows->ring || !result->iterations ? SUM_ALL : SUM_MOVES, true));

    bool wanted = windows->given_labels;
    yoke_broadcast(windows->runtime, &wanted, sizeof wanted);
    if (wanted)
        yoke_gather(windows->labels);
    return YOKE_OK;
}

static void report(const struct assigner *assigner, yoke_isodata_result *result)
{
    const struct classes *classes = &assigner->classes;
    memcpy(result->counts, classes->counts + 1, result->classes * sizeof *result->counts);
    memcpy(result->sds, isodata_row(classes, classes->sds, 1), sizeof(double) * result->classes * classes->bands);
    for (int label = 1; label <= result->classes; label++) {
        const double *sds = isodata_row(classes, classes->sds, label);
        double spread = isodata_squared_distance(isodata_row(classes, classes->means, label),
                                                 isodata_row(classes, classes->centroids, label), classes->bands);
        for (int band = 0; band < classes->bands; band++)
            spread += sds[band] * sds[band];
        result->inertia += (double)classes->counts[label] * spread;
    }
    result->streamed = assigner->windows.ring > 0;
    result->write_s = assigner->windows.write_s;
    for (int reader = 0; reader < assigner->windows.io.readers; reader++)
        result->read_s += assigner->windows.read_s[reader];
}

static yoke_status submit(yoke_runtime *runtime, void *context)
{
    (void)runtime;
    struct run *run = context;
    YOKE_TRY(isodata_survey(&run->assigner));
    const yoke_image *image = &run->assigner.windows.image;
    run->result->valid_pixels = YOKE_OUTCOME(run->assigner.classes.counts[1], image->rows * image->columns);
    if (run->result->valid_pixels == 0)
        return YOKE_FAIL(YOKE_INVALID, "the image has no pixel that is valid in all bands");
    YOKE_TRY(iterate(run));
    YOKE_TRY(label(run));
    report(&run->assigner, run->result);
    return YOKE_OK;
}

double yoke_isodata_work(const yoke_image *image, const yoke_isodata_options *options)
{
    const double pixels = (double)image->rows * (double)image->columns;
    return pixels * isodata_work_per_pixel(image->bands, options->classes) * (options->iterations + 2.0);
}

static yoke_status classify(yoke_runtime *runtime, const struct windows *windows, const yoke_isodata_options *options,
                            yoke_isodata_result *result)
{
    const yoke_image *image = &windows->image;
    *result = (yoke_isodata_result){ 0 };
    YOKE_TRY(check_image(image));
    YOKE_TRY(check_options(options, image->bands));
    YOKE_TRY(
        yoke_agree(runtime, windows->given_pixels || windows->io.read
                                ? YOKE_OK
                                : YOKE_FAIL(YOKE_INVALID, "there are neither pixels nor a callback to read them")));

    const int most = options->max_classes ? options->max_classes
                                          : (int)yoke_min(2 * (int64_t)options->classes, YOKE_ISODATA_MAX_CLASSES);
    struct run run = { .assigner = { .windows = *windows,
                                     .classes = { .bands = image->bands,
                                                  .capacity = options->kmeans ? options->classes : most } },
                       .options = *options,
                       .result = result };
    const double pixel_bytes = (double)image->bands * (double)yoke_pixel_bytes(image->type) + 1; /* and its label */
    const yoke_status status =
        yoke_run(runtime, &(yoke_job){ .work = yoke_isodata_work(image, options),
                                       .bytes = pixel_bytes * (double)image->rows * (double)image->columns,
                                       .speed = 0.35,
                                       .prepare = prepare,
                                       .submit = submit,
                                       .context = &run });
    if (status != YOKE_OK)
        yoke_isodata_free(result);
    return status;
}

yoke_status yoke_isodata(yoke_runtime *runtime, const yoke_image *image, const void *pixels, const uint8_t *valid,
                         const yoke_isodata_options *options, uint8_t *labels, yoke_isodata_result *result)
{
    struct windows windows = { .image = *image, .given_pixels = pixels, .given_valid = valid, .io.readers = 1 };
    windows.given_labels = yoke_rank(runtime) == 0 ? labels : NULL;
    return classify(runtime, &windows, options, result);
}

yoke_status yoke_isodata_stream(yoke_runtime *runtime, const yoke_image *image, const yoke_isodata_io *io,
                                const yoke_isodata_options *options, yoke_isodata_result *result)
{
    struct windows windows = { .image = *image, .io = *io };
    windows.io.readers = (int)yoke_max(io->readers, 1);
    yoke_broadcast(runtime, &windows.io.row_multiple, sizeof io->row_multiple);
    yoke_broadcast(runtime, &windows.io.memory_bytes, sizeof io->memory_bytes);
    return classify(runtime, &windows, options, result);
}
