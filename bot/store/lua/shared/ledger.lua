-- KEYS[1] is a workspace's prefix. `spent:DAY` and `spent:MONTH` count by "ACCOUNT|UNIT", and `held`
-- counts likewise what calls under way may yet cost. A hold is JSON: periods, accounts and amounts.
local prefix = KEYS[1]
local held, holds, deadlines = prefix .. 'held', prefix .. 'holds', prefix .. 'hold-deadlines'
local KEPT = 70 * 86400

local function add(key, charge, sign)
  for _, account in ipairs(charge.accounts) do
    for unit, amount in pairs(charge.amounts) do
      if amount ~= '0' and redis.call('HINCRBY', key, account .. '|' .. unit, sign .. amount) == 0 then
        redis.call('HDEL', key, account .. '|' .. unit)
      end
    end
  end
  redis.call('EXPIRE', key, KEPT)
end

local function spend(charge)
  for _, period in ipairs(charge.periods) do add(prefix .. 'spent:' .. period, charge, '') end
end

local function release(id)
  local hold = redis.call('HGET', holds, id)
  redis.call('ZREM', deadlines, id)
  if not hold then return false end
  hold = cjson.decode(hold)
  add(held, hold, '-')
  redis.call('HDEL', holds, id)
  return hold
end
