/* Private to the table reader: cutting text into rows and cells, and finding where the table lies in it.
 * The text ends with its only NUL. */
#ifndef YOKE_IO_CELLS_H
#define YOKE_IO_CELLS_H

#include <stdbool.h>
#include <stddef.h>

#ifndef TABLE_MAX_COLUMNS /* the fuzzer lowers it, so that small inputs reach it */
#define TABLE_MAX_COLUMNS (1 << 16)
#endif

/* Without the quotes and blanks around it. */
struct cell {
    const char *start, *end;
};

struct row {
    int count;  /* of cells; TABLE_MAX_COLUMNS + 1 if there are too many, and then the last holds the line's last */
    int filled; /* the count without the empty cells at the end */
    struct cell cells[TABLE_MAX_COLUMNS + 1];
};

enum cell_kind { CELL_MISSING, CELL_NUMBER, CELL_TEXT };

/* Cuts the row at `text` and returns the start of the next. The separator ' ' stands for any run of blanks. */
const char *table_split(const char *text, char separator, struct row *row);

/* *value is NaN unless the cell is a number. A cell beyond the row's end is missing. */
enum cell_kind table_cell(const struct row *row, int column, double *value);

/* Text that stands for a number and cannot be read: one with thousands separators, or a spreadsheet's error. */
bool table_cell_is_unreadable_number(struct cell cell);

/* In any letter case. */
bool table_cell_is_among(struct cell cell, const char *const *words, size_t count);

bool table_is_comment(const char *text, char separator);
const char *table_next_line(const char *text);

struct layout {
    char separator;
    int width;          /* the number of columns; 0 if the text holds no numbers */
    int unnamed;        /* 1 if the header has no cell for a first column of row names, as R writes them */
    const char *header; /* or NULL */
    const char *data;
    bool numeric[TABLE_MAX_COLUMNS + 1], filled[TABLE_MAX_COLUMNS + 1];
    bool quantities[TABLE_MAX_COLUMNS + 1]; /* some cell is a number, or looks like one */
};

/* Judges by the first rows. `row` is scratch space. */
void table_find_layout(const char *text, struct row *row, struct layout *layout);

#endif
