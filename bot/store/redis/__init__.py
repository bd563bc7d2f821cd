"""How Redis is reached: the client, the runner of scripts and the embedded server."""
