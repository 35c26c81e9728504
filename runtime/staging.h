/* Copies between ordinary host memory and CUDA devices, at the speed of the bus. */
#ifndef RUNTIME_STAGING_H
#define RUNTIME_STAGING_H

#include "placement.h"

/* StarPU's matrix, but for its copies to and from CUDA devices. For the submitting thread only. */
struct starpu_data_interface_ops *staging_tile_interface(void);

/* Both are called on each CUDA worker's own thread. If there is no memory to stage in, CUDA's own copies serve. */
void staging_open(const struct placement *placement);
void staging_close(void);

#endif
