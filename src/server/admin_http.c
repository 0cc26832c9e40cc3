#include "server/admin_http.h"

#include "net/home.h"
#include "net/now.h"
#include "server/verbs.h"
#include "server/words.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* Games' pages share this origin. The opener policy keeps them from reaching into its window. */
static void add_guards(rt_http *http, uint64_t request)
{
    static const char *const headers[][2] = {
        {"content-security-policy",
         "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; style-src 'self'; "
         "img-src 'self'; connect-src 'self' ws: wss:; base-uri 'none'; form-action 'none'; "
         "frame-ancestors 'none'; require-trusted-types-for 'script'"},
        {"cross-origin-opener-policy", "same-origin"},
        {"cross-origin-resource-policy", "same-origin"},
        {"referrer-policy", "same-origin"},
    };
    for (size_t i = 0; i < RT_LENGTH(headers); i++)
        rt_http_add_header(http, request, headers[i][0], headers[i][1]);
}

/* True if it has answered. A proxy may change Host, so the browser's own word comes first. */
static bool refuse_another_site(const rt_node *node, const rt_http_request *request)
{
    char *site = rt_http_header(request, "sec-fetch-site");
    char *origin = rt_http_header(request, "origin");
    char *host = rt_http_header(request, "host");
    const char *named = origin ? strstr(origin, "://") : NULL;
    bool is_foreign = site ? strcmp(site, "same-origin") != 0
                           : origin && (!named || !host || strcasecmp(named + 3, host) != 0);
    free(site);
    free(origin);
    free(host);
    if (is_foreign)
        rt_http_answer(node->http, request->id,
                       rt_error_page(403, "another site's page may not use the admin API"));
    return is_foreign;
}

void rt_serve_replay(rt_node *node, const rt_http_request *request)
{
    if (refuse_another_site(node, request))
        return;
    const char *name = request->parts[0];
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/replays/%s", node->data_dir, name);
    int file =
        rt_is_replay_name(name) ? open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK) : -1;
    struct stat status;
    if (file >= 0 && fstat(file, &status) == 0 && S_ISREG(status.st_mode)) {
        rt_http_answer_file(node->http, request->id, "application/octet-stream", file,
                            (size_t)status.st_size);
        return;
    }
    if (file >= 0)
        close(file);
    rt_http_answer(node->http, request->id,
                   rt_error_page(404, "there is no such replay; the verb `replays` lists them"));
}

void rt_serve_verb(rt_node *node, const rt_http_request *request)
{
    if (refuse_another_site(node, request))
        return;
    json_error_t fault = {0};
    json_t *asked = request->body.size == 0 ? json_object()
                                            : json_loadb((const char *)request->body.data,
                                                         request->body.size, 0, &fault);
    if (json_is_object(asked)) {
        json_object_set_new(asked, "verb", rt_json_text(request->parts[0]));
        /* The supervisor has been asleep, and has not yet looked at the clock. */
        node->now_us = rt_now_us();
        rt_lobby_set_calendar(node->lobby, node->now_us, rt_unix_ms());
        rt_admin_call(node, request->id, asked);
    } else {
        rt_http_answer(node->http, request->id,
                       rt_error_page(400,
                                     "the body must be JSON such as {\"words\": [\"1234\"]}: %s",
                                     asked ? "it is not an object" : fault.text));
    }
    json_decref(asked);
}

void rt_serve_dashboard(rt_node *node, const rt_http_request *request)
{
    char folder[PATH_MAX];
    add_guards(node->http, request->id);
    if (!rt_http_is_confidential(request)) {
        /* Not even the form is shown, or the token would cross the network to be refused. */
        rt_http_answer(node->http, request->id,
                       rt_text_page(403, "The dashboard is not served over plain HTTP to another "
                                         "machine. Use a TLS proxy or an SSH tunnel.\n"));
    } else if (!rt_home_path("admin", folder)) {
        rt_http_answer(node->http, request->id,
                       rt_text_page(404, "This copy of Roomtick was built without the dashboard's "
                                         "page. `roomtick admin` works without it.\n"));
    } else {
        rt_serve_folder(node, request, folder, request->parts[0]);
    }
}
