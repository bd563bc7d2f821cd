-- Beside the inbox, under a partition's prefix. A schedule is named workspace:channel:schedule-ID:account,
-- which is also the name of the queue that its runs take, so that it waits for nothing else.
--   schedule:NAME       a hash: the `record`, its `owner`, when it is `due`, and how it last ran
--   schedules:CHANNEL   the names of a channel's schedules
--   ACCOUNT:due:timetable   scores each name with when to look at it: when it is due, or later while it must wait
--include inbox
local UNATTENDED = 366 * 86400000  -- how long past its time a schedule waits for a bot
local INDEXED = 3650 * 86400
local RECHECK = 600000  -- for one that must wait, in case nothing says when the wait is over

local function schedule_of(name) return prefix .. 'schedule:' .. name end
local function schedules_in(channel) return prefix .. 'schedules:' .. channel end

local function look_at(name, when)
  local timetable = timetable_for(account_of(name))
  redis.call('ZADD', timetable, when, name)
  redis.call('EXPIRE', timetable, INDEXED)
end

local function set_due(name, due)
  redis.call('HSET', schedule_of(name), 'due', due)
  redis.call('PEXPIREAT', schedule_of(name), math.max(tonumber(due), now) + UNATTENDED)
  redis.call('EXPIRE', schedules_in(channel_of(name)), INDEXED)
  look_at(name, due)
end

local function remove_schedule(name)
  redis.call('ZREM', timetable_for(account_of(name)), name)
  redis.call('SREM', schedules_in(channel_of(name)), name)
  return redis.call('DEL', schedule_of(name))
end

local function is_running(name) return redis.call('EXISTS', queue_of(name)) == 1 end
