-- An erase removes the lock, so a summary of erased text is never written.
-- A summary expires with the oldest exchange in it, and is then made anew from those that remain.
--include room
local room, summary = KEYS[1], KEYS[1] .. 'summary'
local token, text, first, last, retention, built_on_earlier = unpack(ARGV)
if redis.call('GET', room .. 'summarising') ~= token then return end
redis.call('DEL', room .. 'summarising')
if built_on_earlier == '1' and redis.call('EXISTS', summary) == 0 then return end
redis.call('HSET', summary, 'text', text, 'through', last)
redis.call('HSETNX', summary, 'since', first)
redis.call('PEXPIREAT', summary, time_of(redis.call('HGET', summary, 'since')) + retention)
