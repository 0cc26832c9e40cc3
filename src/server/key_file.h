/* The server's lasting key, in DATA/server.key, which only its owner may read:
 *
 *   roomtick-key 1
 *   the X25519 secret, in URL-safe base64 */
#ifndef RT_SERVER_KEY_FILE_H
#define RT_SERVER_KEY_FILE_H

#include "link/noise.h"

/* This leaves room in a path for the name of any file in the folder. */
enum { RT_MAX_DATA_DIR_BYTES = 3900 };

#include <roomtick/common.h>

/* Makes the folder and the key on first use. A damaged file is an error, and is left as it is. */
rt_result rt_load_key(const char *data_dir, rt_key_pair *key, rt_error *error);

#endif
