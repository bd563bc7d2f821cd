--include inbox
local muted = prefix .. 'muted:' .. ARGV[1]
if ARGV[2] == '0' then return redis.call('DEL', muted) end
return redis.call('SET', muted, 1, 'EX', FOLLOWED)
