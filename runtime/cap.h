/* Caps on a process's memory: ulimit -v and ulimit -d.
 *
 * Where a cap refuses them memory, StarPU, MPI and OpenMP abort, and StarPU and OpenBLAS may also try again for ever.
 * So whatever they will take is checked beforehand, and a reserve is left for their small needs. */
#ifndef RUNTIME_CAP_H
#define RUNTIME_CAP_H

#include <yoke/yoke.h>

#define MEBIBYTE 0x1p20

bool cap_exists(void);

/* What may still be mapped beside the reserve and the promise. It may be negative, and without a cap it is infinite. */
double cap_room_bytes(void);

/* Fails unless `what`, as in "the workers", has room for so many bytes. */
yoke_status cap_check(double bytes, const char *what);

/* Holds back so much for the running job, in place of what was held before. */
void cap_promise(double bytes);

/* The addresses that so many new threads take. */
double cap_thread_bytes(int threads);

/* Keeps malloc() from setting aside 64 MiB of addresses for each thread, which it does at unforeseeable times. */
void cap_restrain_malloc(void);

#endif
