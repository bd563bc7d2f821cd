"""`help` and `status`."""

from bot.channel.rules import TERMINAL
from bot.commands.context import CommandContext
from bot.commands.parse import usage
from bot.commands.table import argument, command
from bot.common.errors import Refused, StoreFull
from bot.common.wording import count, duration, hint
from bot.platform import CommandReply
from bot.reply.markdown import escape_markdown


@command("help")
async def show_help(
    context: CommandContext, topic: str = argument("A command or a group of commands", "", rest=True)
) -> CommandReply:
    """List the commands, or explain some of them"""
    commands = [command for command in context.commands if not command.hidden]
    groups: dict[tuple[bool, str], list[str]] = {}
    for listed in commands:
        group, _, word = listed.name.partition(" ")
        groups.setdefault((listed.admin, group), []).append(word)

    if topic := " ".join(topic.lower().removeprefix("/").split()):
        chosen = [command for command in commands if f"{command.name} ".startswith(f"{topic} ")]
        if not chosen:
            raise Refused(f"There is no such command. {hint(topic, {group: None for _, group in groups})}")
        lines = []
        for listed in chosen:
            lines.append(f"- `{usage(listed)}`: {listed.help}{' (admins)' if listed.admin else ''}.")
            if len(chosen) == 1:
                fields = listed.arguments.model_fields
                lines += [f"  - {name}: {field.description}" for name, field in fields.items()]
        return CommandReply("\n".join(lines), private=False)

    for_admins = [
        f"`{group} {'|'.join(words)}`".replace(" `", "`") for (admin, group), words in groups.items() if admin
    ]
    how = "Type a question, or a command such as `/tools list`."
    if context.where.platform != TERMINAL:
        how = "Mention me to ask. Commands go like `/threadhand help`, or `@Threadhand /help` in a thread."
    lines = [
        how,
        "\n**Anyone**",
        *(f"- `{usage(command)}`: {command.help}" for command in commands if not command.admin),
        "\n**Admins** (`help tools` explains a group)",
        ", ".join(for_admins),
    ]
    return CommandReply("\n".join(lines), private=False)


@command("status")
async def status(context: CommandContext) -> CommandReply:
    """Show the model, tools and memory in use here"""
    rules = context.rules
    remembered, _latest = await context.store.memory.exchanges(context.where, 0, rules.retention)
    tools = [f"`{name}`" for name, grant in rules.policy().grants.items() if not grant.tool.needs_attachments]
    caveats = await context.services.models.caveats(rules.model)
    paused = context.origin("paused", "")
    lines = [
        f"**Paused** ({paused})" if paused else "**Ready**",
        f"- Model: `{rules.model}`" + (f" ({'; '.join(caveats)})" if caveats else ""),
        f"- Tools: {', '.join(tools) or 'none'}",
        f"- Memory: {count(remembered, 'exchange')}, each kept for {duration(rules.retention)}",
        f"- Time zone: {escape_markdown(rules.timezone)}",
        f"- Questions under way: {len(await context.store.inbox.open_turns(context.where))}",
        *(f"- Budget: {budget.describe()}" for budget in rules.budgets),
    ]
    if await context.store.is_full(context.where):
        lines[0] = f"**Not taking questions.** {StoreFull()}"
    if problems := context.services.toolkit.problems():
        lines.append(
            f"- ⚠️ {count(len(problems), 'problem')} with the operator's tools; see `threadhand doctor`"
        )
    return CommandReply("\n".join(lines), private=False)
