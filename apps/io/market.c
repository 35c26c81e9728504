#include "market.h"

#include "number.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#ifndef MARKET_BUFFER_BYTES /* the fuzzer lowers it, so that small inputs span several buffers */
#define MARKET_BUFFER_BYTES (1 << 18)
#endif

enum { BUFFER_BYTES = MARKET_BUFFER_BYTES, QUOTED_BYTES = 40, MAX_DEFLATE_RATIO = 1032, SMALL_COUNT = 1 << 20 };

#define FAIL_AT(market, format, ...)                                                                                   \
    YOKE_FAIL(YOKE_INVALID, "%s:%" PRId64 ": " format, (market)->path, (market)->line, __VA_ARGS__)

/* ---- Lines and words ---- */

/* Leaves whole lines in the buffer, each with its newline, or none at the end of the file. */
static yoke_status refill(struct market *market)
{
    const size_t kept = (size_t)(market->end - market->next), room = BUFFER_BYTES - kept;
    market->next = memmove(market->buffer, market->next, kept);
    const int got = gzread(market->file, market->buffer + kept, (unsigned)room);
    int error;
    gzerror(market->file, &error);
    if (got < 0 || error != Z_OK)
        return YOKE_FAIL(YOKE_INVALID, "cannot read %s: %s", market->path,
                         error == Z_ERRNO ? strerror(errno) : "its compressed data are damaged or cut short");
    market->end = market->buffer + kept + got;
    if (!memchr(market->buffer, '\n', kept + (size_t)got)) /* lines that end in CR alone */
        for (char *c = market->buffer; c < market->end; c++)
            *c = *c == '\r' ? '\n' : *c;
    if ((size_t)got < room && market->end > market->buffer)
        *market->end++ = '\n';
    char *last = memrchr(market->buffer, '\n', (size_t)(market->end - market->buffer));
    if (!last && market->end > market->buffer)
        return YOKE_FAIL(YOKE_INVALID, "%s:%" PRId64 ": the line is too long for a Matrix Market file", market->path,
                         market->line + 1);
    market->lines_end = last ? last + 1 : market->buffer;
    return YOKE_OK;
}

static const char *skip_blanks(const char *text)
{
    while (*text == ' ' || *text == '\t' || *text == '\r')
        text++;
    return text;
}

static const char *word_end(const char *text)
{
    while ((unsigned char)*text > ' ')
        text++;
    return text;
}

static int quoted_length(const char *text)
{
    const size_t length = strcspn(text, "\r\n");
    return length < QUOTED_BYTES ? (int)length : QUOTED_BYTES;
}

/* Passes over empty lines, and over comments unless the banner is wanted. */
static yoke_status next_line(struct market *market, bool banner)
{
    do {
        if (market->next == market->lines_end)
            YOKE_TRY(refill(market));
        if (market->next == market->lines_end) {
            market->text = NULL;
            return YOKE_OK;
        }
        market->text = skip_blanks(market->next);
        market->next = (char *)memchr(market->next, '\n', (size_t)(market->lines_end - market->next)) + 1;
        market->line++;
    } while (*market->text == '\n' || (*market->text == '%' && !banner));
    return YOKE_OK;
}

static bool take_word(struct market *market, const char *word)
{
    const char *end = word_end(market->text);
    if ((size_t)(end - market->text) != strlen(word) || strncasecmp(market->text, word, strlen(word)) != 0)
        return false;
    market->text = skip_blanks(end);
    return true;
}

static bool take_count(struct market *market, int64_t *count)
{
    const char *text = market->text;
    int64_t sum = 0;
    for (; *text >= '0' && *text <= '9' && sum < INT64_MAX / 100; text++)
        sum = 10 * sum + (*text - '0');
    if (text == market->text || (unsigned char)*text > ' ')
        return false;
    *count = sum;
    market->text = skip_blanks(text);
    return true;
}

/* The format has no decimal commas, so "1,234" is refused. */
static bool take_value(struct market *market, double *value)
{
    const char *start = market->text, *end = start + strcspn(start, " \t\r\n,");
    market->text = skip_blanks(end);
    return yoke_parse_number(start, end, value);
}

/* ---- The header ---- */

static yoke_status read_banner(struct market *market)
{
    YOKE_TRY(next_line(market, true));
    if (market->text && strncmp(market->text, "\xEF\xBB\xBF", 3) == 0)
        market->text += 3;
    if (market->text && memmem(market->text, (size_t)(market->next - market->text), "\xC2\xA0", 2))
        return FAIL_AT(market, "%s",
                       "the line has no-break spaces, as text from a web page may; replace them by blanks");
    if (!market->text || !(take_word(market, "%%MatrixMarket") || take_word(market, "%MatrixMarket")))
        return YOKE_FAIL(YOKE_INVALID, "%s does not begin with %%%%MatrixMarket, and is not named .npy or .csv",
                         market->path);
    const bool matrix = take_word(market, "matrix");
    market->array = take_word(market, "array");
    if (!matrix || !(market->array || take_word(market, "coordinate")))
        return FAIL_AT(market, "expected \"matrix coordinate\" or \"matrix array\" at \"%.*s\"",
                       quoted_length(market->text), market->text);
    market->pattern = !market->array && take_word(market, "pattern");
    if (!market->pattern && !take_word(market, "real") && !take_word(market, "double") &&
        !take_word(market, "integer") && !take_word(market, "unsigned-integer"))
        return FAIL_AT(market, "the values are \"%.*s\"; real, integer and coordinate pattern matrices are read",
                       quoted_length(market->text), market->text);
    if (take_word(market, "symmetric") || take_word(market, "hermitian"))
        market->mirror = 1;
    else if (take_word(market, "skew-symmetric"))
        market->mirror = -1;
    else if (!take_word(market, "general"))
        return FAIL_AT(market, "expected general, symmetric or skew-symmetric at \"%.*s\"", quoted_length(market->text),
                       market->text);
    return YOKE_OK;
}

