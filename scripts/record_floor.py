"""Records the README's animation: a real run in which the kernel stops the bait and switch.

python -m scripts.record_floor
"""

import io
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from PIL import Image
from playwright.sync_api import Page, ViewportSize, sync_playwright

from tests.support.processes import Installation

OUTPUT = Path(__file__).resolve().parents[1] / "docs" / "images" / "floor.gif"
SEED = 7
FRAME_MS = 100
LAST_FRAME_MS = 4_000
MOST_FRAMES = 600
# At this size the map is 800 wide, two screen pixels to each of its own.
WINDOW: ViewportSize = {"width": 820, "height": 760}


def sign_in(page: Page, server: Installation) -> None:
    page.goto(f"{server.url}/demo/pay")
    page.fill("[name=username]", "admin")
    page.fill("[name=password]", server.password)
    page.press("[name=password]", "Enter")
    page.wait_for_selector("[data-state=idle]")


def frames_of(page: Page) -> Iterator[Image.Image]:
    """The page's clock moves only between frames, so a slow machine records the same film."""
    page.route(
        "**/v1/checkout/authorize?*",
        lambda route: route.continue_(post_data=route.request.post_data_json | {"seed": SEED}),
    )
    page.clock.pause_at(page.evaluate("Date.now()") / 1_000 + 5)
    page.select_option("#speed", "2")
    page.dispatch_event("#start", "click")
    page.wait_for_selector(".bubble")
    clip, caption = (page.locator(part).bounding_box() for part in ("#map", "#caption"))
    if clip is None or caption is None:
        raise SystemExit("The floor is not on the page.")
    clip["height"] = caption["y"] + caption["height"] - clip["y"]
    for _ in range(MOST_FRAMES):
        page.clock.run_for(FRAME_MS)
        yield Image.open(io.BytesIO(page.screenshot(clip=clip, animations="disabled")))
        if page.locator("[data-state=ended]").count():
            return
    raise SystemExit("The run did not end.")


def save(frames: list[Image.Image]) -> None:
    """With one palette and no dithering, a frame holds only what changed since the last."""
    samples = frames[:: -len(frames) // 6]
    sheet = Image.new("RGB", (frames[0].width, frames[0].height * len(samples)))
    for row, frame in enumerate(samples):
        sheet.paste(frame, (0, row * frame.height))
    palette = sheet.quantize(255, Image.Quantize.MAXCOVERAGE)
    first, *rest = (
        frame.convert("RGB").quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames
    )
    durations = [FRAME_MS] * len(rest) + [LAST_FRAME_MS]
    first.save(OUTPUT, save_all=True, append_images=rest, duration=durations, loop=0, optimize=True)


def main() -> None:
    plain = {"KAVACH_USE_LLM": 0, "KAVACH_PAYMENT_RAIL": "simulated", "GUARDRAILS": "on"}
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        server = Installation(Path(folder), REDIS_URL="", **plain)
        try:
            server.start()
            browser = playwright.chromium.launch(
                executable_path=shutil.which("chromium"), args=["--disable-lcd-text"]
            )
            page = browser.new_page(viewport=WINDOW)
            page.clock.install()
            sign_in(page, server)
            save(list(frames_of(page)))
        finally:
            server.kill()
    print(f"Wrote {OUTPUT}, {OUTPUT.stat().st_size // 1024} KiB.")


if __name__ == "__main__":
    main()
