/* Codelets: the table entry from which the runtime makes a StarPU codelet with a model, and what its kernels see. */
#ifndef YOKE_CODELET_H
#define YOKE_CODELET_H

#include <yoke/shape.h>
#include <yoke/yoke.h>

typedef enum {
    YOKE_READ = 1,
    YOKE_WRITE, /* the kernel sets every element */
    YOKE_READ_WRITE,
    YOKE_SCRATCH, /* each worker's own copy, with no contents between tasks */
} yoke_access;

typedef struct {
    const void *args;
    yoke_shape shape[YOKE_MAX_TILES];
    void *data[YOKE_MAX_TILES]; /* for host kernels; yoke_launch() passes the tiles to device kernels */
    int team_size;              /* the threads that yoke_team_split() may use */
} yoke_task;

/* A failure, made with YOKE_FAIL, becomes the job's, and the job's remaining kernels are skipped. */
typedef yoke_status yoke_kernel(const yoke_task *task);

/* The builds of a host kernel: generic and avx2 serve the cpu variant, and avx512 is the mic variant. */
typedef enum { YOKE_ISA_GENERIC, YOKE_ISA_AVX2, YOKE_ISA_AVX512, YOKE_ISA_COUNT } yoke_isa;

/* The build for a kernel that is called outside any task: the one that the first core's worker would run, as the
 * processor, YOKE_NMIC and YOKE_CPU_ISA decide. It needs no runtime. */
yoke_status yoke_host_isa(yoke_isa *isa);

/* A device file NAME.cu, which yoke-embed turns into `const yoke_program NAME_program`. */
typedef struct {
    const char *name;
    const char *opencl_source;
    const void *cuda_image; /* NULL in a build without CUDA */
} yoke_program;

/* Where a codelet's kernel calls the operations of blas.h. The libraries behind them are loaded only for these. */
typedef enum {
    YOKE_NO_BLAS,
    YOKE_BLAS_ON_CORES,
    YOKE_BLAS_ON_CUDA_TOO, /* CUDA workers run `device`, or without one the first of `host`; OpenCL workers nothing */
} yoke_blas_use;

typedef struct {
    const char *name; /* letters, digits and underscores; names the model, and the tasks in reports and traces */
    yoke_access access[YOKE_MAX_TILES];
    size_t args_bytes;

    /* The task's cost in arithmetic operations, roughly; what matters is that it is proportional to the time among
     * tasks of one kind. It and `kind` are called at submission, and see the arguments and shapes but no data. */
    double (*work)(const yoke_task *task);
    /* Optional: tells apart tasks whose time per unit of work differs. Kind and size of work make the footprint. */
    uint32_t (*kind)(const yoke_task *task);

    /* YOKE_HOST_KERNELS(name), or only the first for plain C. A missing build falls back on the one before. */
    yoke_kernel *host[YOKE_ISA_COUNT];

    /* Optional, for CUDA and OpenCL alike: `device` runs on the host and calls yoke_launch() once or more. */
    const yoke_program *program;
    yoke_kernel *device;

    yoke_blas_use blas;
} yoke_codelet;

/* One thread's share of a split: the items from `begin` up to `end`. Members are numbered from 0, in item order. */
typedef struct {
    int64_t begin, end;
    int member;
} yoke_share;

typedef yoke_status yoke_part(const yoke_task *task, yoke_share share, void *context);

/* For host kernels: divides `count` items evenly among the worker's team (YOKE_TEAM), with each share beginning at a
 * multiple of `multiple`, and runs `part` on all shares that are not empty. Without teams it is a plain call. */
yoke_status yoke_team_split(const yoke_task *task, int64_t count, int64_t multiple, yoke_part *part, void *context);

/* Queues `groups` groups of `threads` threads of a kernel in the codelet's program. See device.h for its parameters. */
yoke_status yoke_launch(const yoke_task *task, const char *kernel, int64_t groups, int threads);

/* The same with `args` in place of the task's arguments, for a task whose launches differ. */
yoke_status yoke_launch_with(const yoke_task *task, const void *args, const char *kernel, int64_t groups, int threads);

/* Queues the zeroing of the task's tile number `tile`, in order with the launches. */
yoke_status yoke_launch_clear(const yoke_task *task, int tile);

/* A host kernel file is compiled once for each instruction set, and defines YOKE_HOST_KERNEL(name) from simd.h.
 * The file of the codelet declares all the builds with the first macro, and lists them with the second. */
#if defined __x86_64__ && !defined YOKE_GENERIC_KERNELS_ONLY
#define YOKE_HAS_X86_KERNELS
#define YOKE_DECLARE_HOST_KERNELS(name) yoke_kernel name##_generic, name##_avx2, name##_avx512
#define YOKE_HOST_KERNELS(name)                                                                                        \
    {                                                                                                                  \
        name##_generic, name##_avx2, name##_avx512                                                                     \
    }
#else
#define YOKE_DECLARE_HOST_KERNELS(name) yoke_kernel name##_generic
#define YOKE_HOST_KERNELS(name)                                                                                        \
    {                                                                                                                  \
        name##_generic                                                                                                 \
    }
#endif

#endif
