/* Serves one show over HTTP and WebSocket:
 *
 *   /              the controls, with the game's page in a frame
 *   /games/NAME/   the game's own files
 *   /sdk/          the SDK and the game's module, for a page that is not built
 *   /connect       the WebSocket of the game's clients
 *   /controls      a WebSocket of JSON texts: commands in, the status out */
#ifndef RT_REPLAY_THEATRE_H
#define RT_REPLAY_THEATRE_H

#include "replay/show.h"

typedef struct rt_theatre_desc {
    rt_show *show;
    const rt_schema *schema;
    const char *web_dir; /* may be NULL */
    const char *host;    /* loopback unless given */
    uint16_t port;       /* 0 takes a free one */
    void (*ready)(const char *url);
} rt_theatre_desc;

/* Serves until SIGINT or SIGTERM. */
rt_result rt_theatre_run(const rt_theatre_desc *desc, rt_error *error);

#endif
