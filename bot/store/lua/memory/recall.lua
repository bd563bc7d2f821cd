-- What a prompt holds whatever the question, in one round trip whose cost does not grow with the history.
--include room
local room, thread, retention = KEYS[1], ARGV[1], tonumber(ARGV[2])
prune(room, retention)

local dialogue, others, in_dialogue = newest(room, 'thread:' .. thread, 40), {}, {}
for _, id in ipairs(dialogue) do in_dialogue[id] = true end
for _, id in ipairs(newest(room, 'exchange', 40)) do
  if #others < 6 and not in_dialogue[id] then others[#others + 1] = id end
end

local summary = redis.call('HMGET', room .. 'summary', 'text', 'through')
return {
  data_of(room, dialogue),
  data_of(room, others),
  data_of(room, newest(room, 'note', 30)),
  tally(room, 'exchange') + tally(room, 'note'),
  data_of(room, newest(room, 'files:' .. thread, 20)),
  summary[1] or '',
  tally(room, 'exchange', summary[2]),
  redis.call('HGETALL', room .. 'erased'),
  now,
}
