/* Finds a table's separator, its numeric columns, its header and its first row of data. */
#include "cells.h"

#include <ctype.h>
#include <stddef.h>
#include <string.h>
#include <strings.h>

enum { SAMPLE_ROWS = 256 };

/* The first rows that are neither empty nor comments, as one separator cuts them. */
struct sample {
    char separator;
    int count;
    struct {
        const char *text;
        int cells, numbers;
    } rows[SAMPLE_ROWS];
    int width;   /* of the rows that together hold most numbers */
    int numbers; /* in those rows */
};

/* A number that cannot be read still counts as one. It is then refused, and not passed over as a label or a header. */
static enum cell_kind kind_of(const struct row *row, int column)
{
    double value;
    const enum cell_kind kind = table_cell(row, column, &value);
    return kind == CELL_TEXT && table_cell_is_unreadable_number(row->cells[column]) ? CELL_NUMBER : kind;
}

/* This is a value, unless it stands among names: "inf" is also short for inflation. */
static bool is_infinite(const struct row *row, int column)
{
    static const char *const words[] = { "inf", "-inf", "+inf", "infinity", "-infinity" };
    return column < row->filled && table_cell_is_among(row->cells[column], words, sizeof words / sizeof *words);
}

static int count_infinite(const struct row *row, const struct layout *layout)
{
    int count = 0;
    for (int column = 0; column < layout->width; column++)
        count += layout->numeric[column] && is_infinite(row, column);
    return count;
}

/* Counts among the first `width` columns, or only among those for which `among` holds. */
static int count_kind(const struct row *row, enum cell_kind kind, int width, const bool *among)
{
    int count = 0;
    for (int column = 0; column < width; column++)
        count += (!among || among[column]) && kind_of(row, column) == kind;
    return count;
}

static struct sample take_sample(const char *text, char separator, struct row *row)
{
    struct sample sample = { .separator = separator };
    while (*text && sample.count < SAMPLE_ROWS) {
        const char *start = text;
        const bool comment = table_is_comment(text, separator);
        text = comment ? table_next_line(text) : table_split(text, separator, row);
        if (comment || row->filled == 0)
            continue;
        sample.rows[sample.count].text = start;
        sample.rows[sample.count].cells = row->count;
        sample.rows[sample.count++].numbers = count_kind(row, CELL_NUMBER, row->filled, NULL);
    }
    for (int i = 0; i < sample.count; i++) {
        int numbers = 0;
        for (int j = i; j < sample.count; j++)
            numbers += sample.rows[j].cells == sample.rows[i].cells ? sample.rows[j].numbers : 0;
        if (numbers > sample.numbers) {
            sample.numbers = numbers;
            sample.width = sample.rows[i].cells;
        }
    }
    return sample;
}

static bool has_row_of_words(const struct sample *sample)
{
    for (int i = 0; i < sample->count; i++)
        if (sample->width > 1 && sample->rows[i].cells == sample->width && sample->rows[i].numbers == 0)
            return true;
    return false;
}

/* The right separator lays bare the most numbers: "1,5;2,5;3,5" has three at semicolons and two at commas.
 * Blanks also occur inside cells, as in "181 072,333 611", so they yield to a separator that alone fits a header. */
static struct sample best_sample(const char *text, struct row *row)
{
    if (strncasecmp(text, "sep=", 4) == 0 && text[4] && strchr("\t;,| ", text[4]))
        return take_sample(table_next_line(text), text[4], row);
    struct sample best = take_sample(text, ',', row);
    for (const char *separator = ";\t| "; *separator; separator++) {
        const struct sample sample = take_sample(text, *separator, row);
        if (sample.numbers > best.numbers &&
            (*separator != ' ' || has_row_of_words(&sample) || !has_row_of_words(&best)))
            best = sample;
    }
    return best;
}

/* Such as "12 kg", "$5" or "(3)", but not "cpu1". */
static bool looks_like_quantity(struct cell cell)
{
    for (const char *c = cell.start; c < cell.end && !isalpha((unsigned char)*cell.start); c++)
        if (isdigit((unsigned char)*c))
            return true;
    return false;
}

/* Rows without any number, as most titles and headers are, have no vote. */
static void find_numeric_columns(const struct sample *sample, struct row *row, struct layout *layout)
{
    short balance[TABLE_MAX_COLUMNS + 1] = { 0 };
    for (int i = 0; i < sample->count; i++) {
        table_split(sample->rows[i].text, sample->separator, row);
        for (int column = 0; column < row->filled && sample->rows[i].numbers > 0; column++) {
            const enum cell_kind kind = kind_of(row, column);
            balance[column] += (kind == CELL_NUMBER) - (kind == CELL_TEXT);
            layout->filled[column] |= kind != CELL_MISSING;
            layout->quantities[column] |=
                kind == CELL_NUMBER || is_infinite(row, column) || looks_like_quantity(row->cells[column]);
            if (kind != CELL_MISSING)
                layout->numeric[column] = balance[column] >= (kind == CELL_TEXT);
        }
    }
}

