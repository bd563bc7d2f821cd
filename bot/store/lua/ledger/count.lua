--include ledger
local day = prefix .. 'spent:' .. ARGV[1]
redis.call('HSET', day, ARGV[2], ARGV[3])
for i = 4, #ARGV, 2 do redis.call('HINCRBY', day, ARGV[i], ARGV[i + 1]) end
redis.call('EXPIRE', day, KEPT)
