"""The pages of a day. A page after the first is given only what it shows, so that a turn elsewhere leaves it alone."""

from pathlib import Path
from typing import cast

from daymem.publish.output import built_day
from daymem.publish.page import Context, Page
from daymem.publish.resume import resume_command
from daymem.publish.talk import Talk, by_project, talks_by_page
from daymem.search.sections import message_url
from daymem.site import paths
from daymem.site.conversations import dated_conversations
from daymem.site.day import day_pictures
from daymem.site.day_commits import with_their_commits
from daymem.site.shapes import PublishedDay, PublishedMessage

FOLDED_CHARACTERS, FOLDED_LINES = 1500, 40  # for users' templates, which fold a message whole
# What a later page keeps of the day, and of the context that `Contents.day_pages` has made.
DAY_ON_EVERY_PAGE = ("date", "title", "by", "restBy", "edited", "inProgress", "expired", "private")
CONTEXT_ON_EVERY_PAGE = ("date", "previous", "next", "otherDays")


def split_into_pages(site: Path, page: Page, resume_programs: dict[str, str]) -> list[Page]:
    """`page` stands for a whole day, and holds what the other days tell of it. Its own data is read from the site."""
    day = built_day(site, str(page.context["date"]))
    talks = talks_by_page(day)
    names = [paths.day_page(day["date"], number) for number in range(1, max(talks, default=1) + 1)]
    folders: dict[str, str] = {}
    for message in day["messages"]:
        folders.setdefault(message["session"], message.get("folder", ""))

    pages = []
    for number, name in enumerate(names, 1):
        its_talks = talks.get(number, [])
        context: Context = {"number": number, "pages": names, "talks": its_talks}
        context["resume"] = {
            talk.session: resume_command(
                resume_programs.get(talk.first["source"], ""), talk.session, folders.get(talk.session, "")
            )
            for talk in its_talks
        }
        if number == 1:
            # The day's stamp in `page` covers all that is added here.
            context |= page.context | _whole_day(day)
            pages.append(Page(name, page.template, context, dict.fromkeys(["day", "talks", "gists", "overview"])))
        else:
            context |= {key: page.context[key] for key in CONTEXT_ON_EVERY_PAGE}
            context["day"] = {key: value for key, value in day.items() if key in DAY_ON_EVERY_PAGE}
            pages.append(Page(name, page.template, context))
    return pages


def _whole_day(day: PublishedDay) -> Context:
    by_id = {message["id"]: message for message in day["messages"]}
    events = []
    for event in day["events"]:
        url = message_url(day["date"], by_id[event["message"]]) if event["message"] else None
        events.append({**event, "url": url})
    return {
        "day": {**day, "events": events},
        "pictures": day_pictures(day),
        "gists": {conversation["session"]: conversation for conversation in dated_conversations(day)},
        "overview": by_project(with_their_commits(day.get("conversations", []), day.get("private", ()))),
    }


def for_own_templates(page: Page) -> Page:
    """Add what only users' templates take: the page's messages by session, and on a later page as those of the day."""
    sessions = []
    messages = []
    for talk in cast(list[Talk], page.context["talks"]):
        sessions.append([{**message, "folded": _is_long(message)} for message in talk.messages])
        messages += sessions[-1]
    day = {"messages": messages, **cast(Context, page.context["day"])}
    return page._replace(context=page.context | {"sessions": list(filter(None, sessions)), "day": day})


def _is_long(message: PublishedMessage) -> bool:
    return len(message["text"]) > FOLDED_CHARACTERS or message["text"].count("\n") > FOLDED_LINES
