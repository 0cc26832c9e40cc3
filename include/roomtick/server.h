/* Running a server from a program of your own. `roomtick serve` is this one call. */
#ifndef ROOMTICK_SERVER_H
#define ROOMTICK_SERVER_H

#include <roomtick/game.h>

RT_BEGIN_C

/* Give `game` or `library`. */
typedef struct rt_served_game {
    const rt_game *game; /* linked into the program */
    const char
        *library; /* the path of a shared library; the program must export Roomtick's calls */
    const char *web_dir; /* served at /games/NAME/; may be NULL */
} rt_served_game;

typedef enum rt_dialect { RT_DIALECT_DIMENSION, RT_DIALECT_JSON_ARRAYS } rt_dialect;

/* A port on which a game speaks another protocol, to anyone: see docs/dialects.md. */
typedef struct rt_dialect_port {
    rt_dialect dialect;
    const char *game;
    uint16_t port;       /* 0 takes a free one, which the log names */
    bool has_dispatcher; /* for JSON arrays */
    uint16_t dispatcher_port;
    const void *adapter; /* of a game that is linked in; a library's is found in it */
} rt_dialect_port;

typedef struct rt_server_desc {
    const rt_served_game *games; /* at most 64 */
    uint32_t game_count;
    const char *host;     /* loopback unless given; "::" is every address */
    uint16_t port;        /* 7666 unless given */
    bool any_port;        /* takes a free port instead */
    const char *data_dir; /* for the key, saved rooms and replays; "roomtick-data" unless given */
    uint32_t workers;     /* at most 255; one for each core unless given */
    uint32_t hang_ms;     /* after which a callback counts as an endless loop; 1000 unless given */
    const char *const *recorded; /* the games whose rooms are all recorded, or "all" */
    uint32_t recorded_count;
    uint32_t replay_quota_mib;   /* 1024 unless given */
    uint32_t ledger_quota_mib;   /* likewise */
    const char *const *settings; /* "GAME.OPTION=VALUE" or "GAME.ASSET=FILE" */
    uint32_t setting_count;
    uint32_t budget_bytes_per_s; /* of state, for each client; 256 KiB unless given */
    /* While every worker uses more than this part of a core, new rooms are refused. 0.8 unless
     * given; at 1 they never are. */
    float max_load;

    /* Players that a backend vouches for with a JWT: one of the two files, and the audience. */
    const char *jwt_secret_file; /* for HS256, HS384 and HS512; at least 32 bytes */
    const char *jwt_key_file;    /* an RSA or EC public key, as PEM */
    const char *jwt_audience;
    const char *jwt_issuer; /* any unless given */
    bool refuses_guests;
    /* "ADDRESS" or "ADDRESS/BITS": whose X-Forwarded-For counts, besides loopback's */
    const char *const *trusted_proxies;
    uint32_t trusted_proxy_count;
    /* "https://HOST[:PORT]", where HOST may start with "*.": the sites whose pages may connect and
     * read the API, besides the server's own. Any may unless one is given. */
    const char *const *allowed_origins;
    uint32_t allowed_origin_count;
    /* "ADDRESS" or "ADDRESS/BITS": who may read /metrics, besides this machine and the operator */
    const char *const *metrics_readers;
    uint32_t metrics_reader_count;
    const char *backend_url;         /* under which rt_call_backend's paths lie */
    const char *backend_secret_file; /* holds the bearer token that goes with each call */

    const rt_dialect_port *dialects; /* at most 32 */
    uint32_t dialect_count;
    /* In dialects' redirects and WebRTC's candidates; the one that was dialled unless given. */
    const char *advertised_host;
    bool refuses_webrtc; /* keeps browsers on WebSocket */

    /* A cluster: see docs/cluster.md. */
    const char *redis_url; /* "redis://[USER:PASSWORD@]HOST[:PORT][/DATABASE]" */
    const char *cluster;   /* its name, which keeps it apart from others; "main" unless given */
    const char *advertised_url; /* at which clients reach this very node */
    const char *region;

    bool checks_determinism; /* runs every event twice, and logs a room's first difference */
    bool logs_json;          /* each line of the log is one object */

    /* Called once clients can connect, with the URL to give them. May be NULL. */
    void (*ready)(const char *url, void *user);
    void *user;
} rt_server_desc;

/* Serves until SIGTERM, which saves the rooms for the next start, or SIGINT, which closes all but
 * the lasting ones. Block both in any other thread. Rules run in forked processes, which keep none
 * of the program's open files but the standard three. */
rt_result rt_serve(const rt_server_desc *desc, rt_error *error);

RT_END_C
#endif
