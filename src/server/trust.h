/* Secrets that the operator keeps in files. An error names the flag and not its value, as a secret
 * may have been given in place of its file. */
#ifndef RT_SERVER_TRUST_H
#define RT_SERVER_TRUST_H

#include <roomtick/common.h>

/* The URL with the password that the file holds, or NULL and why. Release with free(). */
char *rt_url_with_password(const char *url, const char *flag, const char *path, rt_error *error);

#endif
