--include inbox
if not holds(ARGV[1], ARGV[2]) then return false end
redis.call('HSET', turn_of(ARGV[1]), unpack(ARGV, 3))
return 1
