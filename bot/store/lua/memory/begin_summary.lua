-- Gives one worker the summary and the exchanges that it lacks. A failed try keeps the lock until it
-- expires, which delays the next.
--include room
local room, token = KEYS[1], ARGV[1]
if not redis.call('SET', room .. 'summarising', token, 'NX', 'EX', 600) then return false end
local summary = redis.call('HMGET', room .. 'summary', 'text', 'through')
return {summary[1] or '', data_of(room, newest(room, 'exchange', 100, summary[2]))}
