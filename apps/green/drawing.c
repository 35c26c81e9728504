/* The field at the observers as a map. Observers on a grid get a cell each, and scattered ones share coarser cells. */
#include "../io/raster.h"
#include "program.h"

#include <math.h>
#include <stdlib.h>

enum { CLIPPED_ONE_IN = 500, MOST_ASPECT = 16 };

/* The observers' extent along one coordinate. */
struct axis {
    int coordinate; /* 0 to 2 for x to z */
    double low, high;
    int64_t cells;
};

static double coordinate_of(yoke_green_point point, int coordinate)
{
    return coordinate == 0 ? point.x : coordinate == 1 ? point.y : point.z;
}

static int compare_reals(const void *left, const void *right)
{
    const double first = *(const double *)left, second = *(const double *)right;
    return (first > second) - (first < second);
}

/* Has a cell for each distinct value. */
static struct axis survey(const struct green_state *state, int coordinate, double *scratch)
{
    const int64_t count = state->job.observer_count;
    for (int64_t i = 0; i < count; i++)
        scratch[i] = coordinate_of(state->observers[i], coordinate);
    qsort(scratch, (size_t)count, sizeof *scratch, compare_reals);
    struct axis axis = { coordinate, scratch[0], scratch[count - 1], 1 };
    for (int64_t i = 1; i < count; i++)
        axis.cells += scratch[i] != scratch[i - 1];
    return axis;
}

/* z runs to the right, and the wider of x and y upwards. A cross-section has x to the right and y upwards. There are
 * no more cells than observers. */
static void choose_axes(const struct green_state *state, double *scratch, struct axis *right, struct axis *up)
{
    const struct axis x = survey(state, 0, scratch), y = survey(state, 1, scratch), z = survey(state, 2, scratch);
    const double count = (double)state->job.observer_count;
    *right = z.cells > 1 ? z : x;
    *up = z.cells > 1 && x.high - x.low > y.high - y.low ? x : y;
    if ((double)right->cells * (double)up->cells > count) {
        const double aspect = (right->high - right->low) / (up->high - up->low), cells = ceil(count / 4);
        up->cells = (int64_t)fmin(fmax(sqrt(cells / aspect), 1), fmin(cells, (double)up->cells));
        right->cells = (int64_t)fmin(cells / (double)up->cells, (double)right->cells);
    }
}

static int64_t cell_of(const struct axis *axis, yoke_green_point point)
{
    if (axis->cells == 1)
        return 0;
    const double share = (coordinate_of(point, axis->coordinate) - axis->low) / (axis->high - axis->low);
    return llround(share * (double)(axis->cells - 1));
}

static double extent_of(const struct axis *axis)
{
    return (axis->high - axis->low) * (axis->cells > 1 ? (double)axis->cells / (double)(axis->cells - 1) : 1);
}

/* In a matrix, all sources radiate together. */
static double shown_at(const struct green_state *state, int64_t observer)
{
    double re = 0, im = 0;
    for (int64_t i = observer; i < state->job.pair_count; i += state->job.observer_count) {
        re += state->values[i].re;
        im += state->values[i].im;
    }
    return green_options.part == GREEN_REAL ? re : green_options.part == GREEN_IMAGINARY ? im : hypot(re, im);
}

/* The peak at a source would otherwise take all the colours. */
static void clip(double *cells, int64_t count, double *scratch)
{
    int64_t finite = 0;
    for (int64_t i = 0; i < count; i++)
        if (isfinite(cells[i]))
            scratch[finite++] = cells[i];
    if (finite == 0)
        return;
    qsort(scratch, (size_t)finite, sizeof *scratch, compare_reals);
    const double low = scratch[finite / CLIPPED_ONE_IN], high = scratch[finite - 1 - finite / CLIPPED_ONE_IN];
    for (int64_t i = 0; i < count; i++)
        cells[i] = cells[i] < low ? low : cells[i] > high ? high : cells[i];
}

static yoke_status draw(const struct green_state *state, const char *path, double *cells, double *scratch)
{
    struct axis right, up;
    choose_axes(state, scratch, &right, &up);
    const int64_t count = right.cells * up.cells;
    for (int64_t i = 0; i < count; i++)
        cells[i] = scratch[i] = 0;
    for (int64_t i = 0; i < state->job.observer_count; i++) {
        const yoke_green_point point = state->observers[i];
        const int64_t cell = (up.cells - 1 - cell_of(&up, point)) * right.cells + cell_of(&right, point);
        cells[cell] += shown_at(state, i);
        scratch[cell]++;
    }
    for (int64_t i = 0; i < count; i++)
        cells[i] = scratch[i] > 0 ? cells[i] / scratch[i] : NAN;
    clip(cells, count, scratch);

    const double width = extent_of(&right), height = extent_of(&up);
    const double least = width + height > 0 ? fmax(width, height) / MOST_ASPECT : 1;
    const yoke_band band = { "field", cells };
    const yoke_raster_file raster = { .columns = right.cells,
                                      .rows = up.cells,
                                      .x_max = fmax(width, least),
                                      .y_max = fmax(height, least),
                                      .band_count = 1,
                                      .bands = &band };
    return yoke_raster_write(path, &raster);
}

yoke_status green_draw(const struct green_state *state, const char *path)
{
    const int64_t count = state->job.observer_count;
    double *memory = calloc(2 * (size_t)count, sizeof *memory);
    if (!memory)
        return YOKE_FAIL(YOKE_FAILED, "not enough memory to draw %s", path);
    const yoke_status status = draw(state, path, memory, memory + count);
    free(memory);
    return status;
}
