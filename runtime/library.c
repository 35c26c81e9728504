#include "cap.h"

#include <yoke/library.h>

#include <dlfcn.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>

/* As OpenBLAS is loaded, which GDAL brings about too, it starts a thread for each further processor that the loading
 * thread may use. */
static void *open_on_one_processor(const char *name)
{
    cpu_set_t allowed, one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    const bool narrowed =
        sched_getaffinity(0, sizeof allowed, &allowed) == 0 && sched_setaffinity(0, sizeof one, &one) == 0;
    void *handle = dlopen(name, RTLD_LAZY);
    if (narrowed)
        sched_setaffinity(0, sizeof allowed, &allowed);
    return handle;
}

yoke_status yoke_library_load(const yoke_library *library, void **handle)
{
    YOKE_TRY(cap_check(library->bytes, library->name));
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", library->folder, library->soname);
    if ((*handle = open_on_one_processor(library->soname)) || (*handle = open_on_one_processor(path)))
        return YOKE_OK;
    return YOKE_FAIL(YOKE_FAILED, "cannot load %s (%s); %s", library->name, dlerror(), library->remedy);
}
