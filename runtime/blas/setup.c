#include "config.h"

#include "library.h"
#include "setup.h"
#include "simulation.h"

#include <starpu.h>

#include <stdio.h>
#include <string.h>

#ifdef HAVE_CUDA
static void open_here(void *runtime)
{
    job_fail(runtime, cublas_open());
}

static void close_here(void *runtime)
{
    (void)runtime;
    cublas_close();
}
#else
static void (*const open_here)(void *), (*const close_here)(void *);
#endif

void blas_open(yoke_runtime *runtime, yoke_blas_use use)
{
    if (use <= runtime->workers.blas || runtime->job.status != YOKE_OK)
        return;
    if (SIMULATED) {
        runtime->workers.blas = use;
        return;
    }
    const double begin_s = yoke_now_s();
    job_fail(runtime, openblas_acquire(runtime->workers.count * runtime->workers.team_size));
    if (use == YOKE_BLAS_ON_CUDA_TOO && runtime->workers.of_variant[VARIANT_CUDA] > 0)
        starpu_execute_on_each_worker_ex(open_here, runtime, STARPU_CUDA, "yoke_device_setup");
    if (runtime->job.status == YOKE_OK)
        runtime->workers.blas = use;
    runtime->init_s += yoke_now_s() - begin_s;
}

void blas_close(yoke_runtime *runtime)
{
    if (!SIMULATED && runtime->workers.of_variant[VARIANT_CUDA] > 0)
        starpu_execute_on_each_worker_ex(close_here, runtime, STARPU_CUDA, "yoke_device_setup");
    openblas_release();
    runtime->workers.blas = YOKE_NO_BLAS;
}

static void append(char name[YOKE_NAME_BYTES], const char *library, const char *kernel)
{
    const size_t used = strlen(name);
    snprintf(name + used, YOKE_NAME_BYTES - used, "%s%s%s", used ? ", " : "", library, kernel);
}

void blas_name(const yoke_runtime *runtime, char name[YOKE_NAME_BYTES])
{
    const int *count = runtime->workers.of_variant;
    name[0] = '\0';
    if (!runtime->environment.own_blas) {
        openblas_name(name);
    } else {
        if (count[VARIANT_MIC] > 0)
            append(name, "Yoke ", isa_name(YOKE_ISA_AVX512));
        if (count[VARIANT_CPU] > 0 || count[VARIANT_MIC] == 0)
            append(name, "Yoke ", isa_name(runtime->environment.cpu_isa));
    }
    if (count[VARIANT_CUDA] > 0)
        append(name, "cuBLAS", "");
}
