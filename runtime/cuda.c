/* The CUDA back end. Kernels are found by name in an image, which before CUDA 12.8 only the driver's own interface
 * can do. The driver is opened at run time, since programs must also start on machines that have none. */
#include "backend.h"
#include "staging.h"

#include <cuda.h>
#include <starpu.h>

#include <dlfcn.h>
#include <stdio.h>

static struct {
    __typeof__(cuModuleLoadData) *load;
    __typeof__(cuModuleUnload) *unload;
    __typeof__(cuModuleGetFunction) *find;
    __typeof__(cuLaunchKernel) *launch;
    __typeof__(cuGetErrorString) *describe;
} driver;

static bool open_driver(void)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    return library && (driver.load = dlsym(library, "cuModuleLoadData")) &&
           (driver.unload = dlsym(library, "cuModuleUnload")) &&
           (driver.find = dlsym(library, "cuModuleGetFunction")) &&
           (driver.launch = dlsym(library, "cuLaunchKernel")) && (driver.describe = dlsym(library, "cuGetErrorString"));
}

static int count_devices(const struct environment *environment)
{
    (void)environment;
    int count;
    return open_driver() && cudaGetDeviceCount(&count) == cudaSuccess ? yoke_min(count, STARPU_MAXCUDADEVS) : 0;
}

static void name_device(char name[YOKE_NAME_BYTES])
{
    snprintf(name, YOKE_NAME_BYTES, "%.60s", starpu_cuda_get_device_properties(starpu_worker_get_id())->name);
}

static yoke_status check(CUresult result, const char *action, const char *name)
{
    if (result == CUDA_SUCCESS)
        return YOKE_OK;
    const char *reason = NULL;
    driver.describe(result, &reason);
    return YOKE_FAIL(YOKE_FAILED, "CUDA cannot %s %s: %s; STARPU_NCUDA=0 runs without the GPU", action, name,
                     reason ? reason : "unknown error");
}

static yoke_status load(const yoke_program *program, void **module)
{
    if (!program->cuda_image)
        return YOKE_FAIL(YOKE_FAILED, "%s was built without nvcc; STARPU_NCUDA=0 runs without the GPU", program->name);
    CUmodule loaded = NULL;
    YOKE_TRY(check(driver.load(&loaded, program->cuda_image), "load", program->name));
    *module = loaded;
    return YOKE_OK;
}

static void unload(void *module)
{
    driver.unload(module);
}

static yoke_status launch(void *module, struct launch *launch)
{
    CUfunction kernel;
    YOKE_TRY(check(driver.find(&kernel, module, launch->kernel), "find", launch->kernel));
    return check(driver.launch(kernel, launch->groups, 1, 1, launch->threads, 1, 1, 0, starpu_cuda_get_local_stream(),
                               launch->parameters, NULL),
                 "launch", launch->kernel);
}

static yoke_status clear(void *buffer, size_t bytes)
{
    const cudaError_t error = cudaMemsetAsync(buffer, 0, bytes, starpu_cuda_get_local_stream());
    if (error == cudaSuccess)
        return YOKE_OK;
    return YOKE_FAIL(YOKE_FAILED, "CUDA cannot clear a tile: %s; STARPU_NCUDA=0 runs without the GPU",
                     cudaGetErrorString(error));
}

const struct backend cuda_backend = { .count_devices = count_devices,
                                      .name_device = name_device,
                                      .load = load,
                                      .unload = unload,
                                      .launch = launch,
                                      .clear = clear,
                                      .open = staging_open,
                                      .close = staging_close };
