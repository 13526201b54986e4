"""A support agent whose OCR comes back empty, guarded by the reins proxy.

Its only tie to reins is one header, which makes each LangGraph thread a session.
"""

import sys

import openai
from langchain_core.messages import BaseMessage, HumanMessage, SystemMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition

INSTRUCTIONS = "You are a support agent. Read the order number from the photo, then look the order up."


@tool
def read_photo(name: str) -> str:
    """Return the text in a customer's photo."""
    return ""  # the photo is blurred


@tool
def query_order_status(order_id: str) -> str:
    """Return the status of an order."""
    return "shipped" if order_id.isdigit() else "400 Bad Request"


TOOLS = [read_photo, query_order_status]
MODEL = ChatOpenAI(model="gpt-4o").bind_tools(TOOLS)  # reads OPENAI_BASE_URL


def think(state: MessagesState, config: RunnableConfig) -> dict[str, list[BaseMessage]]:
    session = {"X-Reins-Session": config["configurable"]["thread_id"], "X-Reins-Agent": "support-bot"}
    return {"messages": [MODEL.invoke([SystemMessage(INSTRUCTIONS), *state["messages"]], extra_headers=session)]}


def main(thread_id: str) -> None:
    graph = StateGraph(MessagesState)
    graph.add_node("think", think)
    graph.add_node("tools", ToolNode(TOOLS))
    graph.add_edge(START, "think")
    graph.add_conditional_edges("think", tools_condition)
    graph.add_edge("tools", "think")
    ticket: MessagesState = {"messages": [HumanMessage("Where is my order? The number is in receipt.jpg.")]}
    config: RunnableConfig = {"configurable": {"thread_id": thread_id}, "recursion_limit": 1000}
    try:
        print(graph.compile(InMemorySaver()).invoke(ticket, config)["messages"][-1].content)
    except openai.BadRequestError as stop:
        sys.exit(stop.message)


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else "ticket-81")
