#include "server/sdk_files.h"

#include "net/files.h"
#include "net/home.h"
#include "schema/generate.h"

#include <stdlib.h>

enum { MAX_SCRIPT_BYTES = 16 << 20 };

static void answer_script(rt_node *node, const rt_http_request *request, char *text, size_t size)
{
    rt_http_answer(node->http, request->id, (rt_page){200, "text/javascript", text, size});
}

/* These import "roomtick", which a browser can find only through an import map. */
static void serve_extension(rt_node *node, const rt_http_request *request, rt_bytes file)
{
    static const char bare[] = "from\"roomtick\"";
    static const char near[] = "from\"./index.js\"";
    rt_writer out = {0};
    const uint8_t *at = file.data;
    const uint8_t *end = at + file.size;
    for (const uint8_t *found; (found = memmem(at, (size_t)(end - at), bare, strlen(bare)));) {
        rt_write_bytes(&out, at, (size_t)(found - at));
        rt_write_bytes(&out, near, strlen(near));
        at = found + strlen(bare);
    }
    rt_write_bytes(&out, at, (size_t)(end - at));
    answer_script(node, request, (char *)out.data, rt_written(&out).size);
}

void rt_serve_sdk(rt_node *node, const rt_http_request *request)
{
    static const char *const as_they_are[] = {"index.js", "index.js.map", "kit.js.map",
                                              "wallet.js.map", "roomtick.wasm"};
    const char *name = request->parts[0];
    char folder[PATH_MAX];
    rt_home_path("web", folder);
    for (size_t i = 0; i < RT_LENGTH(as_they_are); i++)
        if (strcmp(name, as_they_are[i]) == 0) {
            rt_serve_folder(node, request, folder, name);
            return;
        }
    const char *extension = strcmp(name, "kit.js") == 0      ? "web/kit.js"
                            : strcmp(name, "wallet.js") == 0 ? "web/wallet.js"
                                                             : NULL;
    char path[PATH_MAX];
    rt_bytes file;
    if (!extension || !rt_home_path(extension, path) ||
        !rt_read_file(path, MAX_SCRIPT_BYTES, &file)) {
        rt_http_answer(node->http, request->id, rt_text_page(404, "The SDK has no such file.\n"));
        return;
    }
    serve_extension(node, request, file);
    free((void *)file.data);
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
