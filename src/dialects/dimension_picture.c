/* Keeps a client's screen equal to what the adapter draws.
 *
 * The client applies every copy of a packet, in the order of arrival. So a creation or a turn is
 * never repeated: when its acknowledgement is missing, or comes twice, nobody knows what the client
 * holds under that id. The id is then retired with DestroyEntity, which is safe to repeat, and the
 * next drawing creates the sprite afresh under a new one. */
#include "dialects/dimension_parts.h"

#include "base/random.h"

#include <math.h>
#include <stdio.h>

enum { FLASH_ID = 4999, SPRITE_IDS = FLASH_ID - 1, NAME_BYTES = 64, OFF_SCREEN = -500 };
enum { REMEMBERED_STAMPS = 4096, REMEMBERED_SCENES = 8, REMEMBERED_SENDS = 8 };
enum { REFRESH_US = 1000000, LEAST_CORRECTION_US = 100000 };
enum { STRAGGLER_US = 1000000 }; /* how long the network may hold a packet back */
enum { TRUST_AGAIN_US = 2000000 };

typedef struct sending {
    uint64_t stamp_ms;
    uint64_t due_us; /* 0 once it is acknowledged */
    uint8_t type;
    bool is_repeatable;
} sending;

typedef struct sprite {
    rt_indexed by_foreign_id, by_entity;
    uint64_t looks; /* a hash of all that only a creation can set */
    uint32_t drawing;
    bool is_own, is_created, needs_correction;
    uint32_t destroys_left; /* not 0: it is retired, and only `sends` still matters */
    uint64_t pause_us;      /* until its next DestroyEntity */
    float x, y, dx, dy;     /* as the client had them at `placed_us` */
    uint64_t placed_us;
    sending sends[REMEMBERED_SENDS];
    uint32_t send_count;
} sprite;

struct rt_dimension_picture {
    rt_index by_foreign_id, by_entity;
    uint32_t last_id, drawing;
    uint16_t id_by_stamp[REMEMBERED_STAMPS];

    char scene[NAME_BYTES];   /* "" for none */
    const char *scene_prefab; /* the adapter's */
    uint64_t scene_stamps_ms[REMEMBERED_SCENES];
    uint32_t scene_count;
    uint64_t scene_due_us;    /* when it is sent again; RT_NEVER for not at all */
    bool has_scene;           /* the latest copy is acknowledged */
    uint64_t scene_loaded_ms; /* by the client's clock */
};

void rt_picture_open(rt_dimension_peer *peer)
{
    if (peer->picture)
        return;
    peer->picture = RT_NEW(rt_dimension_picture, 1);
    peer->picture->scene_due_us = RT_NEVER;
}

void rt_picture_free(rt_dimension_peer *peer)
{
    rt_dimension_picture *picture = peer->picture;
    if (!picture)
        return;
    RT_EACH_INDEXED(sprite, each, &picture->by_foreign_id)
        free(each);
    free(picture->by_foreign_id.buckets);
    free(picture->by_entity.buckets);
    free(picture);
}

static sprite *find_entity(const rt_dimension_picture *picture, rt_id id)
{
    rt_indexed *found = rt_index_find(&picture->by_entity, rt_mix(id));
    return found ? RT_CONTAINER(found, sprite, by_entity) : NULL;
}

static sprite *find_foreign(const rt_dimension_picture *picture, uint32_t id)
{
    return (sprite *)rt_index_find(&picture->by_foreign_id, id);
}

static sending *next_sending(sprite *shown)
{
    return &shown->sends[shown->send_count % REMEMBERED_SENDS];
}

static void send_for(rt_dimension_peer *peer, sprite *shown, rt_dimension_packet packet,
                     bool is_repeatable)
{
    packet.id = (uint32_t)shown->by_foreign_id.key;
    uint64_t stamp_ms = rt_dimension_send(peer, packet);
    peer->picture->id_by_stamp[stamp_ms % REMEMBERED_STAMPS] = (uint16_t)packet.id;
    *next_sending(shown) =
        (sending){stamp_ms, rt_dimension_await(peer), packet.type, is_repeatable};
    shown->send_count++;
}

static void send_destroy(rt_dimension_peer *peer, sprite *shown)
{
    send_for(peer, shown, (rt_dimension_packet){.type = RT_DIMENSION_DESTROY}, true);
}

/* One DestroyEntity removes one entity. Where the creation may still be on its way, or came twice,
 * a second follows later. That also keeps an own id good for moves that are on their way. */
