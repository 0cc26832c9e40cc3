#include "server/vault_file.h"

#include "base/memory.h"
#include "net/files.h"

#include <fcntl.h>
#include <sys/mman.h>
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
    uint64_t spent_bytes = 0;
    off_t end = lseek(vault, 0, SEEK_END);
    bool holds_any = rt_read_all(vault, 0, &spent_bytes, sizeof spent_bytes) &&
                     (uint64_t)end > LOG_AT + spent_bytes;
    size_t size = holds_any ? (size_t)end - LOG_AT - spent_bytes : 0;
    uint8_t *log = RT_NEW(uint8_t, size);
    return (rt_bytes){log, rt_read_all(vault, LOG_AT + spent_bytes, log, size) ? size : 0};
}
