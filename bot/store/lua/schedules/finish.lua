-- Takes a run out of the inbox and records what came of it, both or neither.
--include schedules
local name, result, run_due, ends = ARGV[1], ARGV[3], ARGV[4], ARGV[5] == '1'
if not holds(name, ARGV[2]) then return false end
note_delivery(ARGV[6], ARGV[7])
remove_head(name)
local schedule = schedule_of(name)
local due = redis.call('HGET', schedule, 'due')
if ends or not due then return remove_schedule(name) end

if result == 'held' then
  redis.call('HSET', schedule, 'due', run_due)
  look_at(name, now + RECHECK)
  return 1
end
if result ~= 'skipped' then redis.call('HSET', schedule, 'last', now, 'result', result) end
if result == 'failed' then redis.call('HINCRBY', schedule, 'failures', 1) end
if result == 'done' then redis.call('HDEL', schedule, 'failures') end
look_at(name, due)
return 1
