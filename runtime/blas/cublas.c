/* cuBLAS and cuSOLVER on a CUDA worker's stream. Each is loaded on first use, which takes longer than a small job. */
#include "../backend.h"
#include "library.h"
#include "move_device.h"
#include "split_device.h"

#include <cublas_v2.h>
#include <cusolverDn.h>
#include <starpu.h>

#include <dlfcn.h>
#include <pthread.h>

extern const yoke_program move_program, split_program;

/* clang-format off */
#define BLAS_FUNCTIONS(X) \
    X(cublasCreate_v2) X(cublasDestroy_v2) X(cublasSetStream_v2) X(cublasSetPointerMode_v2) X(cublasGemmEx) \
    X(cublasDtrsm_v2) X(cublasStrsm_v2)
#define SOLVER_FUNCTIONS(X) \
    X(cusolverDnCreate) X(cusolverDnDestroy) X(cusolverDnSetStream) X(cusolverDnDgetrf) X(cusolverDnSgetrf) \
    X(cusolverDnDgetrf_bufferSize) X(cusolverDnSgetrf_bufferSize) X(cusolverDnDgeqrf) X(cusolverDnSgeqrf) \
    X(cusolverDnDgeqrf_bufferSize) X(cusolverDnSgeqrf_bufferSize) X(cusolverDnDormqr) X(cusolverDnSormqr) \
    X(cusolverDnDormqr_bufferSize) X(cusolverDnSormqr_bufferSize)
/* clang-format on */

#define DECLARE(name) __typeof__(name) *(name);
static struct {
    BLAS_FUNCTIONS(DECLARE)
    SOLVER_FUNCTIONS(DECLARE)
} api;

static struct context {
    cublasHandle_t blas;
    cusolverDnHandle_t solver;
    void *moves, *splits; /* move.cu and split.cu */
} contexts[STARPU_NMAXWORKERS];

static struct context *own_context(void)
{
    return &contexts[starpu_worker_get_id()];
}

/* All three libraries give 0 for success. */
static yoke_status check(int code, const char *action)
{
    return code == 0 ? YOKE_OK
                     : YOKE_FAIL(YOKE_FAILED, "%s failed on the GPU with status %d; STARPU_NCUDA=0 runs without it",
                                 action, code);
}

/* ---- Loading ---- */

#define TEXT(number) #number
#define SONAME(name, major) "lib" name ".so." TEXT(major)
#define FIND(name) found = found && (api.name = (__typeof__(api.name))dlsym(library, #name));

static pthread_mutex_t loading = PTHREAD_MUTEX_INITIALIZER;

static yoke_status load(bool solver)
{
    static bool loaded[2];
    pthread_mutex_lock(&loading);
    if (!loaded[solver]) {
        void *library =
            dlopen(solver ? SONAME("cusolver", CUSOLVER_VER_MAJOR) : SONAME("cublas", CUBLAS_VER_MAJOR), RTLD_LAZY);
        bool found = library != NULL;
        if (solver) {
            SOLVER_FUNCTIONS(FIND)
        } else {
            BLAS_FUNCTIONS(FIND)
        }
        loaded[solver] = found;
    }
    const bool ready = loaded[solver];
    pthread_mutex_unlock(&loading);
    return ready ? YOKE_OK : YOKE_FAIL(YOKE_FAILED, "cannot load %s; STARPU_NCUDA=0 runs without the GPU", dlerror());
}

/* By default the stream's allocator returns its memory to the driver at each synchronization. */
static yoke_status keep_scratch(void)
{
    cudaMemPool_t pool;
    uint64_t threshold = UINT64_MAX;
    YOKE_TRY(check(cudaDeviceGetDefaultMemPool(&pool, starpu_worker_get_devid(starpu_worker_get_id())),
                   "cudaDeviceGetDefaultMemPool"));
    return check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &threshold), "cudaMemPoolSetAttribute");
}

yoke_status cublas_open(void)
{
    struct context *context = own_context();
    if (context->moves)
        return YOKE_OK;
    YOKE_TRY(load(false));
    YOKE_TRY(keep_scratch());
    if (!context->blas)
        YOKE_TRY(check(api.cublasCreate_v2(&context->blas), "cublasCreate"));
    YOKE_TRY(check(api.cublasSetStream_v2(context->blas, starpu_cuda_get_local_stream()), "cublasSetStream"));
    if (!context->splits)
        YOKE_TRY(cuda_backend.load(&split_program, &context->splits));
    return cuda_backend.load(&move_program, &context->moves);
}

