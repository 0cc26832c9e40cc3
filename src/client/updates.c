/* The updates that a wallet's client has sent, kept until its signer takes them. */
#include "client/core.h"

#include "room/batch.h"

enum { MOST_UPDATES_BYTES = 256 << 10 };

void rt_note_update(rt_client *client, rt_bytes head)
{
    if (strncmp(client->player, RT_WALLET_PREFIX, sizeof RT_WALLET_PREFIX - 1) == 0 &&
        rt_queue_size(&client->updates) < MOST_UPDATES_BYTES)
        rt_queue_push_blob(&client->updates, head, rt_written(&client->encoded));
}
