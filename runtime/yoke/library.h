/* Shared libraries that are loaded on first use, so that the programs that do without them start sooner. */
#ifndef YOKE_LIBRARY_H
#define YOKE_LIBRARY_H

#include <yoke/yoke.h>

typedef struct {
    const char *name, *remedy;   /* for messages: "GDAL", and what to do where it is missing */
    const char *soname, *folder; /* the folder is tried after the system's */
    double bytes;                /* of addresses that it takes, with all that it links, to load and to start */
} yoke_library;

/* Gives a handle for dlsym(), which lasts as long as the process. */
yoke_status yoke_library_load(const yoke_library *library, void **handle);

#endif
