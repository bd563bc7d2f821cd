-- Fixes the turn's outcome and writes its memory, both or neither.
--include inbox
--include room
if not holds(ARGV[1], ARGV[2]) then return false end
redis.call('HSET', turn_of(ARGV[1]), 'outcome', ARGV[3])
redis.call('HDEL', turn_of(ARGV[1]), 'state', 'approval')
keep(4)
return 1
