"""Whether everyone who can see an answer may read a channel's history. The bot can't list members."""

from collections.abc import Collection

import discord

_VIEW = discord.Permissions(view_channel=True)
_HISTORY = discord.Permissions(read_message_history=True)
READ = _VIEW | _HISTORY

Channel = discord.abc.GuildChannel
_Overwrites = dict[int, tuple[int, int]]  # what is allowed and denied, by the id of a role or person


def roles_keep_out(source: Channel, here: Channel) -> bool:
    """Whether some mix of roles can view `here` and not read `source`.

    Pairs cover every mix: it takes at most one role to get in here, and one to be denied there.
    """
    roles, ours, theirs = here.guild.roles, _overwrites(here), _overwrites(source)
    denied = [role for role in roles if role.is_default() or theirs.get(role.id, (0, 0))[1] & READ.value]
    mixes = ({here.guild.default_role, one, other} for one in roles for other in denied)
    return any(_grants(ours, mix, _VIEW) and not _grants(theirs, mix, READ) for mix in mixes)


def singled_out(source: Channel, here: Channel) -> set[int]:
    """The people whom an overwrite of their own may let in here, and leave unable to read there."""
    server, theirs = here.guild, _overwrites(source)
    let_in = {id for id, (allow, _) in _overwrites(here).items() if allow & _VIEW.value}
    denied = {id for id, (_, deny) in theirs.items() if deny & READ.value}
    if server.default_role.permissions.read_message_history and not any(
        deny & _HISTORY.value for _, deny in theirs.values()
    ):  # then it is enough to be let in there too
        let_in -= {id for id, (allow, _) in theirs.items() if allow & _VIEW.value}
    return (let_in | denied) - {role.id for role in server.roles}


def _overwrites(channel: Channel) -> _Overwrites:
    pairs = {target.id: overwrite.pair() for target, overwrite in channel.overwrites.items()}
    return {id: (allow.value, deny.value) for id, (allow, deny) in pairs.items()}


def _grants(overwrites: _Overwrites, roles: Collection[discord.Role], wanted: discord.Permissions) -> bool:
    """Discord's order: the roles' permissions, the overwrite for @everyone, then those of the other roles."""
    granted = 0
    for role in roles:
        granted |= role.permissions.value
    if discord.Permissions(granted).administrator:
        return True
    for everyone in (True, False):
        layer = [overwrites.get(role.id, (0, 0)) for role in roles if role.is_default() is everyone]
        for _, deny in layer:
            granted &= ~deny
        for allow, _ in layer:
            granted |= allow
    return granted & wanted.value == wanted.value
