/* What differs between CUDA and OpenCL. All but `count_devices` is called on the device's own worker thread. */
#ifndef RUNTIME_BACKEND_H
#define RUNTIME_BACKEND_H

#include "environment.h"
#include "placement.h"
#include "variant.h"

struct launch {
    const char *kernel;
    int64_t groups;
    int threads;
    int parameter_count;
    void *parameters[2 + YOKE_MAX_TILES];
    size_t parameter_bytes[2 + YOKE_MAX_TILES];
};

struct backend {
    /* Those that StarPU would use. */
    int (*count_devices)(const struct environment *environment);
    void (*name_device)(char name[YOKE_NAME_BYTES]);
    yoke_status (*load)(const yoke_program *program, void **module);
    void (*unload)(void *module);
    yoke_status (*launch)(void *module, struct launch *launch);
    yoke_status (*clear)(void *buffer, size_t bytes);
    /* Optional: as a worker starts and ends. */
    void (*open)(const struct placement *placement);
    void (*close)(void);
};

extern const struct backend cuda_backend, opencl_backend;

#endif