static yoke_status open_solver(void)
{
    struct context *context = own_context();
    if (context->solver)
        return YOKE_OK;
    YOKE_TRY(load(true));
    YOKE_TRY(check(api.cusolverDnCreate(&context->solver), "cusolverDnCreate"));
    return check(api.cusolverDnSetStream(context->solver, starpu_cuda_get_local_stream()), "cusolverDnSetStream");
}

void cublas_close(void)
{
    struct context *context = own_context();
    if (context->solver)
        api.cusolverDnDestroy(context->solver);
    if (context->blas)
        api.cublasDestroy_v2(context->blas);
    if (context->moves)
        cuda_backend.unload(context->moves);
    if (context->splits)
        cuda_backend.unload(context->splits);
    *context = (struct context){ 0 };
}

yoke_status cublas_allocate(size_t bytes, void **block)
{
    return check(cudaMallocAsync(block, bytes, starpu_cuda_get_local_stream()), "allocating scratch memory");
}

void cublas_free(void *block)
{
    cudaFreeAsync(block, starpu_cuda_get_local_stream());
}

/* ---- Moving ---- */

_Static_assert((int)SPLIT_THREADS == MOVE_THREADS, "launch() serves both programs");

static yoke_status launch(void *module, const char *kernel, int64_t groups, void *args, void *pointers[], int count)
{
    yoke_shape unused[YOKE_MAX_TILES] = { 0 };
    struct launch call = { kernel, groups, MOVE_THREADS, .parameters = { args, unused } };
    for (int i = 0; i < count; i++)
        call.parameters[2 + i] = &pointers[i];
    return cuda_backend.launch(module, &call);
}

static struct move_layout layout_of(yoke_view view)
{
    return (struct move_layout){ row_step(view), column_step(view), view.precision == YOKE_DOUBLE };
}

static yoke_status copy(yoke_view from, yoke_view to)
{
    if (to.transposed)
        return copy(yoke_transposed(from), yoke_transposed(to));
    struct copy_args args = { to.rows, to.columns, layout_of(from), layout_of(to) };
    const int64_t squares = yoke_divide_up(to.rows, MOVE_SQUARE) * yoke_divide_up(to.columns, MOVE_SQUARE);
    return launch(own_context()->moves, "copy_squares", squares, &args, (void *[]){ from.data, to.data }, 2);
}

static yoke_status clear(yoke_view a)
{
    if (a.transposed)
        a = yoke_transposed(a);
    const size_t bytes = yoke_precision_bytes(a.precision);
    return check(
        cudaMemset2DAsync(a.data, leading(a) * bytes, 0, a.columns * bytes, a.rows, starpu_cuda_get_local_stream()),
        "cudaMemset2DAsync");
}

static yoke_status swap_rows(yoke_view a, const int32_t *pivots, int64_t count, yoke_direction direction)
{
    struct swap_args args = { count, a.columns, layout_of(a), .backward = direction == YOKE_BACKWARD };
    const int64_t elements = 2 * count * a.columns;
    const size_t room_bytes = elements * yoke_precision_bytes(a.precision);
    void *room;
    YOKE_TRY(cublas_allocate(room_bytes + 2 * count * sizeof(int32_t), &room));
    void *pointers[] = { a.data, (void *)pivots, (char *)room + room_bytes, room };
    yoke_status status =
        launch(own_context()->moves, "trace_swaps", yoke_divide_up(2 * count, MOVE_THREADS), &args, pointers, 4);
    for (; status == YOKE_OK && args.scatter < 2; args.scatter++)
        status = launch(own_context()->moves, "move_rows", yoke_divide_up(elements, MOVE_THREADS), &args, pointers, 4);
    cublas_free(room);
    return status;
}

/* ---- Arithmetic ---- */

static cublasOperation_t transposition(bool transpose)
{
    return transpose ? CUBLAS_OP_T : CUBLAS_OP_N;
}

