/* Private: what matrix.c takes from matrix_table.c. */
#ifndef YOKE_IO_MATRIX_TABLE_H
#define YOKE_IO_MATRIX_TABLE_H

#include "matrix.h"

/* Leaves NaN where a value is missing. `labels` may be NULL. The caller frees both, also after a failure. */
yoke_status matrix_from_table(const char *path, yoke_dense *matrix, yoke_dense_labels *labels);

#endif
