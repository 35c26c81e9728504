/* --check: ordinary kriging as the textbook has it, for a sample of cells. It shares only the variogram's formula with
 * the library: neighbours come from a scan of all points, and weights from Gaussian elimination on
 *
 *     | G   1 | | w |   | g |
 *     | 1'  0 | | m | = | 1 |,    prediction = w'z,    variance = w'g + m.
 */
#include "program.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_NEIGHBOURS = 4000, LEAST_SAMPLES = 3, MOST_SAMPLES = 1000 };

static const double tolerance = 1e-7;    /* of the largest value, or of the sill; rounding grows with the condition */
static const double sample_budget = 1e8; /* distances' worth of work */

struct point {
    double x, y, z;
};

struct neighbour {
    double distance;
    int64_t index;
};

struct reference {
    yoke_variogram variogram;
    bool lonlat;
    double radius;
    int64_t count, wanted;
    struct point *points;
    struct neighbour *nearest; /* wanted + 1, to see whether the last one is tied */
    bool global, factored;     /* if every cell takes all points, one factorisation serves them all */
    double *matrix, *right, *weights;
    int64_t *pivots;
};

/* ---- Points and distances ---- */

static int by_location(const void *a, const void *b)
{
    const struct point *p = a, *q = b;
    return p->x != q->x ? (p->x > q->x) - (p->x < q->x) : (p->y > q->y) - (p->y < q->y);
}

static void average_duplicates(struct reference *reference, const yoke_points *points)
{
    struct point *all = reference->points;
    for (int64_t i = 0; i < points->count; i++) {
        const double x = points->x[i], y = points->y[i];
        all[i] = (struct point){ !points->lonlat ? x
                                 : fabs(y) == 90 ? 0
                                                 : x - 360 * floor(x / 360 + 0.5),
                                 y, points->z[i] };
    }
    qsort(all, (size_t)points->count, sizeof *all, by_location);

    for (int64_t first = 0, end = 0; first < points->count; first = end) {
        double sum = 0;
        for (; end < points->count && by_location(&all[first], &all[end]) == 0; end++)
            sum += all[end].z;
        all[reference->count++] = (struct point){ all[first].x, all[first].y, sum / (double)(end - first) };
    }
}

static double square(double value)
{
    return value * value;
}

/* Meeus, Astronomical Algorithms, chapter 11, with his names. */
static double ellipsoid_km(struct point a, struct point b)
{
    const double radius_km = 6378.137, flattening = 1 / 298.257223563, half = M_PI / 360;
    const double f = (a.y + b.y) * half, g = (a.y - b.y) * half, l = (a.x - b.x) * half;
    const double s = square(sin(g) * cos(l)) + square(cos(f) * sin(l));
    const double c = square(cos(g) * cos(l)) + square(sin(f) * sin(l));
    if (s == 0)
        return 0;
    const double omega = atan2(sqrt(s), sqrt(c)), r = sqrt(s * c) / omega;
    const double h1 = (3 * r - 1) / (2 * c), h2 = (3 * r + 1) / (2 * s);
    return 2 * omega * radius_km * (1 + flattening * (h1 * square(sin(f) * cos(g)) - h2 * square(cos(f) * sin(g))));
}

/* The distance on the ground, which alone chooses neighbours. */
static double distance(const struct reference *reference, struct point a, struct point b)
{
    return reference->lonlat ? ellipsoid_km(a, b) : sqrt(square(a.x - b.x) + square(a.y - b.y));
}

/* The distance as the variogram sees it: stretched across the major axis. */
static double lag_between(const struct reference *reference, struct point a, struct point b)
{
    const double east = a.x - b.x, north = a.y - b.y, ratio = reference->variogram.ratio;
    const double azimuth = reference->variogram.azimuth_deg * M_PI / 180;
    if (ratio == 1)
        return distance(reference, a, b);
    return hypot(east * sin(azimuth) + north * cos(azimuth), (east * cos(azimuth) - north * sin(azimuth)) / ratio);
}

/* Returns the number of neighbours, or -1 where rounding could change which points they are. */
static int64_t find_neighbours(const struct reference *reference, struct point cell)
{
    struct neighbour *nearest = reference->nearest;
    const double close = 1e-7;
    int64_t found = 0;

    for (int64_t i = 0; i < reference->count; i++) {
        const double d = distance(reference, cell, reference->points[i]);
        if (fabs(d - reference->radius) < close * d)
            return -1;
        if (d > reference->radius || (found > reference->wanted && d >= nearest[found - 1].distance))
            continue;
        int64_t at = found > reference->wanted ? found - 1 : found++;
        for (; !reference->global && at > 0 && nearest[at - 1].distance > d;
             at--) /* all points keep their order, and matrix */
            nearest[at] = nearest[at - 1];
        nearest[at] = (struct neighbour){ d, i };
    }
    if (found <= reference->wanted)
        return found;
    return nearest[found - 2].distance < (1 - close) * nearest[found - 1].distance ? found - 1 : -1;
}

