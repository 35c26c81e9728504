/* Stand-ins for the data that a simulation lacks. */
#include "config.h"

#include <yoke/outcome.h>
#include <yoke/shape.h>

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* Of yoke_bulk_split(). OpenMP's threads spin for milliseconds after a loop, which a short job would feel. */
enum { STRETCH_BYTES = 4 << 20, FEWEST_SHARED_STRETCHES = 32 };

const char *yoke_simulated_platform(void)
{
#ifdef YOKE_SIMULATION
    const char *name = getenv("YOKE_PLATFORM");
    return name && *name ? name : "unnamed";
#else
    return NULL;
#endif
}

const char *yoke_simulated_assumptions(void)
{
    const char *text = yoke_simulated_platform() ? getenv("YOKE_PLATFORM_ASSUMED") : NULL;
    return text && *text ? text : NULL;
}

bool yoke_iterates(const yoke_runtime *runtime, bool unfinished, int64_t done, int64_t usual)
{
    if (!yoke_simulated_platform())
        return unfinished;
    const char *given = getenv("YOKE_ITERATIONS");
    if (given && *given)
        return done < strtoll(given, NULL, 10);
    yoke_note(runtime,
              "a loop ends on a test of data, so it is given up to %" PRId64
              " iterations; yoke-simulate --iterations sets the count",
              usual);
    return done < usual;
}

/* ---- Bulk data ---- */

/* Addresses without memory behind them. malloc() would refuse more than the machine has. */
static struct reservation {
    void *block;
    size_t bytes;
    struct reservation *next;
} * reservations;

static void *reserve(size_t bytes)
{
    struct reservation *reservation = malloc(sizeof *reservation);
    if (!reservation)
        return NULL;
    void *block = mmap(NULL, bytes + 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (block == MAP_FAILED) {
        free(reservation);
        return NULL;
    }
    *reservation = (struct reservation){ block, bytes + 1, reservations };
    reservations = reservation;
    return block;
}

void *yoke_bulk_allocate(size_t bytes)
{
    return yoke_bulk_aligned(_Alignof(max_align_t), bytes);
}

void *yoke_bulk_aligned(size_t alignment, size_t bytes)
{
    if (yoke_simulated_platform())
        return reserve(bytes);
    void *block;
    if (posix_memalign(&block, alignment, bytes ? bytes : 1) != 0)
        return NULL;
    yoke_prefer_huge_pages(block, bytes);
    return block;
}

void *yoke_bulk_zeros(size_t bytes)
{
    if (yoke_simulated_platform())
        return reserve(bytes);
    void *block = calloc(1, bytes ? bytes : 1);
    yoke_prefer_huge_pages(block, bytes);
    return block;
}

void yoke_bulk_free(void *block)
{
    struct reservation **link = &reservations;
    while (*link && (*link)->block != block)
        link = &(*link)->next;
    struct reservation *reservation = *link;
    if (!reservation) {
        free(block);
        return;
    }
    *link = reservation->next;
    munmap(block, reservation->bytes);
    free(reservation);
}

void yoke_bulk_split(int64_t count, size_t item_bytes, yoke_bulk_part *part, void *context)
{
    const int64_t stretch = yoke_max(1, STRETCH_BYTES / yoke_max(1, (int64_t)item_bytes)), end = yoke_bulk_count(count);
#pragma omp parallel for schedule(dynamic) if (end > FEWEST_SHARED_STRETCHES * stretch)
    for (int64_t begin = 0; begin < end; begin += stretch)
        part(begin, yoke_min(begin + stretch, end), context);
}

void yoke_bulk_copy(void *to, const void *from, size_t bytes)
{
    if (!yoke_simulated_platform())
        memcpy(to, from, bytes);
}
