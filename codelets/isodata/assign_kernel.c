/* Assigns a window's pixels on the host. Vectors find the nearest class of every pixel in a piece of a row, and scalar
 * code then visits only the pixels that are too close to call or have moved. Each loop is compiled for each pixel type
 * and for colour images, and the search also for each small number of bands. */
#include "search.h"

enum { CACHE_LINE_BYTES = 64, PIECE_PIXELS = 1024 };

/* Bytes are first summed in a tally for their label and band: one word with signed fields for their count, sum and sum
 * of squares, from the lowest bits up. The fields have room for TALLY_PIECES pieces. */
enum { TALLY_PIECES = 4, COUNT_BITS = 14, SUM_BITS = 21 };

struct piece {
    struct assign_args args;
    const void *pixels; /* the first band of the first pixel */
    uint8_t *labels;
    int count;
    const char *next_pixels, *next_labels; /* to prefetch, since a piece is too short for the hardware to learn it */
    const double *means;
    struct search search;
    yoke_f32 colour_slack[VECTORS];
    int64_t *sums;
    int64_t *tallies;
    const int64_t *tally_terms; /* for each byte */
    yoke_f32 (*block)[VECTORS]; /* for each band */
};

SPECIALISED bool is_colour(int type, int bands)
{
    return type == PIXEL_U8 && __builtin_constant_p(bands) && bands == COLOUR_BANDS;
}

SPECIALISED void load_band(const struct piece *piece, int type, int band, int first, int count, yoke_f32 *vectors)
{
    float *restrict to = (float *)vectors;
    const void *restrict pixels = piece->pixels;
    const int64_t at = band * piece->args.columns + first;
    const float centre = piece->search.weights[band].value, scale = piece->args.scale;
    for (int byte = 0; byte < BLOCK * isodata_pixel_bytes(type); byte += CACHE_LINE_BYTES)
        __builtin_prefetch(piece->next_pixels + at * isodata_pixel_bytes(type) + byte);
    if (count < BLOCK)
        memset(to, 0, BLOCK * sizeof *to);
#pragma GCC ivdep
    for (int i = 0; i < count; i++)
        to[i] = isodata_centred(pixels, type, at + i, centre, scale);
}

static yoke_i8 search_any_block(const struct piece *piece)
{
    switch (piece->args.bands) {
    case 1:
        return search_block(&piece->search, piece->block, 1, 1);
    case 2:
        return search_block(&piece->search, piece->block, 2, 1);
    case 3:
        return search_block(&piece->search, piece->block, 3, 1);
    case 4:
        return search_block(&piece->search, piece->block, 4, 1);
    default:
        return search_block(&piece->search, piece->block, piece->args.bands, ROW);
    }
}

/* Labels the pixels from `first` on whose bit is set in double precision. */
SPECIALISED void recheck(const struct piece *piece, int type, int first, uint64_t bits)
{
    for (; bits; bits &= bits - 1) {
        const int i = first + __builtin_ctzll(bits);
        piece->labels[i] = isodata_nearest(piece->args, piece->pixels, type, i, piece->means, piece->search.weights);
    }
}

/* Labels the `count` pixels from `first` on, with 0 for close calls, and returns the labels that they had. */
SPECIALISED yoke_i8 label_block(const struct piece *piece, int type, int bands, int first, int count)
{
    yoke_i8 old = { 0 };
    __builtin_prefetch(piece->next_labels + first);
    memcpy(&old, piece->labels + first, count);
    if (!yoke_i8_differing(old, (yoke_i8){ 0 }))
        return old;
    yoke_f32 registers[COLOUR_BANDS][VECTORS]; /* unlike scratch space, these need never be stored */
    yoke_f32(*block)[VECTORS] = is_colour(type, bands) ? registers : piece->block;
    for (int band = 0; band < bands; band++)
        load_band(piece, type, band, first, count, block[band]);
    const yoke_i8 found = (is_colour(type, bands) ? vote(&piece->search, block, bands, 1, piece->colour_slack)
                                                  : search_any_block(piece)) &
                          (old != 0);
    memcpy(piece->labels + first, &found, count);
    return old;
}

