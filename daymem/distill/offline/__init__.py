"""The embedded distiller. It picks from what was said and done, using only that day and fixed word tables."""

from daymem.core.shapes import Action, DayEntry, Event, Message
from daymem.core.text import is_chinese, one_line
from daymem.distill.offline.chat import MOST_EVENTS, describe_chats, longest_event, longest_title


def distill_offline(messages: list[Message]) -> DayEntry:
    return describe_chats(messages).entry


def entry_of_actions(actions: list[Action]) -> DayEntry:
    """For a day on which an agent worked on and nobody spoke."""
    lines = [action.detail if action.kind == "commit" else action.target for action in actions if action.ok]
    events = [Event(one_line(line, longest_event(is_chinese(line)))) for line in dict.fromkeys(lines)][:MOST_EVENTS]
    title = events[0].text if events else one_line(actions[0].target, longest_title(chinese=False))
    return DayEntry(title=title, summary="\n\n".join(event.text for event in events) or title, events=events)
