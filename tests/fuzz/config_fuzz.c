/* The INI file, and the same bytes as variables of the environment. */
#include "cli/config.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    rt_words games = {0};
    rt_words options = {0};
    const char *texts[2] = {0};
    double port = 0;
    bool on = false;
    const rt_flag flags[] = {
        {"--game", "GAME", .texts = &games},         {"--set", "VALUE", .texts = &options},
        {"--data", "DIR", .text = &texts[0]},        {"--redis", "URL", .text = &texts[1]},
        {"--port", "N", .number = &port, .high = 9}, {"--on", .on = &on}};
    rt_config config = {.usage = &(rt_usage){.flags = flags, .flag_count = RT_LENGTH(flags)}};
    rt_error error;
    char variable[256];
    snprintf(variable, sizeof variable, "ROOMTICK_%.*s", (int)size, size ? (const char *)data : "");
    rt_config_take_environment(&config, (char *[]){variable, NULL}, &error);
    if (rt_config_take_file(&config, "etc/a.ini", (rt_bytes){data, size}, &error) == RT_OK) {
        char shown[4096];
        FILE *out = fmemopen(shown, sizeof shown, "w");
        rt_config_print(&config, out);
        fclose(out);
    }
    rt_config_free(&config);
    return 0;
}
