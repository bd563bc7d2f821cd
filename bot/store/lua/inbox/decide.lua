-- The first decision wins. Returns false if it was this one, and else the decision that stands.
--include inbox
local name, approval, decision = ARGV[1], ARGV[2], ARGV[3]
local found = redis.call('HMGET', turn_of(name), 'approval', 'deadline', 'decision:' .. approval)
if found[3] then return found[3] end
if found[1] ~= approval or now >= tonumber(found[2]) then return 'expired' end
redis.call('HSET', turn_of(name), 'decision:' .. approval, decision)
wake_if_parked(name)
return false
