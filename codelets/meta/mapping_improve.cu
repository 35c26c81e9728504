/* The cuda and opencl variants of the mapping problem's local search. Neighbouring threads take neighbouring tasks. */
#include "mapping_moves.h"
#include "meta_device.h"

YOKE_INLINE int64_t meta_cost(yoke_meta_group group)
{
    const struct mapping m = mapping_view(group.instance, group.solution, group.state);

    mapping_fill_tables(&m, yoke_thread(), yoke_thread_count());
    yoke_barrier();
    mapping_fill_loads(&m, yoke_thread(), yoke_thread_count());
    yoke_barrier();
    return mapping_cost(&m);
}

YOKE_INLINE yoke_meta_move meta_best_move(yoke_meta_group group, int64_t begin, int64_t end)
{
    const struct mapping m = mapping_view(group.instance, group.solution, group.state);
    return mapping_scan(&m, group.cost, begin, end, yoke_thread(), yoke_thread_count());
}

YOKE_INLINE void meta_apply(yoke_meta_group group, int64_t index)
{
    const struct mapping m = mapping_view(group.instance, group.solution, group.state);
    const struct mapping_move move = mapping_decode(&m, index);

    yoke_barrier();
    mapping_make(&m, move, yoke_thread(), yoke_thread_count());
    yoke_barrier();
    if (yoke_thread() == 0)
        mapping_settle(&m, move);
}
