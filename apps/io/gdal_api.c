#include "gdal_api.h"

#include <yoke/library.h>

#include <dlfcn.h>
#include <stdio.h>

struct gdal_functions gdal;

/* The first failure is the cause; later ones are its consequences. */
static _Thread_local char first_failure[512];

static void keep_first_failure(CPLErr level, CPLErrorNum number, const char *text)
{
    (void)number;
    if (level >= CE_Failure && !gdal_failed())
        snprintf(first_failure, sizeof first_failure, "%s", text);
}

yoke_status gdal_load(void)
{
    static bool found;
    if (found)
        return YOKE_OK;
    static const yoke_library wanted = { "GDAL", "install it, or use CSV or .npy files", GDAL_SONAME, GDAL_LIBDIR,
                                         256 << 20 };
    void *library;
    YOKE_TRY(yoke_library_load(&wanted, &library));
    found = true;
#define GDAL_FIND(name) found = found && (gdal.name = (__typeof__(gdal.name))dlsym(library, #name));
    GDAL_FUNCTIONS(GDAL_FIND)
    return found ? YOKE_OK : YOKE_FAIL(YOKE_FAILED, "cannot load GDAL (%s); %s", dlerror(), wanted.remedy);
}

yoke_status gdal_enter(void)
{
    YOKE_TRY(gdal_load());
    gdal_forget();
    gdal.CPLPushErrorHandler(keep_first_failure);
    return YOKE_OK;
}

void gdal_leave(void)
{
    gdal.CPLPopErrorHandler();
}

bool gdal_failed(void)
{
    return first_failure[0] != '\0';
}

const char *gdal_message(void)
{
    return gdal_failed() ? first_failure : "GDAL does not recognise it";
}

void gdal_forget(void)
{
    first_failure[0] = '\0';
}
