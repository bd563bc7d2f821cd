-- Takes back a try that ended because its worker was slow, since only crashes should count against a message.
-- The field `pardons` caps the refunds, or a message that stalls every worker would be tried for ever.
--include inbox
local turn, head = turn_of(ARGV[1]), head_of(ARGV[1])
if not head or head[1] ~= ARGV[2] or tonumber(redis.call('HGET', turn, 'attempts') or 0) <= 1 then return 0 end
if redis.call('HINCRBY', turn, 'pardons', 1) > tonumber(ARGV[3]) then return 0 end
return redis.call('HINCRBY', turn, 'attempts', -1)
