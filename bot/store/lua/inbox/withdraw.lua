-- Removes one person's messages from behind the head of a queue. Returns how many.
--include inbox
local name, author, withdrawn = ARGV[1], ARGV[2], 0
for position, entry in ipairs(redis.call('XRANGE', queue_of(name), '-', '+')) do
  if position > 1 and cjson.decode(entry[2][2]).author.id == author then
    withdrawn = withdrawn + redis.call('XDEL', queue_of(name), entry[1])
    redis.call('HINCRBY', prefix .. 'waiting', channel_of(name), -1)
  end
end
return withdrawn
