-- Takes pairs of a file and its key's PTTL: frees the files that are gone, and notes when the others expire.
--include files
for i = 1, #ARGV, 2 do
  local file, lifetime = ARGV[i], tonumber(ARGV[i + 1])
  local bytes, owner = entry(file)
  if lifetime == -2 then
    release(file)
  elseif bytes then
    redis.call('HSET', files, file, bytes .. ' ' .. owner .. ' 0')
    -- A file that is kept for good may have a time limit for a while, as removed data has until `undo`.
    if lifetime >= 0 and redis.call('ZSCORE', expiry, file) ~= 'inf' then
      redis.call('ZADD', expiry, now + lifetime, file)
    end
  end
end
expire_with_the_last_file()
