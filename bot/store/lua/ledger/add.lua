--include ledger
local day = prefix .. 'spent:' .. ARGV[1]
for i = 2, #ARGV, 2 do redis.call('HINCRBY', day, ARGV[i], ARGV[i + 1]) end
redis.call('EXPIRE', day, KEPT)
