/* --check: sampled labels against the definition, and the counts against all labels. */
#include "program.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <yoke/shape.h>

enum { SAMPLED_ROWS = 64, SAMPLED_COLUMNS = 1024 };

/* One row of the image and of the result. */
struct row {
    int64_t index;
    void *pixels;
    uint8_t *valid, *labels;
};

/* The first of the nearest means, counted from 1, or 0 for a pixel that is left out. */
static int plain_label(const struct isodata_state *state, const struct row *row, int64_t column)
{
    const yoke_image *shape = &state->source.shape;
    double pixel[YOKE_ISODATA_MAX_BANDS], least = INFINITY;
    for (int band = 0; band < shape->bands; band++) {
        yoke_pixels_load(shape->type, row->pixels, band * shape->columns + column, 1, &pixel[band]);
        if (!row->valid[column] || !(fabs(pixel[band]) < 1e30))
            return 0;
    }
    int label = 0;
    for (int k = 0; k < state->result.classes; k++) {
        double distance = 0;
        for (int band = 0; band < shape->bands; band++) {
            const double difference = pixel[band] - state->result.means[k * shape->bands + band];
            distance += difference * difference;
        }
        if (distance < least) {
            least = distance;
            label = k + 1;
        }
    }
    return label;
}

/* One item at random from part `part` of `parts` nearly equal parts of `count` items. */
static int64_t pick(uint64_t seed, int64_t count, int64_t parts, int64_t part)
{
    const int64_t first = count * part / parts, end = count * (part + 1) / parts;
    return first + (int64_t)(yoke_seeded_bits(seed, (uint64_t)part) % (uint64_t)(end - first));
}

static yoke_status check_samples(yoke_case *run, struct row *row)
{
    struct isodata_state *state = run->state;
    const yoke_image *shape = &state->source.shape;
    const int64_t rows = yoke_min(shape->rows, SAMPLED_ROWS), columns = yoke_min(shape->columns, SAMPLED_COLUMNS);
    for (int64_t i = 0; i < rows; i++) {
        row->index = pick(run->seed, shape->rows, rows, i);
        memset(row->valid, 1, (size_t)shape->columns);
        YOKE_TRY(isodata_read_window(&state->source, 0, row->index, 1, row->pixels, row->valid));
        YOKE_TRY(isodata_get_labels(&state->labels, row->index, 1, row->labels));
        for (int64_t j = 0; j < columns; j++) {
            const int64_t column = pick(run->seed + 1 + (uint64_t)i, shape->columns, columns, j);
            const int label = plain_label(state, row, column);
            if (row->labels[column] != label)
                return YOKE_FAIL(YOKE_FAILED, "check failed: row %" PRId64 ", column %" PRId64 " has class %d, not %d",
                                 row->index + 1, column + 1, row->labels[column], label);
        }
    }
    yoke_note(run->runtime, "check passed: the counts, and the labels of %" PRId64 " pixels", rows * columns);
    return YOKE_OK;
}

static yoke_status check_counts(const struct isodata_state *state, uint8_t *labels)
{
    int64_t counts[YOKE_ISODATA_MAX_CLASSES + 1] = { 0 };
    for (int64_t row = 0; row < state->labels.rows; row++) {
        YOKE_TRY(isodata_get_labels(&state->labels, row, 1, labels));
        for (int64_t column = 0; column < state->labels.columns; column++)
            counts[labels[column]]++;
    }
    for (int k = 0; k < YOKE_ISODATA_MAX_CLASSES; k++) {
        const int64_t reported = k < state->result.classes ? state->result.counts[k] : 0;
        if (counts[k + 1] != reported)
            return YOKE_FAIL(YOKE_FAILED, "check failed: class %d has %" PRId64 " pixels, not %" PRId64, k + 1,
                             counts[k + 1], reported);
    }
    return YOKE_OK;
}

yoke_status isodata_check(yoke_case *run)
{
    if (yoke_rank(run->runtime) != 0)
        return YOKE_OK;
    const struct isodata_state *state = run->state;
    const size_t columns = (size_t)state->source.shape.columns;
    const size_t pixel_bytes = columns * (size_t)state->source.shape.bands * yoke_pixel_bytes(state->source.shape.type);
    uint8_t *block = malloc(pixel_bytes + 2 * columns);
    if (!block)
        return YOKE_FAIL(YOKE_FAILED, "not enough memory for --check");
    struct row row = { .pixels = block, .valid = block + pixel_bytes, .labels = block + pixel_bytes + columns };
    yoke_status status = check_counts(state, row.labels);
    if (status == YOKE_OK)
        status = check_samples(run, &row);
    free(block);
    return status;
}
