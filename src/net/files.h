/* Whole files. Each call gives false, with errno, when the system refuses. */
#ifndef RT_NET_FILES_H
#define RT_NET_FILES_H

#include "base/bits.h"

/* A regular file of at most `most_bytes`, with a zero byte after it. Release with free(). */
bool rt_read_file(const char *path, size_t most_bytes, rt_bytes *bytes);
bool rt_read_all(int file, uint64_t offset, void *bytes, size_t size);
bool rt_write_all(int file, rt_bytes bytes);
/* Writes aside and renames, so that the old file stays whole until the new one is. Unless it is
 * `durable`, the caller must sync. Only the owner may read it. */
bool rt_replace_file(const char *path, rt_bytes bytes, bool durable);
/* Makes the folders that lead to the file. The last is private. */
void rt_make_folders(const char *path);

#endif
