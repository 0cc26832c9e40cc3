#include "base/memory.h"
#include "support/redis.h"

static rt_redis_address parsed(const char *url, const char *cluster)
{
    rt_redis_address address;
    rt_error error;
    require(rt_redis_parse(&address, url, cluster, &error) == RT_OK, "%s: %s", url, error.text);
    return address;
}

static void assert_one_discreet_line(const rt_error *error, const char *part)
{
    assert_contains(error->text, part);
    assert_null(strstr(error->text, "sesame"));
    assert_null(strchr(error->text, '\n'));
}

TEST(urls_are_read_as_people_write_them)
{
    rt_redis_address address = parsed(" REDIS://ann:se%40sa%2Fme@[::1]:7000/3\r\n", "Blue-1");
    assert_string_equal(address.user, "ann");
    assert_string_equal(address.password, "se@sa/me");
    assert_string_equal(address.host, "::1");
    assert_string_equal(address.shown, "[::1]:7000");
    assert_string_equal(address.prefix, "roomtick:blue-1:");
    assert_true(address.port == 7000 && address.database == 3);
    address = parsed("redis://localhost", NULL);
    assert_true(address.port == 6379 && address.database == 0 && !address.password[0]);
    assert_string_equal(address.prefix, "roomtick:main:");
    static const char *const alone[] = {"redis://:a+b@localhost/", "valkey://a+b@localhost"};
    for (size_t i = 0; i < RT_LENGTH(alone); i++) {
        address = parsed(alone[i], NULL);
        assert_string_equal(address.user, "");
        assert_string_equal(address.password, "a+b");
    }
}

TEST(a_bad_url_or_name_is_refused_without_being_quoted)
{
    static const char *const urls[] = {"",
                                       "sesame",
                                       "http://:sesame@localhost",
                                       "redis://",
                                       "redis://:sesame",
                                       "redis://:sesame@",
                                       "redis://\xff",
                                       "redis://:open@sesame@localhost",
                                       "redis://:sesame@localhost:0",
                                       "redis://:sesame@localhost:65536",
                                       "redis://:sesame@localhost/one",
                                       "redis://:sesame@localhost/99999999999",
                                       "redis://:sesame%00@localhost",
                                       "redis://sesame:1/2@localhost",
                                       "redis://sesame:1#2@localhost",
                                       "redis://sesame:1?2@localhost"};
    rt_redis_address address;
    rt_error error;
    for (size_t i = 0; i < RT_LENGTH(urls); i++) {
        require(rt_redis_parse(&address, urls[i], NULL, &error) != RT_OK, "took %s", urls[i]);
        assert_one_discreet_line(&error, "must be redis://");
    }
    assert_int_not_equal(rt_redis_parse(&address, "rediss://:sesame@localhost", NULL, &error),
                         RT_OK);
    assert_one_discreet_line(&error, "TLS");
    static const char *const names[] = {"", "a:b", "a*", "a b",
                                        "123456789012345678901234567890123"};
    for (size_t i = 0; i < RT_LENGTH(names); i++) {
        assert_int_not_equal(rt_redis_parse(&address, "redis://localhost", names[i], &error),
                             RT_OK);
        assert_contains(error.text, "a cluster's name");
    }
}

static void assert_unreached(rt_redis_address address, uint32_t timeout_ms, const char *why)
{
    rt_error error;
    assert_null(rt_redis_connect(&address, timeout_ms, &error));
    assert_one_discreet_line(&error, why);
    assert_contains(error.text, address.shown);
}

TEST(a_failed_connection_says_why)
{
    test_redis redis = start_redis("requirepass open-sesame\nuser ann on >sesame ~* +@all");
    rt_redis_address address = redis.address;
    assert_unreached(address, 60000, "needs a password");
    RT_SET_TEXT(address.password, "sesame");
    assert_unreached(address, 60000, "refuses the user or the password");
    RT_SET_TEXT(address.user, "ann");
    address.database = 16;
    assert_unreached(address, 60000, "DB index");
    redis.address = address;
    redis.address.database = 15;
    assert_int_equal(tell_redis(&redis, "INCR n"), 1);
    pause_redis(&redis);
    assert_unreached(address, 50, "cannot reach");
    stop_redis(&redis);
    assert_unreached(address, 60000, "Connection refused");
}

static void assert_checked(const test_redis *redis, rt_result result, const char *said)
{
    rt_error line;
    redisContext *connection = rt_redis_connect(&redis->address, 60000, NULL);
    assert_int_equal(rt_redis_check(connection, &redis->address, &line, &line), result);
    assert_contains(line.text, said);
    assert_int_equal(!line.text[0], !said[0]);
    redisFree(connection);
}

TEST(eviction_is_refused_and_weak_persistence_is_named)
{
    test_redis redis = start_redis(NULL);
    assert_checked(&redis, RT_OK, "");
    tell_redis(&redis, "CONFIG SET no-appendfsync-on-rewrite yes");
    assert_checked(&redis, RT_OK, "`no-appendfsync-on-rewrite no`");
    tell_redis(&redis, "CONFIG SET appendfsync everysec");
    assert_checked(&redis, RT_OK, "set `appendfsync always`");
    tell_redis(&redis, "CONFIG SET appendonly no");
    tell_redis(&redis, "CONFIG SET maxmemory-policy volatile-lru");
    assert_checked(&redis, RT_OK, "set `appendonly yes`");
    tell_redis(&redis, "CONFIG SET maxmemory 1gb");
    assert_checked(&redis, RT_ERROR_INVALID, "`maxmemory-policy noeviction`");
    redis.settings = "rename-command CONFIG \"\"";
    restart_redis(&redis, false);
    assert_checked(&redis, RT_OK, "hides when it syncs");
    tell_redis(&redis, "ACL SETUSER default -info");
    assert_checked(&redis, RT_OK, "hides its settings");
    stop_redis(&redis);
}

TEST(a_script_outlives_the_redis_that_knew_it)
{
    test_redis redis = start_redis(NULL);
    rt_redis_script script = {"return redis.call('INCR', ARGV[1]) + #ARGV[2]"};
    for (int i = 0; i < 4; i++) {
        redisContext *connection = rt_redis_connect(&redis.address, 60000, NULL);
        redisReply *reply =
            rt_redis_run(connection, &script, 2, (rt_bytes[]){rt_bytes_of_text("n"), {0}});
        require(reply, "no reply");
        assert_int_equal(reply->integer, i % 3 + 1);
        freeReplyObject(reply);
        redisFree(connection);
        if (i == 1 || i == 2)
            restart_redis(&redis, i == 1);
    }
    stop_redis(&redis);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(urls_are_read_as_people_write_them),
        cmocka_unit_test(a_bad_url_or_name_is_refused_without_being_quoted),
        cmocka_unit_test(a_failed_connection_says_why),
        cmocka_unit_test(eviction_is_refused_and_weak_persistence_is_named),
        cmocka_unit_test(a_script_outlives_the_redis_that_knew_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
