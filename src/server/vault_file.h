/* A vault as a file in memory, which the supervisor holds open and the worker appends to. Nobody
 * maps it, so rules cannot scribble on it. Its first page holds a u64: how many of the log's first
 * bytes are gone. */
#ifndef RT_SERVER_VAULT_FILE_H
#define RT_SERVER_VAULT_FILE_H

#include "base/bits.h"

/* -1, with errno, if it cannot be made. */
int rt_vault_create(void);
/* Gives back the memory of the log's first `spent_bytes`, once that is worth the calls. */
void rt_vault_trim(int vault, uint64_t *trimmed_bytes, uint64_t spent_bytes);
/* What is left of the log. Release with free(). While the worker runs, a trim may leave a room out,
 * and the last record may be partial. */
rt_bytes rt_vault_read(int vault);

#endif
