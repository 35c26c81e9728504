/* The OpenCL back end. */
#include "backend.h"

#include <starpu.h>

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>

/* Asking OpenCL loads every vendor's library, some with a whole compiler. A look for device files is far quicker. */
static bool may_have_gpu(void)
{
    glob_t found;
    const bool any = glob("/dev/{dri/renderD*,kfd,nvidiactl,dxg}", GLOB_BRACE | GLOB_NOSORT, NULL, &found) == 0;
    globfree(&found);
    return any;
}

static int count_devices(const struct environment *environment)
{
    enum { MAX_PLATFORMS = 16 };
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint platform_count, total = 0;
    if (environment->opencl_devices == UNSET && !environment->opencl_on_cpus && !may_have_gpu())
        return 0;
    if (clGetPlatformIDs(MAX_PLATFORMS, platforms, &platform_count) != CL_SUCCESS)
        return 0;
    const cl_device_type types =
        CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_ACCELERATOR | (environment->opencl_on_cpus ? CL_DEVICE_TYPE_CPU : 0);
    for (int i = 0; i < yoke_min(platform_count, MAX_PLATFORMS); i++) {
        cl_device_id first;
        cl_uint count;
        cl_device_fp_config doubles = 0;
        if (clGetDeviceIDs(platforms[i], types, 1, &first, &count) != CL_SUCCESS)
            continue;
        clGetDeviceInfo(first, CL_DEVICE_DOUBLE_FP_CONFIG, sizeof doubles, &doubles, NULL);
        /* Many integrated GPUs lack doubles. StarPU numbers the devices in this order, so the count ends there. */
        if (!doubles)
            break;
        total += count;
    }
    return yoke_min(total, STARPU_MAXOPENCLDEVS);
}

static cl_device_id own_device(void)
{
    cl_device_id device;
    starpu_opencl_get_device(starpu_worker_get_devid(starpu_worker_get_id()), &device);
    return device;
}

static void name_device(char name[YOKE_NAME_BYTES])
{
    char full[256] = "device";
    clGetDeviceInfo(own_device(), CL_DEVICE_NAME, sizeof full, full, NULL);
    snprintf(name, YOKE_NAME_BYTES, "%.60s", full);
}

static yoke_status check(cl_int result, const char *action, const char *name)
{
    if (result == CL_SUCCESS)
        return YOKE_OK;
    return YOKE_FAIL(YOKE_FAILED, "OpenCL cannot %s %s: %s; STARPU_NOPENCL=0 runs without it", action, name,
                     starpu_opencl_error_string(result));
}

static void append_build_log(cl_program program, cl_device_id device)
{
    size_t bytes = 0;
    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &bytes);
    char *log = calloc(bytes + 1, 1);
    if (log && clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, bytes, log, NULL) == CL_SUCCESS)
        yoke_set_error_message("%s\n%s", yoke_error_message(), log);
    free(log);
}

static yoke_status load(const yoke_program *program, void **module)
{
    cl_context context;
    cl_int result;
    cl_device_id device = own_device();
    const char *source = program->opencl_source;
    starpu_opencl_get_current_context(&context);
    cl_program built = clCreateProgramWithSource(context, 1, &source, NULL, &result);
    YOKE_TRY(check(result, "read", program->name));
    if (check(clBuildProgram(built, 1, &device, "-cl-std=CL1.2 -w", NULL, NULL), "build", program->name) != YOKE_OK) {
        append_build_log(built, device);
        clReleaseProgram(built);
        return YOKE_FAILED;
    }
    *module = built;
    return YOKE_OK;
}

static void unload(void *module)
{
    clReleaseProgram(module);
}

static yoke_status launch(void *module, struct launch *launch)
{
    cl_int result;
    cl_kernel kernel = clCreateKernel(module, launch->kernel, &result);
    YOKE_TRY(check(result, "find", launch->kernel));
    for (int i = 0; i < launch->parameter_count && result == CL_SUCCESS; i++)
        result = clSetKernelArg(kernel, i, launch->parameter_bytes[i], launch->parameters[i]);
    cl_command_queue queue;
    starpu_opencl_get_current_queue(&queue);
    const size_t threads = launch->threads, all_threads = threads * launch->groups;
    if (result == CL_SUCCESS)
        result = clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &all_threads, &threads, 0, NULL, NULL);
    if (result == CL_SUCCESS)
        result = clFlush(queue);
    clReleaseKernel(kernel);
    return check(result, "launch", launch->kernel);
}

static yoke_status clear(void *buffer, size_t bytes)
{
    const uint8_t zero = 0;
    cl_command_queue queue;
    starpu_opencl_get_current_queue(&queue);
    const cl_int result = clEnqueueFillBuffer(queue, buffer, &zero, sizeof zero, 0, bytes, 0, NULL, NULL);
    return check(result == CL_SUCCESS ? clFlush(queue) : result, "clear", "a tile");
}

const struct backend opencl_backend = { .count_devices = count_devices,
                                        .name_device = name_device,
                                        .load = load,
                                        .unload = unload,
                                        .launch = launch,
                                        .clear = clear };
