/* Static files. */
#include "server/pages.h"

#include <ctype.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *media_type(const char *path)
{
    static const char *const types[][2] = {
        {".html", "text/html"},        {".js", "text/javascript"},
        {".mjs", "text/javascript"},   {".css", "text/css"},
        {".wasm", "application/wasm"}, {".json", "application/json"},
        {".map", "application/json"},  {".webmanifest", "application/manifest+json"},
        {".txt", "text/plain"},        {".xml", "application/xml"},
        {".svg", "image/svg+xml"},     {".png", "image/png"},
        {".jpg", "image/jpeg"},        {".jpeg", "image/jpeg"},
        {".gif", "image/gif"},         {".webp", "image/webp"},
        {".avif", "image/avif"},       {".ico", "image/x-icon"},
        {".ttf", "font/ttf"},          {".otf", "font/otf"},
        {".woff", "font/woff"},        {".woff2", "font/woff2"},
        {".mp3", "audio/mpeg"},        {".ogg", "audio/ogg"},
        {".wav", "audio/wav"},         {".mp4", "video/mp4"},
        {".webm", "video/webm"},       {".glb", "model/gltf-binary"},
        {".gltf", "model/gltf+json"}};
    const char *ending = strrchr(path, '.');
    for (size_t i = 0; ending && i < RT_LENGTH(types); i++)
        if (strcasecmp(ending, types[i][0]) == 0)
            return types[i][1];
    return "application/octet-stream";
}

/* -1 unless what the path leads to, through any links, is in the folder and not hidden. */
static int open_inside(const char *folder, const char *path)
{
    char root[PATH_MAX];
    char asked[PATH_MAX];
    char real[PATH_MAX];
    if (*path == '.' || strstr(path, "/.") || !realpath(folder, root) ||
        snprintf(asked, sizeof asked, "%s/%s", root, path) >= (int)sizeof asked ||
        !realpath(asked, real))
        return -1;
    size_t size = strlen(root);
    if (strncmp(real, root, size) != 0 || (real[size] && real[size] != '/') ||
        strstr(real + size, "/."))
        return -1;
    /* A pipe would otherwise stop the supervisor. */
    return open(real, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
}

static void write_escaped(FILE *out, const char *text, const char *plain)
{
    for (const uint8_t *at = (const uint8_t *)text; *at; at++)
        fprintf(out, isalnum(*at) || strchr(plain, *at) ? "%c" : "%%%02X", *at);
}

/* Relative, so that it holds under any prefix that a proxy adds. */
static void send_to_folder(rt_node *node, const rt_http_request *request)
{
    char *place = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&place, &size);
    RT_ASSERT(out, "out of memory");
    write_escaped(out, strrchr(request->path, '/') + 1, "-_.");
    fputc('/', out);
    char *pair;
    for (uint32_t i = 0; (pair = rt_http_query_pair(request, i)); i++) {
        fputc(i == 0 ? '?' : '&', out);
        write_escaped(out, pair, "-_.=");
        free(pair);
    }
    fclose(out);
    rt_http_add_header(node->http, request->id, "location", place);
    rt_http_answer(node->http, request->id, rt_text_page(301, ""));
    free(place);
}

bool rt_answer_if_held(rt_node *node, const rt_http_request *request, const char *tag)
{
    rt_http_add_header(node->http, request->id, "etag", tag);
    rt_http_add_header(node->http, request->id, "cache-control", "no-cache");
    char *held = rt_http_header(request, "if-none-match");
    bool is_held = held && strstr(held, tag);
    free(held);
    if (is_held)
        rt_http_answer(node->http, request->id, (rt_page){.status = 304});
    return is_held;
}

static void send_file(rt_node *node, const rt_http_request *request, const char *type, int file,
                      const struct stat *status)
{
    char tag[80];
    snprintf(tag, sizeof tag, "\"%jx-%jx-%jx\"", (uintmax_t)status->st_size,
             (uintmax_t)status->st_mtim.tv_sec, (uintmax_t)status->st_mtim.tv_nsec);
    if (rt_answer_if_held(node, request, tag))
        close(file);
    else
        rt_http_answer_file(node->http, request->id, type, file, (size_t)status->st_size);
}

void rt_serve_folder(rt_node *node, const rt_http_request *request, const char *folder,
                     const char *path)
{
    char name[PATH_MAX];
    bool wants_index = request->path[strlen(request->path) - 1] == '/';
    int size = snprintf(name, sizeof name, "%s%s", path, wants_index ? "/index.html" : "");
    int file = size < (int)sizeof name ? open_inside(folder, name) : -1;
    struct stat status = {0};
    if (file >= 0 && fstat(file, &status) == 0 && S_ISREG(status.st_mode)) {
        send_file(node, request, media_type(name), file, &status);
        return;
    }
    if (file >= 0)
        close(file);
    if (S_ISDIR(status.st_mode) && !wants_index)
        send_to_folder(node, request);
    else
        rt_http_answer(node->http, request->id, rt_text_page(404, "Nothing is here.\n"));
}

void rt_serve_game_file(rt_node *node, const rt_http_request *request)
{
    const rt_edition *edition =
        rt_lobby_find_game(node->lobby, rt_bytes_of_text(request->parts[0]));
    const char *folder = edition ? node->desc->games[edition->game].web_dir : NULL;
    if (folder)
        rt_serve_folder(node, request, folder, request->parts[1]);
    else
        rt_http_answer(node->http, request->id,
                       rt_text_page(404, edition
                                             ? "This game has no page. Put one at web/index.html "
                                               "in its folder, and start the server again.\n"
                                             : "No such game is served.\n"));
}