/* Decides the close calls of a block, and returns a bit for each pixel that is to be summed. */
SPECIALISED uint64_t settle_block(const struct piece *piece, int type, int first, int count, yoke_i8 old)
{
    yoke_i8 found = { 0 };
    memcpy(&found, piece->labels + first, count);
    const uint64_t valid = yoke_i8_differing(old, (yoke_i8){ 0 });
    const uint64_t unsure = valid & ~yoke_i8_differing(found, (yoke_i8){ 0 });
    if (__builtin_expect(unsure != 0, 0)) {
        recheck(piece, type, first, unsure);
        memcpy(&found, piece->labels + first, count);
    }
    return piece->args.summing == SUM_ALL ? valid : yoke_i8_differing(found, old);
}

/* Labels a piece, keeps its labels from `before`, lists the pixels that are to be summed, and returns their number.
 * There are two loops so that the search never waits for a branch on its own result. */
SPECIALISED int64_t label_piece(const struct piece *piece, int type, int bands, yoke_i8 *before, int32_t *list)
{
    const int whole = piece->count / BLOCK, rest = piece->count % BLOCK;
    for (int block = 0; block < whole; block++)
        before[block] = label_block(piece, type, bands, block * BLOCK, BLOCK);
    if (rest)
        before[whole] = label_block(piece, type, bands, whole * BLOCK, rest);

    int32_t *end = list;
    for (int block = 0; block < whole; block++)
        end = yoke_list_bits(end, block * BLOCK, settle_block(piece, type, block * BLOCK, BLOCK, before[block]));
    if (rest)
        end = yoke_list_bits(end, whole * BLOCK, settle_block(piece, type, whole * BLOCK, rest, before[whole]));
    return end - list;
}

/* As add_pixels, into the tallies. */
SPECIALISED void tally_pixels(const struct piece *given, int bands, bool moving, const int32_t *list, int64_t count,
                              const uint8_t *before)
{
    const struct piece piece = *given; /* which the tallies cannot alias */
    for (int64_t entry = 0; entry < count; entry++) {
        const int64_t i = list[entry];
        const uint8_t *pixel = (const uint8_t *)piece.pixels + i;
        int64_t *to = piece.tallies + (int64_t)piece.labels[i] * bands,
                *from = piece.tallies + (int64_t)before[i] * bands;
#pragma GCC unroll 3
        for (int band = 0; band < bands; band++) {
            const int64_t term = piece.tally_terms[pixel[band * piece.args.columns]];
            to[band] += term;
            if (moving)
                from[band] -= term;
        }
    }
}

static void list_tally_terms(int type, int64_t *terms)
{
    for (int byte = 0; byte <= UINT8_MAX; byte++) {
        const int64_t value = isodata_narrow_pixel(&(uint8_t){ byte }, type, 0);
        terms[byte] = 1 + (value + (value * value << SUM_BITS)) * (1 << COUNT_BITS);
    }
}

/* Removes the lowest field of a tally, and returns it. */
static int64_t take_field(int64_t *tally, int bits)
{
    const int64_t unit = INT64_C(1) << bits, field = ((*tally + unit / 2) & (unit - 1)) - unit / 2;
    *tally = (*tally - field) >> bits;
    return field;
}

/* Empties the tallies of labels below `labels` into the sums. */
static void add_tallies(const struct piece *piece, int labels)
{
    const int bands = piece->args.bands;
    int64_t *tallies = piece->tallies, *record = piece->sums;
    for (int label = 0; label < labels; label++, record += RECORD_WORDS) {
        int64_t count = 0;
        for (int band = 0; band < bands; band++, record += RECORD_WORDS) {
            int64_t tally = *tallies;
            *tallies++ = 0;
            count = take_field(&tally, COUNT_BITS);
            record[SUM_LOW] += take_field(&tally, SUM_BITS);
            record[SQUARE_LOW] += tally;
        }
        record[SUM_LOW] += count;
    }
}

typedef int64_t word_pair __attribute__((vector_size(2 * sizeof(int64_t)), aligned(sizeof(int64_t))));

