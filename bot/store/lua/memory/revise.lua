-- Replaces one item, with its tags, if it is still there. The arguments are those of `keep`.
--include room
local room, id = ARGV[1], ARGV[6]
if redis.call('HEXISTS', room .. 'tags', id) == 1 then
  drop(room, id)
  keep(1)
end
