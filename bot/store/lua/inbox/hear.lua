-- Someone spoke in a thread, not to the bot. Returns whether the bot has joined that thread.
-- `asker:THREAD` marks who opened it with a question in a help channel. Anyone else's word mutes it.
--include inbox
local thread, speaker = ARGV[1], ARGV[2]
local asker = redis.call('GET', prefix .. 'asker:' .. thread)
if asker and asker ~= speaker then
  redis.call('SET', prefix .. 'muted:' .. thread, 1, 'EX', FOLLOWED)
  redis.call('DEL', prefix .. 'asker:' .. thread)
end
return redis.call('EXISTS', prefix .. 'joined:' .. thread)
