/* How much memory a rank may take, and in what pages. */
#include "cap.h"
#include "ranks.h"
#include "runtime.h"

#include <yoke/outcome.h>

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

void yoke_prefer_huge_pages(void *block, size_t bytes)
{
    const size_t page_bytes = sysconf(_SC_PAGESIZE), before_page = -(uintptr_t)block % page_bytes;
    if (block && bytes >= (size_t)2 << 20)
        madvise((char *)block + before_page, bytes - before_page, MADV_HUGEPAGE);
}

/* The number after `key` on the first line of the file that starts with it, or `otherwise`. */
static double read_number(const char *folder, const char *name, const char *key, double otherwise)
{
    char line[PATH_MAX + 64];
    snprintf(line, sizeof line, "%s/%s", folder, name);
    FILE *file = fopen(line, "re");
    if (!file)
        return otherwise;
    bool found = false;
    while (!found && fgets(line, sizeof line, file))
        found = strncmp(line, key, strlen(key)) == 0;
    fclose(file);

    char *start = line + strlen(key), *end = start;
    const double number = found ? strtod(start, &end) : 0;
    return end != start ? number : otherwise;
}

/* The two versions of control groups name the same things differently. */
static const struct hierarchy {
    const char *marker, *mount, *limit, *anonymous;
} hierarchies[] = {
    { "0::", "/sys/fs/cgroup", "memory.max", "anon " },
    { ":memory:", "/sys/fs/cgroup/memory", "memory.limit_in_bytes", "total_rss " },
};

/* Every group up to the root has a limit of its own. Cached files count as free, because they give way. */
static double free_in_group(const struct hierarchy *hierarchy, const char *group)
{
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s%.*s", hierarchy->mount, (int)strcspn(group, "\n"), group);
    double bytes = INFINITY;
    for (; strlen(folder) >= strlen(hierarchy->mount); *strrchr(folder, '/') = '\0')
        bytes = fmin(bytes, read_number(folder, hierarchy->limit, "", INFINITY) -
                                read_number(folder, "memory.stat", hierarchy->anonymous, 0));
    return bytes;
}

static double free_in_groups(void)
{
    double bytes = INFINITY;
    FILE *file = fopen("/proc/self/cgroup", "re");
    if (!file)
        return bytes;
    for (char line[PATH_MAX]; fgets(line, sizeof line, file);)
        for (size_t i = 0; i < sizeof hierarchies / sizeof *hierarchies; i++) {
            const char *marker = strstr(line, hierarchies[i].marker);
            if (marker)
                bytes = fmin(bytes, free_in_group(&hierarchies[i], marker + strlen(hierarchies[i].marker)));
        }
    fclose(file);
    return bytes;
}

int64_t yoke_available_bytes(const yoke_runtime *runtime)
{
    if (yoke_simulated_platform())
        return INT64_C(1) << 44; /* bulk data take no memory there */
    const double installed_kib = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE) / 1024;
    const double on_node = 1024 * read_number("/proc", "meminfo", "MemAvailable:", installed_kib);
    int ranks;
    ranks_on_node(&ranks);
    const double under_cap = cap_room_bytes() - workers_start_bytes(runtime);
    double negated = -fmax(0, fmin(fmin(on_node, free_in_groups()) / ranks, under_cap));
    ranks_max(&negated, 1);
    return (int64_t)-negated;
}
