-- One audience's memory. Under a room's prefix:
--   item:ID   a hash of `data`, `blob` and `delivery`, which expires by itself. ID starts with its time in ms
--   index     a sorted set of "TAG ID", read by range. Tags name a kind, thread or author, and in older data
--             also hashed words, which nothing reads and which go with their item
--   tags      each ID's tags, so that it can be taken out of the index
--   changes   a stream of the ids of exchanges and notes lately added or dropped, which search indexes follow
--   summary   the rolling summary
--   erased    when the room (`all`), a person, one message, or any of them (`any`) was last erased
local MOST = {exchange = 10000, note = 500, file = 50, ran = 100, gap = 1000, up = 10000, down = 1000}
local BATCH = 20  -- items dropped by one script, which holds up all of Redis while it runs

local function time_of(id) return tonumber(string.sub(id, 1, 13)) end

local function ids_in(members)
  for i, member in ipairs(members) do members[i] = string.match(member, ' (.*)') end
  return members
end

local function newest(room, tag, count, after)
  local from = '(' .. tag .. ' ' .. (after or '')
  return ids_in(redis.call('ZRANGE', room .. 'index', '(' .. tag .. '!', from, 'BYLEX', 'REV', 'LIMIT', 0, count))
end

local function oldest(room, tag, count)
  return ids_in(redis.call('ZRANGE', room .. 'index', '(' .. tag .. ' ', '(' .. tag .. '!', 'BYLEX', 'LIMIT', 0, count))
end

local function tally(room, tag, after)
  return redis.call('ZLEXCOUNT', room .. 'index', '(' .. tag .. ' ' .. (after or ''), '(' .. tag .. '!')
end

local function data_of(room, ids)
  local found = {}
  for _, id in ipairs(ids) do found[#found + 1] = redis.call('HGET', room .. 'item:' .. id, 'data') or nil end
  return found
end

-- The log is started by the first search, since nothing follows it until then.
local function log_change(room, id, tags)
  local kind = string.match(tags, '^%S+')
  if kind == 'exchange' or kind == 'note' then
    redis.call('XADD', room .. 'changes', 'NOMKSTREAM', 'MAXLEN', '~', 1000, '*', 'id', id)
  end
end

local function drop(room, id)
  local members, tags = {'all ' .. id}, redis.call('HGET', room .. 'tags', id) or ''
  log_change(room, id, tags)
  for tag in string.gmatch(tags, '%S+') do
    members[#members + 1] = tag .. ' ' .. id
  end
  redis.call('ZREM', room .. 'index', unpack(members))
  redis.call('HDEL', room .. 'tags', id)
  redis.call('UNLINK', room .. 'item:' .. id)
end

local function prune(room, retention)
  local expired = string.format('(all %013d', math.max(now - retention, 0))
  for _, id in ipairs(ids_in(redis.call('ZRANGE', room .. 'index', '(all ', expired, 'BYLEX', 'LIMIT', 0, BATCH))) do
    drop(room, id)
  end
end

local function erased_at(room, whose) return tonumber(redis.call('HGET', room .. 'erased', whose) or 0) end

-- Whether a turn may hold erased text: its own message, or memory that it had read by then.
local function erased_since(room, author, began, recalled)
  return math.max(erased_at(room, 'all'), erased_at(room, author)) >= began
    or (recalled > 0 and erased_at(room, 'any') >= recalled)
end

local function index(room, id, tags)
  local members = {0, 'all ' .. id}
  for tag in string.gmatch(tags, '%S+') do
    members[#members + 1] = 0
    members[#members + 1] = tag .. ' ' .. id
  end
  redis.call('ZADD', room .. 'index', unpack(members))
end

local function add(room, id, tags, data, blob, retention)
  index(room, id, tags)
  redis.call('HSET', room .. 'tags', id, tags)
  redis.call('HSET', room .. 'item:' .. id, 'data', data, 'blob', blob)
  redis.call('PEXPIREAT', room .. 'item:' .. id, time_of(id) + retention)
  log_change(room, id, tags)
  local kind = string.match(tags, '^%S+')
  if MOST[kind] and tally(room, kind) > MOST[kind] then drop(room, oldest(room, kind, 1)[1]) end
end

-- Reads from ARGV[first] on: the room, the author, when the turn began, when it first read the memory
-- (0 if it has not) and the retention; then each item's id, tags, data and blob. No tags means: drop it.
local function keep(first)
  local room, author, retention = ARGV[first], ARGV[first + 1], tonumber(ARGV[first + 4])
  if #ARGV < first + 5 or erased_since(room, author, tonumber(ARGV[first + 2]), tonumber(ARGV[first + 3])) then
    return
  end
  for i = first + 5, #ARGV, 4 do
    if ARGV[i + 1] == '' then
      drop(room, ARGV[i])
    else
      add(room, ARGV[i], ARGV[i + 1] .. ' ' .. author, ARGV[i + 2], ARGV[i + 3], retention)
    end
  end
  for _, key in ipairs({room .. 'index', room .. 'tags', room .. 'changes'}) do
    if redis.call('PTTL', key) < retention then redis.call('PEXPIRE', key, retention) end
  end
end
