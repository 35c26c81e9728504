/* The points of a case. Rank 0 reads or makes them and sends them on, so pipes and unshared disks work. */
#include "program.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static yoke_status allocate_points(yoke_point_file *file)
{
    file->x = calloc((size_t)file->count, sizeof *file->x);
    file->y = calloc((size_t)file->count, sizeof *file->y);
    file->z = calloc((size_t)file->count, sizeof *file->z);
    if (!file->x || !file->y || !file->z)
        return YOKE_FAIL(YOKE_FAILED, "not enough memory for %" PRId64 " points", file->count);
    return YOKE_OK;
}

/* ---- Random points ---- */

enum { CLUSTERS = 50, DRAWS_PER_POINT = 5 };

/* Moves a point of the unit square into a normal cluster, 0.2% to 5% of the square wide, and wraps at the edges. */
static void move_to_cluster(uint64_t seed, double pick, double *u, double *v)
{
    const uint64_t first = 3 * (uint64_t)(pick * CLUSTERS);
    const double spread = 0.002 * pow(25, yoke_random_unit(~seed, first));
    const double distance = spread * sqrt(-2 * log1p(-*u)), angle = 2 * M_PI * *v;

    *u = fmod(1 + yoke_random_unit(~seed, first + 1) + distance * cos(angle), 1);
    *v = fmod(1 + yoke_random_unit(~seed, first + 2) + distance * sin(angle), 1);
}

/* The values are waves of two lengths, with noise. */
static yoke_status make_points(const struct krige_options *options, const yoke_case *run, yoke_point_file *file)
{
    const double *bounds = options->extent;

    file->count = options->random[run->index];
    YOKE_TRY(allocate_points(file));
    for (int64_t i = 0; i < file->count; i++) {
        double draw[DRAWS_PER_POINT];
        for (int j = 0; j < DRAWS_PER_POINT; j++)
            draw[j] = yoke_random_unit(run->seed, (uint64_t)(i * DRAWS_PER_POINT + j));
        double u = draw[0], v = draw[1];
        if (options->clustered)
            move_to_cluster(run->seed, draw[2], &u, &v);
        file->x[i] = bounds[0] + u * (bounds[2] - bounds[0]);
        file->y[i] = bounds[1] + v * (bounds[3] - bounds[1]);
        file->z[i] = sin(13 * u) * cos(11 * v) + 0.4 * sin(41 * u + 29 * v) + 0.3 * (draw[3] - draw[4]);
    }
    return YOKE_OK;
}

/* ---- Files ---- */

static yoke_status read_points(const struct krige_options *options, const yoke_case *run, yoke_point_file *file)
{
    YOKE_TRY(yoke_points_read(run->plan->operands[run->index], &options->columns, file));
    yoke_note(run->runtime, "read %" PRId64 " value%s of \"%s\", located by \"%s\" and \"%s\"", file->count,
              file->count == 1 ? "" : "s", file->z_name, file->x_name, file->y_name);
    if (file->skipped)
        yoke_note(run->runtime, "left out %" PRId64 " row%s with a missing coordinate or value", file->skipped,
                  file->skipped == 1 ? "" : "s");
    return YOKE_OK;
}

/* Settles file->crs and file->lonlat. A map with degrees under a projected system would lie in the wrong place. */
static yoke_status settle_coordinates(const struct krige_options *options, const yoke_runtime *runtime,
                                      yoke_point_file *file)
{
    if (options->crs) {
        if (file->crs.wkt)
            yoke_note(runtime, "--crs replaces the layer's own system; the coordinates are not converted");
        yoke_crs_free(&file->crs);
        YOKE_TRY(yoke_crs_parse(options->crs, &file->crs));
    }
    const bool implied = file->lonlat || file->crs.geographic;
    file->lonlat = options->lonlat || (implied && !options->planar);
    if (file->lonlat && file->crs.wkt && !file->crs.geographic)
        return YOKE_FAIL(YOKE_INVALID, "the points are taken as degrees, but their system is a projected one; --crs "
                                       "converts nothing, so name the system that they are in, or give --planar");
    if (file->lonlat && !options->lonlat)
        yoke_note(runtime, "taking x and y as longitude and latitude, so distances are km; --planar turns this off");
    return YOKE_OK;
}

/* Points on both sides of the date line, or of Greenwich in longitudes from 0 to 360, would get a map of the whole
 * globe. Those that fit in half of it are given longitudes without the jump. */
static void join_longitudes(const yoke_runtime *runtime, yoke_point_file *file)
{
    double west = INFINITY, east = -INFINITY;
    for (int64_t i = 0; i < file->count; i++) {
        west = fmin(west, file->x[i]);
        east = fmax(east, file->x[i]);
    }
    const double middle = (west + east) / 2;
    double gap_west = west, gap_east = east;
    for (int64_t i = 0; i < file->count; i++) {
        if (file->x[i] < middle)
            gap_west = fmax(gap_west, file->x[i]);
        else
            gap_east = fmin(gap_east, file->x[i]);
    }
    if (gap_east - gap_west <= 180 || west < -180 || east > 360)
        return;
    const bool eastwards = gap_west < 0;
    for (int64_t i = 0; i < file->count; i++)
        if ((file->x[i] < middle) == eastwards)
            file->x[i] += eastwards ? 360 : -360;
    yoke_note(runtime, "the points lie on both sides of longitude %d, so the map runs across it", eastwards ? 180 : 0);
}

static yoke_status load(const struct krige_options *options, const yoke_case *run, yoke_point_file *file)
{
    if (!options->random_count)
        YOKE_TRY(read_points(options, run, file));
    YOKE_TRY(settle_coordinates(options, run->runtime, file));
    if (options->random_count)
        return make_points(options, run, file);
    if (file->lonlat && isnan(options->extent[0]))
        join_longitudes(run->runtime, file);
    return YOKE_OK;
}

yoke_status krige_get_points(const struct krige_options *options, const yoke_case *run, struct krige_state *state)
{
    yoke_runtime *runtime = run->runtime;
    yoke_point_file *file = &state->file;
    const bool first = yoke_rank(runtime) == 0;

    YOKE_TRY(yoke_agree(runtime, first ? load(options, run, file) : YOKE_OK));
    yoke_broadcast(runtime, &file->count, sizeof file->count);
    yoke_broadcast(runtime, &file->lonlat, sizeof file->lonlat);
    YOKE_TRY(yoke_agree(runtime, first ? YOKE_OK : allocate_points(file)));
    yoke_broadcast(runtime, file->x, (size_t)file->count * sizeof *file->x);
    yoke_broadcast(runtime, file->y, (size_t)file->count * sizeof *file->y);
    yoke_broadcast(runtime, file->z, (size_t)file->count * sizeof *file->z);

    state->points = (yoke_points){ file->count, file->x, file->y, file->z, file->lonlat };
    return YOKE_OK;
}
