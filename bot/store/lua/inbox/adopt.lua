-- Returns 0 if it must be tried again: a worker is busy with the thread.
--include inbox
local name, thread = ARGV[1], thread_of(ARGV[1])
local score = redis.call('ZSCORE', due_of(thread), thread)
if not score then return 1 end
if tonumber(score) > now and redis.call('HEXISTS', turn_of(thread), 'token') == 1 then return 0 end
return adopt(thread, name) and 1 or 0
