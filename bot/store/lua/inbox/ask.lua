-- Opens an approval to decisions. Asking the same again keeps the first deadline.
--include inbox
local turn, approval = turn_of(ARGV[1]), ARGV[3]
if not holds(ARGV[1], ARGV[2]) then return false end
if redis.call('HGET', turn, 'approval') ~= approval then
  redis.call('HSET', turn, 'approval', approval, 'deadline', now + ARGV[4])
end
return 1
