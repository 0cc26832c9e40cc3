/* The server's lasting secrets, in two files of the data folder that only their owner may read:
 *
 *   server.key    roomtick-key 1
 *                 the X25519 secret, in URL-safe base64
 *   admin.token   roomtick-admin-token 1
 *                 32 random bytes, likewise; this line is the token */
#ifndef RT_SERVER_KEY_FILE_H
#define RT_SERVER_KEY_FILE_H

#include "link/noise.h"
#include "net/url.h"

/* SQLite takes 512 bytes for a file's path from the root, with its links followed. */
enum { RT_MAX_DATA_DIR_BYTES = 480 };

/* These make the folder and the file on first use. A damaged file is an error, and is left as it
 * is. */
rt_result rt_load_key(const char *data_dir, rt_key_pair *key, rt_error *error);
rt_result rt_load_admin_token(const char *data_dir, char token[RT_KEY_TEXT_BYTES], rt_error *error);

/* Makes the files hold a cluster's. What each first held is kept as NAME.alone. */
rt_result rt_adopt_secrets(const char *data_dir, const uint8_t key[RT_KEY_BYTES],
                           const uint8_t token[RT_KEY_BYTES], rt_error *error);

#endif
