-- Gives a turn up unfinished: parked until its approval's deadline, or else due at once.
--include inbox
local name, turn = ARGV[1], turn_of(ARGV[1])
if not holds(name, ARGV[2]) then return false end
local asked = redis.call('HMGET', turn, 'approval', 'deadline', 'stop')
local parked = ARGV[3] == '1' and not asked[3] and redis.call('HEXISTS', turn, 'decision:' .. asked[1]) == 0
redis.call('HDEL', turn, 'token', 'attempts')
redis.call('ZADD', due_of(name), parked and asked[2] or now, name)
return parked and 0 or 1
