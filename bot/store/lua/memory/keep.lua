--include room
keep(1)
