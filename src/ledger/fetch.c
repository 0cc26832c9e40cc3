#include "ledger/fetch.h"

#include "base/text.h"
#include "ledger/record.h"

#include <curl/curl.h>
#include <stdio.h>
#include <stdlib.h>

enum { WITHIN_S = 60, MOST_BYTES = 64 << 20 };

static size_t take_piece(char *piece, size_t size, size_t count, void *answer)
{
    rt_write_bytes(answer, piece, size * count);
    return rt_written(answer).size <= MOST_BYTES ? size * count : 0;
}

static CURLcode perform(const char *url, const json_t *body, rt_writer *answer, long *status)
{
    CURL *curl = curl_easy_init();
    if (!curl)
        return CURLE_FAILED_INIT;
    char *text = body ? json_dumps(body, JSON_COMPACT) : NULL;
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    /* The game's own connection takes no proxy either. */
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, (long)WITHIN_S);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, take_piece);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, answer);
    if (text)
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, text);
    CURLcode code = curl_easy_perform(curl);
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, status);
    curl_easy_cleanup(curl);
    free(text);
    return code;
}

json_t *rt_fetch_json(const rt_url *server, const char *path, const json_t *body, rt_error *error)
{
    char origin[sizeof server->host + 32], url[2048];
    snprintf(origin, sizeof origin, strchr(server->host, ':') ? "%s://[%s]:%u" : "%s://%s:%u",
             server->tls ? "https" : "http", server->host, server->port);
    snprintf(url, sizeof url, "%s%s", origin, path);
    rt_writer answer = {0};
    long status = 0;
    CURLcode code = perform(url, body, &answer, &status);
    json_t *value = json_loadb((const char *)answer.data, rt_written(&answer).size, 0, NULL);
    free(answer.data);
    if (code == CURLE_OK && status == 200 && json_is_object(value))
        return value;
    const char *words = json_string_value(json_object_get(value, "error"));
    if (code != CURLE_OK || words)
        rt_fail(error, RT_ERROR_SYSTEM, "%s: %s", origin, words ? words : curl_easy_strerror(code));
    else
        rt_fail(error, RT_ERROR_SYSTEM, "%s does not answer as Roomtick does (HTTP %ld)", origin,
                status);
    if (error)
        rt_text_make_printable(error->text);
    json_decref(value);
    return NULL;
}
