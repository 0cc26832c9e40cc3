/* Trails in an SDL2 window, in the same rooms as browsers: trails-sdl [URL [NAME [CODE]]]
 * A and D, or the arrows, turn left and right. Escape leaves. */
#include "draw.h"
#include "rules.h"

#include <stdio.h>

enum { SHORTEST_FRAME_MS = 8 };

extern const rt_game rt_this_game;

typedef struct player {
    SDL_Window *window;
    Input input;
} player;

static void on_status(rt_client *client, rt_status status)
{
    player *me = rt_client_user(client);
    char title[64] = "Trails: connecting";
    if (status == RT_STATUS_PLAYING)
        snprintf(title, sizeof title, "Trails: room %s", rt_client_room_code(client));
    SDL_SetWindowTitle(me->window, title);

    /* Taps from before a drop are not meant for where a bot has taken the bike since. */
    me->input = (Input){.tap = -1};
    rt_client_input(client, &me->input);
}

static void turn(rt_client *client, Side side)
{
    player *me = rt_client_user(client);
    const Bike *bike = Bike_mine(client);
    if (bike) {
        tap(&me->input, bike, side);
        rt_client_input(client, &me->input);
    }
}

static void on_event(rt_client *client, const SDL_Event *event)
{
    bool is_press = event->type == SDL_KEYDOWN && !event->key.repeat;
    SDL_Scancode key = is_press ? event->key.keysym.scancode : SDL_SCANCODE_UNKNOWN;
    if (key == SDL_SCANCODE_A || key == SDL_SCANCODE_LEFT)
        turn(client, LEFT);
    else if (key == SDL_SCANCODE_D || key == SDL_SCANCODE_RIGHT)
        turn(client, RIGHT);
    else if (key == SDL_SCANCODE_ESCAPE || event->type == SDL_QUIT)
        rt_client_leave(client);
}

static void play(rt_client *client, SDL_Renderer *renderer)
{
    while (rt_client_poll(client) != RT_STATUS_CLOSED) {
        uint32_t start_ms = SDL_GetTicks();
        for (SDL_Event event; SDL_PollEvent(&event);)
            on_event(client, &event);
        draw(renderer, client);
        uint32_t spent_ms = SDL_GetTicks() - start_ms;
        if (spent_ms < SHORTEST_FRAME_MS) /* where nothing waits for the display */
            SDL_Delay(SHORTEST_FRAME_MS - spent_ms);
    }
}

int main(int count, char **words)
{
    player me = {.input = {.tap = -1}};
    SDL_Renderer *renderer;
    SDL_SetMainReady();
    SDL_SetHint(SDL_HINT_RENDER_VSYNC, "1");
    if (SDL_Init(SDL_INIT_VIDEO) != 0 ||
        SDL_CreateWindowAndRenderer(WIDTH, HEIGHT, SDL_WINDOW_RESIZABLE, &me.window, &renderer)) {
        fprintf(stderr, "no window can be opened: %s\n", SDL_GetError());
        return 1;
    }
    SDL_RenderSetLogicalSize(renderer, WIDTH, HEIGHT);
    SDL_SetRenderDrawBlendMode(renderer, SDL_BLENDMODE_BLEND);

    rt_error error;
    rt_client *client = rt_connect(
        &(rt_client_desc){
            .url = count > 1 ? words[1] : "http://localhost:7666",
            .name = count > 2 ? words[2] : "Native",
            .code = count > 3 ? words[3] : NULL,
            .rules = &rt_this_game,
            .on.status = on_status,
            .user = &me,
        },
        &error);
    bool has_left = false;
    if (client) {
        play(client, renderer);
        const char *detail;
        rt_reason reason = rt_client_reason(client, &detail);
        has_left = reason == RT_REASON_LEFT;
        if (!has_left)
            fprintf(stderr, "%s: %s\n", rt_reason_name(reason), detail);
        rt_client_destroy(client);
    } else {
        fprintf(stderr, "%s\n", error.text);
    }
    SDL_DestroyRenderer(renderer);
    SDL_DestroyWindow(me.window);
    SDL_Quit();
    return !has_left;
}
