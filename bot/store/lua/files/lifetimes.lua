-- The PTTL of each of these keys, which share a hash tag.
local lifetimes = {}
for i, key in ipairs(ARGV) do lifetimes[i] = redis.call('PTTL', key) end
return lifetimes