static void retire(rt_dimension_peer *peer, sprite *shown)
{
    if (shown->destroys_left)
        return;
    rt_index_remove(&peer->picture->by_entity, &shown->by_entity);
    shown->destroys_left = shown->is_created && !shown->is_own ? 1 : 2;
    memset(shown->sends, 0, sizeof shown->sends);
    send_destroy(peer, shown);
}

static void replace(rt_dimension_peer *peer, sprite *shown)
{
    peer->dimension->desc.stats->resends++;
    retire(peer, shown);
    rt_dimension_redraw_soon(peer);
}

/* ---- Drawing ---- */

static void note_place(rt_dimension_peer *peer, sprite *shown, const rt_dimension_sprite *wanted)
{
    shown->x = wanted->x;
    shown->y = wanted->y;
    shown->placed_us = rt_dimension_now_us(peer);
    shown->needs_correction = false;
}

static void move(rt_dimension_peer *peer, sprite *shown, const rt_dimension_sprite *wanted)
{
    rt_dimension_packet packet = {.type = RT_DIMENSION_MOVE, .x = wanted->x, .y = wanted->y};
    if (wanted->kind == RT_PREFAB_AIMED) {
        packet.dx = wanted->dx;
        packet.dy = wanted->dy;
    } else if (wanted->kind == RT_PREFAB_STEERED) {
        packet.dx = wanted->dx - shown->dx;
        packet.dy = wanted->dy - shown->dy;
    }
    bool turns = wanted->kind == RT_PREFAB_STEERED && (packet.dx != 0 || packet.dy != 0);
    /* A turn that overtook the creation would be acknowledged and ignored. */
    if (next_sending(shown)->due_us || (turns && !shown->is_created)) {
        shown->needs_correction = true;
        return;
    }
    send_for(peer, shown, packet, !turns);
    note_place(peer, shown, wanted);
    shown->dx = wanted->dx;
    shown->dy = wanted->dy;
}

static rt_dimension_packet creation(const char *prefab, float x, float y)
{
    return (rt_dimension_packet){.type = RT_DIMENSION_CREATE,
                                 .id = FLASH_ID,
                                 .x = x,
                                 .y = y,
                                 .dx = 1,
                                 .dy = 1,
                                 .tail = rt_bytes_of_text(prefab)};
}

static void create(rt_dimension_peer *peer, const rt_dimension_sprite *wanted, uint64_t looks)
{
    rt_dimension_picture *picture = peer->picture;
    if (picture->by_foreign_id.count == SPRITE_IDS)
        return;
    do
        picture->last_id = picture->last_id % SPRITE_IDS + 1;
    while (find_foreign(picture, picture->last_id));
    sprite *shown = RT_NEW(sprite, 1);
    *shown = (sprite){.by_foreign_id.key = picture->last_id,
                      .by_entity.key = rt_mix(wanted->id),
                      .looks = looks,
                      .drawing = picture->drawing,
                      .is_own = wanted->is_own};
    rt_index_add(&picture->by_foreign_id, &shown->by_foreign_id);
    rt_index_add(&picture->by_entity, &shown->by_entity);
    rt_dimension_packet packet = creation(wanted->prefab, wanted->x, wanted->y);
    packet.dx = wanted->scale_x == 0 ? 1 : wanted->scale_x;
    packet.dy = wanted->scale_y == 0 ? 1 : wanted->scale_y;
    send_for(peer, shown, packet, false);
    note_place(peer, shown, wanted);
    if (wanted->kind == RT_PREFAB_AIMED) {
        move(peer, shown, wanted);
    } else if (wanted->kind != RT_PREFAB_STEERED) {
        shown->dx = wanted->dx;
        shown->dy = wanted->dy;
    }
}

static uint64_t looks_of(const rt_dimension_sprite *wanted)
{
    bool keeps_its_aim = wanted->kind == RT_PREFAB_AIMED;
    float numbers[] = {wanted->scale_x, wanted->scale_y, keeps_its_aim ? wanted->dx : 0,
                       keeps_its_aim ? wanted->dy : 0, (float)wanted->is_own};
    return rt_hash(rt_hash(0, RT_BYTES_OF(numbers)), rt_bytes_of_text(wanted->prefab));
}

/* By more than it goes in a tenth of a second, or at rest by half a unit. */
static bool has_strayed(const sprite *shown, const rt_dimension_sprite *wanted, uint64_t age_us)
{
    float gone = wanted->speed * (float)age_us / 1e6F;
    float slack = 0.5F + 0.1F * wanted->speed * (fabsf(shown->dx) + fabsf(shown->dy));
    return fabsf(shown->x + shown->dx * gone - wanted->x) > slack ||
           fabsf(shown->y + shown->dy * gone - wanted->y) > slack;
}

