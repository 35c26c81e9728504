/* What the surveys of a field and of a flow report. This file is C, CUDA and OpenCL C at once. */
#ifndef MPDATA_SURVEY_TASK_H
#define MPDATA_SURVEY_TASK_H

#include "task.h"

/* A tile's report has a slot of findings for each group of a device or member of a team. All are maxima, from 0 up. */
enum {
    MPDATA_ABOVE, /* the field, or the inverse of the safe factor */
    MPDATA_BELOW, /* minus the field */
    MPDATA_FAULT, /* mpdata_cell_number() of a cell with a value that is not allowed */
    MPDATA_FINDINGS
};
enum { MPDATA_SLOTS = 768, MPDATA_SURVEY_THREADS = 512 };

/* A flow's survey has the tiles of a step, with the report in place of the next field. A field's has just these two. */
enum { MPDATA_FLOW_REPORT = MPDATA_NEXT };
enum { MPDATA_SURVEYED, MPDATA_FIELD_REPORT };

/* Counts from 1, in the order of memory. `rest` counts doubles from the start of the tile's row. */
YOKE_INLINE double mpdata_cell_number(struct mpdata_args args, yoke_shape tile, int64_t row, int64_t rest)
{
    return (double)(((tile.first_row + row) * args.size[1] + tile.first_column) * args.size[2] + rest + 1);
}

#endif
