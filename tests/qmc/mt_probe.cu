#include "mt_probe.h"

#include "codelets/qmc/mt_device.h"

/* Writes the next `count` doubles. */
YOKE_INLINE void mt_group_fill(mt_group *mt, int64_t count, YOKE_GLOBAL double *to)
{
    for (int64_t done = 0; done < count; done += MT_GROUP_DOUBLES) {
        const int batch = count - done < MT_GROUP_DOUBLES ? (int)(count - done) : MT_GROUP_DOUBLES;

        mt_group_next(mt, batch);
        MT_EACH (i, batch, 1)
            to[done + i] = mt_group_double(mt, i);
    }
}

YOKE_KERNEL void mt_probe(struct mt_probe_args args, yoke_shapes shapes, YOKE_GLOBAL double *tile)
{
    YOKE_SHARED uint32_t space[MT_GROUP_WORDS];
    const yoke_shape shape = shapes.of[0];
    mt_group mt = mt_group_start(space, args.seed, args.replicate, args.first + yoke_group(), args.dimensions);

    for (int64_t done = 0; done < shape.columns; done += args.batch)
        mt_group_fill(&mt, yoke_min(args.batch, shape.columns - done), tile + yoke_group() * shape.stride + done);
}
