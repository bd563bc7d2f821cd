-- A token bucket kept as one number: the time when it will be full again. Returns the milliseconds
-- to wait. With `book`, the token is taken now, and the caller uses it after the wait.
local interval, burst, book = tonumber(ARGV[1]), tonumber(ARGV[2]), ARGV[3] == '1'
local full = math.max(tonumber(redis.call('GET', KEYS[1]) or 0), now) + interval
local wait = math.max(math.ceil(full - now - burst * interval), 0)
if wait == 0 or book then redis.call('SET', KEYS[1], full, 'PX', math.ceil(full - now)) end
return wait
