/* How much a program may allocate. */
#include "cli.h"

#include <math.h>
#include <unistd.h>

double yoke_leader_bytes(const yoke_runtime *runtime)
{
    const double installed = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    const double of_all_ranks = (double)yoke_available_bytes(runtime) * yoke_rank_count(runtime);
    return yoke_simulated_platform() ? of_all_ranks : fmin(of_all_ranks, installed);
}

yoke_status yoke_check_memory(double bytes, double available_bytes, const char *what, const char *advice)
{
    const int decimals = available_bytes < 1e9 ? 3 : 1;
    if (bytes > available_bytes)
        return YOKE_FAIL(YOKE_INVALID, "%s would take %.*f GB of memory, and %.*f GB are free; %s", what, decimals,
                         bytes / 1e9, decimals, available_bytes / 1e9, advice);
    return YOKE_OK;
}
