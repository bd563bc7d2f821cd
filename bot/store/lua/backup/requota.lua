-- Counts these files in `used`, which the caller has emptied.
--include files
for _, file in ipairs(ARGV) do
  local bytes, owner = entry(file)
  if bytes and redis.call('ZSCORE', expiry, file) then charge(owner, bytes) else redis.call('HDEL', files, file) end
end
expire_with_the_last_file()
