--include inbox
local name, ref, delivered, silent = ARGV[1], ARGV[3], ARGV[4] == '1', ARGV[5] == '1'
if not holds(name, ARGV[2]) then return false end
note_delivery(ARGV[6], ARGV[7])
local more = remove_head(name)
if silent then redis.call('SET', prefix .. 'seen:' .. ref, 'silent', 'XX', 'KEEPTTL') end
if more == 1 and not delivered then
  redis.call('HSET', turn_of(name), 'follows_undelivered', 1)
  redis.call('EXPIRE', turn_of(name), WEEK)
end
return more
