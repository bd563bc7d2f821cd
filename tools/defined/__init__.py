"""Tools that need no code: data, agents and chains, defined from chat or in the TOML file."""