/* ---- The equations ---- */

/* In units of the sill, so that the matrix is well scaled. Where the sill is 0, any weights that add up to 1 will do.
 */
static double semivariance(const struct reference *reference, double lag)
{
    const double sill = reference->variogram.nugget + reference->variogram.psill;
    return sill > 0 ? yoke_variogram_value(&reference->variogram, lag) / sill : lag > 0;
}

static struct point neighbour(const struct reference *reference, int64_t i)
{
    return reference->points[reference->nearest[i].index];
}

static void fill_matrix(const struct reference *reference, int64_t k)
{
    double(*matrix)[k + 1] = (void *)reference->matrix;
    for (int64_t i = 0; i < k; i++) {
        for (int64_t j = 0; j <= i; j++)
            matrix[i][j] = matrix[j][i] =
                semivariance(reference, lag_between(reference, neighbour(reference, i), neighbour(reference, j)));
        matrix[i][k] = matrix[k][i] = 1;
    }
    matrix[k][k] = 0;
}

/* LU in place, with row exchanges. */
static void factor(int64_t n, double matrix[n][n], int64_t *pivots)
{
    for (int64_t step = 0; step < n; step++) {
        pivots[step] = step;
        for (int64_t i = step; i < n; i++)
            if (fabs(matrix[i][step]) > fabs(matrix[pivots[step]][step]))
                pivots[step] = i;
        for (int64_t j = 0; j < n; j++) {
            const double kept = matrix[step][j];
            matrix[step][j] = matrix[pivots[step]][j];
            matrix[pivots[step]][j] = kept;
        }
        for (int64_t i = step + 1; i < n; i++) {
            const double multiple = matrix[i][step] /= matrix[step][step];
            for (int64_t j = step + 1; j < n; j++)
                matrix[i][j] -= multiple * matrix[step][j];
        }
    }
}

static void solve(int64_t n, double matrix[n][n], const int64_t *pivots, double *x)
{
    for (int64_t i = 0; i < n; i++) {
        const double kept = x[i];
        x[i] = x[pivots[i]];
        x[pivots[i]] = kept;
        for (int64_t j = 0; j < i; j++)
            x[i] -= matrix[i][j] * x[j];
    }
    for (int64_t i = n - 1; i >= 0; i--) {
        for (int64_t j = i + 1; j < n; j++)
            x[i] -= matrix[i][j] * x[j];
        x[i] /= matrix[i][i];
    }
}

/* Kriges from the k nearest points, and gives the variance in units of the sill. */
static void predict(struct reference *reference, struct point cell, int64_t k, double *prediction, double *variance)
{
    if (!reference->global || !reference->factored) {
        fill_matrix(reference, k);
        factor(k + 1, (void *)reference->matrix, reference->pivots);
        reference->factored = true;
    }

    /* A cell whose centre is a point, but for the rounding of coordinates, is on that point. */
    const double touch = 8 * DBL_EPSILON * (reference->lonlat ? 1e4 : fmax(fabs(cell.x), fabs(cell.y)));
    for (int64_t i = 0; i < k; i++) {
        const double lag = lag_between(reference, cell, neighbour(reference, i));
        reference->right[i] = semivariance(reference, reference->nearest[i].distance <= touch ? 0 : lag);
    }
    reference->right[k] = 1;
    memcpy(reference->weights, reference->right, (size_t)(k + 1) * sizeof *reference->right);
    solve(k + 1, (void *)reference->matrix, reference->pivots, reference->weights);

    *prediction = 0;
    *variance = reference->weights[k];
    for (int64_t i = 0; i < k; i++) {
        *prediction += reference->weights[i] * neighbour(reference, i).z;
        *variance += reference->weights[i] * reference->right[i];
    }
}

/* ---- The comparison ---- */

static bool agrees(double got, double wanted, double scale)
{
    return isnan(wanted) ? isnan(got) : fabs(got - wanted) <= tolerance * fmax(scale, fabs(wanted));
}

/* Of a cell with k neighbours, in distances' worth of work. */
static double cost(const struct reference *reference, double k)
{
    return (double)reference->count + k * k * (reference->global ? 0.1 : 1 + k / 10);
}

/* A cell from each of `samples` equal runs of cells. The runs take turns in a scattered order, so that a sample that
 * is cut short still spans the map. */
static int64_t pick_cell(uint64_t seed, int64_t cells, int64_t samples, int64_t turn)
{
    const int64_t prime_above_samples = 1619, run = turn * prime_above_samples % samples;
    const int64_t first = cells * run / samples, length = cells * (run + 1) / samples - first;
    return first + (int64_t)(yoke_seeded_bits(seed, (uint64_t)turn) % (uint64_t)length);
}

