/* server DATA: serves the game that is linked in, on a free port. */
#include <roomtick/server.h>

#include <stdio.h>

extern const rt_game rt_this_game;

static void ready(const char *url, void *user)
{
    (void)user;
    printf("ready at %s\n", url);
    fflush(stdout);
}

int main(int count, char **words)
{
    rt_server_desc desc = {.games = &(rt_served_game){.game = &rt_this_game},
                           .game_count = 1,
                           .data_dir = count > 1 ? words[1] : NULL,
                           .any_port = true,
                           .workers = 1,
                           .ready = ready};
    rt_error error;
    if (rt_serve(&desc, &error) == RT_OK)
        return 0;
    fprintf(stderr, "%s\n", error.text);
    return 1;
}
