/* Whom the operator trusts: those who sign players' tokens, proxies, and a backend. An error names
 * the flag and not its value, as a secret may have been given in place of its file. */
#include "server/node.h"

#include "base/text.h"
#include "net/files.h"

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

static rt_result load_proxies(rt_node *node, rt_error *error)
{
    const rt_server_desc *desc = node->desc;
    node->proxies =
        (rt_proxies){RT_NEW(rt_subnet, desc->trusted_proxy_count), desc->trusted_proxy_count};
    for (uint32_t i = 0; i < desc->trusted_proxy_count; i++)
        if (!rt_subnet_read(desc->trusted_proxies[i], &node->proxies.subnets[i]))
            return rt_fail(error, RT_ERROR_INVALID,
                           "--trust-proxy takes an address such as 10.0.0.7 or 10.0.0.0/24, not "
                           "\"%s\"",
                           desc->trusted_proxies[i]);
    return RT_OK;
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