/* A header has words above the numbers. Only one with no number at all may leave the first numeric column unnamed. */
static bool could_be_header(const struct row *row, const struct layout *layout)
{
    int first = 0;
    while (first < layout->width && !layout->numeric[first])
        first++;
    const int words = count_kind(row, CELL_TEXT, layout->width, layout->numeric) - count_infinite(row, layout);
    const int numbers = count_kind(row, CELL_NUMBER, layout->width, layout->numeric);
    if ((layout->separator == ' ' && row->count > layout->width) || (row->filled < 2 && layout->width > 1))
        return false;
    return words > numbers ||
           (words > 0 && (words > 1 || (kind_of(row, first) == CELL_TEXT && !is_infinite(row, first))));
}

/* Units stand in brackets or repeat, as in "m,m,ppm". */
static bool looks_like_units(const struct row *row)
{
    for (int i = 0; i < row->filled; i++) {
        const struct cell cell = row->cells[i], before = row->cells[i > 0 ? i - 1 : 0];
        const ptrdiff_t length = cell.end - cell.start;
        const bool repeats =
            i > 0 && before.end - before.start == length && memcmp(before.start, cell.start, (size_t)length) == 0;
        if (length > 0 && (repeats || strchr("([", *cell.start)))
            return true;
    }
    return false;
}

/* As in ",-,%,kg": a dash or a sign for a unit, no label, and no number, be it a missing one. */
static bool holds_unit_signs(const struct row *row, const struct layout *layout)
{
    static const char *const signs[] = { "-", "%", "$", "\xE2\x82\xAC" /* euro */, "\xC2\xA3" /* pound */ };
    bool found = false;
    for (int i = 0; i < row->filled; i++) {
        if (table_cell_is_among(row->cells[i], signs, sizeof signs / sizeof *signs))
            found = true;
        else if (row->cells[i].start < row->cells[i].end && (kind_of(row, i) != CELL_TEXT || !layout->numeric[i]))
            return false;
    }
    return found;
}

/* Below a header all rows are data. Without one, they start at the first that has a value, even a missing one. */
static bool starts_data(const struct row *row, const struct layout *layout)
{
    if (row->count != layout->width)
        return false;
    return count_kind(row, CELL_NUMBER, layout->width, layout->numeric) + count_infinite(row, layout) > 0 ||
           (count_kind(row, CELL_MISSING, layout->width, NULL) == layout->width && !holds_unit_signs(row, layout));
}

/* The header is the wordiest row above the first that is mostly numbers. */
static void find_header(const struct sample *sample, struct row *row, struct layout *layout)
{
    int most_words = 0, numeric_count = 0;
    for (int column = 0; column < layout->width; column++)
        numeric_count += layout->numeric[column];
    for (int i = 0; i < sample->count; i++) {
        const char *next = table_split(sample->rows[i].text, sample->separator, row);
        const int words = count_kind(row, CELL_TEXT, row->filled, NULL);
        const int numbers = count_kind(row, CELL_NUMBER, layout->width, layout->numeric);
        const bool wordy = could_be_header(row, layout);
        if (layout->data == sample->rows[i].text && sample->rows[i].numbers == 0 && most_words >= numeric_count &&
            ((wordy && looks_like_units(row)) || holds_unit_signs(row, layout))) {
            layout->data = next;
        } else if (!wordy) {
            if (!layout->data && starts_data(row, layout))
                layout->data = sample->rows[i].text;
            if (layout->data && 2 * numbers > numeric_count)
                return;
        } else if (words >= most_words) {
            most_words = words;
            layout->header = sample->rows[i].text;
            layout->data = next;
        }
    }
}

/* NumPy and gnuplot put the names in the last comment above the data. */
static void find_header_in_comment(const char *text, struct row *row, struct layout *layout)
{
    const char *names = NULL;
    for (; text < layout->data; text = table_next_line(text))
        if (table_is_comment(text, layout->separator))
            names = strchr(text, '#') + 1;
    if (!names)
        return;
    table_split(names, layout->separator, row);
    if (count_kind(row, CELL_TEXT, row->count, NULL) == layout->width && row->count == layout->width)
        layout->header = names;
}

/* Rows with one cell more than the header begin with R's row names, end with a separator, or have a number that was
 * split at its decimal comma. Row names are words, are quoted, or count from 1. */
static bool has_row_names(const char *data, int names, struct row *row, char separator)
{
    double first;
    table_split(data, separator, row);
    const enum cell_kind kind = table_cell(row, 0, &first);
    return row->filled == names + 1 && (kind == CELL_TEXT || *data == '"' || first == 1);
}

void table_find_layout(const char *text, struct row *row, struct layout *layout)
{
    const struct sample sample = best_sample(text, row);
    memset(layout, 0, sizeof *layout);
    layout->separator = sample.separator;
    layout->width = sample.width;
    find_numeric_columns(&sample, row, layout);
    find_header(&sample, row, layout);
    if (!layout->data) {
        layout->width = 0;
    } else if (!layout->header) {
        find_header_in_comment(text, row, layout);
    } else {
        table_split(layout->header, layout->separator, row);
        const int names = row->count;
        layout->unnamed = sample.width == names + 1 && has_row_names(layout->data, names, row, layout->separator);
        layout->width = names + layout->unnamed;
    }
}
