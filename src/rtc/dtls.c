#include "rtc/dtls.h"

#include "base/memory.h"
#include "rtc/big_endian.h"

#include <openssl/core_names.h>
#include <openssl/err.h>
#include <openssl/kdf.h>
#include <openssl/ssl.h>
#include <stdlib.h>

enum {
    HEADER_BYTES = 13,
    NONCE_BYTES = 8,
    TAG_BYTES = 16,
    KEYED_EPOCH = 1,
    FLIGHT_BYTES = 1200,
    MAX_CERTIFICATE_BYTES = 8192,
    MAX_CURVE_BITS = 256,
    MAX_RSA_BITS = 4096,
    MAX_RSA_EXPONENT = 65537,
    FIRST_RESEND_US = 250000,
    MAX_RESEND_US = 2000000,
    /* OpenSSL numbers its Finished, and each repeat of it, under the same key. The limit on what it
     * is given keeps it far below the numbers used here, so that no nonce comes twice. */
    MAX_HANDSHAKE_DATAGRAMS = 128,
    FIRST_RECORD_NUMBER = 1 << 16,
    DAY_S = 86400,
};

struct rt_dtls_server {
    rt_dtls_callbacks on;
    SSL_CTX *context;
    BIO_METHOD *carrier;
    EVP_CIPHER_CTX *cipher;
    rt_bytes arriving; /* for OpenSSL to read */
    uint8_t fingerprint[RT_FINGERPRINT_BYTES];
};

/* ---- The handshake ---- */

static int write_datagram(BIO *carrier, const char *bytes, int size)
{
    rt_dtls *dtls = BIO_get_data(carrier);
    dtls->server->on.send(dtls, (rt_bytes){(const uint8_t *)bytes, (size_t)size});
    return size;
}

static int read_datagram(BIO *carrier, char *bytes, int capacity)
{
    rt_dtls_server *server = ((rt_dtls *)BIO_get_data(carrier))->server;
    size_t size = RT_MIN(server->arriving.size, (size_t)capacity);
    server->arriving.size = 0;
    BIO_set_retry_read(carrier);
    if (size == 0)
        return -1;
    memcpy(bytes, server->arriving.data, size);
    return (int)size;
}

static long control(BIO *carrier, int command, long number, void *pointer)
{
    (void)carrier, (void)number, (void)pointer;
    return command == BIO_CTRL_FLUSH;
}

/* The client chooses its key, and the thread that ticks checks a signature with it. That takes many
 * milliseconds with a large curve or a long exponent, and no WebRTC client makes either. */
static bool is_cheap(const EVP_PKEY *key)
{
    size_t exponent;
    if (EVP_PKEY_is_a(key, "EC"))
        return EVP_PKEY_get_bits(key) <= MAX_CURVE_BITS;
    return EVP_PKEY_is_a(key, "RSA") && EVP_PKEY_get_bits(key) <= MAX_RSA_BITS &&
           EVP_PKEY_get_size_t_param(key, OSSL_PKEY_PARAM_RSA_E, &exponent) &&
           exponent <= MAX_RSA_EXPONENT;
}

/* No authority signs a browser's certificate: the offer vouches for it. */
static int check_certificate(X509_STORE_CTX *chain, void *unused)
{
    (void)unused;
    const SSL *handshake = X509_STORE_CTX_get_ex_data(chain, SSL_get_ex_data_X509_STORE_CTX_idx());
    const rt_dtls *dtls = BIO_get_data(SSL_get_rbio(handshake));
    uint8_t found[RT_FINGERPRINT_BYTES];
    const X509 *certificate = X509_STORE_CTX_get0_cert(chain);
    const EVP_PKEY *key = X509_get0_pubkey(certificate);
    return key && is_cheap(key) && X509_digest(certificate, EVP_sha256(), found, NULL) &&
           memcmp(found, dtls->fingerprint, sizeof found) == 0;
}

static unsigned next_wait_us(SSL *handshake, unsigned last_us)
{
    (void)handshake;
    return last_us ? RT_MIN(2 * last_us, MAX_RESEND_US) : FIRST_RESEND_US;
}

