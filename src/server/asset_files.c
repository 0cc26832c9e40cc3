#include "server/asset_files.h"

#include "base/text.h"
#include "lobby/lobby.h"
#include "net/files.h"

#include <errno.h>
#include <stdlib.h>

static const char magic[8] = {'R', 'T', 'A', 'S', 'S', 'E', 'T', '1'};
enum { FOOT_BYTES = sizeof(uint64_t) + sizeof magic };

static rt_result write_asset(rt_writer *out, const char *name, const char *path, rt_error *error)
{
    rt_bytes file;
    if (!rt_read_file(path, RT_MAX_ASSET_BYTES, &file))
        return rt_fail(error, RT_ERROR_INVALID, "cannot read the %s in %s: %s", name, path,
                       errno == EFBIG ? "an asset takes at most 64 MiB" : strerror(errno));
    rt_write_blob(out, (rt_bytes){(const uint8_t *)name, strlen(name) + 1});
    rt_write_blob(out, file);
    free((void *)file.data);
    return RT_OK;
}

rt_result rt_library_add_assets(rt_library *library, const char *schema_text,
                                const char *const *settings, uint32_t setting_count,
                                rt_error *error)
{
    rt_schema *schema = rt_schema_parse(rt_bytes_of_text(schema_text), "schema", error);
    if (!schema)
        return RT_ERROR_INVALID;
    const char *paths[RT_MAX_ASSETS] = {0};
    for (uint32_t i = 0; i < setting_count; i++) {
        int32_t asset = rt_asset_of_setting(schema, settings[i]);
        if (asset >= 0)
            paths[asset] = strchr(settings[i], '=') + 1;
    }
    rt_writer out = {0};
    rt_result result = RT_OK;
    for (uint32_t i = 0; i < schema->asset_count && result == RT_OK; i++)
        if (paths[i])
            result = write_asset(&out, schema->assets[i], paths[i], error);
    if (result == RT_OK && out.bits > 0) {
        rt_write_u64(&out, out.bits / 8);
        rt_write_bytes(&out, magic, sizeof magic);
        rt_library_append(library, rt_written(&out));
    }
    free(out.data);
    rt_schema_destroy(schema);
    return result;
}

typedef struct furnished_game {
    rt_game game;
    rt_asset_file assets[RT_MAX_ASSETS + 1];
    struct furnished_game *earlier;
    uint8_t bytes[];
} furnished_game;

static furnished_game *all;

void rt_free_game_with_assets(const rt_game *game)
{
    furnished_game **place = &all;
    while (&(*place)->game != game)
        place = &(*place)->earlier;
    furnished_game *found = *place;
    *place = found->earlier;
    free(found);
}

const rt_game *rt_game_with_assets(const rt_game *game, rt_bytes file)
{
    if (!game || game->abi != RT_GAME_ABI || file.size < FOOT_BYTES ||
        memcmp(file.data + file.size - sizeof magic, magic, sizeof magic) != 0)
        return game;
    uint64_t size;
    memcpy(&size, file.data + file.size - FOOT_BYTES, sizeof size);
    size = RT_MIN(size, file.size - FOOT_BYTES);
    furnished_game *furnished = rt_allocate(1, sizeof *furnished + size);
    *furnished = (furnished_game){*game, .earlier = all};
    all = furnished;
    furnished->game.assets = furnished->assets;
    memcpy(furnished->bytes, file.data + file.size - FOOT_BYTES - size, size);
    rt_reader in = rt_reader_of((rt_bytes){furnished->bytes, size});
    for (uint32_t i = 0; i < RT_MAX_ASSETS && rt_bits_left(&in) > 0; i++) {
        rt_bytes name = rt_read_blob(&in);
        rt_bytes bytes = rt_read_blob(&in);
        if (rt_reader_require(&in, name.size > 0 && name.data[name.size - 1] == 0))
            furnished->assets[i] = (rt_asset_file){(const char *)name.data, bytes.data, bytes.size};
    }
    return &furnished->game;
}
