-- The time, and a batch of an account's due schedules.
--include schedules
local found = {}
for _, name in ipairs(redis.call('ZRANGE', timetable_for(ARGV[1]), '-inf', now, 'BYSCORE', 'LIMIT', 0, ARGV[2])) do
  local fields = redis.call('HGETALL', schedule_of(name))
  if fields[1] then found[#found + 1] = fields else remove_schedule(name) end
end
return {now, found}
