"""Usage: sdks.py API plain|stream. Calls a model until it asks for no tool, then prints its text."""

import sys

PROMPT = "Look it up."


def chat(stream: bool) -> tuple[bool, str]:
    import openai

    completions = openai.OpenAI().chat.completions
    if stream:
        with completions.stream(model="gpt-4o", messages=[{"role": "user", "content": PROMPT}]) as events:
            streamed = events.get_final_completion().choices[0].message
        return bool(streamed.tool_calls), streamed.content or ""
    said = completions.create(model="gpt-4o", messages=[{"role": "user", "content": PROMPT}]).choices[0].message
    return bool(said.tool_calls), said.content or ""


def responses(stream: bool) -> tuple[bool, str]:
    import openai
    from openai.types.responses import Response

    client = openai.OpenAI()
    reply: Response
    if stream:
        with client.responses.stream(model="gpt-4o", input=PROMPT) as events:
            for event in events:
                if event.type == "response.failed":
                    sys.exit(str(event.response.error))
            reply = events.get_final_response()
    else:
        reply = client.responses.create(model="gpt-4o", input=PROMPT)
    return any(item.type == "function_call" for item in reply.output), reply.output_text


def messages(stream: bool) -> tuple[bool, str]:
    import anthropic
    from anthropic.types import Message, MessageParam

    api = anthropic.Anthropic().messages
    history: list[MessageParam] = [{"role": "user", "content": PROMPT}]
    reply: Message
    if stream:
        with api.stream(model="claude-sonnet-4-6", max_tokens=100, messages=history) as events:
            reply = events.get_final_message()
    else:
        reply = api.create(model="claude-sonnet-4-6", max_tokens=100, messages=history)
    return reply.stop_reason == "tool_use", "".join(block.text for block in reply.content if block.type == "text")


def gemini(stream: bool) -> tuple[bool, str]:
    from google import genai

    with genai.Client() as client:
        if stream:
            chunks = list(client.models.generate_content_stream(model="gemini-2.5-flash", contents=PROMPT))
        else:
            chunks = [client.models.generate_content(model="gemini-2.5-flash", contents=PROMPT)]
    parts = [part for chunk in chunks for part in chunk.parts or []]
    return any(part.function_call for part in parts), "".join(part.text or "" for part in parts)


if __name__ == "__main__":
    call = {"chat": chat, "responses": responses, "anthropic": messages, "gemini": gemini}[sys.argv[1]]
    wants_tool, text = True, ""
    while wants_tool:
        wants_tool, text = call(sys.argv[2] == "stream")
    print(text)
