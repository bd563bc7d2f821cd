--include clock
return now