static X509 *make_certificate(EVP_PKEY *key)
{
    X509 *made = X509_new();
    X509_NAME *name = made ? X509_get_subject_name(made) : NULL;
    if (name && X509_set_version(made, X509_VERSION_3) &&
        ASN1_INTEGER_set(X509_get_serialNumber(made), 1) &&
        X509_NAME_add_entry_by_txt(name, "CN", MBSTRING_ASC, (const uint8_t *)"roomtick", -1, -1,
                                   0) &&
        X509_set_issuer_name(made, name) && X509_gmtime_adj(X509_getm_notBefore(made), -DAY_S) &&
        X509_gmtime_adj(X509_getm_notAfter(made), 3650L * DAY_S) && X509_set_pubkey(made, key) &&
        X509_sign(made, key, EVP_sha256()))
        return made;
    X509_free(made);
    return NULL;
}

SSL_CTX *rt_dtls_make_context(EVP_PKEY *key, uint8_t fingerprint[RT_FINGERPRINT_BYTES])
{
    SSL_CTX *context = SSL_CTX_new(DTLS_method());
    X509 *certificate = key ? make_certificate(key) : NULL;
    if (context && certificate && SSL_CTX_use_certificate(context, certificate) &&
        SSL_CTX_use_PrivateKey(context, key) &&
        X509_digest(certificate, EVP_sha256(), fingerprint, NULL) &&
        SSL_CTX_set_min_proto_version(context, DTLS1_2_VERSION) &&
        SSL_CTX_set_max_proto_version(context, DTLS1_2_VERSION) &&
        SSL_CTX_set_cipher_list(context, "ECDHE-ECDSA-AES128-GCM-SHA256")) {
        SSL_CTX_set_options(context,
                            SSL_OP_NO_QUERY_MTU | SSL_OP_NO_TICKET | SSL_OP_NO_RENEGOTIATION);
        SSL_CTX_set_mode(context, SSL_MODE_NO_AUTO_CHAIN);
        SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
        SSL_CTX_set_max_cert_list(context, MAX_CERTIFICATE_BYTES);
        SSL_CTX_set_max_send_fragment(context, RT_MAX_DTLS_BYTES);
    } else {
        SSL_CTX_free(context);
        context = NULL;
    }
    X509_free(certificate);
    EVP_PKEY_free(key);
    return context;
}

rt_dtls_server *rt_dtls_server_create(rt_dtls_callbacks callbacks)
{
    rt_dtls_server *server = RT_NEW(rt_dtls_server, 1);
    server->on = callbacks;
    server->context = rt_dtls_make_context(EVP_EC_gen("P-256"), server->fingerprint);
    server->carrier = BIO_meth_new(BIO_TYPE_SOURCE_SINK, "datagrams");
    server->cipher = EVP_CIPHER_CTX_new();
    if (!server->context || !server->carrier || !server->cipher ||
        !SSL_CTX_set1_groups_list(server->context, "X25519:P-256") ||
        !EVP_CipherInit_ex2(server->cipher, EVP_aes_128_gcm(), NULL, NULL, 1, NULL)) {
        rt_dtls_server_destroy(server);
        return NULL;
    }
    BIO_meth_set_write(server->carrier, write_datagram);
    BIO_meth_set_read(server->carrier, read_datagram);
    BIO_meth_set_ctrl(server->carrier, control);
    SSL_CTX_set_verify(server->context, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, NULL);
    SSL_CTX_set_cert_verify_callback(server->context, check_certificate, NULL);
    return server;
}

void rt_dtls_server_destroy(rt_dtls_server *server)
{
    if (!server)
        return;
    SSL_CTX_free(server->context);
    BIO_meth_free(server->carrier);
    EVP_CIPHER_CTX_free(server->cipher);
    free(server);
}

const uint8_t *rt_dtls_server_fingerprint(const rt_dtls_server *server)
{
    return server->fingerprint;
}

static bool begin_handshake(rt_dtls *dtls)
{
    dtls->handshake = SSL_new(dtls->server->context);
    BIO *carrier = dtls->handshake ? BIO_new(dtls->server->carrier) : NULL;
    if (!carrier)
        return false;
    BIO_set_data(carrier, dtls);
    BIO_set_init(carrier, 1);
    SSL_set_bio(dtls->handshake, carrier, carrier);
    SSL_set_mtu(dtls->handshake, FLIGHT_BYTES);
    DTLS_set_timer_cb(dtls->handshake, next_wait_us);
    SSL_set_accept_state(dtls->handshake);
    return true;
}

static void end_handshake(rt_dtls *dtls)
{
    SSL_free(dtls->handshake);
    dtls->handshake = NULL;
}

