-- How many items carry a tag, and one field of the newest.
--include room
local room, tag, field, found = KEYS[1], ARGV[1], ARGV[2], {}
prune(room, tonumber(ARGV[4]))
for _, id in ipairs(newest(room, tag, ARGV[3])) do
  found[#found + 1] = redis.call('HGET', room .. 'item:' .. id, field) or nil
end
return {tally(room, tag), found}
