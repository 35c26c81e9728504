/* From the name of a map to its writer. */
#include "formats.h"

#include "gdal_api.h"

static bool is_geotiff(const char *path)
{
    return yoke_has_extension(path, ".tif") || yoke_has_extension(path, ".tiff");
}

static yoke_writer *find_writer(const char *path, const struct map_formats *formats)
{
    if (yoke_has_extension(path, ".png"))
        return formats->png;
    if (yoke_has_extension(path, ".npy"))
        return formats->npy;
    return yoke_has_extension(path, ".csv") || yoke_output_is_stream(path) ? formats->csv : NULL;
}

yoke_status formats_check(const char *path, const struct map_formats *formats)
{
    const char *const others = formats->csv ? ".png, .npy or .csv" : ".png or .npy";
    if (!is_geotiff(path))
        return find_writer(path, formats)
                   ? YOKE_OK
                   : YOKE_FAIL(YOKE_INVALID, "%s: unknown format; end the name with .tif, %s", path, others);
#ifdef HAVE_GDAL
    return gdal_load();
#else
    char instead[32];
    snprintf(instead, sizeof instead, "write %s", others);
    return GDAL_IS_MISSING(path, instead);
#endif
}

yoke_status formats_write(const char *path, const struct map_formats *formats, const void *content)
{
    YOKE_TRY(formats_check(path, formats));
    return is_geotiff(path) ? formats->geotiff(path, content)
                            : yoke_output_write(path, find_writer(path, formats), content);
}
