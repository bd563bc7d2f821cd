-- KEYS[1] is a partition's prefix. A conversation is named workspace:channel:thread:account, where the
-- account is the bot that must reply. The terminal has none. A conversation has
--   queue:NAME   a stream of its messages; the head is the one being answered
--   turn:NAME    a hash: the head's fencing token, saved state and decisions
-- `ACCOUNT:due` scores each conversation with the time when it may next be claimed. That one number is
-- its place in line, its lease and its approval deadline. `open:CHANNEL` lists a channel's
-- conversations, `waiting` counts each channel's messages, and `senders:CHANNEL` each person's.
local prefix = KEYS[1]
local WEEK = 7 * 86400
local FOLLOWED = 90 * 86400  -- how long an idle thread stays joined, or muted
local HEAD_START = 86400000  -- see place_in_line
local FLOOD = 5  -- a person with more messages waiting than this lets others pass

local function channel_of(name) return string.match(name, '^[^:]*:[^:]*') end
local function thread_of(name) return string.match(name, '^[^:]*:[^:]*:[^:]*') end
local function account_of(name) return string.sub(name, #thread_of(name) + 2) end
local function queue_of(name) return prefix .. 'queue:' .. name end
local function turn_of(name) return prefix .. 'turn:' .. name end
local function senders_of(name) return prefix .. 'senders:' .. channel_of(name) end
local function due_for(account) return prefix .. (account == '' and 'due' or account .. ':due') end
local function due_of(name) return due_for(account_of(name)) end
local function timetable_for(account) return due_for(account) .. ':timetable' end  -- see schedules.lua
local function holds(name, token) return redis.call('HGET', turn_of(name), 'token') == token end
local function entries_of(name) return redis.call('XRANGE', queue_of(name), '-', '+') end
local function author_of(entry) return entry[2][4] or cjson.decode(entry[2][2]).author.id end

-- The first message, unless a later one was let pass.
local function head_of(name)
  local from = redis.call('HGET', turn_of(name), 'head') or '-'
  return redis.call('XRANGE', queue_of(name), from, '+', 'COUNT', 1)[1]
end

local function count_by_author(entries)
  local counts = {}
  for _, entry in ipairs(entries) do
    local author = author_of(entry)
    counts[author] = (counts[author] or 0) + 1
  end
  return counts
end

-- A ready conversation is scored in the past: the fewer messages its author has waiting in the channel,
-- the further. The last HEAD_START is left to turns that were begun before, which are claimed first.
local function place_in_line(name, author)
  if account_of(name) == '' then return now end
  local waiting = tonumber(redis.call('HGET', senders_of(name), author) or 1)
  return now - HEAD_START - math.floor(HEAD_START / math.min(waiting, FLOOD + 1))  -- a flood takes turns by time
end

local function enqueue(name, message, author)
  local channel = channel_of(name)
  redis.call('XADD', queue_of(name), '*', 'message', message, 'author', author)
  redis.call('HINCRBY', prefix .. 'waiting', channel, 1)
  redis.call('HINCRBY', senders_of(name), author, 1)
  redis.call('SADD', prefix .. 'open:' .. channel, name)
  redis.call('ZADD', due_of(name), 'NX', place_in_line(name, author), name)  -- NX, so a live lease is not shortened
  for _, key in ipairs({queue_of(name), due_of(name), senders_of(name), prefix .. 'waiting', prefix .. 'open:' .. channel}) do
    redis.call('EXPIRE', key, WEEK)
  end
end

local function wake_if_parked(name)
  if redis.call('HEXISTS', turn_of(name), 'token') == 0 then redis.call('ZADD', due_of(name), 'XX', now, name) end
end

local function count_down(key, field)
  if redis.call('HINCRBY', key, field, -1) <= 0 then redis.call('HDEL', key, field) end
end

local function remove(name, entry)
  redis.call('XDEL', queue_of(name), entry[1])
  count_down(prefix .. 'waiting', channel_of(name))
  if entry[2][4] then count_down(senders_of(name), entry[2][4]) end
end

-- The earliest message of someone who is not flooding the thread, or else of whoever floods it least.
local function choose_head(name)
  local entries = entries_of(name)
  local counts, head = count_by_author(entries), entries[1]
  local function load(entry) return math.max(counts[author_of(entry)], FLOOD) end
  for _, entry in ipairs(entries) do
    if load(entry) < load(head) then head = entry end
  end
  if head ~= entries[1] then
    redis.call('HSET', turn_of(name), 'head', head[1])
    redis.call('EXPIRE', turn_of(name), WEEK)
  end
  return head
end

-- Removes the head, if any is left, and says whether more messages wait.
local function remove_head(name)
  local head, channel = head_of(name), channel_of(name)
  redis.call('DEL', turn_of(name))
  if head then remove(name, head) end
  head = choose_head(name)
  if head then
    redis.call('ZADD', due_of(name), place_in_line(name, author_of(head)), name)
    return 1
  end
  redis.call('DEL', queue_of(name))
  redis.call('ZREM', due_of(name), name)
  redis.call('SREM', prefix .. 'open:' .. channel, name)
  if redis.call('EXISTS', prefix .. 'open:' .. channel) == 0 then  -- also forgets messages whose queue expired
    redis.call('HDEL', prefix .. 'waiting', channel)
    redis.call('DEL', senders_of(name))
  end
  return 0
end

-- Delivery ends after the outcome was stored, so its timing is added to the item, unless that has been erased.
local function note_delivery(item, span)
  if item and redis.call('EXISTS', item) == 1 then redis.call('HSET', item, 'delivery', span) end
end

-- Gives an account a conversation that a release with no accounts left. Says whether it moved.
local function adopt(thread, name)
  local score = redis.call('ZSCORE', due_of(thread), thread)
  if not score or redis.call('EXISTS', queue_of(name)) == 1 then return false end
  redis.call('ZADD', due_of(name), score, name)
  redis.call('EXPIRE', due_of(name), WEEK)
  redis.call('ZREM', due_of(thread), thread)
  for _, key_of in ipairs({queue_of, turn_of}) do
    if redis.call('EXISTS', key_of(thread)) == 1 then redis.call('RENAME', key_of(thread), key_of(name)) end
  end
  local open = prefix .. 'open:' .. channel_of(name)
  redis.call('SADD', open, name)
  redis.call('SREM', open, thread)
  redis.call('EXPIRE', open, WEEK)
  return true
end

-- Leases a conversation under a new token. The head is read, not removed.
local function lease(name, head, token, milliseconds)
  local turn = turn_of(name)
  redis.call('ZADD', due_of(name), now + milliseconds, name)
  redis.call('HSET', turn, 'token', token)
  redis.call('HDEL', turn, 'serial:state', 'serial:reply', 'serial:attempts')
  redis.call('HINCRBY', turn, 'attempts', 1)
  redis.call('EXPIRE', turn, WEEK)
  local asked = redis.call('HMGET', turn, 'approval', 'deadline')
  if asked[1] and now >= tonumber(asked[2]) then
    redis.call('HSETNX', turn, 'decision:' .. asked[1], 'expired')
  end
  return {head[1], head[2][2], redis.call('HGETALL', turn)}
end
