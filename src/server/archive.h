/* The supervisor's thread for the disk: replays, lasting rooms' saves, and the code that replays
 * need. */
#ifndef RT_SERVER_ARCHIVE_H
#define RT_SERVER_ARCHIVE_H

#include "lobby/memo.h"

typedef struct rt_archive rt_archive;

/* NULL, with errno, if the thread cannot start. */
rt_archive *rt_archive_create(const char *data_dir, uint64_t replay_quota_bytes);
/* Waits until all that was posted is done. */
void rt_archive_destroy(rt_archive *archive);
/* Never blocks. While 256 MiB are waiting, segments and saves are dropped, with a line in the log.
 */
void rt_archive_post(rt_archive *archive, const rt_memo *memo);

#endif
