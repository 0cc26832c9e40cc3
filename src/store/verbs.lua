-- Runs a node's next requests in order, at one instant. orders.c writes them, and reads the replies.
--
--   ARGV     the cluster's prefix, the node, its session, "1" to give up the ledger's turn; then
--            for each request a header, and the arguments of its function in `verbs`
--   header   texts verb, room, receipt; the stamp; u8 kind; u32 arguments; u64 serial, Unix ms
--   replies  for each request an answer, or 0 if it is fenced. They end early at an error, at a
--            request whose premise no longer holds, or when they have grown large.
--   answer   the stamp; u8 status; u64 version, rank, total; u8 size, amount; a value or rows
--
-- Lua's numbers have 53 bits, so scores, counters and rooms stay in strings.
local call, pack, parse = redis.call, struct.pack, struct.unpack
local prefix, node, session = ARGV[1], ARGV[2], ARGV[3]
local OK, MISSING, CONFLICT, OVERFLOW = 0, 1, 2, 3
local PLAIN_READ, WRITE = 0, 2 -- the kind between them is a room's read
local KEPT_MS, TURN_MS, REPLY_BYTES, PRUNED_AT_ONCE, WORD = 30 * 86400000, 250, 2 ^ 20, 100, 2 ^ 32
local TURN = prefix .. 's:turn'

local verbs = {}
local stamp, now_ms -- of the request that is running

