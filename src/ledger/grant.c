#include "ledger/grant.h"

#include <stdio.h>

rt_bytes rt_write_grant(const rt_grant *grant, char text[RT_MAX_GRANT_BYTES])
{
    char values[4][RT_BASE64_BYTES(RT_CHALLENGE_BYTES)];
    snprintf(text, RT_MAX_GRANT_BYTES,
             "Sign in to a Roomtick server, and let the match key sign my play there. This moves "
             "no coins.\nAddress: %s\nServer: %s\nLedger: %s\nMatch key: %s\nChallenge: %s",
             grant->address, rt_to_base64(RT_BYTES_OF(grant->server), values[0]),
             rt_to_base64(RT_BYTES_OF(grant->ledger), values[1]),
             rt_to_base64(RT_BYTES_OF(grant->match_key), values[2]),
             rt_to_base64(RT_BYTES_OF(grant->challenge), values[3]));
    return rt_bytes_of_text(text);
}

/* Takes the last line off the text, and gives its last word. */
static rt_bytes take_last_value(rt_bytes *text)
{
    size_t end = text->size, start = end;
    while (start > 0 && text->data[start - 1] != ' ')
        start--;
    while (text->size > 0 && text->data[--text->size] != '\n')
        continue;
    return (rt_bytes){text->data + start, end - start};
}

bool rt_read_grant(rt_bytes text, rt_grant *grant)
{
    char again[RT_MAX_GRANT_BYTES];
    rt_bytes rest = text;
    return text.size > 0 &&
           rt_from_base64(take_last_value(&rest), grant->challenge, sizeof grant->challenge) &&
           rt_from_base64(take_last_value(&rest), grant->match_key, sizeof grant->match_key) &&
           rt_from_base64(take_last_value(&rest), grant->ledger, sizeof grant->ledger) &&
           rt_from_base64(take_last_value(&rest), grant->server, sizeof grant->server) &&
           rt_sui_read_address(take_last_value(&rest), grant->address) &&
           rt_write_grant(grant, again).size == text.size &&
           memcmp(again, text.data, text.size) == 0;
}

bool rt_grant_holds(rt_bytes text, rt_bytes signature, const char *player,
                    const uint8_t ledger[RT_PUBLIC_KEY_BYTES], rt_grant *grant)
{
    const char *address = rt_address_of_player(player);
    return address && rt_read_grant(text, grant) && strcmp(grant->address, address) == 0 &&
           memcmp(grant->ledger, ledger, sizeof grant->ledger) == 0 &&
           rt_sui_verify(address, text, signature) == RT_SUI_GOOD;
}
