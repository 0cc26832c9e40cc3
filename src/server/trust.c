/* Whom the operator trusts: those who sign players' tokens, proxies, sites and a backend. */
#include "server/trust.h"

#include "base/text.h"
#include "net/files.h"
#include "server/node.h"

#include <curl/curl.h>
#include <errno.h>
#include <sodium.h>
#include <stdlib.h>

enum { MAX_SECRET_BYTES = 65536 };

/* A NULL path gives no bytes. */
static rt_result read_secret(const char *flag, const char *path, rt_bytes *secret, rt_error *error)
{
    if (path && !rt_read_file(path, MAX_SECRET_BYTES, secret))
        return rt_fail(error, RT_ERROR_INVALID, "%s takes a file, and that one cannot be read: %s",
                       flag, errno == EINVAL ? "it is not a regular file" : strerror(errno));
    return path && secret->size == 0
               ? rt_fail(error, RT_ERROR_INVALID, "the file of %s is empty", flag)
               : RT_OK;
}

static void wipe(rt_bytes secret)
{
    if (secret.data)
        sodium_memzero((void *)secret.data, secret.size);
    free((void *)secret.data);
}

char *rt_url_with_password(const char *url, const char *flag, const char *path, rt_error *error)
{
    rt_bytes file = {0};
    rt_result result = read_secret(flag, path, &file, error);
    rt_bytes word = rt_text_trimmed(file);
    if (result == RT_OK && (word.size == 0 || strcspn((const char *)word.data, "\r\n") < word.size))
        result = rt_fail(error, RT_ERROR_INVALID, "the file of %s must hold one line", flag);
    CURLU *parts = curl_url();
    char *whole = NULL;
    if (result == RT_OK) {
        ((uint8_t *)word.data)[word.size] = '\0';
        if (curl_url_set(parts, CURLUPART_URL, url, CURLU_NON_SUPPORT_SCHEME) != CURLUE_OK ||
            curl_url_set(parts, CURLUPART_PASSWORD, (const char *)word.data, CURLU_URLENCODE) !=
                CURLUE_OK ||
            curl_url_get(parts, CURLUPART_URL, &whole, 0) != CURLUE_OK)
            rt_fail(error, RT_ERROR_INVALID, "the URL that goes with %s is malformed", flag);
    }
    char *copy = whole ? rt_duplicate(whole, strlen(whole)) : NULL;
    curl_free(whole);
    curl_url_cleanup(parts);
    wipe(file);
    return copy;
}

static rt_result load_jwt(rt_node *node, rt_error *error)
{
    const rt_server_desc *desc = node->desc;
    if (!desc->jwt_secret_file && !desc->jwt_key_file) {
        const char *flag = desc->refuses_guests ? "--no-guests"
                           : desc->jwt_audience ? "--jwt-audience"
                           : desc->jwt_issuer   ? "--jwt-issuer"
                                                : NULL;
        return flag ? rt_fail(error, RT_ERROR_INVALID, "%s needs --jwt-secret or --jwt-key", flag)
                    : RT_OK;
    }
    if (desc->jwt_secret_file && desc->jwt_key_file)
        return rt_fail(error, RT_ERROR_INVALID, "give --jwt-secret or --jwt-key, not both");
    if (!desc->jwt_audience)
        return rt_fail(error, RT_ERROR_INVALID,
                       "add --jwt-audience: the `aud` of tokens that are meant for this server");
    if (desc->jwt_issuer && !*desc->jwt_issuer)
        return rt_fail(error, RT_ERROR_INVALID, "--jwt-issuer is empty; leave it out to take any");
    rt_jwt_desc jwt = {.audience = desc->jwt_audience, .issuer = desc->jwt_issuer};
    if (read_secret("--jwt-secret", desc->jwt_secret_file, &jwt.secret, error) == RT_OK &&
        read_secret("--jwt-key", desc->jwt_key_file, &jwt.public_key, error) == RT_OK)
        node->jwt = rt_jwt_verifier_create(&jwt, error);
    wipe(jwt.secret);
    wipe(jwt.public_key);
    return node->jwt ? RT_OK : RT_ERROR_INVALID;
}

static rt_result read_subnet(const char *flag, const char *text, rt_subnet *subnet, rt_error *error)
{
    return rt_subnet_read(text, subnet)
               ? RT_OK
               : rt_fail(error, RT_ERROR_INVALID,
                         "%s takes an address such as 10.0.0.7 or 10.0.0.0/24, not \"%s\"", flag,
                         text);
}

static rt_result load_proxies(rt_node *node, rt_error *error)
{
    const rt_server_desc *desc = node->desc;
    node->proxies = (rt_proxies){RT_NEW(rt_subnet, desc->trusted_proxy_count),
                                 desc->trusted_proxy_count,
                                 {desc->allowed_origins, desc->allowed_origin_count}};
    rt_result result = RT_OK;
    for (uint32_t i = 0; i < desc->trusted_proxy_count && result == RT_OK; i++)
        result = read_subnet("--trust-proxy", desc->trusted_proxies[i], &node->proxies.subnets[i],
                             error);
    for (uint32_t i = 0; i < desc->metrics_reader_count && result == RT_OK; i++)
        result = read_subnet("--metrics-from", desc->metrics_readers[i], &(rt_subnet){0}, error);
    for (uint32_t i = 0; i < desc->allowed_origin_count && result == RT_OK; i++)
        if (!rt_is_origin_pattern(desc->allowed_origins[i]))
            result = rt_fail(error, RT_ERROR_INVALID,
                             "--allow-origin takes a site without a path, such as "
                             "https://example.com or https://*.example.com, not \"%s\"",
                             desc->allowed_origins[i]);
    return result;
}

static rt_result load_backend(rt_node *node, rt_error *error)
{
    const rt_server_desc *desc = node->desc;
    if (!desc->backend_url)
        return desc->backend_secret_file
                   ? rt_fail(error, RT_ERROR_INVALID, "--backend-secret needs --backend")
                   : RT_OK;
    rt_backend_desc backend = {.url = desc->backend_url};
    if (read_secret("--backend-secret", desc->backend_secret_file, &backend.secret, error) == RT_OK)
        node->backend = rt_backend_create(&backend, error);
    wipe(backend.secret);
    return node->backend ? RT_OK : RT_ERROR_INVALID;
}

rt_result rt_load_trust(rt_node *node, rt_error *error)
{
    return load_jwt(node, error) == RT_OK && load_proxies(node, error) == RT_OK
               ? load_backend(node, error)
               : RT_ERROR_INVALID;
}

void rt_free_trust(rt_node *node)
{
    if (node->jwt)
        rt_jwt_verifier_destroy(node->jwt);
    free(node->proxies.subnets);
    rt_backend_destroy(node->backend);
}
