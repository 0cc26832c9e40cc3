#include "base/text.h"
#include "cli/config.h"
#include "cli/games.h"
#include "net/files.h"
#include "net/url.h"
#include "server/log.h"
#include "server/trust.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

static void print_url(const char *url, void *user)
{
    const rt_server_desc *desc = user;
    rt_log_line_to(STDOUT_FILENO, "Roomtick is serving at %s", url);
    if (isatty(STDOUT_FILENO))
        rt_log_line_to(STDOUT_FILENO,
                       "Its dashboard is at %.*s/admin/, with the token in %s/admin.token",
                       (int)strcspn(url, "#"), url, desc->data_dir);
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

/* The settings that do not go into the desc as they are. */
typedef struct settings {
    rt_server_desc desc;
    const char *config_file, *log_format, *redis_password_file;
    rt_words games, options, recorded, proxies, origins, metrics_readers, dimension, arrays;
    double port, workers, hang_ms, replay_quota_mib, ledger_quota_mib, budget_kib, max_load;
    bool only_shows;
} settings;

static rt_result add_dialect_ports(dialect_ports *ports, rt_dialect dialect, rt_words given,
                                   rt_arena *memory, rt_error *error)
{
    bool is_arrays = dialect == RT_DIALECT_JSON_ARRAYS;
    for (uint32_t i = 0; i < given.count; i++) {
        const char *text = given.items[i];
        const char *rest = text + strcspn(text, ":");
        rt_dialect_port *port = &RT_APPEND(*ports);
        *port = (rt_dialect_port){
            dialect, .game = rt_arena_keep(memory, rt_duplicate(text, (size_t)(rest - text)))};
        bool is_good = take_port(&rest, &port->port);
        port->has_dispatcher = is_arrays && *rest;
        if (!is_good || (port->has_dispatcher && !take_port(&rest, &port->dispatcher_port)) ||
            *rest)
            return rt_fail(error, RT_ERROR_INVALID, "write for example %s, not \"%s\"",
                           is_arrays ? "--json-arrays quest:8000" : "--dimension squadron:8581",
                           text);
    }
    return RT_OK;
}

static rt_result add_redis_password(settings *given, rt_arena *memory, rt_error *error)
{
    if (!given->redis_password_file)
        return RT_OK;
    if (!given->desc.redis_url)
        return rt_fail(error, RT_ERROR_INVALID, "--redis-password needs --redis");
    char *url = rt_url_with_password(given->desc.redis_url, "--redis-password",
                                     given->redis_password_file, error);
    if (!url)
        return RT_ERROR_INVALID;
    given->desc.redis_url = rt_arena_keep(memory, url);
    return RT_OK;
}

/* All but the games. */
static rt_result fill_desc(settings *given, rt_arena *memory, rt_error *error)
{
    rt_server_desc *desc = &given->desc;
    desc->logs_json = strcasecmp(given->log_format, "json") == 0;
    if (!desc->logs_json && strcasecmp(given->log_format, "text") != 0)
        return rt_fail(error, RT_ERROR_INVALID, "--log takes text or json, not \"%s\"",
                       given->log_format);
    desc->port = (uint16_t)given->port;
    desc->any_port = given->port == 0;
    desc->workers = (uint32_t)given->workers;
    desc->hang_ms = (uint32_t)given->hang_ms;
    desc->replay_quota_mib = (uint32_t)given->replay_quota_mib;
    desc->ledger_quota_mib = (uint32_t)given->ledger_quota_mib;
    desc->budget_bytes_per_s = (uint32_t)given->budget_kib * 1024;
    desc->max_load = (float)given->max_load;
    desc->recorded = given->recorded.items;
    desc->recorded_count = given->recorded.count;
    desc->settings = given->options.items;
    desc->setting_count = given->options.count;
    desc->trusted_proxies = given->proxies.items;
    desc->trusted_proxy_count = given->proxies.count;
    desc->allowed_origins = given->origins.items;
    desc->allowed_origin_count = given->origins.count;
    desc->metrics_readers = given->metrics_readers.items;
    desc->metrics_reader_count = given->metrics_readers.count;

    dialect_ports ports = {0};
    rt_result result =
        add_dialect_ports(&ports, RT_DIALECT_DIMENSION, given->dimension, memory, error);
    if (result == RT_OK)
        result = add_dialect_ports(&ports, RT_DIALECT_JSON_ARRAYS, given->arrays, memory, error);
    desc->dialects = rt_arena_keep(memory, ports.items);
    desc->dialect_count = ports.count;
    return result == RT_OK ? add_redis_password(given, memory, error) : result;
}

static rt_result take_file(rt_config *config, const char *path, rt_error *error)
{
    rt_bytes file;
    if (!rt_read_file(path, RT_MAX_CONFIG_BYTES, &file))
        return rt_fail(error, RT_ERROR_INVALID, "the configuration %s cannot be read: %s", path,
                       errno == EINVAL ? "it is not a regular file" : strerror(errno));
    rt_result result = rt_config_take_file(config, path, file, error);
    free((void *)file.data);
    return result;
}

static int serve(settings *given)
{
    rt_log_start(given->desc.logs_json);
    rt_found_games found = {0};
    rt_error error;
    rt_result result = RT_OK;
    for (uint32_t i = 0; i < RT_MAX(given->games.count, 1) && result == RT_OK; i++)
        result = rt_find_games(&found, given->games.count ? given->games.items[i] : NULL, &error);
    given->desc.games = found.list.items;
    given->desc.game_count = found.list.count;
    if (result == RT_OK)
        result = rt_serve(&given->desc, &error);
    rt_found_games_free(&found);
    if (result != RT_OK)
        rt_log_line("roomtick: %s", error.text);
    return result == RT_OK ? 0 : RT_EXIT_FAILURE;
}

static int configure_and_serve(rt_config *config, settings *given, char **words)
{
    rt_error error;
    rt_config_take_words(config, words);
    if (rt_config_take_environment(config, environ, &error) != RT_OK ||
        (given->config_file && take_file(config, given->config_file, &error) != RT_OK) ||
        fill_desc(given, &config->texts, &error) != RT_OK)
        return rt_complain(RT_EXIT_USAGE, "%s", error.text);
    if (!given->only_shows)
        return serve(given);
    rt_config_print(config, stdout);
    return 0;
}

int rt_command_serve(char **words)
{
    settings given = {{.data_dir = "roomtick-data", .ready = print_url, .user = &given.desc},
                      .log_format = "text",
                      .port = RT_DEFAULT_PORT};
    rt_server_desc *desc = &given.desc;
    /* docs/configuration.md has the same list. */
    const rt_flag flags[] = {
        {"--config", "FILE", "An INI file of these settings, without their dashes",
         .text = &given.config_file},
        {"--show-config", NULL, "Print what is set, and from where, and end",
         .on = &given.only_shows},
        {"--game", "GAME", "The same as naming it; may be repeated", .texts = &given.games},
        {"--host", "ADDRESS", "Where to listen: loopback unless given; :: is everywhere",
         .text = &desc->host},
        {"--port", "N", "For HTTP, WebSocket and UDP (7666); 0 takes a free one",
         .number = &given.port, .high = 65535},
        {"--data", "DIR", "For the keys, the database, saved rooms and replays (roomtick-data)",
         .text = &desc->data_dir},
        {"--workers", "N", "Processes that run rooms (one for each core)", .number = &given.workers,
         .low = 1, .high = 255},
        {"--record", "GAME|all", "Record every room of the game; may be repeated",
         .texts = &given.recorded},
        {"--replay-quota", "MIB", "The oldest replays go beyond this (1024)",
         .number = &given.replay_quota_mib, .low = 1, .high = 1e9},
        {"--ledger-quota", "MIB", "The ledger records nothing beyond this (1024)",
         .number = &given.ledger_quota_mib, .low = 1, .high = 1e9},
        {"--hang", "MS", "A callback that takes this long counts as an endless loop (1000)",
         .number = &given.hang_ms, .low = 100, .high = 1e9},
        {"--set", "GAME.OPTION=VALUE",
         "A default for new rooms, or an asset's file; may be repeated", .texts = &given.options},
        {"--budget", "KIB", "State a second for each client, at most (256)",
         .number = &given.budget_kib, .low = 1, .high = 1 << 20},
        {"--max-load", "PART", "Refuse new rooms while every worker uses more of a core (0.8)",
         .number = &given.max_load, .low = 0.01, .high = 1, .fractions = true},
        {"--log", "text|json", "The form of the log's lines (text)", .text = &given.log_format},
        {"--jwt-secret", "FILE", "Take players' JWTs that are signed with this secret",
         .text = &desc->jwt_secret_file},
        {"--jwt-key", "FILE", "Or those that this public key verifies",
         .text = &desc->jwt_key_file},
        {"--jwt-audience", "NAME", "The `aud` that they must have", .text = &desc->jwt_audience},
        {"--jwt-issuer", "NAME", "The `iss` that they must have (any)", .text = &desc->jwt_issuer},
        {"--no-guests", NULL, "Take only players with a JWT", .on = &desc->refuses_guests},
        {"--trust-proxy", "ADDRESS[/BITS]", "Believe its X-Forwarded-For; may be repeated",
         .texts = &given.proxies},
        {"--allow-origin", "SITE",
         "Whose pages may connect, besides its own (any); may be repeated",
         .texts = &given.origins},
        {"--metrics-from", "ADDRESS[/BITS]",
         "Who may read /metrics, besides this machine; may be repeated",
         .texts = &given.metrics_readers},
        {"--backend", "URL", "Where rt_call_backend goes", .text = &desc->backend_url},
        {"--backend-secret", "FILE", "The bearer token to send there",
         .text = &desc->backend_secret_file},
        {"--dimension", "GAME:PORT", "Also speak the Dimension protocol; may be repeated",
         .texts = &given.dimension},
        {"--json-arrays", "GAME:PORT[:PORT]",
         "Also speak JSON arrays, and be their dispatcher on a second port",
         .texts = &given.arrays},
        {"--advertise", "HOST",
         "What those two and WebRTC send clients to (the host that was dialled)",
         .text = &desc->advertised_host},
        {"--no-webrtc", NULL, "Keep browsers on WebSocket", .on = &desc->refuses_webrtc},
        {"--redis", "URL", "Be a node of the cluster on this Redis", .text = &desc->redis_url},
        {"--redis-password", "FILE", "Its password, if the URL has none",
         .text = &given.redis_password_file},
        {"--cluster", "NAME", "Which of its clusters (main)", .text = &desc->cluster},
        {"--node-url", "URL", "Where clients reach this very node (its host and port)",
         .text = &desc->advertised_url},
        {"--region", "NAME", "Where this node is, for clients that ask for a region",
         .text = &desc->region},
        {"--check-determinism", NULL, "Run every event twice, and log a difference",
         .on = &desc->checks_determinism},
    };
    rt_usage usage = {"serve [GAME...]",
                      "Serves games. GAME is a game's folder, its library or a bundled game; none "
                      "means all bundled.\nEach flag is also a variable: --max-load is "
                      "ROOMTICK_MAX_LOAD. Flags count over variables, and\nthose over the file.",
                      0,
                      UINT32_MAX,
                      flags,
                      RT_LENGTH(flags)};
    rt_config config = {.usage = &usage};
    int status = configure_and_serve(&config, &given, words);
    rt_config_free(&config);
    return status;
}
