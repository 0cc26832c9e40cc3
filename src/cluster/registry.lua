-- The registry of a cluster: one order of src/lobby/cluster.h, done atomically.
--
--   leases     sorted set   a node's id -> when its lease ends, by Redis's clock
--   nodes      hash         a node's id -> its card
--   cards      hash         a room's id -> its card, which begins "R", the owner and the term
--   owner:ID   string       the owner again, by which the store fences writes too
--   image:ID   string       the records of a vault (src/lobby/vault.h): an image, then its journal
--   pulse      string       there while some node beats
--   calm       string       there while nodes that have lost Redis may still be coming back
local prefix, channel, me, lease_ms = ARGV[1], ARGV[2], ARGV[3], tonumber(ARGV[4])
local order, room, news, more = ARGV[5], ARGV[6], ARGV[7], ARGV[8]
local DONE, REFUSED, FORGOTTEN = 0, 1, 2
local FENCE_S = 86400
local leases, nodes, cards = prefix .. 'leases', prefix .. 'nodes', prefix .. 'cards'
local owner_key, image_key = prefix .. 'owner:' .. room, prefix .. 'image:' .. room

if order == 'image' or order == 'journal' then
  local owner = redis.call('GET', owner_key)
  if not owner then return {FORGOTTEN} end
  if owner ~= me then return {REFUSED, redis.call('HGET', cards, room)} end
  redis.call(order == 'image' and 'SET' or 'APPEND', image_key, more)
  return {DONE}
end

local function owner_in(card) return card:sub(2, 17) end
local function term_in(card) return tonumber(card:sub(18, 25), 16) end

local function store_card()
  redis.call('SET', owner_key, owner_in(news))
  redis.call('HSET', cards, room, news)
  redis.call('PUBLISH', channel, news)
end

local function end_lease(node)
  redis.call('ZREM', leases, node)
  redis.call('HDEL', nodes, node)
  redis.call('PUBLISH', channel, 'D' .. node)
end

if order == 'card' or order == 'release' then
  local owner = redis.call('GET', owner_key)
  if owner and owner ~= me then
    -- A Redis that has come back from an old save may name an earlier owner.
    local stored = redis.call('HGET', cards, room)
    local term = term_in(news) - (order == 'release' and 1 or 0)
    if not stored or term_in(stored) >= term then return {REFUSED, stored} end
  end
  if more ~= '' then redis.call('SET', image_key, more) end
  store_card()
elseif order == 'take' then
  local stored = redis.call('HGET', cards, room)
  if not stored then return {FORGOTTEN} end
  local owner = owner_in(stored)
  if stored:sub(1, 25) ~= more or not redis.call('ZSCORE', leases, me) then return {REFUSED} end
  if owner ~= me and owner ~= '0000000000000000' and
      (redis.call('ZSCORE', leases, owner) or redis.call('EXISTS', prefix .. 'calm') == 1) then
    return {REFUSED}
  end
  store_card()
  return {DONE, redis.call('GET', image_key)}
elseif order == 'end' then
  if (redis.call('GET', owner_key) or me) ~= me then return {DONE} end
  redis.call('HDEL', cards, room)
  redis.call('DEL', image_key, owner_key)
  -- An earlier owner that is only paused must still find itself fenced.
  if more ~= '' then redis.call('SET', owner_key, me, 'EX', FENCE_S) end
  redis.call('PUBLISH', channel, news)
elseif order == 'beat' then
  local time = redis.call('TIME')
  local now_ms = time[1] * 1000 + math.floor(time[2] / 1000)
  -- After a silence of all, it was Redis that was away, and no lease has run out by fault.
  if not redis.call('SET', prefix .. 'pulse', '', 'PX', math.floor(lease_ms / 2), 'XX') then
    redis.call('SET', prefix .. 'pulse', '', 'PX', math.floor(lease_ms / 2))
    redis.call('SET', prefix .. 'calm', '', 'PX', lease_ms)
  end
  local is_new = redis.call('ZADD', leases, now_ms + lease_ms, me) == 1
  if is_new or more ~= '' then
    redis.call('HSET', nodes, me, news)
    redis.call('PUBLISH', channel, news)
  end
  local ended = redis.call('ZRANGEBYSCORE', leases, 0, now_ms)
  if #ended > 0 and redis.call('EXISTS', prefix .. 'calm') == 0 then
    for _, node in ipairs(ended) do end_lease(node) end
  end
  return {is_new and FORGOTTEN or DONE}
elseif order == 'leave' then
  end_lease(me)
elseif order == 'list' then
  -- As news, so that it falls into the one order with the changes that come meanwhile.
  local own = channel .. ':' .. me
  if more == '0' then
    for _, card in ipairs(redis.call('HVALS', nodes)) do redis.call('PUBLISH', own, card) end
  end
  local page = redis.call('HSCAN', cards, more, 'COUNT', 200)
  for i = 2, #page[2], 2 do redis.call('PUBLISH', own, page[2][i]) end
  if page[1] ~= '0' then return {DONE, page[1]} end
  redis.call('PUBLISH', own, 'S')
end
return {DONE}
