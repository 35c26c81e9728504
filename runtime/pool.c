#include "pool.h"
#include "array.h"

#include <stdlib.h>

struct allocation {
    struct allocation *next;
};

enum { ALIGNMENT = 64 };

void *yoke_allocate(yoke_runtime *runtime, int64_t count, size_t element_bytes)
{
    const double wanted = (double)count * (double)element_bytes;
    const size_t bytes = count * element_bytes;
    /* calloc leaves a large block untouched until it is used, which an aligned allocation and memset would not. */
    struct allocation *allocation =
        count >= 0 && wanted < 0x1p60 ? calloc(1, sizeof *allocation + ALIGNMENT + bytes) : NULL;
    if (!allocation) {
        yoke_set_error_message("out of memory: %.3g GB more are needed", wanted / 1e9);
        return NULL;
    }
    allocation->next = runtime->job.pool->allocations;
    runtime->job.pool->allocations = allocation;
    char *memory = (char *)(allocation + 1);
    memory += -(uintptr_t)memory % ALIGNMENT;
    yoke_prefer_huge_pages(memory, bytes);
    return memory;
}

void pool_settle(yoke_pool *pool, bool all)
{
    for (yoke_array *array = pool->arrays; array; array = array->next) {
        if (array->layout.memory && (all || array->wanted))
            array_bring_back(array);
        array->wanted = false;
        for (int64_t i = 0; !all && i < array->count; i++)
            if (array->tiles[i].handle)
                array->tiles[i].path_s = 0;
    }
}

double pool_pending_bytes(const yoke_pool *pool)
{
    double bytes = 0;
    for (const yoke_array *array = pool->arrays; array; array = array->next)
        bytes += array_pending_bytes(array);
    return bytes;
}

void pool_empty(yoke_pool *pool)
{
    while (pool->arrays) {
        yoke_array *array = pool->arrays;
        pool->arrays = array->next;
        array_destroy(array);
    }
    while (pool->allocations) {
        struct allocation *allocation = pool->allocations;
        pool->allocations = allocation->next;
        free(allocation);
    }
}

void yoke_pool_free(yoke_pool *pool)
{
    if (!pool)
        return;
    yoke_pool **link = &pool->runtime->pools;
    while (*link != pool)
        link = &(*link)->next;
    *link = pool->next;
    starpu_resume();
    pool_empty(pool);
    starpu_pause();
    free(pool);
}
