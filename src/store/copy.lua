-- Runs commands for `roomtick copy`, if the format's key still holds what that copy last saw there.
--
--   ARGV  the key, its value; then for each command the number of its words, and those
if (redis.call('GET', ARGV[1]) or '') ~= ARGV[2] then
  return redis.error_reply('another copy or a node has taken over the cluster')
end
local at = 3
while at <= #ARGV do
  local last = at + ARGV[at]
  redis.call(unpack(ARGV, at + 1, last))
  at = last + 1
end
return 1
