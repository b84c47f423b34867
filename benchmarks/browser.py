"""The Chromium that the studio's benchmark and its tests drive."""

# These keep it from calling home, which would use the network and the processor.
CHROMIUM_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]