void rt_dimension_show(rt_client *client, const rt_dimension_sprite *wanted)
{
    rt_dimension_peer *peer = rt_dimension_peer_of(client);
    RT_ASSERT(peer->picture, "call rt_dimension_show only inside `draw`");
    uint64_t looks = looks_of(wanted);
    sprite *shown = find_entity(peer->picture, wanted->id);
    if (!shown) {
        create(peer, wanted, looks);
        return;
    }
    shown->drawing = peer->picture->drawing;
    uint64_t age_us = rt_dimension_now_us(peer) - shown->placed_us;
    bool is_astray = age_us >= LEAST_CORRECTION_US && has_strayed(shown, wanted, age_us) &&
                     rt_client_status(client) == RT_STATUS_PLAYING;
    if (shown->looks != looks || (is_astray && wanted->kind == RT_PREFAB_FIXED)) {
        retire(peer, shown);
        create(peer, wanted, looks);
    } else if (wanted->kind != RT_PREFAB_FIXED &&
               (is_astray || shown->needs_correction || age_us >= REFRESH_US ||
                wanted->dx != shown->dx || wanted->dy != shown->dy)) {
        move(peer, shown, wanted);
    }
}

void rt_picture_draw(rt_dimension_peer *peer, void (*draw)(rt_client *), rt_client *client)
{
    rt_dimension_picture *picture = peer->picture;
    if (!picture)
        return;
    picture->drawing++;
    if (draw)
        draw(client);
    RT_EACH_INDEXED(sprite, shown, &picture->by_foreign_id)
        if (shown->drawing != picture->drawing)
            retire(peer, shown);
}

void rt_picture_rename(rt_dimension_peer *peer, rt_id from, rt_id to)
{
    sprite *shown = peer->picture ? find_entity(peer->picture, from) : NULL;
    if (!shown || find_entity(peer->picture, to))
        return;
    rt_index_remove(&peer->picture->by_entity, &shown->by_entity);
    shown->by_entity.key = rt_mix(to);
    rt_index_add(&peer->picture->by_entity, &shown->by_entity);
}

void rt_dimension_flash(rt_client *client, const char *prefab, float x, float y)
{
    rt_dimension_peer *peer = rt_dimension_peer_of(client);
    if (peer->picture && peer->picture->scene[0])
        rt_dimension_send(peer, creation(prefab, x, y));
}

bool rt_dimension_owns(const rt_client *client, uint32_t foreign_id)
{
    const rt_dimension_picture *picture = rt_dimension_peer_of(client)->picture;
    const sprite *shown = picture ? find_foreign(picture, foreign_id) : NULL;
    return shown && shown->is_own;
}

/* ---- Scenes. Each copy wipes the screen, so each is followed by everything anew. ---- */

static void send_scene(rt_dimension_peer *peer)
{
    rt_dimension_picture *picture = peer->picture;
    char text[NAME_BYTES + 8];
    snprintf(text, sizeof text, "scene:%s", picture->scene);
    rt_picture_draw(peer, NULL, NULL);
    picture->scene_stamps_ms[++picture->scene_count % REMEMBERED_SCENES] = rt_dimension_send(
        peer, (rt_dimension_packet){.type = RT_DIMENSION_UPDATE, .tail = rt_bytes_of_text(text)});
    picture->scene_due_us = rt_dimension_await(peer);
    picture->has_scene = false;
}

void rt_picture_set_scene(rt_dimension_peer *peer, const char *scene, const char *prefab)
{
    rt_dimension_picture *picture = peer->picture;
    if (!picture)
        return;
    RT_SET_TEXT(picture->scene, scene);
    picture->scene_prefab = prefab;
    picture->scene_due_us = RT_NEVER;
    picture->has_scene = false;
    if (scene)
        send_scene(peer);
}

void rt_dimension_load_scene(rt_client *client, const char *name)
{
    rt_dimension_peer *peer = rt_dimension_peer_of(client);
    rt_picture_open(peer);
    rt_picture_set_scene(peer, name, NULL);
}

bool rt_dimension_has_scene(const rt_client *client)
{
    const rt_dimension_picture *picture = rt_dimension_peer_of(client)->picture;
    return picture && picture->has_scene;
}

/* Not after the game, when the user may have gone on to the menu. */
static void reload_scene_at(rt_dimension_peer *peer, uint64_t due_us)
{
    if (!peer->picture || !peer->picture->has_scene || !peer->stand_in)
        return;
    peer->picture->scene_due_us = due_us;
    rt_dimension_tend_by(peer, due_us);
}

void rt_picture_distrust(rt_dimension_peer *peer)
{
    reload_scene_at(peer, rt_dimension_now_us(peer) + TRUST_AGAIN_US);
}

