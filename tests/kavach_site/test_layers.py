import asyncio
import threading

import pytest
from asgiref.sync import async_to_sync

from kavach_site.serving.layers import LoopBoundLayer


@pytest.mark.asyncio
async def test_a_message_from_another_thread_wakes_the_listener():
    asyncio.get_running_loop().set_debug(True)  # so that an unsafe wake-up raises
    layer = LoopBoundLayer()
    await layer.group_add("inbox", "socket")
    waiting = asyncio.create_task(layer.receive("socket"))
    await asyncio.sleep(0)
    threading.Thread(target=async_to_sync(layer.group_send), args=["inbox", {"type": "x"}]).start()
    assert await asyncio.wait_for(waiting, 30) == {"type": "x"}
