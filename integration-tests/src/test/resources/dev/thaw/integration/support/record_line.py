"""A record as Client.java expects to see it."""


def record_line(
    partition: int,
    offset: int,
    timestamp: int,
    key: bytes | None,
    value: bytes | None,
    headers: list[tuple[str, bytes]],
) -> str:
    pairs = ",".join(f"{name}={data.decode()}" for name, data in headers)
    return f"{partition} {offset} {timestamp} {_sized(key)} {_sized(value)} [{pairs}]"


def _sized(data: bytes | None) -> str:
    return "-1:" if data is None else f"{len(data)}:{data.decode()}"
