pkginclude_HEADERS += runtime/yoke/blas.h runtime/yoke/choice.h runtime/yoke/codelet.h runtime/yoke/device.h \
    runtime/yoke/field.h runtime/yoke/graph.h runtime/yoke/inspect.h runtime/yoke/outcome.h runtime/yoke/pencil.h \
    runtime/yoke/random.h runtime/yoke/shape.h runtime/yoke/simd.h runtime/yoke/simd_bits.h runtime/yoke/simd_f32.h \
    runtime/yoke/stencil.h runtime/yoke/time_model.h runtime/yoke/yoke.h

noinst_LTLIBRARIES += runtime/libruntime.la
runtime_cflags = $(OPENMP_CFLAGS) $(STARPU_CFLAGS) $(HWLOC_CFLAGS) $(MPI_CFLAGS) $(CUDA_CFLAGS) $(OPENBLAS_CFLAGS) \
    -DCL_TARGET_OPENCL_VERSION=120
runtime_libruntime_la_CFLAGS = $(AM_CFLAGS) $(runtime_cflags)
runtime_libruntime_la_LIBADD = $(STARPU_MPI_LIBS) $(STARPU_LIBS) $(HWLOC_LIBS) $(MPI_LIBS) $(OPENCL_LIBS) \
    $(CUDA_LIBS) -ldl

# The process and its workers
runtime_libruntime_la_SOURCES = runtime/backend.h runtime/bus.c runtime/bus.h runtime/cap.c runtime/cap.h \
    runtime/devices.c runtime/devices.h runtime/environment.c runtime/environment.h runtime/error.c runtime/files.c \
    runtime/files.h runtime/library.c runtime/yoke/library.h runtime/memory.c runtime/placement.c runtime/placement.h \
    runtime/runtime.c runtime/runtime.h runtime/simulation.h runtime/staging.h runtime/team.c runtime/variant.h \
    runtime/workers.c

# Jobs and tasks
runtime_libruntime_la_SOURCES += runtime/balance.c runtime/balance.h runtime/job.c runtime/outcome.c \
    runtime/pool.c runtime/pool.h runtime/predict.c runtime/submit.c runtime/task.c runtime/task.h

# Arrays and fields
runtime_libruntime_la_SOURCES += runtime/array.c runtime/array.h runtime/field.c runtime/grid.c runtime/grid.h \
    runtime/halo.c runtime/halo_sides.h runtime/reduce.c runtime/shares.c runtime/shares.h runtime/tile_size.c \
    runtime/tiling.c
nodist_runtime_libruntime_la_SOURCES = runtime/halo_copy.program.c
other_device_programs += runtime/halo_copy.program.c

# Models and tuning
runtime_libruntime_la_SOURCES += runtime/choice.c runtime/history.c runtime/history.h runtime/model.c \
    runtime/model.h runtime/origin.c runtime/origin.h runtime/store.c runtime/store.h runtime/time_fit.c \
    runtime/time_machine.c runtime/time_model.c runtime/time_model.h

# Reports
runtime_libruntime_la_SOURCES += runtime/bound.c runtime/bound.h runtime/inspect.c runtime/inspect_models.c \
    runtime/summary.c runtime/trace.c

# Dense operations
runtime_libruntime_la_SOURCES += runtime/blas/library.h runtime/blas/move_device.h runtime/blas/openblas.c \
    runtime/blas/operations.c runtime/blas/scratch.c runtime/blas/setup.c runtime/blas/setup.h
kernel_sources += runtime/blas/double_kernels.c runtime/blas/single_kernels.c runtime/blas/kernels.h \
    runtime/blas/move_kernels.h runtime/blas/multiply_kernel.h runtime/blas/solve_kernels.h
other_device_programs += runtime/blas/move.program.c

# Ranks
runtime_libruntime_la_SOURCES += runtime/ranks.h
if HAVE_MPI
runtime_libruntime_la_SOURCES += runtime/ranks_tiles.c runtime/ranks_tiles.h
if SIMULATION
runtime_libruntime_la_SOURCES += runtime/simulation/machine.c runtime/simulation/ranks.c runtime/simulation/tasks.c \
    runtime/simulation/tiles.c runtime/simulation/locks.c runtime/simulation/messages.c
else
runtime_libruntime_la_SOURCES += runtime/ranks.c
endif
else
runtime_libruntime_la_SOURCES += runtime/ranks_single.c
endif

# Devices
if HAVE_CUDA
runtime_libruntime_la_SOURCES += runtime/cuda.c runtime/staging.c runtime/blas/cublas.c runtime/blas/split_device.h
other_device_programs += runtime/blas/split.program.c
nodist_runtime_libruntime_la_SOURCES += runtime/blas/move.program.c runtime/blas/split.program.c
endif
if HAVE_OPENCL
runtime_libruntime_la_SOURCES += runtime/opencl.c
endif
