from ifreward.records.base import Record


class Check(Record):
    kind: str
