#include "server/pages.h"

#include <inttypes.h>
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
    const rt_index *rooms = &rt_lobby_directory(node->lobby)->rooms;
    for (const rt_indexed *room = rt_index_next(rooms, NULL); room;
         room = rt_index_next(rooms, room))
        players[((const rt_directory_entry *)room)->listing.game] +=
            ((const rt_directory_entry *)room)->listing.players;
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

static void write_metric(FILE *out, const char *name, const char *help, uint64_t value)
{
    fprintf(out, "# HELP roomtick_%s %s\n# TYPE roomtick_%s %s\nroomtick_%s %" PRIu64 "\n", name,
            help, name, strstr(name, "_total") ? "counter" : "gauge", name, value);
}

static void write_metrics(FILE *out, const rt_node *node)
{
    rt_host_stats stats = rt_crew_stats(node);
    static const char lateness[] = "roomtick_tick_lateness_seconds";
    write_metric(out, "connections", "Open connections.", stats.connections);
    write_metric(out, "rooms", "Running rooms.", stats.rooms);
    write_metric(out, "ticks_total", "Ticks run.", stats.ticks);
    write_metric(out, "skipped_ticks_total", "Ticks given up after a stall.", stats.skipped_ticks);
    write_metric(out, "frames_total", "State updates sent.", stats.frames);
    write_metric(out, "skipped_frames_total", "Updates not sent to a client that was behind.",
                 stats.skipped_frames);
    write_metric(out, "dropped_packets_total", "Forged, repeated or meaningless datagrams.",
                 stats.dropped_packets);
    write_metric(out, "refused_messages_total", "Malformed or too frequent messages.",
                 stats.refused_messages);
    write_metric(out, "resyncs_total", "Whole states sent after a wrong hash.", stats.resyncs);
    write_metric(out, "resumes_total", "Seats reclaimed with a ticket.", stats.resumes);
    write_metric(out, "redirects_total", "Clients sent to another worker.", stats.redirects);
    write_metric(out, "workers", "Processes that run rooms.", node->worker_count);
    write_metric(out, "worker_deaths_total", "Workers that were replaced.", node->worker_deaths);
    rt_dialect_stats foreign = rt_gateways_stats(node);
    write_metric(out, "dialect_connections", "Clients of other protocols.", foreign.connections);
    write_metric(out, "dialect_dropped_total",
                 "Their short, oversized, unknown or malformed packets.", foreign.dropped);
    write_metric(out, "dialect_resends_total", "Packets that they had to be sent again.",
                 foreign.resends);
    fprintf(out, "# HELP %s How long after its time a tick began.\n# TYPE %s histogram\n", lateness,
            lateness);
    uint64_t count = 0;
    for (uint32_t i = 0; i < RT_LATENESS_BUCKETS - 1; i++)
        fprintf(out, "%s_bucket{le=\"%g\"} %" PRIu64 "\n", lateness, rt_lateness_bounds_us[i] / 1e6,
                count += stats.lateness[i]);
    count += stats.lateness[RT_LATENESS_BUCKETS - 1];
    fprintf(out, "%s_bucket{le=\"+Inf\"} %" PRIu64 "\n%s_sum %.6f\n%s_count %" PRIu64 "\n",
            lateness, count, lateness, (double)stats.lateness_sum_us / 1e6, lateness, count);
}

void rt_serve_page(rt_node *node, const rt_http_request *request)
{
    const char *path = request->path;
    if (strncmp(path, "/api/", strlen("/api/")) == 0) {
        rt_serve_api(node, request);
        return;
    }
    rt_page page = {.status = 200, .type = "text/plain; charset=utf-8"};
    FILE *out = open_memstream(&page.body, &page.size);
    RT_ASSERT(out, "out of memory");
    if (strcmp(path, "/") == 0) {
        page.type = "text/html; charset=utf-8";
        write_home(out, node);
    } else if (strcmp(path, "/healthz") == 0) {
        fputs("ok\n", out);
    } else if (strcmp(path, "/metrics") == 0) {
        page.type = "text/plain; version=0.0.4";
        write_metrics(out, node);
    } else {
        page.status = 404;
        fputs("Nothing is here.\n", out);
    }
    fclose(out);
    rt_http_answer(node->http, request->id, page);
}