static struct point cell_centre(const yoke_raster *raster, int64_t index)
{
    const int64_t row = index / raster->columns, column = index % raster->columns;
    const double width = (raster->x_max - raster->x_min) / (double)raster->columns;
    const double height = (raster->y_max - raster->y_min) / (double)raster->rows;
    return (struct point){ raster->x_min + ((double)column + 0.5) * width, raster->y_max - ((double)row + 0.5) * height,
                           0 };
}

static yoke_status compare_cells(struct reference *reference, const yoke_case *run)
{
    const struct krige_state *state = run->state;
    const double sill = reference->variogram.nugget + reference->variogram.psill;
    const int64_t cells = state->raster.columns * state->raster.rows,
                  samples = cells < MOST_SAMPLES ? cells : MOST_SAMPLES;

    double largest = 0;
    for (int64_t i = 0; i < reference->count; i++)
        largest = fmax(largest, fabs(reference->points[i].z));

    int64_t compared = 0;
    double spent = 0;
    for (int64_t turn = 0; turn < samples && (spent < sample_budget || compared < LEAST_SAMPLES); turn++) {
        const int64_t at = pick_cell(run->seed, cells, samples, turn);
        const struct point cell = cell_centre(&state->raster, at);

        double prediction = NAN, variance = NAN;
        const int64_t found = find_neighbours(reference, cell);
        spent += cost(reference, (double)found);
        if (found < 0)
            continue;
        if (found > 0)
            predict(reference, cell, found, &prediction, &variance);
        if (!agrees(state->prediction[at], prediction, largest) || !agrees(state->variance[at], variance * sill, sill))
            return YOKE_FAIL(YOKE_FAILED,
                             "check failed at %.10g, %.10g: prediction %.12g and variance %.12g, where the "
                             "reference has %.12g and %.12g",
                             cell.x, cell.y, state->prediction[at], state->variance[at], prediction, variance * sill);
        compared++;
    }
    if (compared == 0)
        return YOKE_FAIL(YOKE_FAILED,
                         "nothing could be checked: every cell tried has its last neighbour tied; try another --nmax");
    yoke_note(run->runtime, "check passed: %" PRId64 " cells agree with a plain solver to %g", compared, tolerance);
    return YOKE_OK;
}

static int64_t most_neighbours(const struct krige_options *options, const yoke_points *points)
{
    return options->neighbourhood.count < points->count ? options->neighbourhood.count : points->count;
}

yoke_status krige_check_is_feasible(const struct krige_options *options, const yoke_points *points)
{
    if (most_neighbours(options, points) > MAX_NEIGHBOURS)
        return YOKE_FAIL(YOKE_INVALID,
                         "--check solves for at most %d neighbours, and this run may have %" PRId64
                         "; give a smaller --nmax",
                         MAX_NEIGHBOURS, most_neighbours(options, points));
    return YOKE_OK;
}

/* The variogram that the map is documented to follow: a smooth model with no nugget to speak of is given one. */
static yoke_variogram variogram_in_use(yoke_variogram variogram)
{
    const bool smooth = variogram.model == YOKE_GAUSSIAN || (variogram.model == YOKE_MATERN && variogram.kappa > 1);
    if (smooth && variogram.nugget < 1e-9 * variogram.psill)
        variogram.nugget = 0.03 * variogram.psill;
    return variogram;
}

yoke_status krige_check(const struct krige_options *options, const yoke_case *run)
{
    const struct krige_state *state = run->state;
    const size_t order = (size_t)most_neighbours(options, &state->points) + 1;
    struct reference reference = {
        .variogram = variogram_in_use(state->variogram),
        .lonlat = state->points.lonlat,
        .radius = options->neighbourhood.radius > 0 ? options->neighbourhood.radius : INFINITY,
        .wanted = (int64_t)order - 1,
        .points = calloc((size_t)state->points.count, sizeof *reference.points),
        .nearest = calloc(order, sizeof *reference.nearest),
        .matrix = calloc(order * (order + 2), sizeof *reference.matrix),
        .pivots = calloc(order, sizeof *reference.pivots),
    };

    yoke_status status = YOKE_FAIL(YOKE_FAILED, "not enough memory for --check");
    if (reference.points && reference.nearest && reference.matrix && reference.pivots) {
        reference.right = reference.matrix + order * order;
        reference.weights = reference.right + order;
        average_duplicates(&reference, &state->points);
        reference.global = reference.wanted >= reference.count && isinf(reference.radius);
        status = compare_cells(&reference, run);
    }
    free(reference.points);
    free(reference.nearest);
    free(reference.matrix);
    free(reference.pivots);
    return status;
}
