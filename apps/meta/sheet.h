/* A table whose rows are named things, such as wells or tasks, with a quantity in each numeric column.
 * Names of columns match whatever their case, punctuation and unit in brackets: "Max. volume (m3)" is "maxvolume". */
#ifndef YOKE_META_SHEET_H
#define YOKE_META_SHEET_H

#include "../io/table.h"

typedef struct {
    const char *path;
    yoke_table *table;
    const yoke_column *columns;
    int column_count;
    int label_column;  /* or -1 */
    int matrix_column; /* the first that meta_sheet_read_matrix() has read */
    int64_t rows;
    char **labels; /* after a read; the rows' numbers from 1 if no column labels them */
} meta_sheet;

/* The labels are in the first column that has one of `label_names`, a list such as "|well|name|", or else in the
 * first column of text. Close the sheet also after a failure. */
yoke_status meta_sheet_open(const char *path, const char *label_names, meta_sheet *sheet);
void meta_sheet_close(meta_sheet *sheet);

/* Whether `name` is in a list such as "|from|source|". */
bool meta_name_is_among(const char *name, const char *names);

typedef struct {
    const char *name;    /* for messages */
    const char *aliases; /* "|tariff|price|" */
    bool required;       /* both the column and each of its cells */
    bool may_be_negative;
    double absent; /* stands for an empty cell or a missing column */
} meta_quantity;

/* Reads each quantity into a new array, which the caller frees also after a failure. Any other numeric column is an
 * error, because it may be a misspelt limit. */
yoke_status meta_sheet_read(meta_sheet *sheet, const meta_quantity *quantities, int count, double **values);

/* Reads the columns between labels and remarks into a new array, row after row, with NaN for an empty cell. None is
 * negative. */
yoke_status meta_sheet_read_matrix(meta_sheet *sheet, double **values, int *width);

/* The name of a column of that matrix, or "". */
const char *meta_sheet_matrix_name(const meta_sheet *sheet, int column);

/* A new array of "1", "2" and so on, which one free() releases. NULL if there is no memory. */
char **meta_number_labels(int64_t count);

/* Puts the file and the row's line in front of the message. */
#define META_ROW_FAIL(sheet, row, format, ...)                                                                         \
    YOKE_FAIL(YOKE_INVALID, "%s:%ld: " format, (sheet)->path, yoke_table_line((sheet)->table, row), __VA_ARGS__)

#endif
