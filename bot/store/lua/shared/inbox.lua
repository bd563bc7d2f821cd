-- KEYS[1] is a partition's prefix. A conversation is named workspace:channel:thread, and has
--   queue:NAME   a stream of its messages; the head is the one being answered
--   turn:NAME    a hash: the head's fencing token, saved state and decisions
-- `due` scores each conversation with the time when it may next be claimed. That one number is
-- its ready time, its lease and its approval deadline. `open:CHANNEL` lists a channel's
-- conversations, and `waiting` counts each channel's messages.
local prefix = KEYS[1]
local due = prefix .. 'due'
local WEEK = 7 * 86400
local FOLLOWED = 90 * 86400  -- how long an idle thread stays joined, or muted

local function channel_of(name) return string.match(name, '^[^:]*:[^:]*') end
local function queue_of(name) return prefix .. 'queue:' .. name end
local function turn_of(name) return prefix .. 'turn:' .. name end
local function head_of(name) return redis.call('XRANGE', queue_of(name), '-', '+', 'COUNT', 1)[1] end
local function holds(name, token) return redis.call('HGET', turn_of(name), 'token') == token end

local function wake_if_parked(name)
  if redis.call('HEXISTS', turn_of(name), 'token') == 0 then redis.call('ZADD', due, 'XX', now, name) end
end

-- Removes the head, if any is left, and says whether more messages wait.
local function remove_head(name)
  local head, channel = head_of(name), channel_of(name)
  redis.call('DEL', turn_of(name))
  if head then
    redis.call('XDEL', queue_of(name), head[1])
    if redis.call('HINCRBY', prefix .. 'waiting', channel, -1) <= 0 then
      redis.call('HDEL', prefix .. 'waiting', channel)
    end
  end
  if redis.call('XLEN', queue_of(name)) > 0 then
    redis.call('ZADD', due, now, name)
    return 1
  end
  redis.call('DEL', queue_of(name))
  redis.call('ZREM', due, name)
  redis.call('SREM', prefix .. 'open:' .. channel, name)
  if redis.call('EXISTS', prefix .. 'open:' .. channel) == 0 then
    redis.call('HDEL', prefix .. 'waiting', channel)  -- also forgets messages whose queue expired
  end
  return 0
end

-- Leases a conversation under a new token. The head is read, not removed.
local function lease(name, head, token, milliseconds)
  local turn = turn_of(name)
  redis.call('ZADD', due, now + milliseconds, name)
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
