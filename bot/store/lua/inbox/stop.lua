--include inbox
local name, head = ARGV[1], head_of(ARGV[1])
if not head or head[1] ~= ARGV[2] then return 0 end
redis.call('HSET', turn_of(name), 'stop', 1)
redis.call('EXPIRE', turn_of(name), WEEK)
wake_if_parked(name)
return 1
