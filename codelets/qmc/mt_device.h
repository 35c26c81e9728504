/* MT19937 on a device, with the numbers of mt.h. A whole group of any size, best 256 threads, works on one stream, and
 * all its threads make each call with the same arguments, except for mt_group_double().
 *
 *     YOKE_SHARED uint32_t space[MT_GROUP_WORDS];
 *     mt_group mt = mt_group_start(space, seed, replicate, point, dimensions);
 *     mt_group_next(&mt, count);
 *     ... mt_group_double(&mt, i), for any i below count, in any thread ...
 *
 * A start costs as much as about a million doubles, so launch a few hundred groups, each with a long stretch.
 */
#ifndef YOKE_QMC_MT_DEVICE_H
#define YOKE_QMC_MT_DEVICE_H

#include <yoke/device.h>

#include "mt_jump.h"

enum { MT_GROUP_WORDS = 4096, MT_GROUP_DOUBLES = 1024 };

/* Each thread has a copy. Term i of the recurrence is at ring[i % MT_GROUP_WORDS]. */
typedef struct {
    YOKE_LOCAL uint32_t *ring;
    uint32_t first, end; /* the terms of the doubles on offer */
    uint32_t made;
} mt_group;

/* Starts at double number `point` x `dimensions`, with nothing on offer. */
YOKE_INLINE mt_group mt_group_start(YOKE_LOCAL uint32_t *space, uint64_t seed, uint32_t replicate, uint64_t point,
                                    int dimensions)
{
    const mt_group mt = { space, 0, 0, MT_WORDS };

    yoke_barrier();
    mt_seed(space, seed, replicate);
    mt_jump(space, point, dimensions); /* even by 0: PoCL would compile all that follows a conditional barrier twice */
    return mt;
}

/* Puts the next `count` doubles on offer, at most MT_GROUP_DOUBLES, in place of the last. It is a barrier. */
YOKE_INLINE void mt_group_next(mt_group *mt, int count)
{
    YOKE_LOCAL uint32_t *ring = mt->ring;

    mt->first = mt->end;
    mt->end += 2 * count;
    yoke_barrier();
    for (; (int32_t)(mt->end - mt->made) > 0; mt->made += MT_INDEPENDENT) {
        MT_EACH (i, MT_INDEPENDENT, 1) {
            const uint32_t from = mt->made - MT_WORDS + i;
            ring[(from + MT_WORDS) % MT_GROUP_WORDS] =
                mt_term(ring[from % MT_GROUP_WORDS], ring[(from + 1) % MT_GROUP_WORDS],
                        ring[(from + MT_MIDDLE) % MT_GROUP_WORDS]);
        }
        yoke_barrier();
    }
}

YOKE_INLINE double mt_group_double(const mt_group *mt, int i)
{
    YOKE_LOCAL const uint32_t *pair = mt->ring + (mt->first + 2 * i) % MT_GROUP_WORDS;
    return (double)((uint64_t)(mt_temper(pair[0]) >> 5) << 26 | mt_temper(pair[1]) >> 6) * 0x1p-53;
}

#endif
