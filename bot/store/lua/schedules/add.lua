-- Returns 'added', or whose limit is reached. A repeat adds nothing, even after the schedule has ended.
--include schedules
local name, record, owner, due = ARGV[1], ARGV[2], ARGV[3], ARGV[4]
local person_limit, channel_limit = tonumber(ARGV[5]), tonumber(ARGV[6])
local index, made = schedules_in(channel_of(name)), prefix .. 'made:' .. name
if redis.call('EXISTS', made, schedule_of(name)) > 0 then return 'added' end

local all, own = 0, 0
for _, other in ipairs(redis.call('SMEMBERS', index)) do
  local whose = redis.call('HGET', schedule_of(other), 'owner')
  if whose then all = all + 1 else remove_schedule(other) end
  if whose == owner then own = own + 1 end
end
if own >= person_limit then return 'person' end
if all >= channel_limit then return 'channel' end

redis.call('SET', made, 1, 'EX', WEEK)
redis.call('HSET', schedule_of(name), 'record', record, 'owner', owner)
redis.call('SADD', index, name)
set_due(name, due)
return 'added'
