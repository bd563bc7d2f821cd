--include inbox
if not holds(ARGV[1], ARGV[2]) then return false end
return remove_head(ARGV[1])