/* For a c with contiguous columns. The elements of a and b are of `type`, whatever their views say. */
static yoke_status gemm(const void *alpha, yoke_view a, yoke_view b, cudaDataType type, const void *beta, yoke_view c)
{
    const bool wide = c.precision == YOKE_DOUBLE;
    return check(api.cublasGemmEx(own_context()->blas, transposition(!a.transposed), transposition(!b.transposed),
                                  (int)c.rows, (int)c.columns, (int)a.columns, alpha, a.data, type, leading(a), b.data,
                                  type, leading(b), beta, c.data, wide ? CUDA_R_64F : CUDA_R_32F, leading(c),
                                  wide ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT),
                 "cuBLAS's gemm");
}

enum {
    HALVES_ALIGNMENT = 8,   /* elements in the 16 bytes that the tensor cores' loads need */
    LEAST_SPLIT_EDGE = 256, /* below this, splitting takes longer than it saves */
    SPLIT_GROUPS = 1024,
};

/* An operand whose columns are the product's depth, and the place of its pieces, side by side. */
struct split {
    struct split_args args;
    yoke_view floats, halves;
    size_t bytes;
};

static struct split plan_split(yoke_view floats, int operand, float alpha, float beta)
{
    const int64_t depth = floats.columns, lines = floats.transposed ? depth : floats.rows;
    yoke_view halves = floats;
    halves.columns = SPLIT_PIECES * depth;
    halves.stride =
        floats.transposed ? yoke_divide_up(floats.rows, HALVES_ALIGNMENT) * HALVES_ALIGNMENT : halves.columns;
    const struct split_args args = { .lines = lines,
                                     .length = floats.transposed ? floats.rows : depth,
                                     .stride = floats.stride,
                                     .halves_stride = halves.stride,
                                     .piece_step = depth * column_step(halves),
                                     .operand = operand,
                                     .alpha = alpha,
                                     .beta = beta };
    return (struct split){ args, floats, halves,
                           halves.stride * (floats.transposed ? halves.columns : halves.rows) * sizeof(uint16_t) };
}

static yoke_status multiply_splits(struct split splits[2], struct split_scales *scales, yoke_view c)
{
    static const char *const kernels[] = { "find_largest", "split_floats" };
    const struct context *context = own_context();
    YOKE_TRY(check(cudaMemsetAsync(scales, 0, sizeof *scales, starpu_cuda_get_local_stream()), "cudaMemsetAsync"));
    for (int pass = 0; pass < 2; pass++)
        for (struct split *split = splits; split < splits + 2; split++)
            YOKE_TRY(launch(context->splits, kernels[pass], yoke_min(split->args.lines, SPLIT_GROUPS), &split->args,
                            (void *[]){ split->floats.data, scales, split->halves.data }, 3));
    api.cublasSetPointerMode_v2(context->blas, CUBLAS_POINTER_MODE_DEVICE);
    const yoke_status status =
        gemm(&scales->alpha, splits[0].halves, yoke_transposed(splits[1].halves), CUDA_R_16F, &scales->beta, c);
    api.cublasSetPointerMode_v2(context->blas, CUBLAS_POINTER_MODE_HOST);
    return status;
}

static yoke_status multiply_on_tensor_cores(float alpha, yoke_view a, yoke_view b, float beta, yoke_view c)
{
    struct split splits[] = { plan_split(a, 0, alpha, beta), plan_split(yoke_transposed(b), 1, alpha, beta) };
    void *room;
    YOKE_TRY(cublas_allocate(splits[0].bytes + splits[1].bytes + sizeof(struct split_scales), &room));
    splits[0].halves.data = room;
    splits[1].halves.data = (char *)room + splits[0].bytes;
    const yoke_status status = multiply_splits(splits, (void *)((char *)splits[1].halves.data + splits[1].bytes), c);
    cublas_free(room);
    return status;
}

static yoke_status multiply(double alpha, yoke_view a, yoke_view b, double beta, yoke_view c)
{
    if (!c.transposed)
        return multiply(alpha, yoke_transposed(b), yoke_transposed(a), beta, yoke_transposed(c));
    if (c.precision == YOKE_DOUBLE)
        return gemm(&alpha, a, b, CUDA_R_64F, &beta, c);
    const float narrow_alpha = (float)alpha, narrow_beta = (float)beta;
    const bool splits = c.precision == YOKE_TENSOR && a.columns % HALVES_ALIGNMENT == 0 &&
                        yoke_min(yoke_min(c.rows, c.columns), a.columns) >= LEAST_SPLIT_EDGE;
    return splits ? multiply_on_tensor_cores(narrow_alpha, a, b, narrow_beta, c)
                  : gemm(&narrow_alpha, a, b, CUDA_R_32F, &narrow_beta, c);
}

