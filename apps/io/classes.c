#include "classes.h"

#include "formats.h"
#include "npy.h"
#include "output.h"
#include "picture.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <yoke/shape.h>

enum { PICTURE_SIDE = 4096 };

/* Brightness rises with the label, as it does in the image where classes are numbered from dark to bright. The hue
 * turns by the golden angle, which keeps classes of like brightness far apart. The formula is JPEG's YCbCr. */
void classes_palette(int class_count, uint8_t palette[256][3])
{
    memset(palette, 255, 256 * sizeof *palette);
    for (int i = 0; i < class_count; i++) {
        const double y = 55 + 160 * (i + 0.5) / class_count, hue = i * M_PI * (3 - sqrt(5)) - 0.5;
        const double cb = 55 * cos(hue), cr = 55 * sin(hue);
        const double rgb[] = { y + 1.402 * cr, y - 0.344 * cb - 0.714 * cr, y + 1.772 * cb };
        for (int channel = 0; channel < 3; channel++)
            palette[i + 1][channel] = (uint8_t)fmin(fmax(rgb[channel], 0), 255);
    }
}

yoke_status classes_each_window(const yoke_class_map *map, int64_t rows, classes_visitor *visit, void *context)
{
    uint8_t *labels = malloc((size_t)(yoke_min(rows, map->rows) * map->columns));
    yoke_status status = labels ? YOKE_OK : YOKE_FAIL(YOKE_FAILED, "not enough memory to write the classes");
    for (int64_t row = 0; status == YOKE_OK && row < map->rows; row += rows) {
        const int64_t height = yoke_min(rows, map->rows - row);
        status = map->read(map->context, row, height, labels);
        if (status == YOKE_OK && !visit(context, map, row, height, labels))
            break;
    }
    free(labels);
    return status;
}

static bool put_rows(void *stream, const yoke_class_map *map, int64_t first_row, int64_t rows, const uint8_t *labels)
{
    (void)first_row;
    return fwrite(labels, (size_t)(rows * map->columns), 1, stream) == 1;
}

static yoke_status put_npy(FILE *stream, const void *content)
{
    const yoke_class_map *map = content;
    yoke_npy_put_header(stream, "u1", 2, (int64_t[]){ map->rows, map->columns });
    return classes_each_window(map, yoke_divide_up(1 << 20, map->columns), put_rows, stream);
}

/* Labels cannot be averaged, so the picture takes every step-th of them. */
static yoke_status sample(const yoke_class_map *map, int64_t step, uint8_t *labels, yoke_picture *picture)
{
    for (int64_t y = 0; y < picture->height; y++) {
        YOKE_TRY(map->read(map->context, y * step, 1, labels));
        for (int64_t x = 0; x < picture->width; x++)
            picture->pixels[y * picture->width + x] = labels[x * step];
    }
    return YOKE_OK;
}

static yoke_status put_png(FILE *stream, const void *content)
{
    const yoke_class_map *map = content;
    const int64_t step = yoke_divide_up(yoke_max(map->columns, map->rows), PICTURE_SIDE);
    yoke_picture picture = { .width = (int)yoke_divide_up(map->columns, step),
                             .height = (int)yoke_divide_up(map->rows, step) };
    classes_palette(map->class_count, picture.palette);

    uint8_t *row = malloc((size_t)(map->columns + (int64_t)picture.width * picture.height));
    if (!row)
        return YOKE_FAIL(YOKE_FAILED, "not enough memory to draw the classes");
    picture.pixels = row + map->columns;
    yoke_status status = sample(map, step, row, &picture);
    if (status == YOKE_OK)
        status = yoke_picture_put_png(stream, &picture);
    free(row);
    return status;
}

static const struct map_formats formats = { WITH_GDAL(geotiff_write_classes), put_png, put_npy, NULL };

yoke_status yoke_classes_check_path(const char *path)
{
    return formats_check(path, &formats);
}

yoke_status yoke_classes_write(const char *path, const yoke_class_map *map)
{
    return formats_write(path, &formats, map);
}
