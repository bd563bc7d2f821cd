local prefix, account, ref, window = KEYS[1], ARGV[1], ARGV[2], ARGV[3]
return redis.call('ZREM', prefix .. 'asked:' .. account .. ':' .. window, ref)
