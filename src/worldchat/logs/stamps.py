"""Time stamps in the spellings that people and programs use."""

import pyarrow as pa


class Stamps:
    def __init__(self, date_order: str) -> None:
        self.date_order = date_order

    def parse(self, stamps: pa.Array | pa.ChunkedArray) -> dict[str, pa.Array]:
        return {"time": stamps.cast(pa.timestamp("us")), "utc": pa.repeat(False, len(stamps))}