static yoke_status solve_triangle(yoke_triangle triangle, yoke_view a, yoke_view b)
{
    const struct trsm_form form = trsm_form(triangle, a, b);
    const void *one = b.precision == YOKE_DOUBLE ? (const void *)&(double){ 1 } : &(float){ 1 };
    return check(CALL(b, cublasDtrsm_v2, cublasStrsm_v2, own_context()->blas,
                      form.left ? CUBLAS_SIDE_LEFT : CUBLAS_SIDE_RIGHT,
                      form.lower ? CUBLAS_FILL_MODE_LOWER : CUBLAS_FILL_MODE_UPPER, transposition(form.transpose),
                      triangle_is_unit(triangle) ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT, form.m, form.n, one, a.data,
                      leading(a), b.data, leading(b)),
                 "cuBLAS's trsm");
}

/* The room that a cuSOLVER call asks for, and after it the word in which the call reports on the matrix. */
struct workspace {
    int count;
    void *room;
    int *info;
};

static yoke_status reserve(cusolverStatus_t sizing, yoke_precision precision, struct workspace *work)
{
    YOKE_TRY(check(sizing, "sizing cuSOLVER's workspace"));
    const size_t bytes = work->count * yoke_precision_bytes(precision);
    YOKE_TRY(cublas_allocate(bytes + sizeof(int), &work->room));
    work->info = (int *)((char *)work->room + bytes);
    return YOKE_OK;
}

static yoke_status conclude(cusolverStatus_t outcome, const char *action, const struct workspace *work)
{
    cublas_free(work->room);
    return check(outcome, action);
}

#define SOLVER(view, routine, ...)                                                                                     \
    CALL(view, cusolverDnD##routine, cusolverDnS##routine, own_context()->solver, __VA_ARGS__)
#define WHOLE(view) (int)(view).rows, (int)(view).columns, (view).data, leading(view)

static yoke_status factor_lu(yoke_view a, int32_t *pivots)
{
    struct workspace work = { 0 };
    YOKE_TRY(open_solver());
    YOKE_TRY(reserve(SOLVER(a, getrf_bufferSize, WHOLE(a), &work.count), a.precision, &work));
    return conclude(SOLVER(a, getrf, WHOLE(a), work.room, pivots, work.info), "cuSOLVER's getrf", &work);
}

static yoke_status factor_qr(yoke_view a, void *tau)
{
    struct workspace work = { 0 };
    YOKE_TRY(open_solver());
    YOKE_TRY(reserve(SOLVER(a, geqrf_bufferSize, WHOLE(a), &work.count), a.precision, &work));
    return conclude(SOLVER(a, geqrf, WHOLE(a), tau, work.room, work.count, work.info), "cuSOLVER's geqrf", &work);
}

static yoke_status reflect(yoke_view a, const void *tau, yoke_view b, yoke_direction direction)
{
#define OPERANDS                                                                                                       \
    CUBLAS_SIDE_LEFT, transposition(direction == YOKE_FORWARD), (int)b.rows, (int)b.columns, (int)a.columns, a.data,   \
        leading(a), tau, b.data, leading(b)
    struct workspace work = { 0 };
    YOKE_TRY(open_solver());
    YOKE_TRY(reserve(SOLVER(a, ormqr_bufferSize, OPERANDS, &work.count), a.precision, &work));
    return conclude(SOLVER(a, ormqr, OPERANDS, work.room, work.count, work.info), "cuSOLVER's ormqr", &work);
}

const struct blas_library blas_cublas = { .copy = copy,
                                          .clear = clear,
                                          .multiply = multiply,
                                          .solve_triangle = solve_triangle,
                                          .factor_lu = factor_lu,
                                          .swap_rows = swap_rows,
                                          .factor_qr = factor_qr,
                                          .reflect = reflect };
