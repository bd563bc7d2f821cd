-- Removes one person's messages from behind the head of a queue. Returns how many.
--include inbox
local name, author, head, withdrawn = ARGV[1], ARGV[2], head_of(ARGV[1]), 0
for _, entry in ipairs(entries_of(name)) do
  if entry[1] ~= head[1] and author_of(entry) == author then
    remove(name, entry)
    withdrawn = withdrawn + 1
  end
end
return withdrawn
