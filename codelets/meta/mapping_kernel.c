/* The cpu and mic variants of the mapping problem's local search. */
#include <yoke/simd.h>

#include "mapping_moves.h"
#include "meta.h"

static int64_t cost(const yoke_meta_element *element)
{
    const struct mapping m = mapping_view(element->instance, element->solution, element->state);
    mapping_fill_tables(&m, 0, 1);
    mapping_fill_loads(&m, 0, 1);
    return mapping_cost(&m);
}

__attribute__((flatten)) static yoke_meta_move best_move(const yoke_meta_element *element, int64_t begin, int64_t end)
{
    const struct mapping m = mapping_view(element->instance, element->solution, element->state);
    return mapping_scan(&m, element->cost, begin, end, 0, 1);
}

static void apply(const yoke_meta_element *element, int64_t index)
{
    const struct mapping m = mapping_view(element->instance, element->solution, element->state);
    const struct mapping_move move = mapping_decode(&m, index);
    mapping_make(&m, move, 0, 1);
    mapping_settle(&m, move);
}

const yoke_meta_search YOKE_ISA_NAME(mapping_search) = { cost, best_move, apply };
