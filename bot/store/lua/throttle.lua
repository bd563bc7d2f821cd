-- A token bucket kept as one number: the time when it will be full again. Returns the milliseconds
-- to wait. A forced turn is always taken, and leaves at most a minute's debt.
--include clock
local interval, burst, forced = tonumber(ARGV[1]), tonumber(ARGV[2]), ARGV[3] == '1'
local full = math.max(tonumber(redis.call('GET', KEYS[1]) or 0), now) + interval
local wait = full - now - burst * interval
if wait > 0 and not forced then return math.ceil(wait) end
if wait > 60000 then return 0 end
redis.call('SET', KEYS[1], full, 'PX', math.ceil(full - now))
return 0