/* RFC 5246, 6.3. */
static bool take_keys(rt_dtls *dtls)
{
    struct {
        char label[13];
        uint8_t server[SSL3_RANDOM_SIZE], client[SSL3_RANDOM_SIZE];
    } seed;
    struct {
        uint8_t master[SSL_MAX_MASTER_KEY_LENGTH];
        struct {
            uint8_t client_key[16], server_key[16], client_salt[4], server_salt[4];
        } block;
    } secret;
    memcpy(seed.label, "key expansion", sizeof seed.label);
    SSL_get_server_random(dtls->handshake, seed.server, sizeof seed.server);
    SSL_get_client_random(dtls->handshake, seed.client, sizeof seed.client);
    size_t size = SSL_SESSION_get_master_key(SSL_get_session(dtls->handshake), secret.master,
                                             sizeof secret.master);
    const OSSL_PARAM inputs[] = {
        OSSL_PARAM_construct_utf8_string(OSSL_KDF_PARAM_DIGEST, SN_sha256, 0),
        OSSL_PARAM_octet_string(OSSL_KDF_PARAM_SECRET, secret.master, size),
        OSSL_PARAM_octet_string(OSSL_KDF_PARAM_SEED, &seed, sizeof seed), OSSL_PARAM_END};
    EVP_KDF *function = EVP_KDF_fetch(NULL, OSSL_KDF_NAME_TLS1_PRF, NULL);
    EVP_KDF_CTX *expansion = EVP_KDF_CTX_new(function);
    dtls->has_keys = expansion && EVP_KDF_derive(expansion, (uint8_t *)&secret.block,
                                                 sizeof secret.block, inputs) > 0;
    EVP_KDF_CTX_free(expansion);
    EVP_KDF_free(function);
    memcpy(dtls->receiving.key, secret.block.client_key, sizeof dtls->receiving.key);
    memcpy(dtls->receiving.salt, secret.block.client_salt, sizeof dtls->receiving.salt);
    memcpy(dtls->sending.key, secret.block.server_key, sizeof dtls->sending.key);
    memcpy(dtls->sending.salt, secret.block.server_salt, sizeof dtls->sending.salt);
    OPENSSL_cleanse(&secret, sizeof secret);
    dtls->sent = FIRST_RECORD_NUMBER;
    return dtls->has_keys;
}

/* Once there are keys, reading makes OpenSSL repeat its Finished for a client that repeats its own.
 */
static rt_dtls_outcome shake_hands(rt_dtls *dtls, rt_bytes datagram)
{
    if (dtls->handshake_datagrams++ >= MAX_HANDSHAKE_DATAGRAMS ||
        (!dtls->handshake && !begin_handshake(dtls)))
        return RT_DTLS_FAILED;
    dtls->server->arriving = datagram;
    ERR_clear_error();
    int result = dtls->has_keys ? SSL_read(dtls->handshake, &(char){0}, 1)
                                : SSL_do_handshake(dtls->handshake);
    bool goes_on = result > 0 || SSL_get_error(dtls->handshake, result) == SSL_ERROR_WANT_READ;
    dtls->server->arriving.size = 0;
    if (!goes_on) {
        dtls->has_keys = false;
        return RT_DTLS_FAILED;
    }
    return result <= 0 || dtls->has_keys || take_keys(dtls) ? RT_DTLS_TAKEN : RT_DTLS_FAILED;
}

void rt_dtls_resend(rt_dtls *dtls)
{
    if (dtls->handshake && !dtls->has_keys)
        DTLSv1_handle_timeout(dtls->handshake);
}

/* ---- Records ---- */

/* RFC 5288, 3. `record` has its header and nonce; the tag is written or checked. */
static bool run_cipher(const rt_dtls *dtls, bool seals, const uint8_t *record, rt_bytes from,
                       uint8_t *to, uint8_t *tag)
{
    const rt_dtls_key *key = seals ? &dtls->sending : &dtls->receiving;
    uint8_t nonce[sizeof key->salt + NONCE_BYTES];
    memcpy(nonce, key->salt, sizeof key->salt);
    memcpy(nonce + sizeof key->salt, record + HEADER_BYTES, NONCE_BYTES);
    uint8_t associated[HEADER_BYTES];
    memcpy(associated, record + 3, 8);
    memcpy(associated + 8, record, 3);
    rt_put_big_endian(associated + 11, from.size, 16);

    EVP_CIPHER_CTX *cipher = dtls->server->cipher;
    OSSL_PARAM tags[] = {OSSL_PARAM_octet_string(OSSL_CIPHER_PARAM_AEAD_TAG, tag, TAG_BYTES),
                         OSSL_PARAM_END};
    int size;
    return EVP_CipherInit_ex2(cipher, NULL, key->key, nonce, seals, seals ? NULL : tags) &&
           EVP_CipherUpdate(cipher, NULL, &size, associated, sizeof associated) &&
           EVP_CipherUpdate(cipher, to, &size, from.data, (int)from.size) &&
           EVP_CipherFinal_ex(cipher, to + size, &size) &&
           (!seals || EVP_CIPHER_CTX_get_params(cipher, tags));
}

