/* Numeric columns from delimited text, in the forms that docs/files.md lists. Columns count from 0. */
#ifndef YOKE_IO_TABLE_H
#define YOKE_IO_TABLE_H

#include <yoke/yoke.h>

typedef struct yoke_table yoke_table;

/* Loads a file or a pipe and finds its separator and header. On failure *table is NULL. */
yoke_status yoke_table_open(const char *path, yoke_table **table);

void yoke_table_close(yoke_table *table);

int yoke_table_column_count(const yoke_table *table);
bool yoke_table_has_header(const yoke_table *table);

/* The columns of a table or the fields of a layer, for choosing among them. */
typedef struct {
    const char *name; /* "" if it has none */
    bool numeric;     /* most of its first cells that hold anything hold numbers */
    bool empty;       /* none of its first cells holds anything */
    bool words;       /* it has a header, below which its first cells hold text that is nothing like a number */
} yoke_column;

/* The array belongs to the table. */
const yoke_column *yoke_table_columns(const yoke_table *table);

/* Finds the column that a user means: by name, else by name in any case, else by number from 1. The message lists
 * the columns of `path`. */
yoke_status yoke_column_find(const char *path, const yoke_column *columns, int count, const char *wanted, int *index);

/* The bytes of a name before its unit in brackets, if it has one. */
size_t yoke_column_name_length(const char *name);

/* Writes the columns' names as a list for a message, cut short to fit. */
void yoke_column_list(const yoke_column *columns, int count, char *list, size_t bytes);

/* Reads column chosen[i] into a new array values[i], for i < count, with NaN where a value is missing. The caller
 * frees the arrays; on failure they are NULL. */
yoke_status yoke_table_read(const yoke_table *table, int count, const int *chosen, double **values, int64_t *rows);

/* The same for `count` columns from `first` on, into one array, row after row. */
yoke_status yoke_table_read_block(const yoke_table *table, int first, int count, double **values, int64_t *rows);

/* Reads a column of labels, a string for each of the `rows` rows that one of the calls above found. One free()
 * releases the array with its strings. */
yoke_status yoke_table_read_text(const yoke_table *table, int column, int64_t rows, char ***texts);

/* The line of the file that holds a row, for a message. */
long yoke_table_line(const yoke_table *table, int64_t row);

#endif
