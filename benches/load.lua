-- wrk script. Arguments: a file of paths, a file of header blocks, and what to send:
-- "visit" (the paths in turn), "guess" (a new unknown code each time), or a JSON body with %d in it to post.
local paths, headers, mode, sent = {}, {}, nil, 0

function init(args)
  for line in io.lines(args[1]) do paths[#paths + 1] = line end
  for line in io.lines(args[2]) do headers[#headers + 1] = " HTTP/1.1\r\n" .. line:gsub("\t", "\r\n") .. "\r\n" end
  mode = args[3]
  math.randomseed(os.time())
  sent = math.random(1e9)
end

function request()
  sent = sent + 1
  local path, block = paths[sent % #paths + 1], headers[math.random(#headers)]
  if mode == "visit" then return "GET " .. path .. block .. "\r\n" end
  if mode == "guess" then return string.format("GET /x%x%s\r\n", sent, block) end
  local body = mode:format(sent)
  return "POST " .. path .. block .. "Content-Length: " .. #body .. "\r\n\r\n" .. body
end

function done(summary)
  local errors = summary.errors
  io.write(string.format("RESULT %d %d %d %d\n", summary.requests, summary.duration, errors.status,
    errors.connect + errors.read + errors.write + errors.timeout))
end