static void send_record(rt_dtls *dtls, uint8_t type, rt_bytes plain)
{
    uint8_t record[RT_MAX_DTLS_BYTES];
    size_t size = plain.size + RT_DTLS_OVERHEAD_BYTES;
    if (!dtls->has_keys || size > sizeof record)
        return;
    record[0] = type;
    rt_put_big_endian(record + 1, DTLS1_2_VERSION, 16);
    rt_put_big_endian(record + 3, (uint64_t)KEYED_EPOCH << 48 | dtls->sent++, 64);
    rt_put_big_endian(record + 11, size - HEADER_BYTES, 16);
    memcpy(record + HEADER_BYTES, record + 3, NONCE_BYTES);
    if (run_cipher(dtls, true, record, plain, record + HEADER_BYTES + NONCE_BYTES,
                   record + size - TAG_BYTES))
        dtls->server->on.send(dtls, (rt_bytes){record, size});
}

void rt_dtls_send(rt_dtls *dtls, rt_bytes plain)
{
    send_record(dtls, SSL3_RT_APPLICATION_DATA, plain);
}

static rt_dtls_outcome take_record(rt_dtls *dtls, rt_reader *in)
{
    const uint8_t *record = in->data + in->at_bit / 8;
    uint64_t type = rt_read_bits(in, 8);
    bool is_keyed = rt_read_big_endian(in, 32) == ((uint64_t)DTLS1_2_VERSION << 16 | KEYED_EPOCH);
    uint64_t number = rt_read_big_endian(in, 48);
    rt_bytes body = rt_read_span(in, rt_read_big_endian(in, 16));
    if (!rt_reader_ok(in) || !is_keyed || body.size < NONCE_BYTES + TAG_BYTES ||
        (type != SSL3_RT_APPLICATION_DATA && type != SSL3_RT_ALERT) ||
        !rt_arrivals_is_new(&dtls->arrivals, number))
        return RT_DTLS_DROPPED;
    rt_bytes sealed = {body.data + NONCE_BYTES, body.size - NONCE_BYTES - TAG_BYTES};
    uint8_t plain[RT_MAX_DTLS_BYTES];
    if (!run_cipher(dtls, false, record, sealed, plain, (uint8_t *)sealed.data + sealed.size))
        return RT_DTLS_DROPPED;
    rt_arrivals_add(&dtls->arrivals, number);
    if (dtls->handshake)
        end_handshake(dtls);
    if (type == SSL3_RT_ALERT)
        return RT_DTLS_CLOSED;
    dtls->server->on.data(dtls, plain, sealed.size);
    return RT_DTLS_TAKEN;
}

static bool is_handshake(rt_bytes datagram)
{
    return datagram.size > HEADER_BYTES && datagram.data[1] == DTLS1_VERSION_MAJOR &&
           datagram.data[0] >= SSL3_RT_CHANGE_CIPHER_SPEC &&
           datagram.data[0] <= SSL3_RT_HANDSHAKE &&
           (size_t)(datagram.data[11] << 8 | datagram.data[12]) <= datagram.size - HEADER_BYTES;
}

rt_dtls_outcome rt_dtls_receive(rt_dtls *dtls, rt_bytes datagram)
{
    if (datagram.size > RT_MAX_DTLS_BYTES)
        return RT_DTLS_DROPPED;
    if ((dtls->handshake || !dtls->has_keys) && is_handshake(datagram))
        return shake_hands(dtls, datagram);
    rt_dtls_outcome outcome = dtls->has_keys && datagram.size ? RT_DTLS_TAKEN : RT_DTLS_DROPPED;
    for (rt_reader in = rt_reader_of(datagram); outcome == RT_DTLS_TAKEN && rt_bits_left(&in) > 0;)
        outcome = take_record(dtls, &in);
    return outcome;
}

void rt_dtls_close(rt_dtls *dtls)
{
    static const uint8_t alert[] = {SSL3_AL_WARNING, SSL3_AD_CLOSE_NOTIFY};
    send_record(dtls, SSL3_RT_ALERT, RT_BYTES_OF(alert));
    end_handshake(dtls);
    OPENSSL_cleanse(dtls, sizeof *dtls);
}
