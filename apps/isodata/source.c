/* The pixels of a run: windows of a file, or of a made-up scene. */
#include "program.h"

#include <inttypes.h>
#include <yoke/shape.h>

/* ---- A random scene ---- */

/* Square patches, each of one of a few covers. A cover has a level in each band, around which pixels scatter. */
enum { PATCH_SIDE = 64, COVERS = 12, NOISES_PER_DRAW = 4 };

/* Levels are 12 bits wide, as most sensors' are. This maps them to each type. */
static const struct {
    double scale, offset;
} ranges[] = {
    [YOKE_PIXEL_UINT8] = { 1. / 16, 0 },     [YOKE_PIXEL_INT8] = { 1. / 16, -128 },   [YOKE_PIXEL_UINT16] = { 1, 0 },
    [YOKE_PIXEL_INT16] = { 1, -2048 },       [YOKE_PIXEL_UINT32] = { 1, 0 },          [YOKE_PIXEL_INT32] = { 1, -2048 },
    [YOKE_PIXEL_FLOAT32] = { 1. / 4000, 0 }, [YOKE_PIXEL_FLOAT64] = { 1. / 4000, 0 },
};

static void generate_line(const struct isodata_source *source, int64_t row, int band, void *line)
{
    const yoke_image *shape = &source->shape;
    const uint64_t patches = (uint64_t)yoke_divide_up(shape->columns, PATCH_SIDE);
    const uint64_t noise_seed = yoke_seeded_bits(source->seed, (uint64_t)(row * shape->bands + band));
    const double scale = ranges[shape->type].scale, offset = ranges[shape->type].offset;
    for (int64_t first = 0; first < shape->columns; first += PATCH_SIDE) {
        const uint64_t patch = (uint64_t)row / PATCH_SIDE * patches + (uint64_t)first / PATCH_SIDE;
        const uint64_t cover = yoke_seeded_bits(~source->seed, patch) % COVERS;
        const int level = (int)(yoke_seeded_bits(source->seed + 1 + cover, ~(uint64_t)band) % 3072);
        double values[PATCH_SIDE];
        for (int i = 0; i < PATCH_SIDE; i += NOISES_PER_DRAW) {
            uint64_t bits = yoke_seeded_bits(noise_seed, (uint64_t)(first + i));
            for (int j = 0; j < NOISES_PER_DRAW; j++, bits >>= 16) /* a sum of two bytes has tapering tails */
                values[i + j] = (level + 3 * (int)(bits & 255) + (int)(bits >> 8 & 255)) * scale + offset;
        }
        yoke_pixels_store(shape->type, line, first, yoke_min(PATCH_SIDE, shape->columns - first), values);
    }
}

void isodata_generate(const struct isodata_source *source, int64_t first_row, int64_t rows, char *pixels)
{
    const size_t line_bytes = (size_t)source->shape.columns * yoke_pixel_bytes(source->shape.type);
    for (int64_t row = first_row; row < first_row + rows; row++)
        for (int band = 0; band < source->shape.bands; band++, pixels += line_bytes)
            generate_line(source, row, band, pixels);
}

/* ---- Either source ---- */

yoke_status isodata_open_source(const yoke_runtime *runtime, struct isodata_source *source)
{
    const yoke_image_file *file = &source->files[0];
    if (source->path) {
        YOKE_TRY(yoke_image_open(source->path, &source->choice, &source->files[0]));
        source->shape = file->shape;
    }
    if (file->alpha_band && !source->choice.bands)
        yoke_note(runtime, "band %d is alpha and serves as a mask; if it holds data, list it in --bands",
                  file->alpha_band);
    if (source->shape.rows > YOKE_ISODATA_MAX_PIXELS / source->shape.columns)
        return YOKE_FAIL(YOKE_INVALID, "%s has %" PRId64 "x%" PRId64 " pixels, and the limit is %" PRId64 " in all",
                         source->path ? source->path : "--random", source->shape.columns, source->shape.rows,
                         YOKE_ISODATA_MAX_PIXELS);
    return YOKE_OK;
}

void isodata_close_source(struct isodata_source *source)
{
    for (int i = 0; i < ISODATA_MAX_READERS; i++)
        yoke_image_close(&source->files[i]);
}

yoke_status isodata_read_window(struct isodata_source *source, int reader, int64_t first_row, int64_t rows,
                                void *pixels, uint8_t *valid)
{
    if (!source->path) {
        isodata_generate(source, first_row, rows, pixels);
        return YOKE_OK;
    }
    yoke_image_file *file = &source->files[reader];
    yoke_status status = file->path ? YOKE_OK : yoke_image_open(source->path, &source->choice, file);
    if (status == YOKE_OK &&
        (file->shape.columns != source->shape.columns || file->shape.bands != source->shape.bands ||
         file->shape.rows != source->shape.rows || file->shape.type != source->shape.type))
        status = YOKE_FAIL(YOKE_INVALID, "the file changed while it was read");
    if (status == YOKE_OK)
        return yoke_image_read(file, first_row, rows, pixels, valid);
    yoke_image_close(file);
    return status;
}

int isodata_band_number(const struct isodata_source *source, int band)
{
    return source->path ? source->files[0].band_numbers[band] : band + 1;
}
