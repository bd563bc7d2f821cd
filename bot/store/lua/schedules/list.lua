--include schedules
local found = {}
for _, name in ipairs(redis.call('SMEMBERS', schedules_in(ARGV[1]))) do
  local fields = redis.call('HGETALL', schedule_of(name))
  if fields[1] then found[#found + 1] = fields end
end
return found
