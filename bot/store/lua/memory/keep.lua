--include clock
--include room
keep(1)
