"""Sessions whose edits really change a `Shop`'s files, and what `why` then answers."""


class Talk:
    def __init__(self, shop, name, folder=None, branch=None):
        self.shop, self.folder = shop, folder or shop.folder
        self.session = shop.session(name, branch)
        self.session.shared["cwd"] = self.folder.as_posix()

    def turn(self, request, path=None, text=None, report="Done."):
        """Without a text, the edit adds a line that shares no word with anything."""
        self.session.time = max(self.session.time, self.shop.time)
        self.session.user(request)
        if path:
            text = text or f"v{self.session.name}{len(self.session.rows)} = 1\n"
            (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
            with (self.folder / path).open("a", encoding="utf-8", newline="") as file:
                file.write(text)
            self.session.edit(path, old="", new=text)
        self.session.agent(report)
        return self

    def end(self):
        self.session.give(self.shop.user)
        self.shop.time = self.session.time
        return self


def changes(shop, place, *options, run=True):
    if run:
        shop.user("run")
    return shop.user.json("why", shop.folder / place, *options)["changes"]


def quotes(change):
    return [passage["text"] for passage in change["passages"]]


def sessions(shop, place, run=True):
    return [change["sessions"] for change in changes(shop, place, run=run)]
