"""A week of work, and a model's good answer about it."""

from support.model import report_json, strings_in

LINK = "https://github.com/acme/shop/pull"
COUPONS = "Checkout takes coupon codes, which 40 shops had asked for"
GOOD = [
    ("done", ["t1"], f"{COUPONS}."),
    ("done", ["t2", "t3"], "VAT is rounded per line (#119); the footer is mended"),
    ("unmerged", ["t4"], "Partial refunds are half built"),
    ("decided", ["t1"], "One code an order, to keep totals simple"),
    ("followUp", ["t2"], "Tell the accountant"),
]


def deliver(shop, number, name, request, message, files=4):
    shop.branch(name)
    shop.work(name, request, *(f"{name}/{file}.py" for file in range(files)))
    shop.commit_all(message)
    shop.commit(f"Tidy {name}")
    shop.merge(name, f"Merge pull request #{number} from acme/{name}\n\n{message.splitlines()[0]}")


def with_a_week(shop, user, endpoint):
    """Two weighty tasks that have landed, a small one, and a weighty one in progress."""
    shop.at("2026-09-08")
    message = "Add coupon codes\n\nOne code an order, as 40 shops asked.\n\nCo-Authored-By: Sam <sam@example.com>"
    deliver(shop, 118, "coupons", "Shops keep asking for vouchers", message)
    deliver(shop.at("2026-09-09"), 119, "vat", "The accountant is a cent off", "Round VAT per line")
    shop.at("2026-09-10").pull_request(120, "footer", "Fix footer links")
    shop.at("2026-09-11").branch("partial-refunds", *(f"Refunds, step {step}" for step in "abcd"))
    user("run")
    user.use_model(endpoint)
    endpoint.replies(report_json(*GOOD))
    return shop


def sent(endpoint):
    return "\n".join(strings_in(endpoint.requests))
