/* The SDK and each game's generated module, for pages that are not built. */
#ifndef RT_SERVER_SDK_FILES_H
#define RT_SERVER_SDK_FILES_H

#include "server/pages.h"

/* /sdk/NAME, for the files of the SDK; and /sdk/games/GAME.js */
rt_route_handler rt_serve_sdk, rt_serve_game_module;

#endif
