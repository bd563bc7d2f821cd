-- A save that timed out can still arrive, after a later one. Their serial numbers tell which is newer.
--include inbox
local turn, serial = turn_of(ARGV[1]), tonumber(ARGV[3])
if not holds(ARGV[1], ARGV[2]) then return false end
for i = 4, #ARGV, 2 do
  local field, value = ARGV[i], ARGV[i + 1]
  if serial > tonumber(redis.call('HGET', turn, 'serial:' .. field) or 0) then
    redis.call('HSET', turn, field, value, 'serial:' .. field, serial)
  end
end
return 1
