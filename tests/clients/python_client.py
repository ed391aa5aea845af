"""The official Python client as a puppet: a request on each line of standard input, its result on each of output.

Usage: python_client.py URL TOKEN auto|legacy
"""

import asyncio
import json
import sys

import httpx2
from mcp import Client, types
from mcp.client.streamable_http import streamable_http_client


async def main(url: str, token: str, mode: str) -> None:
    answer = types.ElicitResult(action="cancel")
    questions: list[str] = []

    async def elicit(context: object, params: types.ElicitRequestParams) -> types.ElicitResult:
        questions.append(params.message)
        return answer

    async with (
        httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}, timeout=120, trust_env=False) as http,
        Client(streamable_http_client(url, http_client=http), mode=mode, elicitation_callback=elicit) as client,
    ):
        tools = [tool.name for tool in (await client.list_tools()).tools]
        print(json.dumps({"version": client.protocol_version, "tools": tools}), flush=True)
        while line := await asyncio.to_thread(sys.stdin.readline):
            request = json.loads(line)
            answer = types.ElicitResult(action=request["answer"])
            questions.clear()
            result = await client.call_tool(request["name"], request["arguments"])
            print(json.dumps({**result.model_dump(mode="json", by_alias=True), "questions": questions}), flush=True)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