static void settle_scene(rt_dimension_peer *peer, const rt_dimension_packet *validation)
{
    rt_dimension_picture *picture = peer->picture;
    for (uint32_t i = 0; picture->scene[0] && i < REMEMBERED_SCENES; i++) {
        if (picture->scene_stamps_ms[i] != validation->other_ms)
            continue;
        if (picture->has_scene) { /* another copy has wiped the screen */
            reload_scene_at(peer, 0);
        } else if (i == picture->scene_count % REMEMBERED_SCENES) {
            picture->has_scene = true;
            picture->scene_due_us = RT_NEVER;
            picture->scene_loaded_ms = validation->stamp_ms;
            if (picture->scene_prefab)
                rt_dimension_insist(peer, creation(picture->scene_prefab, OFF_SCREEN, OFF_SCREEN),
                                    RT_TOPIC_NONE);
        }
        return;
    }
}

/* ---- Acknowledgements, and their absence ---- */

static void settle_destroy(rt_dimension_peer *peer, sprite *shown)
{
    memset(shown->sends, 0, sizeof shown->sends);
    if (--shown->destroys_left > 0) {
        shown->pause_us = rt_dimension_now_us(peer) + STRAGGLER_US;
        rt_dimension_tend_by(peer, shown->pause_us);
        return;
    }
    rt_index_remove(&peer->picture->by_foreign_id, &shown->by_foreign_id);
    free(shown);
}

static bool overtook_scene(const rt_dimension_picture *picture, uint64_t created_ms)
{
    return picture->scene[0] &&
           (!picture->has_scene || picture->scene_loaded_ms - created_ms - 1 < STRAGGLER_US / 1000);
}

static void settle(rt_dimension_peer *peer, sprite *shown, sending *sent, uint64_t client_ms)
{
    bool is_second = sent->due_us == 0;
    sent->due_us = 0;
    if (sent->type == RT_DIMENSION_DESTROY) {
        settle_destroy(peer, shown);
    } else if (sent->is_repeatable) {
        shown->needs_correction |= !shown->is_created;
    } else if (is_second || overtook_scene(peer->picture, client_ms)) {
        shown->is_created = false;
        replace(peer, shown);
    } else {
        shown->is_created = true;
        if (shown->needs_correction)
            rt_dimension_redraw_soon(peer);
    }
}

void rt_picture_settle(rt_dimension_peer *peer, const rt_dimension_packet *validation)
{
    rt_dimension_picture *picture = peer->picture;
    if (!picture)
        return;
    if (validation->kind == RT_DIMENSION_UPDATE) {
        settle_scene(peer, validation);
        return;
    }
    sprite *shown =
        find_foreign(picture, picture->id_by_stamp[validation->other_ms % REMEMBERED_STAMPS]);
    for (uint32_t i = 0; shown && i < REMEMBERED_SENDS; i++) {
        sending *sent = &shown->sends[i];
        if (sent->stamp_ms && sent->stamp_ms == validation->other_ms &&
            sent->type == validation->kind) {
            settle(peer, shown, sent, validation->stamp_ms);
            return;
        }
    }
}

static void tend_sprite(rt_dimension_peer *peer, sprite *shown, uint64_t now_us)
{
    if (shown->pause_us > now_us) {
        rt_dimension_tend_by(peer, shown->pause_us);
    } else if (shown->pause_us) {
        shown->pause_us = 0;
        send_destroy(peer, shown);
    }
    for (sending *sent = shown->sends; sent < shown->sends + REMEMBERED_SENDS; sent++) {
        if (sent->due_us > now_us)
            rt_dimension_tend_by(peer, sent->due_us);
        if (sent->due_us == 0 || sent->due_us > now_us)
            continue;
        sent->due_us = 0;
        if (sent->type == RT_DIMENSION_DESTROY) {
            peer->dimension->desc.stats->resends++;
            send_destroy(peer, shown);
        } else if (sent->is_repeatable) {
            shown->needs_correction = true;
            rt_dimension_redraw_soon(peer);
        } else {
            replace(peer, shown);
        }
    }
}

void rt_picture_tend(rt_dimension_peer *peer)
{
    rt_dimension_picture *picture = peer->picture;
    if (!picture)
        return;
    uint64_t now_us = rt_dimension_now_us(peer);
    if (picture->scene_due_us <= now_us) {
        peer->dimension->desc.stats->resends++;
        send_scene(peer);
        rt_dimension_redraw_soon(peer);
    }
    rt_dimension_tend_by(peer, picture->scene_due_us);
    RT_EACH_INDEXED(sprite, shown, &picture->by_foreign_id)
        tend_sprite(peer, shown, now_us);
}
