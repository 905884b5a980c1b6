"""Two-phase commit with presumed abort, for `lockstep fuzz 2pc --exec`.

The coordinator logs only commits. A bank in doubt repeats its vote until it hears the outcome.

With --bug, a bank answers a read with a read-only vote and keeps no lock. A transfer can then
slip between one bank's answer and the next, and the reader sees money that never was.
"""

import json
import sys

BUG = "--bug" in sys.argv


def send(to, **message):
    return {"send": message, "to": to}


def emit(event, **fields):
    return {"emit": {"event": event, **fields}}


class Coordinator:
    def start(self, log, **_):
        self.committed = {record["commit"] for record in log}
        self.voting = {}
        for record in log:
            yield emit("decide", txn=record["commit"], outcome="commit")

    def message(self, sender, message):
        if message["type"] == "request":
            yield from self.begin(sender, message["txn"], message["branches"])
        else:
            yield from self.count(sender, message["txn"], message["vote"], message["balances"])

    def timer(self, txn):
        yield from self.decide(txn, "abort")

    def begin(self, client, txn, branches):
        votes = {branch["node"]: None for branch in branches}
        self.voting[txn] = {"client": client, "votes": votes, "balances": {}}
        for branch in branches:
            yield send(branch["node"], type="prepare", txn=txn, changes=branch["changes"])
        yield {"set_timer": txn, "after_ms": 500}

    def count(self, bank, txn, vote, balances):
        ballot = self.voting.get(txn)
        if ballot is None:
            if vote == "yes":
                yield send(bank, type="commit" if txn in self.committed else "abort", txn=txn)
            return
        ballot["votes"][bank] = vote
        ballot["balances"].update(balances)
        if vote == "no":
            yield from self.decide(txn, "abort")
        elif all(ballot["votes"].values()):
            self.committed.add(txn)
            yield {"force": {"commit": txn}}
            yield from self.decide(txn, "commit")

    def decide(self, txn, outcome):
        ballot = self.voting.pop(txn)
        yield {"cancel_timer": txn}
        yield emit("decide", txn=txn, outcome=outcome)
        yield send(ballot["client"], txn=txn, outcome=outcome, balances=ballot["balances"])
        for bank, vote in ballot["votes"].items():
            if vote == "yes":
                yield send(bank, type=outcome, txn=txn)


class Bank:
    def start(self, accounts, log, **_):
        self.accounts = accounts
        self.in_doubt = {}  # Each branch's changes. Their accounts are locked.
        self.voted = set()
        for record in log:
            self.apply(record)
            if record["state"] == "commit":  # The crash may have come before this was reported.
                yield emit("finish", txn=record["txn"], outcome="commit")
        yield emit("recover", prepared=list(self.in_doubt))
        for txn in self.in_doubt:
            yield from self.timer(txn)

    def message(self, sender, message):
        kind, txn = message["type"], message["txn"]
        if kind == "prepare" and txn not in self.voted:
            yield from self.prepare(txn, message["changes"])
        elif kind != "prepare" and txn in self.in_doubt:
            yield self.force(txn=txn, state=kind)
            yield emit("finish", txn=txn, outcome=kind)
            yield {"cancel_timer": txn}

    def timer(self, txn):
        yield self.vote(txn, "yes", self.in_doubt[txn])
        yield {"set_timer": txn, "after_ms": 200}

    def prepare(self, txn, changes):
        locked = {account for held in self.in_doubt.values() for account in held}
        if any(a in locked or self.accounts[a] + change < 0 for a, change in changes.items()):
            vote = "no"
        elif BUG and not any(changes.values()):
            vote = "read-only"
        else:
            vote = "yes"
        # Even a no is forced, or a repeated prepare could get a yes after a crash.
        yield self.force(txn=txn, state=vote, changes=changes)
        yield emit("vote", txn=txn, vote=vote)
        yield self.vote(txn, vote, changes)
        if vote == "yes":
            yield {"set_timer": txn, "after_ms": 200}

    def vote(self, txn, vote, accounts):
        balances = {account: self.accounts[account] for account in accounts}
        return send("tc", type="vote", txn=txn, vote=vote, balances=balances)

    def force(self, **record):
        self.apply(record)
        return {"force": record}

    def apply(self, record):
        """Makes every change of state, so that replaying the log rebuilds the bank."""
        txn, state = record["txn"], record["state"]
        self.voted.add(txn)
        if state == "yes":
            self.in_doubt[txn] = record["changes"]
        elif state == "abort":
            del self.in_doubt[txn]
        elif state == "commit":
            for account, change in self.in_doubt.pop(txn).items():
                self.accounts[account] += change


def answer(nodes, line):
    match line:
        case {"input": "hello"}:
            return {"reads": True}
        case {"input": "start", "node": name, "role": role}:
            nodes[name] = Coordinator() if role == "coordinator" else Bank()
            return {"effects": list(nodes[name].start(**line))}
        case {"input": "message", "node": name, "from": sender, "message": message}:
            return {"effects": list(nodes[name].message(sender, message))}
        case {"input": "timer", "node": name, "timer": timer}:
            return {"effects": list(nodes[name].timer(timer))}
        case {"input": "balances", "node": name}:
            return {"balances": nodes[name].accounts}


if __name__ == "__main__":
    nodes = {}
    for text in sys.stdin:
        print(json.dumps(answer(nodes, json.loads(text))), flush=True)
