-- Reads one value, so that a running turn can wait out an outage here too.
return redis.call(ARGV[1], KEYS[1], unpack(ARGV, 2))