/* Adds the listed pixels to their classes and, if they are `moving`, takes them from those that they had `before`. */
SPECIALISED void add_pixels(const struct piece *given, int type, int bands, bool moving, const int32_t *list,
                            int64_t count, const uint8_t *before)
{
    if (type <= PIXEL_I8) {
        tally_pixels(given, bands, moving, list, count, before);
        return;
    }
    const struct piece piece = *given; /* which the sums cannot alias */
    for (int64_t entry = 0; entry < count; entry++) {
        const int i = list[entry];
        int64_t *to = piece.sums + isodata_record(bands, piece.labels[i], 0);
        int64_t *from = piece.sums + isodata_record(bands, before[i], 0);
        for (int band = 0; band < bands; band++, to += RECORD_WORDS, from += RECORD_WORDS) {
            const struct terms terms = isodata_terms(piece.args, piece.pixels, type, band * piece.args.columns + i);
            for (int word = 0; word < (type <= PIXEL_I16 ? SUM_HIGH : RECORD_WORDS); word += 2) {
                const word_pair pair = { terms.word[word], terms.word[word + 1] };
                *(word_pair *)(to + word) += pair;
                if (moving)
                    *(word_pair *)(from + word) -= pair;
            }
        }
        to[SUM_LOW]++;
        if (moving)
            from[SUM_LOW]--;
    }
}

/* With one candidate there is nothing to search, and a vector can sum a band. */
SPECIALISED void add_all_to_one(const struct piece *piece, int type)
{
    const int bands = piece->args.bands, count = piece->count,
              label = piece->search.weights[isodata_weight_index(bands, 0, WEIGHT_LABEL)].label;
    uint8_t *labels = piece->labels;
    int valid = 0;
    for (int i = 0; i < count; i++) {
        valid += labels[i] != 0;
        labels[i] = labels[i] ? label : 0;
    }
    piece->sums[isodata_record(bands, label, bands) + SUM_LOW] += valid;
    for (int band = 0; band < bands; band++) {
        int32_t sum = 0;
        int64_t squares = 0;
        uint32_t byte_squares = 0; /* which fit, and take half the lanes */
        for (int i = 0; i < count; i++) {
            const int32_t value =
                isodata_narrow_pixel(piece->pixels, type, band * piece->args.columns + i) & -(labels[i] != 0);
            sum += value;
            const uint32_t square = (uint32_t)value * (uint32_t)value;
            squares += square;
            byte_squares += square;
        }
        piece->sums[isodata_record(bands, label, band) + SUM_LOW] += sum;
        piece->sums[isodata_record(bands, label, band) + SQUARE_LOW] += type <= PIXEL_I8 ? byte_squares : squares;
    }
}

SPECIALISED void assign_piece(const struct piece *piece, int type, int bands)
{
    const int summing = piece->args.summing;
    if (type <= PIXEL_I16 && piece->args.candidates == 1 && summing == SUM_ALL) {
        add_all_to_one(piece, type);
        return;
    }
    yoke_i8 before[PIECE_PIXELS / BLOCK];
    int32_t list[PIECE_PIXELS];
    const int64_t listed = label_piece(piece, type, bands, before, list);
    if (summing == SUM_ALL) {
        add_pixels(piece, type, bands, false, list, listed, (const uint8_t *)before);
    } else if (summing == SUM_MOVES) {
        add_pixels(piece, type, bands, true, list, listed, (const uint8_t *)before);
        piece->sums[isodata_record(bands, 0, bands) + SUM_LOW] += listed;
    }
}

static int64_t *scratch_of(const yoke_task *task, int member)
{
    const struct assign_args *args = task->args;
    int64_t *scratch = task->data[TILE_SCRATCH];
    scratch += -(uintptr_t)scratch % YOKE_VECTOR_BYTES / sizeof *scratch;
    return scratch + member * isodata_scratch_words(args->bands, task->shape[TILE_SUMS].columns);
}

static void *piece_in(const yoke_task *task, int tile, int64_t row, int64_t column, int element_bytes)
{
    return (char *)task->data[tile] + (row * task->shape[tile].stride + column) * element_bytes;
}

