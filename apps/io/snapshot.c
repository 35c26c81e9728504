#include "snapshot.h"

#include "output.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "snapshots hold numbers as they lie in memory");

enum { FORMAT = 1, NAME_BYTES = 16 };

#define MAGIC "YOKESNAP"

struct file_header {
    char magic[sizeof MAGIC - 1];
    uint64_t format;
    char program[NAME_BYTES];
};

struct part_header {
    char name[NAME_BYTES];
    uint64_t count, checksum;
};

struct content {
    const char *path, *program;
    const yoke_snapshot_part *parts;
    int count;
};

static yoke_status put_snapshot(FILE *stream, const void *argument)
{
    const struct content *content = argument;
    struct file_header header = { .magic = MAGIC, .format = FORMAT };
    snprintf(header.program, sizeof header.program, "%s", content->program);
    fwrite(&header, sizeof header, 1, stream);

    for (const yoke_snapshot_part *part = content->parts; part < content->parts + content->count; part++) {
        struct part_header label = { .count = part->count, .checksum = crc32_z(0, part->bytes, part->count) };
        snprintf(label.name, sizeof label.name, "%s", part->name);
        fwrite(&label, sizeof label, 1, stream);
        fwrite(part->bytes, 1, part->count, stream);
    }
    if (fflush(stream) != 0 || (fsync(fileno(stream)) != 0 && errno != EINVAL)) /* EINVAL: a pipe or a device */
        return YOKE_FAIL(YOKE_FAILED, "cannot write %s: %s", content->path, strerror(errno));
    return YOKE_OK;
}

yoke_status yoke_snapshot_write(const char *path, const char *program, const yoke_snapshot_part *parts, int count)
{
    return yoke_output_write(path, put_snapshot, &(struct content){ path, program, parts, count });
}

yoke_status yoke_snapshot_open(const char *path, const char *program, yoke_snapshot *snapshot)
{
    *snapshot = (yoke_snapshot){ path, fopen(path, "re") };
    if (!snapshot->stream || fseeko(snapshot->stream, 0, SEEK_SET) != 0)
        return YOKE_FAIL(YOKE_INVALID, "cannot read %s: %s", path, strerror(errno));

    struct file_header header;
    if (fread(&header, sizeof header, 1, snapshot->stream) != 1 ||
        memcmp(header.magic, MAGIC, sizeof header.magic) != 0)
        return YOKE_FAIL(YOKE_INVALID, "%s is not a snapshot; give a file that --snapshot wrote", path);
    if (header.format != FORMAT)
        return YOKE_FAIL(YOKE_INVALID, "%s has snapshot format %" PRIu64 "; it is damaged, or needs a later Yoke", path,
                         header.format);
    for (int i = 0; i < NAME_BYTES && header.program[i]; i++)
        if (!isgraph((unsigned char)header.program[i]))
            return YOKE_FAIL(YOKE_INVALID, "%s is damaged: its header names no program", path);
    if (strncmp(header.program, program, NAME_BYTES) != 0)
        return YOKE_FAIL(YOKE_INVALID, "%s is a snapshot of %.*s, not of %s", path, NAME_BYTES, header.program,
                         program);
    return YOKE_OK;
}

static bool find_part(FILE *stream, const char *name, struct part_header *label)
{
    bool placed = fseeko(stream, sizeof(struct file_header), SEEK_SET) == 0;
    while (placed && fread(label, sizeof *label, 1, stream) == 1) {
        if (strncmp(label->name, name, NAME_BYTES) == 0)
            return true;
        placed = label->count <= INT64_MAX && fseeko(stream, (off_t)label->count, SEEK_CUR) == 0;
    }
    return false;
}

static yoke_status damaged(const yoke_snapshot *snapshot, const char *name, const char *fault)
{
    return YOKE_FAIL(YOKE_INVALID, "%s is damaged: its part \"%s\" %s", snapshot->path, name, fault);
}

yoke_status yoke_snapshot_read(const yoke_snapshot *snapshot, const char *name, void *bytes, size_t count)
{
    struct part_header label;
    if (!find_part(snapshot->stream, name, &label))
        return damaged(snapshot, name, "is missing");
    if (label.count != count)
        return damaged(snapshot, name, "has the wrong length");
    if (fread(bytes, 1, count, snapshot->stream) != count)
        return damaged(snapshot, name, "is cut short");
    return crc32_z(0, bytes, count) == label.checksum ? YOKE_OK : damaged(snapshot, name, "fails its checksum");
}

void yoke_snapshot_close(yoke_snapshot *snapshot)
{
    if (snapshot->stream)
        fclose(snapshot->stream);
    snapshot->stream = NULL;
}

bool yoke_snapshot_peek(const char *path, const char *program, const char *name, void *bytes, size_t count)
{
    yoke_snapshot snapshot = { 0 };
    const bool found = !yoke_output_is_stream(path) && yoke_snapshot_open(path, program, &snapshot) == YOKE_OK &&
                       yoke_snapshot_read(&snapshot, name, bytes, count) == YOKE_OK;
    yoke_snapshot_close(&snapshot);
    return found;
}
