/* Real matrices in Matrix Market, .npy and CSV files, in the forms that docs/files.md lists.
 * Values are finite. A failure leaves nothing to free. */
#ifndef YOKE_IO_MATRIX_H
#define YOKE_IO_MATRIX_H

#include <yoke/yoke.h>

typedef struct {
    int64_t rows, columns; /* at least 1 */
    double *values;        /* row after row; the caller frees them */
} yoke_dense;

/* Compressed sparse rows, counted from 0. A row keeps the order of the file, and has no zero and no column twice. */
typedef struct {
    int64_t rows, columns; /* 1 to INT32_MAX */
    int64_t *row_starts;   /* rows + 1 */
    int32_t *entry_columns;
    double *values;
} yoke_sparse;

/* The values go straight to their places. Only a CSV file's text is in memory beside them. */
yoke_status yoke_dense_read(const char *path, yoke_dense *matrix);

/* What a table calls the rows and the columns; NULL where it does not. They start as zeros, and are released with
 * yoke_dense_labels_free() also after a failure. */
typedef struct {
    char **rows, **columns;
} yoke_dense_labels;

yoke_status yoke_dense_read_labelled(const char *path, yoke_dense *matrix, yoke_dense_labels *labels);
void yoke_dense_labels_free(yoke_dense_labels *labels);

/* Puts the rows, which are labelled `own`, into the order of `wanted`, which is as long. Nothing moves unless both hold
 * the same labels, in any letter case. Either list may be NULL. */
yoke_status yoke_dense_order_rows(const yoke_dense *matrix, char *const *own, char *const *wanted);

/* The same for both sides of a square matrix, whose rows and columns stand for the same things. A side whose
 * labels do not match moves with the other. *matched, if given, tells whether all labels that there are matched. */
yoke_status yoke_dense_order_square(const yoke_dense *matrix, const yoke_dense_labels *own, char *const *wanted,
                                    bool *matched);

yoke_status yoke_sparse_read(const char *path, yoke_sparse *matrix);
void yoke_sparse_free(yoke_sparse *matrix);

/* Refuses a name that does not end in .mtx, .npy or .csv, unless it is a stream, which gets Matrix Market. */
yoke_status yoke_dense_accept(const char *path);

/* Writes the file whole or not at all. It reads back exactly. */
yoke_status yoke_dense_write(const char *path, const yoke_dense *matrix);

#endif
