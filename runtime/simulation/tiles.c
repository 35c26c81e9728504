/* Tiles that have a size and no contents. */
#include "simulation.h"

#include <sys/mman.h>

/* No tile is larger. Pages that are never written cost nothing. */
static const size_t zeros_bytes = (size_t)1 << 36;
static void *zeros;

/* StarPU's matrix, but for the way it travels: as a matrix it would have an MPI datatype, which SMPI packs for real. */
static struct starpu_data_interface_ops tile_interface;

static int allocate(unsigned node, void **block, size_t bytes, int flags)
{
    (void)node, (void)bytes, (void)flags;
    *block = zeros;
    return 0;
}

static int release(unsigned node, void *block, size_t bytes, int flags)
{
    (void)node, (void)block, (void)bytes, (void)flags;
    return 0;
}

static int pack(starpu_data_handle_t handle, unsigned node, void **block, starpu_ssize_t *bytes)
{
    (void)node;
    *bytes = (starpu_ssize_t)starpu_data_get_size(handle);
    if (block)
        *block = zeros;
    return 0;
}

static int unpack(starpu_data_handle_t handle, unsigned node, void *block, size_t bytes)
{
    (void)handle, (void)node, (void)block, (void)bytes;
    return 0;
}

yoke_status simulation_fold_memory(void)
{
    zeros = mmap(NULL, zeros_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (zeros == MAP_FAILED)
        return YOKE_FAIL(YOKE_FAILED, "a simulation needs 64 GiB of addresses for each rank; raise ulimit -v");
    starpu_malloc_set_hooks(allocate, release);
    /* Pinned memory would be carved out of chunks, which StarPU tells apart by their addresses. */
    starpu_malloc_on_node_set_default_flags(STARPU_MAIN_RAM, STARPU_MALLOC_COUNT);

    tile_interface = starpu_interface_matrix_ops;
    tile_interface.interfaceid = starpu_data_interface_get_next_id();
    tile_interface.pack_data = pack;
    tile_interface.peek_data = tile_interface.unpack_data = unpack;
    return YOKE_OK;
}

struct starpu_data_interface_ops *simulation_tile_interface(void)
{
    return &tile_interface;
}
