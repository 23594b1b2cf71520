"""The tool for why a file or a line is as it is."""

from daymem.agent.answer import NO_DIARY, Answer
from daymem.diary.framing import frame
from daymem.diary.why.changes import Why
from daymem.diary.why.listing import list_changes, more_line
from daymem.operations.memory import Memory


def memory_why(memory: Memory, path: str, line: int = 0, offset: int = 0, cwd: str = "") -> Answer:
    if not memory.index:
        return NO_DIARY
    why = Why(memory.index, memory.may_be_forgotten, path, line or None, cwd)  # a model may pass 0 for no line
    listing = list_changes(why, offset)
    after = []
    if listing.next_offset:
        after.append(more_line(listing, "the same call with offset={}."))
    if listing.has_passages:
        after.append("Next: memory_read(date, message=…) for the talk around a passage.")
    if why.line:
        after.append("Without a line, it lists all changes of the file.")
    return Answer("\n".join([frame("\n".join(listing.lines)), *after]))
