#ifndef RUNTIME_GRID_H
#define RUNTIME_GRID_H

#include "array.h"

#include <yoke/stencil.h>

struct yoke_grid {
    yoke_runtime *runtime;
    yoke_pool *pool; /* which holds this struct too */
    int dimensions;
    yoke_box box;
    yoke_array *tiles;
    yoke_field *fields;
    int64_t last_version;
};

/* The layout of a field at `place`, without memory. */
yoke_layout grid_layout(const yoke_grid *grid, yoke_place place);

/* Makes a field's array over memory that holds this rank's region, or over zeros of the job's if that is NULL. */
yoke_status grid_array_over_region(const yoke_grid *grid, yoke_place place, double *memory, yoke_array **array);

/* Makes an array of such a layout, whose tasks go to the grid's workers. */
yoke_status grid_array_create(const yoke_grid *grid, const yoke_layout *layout, yoke_array **array);

yoke_status grid_check_place(const yoke_grid *grid, yoke_place place);

#endif
