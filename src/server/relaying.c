/* A host's part in a cluster: what its rooms have journalled goes to the lobby five times a second,
 * and before each ask; and its clients are told which nodes to try if this one fails. */
#include "server/hosting.h"

#include "lobby/vault.h"

#include <stdlib.h>

enum { RELAY_EVERY_US = 200000 };

void rt_note_unrelayed(rt_hosted_room *hosted)
{
    rt_host *host = hosted->host;
    if (!host->is_in_cluster || hosted->is_unrelayed)
        return;
    hosted->is_unrelayed = true;
    RT_APPEND(host->unrelayed) = hosted->by_id.key;
    host->relay_us = RT_MIN(host->relay_us, host->now_us + RELAY_EVERY_US);
}

void rt_relay_room(rt_hosted_room *hosted)
{
    rt_host *host = hosted->host;
    rt_bytes journal = rt_written(&hosted->room->journal);
    bool is_image = !hosted->is_image_relayed;
    if (!host->is_in_cluster || (!is_image && journal.size == hosted->relayed_bytes))
        return;
    rt_image image = rt_image_of(hosted, false);
    if (is_image)
        rt_vault_write_image(&host->record, &image);
    else
        rt_vault_write_journal(
            &host->record, image.room,
            (rt_bytes){journal.data + hosted->relayed_bytes, journal.size - hosted->relayed_bytes});
    rt_host_tell(host, (rt_memo){RT_MEMO_RELAYED, .room = image.room, .key = image.code,
                                 .number = is_image, .body = rt_written(&host->record)});
    hosted->is_image_relayed = true;
    hosted->relayed_bytes = (uint32_t)journal.size;
    hosted->open_ask_at_relay = rt_first_open_ask(hosted);
}

bool rt_relay_next(rt_host *host)
{
    if (host->now_us < host->relay_us)
        return false;
    rt_hosted_room *hosted =
        rt_host_find_room(host, host->unrelayed.items[--host->unrelayed.count]);
    if (host->unrelayed.count == 0)
        host->relay_us = RT_NEVER;
    if (hosted) {
        hosted->is_unrelayed = false;
        rt_relay_room(hosted);
    }
    return true;
}

void rt_relay_again(rt_hosted_room *hosted)
{
    hosted->is_image_relayed = false;
    hosted->told_ask = 0;
    rt_relay_room(hosted);
    rt_tell_asks(hosted);
}

/* Each client has its own first choice, so that a node's loss does not fall on one other. */
void rt_tell_spare_nodes(rt_peer *peer)
{
    rt_host *host = peer->host;
    rt_bytes urls[RT_MAX_TOLD_NODES];
    uint32_t count = 0;
    for (rt_reader in = rt_reader_of(host->neighbours);
         count < RT_LENGTH(urls) && rt_bits_left(&in) > 0;)
        urls[count++] = rt_read_blob(&in);
    if (count == 0)
        return;
    rt_writer out = {0};
    for (uint32_t i = 0; i < RT_MIN(count, RT_MAX_SPARE_NODES); i++)
        rt_write_blob(&out, urls[(peer->place + i) % count]);
    rt_put_notice(&peer->link, (rt_notice){RT_NOTICE_NODES, .bytes = rt_written(&out)});
    free(out.data);
}

void rt_take_neighbours(rt_host *host, rt_bytes urls)
{
    host->is_in_cluster = true;
    free((void *)host->neighbours.data);
    host->neighbours = (rt_bytes){rt_duplicate(urls.data, urls.size), urls.size};
    for (uint32_t i = 0; i < host->peers.count; i++) {
        rt_peer *peer = host->peers.items[i];
        if (peer->stage == RT_PEER_SEATED || peer->is_left_waiting) {
            rt_tell_spare_nodes(peer);
            rt_peer_schedule(peer);
        }
    }
}