/* An entry takes two bytes or more. */
static yoke_status check_room(const struct market *market)
{
    struct stat file;
    if (market->count < SMALL_COUNT || stat(market->path, &file) != 0 || !S_ISREG(file.st_mode))
        return YOKE_OK;
    if (market->count > file.st_size * (gzdirect(market->file) ? 1 : MAX_DEFLATE_RATIO) / 2)
        return FAIL_AT(market, "%" PRId64 " entries do not fit in a file of %jd bytes", market->count,
                       (intmax_t)file.st_size);
    return YOKE_OK;
}

static yoke_status read_size(struct market *market)
{
    YOKE_TRY(next_line(market, false));
    const char *line = market->text;
    if (!line)
        return YOKE_FAIL(YOKE_INVALID, "%s ends before the line with its size", market->path);
    if (!take_count(market, &market->rows) || !take_count(market, &market->columns) ||
        !(market->array || take_count(market, &market->count)) || *market->text != '\n')
        return FAIL_AT(market, "expected the numbers of %s, not \"%.*s\"",
                       market->array ? "rows and columns" : "rows, columns and entries", quoted_length(line), line);
    const int64_t rows = market->rows, columns = market->columns;
    if (rows < 1 || columns < 1 || rows > INT32_MAX || columns > INT32_MAX)
        return FAIL_AT(market, "the size is %" PRId64 " x %" PRId64 "; each side must be 1 to %d", rows, columns,
                       INT32_MAX);
    if (market->mirror && rows != columns)
        return FAIL_AT(market, "a symmetric matrix is square, not %" PRId64 " x %" PRId64, rows, columns);
    if (market->array)
        market->count = market->mirror ? rows * (rows + market->mirror) / 2 : rows * columns;
    market->place.row = market->mirror < 0;
    return check_room(market);
}

static yoke_status check_end(struct market *market)
{
    YOKE_TRY(next_line(market, false));
    if (market->text)
        return FAIL_AT(market, "there are more entries than the %" PRId64 " that the header states", market->count);
    return YOKE_OK;
}

yoke_status market_open(const char *path, struct market *market)
{
    char *buffer = calloc(BUFFER_BYTES + 2, 1);
    *market = (struct market){ .path = path, .buffer = buffer, .next = buffer, .lines_end = buffer, .end = buffer };
    if (!buffer)
        return YOKE_FAIL(YOKE_FAILED, "not enough memory to read %s", path);
    market->file = strcmp(path, "-") == 0 ? gzdopen(dup(STDIN_FILENO), "rb") : gzopen(path, "rbe");
    if (!market->file)
        return YOKE_FAIL(YOKE_INVALID, "cannot read %s: %s", path, strerror(errno));
    gzbuffer(market->file, BUFFER_BYTES / 4); /* zlib then reads or inflates straight into the buffer */
    YOKE_TRY(read_banner(market));
    YOKE_TRY(read_size(market));
    return market->count ? YOKE_OK : check_end(market);
}

void market_close(struct market *market)
{
    if (market->file)
        gzclose(market->file);
    free(market->buffer);
}

/* ---- The entries ---- */

/* Arrays run down the columns, and a mirrored one starts each at the diagonal or just below. */
static void advance_in_array(struct market *market)
{
    struct market_entry *place = &market->place;
    if (++place->row < market->rows)
        return;
    place->column++;
    place->row = market->mirror ? place->column + (market->mirror < 0) : 0;
}

/* A file that claims symmetry and lists both triangles would have its entries doubled. */
static yoke_status check_triangle(struct market *market, const struct market_entry *entry)
{
    const int triangle = (entry->row > entry->column) - (entry->row < entry->column);
    if (triangle == 0 && market->mirror < 0 && entry->value != 0)
        return FAIL_AT(market, "a skew-symmetric matrix has zeros on its diagonal, not %g", entry->value);
    if (triangle * market->triangle < 0)
        return FAIL_AT(market, "entry (%d, %d) is in the other triangle; list just one, or call the matrix general",
                       entry->row + 1, entry->column + 1);
    market->triangle = triangle ? triangle : market->triangle;
    return YOKE_OK;
}

yoke_status market_next(struct market *market, struct market_entry *entry)
{
    YOKE_TRY(next_line(market, false));
    const char *line = market->text;
    if (!line)
        return YOKE_FAIL(YOKE_INVALID, "%s is cut short: it holds %" PRId64 " of %" PRId64 " entries", market->path,
                         market->done, market->count);
    int64_t row = market->place.row + 1, column = market->place.column + 1;
    double value = 1;
    if (!(market->array || (take_count(market, &row) && take_count(market, &column))) ||
        !(market->pattern || take_value(market, &value)) || *market->text != '\n') {
        const char *indexed = market->pattern ? "a row and a column" : "a row, a column and a finite number";
        return FAIL_AT(market, "expected %s, not \"%.*s\"", market->array ? "one finite number" : indexed,
                       quoted_length(line), line);
    }
    if (row < 1 || row > market->rows || column < 1 || column > market->columns)
        return FAIL_AT(market,
                       "entry (%" PRId64 ", %" PRId64 ") is outside the %" PRId64 " x %" PRId64
                       " matrix; rows and columns count from 1",
                       row, column, market->rows, market->columns);
    *entry = (struct market_entry){ (int32_t)(row - 1), (int32_t)(column - 1), value };
    if (market->array)
        advance_in_array(market);
    else if (market->mirror)
        YOKE_TRY(check_triangle(market, entry));
    return ++market->done < market->count ? YOKE_OK : check_end(market);
}
