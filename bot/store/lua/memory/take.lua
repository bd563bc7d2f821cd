-- Removes the item with this tag. Only one caller gets a 1.
--include room
local id = newest(KEYS[1], ARGV[1], 1)[1]
if not id then return 0 end
drop(KEYS[1], id)
return 1
