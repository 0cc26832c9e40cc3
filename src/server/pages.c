#include "server/pages.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char home_head[] =
    "<!doctype html><html lang=en><meta charset=utf-8>"
    "<meta name=viewport content='width=device-width,initial-scale=1'>"
    "<link rel=icon href=data:,><title>Roomtick</title><style>"
    "body{margin:0;background:#070b14;color:#dbe7ff;font:17px/1.5 system-ui,sans-serif}"
    "main{max-width:60rem;margin:10vh auto;padding:0 1.5rem}h1{font-size:2.6rem;margin:0}"
    "p,small{color:#8496b8}nav{display:grid;gap:1.2rem;margin-top:2rem;"
    "grid-template-columns:repeat(auto-fill,minmax(17rem,1fr))}"
    "a{display:block;color:inherit;text-decoration:none;border:1px solid "
    "#22304d;border-radius:12px;"
    "overflow:hidden;background:#0d1424}a[href]:hover,a:focus{border-color:#3de0ff;outline:0}"
    "i{display:block;aspect-ratio:16/9;background:#0a1020 center/cover}"
    "b,small{display:block;margin:.6rem 1rem}b{font-size:1.3rem;text-transform:capitalize;"
    "margin-bottom:-.6rem}</style><main><h1>Roomtick</h1>"
    "<p>Pick a game. Open it in a second tab to play against yourself.<nav>";

/* A game's name is an identifier, so it needs no escaping. */
static void write_home(FILE *out, const rt_node *node)
{
    unsigned players[RT_MAX_GAMES] = {0};
    RT_EACH_KNOWN_ROOM(room, node->lobby)
        players[room->entry.listing.game] += room->entry.listing.players;
    fputs(home_head, out);
    for (uint32_t game = 0; game < node->desc->game_count; game++)
        if (node->desc->games[game].web_dir)
            fprintf(out,
                    "<a href='games/%1$s/'><i style=background-image:url(games/%1$s/cover.jpg)></i>"
                    "<b>%1$s</b><small>%2$u playing</small></a>",
                    rt_node_game_name(node, game), players[game]);
    fputs("</nav>", out);
    for (uint32_t game = 0; game < node->desc->game_count; game++)
        if (!node->desc->games[game].web_dir)
            fprintf(out, "<p>%s has no page; %u playing.", rt_node_game_name(node, game),
                    players[game]);
    fputs("</main></html>\n", out);
}

rt_page rt_text_page(unsigned status, const char *text)
{
    return (rt_page){status, "text/plain; charset=utf-8", rt_duplicate(text, strlen(text)),
                     strlen(text)};
}

rt_page rt_written_page(const char *type, void (*write)(FILE *, const rt_node *),
                        const rt_node *node)
{
    rt_page page = {.status = 200, .type = type};
    FILE *out = open_memstream(&page.body, &page.size);
    RT_ASSERT(out, "out of memory");
    write(out, node);
    fclose(out);
    return page;
}

void rt_serve_home(rt_node *node, const rt_http_request *request)
{
    rt_http_answer(node->http, request->id,
                   rt_written_page("text/html; charset=utf-8", write_home, node));
}

void rt_serve_health(rt_node *node, const rt_http_request *request)
{
    rt_http_answer(node->http, request->id, rt_text_page(200, "ok\n"));
}

void rt_serve_readiness(rt_node *node, const rt_http_request *request)
{
    rt_http_answer(node->http, request->id,
                   rt_node_is_ready(node) ? rt_text_page(200, "ready\n")
                                          : rt_text_page(503, "draining\n"));
}
