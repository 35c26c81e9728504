/* The cuda and opencl variants of the surveys and of the copy. Threads take cells a whole launch apart. */
#include "survey.h"

#include <yoke/device.h>

/* Writes the maxima of the threads' findings to the group's slot. The first group clears the slots that have none. */
YOKE_INLINE void report_findings(YOKE_LOCAL double *space, const double *findings, YOKE_GLOBAL double *report)
{
    const int thread = yoke_thread();
    for (int finding = 0; finding < MPDATA_FINDINGS; finding++) {
        space[thread] = findings[finding];
        yoke_barrier();
        for (int apart = MPDATA_SURVEY_THREADS / 2; apart > 0; apart /= 2) {
            if (thread < apart)
                space[thread] = mpdata_max(space[thread], space[thread + apart]);
            yoke_barrier();
        }
        if (thread == 0)
            report[yoke_group() * MPDATA_FINDINGS + finding] = space[0];
    }
    for (int64_t i = yoke_group_count() * MPDATA_FINDINGS + thread;
         yoke_group() == 0 && i < MPDATA_SLOTS * MPDATA_FINDINGS; i += MPDATA_SURVEY_THREADS)
        report[i] = 0;
}

/* Where a tile of `width` doubles a row holds cell i. Rows on a device follow each other, which spares the division. */
YOKE_INLINE int64_t offset_of(int64_t i, int64_t width, int64_t stride)
{
    return stride == width ? i : i / width * stride + i % width;
}

#define EACH_CELL(i, count)                                                                                            \
    for (int64_t i = yoke_global_thread(); i < (count); i += yoke_group_count() * yoke_thread_count())

YOKE_KERNEL void YOKE_OCCUPANCY(MPDATA_SURVEY_THREADS, 3)
    mpdata_survey_field(struct mpdata_args args, yoke_shapes shapes, YOKE_GLOBAL const double *field,
                        YOKE_GLOBAL double *report)
{
    YOKE_SHARED double space[MPDATA_SURVEY_THREADS];
    const yoke_shape tile = shapes.of[MPDATA_SURVEYED];
    const int64_t width = tile.columns * args.size[2];
    double findings[MPDATA_FINDINGS] = { 0, 0, 0 };

    EACH_CELL (i, tile.rows * width) {
        const double psi = field[offset_of(i, width, tile.stride * args.size[2])];
        findings[MPDATA_ABOVE] = mpdata_max(psi, findings[MPDATA_ABOVE]);
        findings[MPDATA_BELOW] = mpdata_max(-psi, findings[MPDATA_BELOW]);
        if (!(fabs(psi) < MPDATA_LARGEST))
            findings[MPDATA_FAULT] = mpdata_cell_number(args, tile, i / width, i % width);
    }
    report_findings(space, findings, report);
}

/* The entry of an input at a cell, or one further along `axis`. */
YOKE_INLINE double entry(struct mpdata_args args, int input, yoke_shape shape, YOKE_GLOBAL const double *tile,
                         YOKE_GLOBAL const double *halo, const int64_t *at, int axis)
{
    const yoke_extent extent = args.extent[input];
    const int64_t row = at[0] + (axis == 0), column = at[1] + (axis == 1);
    const int64_t k = axis == 2 && (at[2] + 1 < args.size[2] || args.open[2]) ? at[2] + 1 : axis == 2 ? 0 : at[2];
    if ((axis != 0 || row < yoke_surrounded(extent, shape).rows) &&
        (axis != 1 || column < yoke_surrounded(extent, shape).columns))
        return tile[(row * shape.stride + column) * extent.pencil + k];
    return yoke_pencil_at(extent, shape, tile, halo, row, column)[k];
}

YOKE_KERNEL void YOKE_OCCUPANCY(MPDATA_SURVEY_THREADS, 2)
    mpdata_survey_flow(struct mpdata_args args, yoke_shapes shapes, YOKE_GLOBAL const double *courant0,
                       YOKE_GLOBAL const double *courant1, YOKE_GLOBAL const double *courant2,
                       YOKE_GLOBAL const double *density, YOKE_GLOBAL const double *field,
                       YOKE_GLOBAL const double *halo0, YOKE_GLOBAL const double *halo1,
                       YOKE_GLOBAL const double *halo2, YOKE_GLOBAL const double *density_halo,
                       YOKE_GLOBAL const double *field_halo, YOKE_GLOBAL double *report)
{
    YOKE_SHARED double space[MPDATA_SURVEY_THREADS];
    const yoke_shape tile = shapes.of[MPDATA_FIELD];
    const int64_t width = tile.columns * args.size[2];
    double findings[MPDATA_FINDINGS] = { 0, 0, 0 };

    EACH_CELL (i, tile.rows * width) {
        const uint32_t rest = (uint32_t)i % (uint32_t)width, pencil = (uint32_t)args.size[2];
        const int64_t at[3] = { (uint32_t)i / (uint32_t)width, rest / pencil, rest % pencil };
        double low[3] = { 0, 0, 0 }, high[3] = { 0, 0, 0 }, g = 1;
        YOKE_UNROLL_FULLY
        for (int axis = 0; axis < 3; axis++) {
            if (axis >= args.dimensions)
                continue;
            YOKE_GLOBAL const double *courant = axis == 0 ? courant0 : axis == 1 ? courant1 : courant2;
            YOKE_GLOBAL const double *halo = axis == 0 ? halo0 : axis == 1 ? halo1 : halo2;
            low[axis] = entry(args, MPDATA_COURANT + axis, shapes.of[MPDATA_COURANT + axis], courant, halo, at, -1);
            high[axis] = entry(args, MPDATA_COURANT + axis, shapes.of[MPDATA_COURANT + axis], courant, halo, at, axis);
        }
        if (args.has_density)
            g = entry(args, MPDATA_DENSITY, shapes.of[MPDATA_DENSITY], density, density_halo, at, -1);
        if (mpdata_bulk(low, high, g) < MPDATA_LARGEST && g > 0)
            findings[MPDATA_ABOVE] =
                mpdata_max(findings[MPDATA_ABOVE], mpdata_demand(low, high, g, args.iterations > 1));
        else
            findings[MPDATA_FAULT] = mpdata_cell_number(args, tile, at[0], rest);
    }
    report_findings(space, findings, report);
}

YOKE_KERNEL void mpdata_copy(struct mpdata_args args, yoke_shapes shapes, YOKE_GLOBAL const double *from,
                             YOKE_GLOBAL double *to)
{
    const int64_t width = shapes.of[0].columns * args.size[2];
    EACH_CELL (i, shapes.of[0].rows * width)
        to[offset_of(i, width, shapes.of[1].stride * args.size[2])] =
            from[offset_of(i, width, shapes.of[0].stride * args.size[2])];
}
