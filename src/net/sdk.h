/* The SDK's files, as a page that is not built imports them from /sdk/. */
#ifndef RT_NET_SDK_H
#define RT_NET_SDK_H

#include "base/bits.h"

/* Whether it names a file of the home's `web` folder that is served as it is. */
bool rt_is_plain_sdk_file(const char *name);
/* Any of them; false for another name. Release with free(). */
bool rt_read_sdk_file(const char *name, rt_bytes *body);

#endif
