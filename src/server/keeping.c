/* Keeping each room safe as it runs: in the vault, and for the archive if it is recorded or
 * lasting. */
#include "server/hosting.h"

#include "lobby/vault.h"
#include "room/determinism.h"

#include <stdlib.h>

enum { VAULT_SLACK_BYTES = 256 * 1024, KEPT_RECORD_BYTES = 16 << 20 };

rt_image rt_image_of(const rt_hosted_room *hosted, bool with_schema)
{
    const rt_room *room = hosted->room;
    return (rt_image){hosted->by_id.key,
                      hosted->game->code,
                      rt_hosted_room_origin(hosted),
                      rt_bytes_of_text(with_schema ? room->schema->text : ""),
                      rt_written(&room->checkpoint),
                      rt_written(&room->journal)};
}

void rt_tell_image(rt_hosted_room *hosted, rt_memo_kind kind)
{
    rt_host *host = hosted->host;
    rt_image image = rt_image_of(hosted, true);
    host->record.bits = 0;
    rt_image_write(&host->record, &image);
    rt_host_tell(host, (rt_memo){kind, .room = image.room, .body = rt_written(&host->record)});
}

static void append_record(rt_hosted_room *hosted)
{
    rt_host *host = hosted->host;
    rt_bytes record = rt_written(&host->record);
    host->desc.io.keep(host->desc.io.context, record);
    hosted->kept_bytes += record.size;
    host->kept_bytes += record.size;
    rt_note_unrelayed(hosted);
    host->vault_bytes += record.size;
    if (host->record.capacity > KEPT_RECORD_BYTES) {
        free(host->record.data);
        host->record = (rt_writer){0};
    }
}

void rt_keep_journal(void *context, rt_bytes entries)
{
    rt_hosted_room *hosted = context;
    rt_vault_write_journal(&hosted->host->record, hosted->by_id.key, entries);
    append_record(hosted);
}

void rt_stop_keeping(rt_hosted_room *hosted)
{
    rt_host *host = hosted->host;
    if (hosted->kept_bytes == 0)
        return;
    *(hosted->kept_before ? &hosted->kept_before->kept_after : &host->first_kept) =
        hosted->kept_after;
    *(hosted->kept_after ? &hosted->kept_after->kept_before : &host->last_kept) =
        hosted->kept_before;
    host->kept_bytes -= hosted->kept_bytes;
    hosted->kept_bytes = 0;
}

void rt_keep_image(rt_hosted_room *hosted)
{
    rt_host *host = hosted->host;
    rt_stop_keeping(hosted);
    hosted->kept_before = host->last_kept;
    hosted->kept_after = NULL;
    *(host->last_kept ? &host->last_kept->kept_after : &host->first_kept) = hosted;
    host->last_kept = hosted;
    hosted->kept_at = host->vault_bytes;
    hosted->is_image_relayed = false;
    rt_image image = rt_image_of(hosted, false);
    rt_vault_write_image(&host->record, &image);
    append_record(hosted);
}

static void check_determinism(rt_hosted_room *hosted)
{
    rt_error difference;
    if (hosted->unrepeatable || rt_room_is_repeatable(hosted->room, &difference))
        return;
    hosted->unrepeatable = true;
    hosted->host->stats->unrepeatable_rooms++;
    rt_log(hosted->room, "the rules are not deterministic: %s", difference.text);
}

static void take_checkpoint(rt_hosted_room *hosted)
{
    if (hosted->host->desc.checks_determinism)
        check_determinism(hosted);
    if (hosted->recorded && hosted->room->journal.bits > 0)
        rt_tell_image(hosted, RT_MEMO_SEGMENT);
    rt_room_checkpoint(hosted->room);
    hosted->is_image_relayed = false;
}

void rt_end_segments(rt_hosted_room *hosted)
{
    take_checkpoint(hosted);
    if (hosted->recorded)
        rt_tell_image(hosted, RT_MEMO_SEGMENT);
}

uint64_t rt_world_due_us(const rt_hosted_room *hosted)
{
    const rt_room *room = hosted->room;
    return room->schema->lasting_s && room->events != hosted->saved_events
               ? hosted->saved_us + (uint64_t)room->schema->lasting_s * 1000000
               : RT_NEVER;
}

void rt_keep_up(rt_hosted_room *hosted)
{
    const rt_host *host = hosted->host;
    bool saves_world = host->now_us >= rt_world_due_us(hosted);
    if (!saves_world && !rt_room_needs_checkpoint(hosted->room) &&
        !(host->desc.checks_determinism && hosted->room->journal.bits > 0))
        return;
    take_checkpoint(hosted);
    rt_keep_image(hosted);
    if (saves_world) {
        hosted->saved_events = hosted->room->events;
        hosted->saved_us = host->now_us;
        rt_note_open_asks(hosted);
        rt_tell_image(hosted, RT_MEMO_WORLD);
    }
}

uint64_t rt_host_spent_vault_bytes(const rt_host *host)
{
    return host->first_kept ? host->first_kept->kept_at : host->vault_bytes;
}

/* A quiet room's last image would hold on to all that others have written since. */
void rt_tidy_vault(rt_host *host)
{
    for (int i = 0; i < 2 && host->vault_bytes - rt_host_spent_vault_bytes(host) >
                                 2 * host->kept_bytes + VAULT_SLACK_BYTES;
         i++) {
        rt_hosted_room *oldest = host->first_kept;
        take_checkpoint(oldest);
        rt_keep_image(oldest);
    }
}
