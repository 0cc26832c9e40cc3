#include "server/vault_file.h"

#include "base/memory.h"
#include "net/files.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LOG_AT = 4096, TRIM_BYTES = 65536 };

int rt_vault_create(void)
{
    int vault = memfd_create("roomtick-vault", MFD_CLOEXEC);
    if (vault >= 0)
        lseek(vault, LOG_AT, SEEK_SET);
    return vault;
}

void rt_vault_trim(int vault, uint64_t *trimmed_bytes, uint64_t spent_bytes)
{
    if (spent_bytes < *trimmed_bytes + TRIM_BYTES ||
        pwrite(vault, &spent_bytes, sizeof spent_bytes, 0) < 0)
        return;
    fallocate(vault, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, LOG_AT, (off_t)spent_bytes);
    *trimmed_bytes = spent_bytes;
}

rt_bytes rt_vault_read(int vault)
{
    /* The file's offset is the worker's too, and must stay where it is. */
    struct stat status;
    uint64_t spent_bytes = 0;
    bool holds_any = rt_read_all(vault, 0, &spent_bytes, sizeof spent_bytes) &&
                     fstat(vault, &status) == 0 && (uint64_t)status.st_size > LOG_AT + spent_bytes;
    size_t size = holds_any ? (size_t)status.st_size - LOG_AT - spent_bytes : 0;
    uint8_t *log = RT_NEW(uint8_t, size);
    /* A trim says how far it goes before it punches, so all beyond that was read whole. */
    uint64_t spent_by_now = 0;
    if (!rt_read_all(vault, LOG_AT + spent_bytes, log, size) ||
        !rt_read_all(vault, 0, &spent_by_now, sizeof spent_by_now))
        return (rt_bytes){log, 0};
    size_t lost = RT_MIN(spent_by_now - spent_bytes, size);
    return (rt_bytes){memmove(log, log + lost, size - lost), size - lost};
}
