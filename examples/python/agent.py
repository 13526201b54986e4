"""A guarded agent that needs only the standard library. Run: python3 agent.py [SESSION]

Its model is a stand-in that audits invoices: put your provider's call in call_model.
"""

import asyncio
import http.client
import json
import os
import sys
import time
import urllib.error
import urllib.request
import uuid
from typing import Any

Json = dict[str, Any]

URL = os.environ.get("REINS_URL", "http://127.0.0.1:4748") + "/v1/events"
SESSION = sys.argv[1] if len(sys.argv) > 1 else "python-1"
WHO = {"session": SESSION, "agent": "python-example", "task": "Audit this month's invoices"}
MODEL = "gpt-4o"
PATIENCE = 30  # seconds without a guard before the agent stops


class Stop(Exception):
    """The agent must end now."""


def post(event: Json) -> Json:
    """Return the verdict on an event. Its id makes the retries harmless."""
    body = json.dumps({**WHO, "id": uuid.uuid4().hex, **event}).encode()
    headers = {"Content-Type": "application/json"}
    if token := os.environ.get("REINS_TOKEN"):
        headers["X-Reins-Token"] = token
    give_up = time.monotonic() + PATIENCE
    while True:
        try:
            with urllib.request.urlopen(urllib.request.Request(URL, body, headers), timeout=5) as reply:
                verdict: Json = json.load(reply)
                return verdict
        except (OSError, http.client.HTTPException) as error:
            if isinstance(error, urllib.error.HTTPError) and error.code < 500 and error.code != 429:
                raise ValueError(f"reins refused the event: {error.read().decode()}") from None
            if time.monotonic() > give_up:
                raise ConnectionError(f"no guard answers at {URL}: {error}") from None
            time.sleep(0.5)


async def ask(**event: Any) -> Json:
    return await asyncio.to_thread(post, event)


async def leave(**event: Any) -> Json:
    """Ask until the answer is neither wait nor pause."""
    said = ""
    while (verdict := await ask(**event))["action"] in ("wait", "pause"):
        if verdict["message"] != said:
            said = verdict["message"]
            print(f"{verdict['action']}: {said}")
        await asyncio.sleep(verdict["retry_after_ms"] / 1000)
    if verdict["action"] == "kill":
        raise Stop(verdict["message"])
    return verdict


async def unless_killed(work: "asyncio.Task[Json]") -> Json:
    """HTTP cannot push a kill, so ask for the status while work is in flight."""
    try:
        while not (await asyncio.wait([work], timeout=0.5))[0]:
            verdict = await ask(type="status")
            if verdict["state"] == "killed" and not work.done():
                raise Stop(verdict["message"])
        return work.result()
    finally:
        work.cancel()


async def use(tool: Json) -> Json:
    """Run one tool, once it is allowed, and return its result."""
    verdict = await leave(type="tool", tools=[tool])
    if verdict["action"] in ("deny", "wrap_up"):
        return {"ok": False, "result": "Not run: " + verdict["message"]}
    limit = verdict.get("tool_timeout_ms", 0) / 1000 or None
    try:
        return await unless_killed(asyncio.create_task(asyncio.wait_for(run_tool(tool), limit)))
    except asyncio.TimeoutError:
        return {"ok": False, "result": "The tool timed out"}


async def work() -> str:
    rounds: list[Json] = []
    while True:
        call = uuid.uuid4().hex
        verdict = await leave(type="check", call=call, model=MODEL)
        last = verdict["action"] == "wrap_up"
        if "advice" in verdict:  # for "compact", a real agent would summarise what it drops
            del rounds[: -verdict["keep_rounds"]]
        warning = verdict.get("message", "") if verdict.get("reason") != "history" else ""
        notice = f"{warning} {verdict.get('hint', '')}".strip()

        reply = await unless_killed(asyncio.create_task(call_model(rounds, notice, tools=not last)))
        after = await ask(type="step", call=call, model=MODEL, **reply)
        if last:
            print(reply["text"], verdict.get("handover", ""))
            raise Stop(after.get("message", ""))
        if not reply["tools"]:
            return str(reply["text"])
        for tool in reply["tools"]:
            tool |= await use(tool)
            await ask(type="step", call=call, tools=[tool])
            print(tool["name"], "->", tool["result"])
        rounds.append(reply)


async def main() -> int:
    try:
        print(await work())
        outcome = "success"
    except Stop as why:
        print("stopped:", why)
        outcome = "stopped"
    await ask(type="end", outcome=outcome)
    return 0 if outcome == "success" else 1


# The stand-ins.

INVOICES = (
    "paper, paid on time; hosting, billed twice; legal advice, no purchase order; chairs, delivered late; "
    "train tickets, receipts attached; catering, above the limit; cleaning, yearly contract; "
    "laptops, serial numbers missing; translation, paid in euros; insurance, premium raised"
).split("; ")


async def call_model(rounds: list[Json], notice: str, tools: bool) -> Json:
    if notice:
        print("told:", notice)
    await asyncio.sleep(2)
    read = rounds[-1]["tools"][0]["args"]["number"] if rounds else 0
    usage = {"input_tokens": 3000 + 1500 * len(rounds), "output_tokens": 150}
    if not tools or read == len(INVOICES):
        return {"usage": usage, "text": f"I have read {read} of {len(INVOICES)} invoices.", "tools": []}
    # Add "write": True to a tool with side effects, and it waits for `reins approve`.
    return {"usage": usage, "tools": [{"id": uuid.uuid4().hex, "name": "read_invoice", "args": {"number": read + 1}}]}


async def run_tool(tool: Json) -> Json:
    return {"ok": True, "result": INVOICES[tool["args"]["number"] - 1]}


if __name__ == "__main__":
    try:
        sys.exit(asyncio.run(main()))
    except (ConnectionError, ValueError) as problem:
        sys.exit(str(problem))
