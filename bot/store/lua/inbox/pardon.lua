-- A worker that lost a turn and lived takes its try back: it was slow, and the message killed nobody.
-- Only so often, or a message that stalls every worker would go round for ever.
--include inbox
local turn, head = turn_of(ARGV[1]), head_of(ARGV[1])
if not head or head[1] ~= ARGV[2] or tonumber(redis.call('HGET', turn, 'attempts') or 0) <= 1 then return 0 end
if redis.call('HINCRBY', turn, 'pardons', 1) > tonumber(ARGV[3]) then return 0 end
return redis.call('HINCRBY', turn, 'attempts', -1)