SPECIALISED void assign_pieces(const yoke_task *task, yoke_share share, int type, int bands)
{
    const struct assign_args *args = task->args;
    const int64_t across = yoke_divide_up(args->columns, PIECE_PIXELS);
    int64_t *scratch = scratch_of(task, share.member);
    const int64_t words = task->shape[TILE_SUMS].columns;
    const int labels = (int)words / isodata_record(bands, 1, 0);
    int64_t tally_terms[UINT8_MAX + 1];
    yoke_f32 row_least[(LABEL_MASK + 1) / ROW][VECTORS];
    struct piece piece = { .args = *args,
                           .tallies = memset(scratch + words, 0, words / RECORD_WORDS * sizeof *scratch),
                           .tally_terms = tally_terms,
                           .means = task->data[TILE_MEANS],
                           .search = { args->candidates, args->nearest, args->farthest, task->data[TILE_WEIGHTS],
                                       row_least },
                           .sums = share.member ? scratch : task->data[TILE_SUMS],
                           .block = (void *)(scratch + isodata_words_before_block(words)) };
    for (int v = 0; v < VECTORS && is_colour(type, bands); v++)
        piece.colour_slack[v] = yoke_f32_splat(colour_slack(&piece.search));
    if (type <= PIXEL_I8)
        list_tally_terms(type, tally_terms);
    for (int64_t index = share.begin; index < share.end; index++) {
        const int64_t row = index / across, column = index % across * PIECE_PIXELS,
                      next = yoke_min(index + 1, share.end - 1);
        piece.pixels = piece_in(task, TILE_PIXELS, row, column, isodata_pixel_bytes(type));
        piece.labels = piece_in(task, TILE_LABELS, row, column, 1);
        piece.next_pixels =
            piece_in(task, TILE_PIXELS, next / across, next % across * PIECE_PIXELS, isodata_pixel_bytes(type));
        piece.next_labels = piece_in(task, TILE_LABELS, next / across, next % across * PIECE_PIXELS, 1);
        piece.count = (int)yoke_min(PIECE_PIXELS, args->columns - column);
        if (args->all_valid)
            memset(piece.labels, 1, piece.count);
        assign_piece(&piece, type, bands);
        if (type <= PIXEL_I8 && ((index + 1) % TALLY_PIECES == 0 || index + 1 == share.end))
            add_tallies(&piece, labels);
    }
}

static yoke_status assign_share(const yoke_task *task, yoke_share share, void *context)
{
    (void)context;
    const struct assign_args *args = task->args;
    switch (args->type) {
    case PIXEL_U8:
        if (args->bands == COLOUR_BANDS)
            assign_pieces(task, share, PIXEL_U8, COLOUR_BANDS);
        else
            assign_pieces(task, share, PIXEL_U8, args->bands);
        break;
    case PIXEL_I8:
        assign_pieces(task, share, PIXEL_I8, args->bands);
        break;
    case PIXEL_U16:
        assign_pieces(task, share, PIXEL_U16, args->bands);
        break;
    case PIXEL_I16:
        assign_pieces(task, share, PIXEL_I16, args->bands);
        break;
    case PIXEL_U32:
        assign_pieces(task, share, PIXEL_U32, args->bands);
        break;
    case PIXEL_I32:
        assign_pieces(task, share, PIXEL_I32, args->bands);
        break;
    case PIXEL_F32:
        assign_pieces(task, share, PIXEL_F32, args->bands);
        break;
    default:
        assign_pieces(task, share, PIXEL_F64, args->bands);
    }
    return YOKE_OK;
}

YOKE_HOST_KERNEL(isodata_assign)
{
    const struct assign_args *args = task->args;
    const int64_t words = task->shape[TILE_SUMS].columns;
    int64_t *sums = task->data[TILE_SUMS];
    for (int member = args->first_sums ? 0 : 1; member < task->team_size; member++)
        memset(member ? scratch_of(task, member) : sums, 0, words * sizeof *sums);
    YOKE_TRY(yoke_team_split(task, args->rows * yoke_divide_up(args->columns, PIECE_PIXELS), 1, assign_share, NULL));
    for (int member = 1; member < task->team_size; member++) {
        const int64_t *own = scratch_of(task, member);
        for (int64_t i = 0; i < words; i++)
            sums[i] += own[i];
    }
    return YOKE_OK;
}
