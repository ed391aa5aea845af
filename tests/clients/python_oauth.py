"""The official Python client with OAuth. Usage: python_oauth.py URL

It prints the page to open and reads where the browser was sent. Then it prints listProjects, again for each line read.
"""

import asyncio
import sys

import httpx2
from mcp import Client, types
from mcp.client.oauth import BrowserAuth
from mcp.client.streamable_http import streamable_http_client


async def main(url: str) -> None:
    async def visit(launcher: str) -> None:
        async with httpx2.AsyncClient(timeout=120, trust_env=False) as browser:
            print((await browser.get(launcher)).headers["location"], flush=True)
            await browser.get((await asyncio.to_thread(input)).strip())

    async def open_url(launcher: str) -> None:
        tasks.create_task(visit(launcher))

    auth = BrowserAuth("Official client", open_url=open_url)
    async with (
        asyncio.TaskGroup() as tasks,
        httpx2.AsyncClient(auth=auth, timeout=120, trust_env=False) as http,
        Client(streamable_http_client(url, http_client=http)) as client,
    ):
        while True:
            listed = (await client.call_tool("listProjects", {})).content[0]
            assert isinstance(listed, types.TextContent)
            print(listed.text, flush=True)
            if not await asyncio.to_thread(sys.stdin.readline):
                return


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
