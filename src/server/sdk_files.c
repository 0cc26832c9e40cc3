#include "server/sdk_files.h"

#include "base/random.h"
#include "net/home.h"
#include "net/sdk.h"
#include "schema/generate.h"

#include <inttypes.h>
#include <stdlib.h>

static void answer_script(rt_node *node, const rt_http_request *request, char *text, size_t size)
{
    char tag[24];
    snprintf(tag, sizeof tag, "\"%" PRIx64 "\"", rt_hash(0, (rt_bytes){(uint8_t *)text, size}));
    if (rt_answer_if_held(node, request, tag))
        free(text);
    else
        rt_http_answer(node->http, request->id, (rt_page){200, "text/javascript", text, size});
}

void rt_serve_sdk(rt_node *node, const rt_http_request *request)
{
    const char *name = request->parts[0];
    char folder[PATH_MAX];
    rt_bytes script;
    if (rt_is_plain_sdk_file(name) && rt_home_path("web", folder))
        rt_serve_folder(node, request, folder, name);
    else if (rt_read_sdk_file(name, &script))
        answer_script(node, request, (char *)script.data, script.size);
    else
        rt_http_answer(node->http, request->id, rt_text_page(404, "The SDK has no such file.\n"));
}

void rt_serve_game_module(rt_node *node, const rt_http_request *request)
{
    const char *name = request->parts[0];
    const char *dot = strrchr(name, '.');
    const rt_edition *edition =
        dot && strcmp(dot, ".js") == 0
            ? rt_lobby_find_game(node->lobby,
                                 (rt_bytes){(const uint8_t *)name, (size_t)(dot - name)})
            : NULL;
    if (!edition) {
        rt_http_answer(node->http, request->id, rt_text_page(404, "No such game is served.\n"));
        return;
    }
    char *text = rt_generate_js(edition->schema);
    answer_script(node, request, text, strlen(text));
}
