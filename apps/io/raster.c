#include "raster.h"

#include "csv.h"
#include "formats.h"
#include "npy.h"
#include "output.h"

#include <stdlib.h>
#include <string.h>

static yoke_status put_npy(FILE *stream, const void *content)
{
    const yoke_raster_file *raster = content;
    yoke_npy_put_header(stream, "f8", 3, (int64_t[]){ raster->band_count, raster->rows, raster->columns });
    for (int i = 0; i < raster->band_count; i++)
        fwrite(raster->bands[i].values, sizeof(double), (size_t)(raster->rows * raster->columns), stream);
    return YOKE_OK;
}

/* A coordinate and its comma. Each is formatted once and copied many times. */
struct coordinate {
    char text[YOKE_NUMBER_BYTES];
    size_t length;
};

static struct coordinate centre(double from, double to, int64_t count, int64_t index)
{
    struct coordinate result = { 0 };
    char *end = yoke_format_number(result.text, from + ((double)index + 0.5) * ((to - from) / (double)count));
    *end++ = ',';
    result.length = (size_t)(end - result.text);
    return result;
}

static yoke_status put_csv(FILE *stream, const void *content)
{
    const yoke_raster_file *raster = content;
    struct coordinate *x = malloc((size_t)raster->columns * sizeof *x);
    if (!x)
        return YOKE_FAIL(YOKE_FAILED, "not enough memory to write CSV");
    for (int64_t column = 0; column < raster->columns; column++)
        x[column] = centre(raster->x_min, raster->x_max, raster->columns, column);
    fputs("x,y", stream);
    for (int i = 0; i < raster->band_count; i++) {
        putc(',', stream);
        yoke_csv_put_text(stream, raster->bands[i].name);
    }
    putc('\n', stream);
    for (int64_t row = 0; row < raster->rows && !ferror(stream); row++) {
        const struct coordinate y = centre(raster->y_max, raster->y_min, raster->rows, row);
        for (int64_t column = 0; column < raster->columns; column++) {
            fwrite_unlocked(x[column].text, 1, x[column].length, stream);
            fwrite_unlocked(y.text, 1, y.length, stream);
            for (int i = 0; i < raster->band_count; i++)
                yoke_csv_put_number(stream, raster->bands[i].values[row * raster->columns + column],
                                    i + 1 < raster->band_count ? ',' : '\n');
        }
    }
    free(x);
    return YOKE_OK;
}

static const struct map_formats formats = { WITH_GDAL(geotiff_write), map_put, put_npy, put_csv };

yoke_status yoke_raster_check_path(const char *path)
{
    YOKE_TRY(yoke_output_check(path));
    return formats_check(path, &formats);
}

yoke_status yoke_raster_write(const char *path, const yoke_raster_file *raster)
{
    return formats_write(path, &formats, raster);
}
