/* A game's code: a shared library, rules that are linked into this program, or a schema alone.
 *
 * The code of a schema alone is the line `# Roomtick code 1: a schema alone`, the schema's text as
 * clients are sent it, and a zero byte. */
#ifndef RT_SERVER_LIBRARY_H
#define RT_SERVER_LIBRARY_H

#include "base/bits.h"

#include <roomtick/server.h>

enum { RT_MAX_LIBRARY_BYTES = 512 << 20 };

typedef struct rt_library {
    uint64_t code;  /* a hash of the file, or of this program and the schema; never 0 */
    rt_bytes bytes; /* the file as it was read, and any assets; release with free() */
    const rt_game *linked;
} rt_library;

/* Whether it names a schema, and not a library. */
bool rt_is_schema_path(const char *path);

/* Runs none of it. */
rt_result rt_library_read(rt_library *library, const rt_served_game *served, rt_error *error);

/* Which makes it other code. */
void rt_library_append(rt_library *library, rt_bytes more);

/* The first of these uses the bytes, whatever has become of the file since. */
const rt_game *rt_library_open(const rt_library *library, rt_error *error);
const rt_game *rt_library_open_file(const char *path, rt_error *error);

/* Unloads what one of those gave. Harmless for NULL. */
void rt_library_close(const rt_game *game);

/* What else the game's library exports, or NULL. */
const void *rt_library_find(const rt_game *game, const char *symbol);

/* While this is on, `exit` logs a line and aborts. Rules that call it would otherwise end a check
 * of them with the status of success. */
void rt_forbid_exit(bool forbidden);

#endif
