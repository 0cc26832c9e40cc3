/* Roomtick's home: the folder with the bundled games, the SDK, the dashboard's page and what
 * building a game needs. A build folder is one, and so is PREFIX/lib/roomtick. */
#ifndef RT_NET_HOME_H
#define RT_NET_HOME_H

#include <limits.h>
#include <stdbool.h>

/* Writes the path of `inside`, such as "web/index.js", and says whether it exists. The home is
 * $ROOMTICK_HOME, or else the one that came with the program or library that holds this code. */
bool rt_home_path(const char *inside, char path[PATH_MAX]);

#endif
