#include "cli/cli.h"
#include "cli/games.h"
#include "net/url.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

static void print_url(const char *url, void *user)
{
    (void)user;
    printf("Roomtick is serving at %s\n", url);
    fflush(stdout);
}

/* Takes ":PORT" from the front of the text. */
static bool take_port(const char **text, uint16_t *port)
{
    if (**text != ':' || !isdigit((uint8_t)(*text)[1]))
        return false;
    char *end;
    unsigned long number = strtoul(*text + 1, &end, 10);
    *text = end;
    *port = (uint16_t)number;
    return number <= UINT16_MAX;
}

typedef RT_ARRAY(rt_dialect_port) dialect_ports;

static void add_dialect_ports(dialect_ports *ports, rt_dialect dialect, rt_words given)
{
    bool is_arrays = dialect == RT_DIALECT_JSON_ARRAYS;
    for (uint32_t i = 0; i < given.count; i++) {
        const char *text = given.items[i];
        const char *rest = text + strcspn(text, ":");
        rt_dialect_port *port = &RT_APPEND(*ports);
        *port = (rt_dialect_port){dialect, .game = rt_duplicate(text, (size_t)(rest - text))};
        bool is_good = take_port(&rest, &port->port);
        port->has_dispatcher = is_arrays && *rest;
        if (!is_good || (port->has_dispatcher && !take_port(&rest, &port->dispatcher_port)) ||
            *rest)
            exit(rt_complain(RT_EXIT_USAGE, "write for example %s, not \"%s\"",
                             is_arrays ? "--json-arrays quest:8000" : "--dimension squadron:8581",
                             text));
    }
}

int rt_command_serve(char **words)
{
    rt_server_desc desc = {.ready = print_url};
    rt_words settings = {0};
    double port = RT_DEFAULT_PORT;
    rt_words recorded = {0};
    rt_words proxies = {0};
    rt_words dimension = {0};
    rt_words arrays = {0};
    double budget_kib = 0;
    double workers = 0;
    double hang_ms = 0;
    double quota_mib = 0;
    const rt_flag flags[] = {
        {"--host", "ADDRESS", "Where to listen: loopback unless given; :: is everywhere",
         .text = &desc.host},
        {"--port", "N", "For HTTP, WebSocket and UDP (7666); 0 takes a free one", .number = &port,
         .high = 65535},
        {"--data", "DIR", "For the keys, the database, saved rooms and replays (roomtick-data)",
         .text = &desc.data_dir},
        {"--workers", "N", "Processes that run rooms (one for each core)", .number = &workers,
         .low = 1, .high = 255},
        {"--record", "GAME|all", "Record every room of the game; may be repeated",
         .texts = &recorded},
        {"--replay-quota", "MIB", "The oldest replays go beyond this (1024)", .number = &quota_mib,
         .low = 1, .high = 1e9},
        {"--hang", "MS", "A callback that takes this long counts as an endless loop (1000)",
         .number = &hang_ms, .low = 100, .high = 1e9},
        {"--set", "GAME.OPTION=VALUE",
         "A default for new rooms, or an asset's file; may be repeated", .texts = &settings},
        {"--budget", "KIB", "State a second for each client, at most (256)", .number = &budget_kib,
         .low = 1, .high = 1 << 20},
        {"--jwt-secret", "FILE", "Take players' JWTs that are signed with this secret",
         .text = &desc.jwt_secret_file},
        {"--jwt-key", "FILE", "Or those that this public key verifies", .text = &desc.jwt_key_file},
        {"--jwt-audience", "NAME", "The `aud` that they must have", .text = &desc.jwt_audience},
        {"--jwt-issuer", "NAME", "The `iss` that they must have (any)", .text = &desc.jwt_issuer},
        {"--no-guests", NULL, "Take only players with a JWT", .on = &desc.refuses_guests},
        {"--trust-proxy", "ADDRESS[/BITS]", "Believe its X-Forwarded-For; may be repeated",
         .texts = &proxies},
        {"--backend", "URL", "Where rt_call_backend goes", .text = &desc.backend_url},
        {"--backend-secret", "FILE", "The bearer token to send there",
         .text = &desc.backend_secret_file},
        {"--dimension", "GAME:PORT", "Also speak the Dimension protocol; may be repeated",
         .texts = &dimension},
        {"--json-arrays", "GAME:PORT[:PORT]",
         "Also speak JSON arrays, and be their dispatcher on a second port", .texts = &arrays},
        {"--advertise", "HOST", "What those two redirect to (the host that was dialled)",
         .text = &desc.advertised_host},
        {"--no-webrtc", NULL, "Keep browsers on WebSocket", .on = &desc.refuses_webrtc},
        {"--redis", "URL", "Be a node of the cluster on this Redis", .text = &desc.redis_url},
        {"--cluster", "NAME", "Which of its clusters (main)", .text = &desc.cluster},
        {"--node-url", "URL", "Where clients reach this very node (its host and port)",
         .text = &desc.advertised_url},
        {"--region", "NAME", "Where this node is, for clients that ask for a region",
         .text = &desc.region},
        {"--check-determinism", NULL, "Run every event twice, and log a difference",
         .on = &desc.checks_determinism},
    };
    rt_usage usage = {"serve [GAME...]",
                      "Serves games. GAME is a game's folder, its library or a bundled game; none "
                      "means all bundled.",
                      0,
                      UINT32_MAX,
                      flags,
                      RT_LENGTH(flags)};
    uint32_t count = rt_parse_flags(&usage, words);

    dialect_ports ports = {0};
    add_dialect_ports(&ports, RT_DIALECT_DIMENSION, dimension);
    add_dialect_ports(&ports, RT_DIALECT_JSON_ARRAYS, arrays);
    desc.dialects = ports.items;
    desc.dialect_count = ports.count;

    rt_found_games found = {0};
    rt_error error;
    rt_result result = RT_OK;
    for (uint32_t i = 0; i < RT_MAX(count, 1) && result == RT_OK; i++)
        result = rt_find_games(&found, words[i], &error);
    desc.games = found.list.items;
    desc.game_count = found.list.count;
    desc.port = (uint16_t)port;
    desc.any_port = port == 0;
    desc.workers = (uint32_t)workers;
    desc.hang_ms = (uint32_t)hang_ms;
    desc.replay_quota_mib = (uint32_t)quota_mib;
    desc.recorded = recorded.items;
    desc.recorded_count = recorded.count;
    desc.trusted_proxies = proxies.items;
    desc.trusted_proxy_count = proxies.count;
    desc.settings = settings.items;
    desc.setting_count = settings.count;
    desc.budget_bytes_per_s = (uint32_t)budget_kib * 1024;
    if (result == RT_OK)
        result = rt_serve(&desc, &error);
    rt_found_games_free(&found);
    free((void *)settings.items);
    free((void *)recorded.items);
    free((void *)proxies.items);
    free((void *)dimension.items);
    free((void *)arrays.items);
    for (uint32_t i = 0; i < ports.count; i++)
        free((void *)ports.items[i].game);
    free(ports.items);
    return result == RT_OK ? 0 : rt_complain(RT_EXIT_FAILURE, "%s", error.text);
}
