/* Part of kernels.h: copies and row swaps. */

typedef real quad __attribute__((vector_size(4 * sizeof(real)), aligned(sizeof(real)), may_alias));

/* Only a copy's source may have another precision than `real`. */
SPECIALIZED real source(const void *data, bool wide, int64_t index)
{
    return wide ? (real)((const double *)data)[index] : (real)((const float *)data)[index];
}

SPECIALIZED quad source_quad(const void *data, bool wide, int64_t index)
{
    typedef double doubles __attribute__((vector_size(32), aligned(8), may_alias));
    typedef float floats __attribute__((vector_size(16), aligned(4), may_alias));
    return wide ? __builtin_convertvector(*(const doubles *)((const double *)data + index), quad)
                : __builtin_convertvector(*(const floats *)((const float *)data + index), quad);
}

/* A transposition, as `from` and `to` are stored: to(i, j) = from(j, i). */
struct crossing {
    const char *from;
    real *to;
    int64_t from_stride, to_stride;
};

SPECIALIZED void transpose_four(struct crossing x, bool wide, int64_t row, int64_t column)
{
    quad in[4], pairs[4];
    YOKE_UNROLL_FULLY
    for (int64_t i = 0; i < 4; i++)
        in[i] = source_quad(x.from, wide, (column + i) * x.from_stride + row);
    YOKE_UNROLL_FULLY
    for (int64_t i = 0; i < 4; i++) {
        const quad even = in[i / 2 * 2], odd = in[i / 2 * 2 + 1];
        pairs[i] = (quad){ even[i % 2], odd[i % 2], even[i % 2 + 2], odd[i % 2 + 2] };
    }
    YOKE_UNROLL_FULLY
    for (int64_t i = 0; i < 4; i++) {
        const quad left = pairs[i % 2], right = pairs[i % 2 + 2];
        const int64_t half = i / 2 * 2;
        *(quad *)(x.to + (row + i) * x.to_stride + column) =
            (quad){ left[half], left[half + 1], right[half], right[half + 1] };
    }
}

enum { SQUARE = 8, SQUARES_AHEAD = 2 };

/* Too many lines are in use at once for the processor to foresee, so it prefetches those of a later square. */
SPECIALIZED void transpose_square(struct crossing x, bool wide, yoke_depth corner, yoke_depth later)
{
    const int64_t bytes = wide ? sizeof(double) : sizeof(float);
    YOKE_UNROLL_FULLY
    for (int64_t i = 0; i < SQUARE; i++) {
        __builtin_prefetch(x.from + ((later.columns + i) * x.from_stride + later.rows) * bytes, 0, 2);
        __builtin_prefetch(x.to + (later.rows + i) * x.to_stride + later.columns, 1, 2);
    }
    YOKE_UNROLL_FULLY
    for (int64_t i = 0; i < 4; i++)
        transpose_four(x, wide, corner.rows + i / 2 * 4, corner.columns + i % 2 * 4);
}

/* Goes in strips of squares across the shorter side, whose lines are thus used up while they are at hand. */
SPECIALIZED void copy_across(yoke_view from, bool wide, yoke_view to)
{
    const struct crossing x = { from.data, to.data, from.stride, to.stride };
    const int64_t rows = to.rows / SQUARE * SQUARE, columns = to.columns / SQUARE * SQUARE;
    const bool down = rows > columns;
    const yoke_depth ahead = { down ? SQUARES_AHEAD * SQUARE : 0, down ? 0 : SQUARES_AHEAD * SQUARE };
    for (int64_t along = 0; along < yoke_max(rows, columns); along += SQUARE)
        for (int64_t across = 0; across < yoke_min(rows, columns); across += SQUARE) {
            const yoke_depth corner = { down ? along : across, down ? across : along };
            transpose_square(x, wide, corner, (yoke_depth){ corner.rows + ahead.rows, corner.columns + ahead.columns });
        }
    for (int64_t row = 0; row < to.rows; row++)
        for (int64_t column = row < rows ? columns : 0; column < to.columns; column++)
            x.to[row * to.stride + column] = source(from.data, wide, column * from.stride + row);
}

SPECIALIZED void copy_from(yoke_view from, bool wide, yoke_view to)
{
    if (from.transposed) {
        copy_across(from, wide, to);
        return;
    }
    for (int64_t row = 0; row < to.rows; row++) {
        real *line = at(to, row, 0);
#pragma omp simd
        for (int64_t column = 0; column < to.columns; column++)
            line[column] = source(from.data, wide, row * from.stride + column);
    }
}

static yoke_status copy(yoke_view from, yoke_view to)
{
    if (to.transposed) {
        from = yoke_transposed(from);
        to = yoke_transposed(to);
    }
    if (from.precision == YOKE_DOUBLE)
        copy_from(from, true, to);
    else
        copy_from(from, false, to);
    return YOKE_OK;
}

static yoke_status clear(yoke_view a)
{
    if (a.transposed)
        a = yoke_transposed(a);
    for (int64_t row = 0; row < a.rows; row++)
        memset(at(a, row, 0), 0, a.columns * sizeof(real));
    return YOKE_OK;
}

static yoke_status swap_rows(yoke_view a, const int32_t *pivots, int64_t count, yoke_direction direction)
{
    const int64_t first = direction == YOKE_FORWARD ? 0 : count - 1, step = direction == YOKE_FORWARD ? 1 : -1;
    if (a.transposed) {
        for (int64_t column = 0; column < a.columns; column++) {
            real *line = at(a, 0, column);
            for (int64_t done = 0, row = first; done < count; done++, row += step) {
                const real kept = line[row];
                line[row] = line[pivots[row] - 1];
                line[pivots[row] - 1] = kept;
            }
        }
        return YOKE_OK;
    }
    for (int64_t done = 0, row = first; done < count; done++, row += step) {
        real *own = at(a, row, 0), *other = at(a, pivots[row] - 1, 0);
        const real *later = at(a, pivots[done + 2 < count ? row + 2 * step : row] - 1, 0);
        for (int64_t column = 0; own != other && column < a.columns; column += LANES) {
            const int64_t left = a.columns - column;
            const vector kept = load(own + column, left);
            __builtin_prefetch(later + column, 1);
            store(own + column, left, load(other + column, left));
            store(other + column, left, kept);
        }
    }
    return YOKE_OK;
}
