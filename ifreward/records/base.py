from pydantic import BaseModel, ConfigDict


class Record(BaseModel):
    # Validators are built on first use: a command pays only for the records that it touches.
    model_config = ConfigDict(frozen=True, defer_build=True)
