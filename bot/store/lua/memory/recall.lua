-- Everything that a prompt may hold, in one round trip whose cost does not grow with the history.
--include room
local room, thread, retention = KEYS[1], ARGV[1], tonumber(ARGV[2])
prune(room, retention)

local dialogue, others, at_hand = newest(room, 'thread:' .. thread, 40), {}, {}
for _, id in ipairs(dialogue) do at_hand[id] = true end
for _, id in ipairs(newest(room, 'exchange', 40)) do
  if #others < 6 and not at_hand[id] then others[#others + 1], at_hand[id] = id, true end
end

-- A word that few items share says more about them.
local total, scores, related = tally(room, 'all'), {}, {}
for i = 3, #ARGV do
  local matches = tally(room, ARGV[i])
  if matches > 0 and (matches <= 50 or matches < total / 2) then
    for _, id in ipairs(newest(room, ARGV[i], 50)) do
      if not scores[id] then related[#related + 1] = id end
      scores[id] = (scores[id] or 0) + math.log(1 + total / matches)
    end
  end
end
table.sort(related, function(a, b) return scores[a] > scores[b] or (scores[a] == scores[b] and a > b) end)

-- What is at hand may not all fit the prompt, so its best matches count too, but crowd out no others.
local best, places = {}, {[true] = 3, [false] = 5}
for _, id in ipairs(related) do
  local kind = at_hand[id] or false
  if places[kind] > 0 then best[#best + 1], places[kind] = id, places[kind] - 1 end
end

local summary = redis.call('HMGET', room .. 'summary', 'text', 'through')
return {
  data_of(room, dialogue),
  data_of(room, others),
  data_of(room, newest(room, 'note', 30)),
  data_of(room, best),
  data_of(room, newest(room, 'files:' .. thread, 20)),
  summary[1] or '',
  tally(room, 'exchange', summary[2]),
  redis.call('HGETALL', room .. 'erased'),
  now,
}
