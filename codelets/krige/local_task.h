/* What the tasks of local kriging take. This file is C, CUDA and OpenCL C at once. */
#ifndef KRIGE_LOCAL_TASK_H
#define KRIGE_LOCAL_TASK_H

#include "tree.h"

enum {
    KRIGE_MAX_NEIGHBOURS = 1024,
    KRIGE_MAX_QUERY = KRIGE_MAX_NEIGHBOURS + 2, /* with one that shows an excess, and one that is left out */
};

#define KRIGE_CROWDED_MESSAGE                                                                                          \
    "more than %d points lie within the radius of one place; shorten the radius, or limit the number of neighbours"

/* What the three device kernels have room for, and the side of the square of cells that a group of threads takes. */
enum { KRIGE_FEW_NEIGHBOURS = 10, KRIGE_SOME_NEIGHBOURS = 32, KRIGE_DEVICE_NEIGHBOURS = 64, KRIGE_GROUP_SIDE = 8 };

/* The tiles of a task. To leave one out, the first two have one column, and a row for each entry of the tree. */
enum { KRIGE_PREDICTION, KRIGE_VARIANCE, KRIGE_ENTRIES, KRIGE_BOXES, KRIGE_AXES, KRIGE_TABLE };

struct krige_local_args {
    struct krige_tree tree;
    struct krige_query query; /* a site that is left out is counted among its own neighbours */
    struct krige_frame frame;
    struct krige_model model;
    int64_t leave_one_out;
    int64_t columns;   /* of the raster */
    double neighbours; /* of a typical cell, for the work estimate */
    double fresh;      /* the estimated fraction of cells that need a system of their own */
};

/* A cell's place in the tree. The axes hold a place for each column, then for each row, worked out once on the host so
 * that all variants see the same bits. */
YOKE_INLINE struct krige_place krige_place_on_axes(int64_t lonlat, struct krige_place column, struct krige_place row)
{
    const struct krige_place on_sphere = { yoke_product(column.u, row.u), yoke_product(column.v, row.u), row.w };
    const struct krige_place in_plane = { column.u + row.u, column.v + row.v, 0 };

    return lonlat ? on_sphere : in_plane;
}

#endif
