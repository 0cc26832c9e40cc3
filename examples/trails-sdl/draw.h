/* The arena from overhead, with the scores beside it. */
#ifndef TRAILS_SDL_DRAW_H
#define TRAILS_SDL_DRAW_H

#include <roomtick/client.h>

#define SDL_MAIN_HANDLED
#include <SDL.h>

enum { WIDTH = 900, HEIGHT = 720 };

void draw(SDL_Renderer *renderer, const rt_client *client);

#endif