local function answer(status, version, rank, total, amount, rest)
  amount = amount or ''
  return pack('<c0BI8I8I8B', stamp, status, version or 0, rank or 0, total or 0, #amount)
    .. amount .. (rest or '')
end

-- Records

function verbs.read(record)
  local found = call('HMGET', record, 'version', 'value')
  if not found[1] then return answer(MISSING) end
  return answer(OK, found[1], 0, 0, '', found[2])
end

local function version_of(record, wanted)
  local version = tonumber(call('HGET', record, 'version') or 0)
  return version, wanted == '' or tonumber(wanted) == version
end

function verbs.write(record, wanted, deletions, game, value)
  local version, fits = version_of(record, wanted)
  if not fits then return answer(CONFLICT, version) end
  if version == 0 then version = call('HGET', deletions, game) or 0 end
  call('HSET', record, 'version', version + 1, 'value', value)
  return answer(OK, version + 1)
end

function verbs.delete(record, wanted, deletions, game)
  local version, fits = version_of(record, wanted)
  if not fits then return answer(CONFLICT, version) end
  if version == 0 then return answer(MISSING) end
  local highest = math.max(version, call('HGET', deletions, game) or 0)
  call('UNLINK', record)
  call('HSET', deletions, game, highest)
  return answer(OK)
end

-- Counters

local function counted(status, counters, key, version)
  return answer(status, version, 0, 0, call('HGET', counters, key) or '0')
end

local function increase(counters, key, amount)
  if amount == '0' then return OK end
  local sum = redis.pcall('HINCRBY', counters, key, amount)
  if type(sum) == 'number' then return OK end
  if not sum.err:find('overflow') then error(sum) end
  return OVERFLOW
end

function verbs.add(counters, key, amount)
  return counted(increase(counters, key, amount), counters, key)
end

function verbs.spend(counters, key, amount)
  local has = call('HGET', counters, key) or '0'
  if has:sub(1, 1) == '-' or #has < #amount or (#has == #amount and has < amount) then
    return answer(CONFLICT, 0, 0, 0, has)
  end
  return verbs.add(counters, key, '-' .. amount)
end

function verbs.claim(counters, key, amount, claim, until_ms, kept_ms)
  local left_ms = (call('GET', claim) or 0) - now_ms
  if left_ms > 0 then return counted(CONFLICT, counters, key, left_ms) end
  local status = increase(counters, key, amount)
  if status == OK then call('SET', claim, until_ms, 'PX', kept_ms) end
  return counted(status, counters, key)
end

-- Leaderboards. BOARD is a sorted set whose rows all score 0, so that their bytes order them:
-- 8 of sort, 8 of arrival, 8 of room, the player and the name. BOARD:players finds a player's row.

local function ranked(status, board, row, rows)
  local rank = row and status == OK and call('ZRANK', board, row) + 1
  return answer(status, 0, rank, call('ZCARD', board), row and row:sub(1, 8), rows)
end

-- A sort is the score plus 2^63, or where the highest leads 2^63 - 1 less the score.
local function sum_of(sort, more, carry)
  local high, low = parse('>I4I4', sort)
  local more_high, more_low = parse('>I4I4', more)
  low = low + more_low + carry
  high = high + more_high - WORD / 2 + math.floor(low / WORD)
  return high >= 0 and high < WORD and pack('>I4I4', high, low % WORD)
end

local function leads(sort, other)
  local high, low = parse('>I4I4', sort)
  local other_high, other_low = parse('>I4I4', other)
  return high < other_high or (high == other_high and low < other_low)
end

function verbs.score(board, player, policy, sort, entry, periods, period)
  local players = board .. ':players'
  local old = call('HGET', players, player)
  local old_sort = old and old:sub(1, 8)
  if old and policy == 'best' then
    if leads(old_sort, sort) then sort = old_sort end
  elseif old and policy ~= 'latest' then
    sort = sum_of(old_sort, sort, policy == 'sum_highest' and 1 or 0)
    if not sort then return ranked(OVERFLOW, board, old) end
  end
  local row
  if sort == old_sort then
    row = old:sub(1, 24) .. entry:sub(9)
  else
    local arrival = call('HINCRBY', players, '', 1)
    if arrival == 1 and periods then call('ZADD', periods, period, board) end
    row = sort .. pack('>I8', arrival) .. entry
  end
  if row ~= old then
    call('ZADD', board, '0', row)
    call('HSET', players, player, row)
    if old then call('ZREM', board, old) end
  end
  return ranked(OK, board, row)
end

function verbs.unrank(board, player)
  local row = call('HGET', board .. ':players', player)
  if not row then return ranked(MISSING, board) end
  call('ZREM', board, row)
  call('HDEL', board .. ':players', player)
  return ranked(OK, board)
end

local function rows_from(board, skipped, count, total)
  if count == 0 or skipped >= total then return '' end
  return pack('<I8', skipped) .. table.concat(call('ZRANGE', board, skipped, skipped + count - 1))
end

function verbs.page(board, count, skipped, next_place)
  local total = call('ZCARD', board)
  skipped = next_place and call('ZLEXCOUNT', board, '-', '(' .. next_place) or tonumber(skipped)
  return answer(OK, 0, 0, total, '', rows_from(board, skipped, tonumber(count), total))
end

function verbs.around(board, player, count)
  local row = call('HGET', board .. ':players', player)
  if not row then return ranked(MISSING, board) end
  local before, total = call('ZRANK', board, row), call('ZCARD', board)
  local skipped = math.max(math.min(before - math.floor(count / 2), total - count), 0)
  return answer(OK, 0, before + 1, total, row:sub(1, 8),
    rows_from(board, skipped, tonumber(count), total))
end

-- Takes pairs: a span's list of boards, and the first period to keep.
function verbs.prune(...)
  local spans, dropped = { ... }, 0
  for i = 1, #spans, 2 do
    local old = call('ZRANGEBYSCORE', spans[i], '-inf', '(' .. spans[i + 1],
      'LIMIT', 0, PRUNED_AT_ONCE)
    for _, board in ipairs(old) do
      call('UNLINK', board, board .. ':players')
      call('ZREM', spans[i], board)
    end
    dropped = dropped + #old
  end
  return answer(OK, 0, 0, dropped, dropped >= PRUNED_AT_ONCE and '1')
end

-- Ratings, of 8 bytes each. The node works out the new ones, on the premise of those that it read.

local function ratings_of(ratings, first, ...)
  local found = select('#', ...) > 0 and call('HMGET', ratings, ...) or {}
  for i = 1, #found do found[i] = found[i] or first end
  return table.concat(found)
end

function verbs.ratings(...)
  return answer(OK, 0, 0, 0, '', ratings_of(...))
end

function verbs.rate(outcome, before, after, ratings, first, ...)
  if ratings_of(ratings, first, ...) ~= before then return nil end
  for i, player in ipairs({ ... }) do
    if player ~= '' then call('HSET', ratings, player, after:sub(i * 8 - 7, i * 8)) end
  end
  return outcome
end

function verbs.refuse(outcome)
  return outcome
end

-- Bans. BANS holds each by its name, BANS:names sorts the names, and BANS:ends the ends.

-- Gives the ban and when it ends, if it is in force.
local function ban_of(bans, name)
  local ban = call('HGET', bans, name)
  local until_ms = ban and parse('<I8', ban)
  if until_ms == 0 then return ban, math.huge end
  if ban and until_ms > now_ms then return ban, until_ms end
end

local function forget_ban(bans, name)
  call('HDEL', bans, name)
  call('ZREM', bans .. ':names', name)
  call('ZREM', bans .. ':ends', name)
end

function verbs.ban(bans, name, ban, until_ms)
  call('HSET', bans, name, ban)
  call('ZADD', bans .. ':names', '0', name)
  call('ZADD', bans .. ':ends', until_ms, name)
  for _, ended in ipairs(call('ZRANGEBYSCORE', bans .. ':ends', 1, now_ms)) do
    forget_ban(bans, ended)
  end
  return answer(OK)
end

function verbs.lift(bans, name)
  if not ban_of(bans, name) then return answer(MISSING) end
  forget_ban(bans, name)
  return answer(OK)
end

function verbs.banned(bans, name, everywhere)
  local ban, until_ms = ban_of(bans, name)
  local wide, wide_until_ms = ban_of(bans, everywhere)
  if wide and (not ban or wide_until_ms >= until_ms) then name, ban = everywhere, wide end
  return ban and answer(OK, 0, 0, 0, '', name .. ban) or answer(MISSING)
end

function verbs.bans(bans, last, count)
  local rows = {}
  repeat
    local names = call('ZRANGEBYLEX', bans .. ':names', '(' .. last, '+', 'LIMIT', 0, count - #rows)
    for _, name in ipairs(names) do
      local ban = ban_of(bans, name)
      if ban then rows[#rows + 1] = name .. ban end
      last = name
    end
  until #names == 0 or #rows == tonumber(count)
  return answer(OK, 0, 0, 0, '', table.concat(rows))
end

-- The ledger. The node seals records onto the head that it read, and meanwhile holds the turn, so
-- that nodes seldom seal in vain. Only the comparison in `append` keeps the chain whole.

local HEAD_BYTES = 48

local function head_of(ledger)
  local head = call('GET', ledger .. ':head') or string.rep('\0', HEAD_BYTES)
  assert(#head == HEAD_BYTES, 'the head of the ledger is damaged')
  return head
end

function verbs.turn(ledger)
  local head, holder = head_of(ledger), call('GET', TURN)
  if holder and holder ~= session then return answer(CONFLICT) end
  redis.pcall('SET', TURN, session, 'PX', TURN_MS)
  return answer(OK, 0, 0, 0, '', head)
end

-- A batch can have more records than a Lua function can have arguments, so they come in one.
function verbs.append(outcome, ledger, by_game, by_room, before, records, after)
  if head_of(ledger) ~= before then return nil end
  local index, at = parse('<I8', before), 1
  while at <= #records do
    local by_player, record
    by_player, record, at = parse('<sI4c0', records, at)
    index = index + 1
    call('HSET', ledger, index, record)
    for _, list in ipairs({ by_game, by_room, by_player }) do
      if list ~= '' then call('ZADD', list, index, index) end
    end
  end
  call('SET', ledger .. ':head', after)
  return outcome
end

function verbs.events(ledger, after, count, most_scanned, most_bytes, narrowest, ...)
  local total, filters = parse('<I8', head_of(ledger)), { ... }
  after, count, most_bytes = tonumber(after), tonumber(count), tonumber(most_bytes)
  most_scanned = #filters > 0 and tonumber(most_scanned) or count
  local candidates = {}
  if narrowest then
    candidates = call('ZRANGEBYSCORE', narrowest, after + 1, '+inf', 'LIMIT', 0, most_scanned + 1)
  else
    for i = 1, math.min(count + 1, total - after) do candidates[i] = after + i end
  end
  local page, bytes, reached = {}, 0, total
  for i, index in ipairs(candidates) do
    if #page == count or i > most_scanned or bytes >= most_bytes then
      reached = candidates[i - 1] or after
      break
    end
    local fits = true
    for _, filter in ipairs(filters) do fits = fits and call('ZSCORE', filter, index) end
    if fits then
      page[#page + 1] = call('HGET', ledger, index)
      bytes = bytes + #page[#page]
    end
  end
  return answer(OK, 0, reached, total, '', table.concat(page))
end

-- Receipts

function verbs.settle(receipts, first_open)
  for _, name in ipairs(call('HKEYS', receipts)) do
    if name:sub(1, 19) < first_open:sub(1, 19) then call('HDEL', receipts, name) end
  end
  return answer(OK)
end

function verbs.finish(receipts)
  call('UNLINK', receipts)
  return answer(OK)
end

local owners, renewed = {}, {}

local function run(verb, room, receipt, kind, first, last)
  if kind == WRITE and room ~= '' then
    owners[room] = owners[room] or call('GET', prefix .. 'owner:' .. room) or node
    if owners[room] ~= node then return 0 end
  end
  if receipt == '' then return verbs[verb](unpack(ARGV, first, last)) end
  local receipts = prefix .. 's:receipts:' .. room
  local reply = call('HGET', receipts, receipt)
  if reply then return reply end
  reply = verbs[verb](unpack(ARGV, first, last))
  if reply and call('HSET', receipts, receipt, reply) and not renewed[room] then
    renewed[room] = call('PEXPIRE', receipts, KEPT_MS)
  end
  return reply
end

-- The session keeps the answers of the last run that wrote. If they were lost with a connection,
-- the node sends those requests again, and gets them from there. A run that a dead connection
-- delivers late starts before the session's first serial, and does nothing.
local HEADER, SESSION = '<sssc6BI4I8I8', prefix .. 's:session:' .. session
local first_serial = select(7, parse(HEADER, ARGV[5]))
local saved = call('HMGET', SESSION, 'first', 'last')
if first_serial < tonumber(saved[1] or 0) then return {} end
local last_write, kept = tonumber(saved[2] or 0), {}
if last_write >= first_serial then kept = cmsgpack.unpack(call('HGET', SESSION, 'answers')) end

local replies, reply_bytes, has_written, at = {}, 0, false, 5
while at <= #ARGV and reply_bytes < REPLY_BYTES do
  local verb, room, receipt, kind, count, serial
  verb, room, receipt, stamp, kind, count, serial, now_ms = parse(HEADER, ARGV[at])
  local reply = kind ~= PLAIN_READ and kept[serial]
  if not reply then
    local ran
    ran, reply = pcall(run, verb, room, receipt, kind, at + 1, at + count)
    if not ran then
      replies[#replies + 1] = { err = type(reply) == 'table' and reply.err or tostring(reply) }
    end
    if not ran or not reply then break end
    if kind ~= PLAIN_READ then kept[serial] = reply end
    if kind == WRITE then has_written, last_write = true, math.max(last_write, serial) end
  end
  replies[#replies + 1] = reply
  reply_bytes = reply_bytes + (reply == 0 and 0 or #reply)
  at = at + 1 + count
end

if has_written then
  for serial in pairs(kept) do
    if serial < first_serial or serial > last_write then kept[serial] = nil end
  end
  -- A full Redis refuses only a script's first write, so if this fails nothing was changed.
  redis.pcall('HSET', SESSION, 'first', first_serial, 'last', last_write,
    'answers', cmsgpack.pack(kept))
  redis.pcall('PEXPIRE', SESSION, KEPT_MS)
end
if ARGV[4] == '1' and call('GET', TURN) == session then redis.pcall('DEL', TURN) end
return replies
