"""A deadlock detector that chases edges, for `lockstep fuzz cmh --exec`.

A probe goes from a waiter's home to the site where it waits, on to each blocker's home, and so
on. It visits only transactions older than its sender, so the youngest on a cycle is the victim.

The edges that a probe has passed may never have stood at the same time. So it goes round twice:
no edge ever comes back, and therefore all of them stood between the two laps. With --bug it
trusts the first lap, and kills transactions that were never deadlocked.

A probe carries all that is needed, so the nodes keep no state.
"""

import json
import sys

BUG = "--bug" in sys.argv
TIMER = {"set_timer": "probe", "after_ms": 100}


def probe(to, path, first_lap):
    """The path lists requests: a waiter, its blocker, the blocker's own wait, and so on."""
    if first_lap is None or first_lap[: len(path)] == path:
        yield {"send": {"path": path, "first_lap": first_lap}, "to": to}


def launch(transactions):
    """Probes may be lost, so they are sent for as long as anything waits."""
    waits = [txn["waits"] for txn in transactions if txn["waits"]]
    for request in waits:
        yield from probe(request["site"], [request], None)
    if waits:
        yield TIMER


def at_site(edges, path, first_lap):
    for edge in edges:
        blocker = edge["blocker"]
        if edge["waiter"] == path[-1] and blocker["age"] <= path[0]["age"]:
            yield from probe(blocker["home"], path + [blocker], first_lap)


def at_home(transactions, path, first_lap):
    origin, blocker = path[0], path[-1]
    for txn in transactions:
        waits = txn["waits"]
        if not waits or not (blocker == waits or blocker["id"] in txn["holds"]):
            continue
        if waits not in path[::2]:
            yield from probe(waits["site"], path + [waits], first_lap)
        elif waits == origin and (path == first_lap or BUG):
            yield {"kill": txn["txn"]}
        elif waits == origin:
            yield from probe(origin["site"], [origin], path)


def effects(line):
    match line:
        case {"input": "blocked", "transactions": _}:
            yield TIMER
        case {"input": "timer", "transactions": transactions}:
            yield from launch(transactions)
        case {"input": "message", "message": message, "edges": edges}:
            yield from at_site(edges, **message)
        case {"input": "message", "message": message, "transactions": transactions}:
            yield from at_home(transactions, **message)


if __name__ == "__main__":
    for text in sys.stdin:
        print(json.dumps({"effects": list(effects(json.loads(text)))}), flush=True)
