-- The four modules, as one would write them in Lua.
function echo(input) return input end

function add(input)
  if #input < 8 then return 0 end
  local first, second = string.unpack("<i4i4", input)
  return first + second
end

function uppercase(input) return input:upper() end

function fnv1a(input)
  local hash, byte = 0xCBF29CE484222325, string.byte
  for i = 1, #input do hash = (hash ~ byte(input, i)) * 0x100000001B3 end
  return hash
end
